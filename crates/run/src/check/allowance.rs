//! How far the project's promises let a device's float ops stray.

use spvlower::dialects::arith::FastMath;
use spvlower::dialects::eval::FloatOp;
use spvlower::ir::FloatKind;
use spvlower::spirv::Capability;
use spvlower::{MathTier, Target};

use super::span::{Span, least_normal, ulp};
use crate::reference::floats::{Elementary, FloatFunction, FloatStep};

/// The default tier's relative error of 2^-11, in units of the last place of an `f32`.
const DEFAULT_ULPS: f64 = 8192.0;
/// The bound on a function of floats that are narrower than `f32`.
const NARROW_ULPS: f64 = 2.0;
const QUOTIENT_ULPS: f64 = 2.5;
/// The error of the reference's own functions of `f64`.
const OWN_ULPS: f64 = 2.0;
/// Vulkan's absolute bounds: on the sine and its kin, and on the logarithms near 1.
const TRIGONOMETRIC_ERROR: f64 = 1.0 / (1 << 11) as f64;
const LOGARITHM_ERROR: f64 = 1.0 / (1 << 21) as f64;
/// The greatest operand for which the fast tier is held to anything. Beyond it, its short sequences cancel or overflow.
const FAST_REACH: f64 = 16.0;

/// What a target and a tier promise.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    tier: MathTier,
    is_vulkan: bool,
    keeps_specials: bool,
    has_f16: bool,
    rounds_to_nearest: bool,
}

/// The error of one op: the greater of so many units in the last place of a float of `kind`, and `floor`; and then `excess`.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    ulps: f64,
    kind: FloatKind,
    floor: f64,
    excess: f64,
}

impl Tolerance {
    pub fn at(self, value: f64) -> f64 {
        (self.ulps * ulp(self.kind, value)).max(self.floor) + self.excess
    }
}

/// How good the result of an op is.
pub(super) enum Accuracy {
    /// Exact, or rounded to nearest.
    Correct,
    Within(Tolerance),
    Unpromised,
}

impl Allowance {
    pub fn new(target: &Target, tier: MathTier) -> Self {
        let is_vulkan = !target.is_kernel();
        Self {
            tier,
            is_vulkan,
            keeps_specials: !is_vulkan || target.has(Capability::SignedZeroInfNanPreserve),
            has_f16: target.has(Capability::Float16),
            rounds_to_nearest: !is_vulkan || target.has(Capability::RoundingModeRTE),
        }
    }

    /// The flags of an op, with those that the tier or the target implies.
    #[inline]
    pub(super) fn flags(&self, stated: FastMath) -> FastMath {
        let liberties = FastMath::REASSOC | FastMath::CONTRACT | FastMath::ARCP | FastMath::AFN;
        let flags = if self.tier == MathTier::Fast { stated | liberties } else { stated };
        if self.keeps_specials { flags } else { flags | FastMath::NNAN | FastMath::NSZ }
    }

    /// Whether an op with these flags may be wrong about an infinity. Any device can pick one, or change its sign.
    #[inline]
    pub(super) fn loses_infinity(&self, flags: FastMath, computes: bool) -> bool {
        flags.contains(FastMath::NINF) || (computes && !self.keeps_specials)
    }

    /// Whether a product may be fused with a sum, or an `fma` taken apart.
    #[inline]
    pub(super) fn may_contract(&self, kind: FloatKind, flags: FastMath) -> bool {
        flags.contains(FastMath::CONTRACT) || (self.tier != MathTier::Precise && kind != FloatKind::F64)
    }

    /// Whether the device computes in `kind` itself. Other floats are computed in `f32`, and rounded after each op.
    #[inline]
    pub(super) fn is_native(&self, kind: FloatKind) -> bool {
        matches!(kind, FloatKind::F32 | FloatKind::F64) || (kind == FloatKind::F16 && self.has_f16)
    }

    /// Whether an integer may be converted to either neighbour.
    pub(super) fn converts_loosely(&self, kind: FloatKind) -> bool {
        !self.rounds_to_nearest && kind.width() >= 32
    }

    pub(super) fn is_fast(&self) -> bool {
        self.tier == MathTier::Fast
    }

    fn tier_of(&self, kind: FloatKind, flags: FastMath) -> MathTier {
        match kind {
            FloatKind::F64 => MathTier::Precise,
            _ if flags.contains(FastMath::AFN) => MathTier::Fast,
            _ => self.tier,
        }
    }

    /// The tolerance of `steps` approximations, each as good as `function`.
    pub(super) fn of_function(
        &self,
        function: Elementary,
        kind: FloatKind,
        flags: FastMath,
        steps: f64,
    ) -> Tolerance {
        let tier = self.tier_of(kind, flags);
        let ulps = match kind {
            FloatKind::F64 => precise_ulps(function) * steps + OWN_ULPS,
            FloatKind::F32 if tier == MathTier::Precise => precise_ulps(function) * steps,
            FloatKind::F32 => DEFAULT_ULPS * steps,
            _ => NARROW_ULPS * steps,
        };
        Tolerance {
            ulps,
            kind,
            floor: if tier == MathTier::Fast { TRIGONOMETRIC_ERROR } else { 0.0 },
            excess: 0.0,
        }
    }

    /// `step` has its implied flags. `x` and `y` are its first operands.
    #[inline]
    pub(super) fn accuracy(&self, step: FloatStep, x: Span, y: Span) -> Accuracy {
        match step.function {
            FloatFunction::Arith(FloatOp::Div) => self.of_quotient(step, y),
            // A remainder jumps wherever the quotient passes a whole number.
            FloatFunction::Arith(FloatOp::Rem) if !(x.is_point() && y.is_point()) => {
                let quotients = [x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high];
                let [least, greatest] =
                    [f64::min, f64::max].map(|pick| quotients.into_iter().fold(quotients[0], pick));
                let is_steady = least.next_down().trunc() == greatest.next_up().trunc();
                if is_steady && !step.flags.contains(FastMath::AFN) {
                    Accuracy::Correct
                } else {
                    Accuracy::Unpromised
                }
            }
            FloatFunction::Arith(FloatOp::Rem) if step.flags.contains(FastMath::AFN) => Accuracy::Unpromised,
            FloatFunction::Elementary(function) => self.of_elementary(function, step, x, y),
            _ => Accuracy::Correct,
        }
    }

    fn of_quotient(&self, step: FloatStep, divisor: Span) -> Accuracy {
        let kind = if self.is_native(step.kind) { step.kind } else { FloatKind::F32 };
        let is_bare = step.flags.contains(FastMath::ARCP) || step.flags.contains(FastMath::AFN);
        // A device may multiply by the reciprocal, which for so great a divisor is subnormal.
        let is_huge = divisor.is_finite() && divisor.magnitude() * least_normal(kind) > 1.0;
        if is_huge && (is_bare || (self.is_vulkan && self.tier_of(kind, step.flags) != MathTier::Precise)) {
            return Accuracy::Unpromised;
        }
        // Vulkan's own quotient of `f64`s need be no better than one of `f32`s.
        let coarseness =
            if is_bare && self.is_vulkan && kind == FloatKind::F64 { f64::from(1 << 29) } else { 1.0 };
        Accuracy::Within(Tolerance { ulps: QUOTIENT_ULPS * coarseness, kind, floor: 0.0, excess: 0.0 })
    }

    fn of_elementary(&self, function: Elementary, step: FloatStep, x: Span, y: Span) -> Accuracy {
        use Elementary::*;
        let mut tolerance = self.of_function(function, step.kind, step.flags, 1.0);
        let tier = self.tier_of(step.kind, step.flags);
        let (floor, reach) = match function {
            _ if tier == MathTier::Precise || (tier == MathTier::Default && !self.is_vulkan) => {
                (0.0, f64::INFINITY)
            }
            Sin | Cos => (TRIGONOMETRIC_ERROR, 100.0),
            Tan => (TRIGONOMETRIC_ERROR, 1.5),
            Log | Log2 | Log10 => (LOGARITHM_ERROR, f64::INFINITY),
            Sqrt | Rsqrt | Exp | Exp2 => (0.0, f64::INFINITY),
            _ if tier == MathTier::Fast => (0.0, FAST_REACH),
            _ => (0.0, f64::INFINITY),
        };
        tolerance.floor =
            if matches!(function, Sqrt | Rsqrt | Exp | Exp2) { 0.0 } else { tolerance.floor.max(floor) };
        // These have extremes, or poles, that the ends of a span do not show.
        let width = if x.is_point() { 0.0 } else { x.high - x.low };
        match function {
            _ if x.magnitude().max(y.magnitude()) > reach => Accuracy::Unpromised,
            Sin | Cos if width > 0.0 => {
                Accuracy::Within(Tolerance { excess: width * width / 8.0, ..tolerance })
            }
            Tan if width > 1.0 || libm::tan(x.low) > libm::tan(x.high) => Accuracy::Unpromised,
            PowF if x.low < 0.0 && y.low != y.high => Accuracy::Unpromised,
            _ => Accuracy::Within(tolerance),
        }
    }
}

/// The bounds of OpenCL's full profile.
fn precise_ulps(function: Elementary) -> f64 {
    use Elementary::*;
    match function {
        Rsqrt | Cbrt | Log1p => 2.0,
        Sqrt | Exp | Exp2 | ExpM1 | Log | Log2 | Log10 => 3.0,
        Sin | Cos | Asin | Acos | Sinh | Cosh | Asinh | Acosh => 4.0,
        Tan | Atan | Tanh | Atanh => 5.0,
        Atan2 => 6.0,
        PowF | Erf | Erfc => 16.0,
    }
}
