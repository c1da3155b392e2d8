//! Reads the bodies of functions into flat blocks. Phis become the arguments of blocks.

use std::collections::VecDeque;

use smallvec::SmallVec;
use spvlower_ir::text::signature;
use spvlower_ir::{
    Attrs, Block, Builder, Cursor, Module, NamedAttr, Op, OpDef, Params, Result, Type, Value, ValueDef,
};

use super::binary::Inst;
use super::ids::{Entry, Id};
use super::shapes::Shapes;
use super::structurize::{self, Construct, Node};
use super::{Prototype, Reader};
use crate::decoration::{self, ARGUMENT_DECORATION, ARGUMENT_PREFIX};
use crate::grammar::{Kind, Yields};
use crate::instruction::{is_executable, is_terminator};
use crate::ops::*;
use crate::{Case, Decoration, Opcode, StorageClass, op};

/// One value of one phi.
#[derive(Clone, Copy)]
struct Incoming {
    /// The number of the phi's block, and the label of the block that the value comes from.
    edge: (usize, Id),
    value: Id,
}

/// The state of the function that is being read.
#[derive(Default)]
pub(super) struct Body {
    /// The offsets of its first and last instructions.
    span: std::ops::Range<u32>,
    /// The offset of each label, phi and `OpFunctionEnd` of this function and the later ones.
    pub landmarks: VecDeque<u32>,
    nodes: Vec<Node>,
    /// Sorted by edge, and then in the order of the phis.
    incoming: Vec<Incoming>,
    /// The last of the ops at its start that stand for globals.
    last_import: Option<Op>,
    /// By global, the parts of the op that has stood for it.
    imports: Vec<Option<(&'static OpDef, Type, Attrs)>>,
    /// Room for the operands of one op.
    pub operands: Vec<Value>,
    pub shapes: Shapes,
    conditionals: Conditionals,
}

impl Body {
    /// The offset of its `OpFunctionEnd`.
    pub fn end(&self) -> usize {
        self.span.end as usize
    }

    /// Where the op for the next global goes.
    pub fn prelude(&self, m: &Module) -> Cursor {
        self.last_import.map_or_else(|| Cursor::start(m, self.nodes[0].block), |op| Cursor::after(m, op))
    }
}

impl<'b> Reader<'b> {
    #[inline(always)]
    pub(super) fn value(&mut self, id: Id) -> Result<Value> {
        match *self.ids.get(id) {
            Entry { function, value: Some(value), .. } if function == self.body.span.start => Ok(value),
            _ => self.first_use(id),
        }
    }

    #[inline(never)]
    fn first_use(&mut self, id: Id) -> Result<Value> {
        let entry = *self.ids.get(id);
        let value = if entry.is_global {
            // The op is shared by the whole function, so it belongs to no line.
            let line = self.line.take();
            let op = self.import_again(id, entry.index as usize)?;
            (self.line, self.body.last_import) = (line, Some(op));
            self.m.result(op)
        } else {
            let later = self.definition(id)?;
            if !self.body.span.contains(&entry.at) || later.info.yields != Yields::Value {
                return Err(self.misused(id, "a value of this function"));
            }
            let ty = self.ty(later.ty)?;
            self.m.placeholder(ty)
        };
        let entry = self.ids.entry(id);
        (entry.function, entry.value) = (self.body.span.start, Some(value));
        Ok(value)
    }

    /// An earlier function's op is quicker to copy than to make again. `index` is that of the global `id`.
    fn import_again(&mut self, id: Id, index: usize) -> Result<Op> {
        if let Some(&Some((def, ty, attrs))) = self.body.imports.get(index) {
            let place = self.body.prelude(&self.m);
            return Ok(self.builder(place).op(def, &[], &[ty], attrs));
        }
        let (op, m, imports) = (self.import(id)?, &self.m, &mut self.body.imports);
        imports.resize(imports.len().max((index + 1).next_multiple_of(64)), None);
        imports[index] =
            m.regions(op).is_empty().then(|| (m.def(op), m.type_of(m.result(op)), m.attrs_of(op)));
        Ok(op)
    }

    #[inline]
    pub(super) fn define(&mut self, id: Id, value: Value) {
        let entry = self.ids.entry(id);
        entry.function = self.body.span.start;
        if let Some(earlier) = entry.value.replace(value) {
            debug_assert!(self.m.value_def(earlier) == ValueDef::Placeholder);
            self.m.replace_uses(earlier, value);
        }
    }

    /// The number of the block with this label.
    fn node(&self, label: Id) -> Result<usize> {
        match *self.ids.get(label) {
            Entry { function, value: None, index: index @ 1.., .. } if function == self.body.span.start => {
                Ok(index as usize)
            }
            _ => Err(self.misused(label, "the label of a later block of this function")),
        }
    }

    pub(super) fn function(&mut self, Prototype { head, line, function }: Prototype<'b>) -> Result<()> {
        self.body.span = head.at as u32..head.at as u32;
        (self.line, self.body.last_import) = (line, None);
        // Earlier functions may have been left to other threads.
        let skipped = self.body.landmarks.partition_point(|&at| at < self.body.span.start);
        self.body.landmarks.drain(..skipped);
        let mut at = self.parameters(head, function)?;
        self.add_blocks(function)?;
        let mut open: Option<(usize, Id)> = None;
        loop {
            if let Some((node, _)) = open {
                at = self.known_statements(at, self.body.nodes[node].block)?;
            }
            if at >= self.body.end() {
                break;
            }
            let inst = self.visit(at)?;
            at = inst.end();
            match (inst.opcode, open) {
                (Opcode::Line | Opcode::NoLine, _) => self.set_line(inst)?,
                (Opcode::Label, None) => open = Some((self.ids.get(inst.id).index as usize, inst.id)),
                (Opcode::Label, Some(_)) => return Err(self.error("the block before this has no terminator")),
                (_, None) => return Err(self.error(format!("{inst} is in no block"))),
                (_, Some((node, label))) if is_terminator(inst.opcode) => {
                    self.terminator(inst, node, label)?;
                    (open, self.line) = (None, None);
                }
                (_, Some((node, _))) => self.statement(inst, node)?,
            }
        }
        if open.is_some() {
            return Err(self.error("the function's last block has no terminator"));
        }
        let depth = if self.options.structurize { self.options.nesting_limit } else { 0 };
        structurize::run(&mut self.m, &mut self.body.nodes, depth);
        Ok(())
    }

    /// Reads the parameters into a first block, and returns the offset of what follows them.
    fn parameters(&mut self, head: Inst<'b>, function: Func) -> Result<usize> {
        let entry = self.m.create_block(&[]);
        let (mut at, mut all) = (head.end(), Params::new());
        loop {
            let inst = self.visit(at)?;
            match inst.opcode {
                Opcode::Line | Opcode::NoLine => self.set_line(inst)?,
                Opcode::FunctionParameter => {
                    let ty = self.ty(inst.ty)?;
                    let argument = self.m.add_arg(entry, ty);
                    self.define(inst.id, argument);
                    let attrs = self.parameter_attrs(inst.id)?;
                    all.push(self.m.to_attr(attrs));
                }
                _ => break,
            }
            at = inst.end();
        }
        let m = &mut self.m;
        if m.signature(function.function_type(m)).map(|own| own.0) != Some(&m.types_of(m.args(entry))) {
            return Err(self.binary.error(head.at, "the function's parameters are not those of its type"));
        }
        if all.iter().any(|&attrs| m.read_attr(attrs) != Some(Attrs::EMPTY)) {
            m.set_attr(function.op(), signature::ARG_ATTRS, all);
        }
        self.body.nodes.clear();
        self.body.nodes.reserve(16);
        self.body.nodes.push(Node::new(entry));
        Ok(at)
    }

    /// MLIR looks for one decoration of a parameter under a name of its own. All else gets a prefix.
    fn parameter_attrs(&mut self, id: Id) -> Result<Attrs> {
        use Decoration::*;
        let (attrs, m) = (self.annotations(id, None)?, &mut self.m);
        let known = [AliasedPointer, RestrictPointer, Aliased, Restrict, RelaxedPrecision];
        let name_of =
            |own: Decoration| Kind::Decoration.enumerant(own as u32).map_or("", decoration::attribute);
        let chosen = known.into_iter().find(|&own| m.lookup(attrs, name_of(own)).is_some());
        let mut entries = m.entries(attrs).to_vec();
        for entry in &mut entries {
            *entry = match chosen.filter(|&chosen| name_of(chosen) == m.str(entry.name)) {
                Some(chosen) => {
                    NamedAttr { name: m.name(ARGUMENT_DECORATION), value: m.to_attr(Case(chosen)) }
                }
                None => {
                    NamedAttr { name: m.name(&format!("{ARGUMENT_PREFIX}{}", m.str(entry.name))), ..*entry }
                }
            };
        }
        Ok(m.intern_attrs(&mut entries))
    }

    /// Makes a block for each label, with an argument for each phi.
    #[inline(never)]
    fn add_blocks(&mut self, function: Func) -> Result<()> {
        let region = function.body(&self.m);
        self.body.incoming.clear();
        while let Some(at) = self.body.landmarks.pop_front() {
            let inst = self.visit(at as usize)?;
            match inst.opcode {
                Opcode::Label => {
                    if self.m.entry(region).is_some() {
                        self.body.nodes.push(Node::new(self.m.create_block(&[])));
                    }
                    let index = self.body.nodes.len() - 1;
                    self.m.place_block(self.body.nodes[index].block, region, None);
                    let entry = self.ids.entry(inst.id);
                    (entry.function, entry.index) = (self.body.span.start, index as u32);
                }
                Opcode::Phi => self.add_phi(inst)?,
                _ => {
                    self.body.span.end = at;
                    break;
                }
            }
        }
        self.body.incoming.sort_by_key(|incoming| incoming.edge);
        Ok(())
    }

    fn add_phi(&mut self, inst: Inst<'_>) -> Result<()> {
        let (node, ty) = (self.body.nodes.len() - 1, self.ty(inst.ty)?);
        let (pairs, rest) = inst.operands.as_chunks();
        if node == 0 || !rest.is_empty() {
            return Err(
                self.error("OpPhi needs pairs of a value and a label, in a block other than the first")
            );
        }
        let argument = self.m.add_arg(self.body.nodes[node].block, ty);
        self.define(inst.id, argument);
        self.body.incoming.extend(pairs.iter().map(|&[value, from]| Incoming { edge: (node, from), value }));
        Ok(())
    }

    /// Reads an instruction that is inside the block with number `node`.
    #[inline(never)]
    fn statement(&mut self, inst: Inst<'b>, node: usize) -> Result<()> {
        let end = Cursor::End(self.body.nodes[node].block);
        let ty = if inst.info.yields == Yields::Value { self.ty(inst.ty)? } else { Type::NONE };
        let (made, holder) = match inst.opcode {
            Opcode::Phi | Opcode::SelectionMerge | Opcode::LoopMerge => return self.structure_of(inst, node),
            Opcode::FunctionCall | Opcode::Variable | Opcode::Undef => {
                (self.typed_statement(inst, ty, end)?, None)
            }
            _ if !is_executable(inst.info) => {
                return Err(self.error(format!("{inst} cannot stand in a block")));
            }
            _ => {
                let (instruction, words) = self.unwrap_extended(inst)?;
                let result = (inst.info.yields != Yields::Nothing).then_some(ty);
                let (made, is_value) = self.build(end, instruction, result, words)?;
                is_value.inspect(|is_value| self.learn_shape(inst, made, is_value));
                (made, Some(instruction))
            }
        };
        if inst.id != 0 {
            let attrs = self.annotations(inst.id, holder)?;
            self.attach(made, attrs);
            self.m.results(made).get(0).inspect(|&result| self.define(inst.id, result));
        }
        Ok(())
    }

    fn typed_statement(&mut self, inst: Inst<'_>, ty: Type, end: Cursor) -> Result<Op> {
        Ok(match (inst.opcode, inst.operands) {
            (Opcode::FunctionCall, &[callee, ref arguments @ ..]) => {
                let (callee, arguments) = (self.callee(callee)?, self.values(arguments)?);
                FunctionCall::build(
                    &mut self.builder(end),
                    &arguments,
                    (ty != Type::NONE).then_some(ty),
                    callee,
                )
                .op()
            }
            (Opcode::Variable, &[class, ref initializer @ ..]) if initializer.len() <= 1 => {
                let class = self.case(Kind::StorageClass, class, StorageClass::from_u32)?;
                let initializer = self.values(initializer)?.first().copied();
                Variable::build(&mut self.builder(end), initializer, ty, Case(class)).op()
            }
            (Opcode::Undef, []) => Undef::build(&mut self.builder(end), ty).op(),
            _ => return Err(self.error(format!("{inst} has too many or too few operands"))),
        })
    }

    /// Reads a phi or a merge instruction.
    fn structure_of(&mut self, inst: Inst<'_>, node: usize) -> Result<()> {
        if inst.opcode == Opcode::Phi {
            let attrs = self.annotations(inst.id, None)?;
            if attrs != Attrs::EMPTY {
                let (argument, end) = (self.value(inst.id)?, Cursor::End(self.body.nodes[node].block));
                self.builder(end).op(Decorate::DEF, &[argument], &[], attrs);
            }
            return Ok(());
        }
        let labels = 1 + usize::from(inst.opcode == Opcode::LoopMerge);
        if inst.operands.len() <= labels || self.body.nodes[node].construct.is_some() {
            return Err(
                self.error(format!("{inst} lacks an operand, or is its block's second merge instruction"))
            );
        }
        let mut parameters = self.attributes(&inst.info.slots()[labels..], &inst.operands[labels..])?;
        let construct = Construct {
            merge: self.node(inst.operands[0])?,
            latch: (labels == 2).then(|| self.node(inst.operands[1])).transpose()?,
            mask: inst.operands[labels],
            control: parameters.remove(0),
            parameters,
            loc: self.loc(),
        };
        self.body.nodes[node].construct = Some(Box::new(construct));
        Ok(())
    }

    /// Records an edge from the block `node`, whose label is `from`, and returns what it passes to which block.
    fn edge(&mut self, (node, from): (usize, Id), label: Id) -> Result<(Block, SmallVec<[Value; 8]>)> {
        let to = self.node(label)?;
        self.body.nodes[node].successors.push(to as u32);
        let (block, incoming) = (self.body.nodes[to].block, &self.body.incoming);
        let later = &incoming[incoming.partition_point(|each| each.edge < (to, from))..];
        let ids: SmallVec<[Id; 8]> =
            later.iter().take_while(|each| each.edge == (to, from)).map(|each| each.value).collect();
        if ids.len() != self.m.args(block).len() {
            return Err(self.error(format!("each OpPhi in %{label} needs one value for this block, %{from}")));
        }
        Ok((block, self.values(&ids)?))
    }

    #[inline(never)]
    fn terminator(&mut self, inst: Inst<'b>, node: usize, label: Id) -> Result<()> {
        let (end, from) = (Cursor::End(self.body.nodes[node].block), (node, label));
        match (inst.opcode, inst.operands) {
            (Opcode::Branch, &[target]) => {
                let (block, values) = self.edge(from, target)?;
                let branch = self.builder(end).op(Branch::DEF, &values, &[], Attrs::EMPTY);
                self.m.set_successors(branch, &[block]);
            }
            (Opcode::BranchConditional, &[condition, yes, no, ref weights @ ..]) => {
                let (condition, yes, no) =
                    (self.value(condition)?, self.edge(from, yes)?, self.edge(from, no)?);
                let branch = self.conditional(end, condition, (yes.0, &yes.1), (no.0, &no.1));
                if !weights.is_empty() {
                    let weights = crate::attrs::words_attr(&mut self.m, weights);
                    self.m.set_attr(branch, "branch_weights", weights);
                }
            }
            (Opcode::Switch, &[selector, default, ref cases @ ..]) => {
                self.switch(from, [selector, default], cases)?
            }
            (Opcode::Branch | Opcode::BranchConditional | Opcode::Switch, _) => {
                return Err(self.error(format!("{inst} has too many or too few operands")));
            }
            (opcode, ids) => {
                let values = self.values(ids)?;
                self.builder(end).op(op(opcode), &values, &[], Attrs::EMPTY);
            }
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        end: Cursor,
        condition: Value,
        yes: Destination<'_>,
        no: Destination<'_>,
    ) -> Op {
        let loc = self.loc();
        self.body.conditionals.build(&mut Builder::new(&mut self.m, end, loc), condition, yes, no)
    }

    fn switch(&mut self, from: (usize, Id), [selector, default]: [Id; 2], words: &[u32]) -> Result<()> {
        /// The most values that the edges of one switch may pass, which repeated targets multiply.
        const MOST_PASSED: usize = 1 << 22;
        let (selector, default) = (self.value(selector)?, self.edge(from, default)?);
        let length =
            if self.m.int_width(self.m.type_of(selector)).is_some_and(|width| width > 32) { 3 } else { 2 };
        if self.m.int_width(self.m.type_of(selector)).is_none() || !words.len().is_multiple_of(length) {
            return Err(
                self.error("OpSwitch needs an integer, and pairs of a literal as wide as it and a label")
            );
        }
        let (mut cases, mut passed) = (Vec::new(), 0);
        for case in words.chunks_exact(length) {
            let high = if length == 3 { u64::from(case[1]) << 32 } else { 0 };
            let edge = self.edge(from, case[length - 1])?;
            passed += edge.1.len();
            if passed > MOST_PASSED {
                return Err(self.error(format!(
                    "OpSwitch feeds phis more than {MOST_PASSED} values, which is the limit"
                )));
            }
            cases.push(((high | u64::from(case[0])) as i64, edge));
        }
        let cases: Vec<_> =
            cases.iter().map(|(literal, (block, values))| (*literal, (*block, &values[..]))).collect();
        let end = Cursor::End(self.body.nodes[from.0].block);
        Switch::create(&mut self.builder(end), selector, (default.0, &default.1), &cases);
        Ok(())
    }
}
