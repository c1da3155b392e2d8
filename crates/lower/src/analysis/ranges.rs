//! The range and the alignment of integers, worked out on demand from what their ops declare.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spvlower_dialects::gpu::{self, Dimension};
use spvlower_ir::def::{IntRange, RangeQuery};
use spvlower_ir::{Module, Type, Value, sign_extend};

pub(crate) struct Ranges {
    index_width: u32,
    /// That of the kernel whose values are asked about, if it is known.
    pub workgroup_size: Option<[u32; 3]>,
    /// The most workgroups that it is launched with, if it says.
    pub grid_size: Option<[u32; 3]>,
    known: RefCell<FxHashMap<Value, IntRange>>,
}

impl Ranges {
    pub fn new(index_width: u32) -> Self {
        Self { index_width, workgroup_size: None, grid_size: None, known: RefCell::default() }
    }

    /// The range of `value`. One that is no scalar integer may be anything.
    pub fn of(&self, m: &Module, value: Value) -> IntRange {
        if let Some(range) = self.without_search(m, value) {
            return range;
        }
        // An explicit stack, since a chain of ops may be of any length.
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            // Until it is done a value may be anything, which ends a cycle through a loop.
            self.known.borrow_mut().insert(next, self.any(m, next));
            let missing = RefCell::new(None);
            let known = |other| {
                self.without_search(m, other).unwrap_or_else(|| {
                    missing.borrow_mut().get_or_insert(other);
                    self.any(m, other)
                })
            };
            let range = self.declared(m, &RangeQuery::new(m, next, self.index_width, &known));
            match missing.into_inner() {
                Some(first) => pending.push(first),
                None => {
                    self.known.borrow_mut().insert(next, range);
                    pending.pop();
                }
            }
        }
        self.known.borrow()[&value]
    }

    fn width(&self, m: &Module, value: Value) -> Option<u32> {
        match m.type_of(value) {
            Type::INDEX => Some(self.index_width),
            ty => m.int_width(ty).filter(|width| (1..=64).contains(width)),
        }
    }

    fn any(&self, m: &Module, value: Value) -> IntRange {
        IntRange::any(self.width(m, value).unwrap_or(64))
    }

    fn without_search(&self, m: &Module, value: Value) -> Option<IntRange> {
        match (self.width(m, value), m.constant_int(value)) {
            (None, _) => Some(self.any(m, value)),
            (Some(width), Some(number)) => Some(IntRange::constant(sign_extend(number, width))),
            _ => self.known.borrow().get(&value).copied(),
        }
    }

    fn declared(&self, m: &Module, query: &RangeQuery<'_>) -> IntRange {
        let value = query.value();
        match self.in_launch(m, value).or_else(|| query.answer()) {
            Some(range) if range.min <= range.max && range.fits(query.width_of(value)) => range,
            Some(range) => self.any(m, value).with_low_zeros(range.low_zeros),
            None => self.any(m, value),
        }
    }

    /// The ops that the shape of the launch bounds cannot see it: it may stand at the launch.
    fn in_launch(&self, m: &Module, value: Value) -> Option<IntRange> {
        let op = m.producer(value)?;
        let along = |size: Option<[u32; 3]>| {
            Some(i64::from(size?[m.attr_as::<Dimension>(op, "dimension")? as usize]))
        };
        let count = if m.is::<gpu::BlockDim>(op) {
            return along(self.workgroup_size).map(IntRange::constant);
        } else if m.is::<gpu::ThreadId>(op) {
            along(self.workgroup_size)?
        } else if m.is::<gpu::BlockId>(op) {
            along(self.grid_size)?
        } else if m.is::<gpu::GlobalId>(op) {
            along(self.grid_size)?.checked_mul(along(self.workgroup_size)?)?
        } else {
            return None;
        };
        Some(IntRange::new(0, count - 1))
    }
}
