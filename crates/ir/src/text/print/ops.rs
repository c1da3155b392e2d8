//! Ops, blocks and regions.

use std::borrow::Borrow;

use super::Printer;
use super::kept::Surroundings;
use super::names::Names;
use super::templates::Mention;
use crate::builtin::{ModuleOp, Unregistered};
use crate::def::SEGMENT_SIZES;
use crate::memo::{Key, Memo};
use crate::text::signature;
use crate::verify::check_fields;
use crate::*;

/// The buffer goes to the writer in multiples of this. A file takes such pieces twice as fast as ones of odd lengths.
const FLUSH_BYTES: usize = 1 << 17;

/// What a region's text leaves out.
#[derive(Clone, Copy, PartialEq)]
enum Elide {
    Nothing,
    Terminator,
    TerminatorAndArguments,
}

impl Printer<'_> {
    pub(super) fn operation(&mut self, op: Op) {
        self.names = Names::new(self.m);
        self.block_numbers = vec![0; self.m.block_bound()];
        (self.templates.memo, self.sound) = (Memo::new(self.m), Memo::new(self.m));
        let mut surroundings = Surroundings::default();
        if op == self.m.root() {
            surroundings = self.surroundings();
            self.kept_aliases(&surroundings);
            self.define_aliases();
        }
        self.op(op);
        self.text("\n");
        self.resources(&surroundings);
    }

    #[inline(always)]
    pub(super) fn op(&mut self, op: Op) {
        let (m, def) = (self.m, self.m.def(op));
        self.result_names(m.results(op));
        if def.has(Traits::ISOLATED) {
            self.isolated(op);
        } else if def.has(Traits::BY_TYPES)
            && m.regions(op).is_empty()
            && let Some(key) = Key::of(m, op)
        {
            self.by_template(op, key);
        } else {
            self.spell(op);
        }
        if self.options.locations {
            self.op_location(op);
        }
        if self.out.len() >= FLUSH_BYTES {
            self.flush_first(self.out.len() / FLUSH_BYTES * FLUSH_BYTES);
        }
    }

    /// The numbers given inside the op are given again after it, so an operand needs its own first.
    #[inline(never)]
    fn isolated(&mut self, op: Op) {
        let length = self.out.len();
        self.values(self.m.operands(op));
        self.out.truncate(length);
        let counters = self.names.next;
        self.spell(op);
        self.names.next = counters;
    }

    /// Writes what follows the results of `op`.
    #[inline(never)]
    pub(super) fn spell(&mut self, op: Op) {
        let (m, def) = (self.m, self.m.def(op));
        // Custom syntax leaves out what the fields imply, so it cannot show an op that breaks them.
        // The generic form states every type, so it cannot show an op with one that is unknown.
        let is_custom = (!self.options.generic || m.has_unknown_types(op))
            && self.has_sound_fields(op)
            && def.prints_custom.is_none_or(|fits| fits(op, m));
        match (&def.plan().format, def.syntax) {
            (Some(Ok(format)), _) if is_custom => {
                self.custom_name(op);
                format.print(op, self);
            }
            (_, Some((_, print))) if is_custom => {
                self.custom_name(op);
                print(op, self);
            }
            _ => match m.skipped(op) {
                Some(skipped) => self.skipped(op, skipped),
                None => self.generic(op),
            },
        }
    }

    fn has_sound_fields(&mut self, op: Op) -> bool {
        let key = Key::of(self.m, op);
        if key.is_some_and(|key| self.sound.get(&key).is_some()) {
            return true;
        }
        let is_sound = check_fields(self.m, op).is_ok();
        key.filter(|_| is_sound).inspect(|&key| self.sound.insert(key, ()));
        is_sound
    }

    fn custom_name(&mut self, op: Op) {
        let m = self.m;
        let is_plain_module =
            m.is::<ModuleOp>(op) && m.parent(op).is_none_or(|parent| m.is::<ModuleOp>(parent));
        self.text(if is_plain_module { "module" } else { m.def(op).name() });
    }

    fn generic(&mut self, op: Op) {
        let m = self.m;
        let is_declared = |name: &str| {
            (name == SEGMENT_SIZES && !m.is::<Unregistered>(op))
                || m.def(op).attrs.iter().any(|field| field.name == name)
        };
        let renamed =
            m.def(op).generic_name.filter(|_| check_fields(m, op).is_ok()).and_then(|name| name(op, m));
        self.string(renamed.as_deref().unwrap_or(m.op_name(op)));
        self.list("(", m.operands(op).iter().copied(), ")", Self::value);
        if !m.successors(op).is_empty() {
            self.list("[", m.successors(op).iter().copied(), "]", Self::block);
        }
        match m.cast::<Unregistered>(op).map(|op| op.properties(m)) {
            Some(Some(properties)) => self.list(" <", [properties], ">", Self::attribute),
            Some(None) => {}
            None => self.some_attrs(op, " <", ">", is_declared),
        }
        if !m.regions(op).is_empty() {
            self.list(" (", m.regions(op), ")", |p, &region| p.region_eliding(region, Elide::Nothing));
        }
        self.some_attrs(op, " ", "", |name| !is_declared(name));
        self.text(" : ");
        self.functional_type(&m.types_of(m.operands(op)), &m.types_of(m.results(op)));
    }

    #[inline(never)]
    fn op_location(&mut self, op: Op) {
        let loc = self.m.loc(op);
        self.text(" loc(");
        match (self.m.split_loc(loc).1, self.m.line_info(loc)) {
            (Some(stated), _) => self.location(stated),
            (None, Some((file, line, column))) => self.file_location(file, line, column),
            (None, None) => self.text("unknown"),
        }
        self.text(")");
    }

    /// Values with commas between them.
    #[inline]
    pub fn values(&mut self, values: impl IntoIterator<Item = impl Borrow<Value>>) {
        self.separated(values, |p, value| p.value(*value.borrow()));
    }

    /// `%a, %b : i32, f32`, or nothing.
    pub fn typed_values(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.values(values);
            self.text(" : ");
            self.types(&self.m.types_of(values));
        }
    }

    /// `%name: type`
    pub fn typed_argument(&mut self, value: Value) {
        self.value(value);
        self.text(": ");
        self.ty(self.m.type_of(value));
    }

    /// `(%a = %x, %b = %y)`
    pub fn assignments(&mut self, arguments: &[Value], values: &[Value]) {
        self.list("(", arguments.iter().zip(values), ")", |p, (&argument, &value)| {
            p.value(argument);
            p.text(" = ");
            p.value(value);
        });
    }

    /// `^name`
    pub fn block(&mut self, block: Block) {
        let start = self.out.len();
        self.text("^bb");
        self.integer(self.block_numbers.get(block.index()).copied().unwrap_or(0));
        self.mention(Mention::Block(block), start);
    }

    /// `^name` or `^name(%a : i32)`.
    pub fn successor_with_operands(&mut self, block: Block, values: &[Value]) {
        self.block(block);
        if !values.is_empty() {
            self.list("(", [values], ")", Self::typed_values);
        }
    }

    /// The signature of a function-like op, with the names of its arguments if it has a body.
    pub fn signature(&mut self, op: Op) {
        let m = self.m;
        let (inputs, results) =
            m.attr_as(op, signature::TYPE).and_then(|ty| m.signature(ty)).unwrap_or_default();
        let arguments = m.body(op).map_or(&[][..], |body| m.args(body));
        self.list("(", 0..inputs.len(), ")", |p, index| {
            match arguments.get(index) {
                Some(&argument) => p.typed_argument(argument),
                None => p.ty(inputs[index]),
            }
            p.item_attrs(op, signature::ARG_ATTRS, index);
        });
        if m.attr(op, signature::RESULT_ATTRS).is_some() {
            self.list(" -> (", 0..results.len(), ")", |p, index| {
                p.ty(results[index]);
                p.item_attrs(op, signature::RESULT_ATTRS, index);
            });
        } else if !results.is_empty() {
            self.text(" -> ");
            self.result_types(results);
        }
    }

    fn item_attrs(&mut self, op: Op, array: &str, index: usize) {
        let attrs = self.m.item_attrs(op, array, index);
        if attrs != Attrs::EMPTY {
            self.text(" ");
            self.dictionary(self.m.entries(attrs));
        }
    }

    /// `{ ... }`, with a label for the entry block if that has arguments.
    pub fn region(&mut self, region: Region) {
        self.region_eliding(region, Elide::Terminator);
    }

    /// As [`region`](Self::region), but writes even a terminator that could be left out.
    pub fn region_with_terminator(&mut self, region: Region) {
        self.region_eliding(region, Elide::Nothing);
    }

    /// `{ ... }`, where the op's syntax has already named the arguments of the entry block.
    pub fn region_after_arguments(&mut self, region: Region) {
        self.region_eliding(region, Elide::TerminatorAndArguments);
    }

    fn region_eliding(&mut self, region: Region, elide: Elide) {
        let m = self.m;
        for (number, block) in (0..).zip(m.blocks(region)) {
            self.block_numbers[block.index()] = number;
        }
        let implicit =
            m.region_owner(region).and_then(|op| m.def(op).terminator).filter(|_| elide != Elide::Nothing);

        self.text("{");
        for block in m.blocks(region) {
            self.block_header(block, elide);
            self.indent += 1;
            match self.part.take() {
                Some(ops) => self.part(ops),
                None => self.ops(block, implicit),
            }
            self.indent -= 1;
        }
        self.newline();
        self.text("}");
    }

    /// Writes the ops of `block`, but for a plain terminator of the kind `implicit`.
    #[inline(never)] // The loop keeps more in registers alone.
    fn ops(&mut self, block: Block, implicit: Option<&OpDef>) {
        let m = self.m;
        let is_plain = |op| m.operands(op).is_empty() && m.attrs_of(op) == Attrs::EMPTY;
        for op in m.ops(block) {
            if implicit != Some(m.def(op)) || !is_plain(op) {
                self.newline();
                self.op(op);
            }
        }
    }

    fn block_header(&mut self, block: Block, elide: Elide) {
        let (m, args) = (self.m, self.m.args(block));
        let is_needed = match elide {
            _ if m.prev_block(block).is_some() => true,
            Elide::Nothing => !args.is_empty() || m.first_op(block).is_none(),
            Elide::Terminator => !args.is_empty(),
            Elide::TerminatorAndArguments => false,
        };
        if is_needed {
            self.newline();
            self.block(block);
            if !args.is_empty() {
                self.list("(", args.iter().copied(), ")", Self::typed_argument);
            }
            self.text(":");
        }
    }
}
