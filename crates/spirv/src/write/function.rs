//! Writes functions.
//!
//! The blocks go into a buffer first. Variables and phis are known only at the end, and are then spliced in.

use spvlower_ir::text::signature;
use spvlower_ir::{Attrs, Block, Extent, Module, Op, Result, SideTable, Type};

use super::annotations::Notes;
use super::constants::is_hoisted;
use super::control::{Edge, Place};
use super::section::{Section, Words, string};
use super::{Id, Writer, Written, writer_error};
use crate::Opcode;
use crate::grammar::Kind;
use crate::instruction::generic_instruction;
use crate::ops::*;

/// SPIR-V's universal limit on the parameters of a function.
const MOST_PARAMETERS: usize = 255;

/// The state of the function that is being written.
pub(super) struct Body<'m> {
    pub code: Section,
    variables: Section,
    /// By block.
    pub places: SideTable<Place>,
    /// The label of the block that is open.
    pub label: Id,
    pub first_label: Id,
    /// The branches to blocks that have arguments.
    pub edges: Vec<Edge<'m>>,
    /// Those blocks, each with where in `code` its phis go.
    pub phis: Vec<(usize, Block)>,
    /// The blocks that a [`Label`] numbers.
    pub numbered: rustc_hash::FxHashMap<u32, Block>,
    /// How many regions are open.
    pub depth: usize,
    /// The operands of the `OpLine` that is in force.
    pub line: Option<[u32; 3]>,
}

impl Body<'_> {
    pub fn new(m: &Module, extent: Extent) -> Self {
        Body {
            code: Section::with_capacity(1024),
            variables: Section::default(),
            places: SideTable::for_extent(extent, m.block_bound()),
            label: 0,
            first_label: 0,
            edges: Vec::new(),
            phis: Vec::new(),
            numbered: Default::default(),
            depth: 0,
            line: None,
        }
    }
}

impl Writer<'_> {
    pub(super) fn function(&mut self, function: Func) -> Result<()> {
        let (m, op) = (self.m, function.op());
        if self.symbols.is_written(function.sym_name(m).0) {
            return Ok(());
        }
        let located = |why| writer_error(m, op, why);
        self.signature(function).map_err(located)?;
        if m.body(op).is_none() {
            self.body.code.put(Opcode::FunctionEnd, &[]);
            self.out.prototypes.0.append(&mut self.body.code.0);
            return Ok(());
        }
        let label = self.fresh();
        self.body.first_label = label;
        self.open(label);
        self.out.functions.0.append(&mut self.body.code.0);
        self.region(op, function.body(m))?;
        self.splice().map_err(located)
    }

    fn signature(&mut self, function: Func) -> Written {
        let (m, op, name) = (self.m, function.op(), function.sym_name(self.m).0);
        let (inputs, results) = m.signature(function.function_type(m)).unwrap_or_default();
        if inputs.len() > MOST_PARAMETERS && self.options.target.is_some() {
            return Err(format!(
                "it has {} parameters, and SPIR-V's limit is {MOST_PARAMETERS}",
                inputs.len()
            ));
        }
        let result = results.first().copied().unwrap_or(Type::NONE);
        let control = function.function_control(m).0.bits();
        self.need_enumerant(Kind::FunctionControl, control)?;
        let operands = [self.ty(result)?, self.symbol(name)?, control, self.ty(function.function_type(m))?];
        self.need_to_pass(result, true)?;
        self.body.line = None;
        // naga reads a line only inside a block.
        if self.options.target.is_none_or(|target| target.api() != crate::ClientApi::WebGpu) {
            self.line(op)?;
        }
        self.body.code.put(Opcode::Function, &operands);
        let notes = self.symbol_notes(m.attrs_of(op), Some(name))?;
        self.annotate(operands[1], &notes)?;

        for (index, &input) in inputs.iter().enumerate() {
            let id = match m.body(op) {
                Some(entry) => self.define(m.args(entry)[index]),
                None => self.fresh(),
            };
            let ty = self.ty(input)?;
            self.need_to_pass(input, false)?;
            self.body.code.put(Opcode::FunctionParameter, &[ty, id]);
            self.annotate_with(id, m.item_attrs(op, signature::ARG_ATTRS, index))?;
        }
        Ok(())
    }

    fn annotate_with(&mut self, id: Id, attrs: Attrs) -> Written {
        if attrs == Attrs::EMPTY {
            return Ok(());
        }
        let notes = self.notes(attrs, None, None)?;
        self.annotate(id, &notes)
    }

    /// Annotates the result of a typed op, if it has more attributes than the one that it always has.
    fn annotate_result(&mut self, id: Id, op: Op) -> Written {
        let attrs = self.m.attrs_of(op);
        if self.m.entries(attrs).len() > 1 { self.annotate_with(id, attrs) } else { Ok(()) }
    }

    /// Writes an op that has no region and no successor.
    #[inline(never)]
    pub(super) fn simple_op(&mut self, op: Op) -> Written {
        let m = self.m;
        match generic_instruction(m.def(op)) {
            Some(instruction) if !instruction.is(Opcode::ConstantNull) => {
                self.line(op)?;
                self.instruction(op, instruction)
            }
            _ if is_hoisted(m, op) => Ok(()),
            _ => self.typed_op(op),
        }
    }

    fn typed_op(&mut self, op: Op) -> Written {
        let m = self.m;
        if let Some(variable) = m.cast(op) {
            return self.local(variable);
        } else if let Some(decorate) = m.cast::<Decorate>(op) {
            let id = self.value(decorate.target(m))?;
            return self.annotate_with(id, m.attrs_of(op));
        } else if m.is::<Label>(op) {
            return Ok(());
        }
        self.line(op)?;
        if let Some(call) = m.cast(op) {
            self.call(call)?;
        } else if let Some(returned) = m.cast::<ReturnValue>(op) {
            let value = self.value(returned.value(m))?;
            self.body.code.put(Opcode::ReturnValue, &[value]);
        } else if m.is::<Return>(op) {
            self.body.code.put(Opcode::Return, &[]);
        } else if m.is::<Unreachable>(op) {
            self.body.code.put(Opcode::Unreachable, &[]);
        } else {
            self.flat_merge(op)?;
        }
        Ok(())
    }

    fn call(&mut self, call: FunctionCall) -> Written {
        let m = self.m;
        let (ty, id) = match call.result(m) {
            Some(result) => (self.ty(m.type_of(result))?, self.define(result)),
            None => (self.ty(Type::NONE)?, self.fresh()),
        };
        let mut operands = Words::from_slice(&[ty, id, self.symbol(call.callee(m).0)?]);
        for &argument in call.arguments(m) {
            operands.push(self.value(argument)?);
        }
        self.body.code.put_parts(Opcode::FunctionCall as u16, &[&operands])?;
        self.annotate_result(id, call.op())
    }

    fn local(&mut self, variable: Variable) -> Written {
        let (m, pointer) = (self.m, variable.pointer(self.m));
        let mut operands = Words::from_slice(&[self.ty(m.type_of(pointer))?, self.define(pointer)]);
        operands.push(crate::StorageClass::Function as u32);
        if let Some(initializer) = variable.initializer(m) {
            let value = self.value(initializer)?;
            let is_undefined = m.produced_by::<Undef>(initializer).is_some();
            if self.body.label == self.body.first_label && self.is_global(initializer) && !is_undefined {
                operands.push(value);
            } else {
                self.body.code.put(Opcode::Store, &[operands[1], value]);
            }
        }
        self.body.variables.put_parts(Opcode::Variable as u16, &[&operands])?;
        self.annotate_result(operands[1], variable.op())
    }

    /// Starts a block.
    #[inline]
    pub(super) fn open(&mut self, label: Id) {
        (self.body.label, self.body.line) = (label, None);
        self.body.code.put(Opcode::Label, &[label]);
    }

    /// Puts the location of `op` in force, if lines are wanted.
    #[inline(always)]
    pub(super) fn line(&mut self, op: Op) -> Written {
        if self.options.lines { self.change_line(op) } else { Ok(()) }
    }

    fn change_line(&mut self, op: Op) -> Written {
        let m = self.m;
        // Nothing may come between a merge instruction and its branch.
        if m.prev_op(op).is_some_and(|before| m.is::<SelectionMerge>(before) || m.is::<LoopMerge>(before)) {
            return Ok(());
        }
        let line = match m.line_info(m.loc(op)) {
            Some((file, line, column)) => Some([
                self.share(Opcode::String, None, &string(file.as_bytes())?, &Notes::default())?,
                line,
                column,
            ]),
            None => None,
        };
        match line {
            _ if line == self.body.line => {}
            Some(operands) => self.body.code.put(Opcode::Line, &operands),
            None => self.body.code.put(Opcode::NoLine, &[]),
        }
        self.body.line = line;
        Ok(())
    }

    /// Moves the function's blocks to the module, with its variables and phis.
    fn splice(&mut self) -> Written {
        self.out.functions.0.append(&mut self.body.variables.0);
        let (mut edges, mut phis) =
            (std::mem::take(&mut self.body.edges), std::mem::take(&mut self.body.phis));
        edges.sort_by_key(|edge| edge.to);
        let mut copied = 0;
        for (at, block) in phis.drain(..) {
            self.out.functions.0.extend_from_slice(&self.body.code.0[copied..at]);
            copied = at;
            let later = &edges[edges.partition_point(|edge| edge.to < block)..];
            self.phis(block, &later[..later.partition_point(|edge| edge.to == block)])?;
        }
        self.out.functions.0.extend_from_slice(&self.body.code.0[copied..]);
        self.out.functions.put(Opcode::FunctionEnd, &[]);
        edges.clear();
        (self.body.edges, self.body.phis) = (edges, phis);
        self.body.code.0.clear();
        self.body.numbered.clear();
        Ok(())
    }

    fn phis(&mut self, block: Block, edges: &[Edge<'_>]) -> Written {
        let m = self.m;
        for (index, &argument) in m.args(block).iter().enumerate() {
            let mut operands = Words::from_slice(&[self.ty(m.type_of(argument))?, self.define(argument)]);
            self.need_to_pass(m.type_of(argument), true)?;
            for edge in edges {
                operands.extend([self.value(edge.passed[index])?, edge.from]);
            }
            let opcode = if edges.is_empty() { Opcode::Undef } else { Opcode::Phi };
            self.out.functions.put_parts(opcode as u16, &[&operands])?;
        }
        Ok(())
    }
}
