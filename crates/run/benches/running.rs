//! The speed of the reference, and what the runtime adds to each launch.
//!
//! `SPVLOWER_BENCH_API=opencl` takes the OpenCL device in place of the Vulkan one. With no driver those rows are left out.

use std::io::sink;
use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::ItemsCount;
use spvlower::{Compiler, Module};
use spvlower_run::{Api, Argument, Call, Device, Dispatch, Operand, Pattern, Runner};

/// A product of square matrices, in tiles of 16 by 16 that each workgroup shares.
const PRODUCT: &str = "
!matrix = memref<?x?xf32>
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @product(%a: !matrix, %b: !matrix, %c: !matrix) workgroup(%left: !tile, %right: !tile)
      kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %depth = memref.dim %a, %c1 : !matrix
    %total = scf.for %start = %c0 to %depth step %c16 iter_args(%before = %zero) -> f32 {
      %a_column = arith.addi %start, %x : index
      %b_row = arith.addi %start, %y : index
      %from_a = memref.load %a[%row, %a_column] : !matrix
      %from_b = memref.load %b[%b_row, %column] : !matrix
      memref.store %from_a, %left[%y, %x] : !tile
      memref.store %from_b, %right[%y, %x] : !tile
      gpu.barrier
      %after = scf.for %k = %c0 to %c16 step %c1 iter_args(%sum = %before) -> f32 {
        %p = memref.load %left[%y, %k] : !tile
        %q = memref.load %right[%k, %x] : !tile
        %next = math.fma %p, %q, %sum : f32
        scf.yield %next : f32
      }
      gpu.barrier
      scf.yield %after : f32
    }
    memref.store %total, %c[%row, %column] : !matrix
    gpu.return
  }
}";

/// Launches a kernel that does next to nothing, so many times.
const LAUNCHES: &str = "
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @add(%step: i32, %sum: memref<i32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      %old = memref.load %sum[] : memref<i32>
      %new = arith.addi %old, %step : i32
      memref.store %new, %sum[] : memref<i32>
      gpu.return
    }
  }
  func.func @main(%launches: index, %step: i32, %sum: memref<i32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %launches step %c1 {
      gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%step : i32, %sum : memref<i32>)
    }
    return
  }
}";

static DEVICE: LazyLock<Option<Device>> = LazyLock::new(|| {
    let api = if std::env::var("SPVLOWER_BENCH_API").is_ok_and(|name| name == "opencl") {
        Api::OpenCl
    } else {
        Api::Vulkan
    };
    Device::open(api).ok()
});

fn parse(text: &str) -> Module {
    Compiler::new().parse("bench.mlir", text).expect("it parses")
}

/// The counter is the number of multiplications.
fn product(bencher: Bencher<'_, '_>, runner: &Runner, side: usize) {
    let matrices = [Pattern::Random, Pattern::Random, Pattern::Zeros]
        .map(|pattern| Argument::Generated(pattern, Some(vec![side; 2])));
    let call = Call::new(matrices).groups([side as u32 / 16, side as u32 / 16, 1]);
    bencher
        .counter(ItemsCount::new(side.pow(3)))
        .bench_local(|| runner.run(parse(PRODUCT), &call, &mut sink()).expect("it runs"));
}

#[divan::bench(args = [128, 512], sample_count = 3)]
fn product_on_the_reference(bencher: Bencher<'_, '_>, side: usize) {
    product(bencher, &Runner::new(), side);
}

#[divan::bench(args = [128, 512], sample_count = 3)]
fn product_under_the_check(bencher: Bencher<'_, '_>, side: usize) {
    if let Some(device) = &*DEVICE {
        product(bencher, &Runner::new().device(device.clone()).check(true), side);
    }
}

/// A whole run, with compiling. The counter is the number of launches.
#[divan::bench(sample_count = 5)]
fn launches_from_host_code(bencher: Bencher<'_, '_>) {
    const COUNT: i64 = 20_000;
    let Some(device) = &*DEVICE else { return };
    let (runner, call) =
        (Runner::new().device(device.clone()), Call::new([COUNT.into(), 1.into(), 0.into()]));
    bencher
        .counter(ItemsCount::new(COUNT as u64))
        .bench_local(|| runner.run(parse(LAUNCHES), &call, &mut sink()).expect("it runs"));
}

/// One launch, and the read that waits for it.
#[divan::bench(sample_count = 1000)]
fn launch_and_read(bencher: Bencher<'_, '_>) {
    let Some(device) = &*DEVICE else { return };
    let compiled =
        Compiler::new().target(device.info().target.clone()).build(parse(LAUNCHES)).expect("it compiles");
    let binary = device.load(&compiled.words, &compiled.reflection).expect("it loads");
    let (step, sum) = (1i32.to_le_bytes(), device.buffer(4).expect("there is room"));
    let operands = [Operand::Bytes(&step), Operand::from(&sum)];
    bencher.bench_local(|| {
        binary
            .launch(&Dispatch::new("add", [1; 3], &operands))
            .and_then(|()| sum.read(0, &mut [0; 4]))
            .expect("it runs");
    });
}

fn main() {
    divan::main();
}
