//! Dialects, and the set of them that a parser knows.

use rustc_hash::FxHashMap;

use crate::def::{AttrDef, EnumDef, TypeDef};
use crate::{Module, Op, OpDef, builtin};

/// A named group of ops, types and attributes.
#[derive(Debug)]
pub struct Dialect {
    name: &'static str,
    ops: &'static [&'static OpDef],
    find_op: Option<fn(&str) -> Option<&'static OpDef>>,
    types: &'static [&'static TypeDef],
    attrs: &'static [&'static AttrDef],
    enums: &'static [&'static EnumDef],
    bare_names: bool,
    is_partial: bool,
    kernels: Option<Kernels>,
}

/// See [`Dialect::with_kernels`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    pub markers: &'static [&'static str],
    pub is_kernel: fn(&Module, Op) -> bool,
}

impl Dialect {
    /// A dialect with these ops, whose names all start with `name` and a dot.
    pub const fn new(name: &'static str, ops: &'static [&'static OpDef]) -> Self {
        Self {
            name,
            ops,
            find_op: None,
            types: &[],
            attrs: &[],
            enums: &[],
            bare_names: false,
            is_partial: false,
            kernels: None,
        }
    }

    /// Adds ops that are looked up by their full name when met, for a dialect with too many to list at start-up.
    pub const fn with_op_finder(self, find_op: fn(&str) -> Option<&'static OpDef>) -> Self {
        Self { find_op: Some(find_op), ..self }
    }

    /// Adds types.
    pub const fn with_types(self, types: &'static [&'static TypeDef]) -> Self {
        Self { types, ..self }
    }

    /// Adds attributes.
    pub const fn with_attrs(self, attrs: &'static [&'static AttrDef]) -> Self {
        Self { attrs, ..self }
    }

    /// Adds enumerations that are attributes of their own.
    pub const fn with_enums(self, enums: &'static [&'static EnumDef]) -> Self {
        Self { enums, ..self }
    }

    /// Lets text leave out the dialect's name, as in `return` for `func.return`.
    pub const fn with_bare_names(self) -> Self {
        Self { bare_names: true, ..self }
    }

    /// Says that it has only a few of the ops of its name, so that
    /// [`allow_unregistered`](crate::text::ParseOptions::allow_unregistered) covers the rest.
    pub const fn partial(self) -> Self {
        Self { is_partial: true, ..self }
    }

    /// Tells a [tolerant](crate::text::ParseOptions::tolerant) parser what it must not pass over. It parses any
    /// region whose text has one of `markers`, which are names of ops or attributes, and it refuses an unknown op
    /// inside one for which `is_kernel` holds. That op has not been verified yet.
    pub const fn with_kernels(
        self,
        markers: &'static [&'static str],
        is_kernel: fn(&Module, Op) -> bool,
    ) -> Self {
        Self { kernels: Some(Kernels { markers, is_kernel }), ..self }
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The dialect's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The ops that it lists.
    pub fn ops(&self) -> &'static [&'static OpDef] {
        self.ops
    }
}

/// The dialects that text may use. `builtin` is always one.
#[derive(Clone, Debug)]
pub struct Registry {
    dialects: Vec<&'static Dialect>,
    ops: FxHashMap<&'static str, &'static OpDef>,
    kernels: Vec<Kernels>,
}

impl Registry {
    /// A registry of `builtin` alone.
    pub fn new() -> Self {
        // There is room for the ops of the built-in dialects, which nearly every registry gets.
        let ops = FxHashMap::with_capacity_and_hasher(448, Default::default());
        Self { dialects: Vec::new(), ops, kernels: Vec::new() }.with(&builtin::DIALECT)
    }

    /// Adds a dialect.
    #[must_use]
    pub fn with(mut self, dialect: &'static Dialect) -> Self {
        self.dialects.push(dialect);
        self.kernels.extend(dialect.kernels);
        self.ops.extend(dialect.ops.iter().map(|&def| (def.name(), def)));
        if dialect.bare_names {
            self.ops.extend(dialect.ops.iter().filter_map(|&def| Some((def.name().split_once('.')?.1, def))));
        }
        self
    }

    /// The dialects, in the order in which they were added.
    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    /// The op called `name`.
    #[inline]
    pub fn op(&self, name: &str) -> Option<&'static OpDef> {
        self.ops.get(name).copied().or_else(|| self.dialect_of(name)?.find_op?(name))
    }

    /// The dialect that a name such as `arith.addi` belongs to.
    pub(crate) fn dialect_of(&self, name: &str) -> Option<&'static Dialect> {
        let prefix = name.split('.').next()?;
        self.dialects.iter().copied().rfind(|dialect| dialect.name == prefix)
    }

    pub(crate) fn type_def(&self, name: &str) -> Option<&'static TypeDef> {
        self.dialect_of(name)?.types.iter().copied().find(|def| def.name == name)
    }

    pub(crate) fn attr_def(&self, name: &str) -> Option<&'static AttrDef> {
        self.dialect_of(name)?.attrs.iter().copied().find(|def| def.name == name)
    }

    pub(crate) fn enum_def(&self, name: &str) -> Option<&'static EnumDef> {
        self.dialect_of(name)?.enums.iter().copied().find(|def| def.name == name)
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = &Kernels> {
        self.kernels.iter()
    }

    /// Whether `name` is one slip away from that of a type or an attribute. To keep it as an unknown one would hide
    /// the slip.
    pub(crate) fn is_misspelt(&self, name: &str) -> bool {
        self.dialect_of(name).is_some_and(|dialect| {
            let (types, attrs) = (dialect.types.iter(), dialect.attrs.iter());
            let known = types.map(|def| def.name).chain(attrs.map(|def| def.name));
            let known = known.chain(dialect.enums.iter().map(|def| def.name));
            let mut similar = known.filter(|known| known.len().abs_diff(name.len()) <= 1);
            similar.any(|known| strsim::osa_distance(known, name) == 1)
        })
    }
}

/// What to say of an op that none of `dialects` declares.
pub(crate) fn unknown_op(dialects: &[&'static Dialect], name: &str) -> String {
    let known = dialects.iter().flat_map(|dialect| dialect.ops).map(|def| def.name());
    let similar = known.filter(|known| known.len().abs_diff(name.len()) <= 2);
    let cure = match similar.map(|known| (strsim::osa_distance(known, name), known)).min() {
        Some((..=2, nearest)) => format!("; did you mean '{nearest}'?"),
        _ if dialects.iter().any(|dialect| name.split('.').next() == Some(dialect.name)) => String::new(),
        _ => ": its dialect is not registered".into(),
    };
    format!("unknown op '{}'{cure}", name.escape_debug())
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}
