//! Writes what stands directly in a module, but for functions.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvlower_ir::{AttrKind, Module, Name, Op, Type};

use super::annotations::{Notes, SymbolAttrs};
use super::section::{Section, Words, string};
use super::{Id, Writer, Written};
use crate::grammar::{Class, Instruction, Kind, Yields};
use crate::ops::*;
use crate::{Decoration, Opcode, StorageClass, Version, items, types};

struct Symbol {
    op: Op,
    id: Id,
    /// Whether its instruction has been begun.
    is_written: bool,
}

pub(super) struct Symbols {
    by_name: FxHashMap<Name, Symbol>,

    /// What has been made of the attributes of earlier symbols.
    pub notes: FxHashMap<SymbolAttrs, Rc<Notes>>,
    /// Whether a function or a graph has been passed.
    pub is_in_trailer: bool,
}

impl Symbols {
    pub fn new(m: &Module, module: ModuleOp) -> Self {
        let entry = |op| Some((m.symbol_name(op)?, Symbol { op, id: 0, is_written: false }));
        let by_name = module.ops(m).filter_map(entry).collect();
        Symbols { by_name, notes: FxHashMap::default(), is_in_trailer: false }
    }

    /// Says that an earlier module has written the symbol `name`, as `id`.
    pub fn adopt(&mut self, name: Name, id: Id) {
        self.by_name.entry(name).and_modify(|symbol| (symbol.id, symbol.is_written) = (id, true));
    }

    pub fn is_written(&self, name: Name) -> bool {
        self.by_name.get(&name).is_some_and(|symbol| symbol.is_written)
    }
}

impl Writer<'_> {
    fn find(&mut self, name: Name) -> Written<&mut Symbol> {
        let m = self.m;
        self.symbols
            .by_name
            .get_mut(&name)
            .ok_or_else(|| format!("@{} is not defined", m.str(name).escape_debug()))
    }

    /// The id of a symbol. Unless it may be used before it is declared, it is declared now.
    pub(super) fn symbol(&mut self, name: Name) -> Written<Id> {
        let m = self.m;
        let &mut Symbol { op, is_written, .. } = self.find(name)?;
        let keeps_its_place = |declare: Declare| {
            Instruction::index_named(m.str(declare.instruction(m)))
                .map(Instruction::at)
                .is_some_and(follows_functions)
        };
        if !is_written && !m.is::<Func>(op) && !m.cast(op).is_some_and(keeps_its_place) {
            self.nested(|writer| writer.global(op))?;
        }
        self.own_id(Some(name))
    }

    fn own_id(&mut self, name: Option<Name>) -> Written<Id> {
        let Some(name) = name else { return Ok(self.fresh()) };
        if self.find(name)?.id == 0 {
            let id = self.fresh();
            self.find(name)?.id = id;
        }
        Ok(self.find(name)?.id)
    }

    /// Writes an op of the module's body, unless that has been done.
    pub(super) fn global(&mut self, op: Op) -> Written {
        let m = self.m;
        if let Some(name) = m.symbol_name(op)
            && std::mem::replace(&mut self.find(name)?.is_written, true)
        {
            return Ok(());
        }
        if let Some(variable) = m.cast(op) {
            self.variable(variable)
        } else if let Some(entry) = m.cast(op) {
            self.entry_point(entry)
        } else if let Some(mode) = m.cast::<ExecutionMode>(op) {
            let operands = self.encode(&mode.items(m)?)?;
            self.out.modes.put_parts(Opcode::ExecutionMode as u16, &[&operands])
        } else if let Some(declare) = m.cast(op) {
            self.declare(declare)
        } else if super::constants::is_hoisted(m, op) {
            Ok(())
        } else {
            self.spec_constant(op)
        }
    }

    /// Declares the symbol `op` as an instruction with a type.
    fn declare_symbol(&mut self, op: Op, opcode: Opcode, ty: Type, operands: &[u32]) -> Written {
        let name = self.m.symbol_name(op);
        let (ty, notes) = (self.ty(ty)?, self.symbol_notes(self.m.attrs_of(op), name)?);
        let id = self.own_id(name)?;
        self.need_instruction(Instruction::core(opcode))?;
        self.out.globals.put_parts(opcode as u16, &[&[ty, id], operands])?;
        self.annotate(id, &notes)
    }

    fn variable(&mut self, variable: GlobalVariable) -> Written {
        let (m, op, ty) = (self.m, variable.op(), variable.ty(self.m));
        let class = variable.class(m).ok_or("it needs a pointer type")?;
        let mut operands = Words::from_slice(&[class as u32]);
        if let Some(initializer) = variable.initializer(m) {
            operands.push(self.symbol(initializer.0)?);
        } else if let Some(value) = m.attr(op, GlobalVariable::INITIAL_VALUE) {
            operands.push(self.constant(types::pointee(m, ty).ok_or("it needs a typed pointer")?, value)?);
        }
        self.declare_symbol(op, Opcode::Variable, ty, &operands)?;
        if let Some(block) =
            types::needs_block(m, ty).filter(|_| m.attr(op, GlobalVariable::NO_BLOCK).is_none())
        {
            let id = self.ty(block)?;
            if self.out.blocks.insert(id) {
                self.out.decorations.put(Opcode::Decorate, &[id, Decoration::Block as u32]);
            }
        }
        Ok(())
    }

    fn spec_constant(&mut self, op: Op) -> Written {
        let m = self.m;
        let (opcode, ty, operands) = if let Some(scalar) = m.cast::<SpecConstant>(op) {
            match *m.attr_kind(scalar.default_value(m)) {
                AttrKind::Int(Type::I1, 0) => (Opcode::SpecConstantFalse, Type::I1, Words::new()),
                AttrKind::Int(Type::I1, _) => (Opcode::SpecConstantTrue, Type::I1, Words::new()),
                AttrKind::Int(ty, number) => (Opcode::SpecConstant, ty, self.literal(ty, number as u64)),
                AttrKind::Float(ty, bits) => (Opcode::SpecConstant, ty, self.literal(ty, bits)),
                _ => return Err("it needs a number".into()),
            }
        } else if let Some(composite) = m.cast::<SpecConstantComposite>(op) {
            let parts = composite.constituents(m).into_iter().map(|part| self.id_of(part));
            (Opcode::SpecConstantComposite, composite.ty(m), parts.collect::<Written<_>>()?)
        } else if let Some(replicate) = m.cast::<SpecConstantReplicate>(op) {
            let part = self.symbol(replicate.constituent(m).0)?;
            (Opcode::SpecConstantCompositeReplicateEXT, replicate.ty(m), Words::from_slice(&[part]))
        } else {
            return Err("it belongs in a function".into());
        };
        self.declare_symbol(op, opcode, ty, &operands)?;
        self.need_arithmetic(ty)
    }

    fn entry_point(&mut self, entry: EntryPoint) -> Written {
        let (m, function) = (self.m, entry.function(self.m).0);
        let model = entry.execution_model(m).0 as u32;
        self.need_enumerant(Kind::ExecutionModel, model)?;
        let name = m.attr(entry.op(), EntryPoint::NAME).and_then(|name| items::bytes(m, name));
        let mut operands = Words::from_slice(&[model, self.symbol(function)?]);
        operands.extend(string(name.unwrap_or(m.str(function).as_bytes()))?);
        for variable in entry.interface(m) {
            let spvlower_ir::def::SymbolRef(name) = m.read_attr(variable).ok_or("it needs symbols")?;
            let class = m.cast::<GlobalVariable>(self.find(name)?.op).and_then(|variable| variable.class(m));
            if !matches!(class, Some(StorageClass::Input | StorageClass::Output)) {
                self.need_version(Version::V1_4, "an interface with more than inputs and outputs")?;
            }
            // Variables are declared in their own order, not in that of the interfaces.
            operands.push(self.own_id(Some(name))?);
        }
        self.out.entry_points.put_parts(Opcode::EntryPoint as u16, &[&operands])
    }

    fn declare(&mut self, declare: Declare) -> Written {
        let (m, op) = (self.m, declare.op());
        let (name, (instruction, items)) = (m.symbol_name(op), declare.parts(m)?);
        let opcode = instruction.core_opcode();
        let mut operands = self.extended_prefix(instruction)?;
        operands.extend(self.encode(&items)?);
        let ty = (instruction.yields == Yields::Value).then(|| self.ty(declare.ty(m).unwrap_or(Type::NONE)));
        let (ty, notes) = (ty.transpose()?, self.notes(m.attrs_of(op), None, name)?);
        self.need_instruction(instruction)?;
        if opcode == Some(Opcode::ExtInstImport) {
            self.need_to_import(&items)?;
        }
        self.out.entry_point_count += usize::from(opcode == Some(Opcode::EntryPoint));

        // These may also be asked for by their words, and must then be the same.
        if let (Some(opcode @ (Opcode::ExtInstImport | Opcode::SpecConstantOp)), Some(name)) = (opcode, name)
            && self.find(name)?.id == 0
        {
            self.find(name)?.id = self.share(opcode, ty, &operands, &notes)?;
            return Ok(());
        }
        let id = (instruction.yields != Yields::Nothing).then(|| self.own_id(name)).transpose()?;
        let opcode = opcode.unwrap_or(Opcode::ExtInst);
        let section = self.section_of(opcode, instruction);
        section.put_parts(opcode as u16, &[ty.as_slice(), id.as_slice(), &operands])?;
        id.map_or(Ok(()), |id| self.annotate(id, &notes))
    }

    fn section_of(&mut self, opcode: Opcode, instruction: &Instruction) -> &mut Section {
        self.symbols.is_in_trailer |= matches!(opcode, Opcode::GraphEntryPointARM | Opcode::GraphARM);
        let out = &mut self.out;
        match (opcode, instruction.class) {
            (Opcode::ExtInstImport, _) => &mut out.imports,
            (Opcode::SamplerImageAddressingModeNV, _) => &mut out.model,
            (Opcode::EntryPoint | Opcode::ConditionalEntryPointINTEL, _) => &mut out.entry_points,
            (Opcode::ExecutionMode | Opcode::ExecutionModeId, _) => &mut out.modes,
            (Opcode::Name | Opcode::MemberName, _) => &mut out.names,
            (Opcode::ModuleProcessed, _) => &mut out.processes,
            _ if self.symbols.is_in_trailer && follows_functions(instruction) => &mut out.trailer,
            (_, Class::Debug) => &mut out.sources,
            (_, Class::Annotation) => &mut out.decorations,
            _ => &mut out.globals,
        }
    }
}

/// Whether an instruction may stand after the functions. Such ones keep their order, and may refer to later ones.
fn follows_functions(instruction: &Instruction) -> bool {
    instruction.core_opcode().is_none_or(|opcode| {
        matches!(opcode, Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR | Opcode::CompositeExtract)
            || (instruction.class == Class::Graph && opcode != Opcode::GraphConstantARM)
    })
}
