//! Dialects, and the set of them that a parser knows.

use rustc_hash::FxHashMap;

use crate::def::{AttrDef, EnumDef, TypeDef};
use crate::{OpDef, builtin};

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
}

impl Dialect {
    /// A dialect with these ops, whose names all start with `name` and a dot.
    pub const fn new(name: &'static str, ops: &'static [&'static OpDef]) -> Self {
        Self { name, ops, find_op: None, types: &[], attrs: &[], enums: &[], bare_names: false }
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
}

impl Registry {
    /// A registry of `builtin` alone.
    pub fn new() -> Self {
        Self { dialects: Vec::new(), ops: FxHashMap::default() }.with(&builtin::DIALECT)
    }

    /// Adds a dialect.
    #[must_use]
    pub fn with(mut self, dialect: &'static Dialect) -> Self {
        self.dialects.push(dialect);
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

    /// The listed op whose name is nearest to a misspelt one.
    pub(crate) fn suggest_op(&self, name: &str) -> Option<&'static str> {
        let known = self.dialects.iter().flat_map(|dialect| dialect.ops).map(|def| def.name());
        let similar = known.filter(|known| known.len().abs_diff(name.len()) <= 2);
        let (distance, nearest) = similar.map(|known| (strsim::osa_distance(known, name), known)).min()?;
        (distance <= 2).then_some(nearest)
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}
