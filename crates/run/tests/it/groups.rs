//! Workgroups and subgroups.

use spvlower::Target;
use spvlower_run::Runner;

use crate::{call, kernel, run, run_with};

fn with_subgroups_of(lanes: u32) -> Runner {
    let mut target = Target::default();
    target.limits_mut().subgroup_size = Some(lanes);
    Runner::new().target(target)
}

/// What each of six invocations, in subgroups of four, leaves in `%r`. `%n` is its id as an `i32`.
fn of_each(body: &str) -> String {
    let body = format!(
        "%n = arith.index_cast %i : index to i32\n%zero = arith.constant 0 : i32\n%one = arith.constant 1 : i32
        {body}\nmemref.store %r, %out[%i] : memref<6xi32>"
    );
    run_with(&with_subgroups_of(4), &kernel("%out: memref<6xi32>", 6, &body), &call("zeros")).remove(0)
}

#[test]
fn the_target_gives_the_size_of_a_subgroup() {
    assert_eq!(of_each("%r = gpu.subgroup_reduce add %n : (i32) -> i32"), "[6, 6, 6, 6, 9, 9]");
    assert_eq!(
        of_each("%r = gpu.subgroup_reduce add %n cluster(size = 2, stride = 2) : (i32) -> i32"),
        "[2, 4, 2, 4, 4, 5]"
    );
    assert_eq!(
        of_each("%s = gpu.num_subgroups : index\n%r = arith.index_cast %s : index to i32"),
        "[2, 2, 2, 2, 2, 2]"
    );
}

#[test]
fn lanes_that_branch_apart_meet_again() {
    let body = "%odd = arith.trunci %n : i32 to i1
        %inner = scf.if %odd -> i32 {
          %count = gpu.subgroup_reduce add %one : (i32) -> i32
          scf.yield %count : i32
        } else {
          scf.yield %zero : i32
        }
        %r = gpu.subgroup_reduce add %inner : (i32) -> i32";
    assert_eq!(of_each(body), "[4, 4, 4, 4, 1, 1]");
}

#[test]
fn lanes_meet_only_in_the_same_trip_of_a_loop() {
    // Each lane reduces in the trip with its own number, so each is alone.
    let structured = "%six = arith.constant 6 : i32
        %r = scf.for %trip = %zero to %six step %one iter_args(%last = %zero) -> i32 : i32 {
          %mine = arith.cmpi eq, %trip, %n : i32
          %next = scf.if %mine -> i32 {
            %count = gpu.subgroup_reduce add %one : (i32) -> i32
            scf.yield %count : i32
          } else {
            scf.yield %last : i32
          }
          scf.yield %next : i32
        }";
    assert_eq!(of_each(structured), "[1, 1, 1, 1, 1, 1]");
    // The exit comes first in the text, and is reached by each lane in another trip. There all meet.
    let branches = "%r = scf.execute_region -> i32 {
          cf.br ^head(%zero, %zero : i32, i32)
        ^head(%trip: i32, %last: i32):
          %done = arith.cmpi ugt, %trip, %n : i32
          cf.cond_br %done, ^exit, ^body
        ^exit:
          %all = gpu.subgroup_reduce add %last : (i32) -> i32
          scf.yield %all : i32
        ^body:
          %next = arith.addi %trip, %one : i32
          %mine = arith.cmpi eq, %trip, %n : i32
          cf.cond_br %mine, ^count, ^head(%next, %last : i32, i32)
        ^count:
          %count = gpu.subgroup_reduce add %one : (i32) -> i32
          cf.br ^head(%next, %count : i32, i32)
        }";
    assert_eq!(of_each(branches), "[4, 4, 4, 4, 2, 2]");
}

#[test]
fn a_reduction_with_a_body_keeps_the_order_of_the_invocations() {
    let last =
        "%r = gpu.all_reduce %n uniform {\n^bb0(%a: i32, %b: i32):\ngpu.yield %b : i32\n} : (i32) -> i32";
    assert_eq!(of_each(last), "[5, 5, 5, 5, 5, 5]");
}

#[test]
fn each_workgroup_and_each_call_has_its_own_workgroup_memory() {
    let source = "!cell = memref<i32, #gpu.address_space<workgroup>>
      gpu.module @kernels {
        func.func @count(%step: i32) -> i32 {
          %cell = memref.alloc() : !cell
          %old = memref.atomic_rmw addi %step, %cell[] : (i32, !cell) -> i32
          gpu.barrier
          %total = memref.load %cell[] : !cell
          return %total : i32
        }
        gpu.func @k(%out: memref<2xi32>) kernel attributes {known_block_size = array<i32: 3, 2, 1>} {
          %one = arith.constant 1 : i32
          %six = func.call @count(%one) : (i32) -> i32
          %more = func.call @count(%six) : (i32) -> i32
          %group = gpu.block_id y
          memref.store %more, %out[%group] : memref<2xi32>
          gpu.return
        }
      }";
    assert_eq!(run_with(&Runner::new(), source, &call("zeros").groups([1, 2, 1])), ["[36, 36]"]);
}

#[test]
fn a_kernel_with_no_size_takes_that_of_its_launches_or_of_the_call() {
    let source = "module attributes {gpu.container_module} {
        gpu.module @m {
          gpu.func @k(%out: memref<index>) kernel {
            %size = gpu.block_dim y
            memref.store %size, %out[] : memref<index>
            gpu.return
          }
        }
        func.func @launch(%out: memref<index>) {
          %c5 = arith.constant 5 : index
          gpu.launch_func @m::@k blocks in (%c5, %c5, %c5) threads in (%c5, %c5, %c5) args(%out : memref<index>)
          return
        }
      }";
    assert_eq!(run(source, "zeros"), ["5"]);
    assert_eq!(run_with(&Runner::new(), source, &call("zeros").workgroup_size([1, 7, 1])), ["7"]);
}

#[test]
fn the_tiled_product_of_the_examples_is_right() {
    let outputs = run_with(
        &Runner::new(),
        include_str!("../../../../examples/kernels/matmul.mlir"),
        &call("iota:2x9 iota:9x1 zeros:2x1"),
    );
    assert_eq!(outputs[2], "[[204.0], [528.0]]");
}
