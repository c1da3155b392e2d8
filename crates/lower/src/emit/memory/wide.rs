//! Accesses of up to 16 bytes to a buffer whose storage unit is smaller.
//!
//! A driver with robust buffer access cannot merge neighbouring loads, since each must be checked alone. So a second
//! variable at the same binding shows the buffer as vectors, and an aligned run of scalars goes through that. It reaches no
//! byte that the run does not, so the buffer need be no larger for it.

use smallvec::SmallVec;
use spvlower_ir::def::{Symbol, SymbolRef, Unit};
use spvlower_ir::{Op, Value};
use spvlower_spirv::StorageClass;
use spvlower_spirv::ops::{AddressOf, GlobalVariable};

use super::Hints;
use super::base::{pointer_type, unit_bytes};
use super::position::Position;
use super::storage::Storage;
use crate::emit::{Emitter, Num, Nums};
use crate::interface::{Argument, Slot};
use crate::profile::{Element, NumType};

/// A storage buffer that may be shown as other units.
pub(super) struct Aliases {
    set: u32,
    binding: u32,
    is_written: bool,
    is_coherent: bool,
    /// Each unit that it is shown as, the variable for that, and its address.
    variables: SmallVec<[(NumType, Op, Value); 1]>,
}

/// Lets accesses through `pointer`, the parameter for the memref `argument`, be widened.
pub(crate) fn allow_aliases(e: Emitter<'_>, argument: &Argument, pointer: Value) {
    if let Slot::Binding { set, binding, class: StorageClass::StorageBuffer } = argument.slot
        && e.consumer().has_aliased_bindings
    {
        let (is_written, is_coherent, variables) = (argument.writes, argument.is_coherent, SmallVec::new());
        let aliases = Aliases { set, binding, is_written, is_coherent, variables };
        e.shared(|_, lowering| lowering.memory.aliases.insert(pointer, aliases));
    }
}

/// Ends what [`allow_aliases`] began. Returns whether the parameter must be declared `Aliased`, as its other variables
/// then are: a driver would otherwise take them for distinct memory, and reorder a store with a load.
pub(crate) fn finish_aliases(e: Emitter<'_>, pointer: Value, may_overlap: bool) -> bool {
    e.shared(|b, lowering| {
        let Some(aliases) = lowering.memory.aliases.remove(&pointer) else { return false };
        let count = aliases.variables.len() + usize::from(b.is_used(pointer));
        let is_aliased = may_overlap || (aliases.is_written && count > 1);
        for &(_, variable, _) in aliases.variables.iter().filter(|_| is_aliased) {
            b.set_attr(variable, "aliased", Unit);
        }
        is_aliased
    })
}

/// The part of a run of scalars that whole units of an alias cover.
pub(super) struct Wide<'e> {
    alias: Storage<'e>,
    /// In the alias, the first scalar of the first unit.
    start: Position<'e>,
    /// The run's scalars that come before it, and those that it covers.
    head: usize,
    count: usize,
}

impl<'e> Storage<'e> {
    /// The widest units that any of `count` scalars from `start` can go in, if those are wider than its own.
    #[inline]
    pub(super) fn wide(&self, start: Position<'e>, count: usize, hints: Hints) -> Option<Wide<'e>> {
        if count < 2 || self.array.class != StorageClass::StorageBuffer {
            return None;
        }
        let scalar_bytes = self.scalar().width() / 8;
        let mut wider = [16, 8, 4].into_iter().filter(|&bytes| bytes > unit_bytes(self.array.unit));
        wider.find_map(|bytes| {
            let per_unit = bytes / scalar_bytes;
            let promised = || (hints.alignment >= Some(bytes)).then(|| (start.split(per_unit).0, 0));
            let known = (count >= per_unit as usize).then(|| start.split_known(per_unit).or_else(promised));
            let (first, within) = known??;
            let head = ((per_unit - within) % per_unit) as usize;
            let units = Some((count - head) / per_unit as usize).filter(|&units| units > 0)?;
            // Narrow scalars travel in words, which every target can make vectors of.
            let element = if scalar_bytes < 4 { Element::I32 } else { self.scalar() };
            let lanes = bytes / (element.width() / 8);
            let alias = self.alias(NumType::new(element, lanes as usize))?;
            let start = first.step((within > 0).into()).times(lanes);
            Some(Wide { alias, start, head, count: units * per_unit as usize })
        })
    }

    /// The same buffer as an array of `unit`, if it can be shown so.
    fn alias(&self, unit: NumType) -> Option<Self> {
        let e = self.e;
        let known = e.shared(|_, lowering| {
            let aliases = lowering.memory.aliases.get(&self.pointer)?;
            Some(aliases.variables.iter().find(|own| own.0 == unit).map(|own| own.2))
        })?;
        Some(Self::or_refuse(e, Some(known.unwrap_or_else(|| self.declare_alias(unit)))))
    }

    #[cold]
    fn declare_alias(&self, unit: NumType) -> Value {
        let e = self.e;
        let ty = e.build(|b| pointer_type(b, e.profile(), self.array.class, unit, None));
        let (variable, name) = e.define("wide", |b, name| GlobalVariable::build(b, Symbol(name), ty).op());
        let address = e.at_function_start(|| e.build(|b| AddressOf::emit(b, ty, SymbolRef(name))));
        e.shared(|b, lowering| {
            let Some((aliases, global)) =
                lowering.memory.aliases.get_mut(&self.pointer).zip(b.cast(variable))
            else {
                return;
            };
            GlobalVariable::bind(global, b, aliases.set, aliases.binding);
            let decorations = [("non_writable", !aliases.is_written), ("coherent", aliases.is_coherent)];
            for (decoration, _) in decorations.into_iter().filter(|&(_, holds)| holds) {
                b.set_attr(variable, decoration, Unit);
            }
            aliases.variables.push((unit, variable, address));
        });
        address
    }

    /// How many of its scalars one of an alias holds.
    fn per_word(&self) -> usize {
        (32 / self.scalar().width()).max(1) as usize
    }

    pub(super) fn load_wide(
        &self,
        wide: &Wide<'e>,
        start: Position<'e>,
        count: usize,
        hints: Hints,
    ) -> Nums<'e> {
        let (end, rest) = (wide.head + wide.count, Hints { alignment: None, ..hints });
        let mut scalars = self.load(start, wide.head, rest);
        for word in wide.alias.load(wide.start, wide.count / self.per_word(), rest) {
            scalars.extend(word.fields(self.scalar()));
        }
        scalars.extend(self.load(start.step(end as i64), count - end, rest));
        scalars
    }

    pub(super) fn store_wide(&self, wide: &Wide<'e>, start: Position<'e>, scalars: &[Num<'e>], hints: Hints) {
        let (end, rest) = (wide.head + wide.count, Hints { alignment: None, ..hints });
        self.store(start, &scalars[..wide.head], rest);
        let words: Nums = scalars[wide.head..end].chunks(self.per_word()).map(Num::word_of).collect();
        wide.alias.store(wide.start, &words, rest);
        self.store(start.step(end as i64), &scalars[end..], rest);
    }
}
