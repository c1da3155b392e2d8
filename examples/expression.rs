//! A tiny language of formulas in `x`, compiled through the builders and launched from its reflection alone.
//!
//! Run it with a formula, such as `'sqrt(x * x + 1) - 2 * x'`.

use std::error::Error;

use spvlower::prelude::*;
use spvlower::reflect::{Access, EntryPoint, Meaning, Slot};
use spvlower_tests::{Arg, TestTarget, targets};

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

/// Runs any kernel that maps a vector to a vector. All that it knows of the kernel is in `entry`.
fn launch(driver: &TestTarget, words: &[u32], entry: &EntryPoint, input: &[f32]) -> Result<Vec<f32>> {
    let (length, mut args, mut result) = (input.len() as u32, Vec::new(), None);
    for argument in &entry.arguments {
        let bytes = argument.bytes_with_shape(&[length.into()]).ok_or("an argument is no vector")?;
        let buffer = match argument.access {
            Access::Read => Arg::buffer(input),
            _ => {
                result = Some(args.len());
                Arg::zeros::<u8>(bytes as usize)
            }
        };
        args.push(match argument.slot {
            Slot::StorageBuffer { set, binding } => buffer.at(set, binding),
            _ => buffer,
        });
    }
    for value in &entry.dynamic_values {
        args.push(Arg::dynamic(match value.meaning {
            Meaning::Size { .. } => length.into(),
            Meaning::Offset => 0,
            Meaning::Stride { .. } => 1,
        }));
    }
    let [width, _, _] = entry.workgroup_size.unwrap_or([1; 3]);
    let output = driver.load_entry(words, &entry.name).run([length.div_ceil(width), 1, 1], &args);
    Ok(output.get(result.ok_or("the kernel writes nothing")?))
}

fn evaluate(driver: &TestTarget, formula: &str, input: &[f32]) -> Result<Vec<f32>> {
    let (words, reflection) = Compiler::new().target(driver.target()).compile_reflected(build(formula)?)?;
    launch(driver, &words, &reflection.entry_points[0], input)
}

fn main() -> Result<()> {
    let formula = std::env::args().nth(1).unwrap_or_else(|| "sqrt(x * x + 1) - 2 * x".into());
    let input = [0.0, 0.5, 1.0, 2.0];
    println!("{formula}, at {input:?}");
    for driver in targets() {
        println!("{driver}: {:?}", evaluate(&driver, &formula, &input)?);
    }
    Ok(())
}

#[test]
fn formulas_agree_with_rust() -> Result<()> {
    let input: Vec<f32> = (1..=150).map(|step| step as f32 / 50.0).collect();
    for driver in targets() {
        let output = evaluate(&driver, "sqrt(x*x + 1) - 2 * tanh(x) / exp(-x) + sin(log(x + 1))", &input)?;
        assert_eq!(output.len(), input.len());
        for (x, y) in input.iter().zip(output) {
            let wanted = (x * x + 1.0).sqrt() - 2.0 * x.tanh() / (-x).exp() + (x + 1.0).ln().sin();
            assert!((y - wanted).abs() < 2e-3 * wanted.abs().max(1.0), "{driver}: {y} at {x}, not {wanted}");
        }
    }
    for mistake in ["", "x +", "(x", "x x", "cos(x)"] {
        assert!(build(mistake).is_err(), "{mistake}");
    }
    Ok(())
}
