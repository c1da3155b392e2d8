//! Writes back what the module kept as text: unknown ops, the aliases that they name, and undecoded constants.

use rustc_hash::FxHashSet;

use super::Printer;
use crate::kept::{Hole, Skipped, Span};
use crate::reach::Reach;
use crate::undecoded::Form;
use crate::*;

/// What has to be defined around the ops, for their kept text to be read again.
#[derive(Default)]
pub(super) struct Surroundings {
    aliases: Vec<(Name, Attr)>,
    resources: Vec<(Name, Span)>,
}

impl Printer<'_> {
    /// Finds what the ops that are still in the module refer to.
    pub(super) fn surroundings(&self) -> Surroundings {
        let (m, kept) = (self.m, &self.m.kept);
        if kept.aliases.is_empty() && kept.blobs.is_empty() {
            return Surroundings::default();
        }
        let mut reach = Reach::default();
        for op in m.walk(m.root()) {
            reach.add_op(m, op);
            reach.add_attrs(m.split_loc(m.loc(op)).1.filter(|_| self.options.locations));
        }
        let reached: FxHashSet<Attr> = std::iter::from_fn(|| reach.next(m)).collect();
        let resource = |&attr: &Attr| match *m.attr_kind(attr) {
            AttrKind::Undecoded(_, Undecoded { form: Form::Resource(name), .. }) => {
                Some((name, *kept.blobs.get(&name)?))
            }
            _ => None,
        };
        let mut resources: Vec<_> = reached.iter().filter_map(resource).collect();
        resources.sort_unstable_by_key(|(_, span)| span.range().start);
        resources.dedup();
        let aliases = kept.aliases.iter().copied().filter(|(_, attr)| reached.contains(attr)).collect();
        Surroundings { aliases, resources }
    }

    pub(super) fn kept_aliases(&mut self, surroundings: &Surroundings) {
        for &(name, attr) in &surroundings.aliases {
            self.text(self.m.str(name));
            self.list(" = ", [attr], "\n", Self::attribute);
        }
    }

    pub(super) fn resources(&mut self, surroundings: &Surroundings) {
        if surroundings.resources.is_empty() {
            return;
        }
        self.text("\n{-#\n  dialect_resources: {\n    builtin: {");
        for (index, &(name, blob)) in surroundings.resources.iter().enumerate() {
            self.text(if index == 0 { "\n      " } else { ",\n      " });
            self.keyword_or_string(self.m.str(name));
            self.text(": ");
            self.text(self.m.kept.text(blob.range()));
            self.flush();
        }
        self.text("\n    }\n  }\n#-}\n");
    }

    /// An undecoded constant, without its type.
    pub(super) fn undecoded(&mut self, undecoded: Undecoded) {
        let m = self.m;
        // A message shows only the start, so the rest need not be copied.
        let shown = |p: &mut Self, text: &str| p.text(&text[..text.ceil_char_boundary(p.limit)]);
        match undecoded.form {
            Form::Literal(span) => self.list("dense<", [m.kept.text(span.range())], ">", shown),
            Form::Resource(name) => self.list("dense_resource<", [m.str(name)], ">", Self::keyword_or_string),
            Form::Foreign(text) => shown(self, m.str(text)),
        }
    }

    /// An op whose text was skipped, from its name on.
    pub(super) fn skipped(&mut self, op: Op, skipped: &Skipped) {
        let (m, range) = (self.m, skipped.span.range());
        let mut lines = Lines { op_start: range.start, margin: None };
        let mut copied = range.start;
        for &(span, hole) in &skipped.holes {
            self.lines(&mut lines, m.kept.text(copied..span.range().start));
            self.hole(op, hole, m.kept.text(span.range()));
            copied = span.range().end;
        }
        self.lines(&mut lines, m.kept.text(copied..range.end));
    }

    fn hole(&mut self, op: Op, hole: Hole, text: &str) {
        let m = self.m;
        let region = |index: u32| m.regions(op).get(index as usize).copied();
        match hole {
            Hole::Operand(index) => self.values(m.operands(op).get(index as usize)),
            Hole::Successor(index) => {
                self.separated(m.successors(op).get(index as usize), |p, &b| p.block(b))
            }
            Hole::Region { region: index, is_bound } => match region(index) {
                Some(region) if is_bound => self.region_after_arguments(region),
                Some(region) => self.region(region),
                None => {}
            },
            Hole::Argument { region: which, index } => {
                let entry = region(which).and_then(|region| m.entry(region));
                self.values(entry.and_then(|entry| m.args(entry).get(index as usize)));
            }
            Hole::Local(number) => self.local(number, text),
            Hole::Dropped => {}
        }
    }

    /// A name that could be one of the printer's own gives way to `%_` and its number, which none of those is.
    fn local(&mut self, number: u32, text: &str) {
        let (name, result) = text.split_at(text.find('#').unwrap_or(text.len()));
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if stem != name && matches!(stem, "%" | "%arg" | "%_") {
            self.list("%_", [number], result, Self::integer);
        } else {
            self.text(text);
        }
    }

    /// Copies text, with each line moved from the margin that its op had to the one that it has now.
    fn lines(&mut self, lines: &mut Lines, text: &str) {
        let mut rest = text;
        while let Some(end) = memchr::memchr2(b'\n', b'\r', rest.as_bytes()) {
            self.text(rest[..end].trim_ascii_end());
            let next = rest[end..].trim_ascii_start();
            let blank = &rest[end..rest.len() - next.len()];
            let indentation = blank.rsplit(['\n', '\r']).next().unwrap_or_default();
            self.newline();
            self.text(indentation.get(lines.margin(self.m)..).unwrap_or_default());
            rest = next;
        }
        self.text(rest);
    }
}

struct Lines {
    op_start: usize,
    margin: Option<usize>,
}

impl Lines {
    /// The indentation of the line on which the op started. Only an op that ends that line asks, so each line is
    /// searched once.
    fn margin(&mut self, m: &Module) -> usize {
        *self.margin.get_or_insert_with(|| text::margin(m.kept.text(0..self.op_start)))
    }
}
