//! A kernel built with no text, and run on the reference and on the Vulkan device.

use spvlower::prelude::*;
use spvlower_run::{Api, Call, Device, Runner};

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

fn run(name: &str, runner: &Runner) -> spvlower::Result<()> {
    let call = Call::new([2f32.into(), [1f32, 2., 3.][..].into(), [10f32, 20., 30.][..].into()]);
    let outcome = runner.run(saxpy(), &call, &mut std::io::stdout())?;
    let y = &outcome.arguments[2].as_ref().expect("it is a memref").array;
    println!("{name}: {y}");
    assert_eq!(y.to_vec::<f32>(), Some(vec![12., 24., 36.]));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run("reference", &Runner::new())?;
    let device = Device::open(Api::Vulkan)?;
    Ok(run(&device.info().name, &Runner::new().device(device.clone()))?)
}

#[test]
fn it_runs() -> Result<(), Box<dyn std::error::Error>> {
    spvlower_tests::vulkan_device().map_or(Ok(()), |_| main())
}
