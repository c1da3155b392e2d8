//! What a pattern builds with once it has committed.
//!
//! An [`Emitter`] is a copyable handle, so that every [`Num`] can carry one and arithmetic reads as it is written.
//! It borrows the module only for the length of one call.

mod built_ins;
mod constants;
mod control;
mod converter;
mod matcher;
mod matrices;
pub(crate) mod memory;
pub(crate) mod num;
mod symbols;
mod values;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use built_ins::*;
pub(crate) use constants::Constants;
pub use control::Carried;
pub use converter::Lowering;
pub(crate) use converter::TypeRule;
pub use matcher::{Matcher, Patterns, Rewriter};
pub use memory::{Hints, MemRef, Place};
pub(crate) use num::Strictness;
pub use num::{Extension, IntoNum, Literal, Num, Nums};
use spvlower_ir::def::IntRange;
use spvlower_ir::{Attrs, Block, Builder, Cursor, Module, Op, OpDef, Type, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Opcode, Operand, Target};
pub(crate) use symbols::Symbols;

use crate::profile::{Consumer, Element, MathTier, NumType, Profile};

/// Emits the SPIR-V that stands for one source op.
#[derive(Clone, Copy)]
pub struct Emitter<'e> {
    context: &'e Context<'e>,
}

/// What the emitters and the numbers of one pattern share.
struct Context<'e> {
    rw: RefCell<Rewriter<'e>>,
    profile: &'e Profile,
    wide_numbers: num::WideNumbers,
}

impl<'e> Emitter<'e> {
    /// Runs `body` with an emitter at the cursor of `rw`.
    #[inline]
    pub fn over<R>(rw: &mut Rewriter<'_>, body: impl for<'x> FnOnce(Emitter<'x>) -> R) -> R {
        let profile = Rc::clone(&rw.converter().profile);
        let rw = RefCell::new(rw.reborrow());
        body(Emitter { context: &Context { rw, profile: &profile, wide_numbers: Default::default() } })
    }

    #[inline]
    pub(crate) fn profile(self) -> &'e Profile {
        self.context.profile
    }

    /// What the module is converted for.
    #[inline]
    pub fn target(self) -> &'e Target {
        &self.profile().target
    }

    /// What the API that runs the binary takes.
    #[inline]
    pub(crate) fn consumer(self) -> &'static Consumer {
        self.profile().consumer
    }

    /// The accuracy that was asked for.
    #[inline]
    pub fn math_tier(self) -> MathTier {
        self.profile().math
    }

    /// The integer that `index` is.
    #[inline]
    pub fn index(self) -> Element {
        self.profile().index()
    }

    /// Whether the target computes in `element` itself.
    #[inline]
    pub fn is_native(self, element: Element) -> bool {
        self.profile().is_native(element)
    }

    /// The SPIR-V type of each of the [values](crate::Num::values) that hold a number of type `ty`.
    #[inline]
    pub fn value_type(self, ty: impl Into<NumType>) -> Type {
        self.profile().value_type(ty.into())
    }

    /// Reads the module.
    ///
    /// # Panics
    /// If `read` uses an emitter or a [`Num`](crate::Num), as for [`build`](Self::build) and
    /// [`rewrite`](Self::rewrite): the module is lent to it.
    #[inline]
    pub fn read<R>(self, read: impl FnOnce(&Module) -> R) -> R {
        read(&self.context.rw.borrow())
    }

    /// Lends a builder at the cursor, to make types, attributes and typed ops.
    #[inline]
    pub fn build<R>(self, build: impl FnOnce(&mut Builder<'_>) -> R) -> R {
        build(&mut self.context.rw.borrow_mut().builder())
    }

    /// Lends the conversion driver's rewriter.
    #[inline]
    pub fn rewrite<R>(self, rewrite: impl FnOnce(&mut Rewriter<'e>) -> R) -> R {
        rewrite(&mut self.context.rw.borrow_mut())
    }

    /// Lends a builder, and the state that the patterns share.
    #[inline]
    pub(crate) fn shared<R>(self, with: impl FnOnce(&mut Builder<'_>, &mut Lowering) -> R) -> R {
        let mut rw = self.context.rw.borrow_mut();
        let (mut b, lowering) = rw.split();
        with(&mut b, lowering)
    }

    /// Makes the conversion fail at the matched op, for a problem that shows only after the commit.
    #[cold]
    pub fn refuse(self, reason: impl Into<NoMatch>) {
        self.rewrite(|rw| rw.refuse(reason));
    }

    /// Emits an instruction that takes only values and has a result.
    #[inline]
    pub fn value(self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.op(spvlower_spirv::op(opcode), ty, operands, Attrs::EMPTY)
    }

    /// Emits an op with one result.
    #[inline(never)] // One copy of the builder serves every pattern.
    pub fn op(self, def: &'static OpDef, ty: Type, operands: &[Value], attrs: Attrs) -> Value {
        let mut rw = self.context.rw.borrow_mut();
        // The conversion has failed by then, and a pattern that is still running must not use up the memory.
        if rw.budget_left() == 0 {
            return rw.placeholder(ty);
        }
        let op = rw.builder().op(def, operands, &[ty], attrs);
        rw.result(op)
    }

    /// Emits any instruction from its operands in wire order. It interns attributes, so on a hot path keep those of
    /// the op that it returns, and use [`op`](Self::op).
    pub fn instruction(self, opcode: Opcode, result: Option<Type>, operands: &[Operand]) -> Op {
        self.build(|b| spvlower_spirv::instruction(b, spvlower_spirv::op(opcode), result, operands))
    }

    /// [`instruction`](Self::instruction), for one with a result.
    pub fn instruction_value(self, opcode: Opcode, ty: Type, operands: &[Operand]) -> Value {
        let op = self.instruction(opcode, Some(ty), operands);
        self.read(|m| m.result(op))
    }

    /// Runs `body` with the driver forbidden to contract or reorder the float arithmetic that it emits.
    pub fn exactly<R>(self, body: impl FnOnce() -> R) -> R {
        self.with_exactness(true, body)
    }

    /// Runs `body` with its float arithmetic [exact](Self::exactly), or else free for the driver to contract and reorder.
    /// Elsewhere it is exact in the precise tier and for f64, and free in the fast tier. In the default tier only a
    /// product may be fused with its sum.
    pub fn with_exactness<R>(self, is_exact: bool, body: impl FnOnce() -> R) -> R {
        self.with_strictness(if is_exact { Strictness::Exact } else { Strictness::Free }, body)
    }

    pub(crate) fn with_strictness<R>(self, strictness: Strictness, body: impl FnOnce() -> R) -> R {
        let outer = self.shared(|_, lowering| lowering.strictness.replace(strictness));
        let result = body();
        self.shared(|_, lowering| lowering.strictness = outer);
        result
    }

    /// What is known of the source integer `old`.
    pub(crate) fn range_of(self, old: Value) -> IntRange {
        self.shared(|b, lowering| lowering.analyses.ranges.of(b, old))
    }

    /// Runs `body` with the cursor at the end of `block`.
    #[inline]
    pub fn at_end<R>(self, block: Block, body: impl FnOnce() -> R) -> R {
        let outer = self.rewrite(|rw| rw.set_cursor(Cursor::End(block)));
        let result = body();
        self.rewrite(|rw| rw.set_cursor(outer));
        result
    }

    /// Runs `body` with the cursor at the end of `entry`, the entry block of another function.
    pub fn in_function<R>(self, entry: Block, body: impl FnOnce() -> R) -> R {
        let outer = self.rewrite(|rw| rw.set_scope(Some(entry)));
        let result = self.at_end(entry, body);
        self.rewrite(|rw| rw.set_scope(outer));
        result
    }

    /// Runs `body` with the cursor at the start of the function, for what has no operands and is shared.
    pub fn at_function_start<R>(self, body: impl FnOnce() -> R) -> R {
        let outer = self.rewrite(|rw| {
            let start = rw.scope().map_or(rw.cursor(), |entry| Cursor::start(rw, entry));
            rw.set_cursor(start)
        });
        let result = body();
        self.rewrite(|rw| rw.set_cursor(outer));
        result
    }
}

impl std::fmt::Debug for Emitter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Emitter").finish_non_exhaustive()
    }
}
