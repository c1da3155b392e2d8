//! Makes ops carry numbers in place of memrefs. The numbers follow the values that they already carry.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spvlower_dialects::memref::{self, Mixed, MixedList};
use spvlower_dialects::{arith, ub};
use spvlower_ir::{Builder, Cursor, DYNAMIC, Ints, Module, Op, Type, Types, Value, ValueDef, Values};

use super::choose::{Choice, Choices};
use super::flow::{Flow, Origin, Slot};

/// Rewrites the carriers of `flow`. Memrefs with several bases are left as placeholders, which are returned.
pub(super) fn carry_numbers(m: &mut Module, flow: &Flow) -> Choices {
    let mut carry = Carry { m, flow, choices: Choices::default(), base_numbers: FxHashMap::default() };
    // A sender may come before the op that defines what it sends, so these stand in for the numbers of bases.
    for slot in flow.slots.iter().filter(|slot| slot.bases.len() > 1) {
        for &sink in &slot.sinks {
            carry.base_numbers.insert(sink, carry.m.placeholder(Type::INDEX));
        }
    }
    carry.send();
    flow.slots.chunk_by(|a, b| a.carrier == b.carrier).for_each(|slots| carry.receive(slots));
    carry.choices
}

struct Carry<'a> {
    m: &'a mut Module,
    flow: &'a Flow,
    choices: Choices,
    /// For each sink with several bases, the number of the one that it views.
    base_numbers: FxHashMap<Value, Value>,
}

/// The offset, the sizes and the strides of a memref type, in the order of `memref.extract_strided_metadata`.
fn layout(m: &Module, ty: Type) -> Ints {
    let (strides, offset) = m.strides_and_offset(ty).unwrap_or_default();
    [&[offset], m.shape(ty).unwrap_or_default(), &strides].into_iter().flatten().copied().collect()
}

fn number_count(m: &Module, slot: &Slot) -> usize {
    let open = layout(m, m.type_of(slot.sinks[0])).into_iter().filter(|&number| number == DYNAMIC);
    open.count() + usize::from(slot.bases.len() > 1)
}

impl Carry<'_> {
    fn send(&mut self) {
        let mut senders = IndexMap::<Op, (FxHashSet<usize>, Values), FxBuildHasher>::default();
        for slot in &self.flow.slots {
            for &(each, origin) in &slot.sources {
                let (removed, added) = senders.entry(each.user).or_default();
                removed.insert(each.index);
                added.extend(self.take_apart(
                    slot,
                    each.user,
                    self.m.operands(each.user)[each.index],
                    origin,
                ));
            }
        }
        for (op, (removed, added)) in senders {
            let kept = self.m.operands(op).iter().enumerate().filter(|(index, _)| !removed.contains(index));
            let operands: Values = kept.map(|(_, &value)| value).chain(added).collect();
            self.m.set_operands(op, &operands);
        }
    }

    /// The numbers that `user` sends in place of `value`.
    fn take_apart(&mut self, slot: &Slot, user: Op, value: Value, origin: Origin) -> Values {
        let b = &mut Builder::before(self.m, user);
        let base = match origin {
            Origin::Base(base) => Some(base),
            Origin::Slot(other, _) => self.flow.slots[other].bases.first().copied(),
            Origin::Poison => None,
        };
        // Zeros in place of poison keep a load that is never used within its buffer.
        let Some(base) = base else {
            return Values::from_elem(arith::Constant::index(b, 0), number_count(b, slot));
        };
        let (layout, mut numbers) = (layout(b, b.type_of(value)), Values::new());
        if layout.contains(&DYNAMIC) {
            let all = memref::ExtractStridedMetadata::build_inferred(b, value).numbers(b);
            numbers.extend(all.iter().zip(layout).filter(|pair| pair.1 == DYNAMIC).map(|pair| pair.0));
        }
        if slot.bases.len() > 1 {
            let varying =
                if let Origin::Slot(_, sink) = origin { self.base_numbers.get(&sink) } else { None };
            numbers.push(varying.copied().unwrap_or_else(|| arith::Constant::index(b, base as i64)));
        }
        numbers
    }

    /// Gives the op that carries `slots` its new arguments and results.
    fn receive(&mut self, slots: &[Slot]) {
        let old = slots[0].carrier;
        let sinks: FxHashSet<Value> = slots.iter().flat_map(|slot| &slot.sinks).copied().collect();
        let kept: Values = self.m.results(old).iter().filter(|result| !sinks.contains(result)).collect();
        let is_result = |slot: &&Slot| slot.sinks.iter().any(|&sink| self.m.producer(sink).is_some());
        let added: usize = slots.iter().filter(is_result).map(|slot| number_count(self.m, slot)).sum();
        let new = with_results(self.m, old, &kept, added);

        let mut results = self.m.results(new).iter().skip(kept.len());
        let after = Cursor::after(self.m, new);
        for slot in slots {
            let count = number_count(self.m, slot);
            for &sink in &slot.sinks {
                let (numbers, cursor): (Values, _) = match self.m.value_def(sink) {
                    ValueDef::Argument(block) => {
                        let numbers = (0..count).map(|_| self.m.add_arg(block, Type::INDEX)).collect();
                        (numbers, Cursor::start(self.m, block))
                    }
                    _ => (results.by_ref().take(count).collect(), after),
                };
                self.put_together(slot, sink, &numbers, cursor);
            }
        }
        for block in self.m.regions(new).iter().filter_map(|&region| self.m.entry(region)).collect::<Vec<_>>()
        {
            let arguments = Values::from_slice(self.m.args(block));
            self.m.retain_args(block, |position| !sinks.contains(&arguments[position]));
        }
    }

    /// Replaces `sink` by a view of its base, or records it as a choice between views of several.
    fn put_together(&mut self, slot: &Slot, sink: Value, numbers: &[Value], cursor: Cursor) {
        let (ty, location) = (self.m.type_of(sink), self.m.loc(slot.carrier));
        let b = &mut Builder::new(self.m, cursor, location);
        let mut view = |base: usize| reinterpret(b, self.flow.bases[base], ty, numbers);
        let replacement = match (&slot.bases[..], numbers.last()) {
            (&[base], _) => view(base),
            (bases @ [_, ..], Some(&number)) => {
                let views = bases.iter().map(|&base| (base as i64, view(base))).collect();
                self.choices.insert(sink, Choice { number, views });
                return self.m.replace_uses(self.base_numbers[&sink], number);
            }
            _ => ub::Poison::emit(b, ty),
        };
        self.m.replace_uses(sink, replacement);
    }
}

/// Replaces `old` by an op whose results are `kept`, and then `added` indices.
fn with_results(m: &mut Module, old: Op, kept: &[Value], added: usize) -> Op {
    let mut types: Types = m.types_of(kept);
    types.extend(std::iter::repeat_n(Type::INDEX, added));
    let (def, operands, attrs) = (m.def(old), Values::from_slice(m.operands(old)), m.attrs_of(old));
    let new = Builder::before(m, old).op(def, &operands, &types, attrs);
    for index in 0..m.regions(old).len() {
        let region = m.add_region(new);
        m.move_blocks(m.regions(old)[index], region);
    }
    kept.iter().zip(m.results(new)).for_each(|(&old, new)| m.replace_uses(old, new));
    m.erase(old);
    new
}

/// The memory of `base` as a `ty`, with `numbers` for what that type leaves open.
fn reinterpret(b: &mut Builder<'_>, base: Value, ty: Type, numbers: &[Value]) -> Value {
    let layout = layout(b, ty);
    if b.type_of(base) == ty && !layout.contains(&DYNAMIC) {
        return base;
    }
    let mut numbers = numbers.iter().copied().map(Mixed::Dynamic);
    let fill = |&number| if number == DYNAMIC { numbers.next() } else { Some(Mixed::Static(number)) };
    let all: MixedList = layout.iter().filter_map(fill).collect();
    let (sizes, strides) = all[1..].split_at(all.len() / 2);
    memref::ReinterpretCast::build_mixed(b, base, [&all[..1], sizes, strides], ty).result(b)
}
