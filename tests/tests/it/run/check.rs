//! The check must fail a wrong pattern, and pass all that is allowed.

use spvlower::ir::OpView;
use spvlower::lower::{Matcher, Num};
use spvlower::prelude::*;
use spvlower_run::{Call, Runner};
use spvlower_tests::{Arg, kernel, targets, vulkan_device};

use super::{call, checked, run};

/// A kernel that stores the `%r` that `body` makes of `%x` and `%y`.
fn elementwise(ty: &str, body: &str) -> String {
    let memref = format!("memref<64x{ty}>");
    let body = format!(
        "%x = memref.load %xs[%i] : {memref}\n%y = memref.load %ys[%i] : {memref}\n{body}\nmemref.store %r, %out[%i] : {memref}"
    );
    kernel(&format!("%xs: {memref}, %ys: {memref}, %out: {memref}"), 64, &body)
}

/// `runner`, with a compiler that lowers each `T` by `formula`.
fn lowering<T: OpView, const N: usize>(
    runner: &Runner,
    formula: for<'e> fn([Num<'e>; N]) -> Num<'e>,
) -> Runner {
    runner.clone().compiler(Compiler::new().pattern(move |_: T, m: Matcher<'_>| m.elementwise(formula)))
}

#[track_caller]
fn assert_passes(runner: &Runner, source: &str, call: &Call) {
    let outcome = run(runner, source, call).unwrap();
    assert_eq!((outcome.checked_launches, outcome.unjudged), (1, 0));
}

#[track_caller]
fn assert_fails(runner: &Runner, source: &str, call: &Call) -> String {
    let error = run(runner, source, call).unwrap_err().to_string();
    assert!(error.contains("differs from the reference"), "{error}");
    error
}

#[test]
fn a_wrong_pattern_is_reported_by_its_first_and_its_worst_element() {
    let Some(runner) = checked() else { return };
    let wrong = lowering::<arith::AddI, 2>(&runner, |[x, y]| x | y);
    let error =
        assert_fails(&wrong, &elementwise("i32", "%r = arith.addi %x, %y : i32"), &call("iota iota zeros"));
    let wanted = "test.mlir:2:1: error: 'gpu.func' differs from the reference in 63 elements
  note: the first: element [1] of argument 2 is 1 on the device and 2 on the reference
  note: the worst: element [63] of argument 2 is 63 on the device and 126 on the reference";
    assert_eq!(error, wanted);
}

#[test]
fn a_sum_that_is_one_unit_off_fails() {
    let Some(runner) = checked() else { return };
    let (source, call) = (elementwise("f32", "%r = arith.addf %x, %y : f32"), call("random random zeros"));
    assert_passes(&runner, &source, &call);
    assert_fails(
        &lowering::<arith::AddF, 2>(&runner, |[x, y]| (x + y) * (1.0 + f64::from(f32::EPSILON))),
        &source,
        &call,
    );
}

#[test]
fn a_function_is_held_to_its_tier() {
    let Some(runner) = checked() else { return };
    // Up to 1, this series is good to 2^-13.
    let series = lowering::<math::Cos, 1>(&runner, |[x]| {
        let square = x * x;
        1.0 + square * (-0.5 + square * (1.0 / 24.0 - square * (1.0 / 720.0)))
    });
    let (source, call) = (elementwise("f32", "%r = math.cos %x : f32"), call("random zeros zeros"));
    assert_passes(&series, &source, &call);
    assert_passes(&runner.clone().math(MathTier::Precise), &source, &call);
    assert!(assert_fails(&series.math(MathTier::Precise), &source, &call).contains("which allows"));
    assert_fails(&lowering::<math::Cos, 1>(&runner, |[x]| 1.0 - 0.5 * x * x), &source, &call);
}

#[test]
fn a_product_may_be_fused_but_not_in_the_precise_tier() {
    let has_f64 = vulkan_device().is_some_and(|device| device.info().has("shaderFloat64"));
    let Some(runner) = checked().filter(|_| has_f64) else { return };
    // The source gives 0, and a fused product the error of the rounded one.
    let source = elementwise(
        "f32",
        "%p = arith.mulf %x, %y : f32\n%n = arith.negf %p : f32\n%r = arith.addf %p, %n : f32",
    );
    let fuse = |op: arith::AddF, m: Matcher<'_>| {
        let product = m.produced_by::<arith::MulF>(op.lhs(&m)).ok_or("it adds no product")?;
        let (x, y, addend) = (product.lhs(&m), product.rhs(&m), op.rhs(&m));
        let mut rw = m.commit();
        let b = &mut rw.builder();
        let [x, y, addend] = [x, y, addend].map(|each| arith::ExtF::emit(b, each, Type::F64));
        let exact = math::Fma::emit(b, x, y, addend);
        let sum = arith::TruncF::emit(b, exact, Type::F32);
        Ok(rw.substitute([sum]))
    };
    let (fusing, call) = (runner.compiler(Compiler::new().pattern(fuse)), call("random random zeros"));
    let errors = run(&fusing, &source, &call).unwrap().arguments.remove(2).unwrap().array;
    assert!(errors.numbers().any(|error| error.as_f64() != 0.0));
    assert_passes(&fusing, &source, &call);
    assert_fails(&fusing.math(MathTier::Precise), &source, &call);
}

#[test]
fn cancellation_is_allowed_for_and_no_more() {
    let Some(runner) = checked() else { return };
    // Most of the digits go, so the result is wrong by a large part of itself on a device that is right.
    let body = "%k = arith.constant 0.001 : f32\n%small = arith.mulf %x, %k : f32\n%e = math.exp %small : f32
        %one = arith.constant 1.0 : f32\n%r = arith.subf %e, %one : f32";
    let (source, call) = (elementwise("f32", body), call("random zeros zeros"));
    assert_passes(&lowering::<math::Exp, 1>(&runner, |[x]| x + 1.0002), &source, &call);
    assert_fails(&lowering::<math::Exp, 1>(&runner, |[x]| x + 1.002), &source, &call);
}

#[test]
fn atomics_may_come_in_any_order_but_each_must_come() {
    let body = "%x = memref.load %xs[%i] : memref<256xf32>\n%old = memref.atomic_rmw addf %x, %sum[] : (f32, memref<f32>) -> f32";
    let source = kernel("%xs: memref<256xf32>, %sum: memref<f32>", 64, body);
    let terms: Vec<f32> = (0..256).map(|k| (k as f32).sin() * 1e3).collect();
    for target in targets() {
        assert_eq!(
            target.check(&source, [4, 1, 1], &[Arg::buffer(&terms), Arg::zeros::<f32>(1)]),
            0,
            "{target}"
        );
    }
    let Some(runner) = checked() else { return };
    let call = call("random zeros").groups([4, 1, 1]);
    let with_ids = |formula: for<'e> fn(Num<'e>) -> Num<'e>| {
        let load = move |op: memref::Load, m: Matcher<'_>| {
            let (memref, index, result) = (op.memref(&m), op.indices(&m)[0], op.result(&m));
            m.emit(|e| e.set(result, [e.memref(memref).at([formula(e.num(index))]).load()]))
        };
        runner.clone().compiler(Compiler::new().pattern(load))
    };
    assert_passes(&with_ids(|index| 255 - index), &source, &call);
    assert_fails(&with_ids(|index| index.umin(254)), &source, &call);
}

#[test]
fn a_branch_that_hangs_on_rounding_spares_only_its_own_invocation() {
    let Some(runner) = checked() else { return };
    // Invocation 0 compares cos 0 with 1, which a right device may have on either side.
    let body = "%c = math.cos %x : f32\n%one = arith.constant 1.0 : f32\n%below = arith.cmpf olt, %c, %one : f32
        %r = scf.if %below -> f32 {\n%sum = arith.addf %y, %one : f32\nscf.yield %sum : f32\n} else {\nscf.yield %y : f32\n}";
    let source = elementwise("f32", body);
    let angles: Vec<f32> = (0..64).map(|k| if k == 0 { 0.0 } else { 0.1 }).collect();
    let call = Call::new([angles[..].into(), "random".parse().unwrap(), "zeros".parse().unwrap()]);
    let outcome =
        run(&lowering::<math::Cos, 1>(&runner, |[x]| 0.9999 - 0.5 * x * x), &source, &call).unwrap();
    assert_eq!(outcome.unjudged, 1);
    assert!(outcome.warnings[0].to_string().contains("'scf.if' at test.mlir:9:"), "{}", outcome.warnings[0]);
    let error = assert_fails(&lowering::<arith::AddF, 2>(&runner, |[x, y]| x - y), &source, &call);
    assert!(error.contains("in 63 elements"), "{error}");
}

#[test]
fn undefined_memory_and_the_order_of_tickets_are_not_judged() {
    let Some(runner) = checked() else { return };
    let tickets = "%one = arith.constant 1 : i32\n%ticket = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
        %last = arith.constant 63 : index\n%own = arith.subi %last, %i : index\nmemref.store %ticket, %out[%own] : memref<64xi32>";
    // This is what a device that starts with the last invocation would leave.
    let backwards = lowering::<arith::SubI, 2>(&runner, |[_, i]| i);
    assert_eq!(
        run(
            &backwards,
            &kernel("%count: memref<i32>, %out: memref<64xi32>", 64, tickets),
            &call("zeros zeros")
        )
        .unwrap()
        .checked_launches,
        1
    );
    let undefined = elementwise(
        "i32",
        "%m = memref.alloca() : memref<i32>\n%any = memref.load %m[] : memref<i32>\n%r = arith.addi %any, %x : i32",
    );
    let outcome =
        run(&lowering::<arith::AddI, 2>(&runner, |[_, x]| x + 1), &undefined, &call("iota zeros zeros"))
            .unwrap();
    assert_eq!(outcome.unjudged, 64);
}

#[test]
fn a_store_that_strays_into_a_neighbour_fails() {
    let Some(runner) = checked() else { return };
    let source = kernel("%x: i4, %out: memref<8xi4>", 1, "memref.store %x, %out[%i] : memref<8xi4>");
    let twice = |op: memref::Store, m: Matcher<'_>| {
        let (memref, index, value) = (op.memref(&m), op.indices(&m)[0], op.value(&m));
        m.emit(|e| {
            [0, 5].into_iter().for_each(|step| e.memref(memref).at([e.num(index) + step]).store(e.num(value)))
        })
    };
    let error = assert_fails(&runner.compiler(Compiler::new().pattern(twice)), &source, &call("-3 zeros"));
    assert!(
        error.contains("element [5] of argument 1 is -3 on the device and 0 on the reference"),
        "{error}"
    );
}

#[test]
fn a_kernel_that_is_out_of_bounds_never_reaches_the_device() {
    let Some(runner) = checked() else { return };
    let source = elementwise("i32", "%r = arith.addi %x, %y : i32");
    let error =
        run(&runner, &source, &call("zeros zeros zeros").groups([60_000, 1, 1])).unwrap_err().to_string();
    assert!(error.contains("is out of bounds: the indices are [64]"), "{error}");
}

#[test]
fn two_stores_race_unless_a_barrier_stands_between_them() {
    let Some(runner) = checked() else { return };
    let source = |between: &str| {
        let body = format!(
            "%x = arith.index_cast %i : index to i32
             %id = arith.muli %x, %x : i32
             gpu.barrier
             affine.if affine_set<(i) : (i == 0)>(%i) {{ memref.store %id, %out[] : memref<i32> }}
             {between}
             affine.if affine_set<(i) : (i == 1)>(%i) {{ memref.store %id, %out[] : memref<i32> }}"
        );
        kernel("%out: memref<i32>", 2, &body)
    };
    let wrong = lowering::<arith::MulI, 2>(&runner, |[x, _]| x + 7);
    assert_eq!(run(&wrong, &source(""), &call("zeros")).unwrap().unjudged, 1);
    assert_fails(&wrong, &source("gpu.barrier"), &call("zeros"));
}

#[test]
fn workgroup_memory_that_the_host_allocates_is_each_workgroups_own() {
    let Some(runner) = checked() else { return };
    let body = "%t = gpu.thread_id x
        %i = gpu.global_id x
        %x = memref.load %data[%i] : memref<8xi32>
        memref.store %x, %tile[%t] : memref<4xi32, 3>
        gpu.barrier
        %mirrored = affine.apply affine_map<(t) -> (3 - t)>(%t)
        %y = memref.load %tile[%mirrored] : memref<4xi32, 3>
        %r = arith.muli %x, %y : i32
        memref.store %r, %data[%i] : memref<8xi32>";
    let host = |launch: &str| {
        format!(
            "func.func @main(%data: memref<8xi32>) {{
             %c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index\n%c4 = arith.constant 4 : index
             %tile = memref.alloc() : memref<4xi32, 3>\n{launch}\nmemref.dealloc %tile : memref<4xi32, 3>\nreturn\n}}"
        )
    };
    let inline = host(&format!(
        "gpu.launch blocks(%a, %b, %c) in (%d = %c2, %e = %c1, %f = %c1)
         threads(%g, %h, %j) in (%k = %c4, %l = %c1, %m = %c1) {{\n{body}\ngpu.terminator\n}}"
    ));
    let launch = "gpu.launch_func @kernels::@main blocks in (%c2, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%data : memref<8xi32>, %tile : memref<4xi32, 3>)";
    let outlined = format!(
        "module attributes {{gpu.container_module}} {{\n{}\ngpu.module @kernels {{
         gpu.func @main(%data: memref<8xi32>, %tile: memref<4xi32, 3>) kernel {{\n{body}\ngpu.return\n}}\n}}\n}}",
        host(launch)
    );
    for source in [inline, outlined] {
        assert_passes(&runner, &source, &call("iota"));
        assert_fails(&lowering::<arith::MulI, 2>(&runner, |[x, y]| x * y + (x >> 2)), &source, &call("iota"));
    }
}

#[test]
fn a_launch_over_an_empty_shape_does_nothing() {
    let Some(runner) = checked() else { return };
    for (groups, threads) in [(0, 1), (1, 0)] {
        let source = format!(
            "module attributes {{gpu.container_module}} {{
             func.func @main(%out: memref<index>) {{
               %c1 = arith.constant 1 : index
               %groups = arith.constant {groups} : index
               %threads = arith.constant {threads} : index
               gpu.launch_func @kernels::@k blocks in (%groups, %c1, %c1) threads in (%threads, %c1, %c1)
                 args(%out : memref<index>)
               return
             }}
             gpu.module @kernels {{
               gpu.func @k(%out: memref<index>) kernel attributes {{
                 known_grid_size = array<i32: {groups}, 1, 1>, known_block_size = array<i32: {threads}, 1, 1>}} {{
                 %n = gpu.grid_dim y
                 memref.store %n, %out[] : memref<index>
                 gpu.return
               }}
             }}
             }}"
        );
        assert_passes(&runner, &source, &call("zeros"));
    }
}

#[test]
fn the_ends_of_the_smallest_formats_raise_no_alarm() {
    let Some(runner) = checked() else { return };
    // The one has no NaN, and the other neither a sign nor a zero.
    for (ty, op) in [("f4E2M1FN", "arith.divf %x, %y"), ("f8E8M0FNU", "math.sqrt %x")] {
        run(&runner, &elementwise(ty, &format!("%r = {op} : {ty}")), &call("zeros zeros zeros")).unwrap();
    }
}
