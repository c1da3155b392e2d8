//! What one op must deliver: its tier, and the special cases that its `fastmath` flags leave to it.

use smallvec::SmallVec;
use spvlower_dialects::arith::FastMath;
use spvlower_ir::{Op, Type};

use crate::emit::{IntoNum, Matcher, Num, Nums, Strictness};
use crate::profile::MathTier;

#[derive(Clone, Copy)]
pub(super) struct Accuracy {
    pub tier: MathTier,
    pub is_opencl: bool,
    pub flags: FastMath,
}

impl Accuracy {
    pub fn of(op: Op, m: &Matcher<'_>) -> Self {
        let flags = FastMath::of(m, op);
        let ty = m.type_of(m.operands(op)[0]);
        let tier = match m.element_type(ty).unwrap_or(ty) {
            Type::F64 => MathTier::Precise,
            _ if flags.contains(FastMath::AFN) => MathTier::Fast,
            _ => m.math_tier(),
        };
        Self { tier, is_opencl: m.consumer().has_opencl_std(), flags }
    }

    pub fn keeps_nan(self) -> bool {
        !self.flags.contains(FastMath::NNAN)
    }

    pub fn keeps_infinity(self) -> bool {
        !self.flags.contains(FastMath::NINF)
    }

    pub fn keeps_zero_sign(self) -> bool {
        !self.flags.contains(FastMath::NSZ)
    }

    /// Whether GLSL.std.450's instructions may be left to handle NaN, infinity and the sign of zero.
    pub fn trusts_instructions(self) -> bool {
        self.is_opencl || self.tier != MathTier::Precise
    }

    /// `usual`, or NaN where `condition` holds.
    pub fn nan_where<'e>(self, condition: Num<'e>, usual: Num<'e>) -> Num<'e> {
        if self.keeps_nan() { condition.select(f64::NAN, usual) } else { usual }
    }

    /// `usual`, or `special` where `condition` holds, which it does only for an infinite operand or result.
    pub fn at_infinity<'e>(self, condition: Num<'e>, special: impl IntoNum<'e>, usual: Num<'e>) -> Num<'e> {
        if self.keeps_infinity() { condition.select(special, usual) } else { usual }
    }

    /// Calls, for each lane, a function of scalars that the module has once for each accuracy.
    pub fn call<'e, const N: usize, const R: usize>(
        self,
        name: &'static str,
        arguments: [Num<'e>; N],
        body: impl Fn([Num<'e>; N]) -> [Num<'e>; R],
    ) -> [Num<'e>; R] {
        let e = arguments[0].emitter();
        let variant =
            (self.tier as u8) << 2 | u8::from(self.keeps_nan()) << 1 | u8::from(self.keeps_infinity());
        let body = |parameters| e.with_strictness(Strictness::of(self.tier), || body(parameters));
        let call = |lane| e.routine_variant(name, variant, arguments.map(|each| each.lane(lane)), body);
        let lanes: SmallVec<[_; 4]> = (0..arguments[0].lanes()).map(call).collect();
        std::array::from_fn(|result| e.vector(&lanes.iter().map(|lane| lane[result]).collect::<Nums>()))
    }
}
