//! Modules built with no text, rightly and wrongly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spvlower::ir::{AffineMap, AffineNode};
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
fn built_transfers_check_their_bounds() {
    let module = build(|b, [padding, at, floats]| {
        let ty = b.vector_type(&[4], Type::F32);
        let lanes = vector::TransferRead::padded(b, floats, &[at], padding, ty);
        let roots = math::Sqrt::emit(b, lanes);
        vector::TransferWrite::clipped(b, roots, floats, &[at]);
    });
    let text = "gpu.module @kernels {
      gpu.func @main(%padding: f32, %at: index, %floats: memref<?xf32>)
          kernel attributes {known_block_size = array<i32: 4, 2, 1>} {
        %lanes = vector.transfer_read %floats[%at], %padding : memref<?xf32>, vector<4xf32>
        %roots = math.sqrt %lanes : vector<4xf32>
        vector.transfer_write %roots, %floats[%at] : vector<4xf32>, memref<?xf32>
        gpu.return
      }
    }";
    let compiler = Compiler::new();
    assert_eq!(compiler.compile(module).unwrap(), compiler.compile_text("text.mlir", text).unwrap());
}

#[test]
fn helpers_tables_spaces_and_affine_regions_need_no_text() {
    let mut module = Module::new();
    let table = module.memref_type(&[2], Type::I32);
    let tile = module.memref_type_in(&[4], Type::I32, gpu::AddressSpace::Workgroup);
    let out = module.strided_memref_type(&[4], Type::I32, &[DYNAMIC], 3);
    gpu::ModuleOp::build_with(&mut module.builder(), "kernels", |b| {
        let table = memref::Global::build_constant(b, "table", table, &[5, 7]);
        let look_up = func::Func::build_with(b, "look_up", &[Type::INDEX], &[Type::I32], |b, at| {
            let table = memref::GetGlobal::of(b, table);
            [memref::Load::emit(b, table, at)]
        });
        gpu::Func::build_kernel(b, "main", &[out], [4, 1, 1], |b, args| {
            let (i, tile) =
                (gpu::ThreadId::emit(b, gpu::Dimension::X), memref::Alloc::emit(b, &[], &[], tile));
            let bound = |number| (AffineMap::of_leaves(0, 0, [AffineNode::Constant(number)]), &[][..]);
            let sum = [(arith::AtomicKind::AddI, Type::I32)];
            let total = affine::Parallel::build_with(b, bound(0), bound(2), &[1], &sum, |b, at| {
                let call = func::Call::to(b, look_up, at);
                [b.result(call.op())]
            });
            let (total, test) = (b.result(total.op()), AffineMap::of_leaves(1, 0, [AffineNode::Dim(0)]));
            let load = |b: &mut Builder<'_>| [memref::Load::emit(b, tile, &[i])];
            let chosen = affine::If::build_with(b, (test, &[i]), &[Type::I32], |_| [total], load);
            let chosen = b.result(chosen.op());
            memref::Store::emit(b, chosen, args[0], &[i]);
        });
    });
    let text = r#"gpu.module @kernels {
      memref.global "private" constant @table : memref<2xi32> = dense<[5, 7]>
      func.func @look_up(%at: index) -> i32 {
        %table = memref.get_global @table : memref<2xi32>
        %x = memref.load %table[%at] : memref<2xi32>
        return %x : i32
      }
      gpu.func @main(%out: memref<4xi32, strided<[?], offset: 3>>)
          kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
        %i = gpu.thread_id x
        %tile = memref.alloc() : memref<4xi32, #gpu.address_space<workgroup>>
        %total = affine.parallel (%at) = (0) to (2) reduce ("addi") -> i32 {
          %x = func.call @look_up(%at) : (index) -> i32
          affine.yield %x : i32
        }
        %chosen = affine.if affine_set<(d0) : (d0 >= 0)>(%i) -> i32 {
          affine.yield %total : i32
        } else {
          %x = memref.load %tile[%i] : memref<4xi32, #gpu.address_space<workgroup>>
          affine.yield %x : i32
        }
        memref.store %chosen, %out[%i] : memref<4xi32, strided<[?], offset: 3>>
        gpu.return
      }
    }"#;
    assert_eq!(module.to_string(), Compiler::new().parse("test.mlir", text).unwrap().to_string());
    Compiler::new().compile(module).unwrap();
}

#[test]
fn a_mistake_names_the_op() {
    refuses("'affine.apply' has an affine map that refers to", |b, [_, i, _]| {
        affine::Apply::emit(b, &[i], AffineMap::of_leaves(1, 0, [AffineNode::Dim(1)]))
    });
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

/// A kernel that sums two series, whose front end fails if asked to.
fn fallible(module: &mut Module, fails: bool) -> Result<gpu::ModuleOp, &'static str> {
    let out = module.memref_type(&[], Type::F32);
    gpu::ModuleOp::try_build_with(&mut module.builder(), "kernels", |b| {
        let kernel = gpu::Func::try_build_kernel(b, "main", &[Type::F32, out], [1, 1, 1], |b, args| {
            let [start, end, step] = [0, 8, 1].map(|number| arith::Constant::index(b, number));
            let series = scf::For::try_build_with(b, start, end, step, &[args[0]; 2], |b, _, carried| {
                let sum = arith::AddF::build(b, carried[0], carried[1]);
                sum.set_options(b).fastmath(arith::FastMath::FAST);
                if fails { Err("no such name") } else { Ok([carried[1], sum.result(b)]) }
            })?;
            let [_, last] = series.results(b).to_array().ok_or("a loop has a result for each value")?;
            assert_eq!(series.results(b).to_vec()[1], last);
            memref::Store::emit(b, last, args[1], &[]);
            Ok::<_, &str>(())
        })?;
        spvlower::spirv::InterfaceVarAbi::bind(b, kernel, 1, 2, 5);
        b.set_argument_attr(
            kernel.op(),
            0,
            spvlower::InterfaceOptions::AS_PUSH_CONSTANT,
            spvlower::ir::def::Unit,
        );
        Ok(())
    })
}

#[test]
fn a_body_may_fail_and_leaves_nothing_behind() {
    use spvlower::reflect::Slot;
    let mut module = Module::new();
    assert_eq!(fallible(&mut module, true), Err("no such name"));
    assert_eq!(module.to_string(), Module::new().to_string());

    fallible(&mut module, false).unwrap();
    assert!(module.to_string().contains("fastmath<fast>"));
    let entry = Compiler::new().build(module).unwrap().reflection.entry_points.remove(0);
    let slots: Vec<_> = entry.arguments.iter().map(|argument| argument.slot).collect();
    assert_eq!(slots, [Slot::PushConstant { offset: 0 }, Slot::StorageBuffer { set: 2, binding: 5 }]);
}
