//! The definition of an op: everything that the parser, printer, verifier and folder know about it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Arity, AttrField, Effects, Field, IntRange, Link, RangeQuery, Slot, ViewKind};
use crate::text::{Format, Parser, Printer};
use crate::*;

bitflags::bitflags! {
    /// What is true of every op of a kind. An op with no trait about effects may have any.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// No effects: its results depend on its operands and attributes alone.
        const PURE = 1;
        /// It only reads or allocates memory: it may be removed if unused, but not merged with its like.
        const READS = 1 << 1;
        /// Its effects are those of the ops in its regions.
        const RECURSIVE = 1 << 2;
        /// It has no operands, and its one result is its `value` attribute.
        const CONSTANT = 1 << 3;
        /// Its two operands may be swapped.
        const COMMUTATIVE = 1 << 4;
        /// It ends a block.
        const TERMINATOR = 1 << 5;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 6;
        /// Its `sym_name` attribute names it in the table around it.
        const SYMBOL = 1 << 7;
        /// Its body is a scope of symbols.
        const SYMBOL_TABLE = 1 << 8;
        /// In its regions a use may precede its definition.
        const GRAPH = 1 << 9;
        /// Each of its regions has at most one block.
        const SINGLE_BLOCK = 1 << 10;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 11;
        /// It checks its own numbers of operands, results, regions and successors, if at all.
        const UNCHECKED_COUNTS = 1 << 12;
        /// It changes what the ops in its regions mean, so none of them is merged, folded or converted alone.
        const SEALED = 1 << 13;
        /// Its checks and its one line of text depend only on its attributes and types, so both are worked out once
        /// for many ops.
        const BY_TYPES = 1 << 14;
        /// Invocations of a workgroup that give it the same operands get the same results.
        const UNIFORM = 1 << 15;
        /// All the invocations of a workgroup get the same results, whatever operands each gives it.
        const ALWAYS_UNIFORM = 1 << 16;
        /// Its constants may be [`Undecoded`](AttrKind::Undecoded), so whoever wants their elements decodes them.
        const DEFERS_CONSTANTS = 1 << 17;
    }
}

impl Traits {
    pub(crate) const REMOVABLE: Self = Self::PURE.union(Self::READS);
}

/// A typed view of an op. Its accessors expect an op that would pass the verifier, and may panic on another.
pub trait OpView: Copy + Into<Op> {
    /// The kind of op that it views.
    const DEF: &'static OpDef;

    /// Views `op` with no check. [`Module::cast`] checks.
    fn wrap(op: Op) -> Self;
}

/// What the one result of an op is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folded {
    /// A value that is already there.
    Value(Value),
    /// A constant: the [`CONSTANT`](Traits::CONSTANT) op that holds it, and its `value`.
    Constant(&'static OpDef, Attr),
}

/// Parses what follows an op's name.
pub type ParseFn = fn(&mut Parser<'_>, &mut OpState) -> Result<()>;
/// Prints what follows an op's name, starting with a space where one is wanted.
pub type PrintFn = fn(Op, &mut Printer<'_>);

type NameFn = fn(Op, &Module) -> Option<String>;
type EffectsFn = fn(Op, &Module, usize) -> Option<Effects>;
type RangeFn = fn(Op, &RangeQuery<'_>) -> Option<IntRange>;

/// A hand-written piece of a format: `custom<Name>($a, $b)`. Both functions get the names of those fields.
#[derive(Clone, Copy, Debug)]
pub struct Directive {
    /// The name between the angle brackets.
    pub name: &'static str,
    /// Parses the piece.
    pub parse: fn(&mut Parser<'_>, &mut OpState, &[&'static str]) -> Result<()>,
    /// Prints the piece, starting with a space where one is wanted.
    pub print: fn(Op, &mut Printer<'_>, &[&'static str]),
}

impl Directive {
    /// `custom<Properties>()` reads `<name = value, ...>`, in which MLIR after 22 writes the declared attributes that
    /// a format does not place. It writes nothing, which leaves them to `attr-dict`.
    pub const PROPERTIES: Self = Self::read_only("Properties", |p, state, _| p.properties(state));

    /// A directive that writes nothing.
    pub const fn read_only(
        name: &'static str,
        parse: fn(&mut Parser<'_>, &mut OpState, &[&'static str]) -> Result<()>,
    ) -> Self {
        Self { name, parse, print: |_, _, _| {} }
    }
}

/// A kind of op. It must be a `static`, since its address is its identity.
pub struct OpDef {
    pub(crate) name: &'static str,
    pub(crate) traits: Traits,
    pub(crate) operands: &'static [Field],
    pub(crate) results: &'static [Field],
    pub(crate) attrs: &'static [AttrField],
    pub(crate) regions: &'static [Field],
    pub(crate) successors: &'static [Field],
    pub(crate) parents: &'static [&'static str],
    pub(crate) terminator: Option<&'static OpDef>,
    pub(crate) format: Option<&'static str>,
    pub(crate) directives: &'static [Directive],
    pub(crate) syntax: Option<(ParseFn, PrintFn)>,
    pub(crate) upgrade: Option<ParseFn>,
    pub(crate) prints_custom: Option<fn(Op, &Module) -> bool>,
    pub(crate) generic_name: Option<NameFn>,
    pub(crate) variant: Option<fn(Op, &Module) -> Option<u32>>,
    pub(crate) passed_count: Option<fn(Op, &Module, usize) -> usize>,
    pub(crate) verify: Option<fn(Op, &Verifier<'_>) -> Verdict>,
    fold: Option<fn(Op, &mut Module) -> Option<Folded>>,
    pub(crate) effects: Option<EffectsFn>,
    pub(crate) view: Option<(usize, ViewKind)>,
    pub(crate) range: Option<RangeFn>,
    /// Its [`index`](Self::index), or 0 until that is first asked for.
    index: AtomicUsize,
    tag: u32,
    variable_operands: u8,
    plan: OnceLock<Box<Plan>>,
}

/// A definition with its names resolved, worked out on first use.
pub(crate) struct Plan {
    pub operand_links: Vec<Option<(Link, Slot)>>,
    pub result_links: Vec<Option<(Link, Slot)>>,
    pub format: Option<Result<Format, String>>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident($field:ident: $ty:ty) = $value:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub const fn $method(mut self, $field: $ty) -> Self {
            self.$field = $value;
            self
        }
    )*};
}

impl OpDef {
    /// An op with no fields or traits, written in the generic form.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            traits: Traits::empty(),
            operands: &[],
            results: &[],
            attrs: &[],
            regions: &[],
            successors: &[],
            parents: &[],
            terminator: None,
            format: None,
            directives: &[],
            syntax: None,
            upgrade: None,
            prints_custom: None,
            generic_name: None,
            variant: None,
            passed_count: None,
            verify: None,
            fold: None,
            effects: None,
            view: None,
            range: None,
            index: AtomicUsize::new(0),
            tag: 0,
            variable_operands: 0,
            plan: OnceLock::new(),
        }
    }

    /// Sets the operand fields. If several vary in length, ops carry [`SEGMENT_SIZES`](super::SEGMENT_SIZES).
    #[must_use]
    pub const fn with_operands(mut self, operands: &'static [Field]) -> Self {
        (self.operands, self.variable_operands) = (operands, 0);
        let mut index = 0;
        while index < operands.len() {
            self.variable_operands += !matches!(operands[index].arity, Arity::One) as u8;
            index += 1;
        }
        self
    }

    setters! {
        /// Sets the traits.
        with_traits(traits: Traits) = traits;
        /// Sets the result fields. If several vary in length, they are equally long.
        with_results(results: &'static [Field]) = results;
        /// Sets the declared attributes, which the generic form writes as properties.
        with_attrs(attrs: &'static [AttrField]) = attrs;
        /// Sets the region fields.
        with_regions(regions: &'static [Field]) = regions;
        /// Sets the successor fields.
        with_successors(successors: &'static [Field]) = successors;
        /// Names the ops that may hold this one.
        with_parents(parents: &'static [&'static str]) = parents;
        /// Sets the op that ends each block. Custom text may leave it out when it has no operands.
        with_terminator(terminator: &'static OpDef) = Some(terminator);
        /// Sets the custom syntax, in the language that [`op!`](crate::op) describes.
        with_format(format: &'static str) = Some(format);
        /// Sets the directives that the format may name.
        with_directives(directives: &'static [Directive]) = directives;
        /// Sets a hand-written custom syntax.
        with_syntax(syntax: (ParseFn, PrintFn)) = Some(syntax);
        /// Sets a function that brings the properties of a generic op, just read, from another version's form to ours.
        with_upgrade(upgrade: ParseFn) = Some(upgrade);
        /// Sets a test of whether the custom syntax can hold an op. If not, the op is written in the generic form.
        with_prints_custom(prints_custom: fn(Op, &Module) -> bool) = Some(prints_custom);
        /// Sets a function that may give an op another name in the generic form. The dialect must know that name too.
        with_generic_name(generic_name: NameFn) = Some(generic_name);
        /// For an op that is [`BY_TYPES`](Traits::BY_TYPES) but for a little more, such as which operands are
        /// constants: sets a function that sums that up in a number, or gives none if it cannot.
        with_variant(variant: fn(Op, &Module) -> Option<u32>) = Some(variant);
        /// Sets the function that says how many operands go to each successor. They are the last ones, in order.
        with_passed_count(passed_count: fn(Op, &Module, usize) -> usize) =
            Some(passed_count);
        /// Sets the checks beyond those of the fields. They run once every op's fields are known to be sound.
        with_verify(verify: fn(Op, &Verifier<'_>) -> Verdict) = Some(verify);
        /// Sets the folder. It may intern types and attributes, and must change nothing else.
        with_fold(fold: fn(Op, &mut Module) -> Option<Folded>) = Some(fold);
        /// Sets the function that says what an op does to the memory behind the operand at a position.
        with_effects(effects: EffectsFn) = Some(effects);
        /// Says that each result is a view of the operand at its place in the operand field with this number.
        with_view(view: (usize, ViewKind)) = Some(view);
        /// Sets the function that bounds an integer result, or an argument of one of its blocks.
        with_range(range: RangeFn) = Some(range);
        /// Sets a number for the dialect's own use, such as an opcode.
        with_tag(tag: u32) = tag;
    }

    /// The full name, as in `arith.addi`.
    #[inline]
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the op belongs to the dialect called `dialect`.
    pub fn is_in(&self, dialect: &str) -> bool {
        self.name.strip_prefix(dialect).is_some_and(|rest| rest.starts_with('.'))
    }

    /// Whether it has all of `traits`.
    #[inline]
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// The number given to [`with_tag`](Self::with_tag).
    #[inline]
    pub fn tag(&self) -> u32 {
        self.tag
    }

    /// A small number that no other kind of op has, for side tables. It may differ from one run to the next.
    #[doc(hidden)]
    #[inline]
    pub fn index(&self) -> usize {
        match self.index.load(Ordering::Relaxed) {
            0 => self.take_index(),
            index => index,
        }
    }

    #[cold]
    fn take_index(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let new = NEXT.fetch_add(1, Ordering::Relaxed);
        // Another thread may have been first, and then its number holds.
        self.index.compare_exchange(0, new, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(new)
    }

    /// The declared attributes.
    pub fn attrs(&self) -> &'static [AttrField] {
        self.attrs
    }

    /// Checks the definition itself: that its format is well formed and its rules name fields. For a dialect's tests.
    pub fn check(&self) -> Result<(), String> {
        let plan = self.plan();
        let links = plan.operand_links.iter().chain(&plan.result_links);
        let mut fields = self.operands.iter().chain(self.results).zip(links);
        if let Some((field, _)) = fields.find(|(field, link)| field.rule.link().is_some() && link.is_none()) {
            return Err(format!("{}: the rule of `{}` names no field", self.name, field.name));
        }
        match &plan.format {
            Some(Err(problem)) => Err(format!("{}: {problem}", self.name)),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn has_segments(&self) -> bool {
        self.variable_operands > 1
    }

    #[inline]
    pub(crate) fn has_fixed_operands(&self) -> bool {
        self.variable_operands == 0
    }

    pub(crate) fn slot(&self, name: &str) -> Option<Slot> {
        let find = |fields: &[Field]| fields.iter().position(|field| field.name == name);
        find(self.operands).map(Slot::Operand).or_else(|| find(self.results).map(Slot::Result))
    }

    #[inline]
    pub(crate) fn plan(&self) -> &Plan {
        self.plan.get_or_init(|| {
            let resolve =
                |field: &Field| field.rule.link().and_then(|(link, name)| Some((link, self.slot(name)?)));
            Box::new(Plan {
                operand_links: self.operands.iter().map(resolve).collect(),
                result_links: self.results.iter().map(resolve).collect(),
                format: self.format.map(|format| Format::compile(self, format)),
            })
        })
    }
}

impl Module {
    /// What the one result of `op` is known to be, if its folder can tell.
    #[inline]
    pub fn fold(&mut self, op: Op) -> Option<Folded> {
        self.def(op).fold?(op, self)
    }
}
