//! What is known of an emitted index: what the analysis knows of the source value behind it, carried through the
//! address arithmetic that patterns have added.

use spvlower_dialects::arith::{self, Overflow};
use spvlower_dialects::eval::IntOp;
use spvlower_ir::def::IntRange;
use spvlower_ir::{Extent, Module, SideTable, Type, Value, sign_extend};
use spvlower_spirv::{Opcode, opcode_of};

use super::Num;
use crate::emit::Lowering;

/// How many emitted instructions deep an index is searched. A chain of views adds two for each.
const SEARCH_DEPTH: u32 = 12;

/// By SPIR-V value, the source integer that it stands for.
pub(crate) struct Origins(SideTable<Option<Value>>);

impl Origins {
    /// With room for the values of `m`, and for the two or so that each is lowered to.
    pub fn new(m: &Module, extent: Extent) -> Self {
        Self(SideTable::for_extent(extent, 3 * m.value_bound()))
    }

    #[inline]
    pub fn insert(&mut self, new: Value, old: Value) {
        // The first is where it is defined. A later one may be known better, but only where that stands.
        self.0.entry(new.index()).get_or_insert(old);
    }
}

impl Num<'_> {
    /// The range of a scalar `index`.
    pub(crate) fn range(self) -> IntRange {
        match self.as_bits() {
            Some(bits) => IntRange::constant(sign_extend(bits as i64, self.width())),
            None if self.is_two_words() => IntRange::any(self.width()),
            None => {
                let value = self.value();
                self.e.shared(|b, lowering| emitted_range(b, lowering, value, SEARCH_DEPTH))
            }
        }
    }

    /// A scalar `index` over `2^shift`, which divides it. Where the source multiplied by that, this is the other factor.
    pub(crate) fn exact_quotient(self, shift: u32) -> Self {
        let factors = |m: &Module, lowering: &Lowering| {
            let product = m.produced_by::<arith::MulI>((*lowering.origins.0.get(self.value().index())?)?)?;
            // A product that wrapped has lost high bits which the factor still has.
            m.attr_as::<Overflow>(product.op(), "overflowFlags")
                .filter(|flags| flags.contains(Overflow::NSW))?;
            let factor = m.constant_int(product.rhs(m)).filter(|factor| factor.trailing_zeros() >= shift)?;
            (m.type_of(product.lhs(m)) == Type::INDEX).then(|| (product.lhs(m), factor))
        };
        let is_plain = self.as_bits().is_none() && !self.is_two_words();
        match is_plain.then(|| self.e.shared(|b, lowering| factors(b, lowering))).flatten() {
            Some((other, factor)) => self.e.num(other) * (factor >> shift),
            None => self.sar(shift),
        }
    }
}

fn emitted_range(m: &Module, lowering: &Lowering, value: Value, depth: u32) -> IntRange {
    let width = lowering.profile.index_width;
    if let Some(number) = m.constant_int(value) {
        return IntRange::constant(number);
    } else if let Some(&Some(old)) = lowering.origins.0.get(value.index()) {
        return lowering.analyses.ranges.of(m, old);
    }
    let arithmetic = m.producer(value).filter(|_| depth > 0).and_then(|op| {
        let kind = match opcode_of(m.def(op))? {
            Opcode::IAdd => IntOp::Add,
            Opcode::ISub => IntOp::Sub,
            Opcode::IMul => IntOp::Mul,
            Opcode::ShiftRightArithmetic => IntOp::ShrS,
            Opcode::ShiftRightLogical => IntOp::ShrU,
            _ => return None,
        };
        let [lhs, rhs] = <[Value; 2]>::try_from(m.operands(op))
            .ok()?
            .map(|each| emitted_range(m, lowering, each, depth - 1));
        Some(kind.range(lhs, rhs, width, false))
    });
    arithmetic.unwrap_or(IntRange::any(width))
}
