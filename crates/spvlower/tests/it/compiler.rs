//! What can be plugged into a `Compiler`, and how it may be shared.

use spvlower::ir::{Op, Registry};
use spvlower::lower::{Matcher, ToSpirv};
use spvlower::prelude::*;
use spvlower::reflect::{Reflection, Reflector};
use spvlower::rewrite::{Outcome, Pass, PassManager};
use spvlower::spirv::Capability;

use crate::kernel;

/// A kernel that applies `op`, such as `math.exp %x`, in place.
fn applying(op: &str, ty: &str) -> String {
    let memref = format!("memref<4x{ty}>");
    let body =
        format!("%x = memref.load %a[%i] : {memref}\n%y = {op} : {ty}\nmemref.store %y, %a[%i] : {memref}");
    kernel(&format!("%a: {memref}"), &body)
}

fn words(compiler: &Compiler, text: &str) -> Vec<u32> {
    compiler.compile_text("test.mlir", text).unwrap()
}

#[test]
fn everything_may_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(
        Compiler,
        Module,
        Registry,
        PassManager,
        ToSpirv,
        Target,
        Reflection,
        Reflector,
        spvlower::Error,
    )>();

    let compiler = Compiler::new();
    let texts = ["f16", "f32", "bf16", "vector<4xf32>"].map(|ty| applying("math.tanh %x", ty));
    let together = std::thread::scope(|scope| {
        texts
            .each_ref()
            .map(|text| scope.spawn(|| words(&compiler, text)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(together, texts.map(|text| words(&Compiler::new(), &text)));
}

#[test]
fn a_users_pattern_comes_first_and_may_leave_an_op_to_ours() {
    fn square(op: math::Exp, m: Matcher<'_>) -> Outcome {
        match m.type_of(op.result(&m)) {
            Type::F32 => m.elementwise(|[x]| x * x),
            _ => Err("only f32 is squared".into()),
        }
    }
    let (own, standard) = (Compiler::new().pattern(square), Compiler::new());
    assert_eq!(
        words(&own, &applying("math.exp %x", "f32")),
        words(&standard, &applying("arith.mulf %x, %x", "f32"))
    );
    assert_eq!(
        words(&own, &applying("math.exp %x", "f16")),
        words(&standard, &applying("math.exp %x", "f16"))
    );
}

/// Gives each op called `name` its first operand twice.
struct Repeat(&'static str);

impl Pass for Repeat {
    fn name(&self) -> &str {
        "repeat"
    }

    fn run(&self, m: &mut Module, root: Op) -> spvlower::Result<()> {
        for op in m.walk(root).filter(|&op| m.op_name(op) == self.0).collect::<Vec<_>>() {
            m.set_operands(op, &[m.operands(op)[0]; 2]);
        }
        Ok(())
    }
}

#[test]
fn a_users_passes_run_and_are_verified() {
    let text = applying("arith.divf %x, %one", "f32").replace("%y =", "%one = math.cos %x : f32\n%y =");
    let wanted = words(&Compiler::new(), &applying("arith.divf %x, %x", "f32"));
    assert_eq!(words(&Compiler::new().source_pass(Repeat("arith.divf")), &text), wanted);
    assert_ne!(
        words(&Compiler::new().spirv_pass(Repeat("spirv.FDiv")), &text),
        words(&Compiler::new(), &text)
    );

    for broken in
        [Compiler::new().source_pass(Repeat("math.cos")), Compiler::new().spirv_pass(Repeat("spirv.GL.Cos"))]
    {
        let error = broken.compile_text("test.mlir", &*text).unwrap_err().to_string();
        assert!(error.starts_with("test.mlir:5:") && error.ends_with("after `repeat`"), "{error}");
    }
}

#[test]
fn the_target_is_adjusted_wherever_it_comes_from() {
    let text = applying("arith.negf %x", "f64");
    assert!(Compiler::new().compile_text("test.mlir", &*text).is_err());
    let adjusted = Compiler::new().adjust_target(|target| target.with_capability(Capability::Float64));
    assert_eq!(
        words(&adjusted, &text),
        words(&Compiler::new().target("vulkan1.1+Float64".parse().unwrap()), &text)
    );
}

#[test]
fn every_limit_of_a_preset_reaches_the_lowering() {
    let forty_sizes = kernel(&format!("%a: memref<{}f32>", "?x".repeat(40)), "");
    let pushed = |target| {
        let compiled = Compiler::new().target(target).build_text("test.mlir", &*forty_sizes).unwrap();
        compiled.reflection.entry_points[0].push_constant_bytes
    };
    assert_eq!((pushed(Target::vulkan_1_3()), pushed(Target::vulkan_1_4())), (0, 160));
}

#[test]
fn the_nesting_limit_holds_on_an_ordinary_thread() {
    let nested = |depth: usize| {
        let open = "scf.if %c {\nmemref.store %c, %a[%i] : memref<4xi1>\n".repeat(depth);
        kernel("%a: memref<4xi1>, %c: i1", &(open + &"}\n".repeat(depth)))
    };
    let on_small_stack = std::thread::Builder::new().stack_size(2 << 20).spawn(move || {
        words(&Compiler::new(), &nested(Module::DEFAULT_NESTING_LIMIT - 8));
        Compiler::new().compile_text("test.mlir", nested(100_000)).unwrap_err().to_string()
    });
    assert!(on_small_stack.unwrap().join().unwrap().contains("256"));
}
