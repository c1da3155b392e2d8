//! Reads what stands outside functions: symbols, entry points, and whatever only a `spirv.mlir.declare` can hold.

use rustc_hash::FxHashSet;
use spvlower_ir::def::{Symbol as SymbolName, SymbolRef, Unit};
use spvlower_ir::{Attrs, Cursor, Module, Name, Op, Params, Result, Type};

use super::Reader;
use super::binary::Inst;
use super::ids::{Holder, Id, Literal, Meaning, Symbol};
use crate::decoration::UNNAMED;
use crate::grammar::{Class, Kind, Set, Yields};
use crate::ops::*;
use crate::types::{self, Pointer};
use crate::{Case, ExecutionModel, FunctionControl, Opcode};

/// A name that is not among `taken`, and now is: `stem` if that will do, else with the number of `id`.
pub(super) fn unique(m: &mut Module, taken: &mut FxHashSet<Name>, stem: Option<String>, id: Id) -> Name {
    /// Text repeats a name at each use.
    const LONGEST: usize = 200;
    let mut text = match stem {
        Some(mut stem) if !stem.starts_with(UNNAMED) => {
            stem.truncate(stem.floor_char_boundary(LONGEST));
            stem
        }
        _ => [UNNAMED, itoa::Buffer::new().format(id)].concat(),
    };
    loop {
        let name = m.name(&text);
        if taken.insert(name) {
            return name;
        }
        text = format!("{text}.{id}");
    }
}

impl<'b> Reader<'b> {
    /// The name of the symbol for the global `id`, which gets one now if it has none.
    pub(super) fn symbol(&mut self, id: Id) -> Result<Name> {
        self.symbol_or(id, None)
    }

    fn symbol_or(&mut self, id: Id, fallback: Option<String>) -> Result<Name> {
        if let Some(Meaning::Symbol(symbol)) = self.ids.peek(id) {
            return Ok(symbol.name);
        }
        let stem = self.first_name(id)?.or(fallback);
        let name = unique(&mut self.m, &mut self.symbols, stem, id);
        self.ids.set(id, Meaning::Symbol(Symbol { name, held: None }));
        Ok(name)
    }

    /// Reads an instruction outside functions, unless that has been done.
    pub(super) fn global(&mut self, inst: Inst<'b>) -> Result<()> {
        use Opcode::*;
        match self.ids.peek(inst.id) {
            Some(Meaning::Unread) => self.ids.set(inst.id, Meaning::Pending),
            None | Some(Meaning::Symbol(Symbol { held: None, .. })) => {}
            Some(_) => return Ok(()),
        }
        let meaning = match inst.opcode {
            Capability | Extension | MemoryModel | TypeForwardPointer => return Ok(()),
            TypeStructContinuedINTEL
            | ConstantCompositeContinuedINTEL
            | SpecConstantCompositeContinuedINTEL
            | ConditionalCapabilityINTEL
            | ConditionalExtensionINTEL => return Err(self.error(format!("{inst} is not supported"))),
            _ if !may_be_global(inst) => return Err(self.error(format!("{inst} cannot stand here"))),
            _ if inst.info.yields == Yields::Nothing => return self.declare(inst, None).map(drop),
            _ if inst.info.declares_type() => Some(Meaning::Type(self.define_type(inst)?)),
            String => Some(Meaning::String(self.attributes(inst.info.slots(), inst.operands)?[0])),
            ExtInstImport => {
                let name = self.attributes(inst.info.slots(), inst.operands)?[0];
                Set::EXTENDED
                    .iter()
                    .find(|set| self.m.as_str(name) == Some(set.1))
                    .map(|set| Meaning::Set(set.0))
            }
            Undef | Constant | ConstantTrue | ConstantFalse | ConstantNull | ConstantComposite => {
                self.unnamed_constant(inst)?
            }
            ConstantCompositeReplicateEXT | SpecConstantOp => self.unnamed_constant(inst)?,
            _ => None,
        };
        let meaning = match meaning {
            Some(meaning) => meaning,
            None => self.named(inst)?,
        };
        self.ids.set(inst.id, meaning);
        Ok(())
    }

    fn named(&mut self, inst: Inst<'b>) -> Result<Meaning> {
        let name = self.symbol(inst.id)?;
        let ty = if inst.info.yields == Yields::Value { self.ty(inst.ty)? } else { Type::NONE };
        let own = match inst.opcode {
            Opcode::Variable => self.variable(inst, ty)?.map(|op| (op, Holder::Variable)),
            _ if inst.info.short_name().contains("SpecConstant") => self.spec_constant(inst, name, ty)?,
            _ => None,
        };
        let (op, holder) = match own {
            Some(own) => own,
            None => (self.declare(inst, Some(name))?, Holder::Other),
        };
        let attrs = self.annotations_of_symbol(inst.id, Some(name))?;
        self.attach(op, attrs);
        if holder == Holder::Variable {
            self.m.set_attr(op, spvlower_ir::SYMBOL_NAME, SymbolName(name));
        }
        Ok(Meaning::Symbol(Symbol { name, held: Some((holder, ty)) }))
    }

    pub(super) fn declare(&mut self, inst: Inst<'b>, name: Option<Name>) -> Result<Op> {
        let (instruction, words) = self.unwrap_extended(inst)?;
        let operands = self.attributes(instruction.slots(), words)?;
        let ty = (inst.info.yields == Yields::Value).then(|| self.ty(inst.ty)).transpose()?;
        let b = &mut self.builder(Cursor::End(self.top));
        let instruction = b.name(instruction.short_name());
        let op = Declare::build(b, instruction).op();
        name.inspect(|&name| b.set_attr(op, spvlower_ir::SYMBOL_NAME, name));
        ty.filter(|&ty| ty != Type::NONE).inspect(|&ty| b.set_attr(op, "type", ty));
        if !operands.is_empty() {
            b.set_attr(op, "operands", operands);
        }
        Ok(op)
    }

    fn variable(&mut self, inst: Inst<'_>, ty: Type) -> Result<Option<Op>> {
        let Some(Pointer { class, pointee }) = Pointer::of(&self.m, ty) else { return Ok(None) };
        let start = match *inst.operands {
            [stated, ..] if stated != class as u32 => {
                return Err(self.error("the variable's storage class is not that of its type"));
            }
            [_] => None,
            [_, initializer] => Some(match self.meaning(initializer)? {
                Meaning::Constant(Literal { ty, value, .. }) if ty == pointee => {
                    (GlobalVariable::INITIAL_VALUE, value)
                }
                Meaning::Symbol(Symbol {
                    held: Some((Holder::SpecScalar | Holder::SpecComposite, _)),
                    ..
                }) => ("initializer", self.attribute(initializer)?),
                Meaning::Symbol(_) | Meaning::Inline(_) => {
                    (GlobalVariable::INITIAL_VALUE, self.attribute(initializer)?)
                }
                _ => return Err(self.misused(initializer, "a constant of the variable's type")),
            }),
            _ => return Ok(None),
        };
        let b = &mut self.builder(Cursor::End(self.top));
        // It gets its name last. All its other attributes are likely to be those of another variable.
        let attrs = b.with_attr(Attrs::EMPTY, "type", ty);
        let op = b.op(GlobalVariable::DEF, &[], &[], attrs);
        start.inspect(|&(name, value)| b.set_attr(op, name, value));
        if types::needs_block(b, ty).is_some() {
            b.set_attr(op, GlobalVariable::NO_BLOCK, Unit);
        }
        Ok(Some(op))
    }

    /// Makes a function that has no body yet.
    pub(super) fn prototype(&mut self, inst: Inst<'_>) -> Result<Func> {
        let ([control, signature], name) = (self.exactly(inst)?, self.symbol(inst.id)?);
        let control = self.case(Kind::FunctionControl, control, FunctionControl::from_bits)?;
        let (ty, result) = (self.ty(signature)?, self.ty(inst.ty)?);
        if self.m.signature(ty).is_none_or(|(_, results)| *results.first().unwrap_or(&Type::NONE) != result) {
            return Err(self.misused(signature, "the type of a function with this result"));
        }
        let function =
            Func::build(&mut self.builder(Cursor::End(self.top)), SymbolName(name), ty, Case(control));
        let attrs = self.annotations_of_symbol(inst.id, Some(name))?;
        self.attach(function.op(), attrs);
        self.ids.set(inst.id, Meaning::Symbol(Symbol { name, held: Some((Holder::Other, Type::NONE)) }));
        self.line = None;
        Ok(function)
    }

    /// The symbol of a function.
    pub(super) fn callee(&mut self, id: Id) -> Result<SymbolRef> {
        match self.definition(id)?.opcode {
            Opcode::Function => self.symbol(id).map(SymbolRef),
            _ => Err(self.misused(id, "a function")),
        }
    }

    /// Names each function that has no name of its own after its entry point.
    pub(super) fn name_entry_points(&mut self, offsets: &[u32]) -> Result<()> {
        for &at in offsets {
            let inst = self.visit(at as usize)?;
            if let (Opcode::EntryPoint, &[_, function, ref rest @ ..]) = (inst.opcode, inst.operands)
                && self.definition(function)?.opcode == Opcode::Function
            {
                let bytes = rest.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                self.symbol_or(
                    function,
                    String::from_utf8(bytes.collect()).ok().filter(|name| !name.is_empty()),
                )?;
            }
        }
        Ok(())
    }

    /// Reads the entry points and the execution modes.
    pub(super) fn entry_points(&mut self, offsets: &[u32]) -> Result<()> {
        let mut seen = FxHashSet::default();
        for &at in offsets {
            let inst = self.visit(at as usize)?;
            let operands = self.attributes(inst.info.slots(), inst.operands)?;
            let is_held = match inst.opcode {
                // MLIR lets a function be only one entry point of each model.
                Opcode::EntryPoint => {
                    seen.insert(&inst.operands[..2]) && self.entry_point(inst, &operands)?
                }
                _ => self.execution_mode(inst)?,
            };
            if !is_held {
                self.declare(inst, None)?;
            }
        }
        Ok(())
    }

    fn entry_point(&mut self, inst: Inst<'_>, operands: &Params) -> Result<bool> {
        let (model, function) = (inst.operands[0], self.callee(inst.operands[1])?);
        let (name, interface) = (operands[2], Params::from_slice(&operands[3..]));
        let is_variable = |&id| {
            matches!(
                self.ids.peek(id),
                Some(Meaning::Symbol(Symbol { held: Some((Holder::Variable, _)), .. }))
            )
        };
        let fits = Kind::ExecutionModel.is_in_mlir(model)
            && inst.operands.iter().rev().take(interface.len()).all(is_variable);
        let Some(model) = ExecutionModel::from_u32(model).filter(|_| fits) else { return Ok(false) };
        let b = &mut self.builder(Cursor::End(self.top));
        let entry = EntryPoint::build(b, Case(model), function, interface);
        if b.read_attr(name) != Some(function.0) {
            b.set_attr(entry.op(), EntryPoint::NAME, name);
        }
        Ok(true)
    }

    fn execution_mode(&mut self, inst: Inst<'_>) -> Result<bool> {
        let (SymbolRef(function), mode) = (self.callee(inst.operands[0])?, inst.operands[1]);
        let is_literal =
            |mode: &crate::grammar::Enumerant| !mode.parameters().iter().any(|slot| slot.kind.is_id());
        let fits = inst.opcode == Opcode::ExecutionMode
            && Kind::ExecutionMode.enumerant(mode).is_some_and(|mode| mode.in_mlir && is_literal(mode));
        let Some(mode) = crate::ExecutionMode::from_u32(mode).filter(|_| fits) else { return Ok(false) };
        ExecutionMode::create(&mut self.builder(Cursor::End(self.top)), function, mode, &inst.operands[2..]);
        Ok(true)
    }
}

fn may_be_global(inst: Inst<'_>) -> bool {
    use Class::*;
    let declares =
        matches!(inst.info.class, Debug | Extension | ModeSetting | TypeDeclaration | ConstantCreation);
    // A graph stands outside functions, and takes its values apart.
    declares
        || matches!(inst.info.class, Graph | Reserved)
        || matches!(
            inst.opcode,
            Opcode::Undef | Opcode::Variable | Opcode::UntypedVariableKHR | Opcode::CompositeExtract
        )
}
