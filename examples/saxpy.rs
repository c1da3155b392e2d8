//! A kernel built with no text, compiled, and run on each driver that is there.

use spvlower::prelude::*;
use spvlower_tests::{Arg, targets};

/// `y = a * x + y`, for vectors of any length.
fn saxpy() -> Module {
    let mut module = Module::new();
    let floats = module.memref_type(&[DYNAMIC], Type::F32);
    gpu::ModuleOp::build_with(&mut module.builder(), "kernels", |b| {
        gpu::Func::build_kernel(b, "saxpy", &[Type::F32, floats, floats], [64, 1, 1], |b, args| {
            let (a, xs, ys) = (args[0], args[1], args[2]);
            let i = gpu::GlobalId::emit(b, gpu::Dimension::X);
            let length = memref::Dim::of(b, ys, 0);
            let inside = arith::CmpI::emit(b, i, length, arith::IntPredicate::Ult);
            scf::If::build_then(b, inside, |b| {
                let x = memref::Load::emit(b, xs, &[i]);
                let y = memref::Load::emit(b, ys, &[i]);
                let sum = math::Fma::emit(b, a, x, y);
                memref::Store::emit(b, sum, ys, &[i]);
            });
        });
    });
    module
}

fn main() -> spvlower::Result<()> {
    for driver in targets() {
        let words = Compiler::new().target(driver.target()).compile(saxpy())?;

        let (x, y) = (Arg::buffer(&[1f32, 2., 3.]), Arg::buffer(&[10f32, 20., 30.]));
        let output =
            driver.load(&words).run([1, 1, 1], &[Arg::scalar(2f32), x, y, Arg::dynamic(3), Arg::dynamic(3)]);
        println!("{driver}: {:?}", output.get::<f32>(2));
        assert_eq!(output.get::<f32>(2), [12., 24., 36.]);
    }
    Ok(())
}

#[test]
fn it_runs() -> spvlower::Result<()> {
    main()
}
