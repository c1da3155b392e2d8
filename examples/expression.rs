//! A tiny language of formulas in `x`, compiled through the builders and launched from its reflection alone.
//!
//! Run it with a formula, such as `'sqrt(x * x + 1) - 2 * x'`.

use std::error::Error;

use spvlower::prelude::*;
use spvlower::reflect::{Access, DynamicValue, Meaning};
use spvlower_run::{Api, Binary, Device, Dispatch, Operand};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Reads a formula and builds its ops in one go.
struct Translator<'a, 'm> {
    b: &'a mut Builder<'m>,
    rest: &'a str,
    x: Value,
}

impl<'a> Translator<'a, '_> {
    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) =
            text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '.').unwrap_or(text.len()));
        word
    }

    fn formula(&mut self) -> Result<Value> {
        let value = self.sum()?;
        match self.rest.trim() {
            "" => Ok(value),
            rest => Err(format!("expected an operator before `{rest}`").into()),
        }
    }

    fn sum(&mut self) -> Result<Value> {
        let mut left = self.product()?;
        while let Some(sign) = ['+', '-'].into_iter().find(|&sign| self.eat(sign)) {
            let right = self.product()?;
            left = if sign == '+' {
                arith::AddF::emit(self.b, left, right)
            } else {
                arith::SubF::emit(self.b, left, right)
            };
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Value> {
        let mut left = self.factor()?;
        while let Some(sign) = ['*', '/'].into_iter().find(|&sign| self.eat(sign)) {
            let right = self.factor()?;
            left = if sign == '*' {
                arith::MulF::emit(self.b, left, right)
            } else {
                arith::DivF::emit(self.b, left, right)
            };
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Value> {
        if self.eat('(') {
            let inner = self.sum()?;
            return if self.eat(')') { Ok(inner) } else { Err("expected `)`".into()) };
        }
        let function = match self.word() {
            "" if self.eat('-') => arith::NegF::emit,
            "exp" => math::Exp::emit,
            "log" => math::Log::emit,
            "sin" => math::Sin::emit,
            "sqrt" => math::Sqrt::emit,
            "tanh" => math::Tanh::emit,
            "x" => return Ok(self.x),
            word => {
                let number =
                    word.parse().map_err(|_| format!("expected a value at `{word}{}`", self.rest))?;
                return Ok(arith::Constant::float(self.b, Type::F32, number));
            }
        };
        let argument = self.factor()?;
        Ok(function(self.b, argument))
    }
}

/// A kernel that applies `formula` to each element of one buffer, and fills another.
fn build(formula: &str) -> Result<Module> {
    let (mut module, mut outcome) = (Module::new(), Ok(()));
    let floats = module.memref_type(&[DYNAMIC], Type::F32);
    gpu::ModuleOp::build_with(&mut module.builder(), "kernels", |b| {
        gpu::Func::build_kernel(b, "map", &[floats, floats], [64, 1, 1], |b, args| {
            let i = gpu::GlobalId::emit(b, gpu::Dimension::X);
            let length = memref::Dim::of(b, args[0], 0);
            let inside = arith::CmpI::emit(b, i, length, arith::IntPredicate::Ult);
            scf::If::build_then(b, inside, |b| {
                let x = memref::Load::emit(b, args[0], &[i]);
                let y = Translator { b, rest: formula, x }.formula();
                outcome = y.map(|y| memref::Store::emit(b, y, args[1], &[i]));
            });
        });
    });
    outcome.map(|()| module)
}

/// Runs any kernel that maps a vector to a vector. All that it knows of the kernel is in the binary's reflection.
fn launch(device: &Device, binary: &Binary, input: &[f32]) -> Result<Vec<f32>> {
    let (entry, length) = (&binary.reflection().entry_points[0], input.len() as u32);
    let mut bytes: Vec<u8> = input.iter().flat_map(|x| x.to_le_bytes()).collect();
    let (mut buffers, mut result) = (Vec::new(), None);
    for argument in &entry.arguments {
        let size = argument.bytes_with_shape(&[length.into()]).ok_or("an argument is no vector")?;
        let buffer = device.buffer(size as usize)?;
        match argument.access {
            Access::Read => buffer.write(0, &bytes)?,
            _ => result = Some(buffer.clone()),
        }
        buffers.push(buffer);
    }
    let number = |value: &DynamicValue| match value.meaning {
        Meaning::Size { .. } => length.into(),
        Meaning::Offset => 0,
        Meaning::Stride { .. } => 1,
    };
    let operands: Vec<Operand<'_>> = buffers.iter().map(Operand::from).collect();
    let values: Vec<i64> = entry.dynamic_values.iter().map(number).collect();
    let [width, _, _] = entry.workgroup_size.unwrap_or([1; 3]);
    binary.launch(
        &Dispatch::new(&entry.name, [length.div_ceil(width), 1, 1], &operands).with_dynamic_values(&values),
    )?;

    result.ok_or("the kernel writes nothing")?.read(0, &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn evaluate(device: &Device, formula: &str, input: &[f32]) -> Result<Vec<f32>> {
    let compiled = Compiler::new().target(device.info().target.clone()).build(build(formula)?)?;
    launch(device, &device.load(&compiled.words, &compiled.reflection)?, input)
}

fn main() -> Result<()> {
    let formula = std::env::args().nth(1).unwrap_or_else(|| "sqrt(x * x + 1) - 2 * x".into());
    let (device, input) = (Device::open(Api::Vulkan)?, [0.0, 0.5, 1.0, 2.0]);
    println!("{formula}, at {input:?}");
    println!("{}: {:?}", device.info().name, evaluate(&device, &formula, &input)?);
    Ok(())
}

#[test]
fn formulas_agree_with_rust() -> Result<()> {
    let input: Vec<f32> = (1..=150).map(|step| step as f32 / 50.0).collect();
    if let Some(device) = spvlower_tests::vulkan_device() {
        let output = evaluate(device, "sqrt(x*x + 1) - 2 * tanh(x) / exp(-x) + sin(log(x + 1))", &input)?;
        assert_eq!(output.len(), input.len());
        for (x, y) in input.iter().zip(output) {
            let wanted = (x * x + 1.0).sqrt() - 2.0 * x.tanh() / (-x).exp() + (x + 1.0).ln().sin();
            assert!((y - wanted).abs() < 2e-3 * wanted.abs().max(1.0), "{y} at {x}, not {wanted}");
        }
    }
    for mistake in ["", "x +", "(x", "x x", "cos(x)"] {
        assert!(build(mistake).is_err(), "{mistake}");
    }
    Ok(())
}
