//! What stands for each converted value and type.

use spvlower_ir::builtin::UnrealizedCast;
use spvlower_ir::{Builder, Extent, Module, SideTable, Type, Types, Use, Value, Values};

use super::TypeConverter;
use crate::NoMatch;

#[derive(Clone, Copy, Default)]
enum Entry {
    #[default]
    Unmapped,
    One(Value),
    /// A position in `ValueMap::lists`.
    Many(u32),
}

pub(super) struct ValueMap {
    by_value: SideTable<Entry>,
    lists: Vec<Values>,
    mapped: Vec<Value>,
}

impl ValueMap {
    pub fn new(m: &Module, extent: Extent) -> Self {
        let by_value = SideTable::for_extent(extent, m.value_bound());
        Self { by_value, lists: Vec::new(), mapped: Vec::with_capacity(extent.room(m.value_bound())) }
    }

    #[inline]
    pub fn get(&self, old: Value) -> Option<&[Value]> {
        match self.by_value.get(old.index())? {
            Entry::Unmapped => None,
            Entry::One(value) => Some(std::slice::from_ref(value)),
            &Entry::Many(list) => Some(&self.lists[list as usize]),
        }
    }

    #[inline]
    pub fn insert(&mut self, old: Value, new: &[Value]) {
        match *new {
            [value] => self.set(old, Entry::One(value)),
            _ => self.insert_list(old, Values::from_slice(new)),
        }
    }

    pub fn insert_list(&mut self, old: Value, new: Values) {
        self.lists.push(new);
        self.set(old, Entry::Many(self.lists.len() as u32 - 1));
    }

    /// Removes what stands for `old`, if that is a list.
    pub fn take_list(&mut self, old: Value) -> Option<Values> {
        let Entry::Many(list) = *self.by_value.get(old.index())? else { return None };
        *self.by_value.entry(old.index()) = Entry::Unmapped;
        Some(std::mem::take(&mut self.lists[list as usize]))
    }

    #[inline]
    fn set(&mut self, old: Value, entry: Entry) {
        *self.by_value.entry(old.index()) = entry;
        self.mapped.push(old);
    }

    /// Once the converted ops are gone: makes the ops that stay use the new values, through casts if need be.
    pub fn redirect_remaining_uses(&self, m: &mut Module) {
        for &old in &self.mapped {
            match self.get(old).filter(|_| m.is_used(old)) {
                Some(&[new]) if m.type_of(new) == m.type_of(old) => m.replace_uses(old, new),
                Some(new) => {
                    for Use { user, index } in m.uses(old).collect::<Vec<_>>() {
                        let ty = m.type_of(old);
                        let cast = UnrealizedCast::build(&mut Builder::before(m, user), new, &[ty]);
                        m.set_operand(user, index, m.result(cast.op()));
                    }
                }
                None => {}
            }
        }
    }
}

/// The type converter's answers, by type.
pub(super) struct TypeMap(SideTable<Option<Result<Types, NoMatch>>>);

impl TypeMap {
    pub fn new(extent: Extent) -> Self {
        Self(SideTable::for_extent(extent, 0))
    }

    /// Whether `ty` has been converted.
    #[inline]
    pub fn has(&self, ty: Type) -> bool {
        matches!(self.0.get(ty.index()), Some(Some(Ok(_))))
    }

    #[inline]
    pub fn get(
        &mut self,
        m: &mut Module,
        converter: &mut impl TypeConverter,
        ty: Type,
    ) -> Result<&[Type], NoMatch> {
        self.0
            .entry(ty.index())
            .get_or_insert_with(|| converter.convert_type(m, ty))
            .as_deref()
            .map_err(Clone::clone)
    }
}
