//! The narrow float formats as tables of their numbers, and every conversion to and from them.

use spvlower_tests::TestTarget;

use super::{Table, main_targets, partial_targets, random, width};

pub const MODES: [&str; 5] = ["to_nearest_even", "to_nearest_away", "toward_zero", "upward", "downward"];

/// What a format has past its greatest number.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Infinity,
    Nan,
    /// Nothing, since NaN has the place of -0.
    NanAtNegativeZero,
    Nothing,
}

/// A format, by the magnitude of each encoding in turn.
pub struct Format {
    pub name: &'static str,
    /// The last is where the number after the greatest would be.
    magnitudes: Vec<f64>,
    beyond: Beyond,
}

impl Format {
    pub fn named(name: &'static str) -> Self {
        let (fraction_bits, bias, beyond) = match name {
            "f16" => (10, 15, Beyond::Infinity),
            "bf16" => (7, 127, Beyond::Infinity),
            "f8E5M2" => (2, 15, Beyond::Infinity),
            "f8E4M3FN" => (3, 7, Beyond::Nan),
            "f8E4M3FNUZ" => (3, 8, Beyond::NanAtNegativeZero),
            "f6E3M2FN" => (2, 3, Beyond::Nothing),
            "f4E2M1FN" => (1, 1, Beyond::Nothing),
            _ => panic!("no table for {name}"),
        };
        let (all, binade) = (1 << (width(name) - 1), 1 << fraction_bits);
        let finite = all - [binade, 1, 0, 0][beyond as usize];
        let magnitude = |bits: i32| {
            let significand = if bits < binade { bits } else { binade + bits % binade };
            f64::from(significand) * 2f64.powi((bits / binade).max(1) - bias - fraction_bits)
        };
        Self { name, magnitudes: (0..=finite).map(magnitude).collect(), beyond }
    }

    pub fn encodings(&self) -> std::ops::Range<u64> {
        0..1 << width(self.name)
    }

    pub fn decode(&self, bits: u64) -> f64 {
        let sign = self.encodings().end / 2;
        let (index, finite) = ((bits % sign) as usize, self.magnitudes.len() - 1);
        let magnitude = match self.beyond {
            Beyond::NanAtNegativeZero if bits == sign => f64::NAN,
            _ if index < finite => self.magnitudes[index],
            Beyond::Infinity if index == finite => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits < sign { magnitude } else { -magnitude }
    }

    /// The number of the format that `mode` picks for `x`.
    pub fn round(&self, x: f64, mode: &str) -> f64 {
        let (all, past) = (&self.magnitudes, self.magnitudes.len() - 1);
        let size = x.abs();
        let below = all.partition_point(|&each| each <= size).clamp(1, past) - 1;
        let index = below + usize::from(goes_up(x, all[below], all[below + 1], below % 2 == 1, mode));
        let magnitude = match self.beyond {
            _ if index < past && x.is_finite() => all[index],
            Beyond::Nothing => all[past - 1],
            Beyond::Infinity if !x.is_nan() => f64::INFINITY,
            _ => f64::NAN,
        };
        if magnitude == 0.0 && self.beyond == Beyond::NanAtNegativeZero { 0.0 } else { magnitude.copysign(x) }
    }

    /// Each number and each tie, with both signs.
    fn points(&self) -> impl Iterator<Item = f64> {
        let both = self.magnitudes.windows(2).flat_map(|pair| [pair[0], (pair[0] + pair[1]) / 2.0]);
        both.chain([1e38, f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x])
    }
}

/// Whether `mode` takes the magnitude of `x` to `above`, and not to `below`.
fn goes_up(x: f64, below: f64, above: f64, is_below_odd: bool, mode: &str) -> bool {
    let (magnitude, middle) = (x.abs(), (below + above) / 2.0);
    match mode {
        "to_nearest_even" => magnitude > middle || (magnitude == middle && is_below_odd),
        "to_nearest_away" => magnitude >= middle,
        "toward_zero" => false,
        _ => magnitude > below && (mode == "upward") == (x > 0.0),
    }
}

/// Whether two floats are the same, zeros' signs included, or both NaN.
pub fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

pub fn single(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

pub fn single_bits(x: f64) -> u64 {
    (x as f32).to_bits().into()
}

/// Those of [`main_targets`], and one that has f16 but no i16 to hold its bits.
pub fn float_targets() -> Vec<TestTarget> {
    main_targets().into_iter().chain(partial_targets(&[&["Int16", "Int64", "Int64Atomics"]])).collect()
}

fn all() -> [Format; 7] {
    ["f16", "bf16", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ", "f6E3M2FN", "f4E2M1FN"].map(Format::named)
}

/// A driver may flush a subnormal f32.
fn is_flushable(x: f64) -> bool {
    x != 0.0 && x.abs() < f32::MIN_POSITIVE.into()
}

#[test]
fn every_encoding_is_widened_and_copied() {
    let (formats, mut table) = (all(), Table::default());
    formats.iter().for_each(|format| table.input(format.name, format.name, 0..1 << 16));
    for Format { name, .. } in &formats {
        table.result(&format!("arith.extf %{name} : ${name} to $f32"), "f32");
        table.output(name, name);
    }
    for target in float_targets() {
        for (format, found) in formats.iter().zip(table.run(&target, 2).chunks(2)) {
            for bits in format.encodings() {
                let (wide, copy) = (single(found[0][bits as usize]), found[1][bits as usize]);
                assert!(is_same(wide, format.decode(bits)), "{} {bits:x} on {target}: {wide}", format.name);
                assert_eq!(copy, bits, "{} on {target}", format.name);
            }
        }
    }
}

/// Narrows every number and tie of `format`, and their neighbours in `wide`.
fn check_narrowing(wide: &str, format: &Format, targets: &[TestTarget]) {
    let around = |x: f64| match wide {
        "f32" => [(x as f32).next_down(), x as f32, (x as f32).next_up()].map(f64::from),
        _ => [x.next_down(), x, x.next_up()],
    };
    let is_open = |x: f64| is_flushable(x) || (x.is_nan() && format.beyond == Beyond::Nothing);
    let inputs: Vec<f64> = format.points().flat_map(around).filter(|&x| !is_open(x)).collect();
    let (name, mut table) = (format.name, Table::default());
    table.input("x", wide, inputs.iter().map(|&x| if wide == "f32" { single_bits(x) } else { x.to_bits() }));
    MODES.iter().for_each(|mode| table.result(&format!("arith.truncf %x {mode} : {wide} to {name}"), name));
    let expected = MODES.map(|mode| inputs.iter().map(|&x| format.round(x, mode)).collect::<Vec<_>>());
    for target in targets.iter().filter(|target| wide == "f32" || target.has("Float64")) {
        for ((mode, expected), found) in MODES.iter().zip(&expected).zip(table.run(target, 1)) {
            for (row, found) in found.into_iter().map(|bits| format.decode(bits)).enumerate() {
                let (x, expected) = (inputs[row], expected[row]);
                assert!(
                    is_same(found, expected),
                    "{x:e} {mode} to {name} on {target}: {found:e}, not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn f32_is_narrowed_in_every_mode() {
    for format in all() {
        // A format that no target has is emulated in much the same way on each.
        let targets =
            if format.name == "f16" { main_targets() } else { Vec::from_iter(TestTarget::minimal()) };
        check_narrowing("f32", &format, &targets);
    }
}

#[test]
fn f64_is_narrowed_with_one_rounding() {
    check_narrowing("f64", &Format::named("f16"), &main_targets());
    check_narrowing("f64", &Format::named("f8E4M3FN"), &float_targets());
}

#[test]
fn f64_is_narrowed_to_f32_in_every_mode() {
    let singles = random().take(2000).map(|word| f32::from_bits(word as u32)).filter(|x| x.is_normal());
    let cases: Vec<(f32, f64, f64)> = (singles.chain([f32::MAX, -f32::MAX]))
        .flat_map(|below| {
            let step = 2f64.powi((below.abs().to_bits() >> 23) as i32 - 150);
            let between = move |part: f64| f64::from(below) + (step * part).copysign(below.into());
            [0.0, 1e-8, 0.5 - 1e-8, 0.5, 0.5 + 1e-8].map(|part| (below, between(part), between(1.0)))
        })
        .collect();
    let mut table = Table::default();
    table.input("x", "f64", cases.iter().map(|case| case.1.to_bits()));
    MODES.iter().for_each(|mode| table.result(&format!("arith.truncf %x {mode} : f64 to f32"), "f32"));
    for target in float_targets().iter().filter(|target| target.has("Float64")) {
        for (mode, found) in MODES.into_iter().zip(table.run(target, 1)) {
            for (&(below, x, above), found) in cases.iter().zip(found) {
                let up = goes_up(x, below.abs().into(), above.abs(), below.to_bits() % 2 == 1, mode);
                assert_eq!(found, u64::from(below.to_bits() + u32::from(up)), "{x:e} {mode} on {target}");
            }
        }
    }
}

#[test]
fn scales_are_powers_of_two() {
    let (tiny, mut table) = (Format::named("f4E2M1FN"), Table::default());
    let rows: Vec<[u64; 2]> = (0..256).flat_map(|scale| (0..16).map(move |x| [scale, x])).collect();
    let power = |bits: u64| if bits == 255 { f64::NAN } else { 2f64.powi(bits as i32 - 127) };
    // From 1 up to 2 times the scale.
    let near = |[scale, x]: [u64; 2]| power(scale) * (1.0 + x as f64 / 16.0);
    table.input("scale", "f8E8M0FNU", rows.iter().map(|row| row[0]));
    table.input("x", "f4E2M1FN", rows.iter().map(|row| row[1]));
    table.input("near", "f32", rows.iter().map(|&row| single_bits(near(row))));
    table.result("arith.extf %scale : $f8E8M0FNU to $f32", "f32");
    table.result("arith.truncf %near : $f32 to $f8E8M0FNU", "f8E8M0FNU");
    table.result("arith.truncf %near upward : $f32 to $f8E8M0FNU", "f8E8M0FNU");
    table.result("arith.truncf %near toward_zero : $f32 to $f8E8M0FNU", "f8E8M0FNU");
    table.result("arith.scaling_extf %x, %scale : $f4E2M1FN, $f8E8M0FNU to $f32", "f32");
    table.result("arith.scaling_truncf %near, %scale : $f32, $f8E8M0FNU to $f4E2M1FN", "f4E2M1FN");
    for target in main_targets() {
        let found = table.run(&target, 2);
        for (row, &[scale, x]) in rows.iter().enumerate() {
            let case = format!("{scale} and {x} on {target}");
            assert!(is_same(single(found[0][row]), power(scale)), "{case}");
            let rounded = [x >= 8, x > 0, false].map(|up| (scale + u64::from(up)).min(255));
            assert_eq!([1, 2, 3].map(|column| found[column][row]), rounded, "{case}");
            if (2..254).contains(&scale) {
                assert_eq!(found[4][row], single_bits(tiny.decode(x) * power(scale)), "{case}");
                let unscaled = tiny.round(near([127, x]), MODES[0]);
                assert_eq!(tiny.decode(found[5][row]), unscaled, "{case}");
            }
        }
    }
}
