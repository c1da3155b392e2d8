//! Float formats, whose values are all carried as `f64`s, and distances in their ULP.

use crate::{Arg, Output, bf16, f16};

/// A float type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `f16`
    F16,
    /// `bf16`
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

impl Format {
    /// Its name in MLIR.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The bits of its fraction, and its greatest exponent.
    pub fn layout(self) -> (i32, i32) {
        match self {
            Self::F16 => (10, 15),
            Self::BF16 => (7, 127),
            Self::F32 => (23, 127),
            Self::F64 => (52, 1023),
        }
    }

    /// The least normal number.
    pub fn min_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.layout().1)
    }

    /// The greatest finite number.
    pub fn max(self) -> f64 {
        let (fraction, exponent) = self.layout();
        libm::ldexp(2.0 - libm::ldexp(1.0, -fraction), exponent)
    }

    /// The nearest number that it holds.
    pub fn round(self, x: f64) -> f64 {
        match self {
            Self::F16 => f16::from_f64(x).into(),
            Self::BF16 => bf16::from_f64(x).into(),
            Self::F32 => (x as f32).into(),
            Self::F64 => x,
        }
    }

    /// The spacing of its numbers at `x`.
    pub fn ulp(self, x: f64) -> f64 {
        let (fraction, exponent) = self.layout();
        libm::ldexp(1.0, libm::ilogb(x).clamp(1 - exponent, exponent) - fraction)
    }

    /// How far `got` is from `exact`, in ULP. Infinity stands one step past the greatest number, as in OpenCL's
    /// specification, and a subnormal result may be flushed.
    pub fn error(self, got: f64, exact: f64) -> f64 {
        if got == exact || (got.is_nan() && exact.is_nan()) {
            return 0.0;
        }
        if got.is_nan() || exact.is_nan() {
            return f64::INFINITY;
        }
        if got == 0.0 {
            return (exact.abs() - self.min_normal()).max(0.0) / self.ulp(exact);
        }
        // Halved, so that the step past the greatest f64 is finite.
        let limit = libm::ldexp(1.0, self.layout().1);
        let half = |x: f64| (x / 2.0).clamp(-limit, limit);
        let distance = if exact.abs() < 1.0 { got - exact } else { 2.0 * (half(got) - half(exact)) };
        distance.abs() / self.ulp(exact)
    }

    /// A buffer of these values.
    pub fn buffer(self, values: &[f64]) -> Arg {
        let all = values.iter().copied();
        match self {
            Self::F16 => Arg::buffer(&all.map(f16::from_f64).collect::<Vec<_>>()),
            Self::BF16 => Arg::buffer(&all.map(bf16::from_f64).collect::<Vec<_>>()),
            Self::F32 => Arg::buffer(&all.map(|x| x as f32).collect::<Vec<_>>()),
            Self::F64 => Arg::buffer(values),
        }
    }

    /// The values that a launch left in argument `index`.
    pub fn read(self, output: &Output, index: usize) -> Vec<f64> {
        match self {
            Self::F16 => output.get::<f16>(index).into_iter().map(f64::from).collect(),
            Self::BF16 => output.get::<bf16>(index).into_iter().map(f64::from).collect(),
            Self::F32 => output.get::<f32>(index).into_iter().map(f64::from).collect(),
            Self::F64 => output.get(index),
        }
    }
}
