//! Keeps the meaning of `index` constants that 32 bits cannot hold.
//!
//! Whatever is computed from one is computed in `i64`, from operands that are extended with their sign. A result goes
//! back to being an `index` only where that loses nothing.

use rustc_hash::FxHashMap;
use spvlower_dialects::arith::{self, IntPredicate};
use spvlower_dialects::eval::IntOp;
use spvlower_dialects::{index, memref, scf};
use spvlower_ir::def::IntRange;
use spvlower_ir::*;

use crate::analysis::Ranges;

/// The first number of an `index` constant that needs more than 32 bits with its sign.
fn wide_number(m: &Module, attr: Attr) -> Option<i64> {
    m.attr_type(attr).filter(|&ty| m.scalar_type(ty) == Type::INDEX)?;
    m.as_elements(attr)?.into_iter().map(|bits| bits as i64).find(|&number| i32::try_from(number).is_err())
}

pub(super) fn widen(m: &mut Module, root: Op) -> Result<()> {
    let is_wide = |attr| wide_number(m, attr).is_some();
    let has_wide = match m.extent(root) {
        Extent::Little => {
            m.walk(root).flat_map(|op| m.entries(m.attrs_of(op))).any(|entry| is_wide(entry.value))
        }
        _ => m.all_attrs().any(is_wide),
    };
    if !has_wide {
        return Ok(());
    }
    let mut widener = Widener { wide: FxHashMap::default(), ranges: Ranges::new(32) };
    m.walk(root).collect::<Vec<_>>().into_iter().try_for_each(|op| widener.visit(m, op))?;
    spvlower_rewrite::remove_dead_code(m, root);
    Ok(())
}

struct Widener {
    /// For each `index` that may not fit: the `i64` that it is, and the constant that it comes from.
    wide: FxHashMap<Value, (Value, i64)>,
    ranges: Ranges,
}

impl Widener {
    fn visit(&mut self, m: &mut Module, op: Op) -> Result<()> {
        let own = m
            .entries(m.attrs_of(op))
            .iter()
            .find_map(|entry| Some((entry.value, wide_number(m, entry.value)?)));
        match own {
            Some((attr, number)) if m.has(op, Traits::CONSTANT) => {
                let (ty, bits) = (wide_type(m, m.result(op)), m.as_elements(attr).unwrap_or_default());
                let constant = arith::Constant::elements(&mut Builder::before(m, op), ty, &bits);
                self.wide.insert(m.result(op), (constant, number));
            }
            Some((_, number)) if m.is::<memref::Global>(op) => return Err(too_wide(m, op, number)),
            _ => {}
        }
        let Some(&(_, cause)) = m.operands(op).iter().find_map(|operand| self.wide.get(operand)) else {
            return Ok(());
        };
        if let Some(counted) = m.cast::<scf::For>(op) {
            self.count_widely(m, counted, cause);
        } else if let Some(result) = self.compute_widely(&mut Builder::before(m, op), op) {
            self.replace(m, Cursor::Before(op), m.result(op), result, cause);
            m.erase(op);
            return Ok(());
        }
        let loses = |index: usize| {
            self.wide.contains_key(&m.operands(op)[index]) && !self.takes_low_bits(m, op, index)
        };
        if (0..m.operands(op).len()).any(loses) { Err(too_wide(m, op, cause)) } else { Ok(()) }
    }

    fn wide_operand(&self, b: &mut Builder<'_>, value: Value) -> Value {
        match self.wide.get(&value) {
            Some(&(wide, _)) => wide,
            None if b.scalar_type(b.type_of(value)) != Type::INDEX => value,
            None => {
                let ty = wide_type(b, value);
                arith::IndexCast::emit(b, value, ty)
            }
        }
    }

    /// What `op` gives in 64 bits, if it is arithmetic, a comparison, a choice or a cast.
    fn compute_widely(&self, b: &mut Builder<'_>, op: Op) -> Option<Value> {
        let predicate: Option<IntPredicate> = (b.cast::<arith::CmpI>(op).map(|compare| compare.predicate(b)))
            .or_else(|| Some(b.cast::<index::Cmp>(op)?.predicate(b).into()));
        let casts = [arith::IndexCast::DEF, arith::IndexCastUI::DEF, index::CastS::DEF, index::CastU::DEF];
        let (arithmetic, is_cast) = (IntOp::of(b.def(op)), casts.contains(&b.def(op)));
        if arithmetic.is_none() && predicate.is_none() && !is_cast && !b.is::<arith::Select>(op) {
            return None;
        }
        let operands: Values =
            b.operands(op).to_vec().into_iter().map(|each| self.wide_operand(b, each)).collect();
        let ty = b.type_of(b.result(op));
        Some(match (arithmetic, predicate, &operands[..]) {
            (Some(kind), _, &[lhs, _]) => {
                let ty = b.type_of(lhs);
                let wide = b.op(kind.def(), &operands, &[ty], Attrs::EMPTY);
                b.result(wide)
            }
            (_, Some(predicate), &[lhs, rhs]) => arith::CmpI::emit(b, lhs, rhs, predicate),
            (.., &[condition, yes, no]) => arith::Select::emit(b, condition, yes, no),
            _ if b.type_of(operands[0]) == ty => operands[0],
            _ => arith::TruncI::emit(b, operands[0], ty),
        })
    }

    /// Makes the users of `old` take `new`, through a cast if that is an `i64` in place of an `index`.
    fn replace(&mut self, m: &mut Module, cursor: Cursor, old: Value, new: Value, cause: i64) {
        let ty = m.type_of(old);
        if m.type_of(new) == ty {
            return m.replace_uses(old, new);
        }
        let location = m.producer(new).map_or(Loc::UNKNOWN, |op| m.loc(op));
        let narrow = arith::IndexCast::emit(&mut Builder::new(m, cursor, location), new, ty);
        m.replace_uses(old, narrow);
        if !self.ranges.of(m, new).fits(32) {
            self.wide.insert(narrow, (new, cause));
        }
    }

    /// Gives a loop with a wide bound or step a counter of 64 bits.
    fn count_widely(&mut self, m: &mut Module, counted: scf::For, cause: i64) {
        let (op, bounds) = (counted.op(), [counted.lower_bound(m), counted.upper_bound(m), counted.step(m)]);
        let Some(body) = m.body(op).filter(|_| bounds.iter().any(|bound| self.wide.contains_key(bound)))
        else {
            return;
        };
        for (index, bound) in bounds.into_iter().enumerate() {
            let wide = self.wide_operand(&mut Builder::before(m, op), bound);
            m.set_operand(op, index, wide);
        }
        let (counter, old) = (m.args(body)[0], m.placeholder(Type::INDEX));
        m.replace_uses(counter, old);
        m.set_type(counter, Type::I64);
        self.replace(m, Cursor::start(m, body), old, counter, cause);
    }

    /// Whether the low 32 bits of a wide operand are all that `op` needs.
    fn takes_low_bits(&self, m: &Module, op: Op, index: usize) -> bool {
        let (wide, _) = self.wide[&m.operands(op)[index]];
        let (range, all) = (self.ranges.of(m, wide), IntRange::any(32));
        if m.is::<memref::Store>(op) && index == 0 {
            // A mask leaves a number that memory holds whole, though not with its sign.
            return range.min >= 0 && range.max <= u32::MAX.into();
        }
        // An index that is in bounds fits, since its memref does. One that never can be is a mistake.
        let is_subscript = m.operands_named(op, "indices").contains(&m.operands(op)[index]);
        is_subscript
            && m.scalar_type(m.type_of(wide)) == m.type_of(wide)
            && range.min <= all.max
            && range.max >= 0
    }
}

/// `i64`, in the shape of `value`.
fn wide_type(m: &mut Module, value: Value) -> Type {
    m.with_scalar(m.type_of(value), Type::I64)
}

fn too_wide(m: &Module, op: Op, number: i64) -> Error {
    let problem = format!(
        "needs a number that comes from the index {number} to fit the target's `index`, which has 32 bits; compute it in \
         i64, or bound it first"
    );
    m.error(op, problem).with_kind(DiagnosticKind::Unsupported)
}
