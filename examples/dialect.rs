//! A dialect of your own, with a type and three ops, lowered by patterns of your own, and checked against what
//! you say that they mean.

use spvlower::dialects::rules::FLOAT_LIKE;
use spvlower::ir::Dialect;
use spvlower::ir::def::{Rule, TypeClass, TypeDef};
use spvlower::lower::Matcher;
use spvlower::prelude::*;
use spvlower::rewrite::Outcome;
use spvlower_run::{Api, Call, Device, Meanings, Number, Runner};

/// `!shade.level`: a brightness from 0 to 1, in 256 steps.
static LEVEL: TypeDef =
    TypeDef { name: "shade.level", parse: |p| Ok(p.m.dialect_type(&LEVEL, &[])), print: |_, _| {} };

const IS_LEVEL: Rule = Rule::In(&TypeClass { description: "a level", contains: is_level });

fn is_level(m: &Module, ty: Type) -> bool {
    m.type_params(ty, &LEVEL).is_some()
}

spvlower::op! {
    /// Eases from 0 to 1 as its operand does, and stays there outside that range.
    Ease = "shade.ease" {
        operands: [input: One(FLOAT_LIKE)],
        results: [output: One = Rule::Same("input")],
        traits: [PURE],
        format: "$input attr-dict `:` type($input)",
    }

    /// The level nearest to a number from 0 to 1.
    Quantize = "shade.quantize" {
        operands: [input: One(Rule::Is(Type::F32))],
        results: [level: One(IS_LEVEL)],
        traits: [PURE],
        format: "$input attr-dict `:` type($level)",
    }

    /// The opposite level.
    Invert = "shade.invert" {
        operands: [input: One(IS_LEVEL)],
        results: [output: One = Rule::Same("input")],
        traits: [PURE],
        format: "$input attr-dict `:` type($input)",
    }
}

static SHADE: Dialect = Dialect::new("shade", &[Ease::DEF, Quantize::DEF, Invert::DEF]).with_types(&[&LEVEL]);

/// One pattern serves floats of every width and vectors of every shape, whether the target has them or not.
fn lower_ease(_: Ease, m: Matcher<'_>) -> Outcome {
    m.elementwise(|[x]| {
        let t = x.lt(0.0).select(0.0, x.gt(1.0).select(1.0, x));
        t * t * (3.0 - 2.0 * t)
    })
}

fn lower_quantize(_: Quantize, m: Matcher<'_>) -> Outcome {
    m.elementwise(|[x]| (x * 255.0 + 0.5).to_unsigned(8))
}

fn lower_invert(_: Invert, m: Matcher<'_>) -> Outcome {
    m.elementwise(|[level]| 255 - level)
}

const KERNEL: &str = "
gpu.module @kernels {
  gpu.func @negative(%in: memref<4xf32>, %out: memref<4x!shade.level>)
      kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.global_id x
    %x = memref.load %in[%i] : memref<4xf32>
    %eased = shade.ease %x : f32
    %level = shade.quantize %eased : !shade.level
    %opposite = shade.invert %level : !shade.level
    memref.store %opposite, %out[%i] : memref<4x!shade.level>
    gpu.return
  }
}";

/// What the ops mean to the reference, which knows nothing of the patterns.
fn meanings() -> Meanings {
    let ease = |x: &[Number]| {
        let t = x[0].as_f64().clamp(0.0, 1.0);
        Number::Float(3.0 * t.powi(2) - 2.0 * t.powi(3))
    };
    Meanings::new()
        .type_rule(|m, ty| is_level(m, ty).then_some(Type::I8))
        .elementwise(move |_: Ease, _| ease)
        .elementwise(|_: Quantize, _| |x: &[Number]| Number::Float((x[0].as_f64() * 255.0).round()))
        .elementwise(|_: Invert, _| |level: &[Number]| Number::Int(!level[0].as_i64()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiler = Compiler::new()
        .dialect(&SHADE)
        .type_rule(|m, ty| is_level(m, ty).then_some(Type::I8))
        .pattern(lower_ease)
        .pattern(lower_quantize)
        .pattern(lower_invert);
    let module = compiler.parse("negative.mlir", KERNEL)?;
    let runner =
        Runner::new().compiler(compiler).meanings(meanings()).device(Device::open(Api::Vulkan)?).check(true);

    let call = Call::new([[-1f32, 0.25, 0.75, 3.0][..].into(), "zeros".parse()?]);
    let outcome = runner.run(module, &call, &mut std::io::stdout())?;
    let levels = outcome.arguments[1].as_ref().and_then(|output| output.array.to_vec::<u8>());
    println!("{levels:?}");
    assert_eq!((levels, outcome.unjudged), (Some(vec![255, 215, 40, 0]), 0));
    Ok(())
}

#[test]
fn it_runs() -> Result<(), Box<dyn std::error::Error>> {
    spvlower_tests::vulkan_device().map_or(Ok(()), |_| main())
}
