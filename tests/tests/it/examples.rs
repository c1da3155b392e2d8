//! The kernels in examples/kernels, against references.

use spvlower::Compiler;
use spvlower_tests::{Arg, Pipeline, TestTarget, f16, targets};

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/kernels/", $name, ".mlir"))
    };
}

/// Numbers with no pattern that a wrong index could hide behind.
fn noise(count: usize, seed: u32) -> impl Iterator<Item = u32> {
    let step = |state: &u32| Some(state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453));
    std::iter::successors(Some(seed), step).skip(1).map(|state| state >> 16).take(count)
}

/// From -1 to 1.
fn floats(count: usize, seed: u32) -> Vec<f32> {
    noise(count, seed).map(|bits| bits as f32 / 32768.0 - 1.0).collect()
}

fn with_sizes<const N: usize>(args: [Arg; N], sizes: &[usize]) -> Vec<Arg> {
    args.into_iter().chain(sizes.iter().map(|&size| Arg::dynamic(size as i64))).collect()
}

/// Calls `check` with the kernel on each target. It must also compile with no target given.
fn on_each_target(source: &str, check: impl Fn(&TestTarget, Pipeline)) {
    Compiler::new().compile_text("example.mlir", source).unwrap();
    targets().iter().for_each(|target| check(target, target.build(source)));
}

#[track_caller]
fn assert_near(target: &TestTarget, found: &[f32], wanted: &[f64], tolerance: impl Fn(f64) -> f64) {
    assert_eq!(found.len(), wanted.len());
    for (index, (&found, &wanted)) in found.iter().zip(wanted).enumerate() {
        assert!(
            (f64::from(found) - wanted).abs() <= tolerance(wanted),
            "{target}: {found} at {index}, not {wanted}"
        );
    }
}

#[test]
fn saxpy() {
    let (x, y) = (floats(100, 1), floats(100, 2));
    // The last ten are past the length that is passed.
    let wanted: Vec<_> = (0..100).map(|i| f64::from(if i < 90 { 2.5 * x[i] + y[i] } else { y[i] })).collect();
    on_each_target(example!("saxpy"), |target, kernel| {
        let args = with_sizes([Arg::scalar(2.5f32), Arg::buffer(&x), Arg::buffer(&y)], &[90, 90]);
        assert_near(target, &kernel.run([2, 1, 1], &args).get(2), &wanted, |_| 1e-6);
    });
}

#[test]
fn matmul() {
    let (rows, depth, columns) = (13, 21, 18);
    let (a, b) = (floats(rows * depth, 3), floats(depth * columns, 4));
    let dot = |at: usize| {
        (0..depth).map(|k| f64::from(a[at / columns * depth + k] * b[k * columns + at % columns])).sum()
    };
    let wanted: Vec<f64> = (0..rows * columns).map(dot).collect();
    on_each_target(example!("matmul"), |target, kernel| {
        let buffers = [Arg::buffer(&a), Arg::buffer(&b), Arg::zeros::<f32>(wanted.len())];
        let args = with_sizes(buffers, &[rows, depth, depth, columns, rows, columns]);
        assert_near(target, &kernel.run([3, 2, 1], &args).get(2), &wanted, |_| 1e-5);
    });
}

#[test]
fn softmax() {
    let (rows, columns) = (3, 75);
    let input: Vec<f32> = floats(rows * columns, 5).iter().map(|x| 200.0 + 10.0 * x).collect();
    let of_row = |row: &[f32]| {
        let weights: Vec<f64> = row.iter().map(|&x| f64::from(x).exp()).collect();
        weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect::<Vec<_>>()
    };
    let wanted: Vec<f64> = input.chunks(columns).flat_map(of_row).collect();
    on_each_target(example!("softmax"), |target, kernel| {
        let args = with_sizes(
            [Arg::buffer(&input), Arg::zeros::<f32>(input.len())],
            &[rows, columns, rows, columns],
        );
        assert_near(target, &kernel.run([3, 1, 1], &args).get(1), &wanted, |wanted| 1e-3 * wanted);
    });
}

#[test]
fn histogram() {
    let bytes: Vec<u8> = noise(5003, 6).map(|bits| bits as u8).collect();
    let mut wanted = [7; 256];
    bytes.iter().for_each(|&byte| wanted[usize::from(byte)] += 1);
    on_each_target(example!("histogram"), |target, kernel| {
        let args = with_sizes([Arg::buffer(&bytes), Arg::buffer(&[7; 256])], &[bytes.len()]);
        assert_eq!(kernel.run([3, 1, 1], &args).get::<i32>(1), wanted, "{target}");
    });
}

#[test]
fn quantized_layer() {
    let (rows, input) = (32, floats(128, 7));
    let packed: Vec<u8> = noise(rows * 64, 8).map(|bits| bits as u8).collect();
    let scales: Vec<f16> = floats(rows * 4, 9).iter().map(|x| f16::from_f32(x / 16.0)).collect();
    let weight =
        |at: usize| f64::from((packed[at / 2] << (4 - at % 2 * 4)) as i8 >> 4) * scales[at / 32].to_f64();
    // The normal distribution's integral, by the midpoint rule.
    let below = |x: f64| {
        let density = |step: i32| (-(x * (f64::from(step) + 0.5) / 1e3).powi(2) / 2.0).exp();
        0.5 + (0..1000).map(density).sum::<f64>() * x / 1e3 / std::f64::consts::TAU.sqrt()
    };
    let sums = (0..rows).map(|row| (0..128).map(|k| weight(row * 128 + k) * f64::from(input[k])).sum());
    let wanted: Vec<f64> = sums.map(|x: f64| x * below(x)).collect();
    on_each_target(example!("quantized_layer"), |target, kernel| {
        let buffers =
            [Arg::buffer(&packed), Arg::buffer(&scales), Arg::buffer(&input), Arg::zeros::<f16>(rows)];
        let output = kernel.run([2, 1, 1], &with_sizes(buffers, &[rows; 3])).get::<f16>(3);
        let output: Vec<f32> = output.iter().map(|y| y.to_f32()).collect();
        assert_near(target, &output, &wanted, |wanted| 1e-3 * (1.0 + wanted.abs()));
    });
}

#[test]
fn collatz() {
    let numbers: Vec<u64> = (1..64).map(|n| n * n * n * 100_003 + 27).chain([1]).collect();
    let next = |&n: &u64| (n > 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    let wanted: Vec<u16> =
        numbers.iter().map(|&n| std::iter::successors(Some(n), next).count() as u16 - 1).collect();
    on_each_target(example!("collatz"), |target, kernel| {
        let args = with_sizes([Arg::buffer(&numbers), Arg::zeros::<u16>(64)], &[64, 64]);
        assert_eq!(kernel.run([1, 1, 1], &args).get::<u16>(1), wanted, "{target}");
    });
}
