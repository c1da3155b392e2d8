//! The parts of the input that a module keeps as text: ops that no dialect declares, and constants not yet decoded.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::location::Source;
use crate::*;

/// Some bytes of the input, which is shorter than 2 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Default)]
pub(crate) struct Kept {
    /// What spans point into.
    pub source: Option<Arc<Source>>,
    /// The text of each [`builtin::Unparsed`], by the number that the op carries.
    pub skipped: Vec<Skipped>,
    /// For the text of an opaque type or attribute: the symbols, aliased attributes and resources that it names.
    pub mentions: FxHashMap<Name, Box<[Attr]>>,
    /// The aliases that kept text names, with their sigils, in the order of their definitions. They are
    /// written back as aliases: debug information shares so much that spelling it out would take exponential room.
    pub aliases: Vec<(Name, Attr)>,
    /// The value of each resource, with its quotes.
    pub blobs: FxHashMap<Name, Span>,
    /// Whether any constant was left undecoded.
    pub has_undecoded: bool,
    /// What each undecoded constant has been decoded to.
    pub decoded: FxHashMap<Attr, Attr>,
    /// The dialects that the parser knew, if it met an op that none of them declares.
    pub dialects: Vec<&'static Dialect>,
}

/// The text of one op, from its name to its end.
#[derive(Clone)]
pub(crate) struct Skipped {
    pub span: Span,
    /// What is not written back as it stands, in the order of the text.
    pub holes: Vec<(Span, Hole)>,
    /// As [`Kept::mentions`].
    pub mentions: Box<[Attr]>,
    /// The symbol that it defines, if it defines one: the first that it names outside all brackets.
    pub symbol: Option<Name>,
    /// For a known op in a form that its dialect does not support: where that shows, and what to say.
    pub refusal: Option<(Loc, &'static str)>,
}

/// A piece of skipped text that stands for a part of its op.
#[derive(Clone, Copy)]
pub(crate) enum Hole {
    Operand(u32),
    Successor(u32),
    /// A region. With `is_bound`, the text before it names the arguments of its entry block.
    Region {
        region: u32,
        is_bound: bool,
    },
    /// One of those arguments.
    Argument {
        region: u32,
        index: u32,
    },
    /// A value that the text both defines and uses, numbered by its first mention.
    Local(u32),
    /// A comment or a location, which is left out.
    Dropped,
}

impl Kept {
    /// The text in `range`. That of another module's attribute may not be there.
    pub fn text(&self, range: Range<usize>) -> &str {
        self.source.as_ref().and_then(|source| source.text.as_ref()?.get(range)).unwrap_or_default()
    }
}

impl Module {
    /// The text of `op`, if that was skipped.
    pub(crate) fn skipped(&self, op: Op) -> Option<&Skipped> {
        self.cast::<builtin::Unparsed>(op)?;
        self.kept.skipped.get(self.attr_as::<u32>(op, builtin::TEXT)? as usize)
    }
}
