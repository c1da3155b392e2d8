//! Patterns that lower an op to SPIR-V, and what they see of it before they commit.

use std::ops::Deref;

use spvlower_ir::{Module, Op, OpDef, OpView, Type, Types, Value};
use spvlower_rewrite::{NoMatch, Outcome, convert};
use spvlower_spirv::{Capability, Target};

use super::{Emitter, Lowering, Num, Nums};
use crate::profile::{Chunks, Consumer, Element, MathTier, Profile};

/// The conversion driver's rewriter. An [`Emitter`] is the easier way to use it.
pub type Rewriter<'a> = convert::Rewriter<'a, Lowering>;

/// A set of lowering patterns. Of two for one op, the later is tried first. The ops that yours make are verified.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    pub(crate) all: convert::Patterns<Lowering>,
    are_built_in: bool,
    /// The ops whose one built-in pattern only says why they cannot be converted.
    pub(crate) refusals: Vec<(&'static OpDef, &'static str)>,
}

impl Patterns {
    /// Adds a pattern for the op that it takes.
    pub fn add<T: OpView>(
        &mut self,
        pattern: impl Fn(T, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_for(T::DEF, move |op, m| pattern(T::wrap(op), m))
    }

    /// Adds a pattern for ops of kind `def`. It runs only if their operands and results have types that convert.
    pub fn add_for(
        &mut self,
        def: &'static OpDef,
        pattern: impl Fn(Op, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        let pattern = move |op, inner: convert::Matcher<'_, Lowering>| pattern(op, Matcher { inner });
        match self.are_built_in {
            true => self.all.add_for(def, 1, pattern),
            false => self.all.add_verified(def, 1, pattern),
        };
        self
    }

    /// Makes every op of kind `def` an error that gives `reason`.
    pub(crate) fn refuse(&mut self, def: &'static OpDef, reason: &'static str) {
        self.refusals.push((def, reason));
        self.add_for(def, move |_, _| Err(reason.into()));
    }

    /// Lets `populate` add patterns that are trusted to make valid ops.
    pub(crate) fn add_built_in(&mut self, populate: impl FnOnce(&mut Self)) {
        self.are_built_in = true;
        populate(self);
        self.are_built_in = false;
    }
}

/// A pattern's read-only view of the source module and the target.
pub struct Matcher<'a> {
    inner: convert::Matcher<'a, Lowering>,
}

impl<'a> Matcher<'a> {
    /// What the module is converted for.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.profile().target
    }

    /// The accuracy that was asked for.
    #[inline]
    pub fn math_tier(&self) -> MathTier {
        self.profile().math
    }

    /// Refuses the op if the target lacks `capability`.
    pub fn require(&self, capability: Capability) -> Result<(), NoMatch> {
        self.profile().require("it", capability)
    }

    /// What each lane of a scalar, complex or vector source type is.
    #[inline]
    pub fn element(&self, ty: Type) -> Result<Element, NoMatch> {
        self.chunks(ty).map(Chunks::element)
    }

    /// How a value of a scalar, complex or vector source type is split into [`Num`]s.
    #[inline]
    pub fn chunks(&self, ty: Type) -> Result<Chunks, NoMatch> {
        self.profile().chunks(self, ty)
    }

    /// The types of the SPIR-V values that stand for a value of the source type `ty`.
    pub fn convert_type(&mut self, ty: Type) -> Result<Types, NoMatch> {
        self.inner.convert_type(ty).map(Types::from_slice)
    }

    /// The SPIR-V values that stand for `old`, if its definition has been converted.
    pub fn mapped(&self, old: Value) -> Option<&[Value]> {
        self.inner.mapped(old)
    }

    /// Commits, and runs `body`, which must give a value to each result of the op.
    #[inline]
    pub fn emit(self, body: impl for<'e> FnOnce(Emitter<'e>)) -> Outcome {
        let mut rw = self.commit();
        Emitter::over(&mut rw, body);
        Ok(rw.done())
    }

    /// Lowers an op with `N` operands and one result, on scalars or on vectors of any shape. `compute` gets a few
    /// lanes of each operand at a time; a scalar operand goes with every one of them.
    #[inline]
    pub fn elementwise<const N: usize>(self, compute: impl for<'e> Fn([Num<'e>; N]) -> Num<'e>) -> Outcome {
        self.elementwise_many(|operands| [compute(operands)])
    }

    /// [`elementwise`](Self::elementwise), for an op with `R` results.
    #[inline]
    pub fn elementwise_many<const N: usize, const R: usize>(
        self,
        compute: impl for<'e> Fn([Num<'e>; N]) -> [Num<'e>; R],
    ) -> Outcome {
        self.each_chunk(&compute)
    }

    /// All patterns with as many operands and results share this, so that it stays in the processor's cache.
    #[inline(never)]
    fn each_chunk<const N: usize, const R: usize>(
        self,
        compute: &dyn for<'e> Fn([Num<'e>; N]) -> [Num<'e>; R],
    ) -> Outcome {
        let op = self.inner.op();
        let (Ok(operands), Some(results)) =
            (<[Value; N]>::try_from(self.operands(op)), self.results(op).to_array::<R>())
        else {
            return Err(format!("its pattern needs {N} operands and {R} results").into());
        };
        let is_scalar = |&value: &Value| self.profile().common_scalar(self.type_of(value)).is_some();
        let are_scalars = operands.iter().all(is_scalar) && results.iter().all(is_scalar);
        let count = if are_scalars { 1 } else { self.common_count(&operands, &results)? };
        self.emit(|e| {
            if count == 1 {
                let computed = compute(operands.map(|operand| e.num(operand)));
                return (0..R).for_each(|index| e.set_num(results[index], computed[index]));
            }
            let operands = operands.map(|operand| e.chunks(operand));
            let mut computed: [Nums; R] = std::array::from_fn(|_| Nums::new());
            for chunk in 0..count {
                let nums = compute(operands.each_ref().map(|all| all[chunk % all.len()]));
                computed.iter_mut().zip(nums).for_each(|(all, num)| all.push(num));
            }
            results.into_iter().zip(computed).for_each(|(result, nums)| e.set(result, nums));
        })
    }

    /// How many chunks the values have that have more than one, or else 1.
    fn common_count(&self, operands: &[Value], results: &[Value]) -> Result<usize, NoMatch> {
        let mut count = 1;
        for &value in operands.iter().chain(results) {
            match self.chunks(self.type_of(value))?.count() {
                1 => {}
                own if count == 1 || own == count => count = own,
                _ => return Err("its operands and results differ in shape".into()),
            }
        }
        Ok(count)
    }

    /// Commits, for a pattern that moves regions or [substitutes](Rewriter::substitute) other source ops.
    #[inline]
    pub fn commit(self) -> Rewriter<'a> {
        self.inner.commit()
    }

    #[inline]
    pub(crate) fn consumer(&self) -> &'static Consumer {
        self.profile().consumer
    }

    #[inline]
    pub(crate) fn lowering(&self) -> &Lowering {
        self.inner.converter()
    }

    #[inline]
    pub(crate) fn profile(&self) -> &Profile {
        &self.lowering().profile
    }
}

impl Deref for Matcher<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.inner
    }
}
