//! Modules built with no text, rightly and wrongly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spvlower::prelude::*;

/// A kernel of an `f32`, an `index` and a `memref<?xf32>`.
fn build(body: impl FnOnce(&mut Builder<'_>, [Value; 3])) -> Module {
    let mut module = Module::new();
    let floats = module.memref_type(&[DYNAMIC], Type::F32);
    gpu::ModuleOp::build_with(&mut module.builder(), "kernels", |b| {
        gpu::Func::build_kernel(b, "main", &[Type::F32, Type::INDEX, floats], [4, 2, 1], |b, args| {
            body(b, [args[0], args[1], args[2]]);
        });
    });
    module
}

#[track_caller]
fn refuses<T>(words: &str, body: impl FnOnce(&mut Builder<'_>, [Value; 3]) -> T) {
    let error = Compiler::new().compile(build(|b, args| drop(body(b, args)))).unwrap_err().to_string();
    assert!(error.contains(words), "`{words}` is not in: {error}");
}

#[test]
fn a_built_module_compiles_as_its_text_does() {
    let module = build(|b, [x, n, out]| {
        let [zero, one] = [0, 1].map(|number| arith::Constant::index(b, number));
        let powers = scf::For::build_with(b, zero, n, one, &[x], |b, i, carried| {
            memref::Store::emit(b, carried[0], out, &[i]);
            [arith::MulF::emit(b, carried[0], x)]
        });
        let last = b.result(powers.op());
        memref::Store::emit(b, last, out, &[n]);
    });
    let from_text = Compiler::new().compile_text("printed.mlir", module.to_string()).unwrap();
    assert_eq!(Compiler::new().compile(module).unwrap(), from_text);
}

#[test]
fn a_mistake_names_the_op() {
    refuses("'arith.addf' needs `rhs` to be f32", |b, [x, i, _]| arith::AddF::emit(b, x, i));
    refuses("'memref.load' needs `memref` to be a ranked memref", |b, [x, i, _]| {
        memref::Load::emit(b, x, &[i])
    });
    refuses("'memref.store'", |b, [x, i, out]| memref::Store::emit(b, x, out, &[i, i]));
    refuses("'scf.", |b, [x, i, _]| scf::For::build_with(b, i, i, i, &[x], |_, _, _| [i]));
    refuses("'math.exp' has an operand, number 0, that is not defined before", |b, [mut x, i, _]| {
        scf::For::build_with(b, i, i, i, &[], |b, _, _| {
            x = math::Cos::emit(b, x);
            []
        });
        math::Exp::emit(b, x)
    });
    refuses("'memref.alloca' has the type memref<-1xf32>, but a size is not negative", |b, _| {
        let ty = b.memref_type(&[-1], Type::F32);
        memref::Alloca::emit(b, &[], &[], ty)
    });
    refuses("'arith.constant' has a constant whose value does not fit", |b, _| {
        let ty = b.vector_type(&[4], Type::I32);
        arith::Constant::elements(b, ty, &[1, 2, 3])
    });
}

#[test]
fn an_error_is_at_the_place_that_the_front_end_gave() {
    refuses("model.py:12:5: error: 'math.exp'", |b, [_, i, _]| {
        b.set_location("model.py", 12, 5);
        math::Exp::emit(b, i)
    });
}

/// Makes one op from whatever values there are, with no regard for their types.
fn blunder(b: &mut Builder<'_>, values: &[Value], [kind, first, second, size]: [usize; 4]) -> Option<Value> {
    let (x, y, size) = (values[first % values.len()], values[second % values.len()], size as i64 % 7 - 1);
    let ty = b.type_of(y);
    let (vector, memref, int) =
        (b.vector_type(&[size], ty), b.memref_type(&[size], ty), b.int_type(size as u32 % 99));
    Some(match kind % 16 {
        0 => arith::AddI::emit(b, x, y),
        1 => arith::MulF::emit(b, x, y),
        2 => arith::CmpI::emit(b, x, y, arith::IntPredicate::Slt),
        3 => arith::Select::emit(b, x, y, y),
        4 => arith::Constant::float(b, ty, 1.5),
        5 => arith::Constant::int(b, vector, size),
        6 => arith::IndexCast::emit(b, x, int),
        7 => math::Tanh::emit(b, x),
        8 => memref::Load::emit(b, x, &[y]),
        9 => memref::Dim::of(b, x, size as u32),
        10 => memref::Alloca::emit(b, &[], &[], memref),
        11 => vector::Broadcast::emit(b, y, vector),
        12 => scf::For::build_with(b, x, x, x, &[y], |_, _, carried| [carried[0]]).results(b).get(0)?,
        13 => scf::If::build_with(b, x, &[ty], |_| [x], |_| [y]).results(b).get(0)?,
        14 => arith::Constant::elements(b, vector, &[1, 2, 3]),
        _ => {
            memref::Store::emit(b, x, y, &[values[1]]);
            return None;
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_sequence_of_builder_calls_panics(steps in prop::collection::vec(prop::array::uniform4(0..240usize), 1..4)) {
        let module = build(|b, args| {
            let mut values = args.to_vec();
            for step in steps {
                let made = blunder(b, &values, step);
                values.extend(made);
            }
        });
        let text = module.to_string();
        match Compiler::new().compile(module) {
            Ok(words) => prop_assert_eq!(Compiler::new().compile_text("printed.mlir", text), Ok(words)),
            Err(error) => prop_assert!(error.to_string().starts_with("error: '"), "{error}"),
        }
    }
}
