//! Printing, and the functions that programs written for `mlir-runner` declare and call.

use std::rc::Rc;
use std::time::SystemTime;

use spvlower::dialects::eval::NumberType;
use spvlower::dialects::func;
use spvlower::dialects::vector::{Print, Punctuation};
use spvlower::ir::{FloatKind, Op};

use super::{Handlers, Side, Step, Translator};
use crate::Number;
use crate::reference::code::{Action, MemRefSlots};
use crate::reference::print::{Conversion, Piece, rows_starting_at};
use crate::reference::types::Kind;

pub(super) fn register(h: &mut Handlers) {
    h.add(print);
}

fn print(t: &mut Translator<'_, '_>, op: Print) -> Step {
    let m = t.m;
    if let Some(text) = op.text(m) {
        return t.print(vec![Piece::Text(String::from_utf8_lossy(text).into())]);
    }
    let mut pieces = Vec::new();
    if let Some(source) = op.source(m) {
        let numbers = t.numbers(source)?;
        let conversion = if numbers.scalar.is_index {
            Conversion::new("%u", NumberType::Int(64))
        } else {
            Conversion::usual(numbers.scalar)
        };
        // A vector with no dimensions is shown as one of one lane.
        let is_bare_vector = numbers.shape.is_empty() && m.shape(m.type_of(source)).is_some();
        let shape = if is_bare_vector { vec![1] } else { numbers.shape };
        for (lane, &slot) in t.slots(source)?.iter().enumerate() {
            let opened = rows_starting_at(lane, &shape);
            let before = if lane == 0 { String::new() } else { " )".repeat(opened) + ", " };
            pieces.extend([
                Piece::Text(before + &"( ".repeat(opened)),
                Piece::Number(slot, conversion.clone()),
            ]);
        }
        pieces.push(Piece::Text(" )".repeat(shape.len())));
    }
    let ending = match op.punctuation(m).unwrap_or(Punctuation::NewLine) {
        Punctuation::NewLine => "\n",
        Punctuation::Comma => ", ",
        Punctuation::Open => "( ",
        Punctuation::Close => " )",
        _ => "",
    };
    pieces.push(Piece::Text(ending.into()));
    t.print(pieces)
}

/// What a function of the library does.
enum Builtin {
    Text(&'static str),
    Scalar(&'static str),
    MemRef { has_elements: bool },
    Fill,
    Clock,
}

impl Translator<'_, '_> {
    pub(super) fn print(&mut self, pieces: Vec<Piece>) -> Step {
        if self.side == Side::Host {
            self.action(Action::Flush);
        }
        self.action(Action::Print(pieces));
        Ok(())
    }

    /// What the declaration `function` stands for. The types in a name are not checked, since the arguments say them.
    fn builtin(&mut self, function: Op) -> Step<(Builtin, Vec<Kind>)> {
        let m = self.m;
        let (inputs, results) = func::signature_of(m, function);
        let kinds: Vec<Kind> = inputs.iter().map(|&ty| self.kind_of(ty)).collect::<Step<_>>()?;
        let declared = m.symbol_name(function).map_or("", |name| m.str(name));
        let name = declared.strip_prefix("_mlir_ciface_").unwrap_or(declared);
        let builtin = match (name, &kinds[..], results) {
            ("printNewline", [], []) => Builtin::Text("\n"),
            ("printComma", [], []) => Builtin::Text(", "),
            ("printOpen", [], []) => Builtin::Text("( "),
            ("printClose", [], []) => Builtin::Text(" )"),
            ("printI32" | "printI64", [Kind::Numbers(_)], []) => Builtin::Scalar("%d"),
            ("printU64", [Kind::Numbers(_)], []) => Builtin::Scalar("%u"),
            ("printF16" | "printBF16" | "printF32" | "printF64", [Kind::Numbers(_)], []) => {
                Builtin::Scalar("%g")
            }
            (_, [Kind::MemRef(_)], []) if name.starts_with("printMemref") => {
                Builtin::MemRef { has_elements: !name.starts_with("printMemrefShape") }
            }
            (_, [Kind::MemRef(ty), Kind::Numbers(value)], [])
                if name.starts_with("fillResource") && ty.element == *value =>
            {
                Builtin::Fill
            }
            ("rtclock", [], &[result]) if m.float_kind(result) == Some(FloatKind::F64) => Builtin::Clock,
            _ => {
                return Err(format!(
                    "needs @{}, which has no body and is no function of the runner",
                    declared.escape_debug()
                ));
            }
        };
        self.on_host().map(|()| (builtin, kinds))
    }

    pub(super) fn check_library_function(&mut self, function: Op) -> Step {
        self.builtin(function).map(drop)
    }

    /// Gives a body to the declaration `function`.
    pub(super) fn library_function(&mut self, function: Op) -> Step {
        let (builtin, kinds) = self.builtin(function)?;
        let parameters = self.fresh_slots(kinds.iter().map(Kind::slot_count).sum());
        let mut results = Vec::new();
        match (builtin, kinds.first()) {
            (Builtin::Text(text), _) => self.print(vec![Piece::Text(text.into())])?,
            (Builtin::Scalar(spec), Some(Kind::Numbers(numbers))) => {
                self.print(vec![Piece::Number(parameters[0], Conversion::new(spec, numbers.scalar.number))])?;
            }
            (Builtin::MemRef { has_elements }, Some(Kind::MemRef(ty))) => {
                let memref = MemRefSlots { ty: ty.clone(), slots: parameters.into() };
                let text = |text: &str| Piece::Text(text.into());
                let mut pieces = vec![
                    text(if ty.is_ranked { "Memref " } else { "Unranked Memref " }),
                    Piece::Header(memref.clone()),
                ];
                if has_elements {
                    pieces.extend([text(" data = \n"), Piece::Elements(memref)]);
                }
                pieces.push(text("\n"));
                self.print(pieces)?;
            }
            (Builtin::Fill, Some(Kind::MemRef(ty))) => {
                let (memref, element) = parameters.split_at(ty.slot_count());
                let target = MemRefSlots { ty: ty.clone(), slots: memref.into() };
                self.action(Action::Fill { target, element: element.into() });
            }
            _ => {
                // The time must include the kernels that have been launched.
                self.action(Action::Flush);
                let seconds = |_: &[Number]| {
                    Number::Float(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()).into()
                };
                results.push(self.formula(
                    NumberType::Float(FloatKind::F64),
                    Vec::new(),
                    0.0,
                    Rc::new(seconds),
                ));
            }
        }
        self.action(Action::Return(results.into()));
        Ok(())
    }
}
