//! Single numbers, and their text.

use std::fmt;

use spvlower::dialects::eval::NumberType;
use spvlower::ir::{FloatKind, zero_extend};

use crate::reference::floats::{decode, nearest};
use crate::reference::types::Scalar;

/// An integer or a float, of any width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer or an `index`, sign-extended. So `true` is -1.
    Int(i64),
    /// A float.
    Float(f64),
}

impl Number {
    /// The number as a float.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    /// The number as an integer. A float is rounded toward zero, and saturates.
    pub fn as_i64(self) -> i64 {
        match self {
            Self::Int(number) => number,
            Self::Float(number) => number as i64,
        }
    }

    pub(crate) fn from_bits(ty: NumberType, bits: u64) -> Self {
        match ty {
            NumberType::Int(_) => Self::Int(bits as i64),
            NumberType::Float(kind) => Self::Float(decode(kind, bits)),
        }
    }

    /// The number wrapped or rounded to `ty`.
    pub(crate) fn to_bits(self, ty: NumberType) -> u64 {
        match ty {
            NumberType::Int(_) => ty.wrap(self.as_i64() as u64),
            NumberType::Float(kind) => nearest(kind, self.as_f64()),
        }
    }
}

/// The number of type `ty` that `text` spells. An integer may be signed or unsigned, but must fit.
pub(super) fn parse(text: &str, ty: NumberType) -> Option<u64> {
    let NumberType::Int(width) = ty else {
        // An `f32` is read as one, so that it is rounded only once.
        let value = if ty == NumberType::Float(FloatKind::F32) {
            text.parse::<f32>().ok()?.into()
        } else {
            text.parse().ok()?
        };
        return Some(Number::Float(value).to_bits(ty));
    };
    let number: i128 = match (text, text.strip_prefix("0x")) {
        ("true" | "True", _) if width == 1 => 1,
        ("false" | "False", _) if width == 1 => 0,
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?.into(),
        _ => text.parse().ok()?,
    };
    (-1 << (width - 1)..1 << width).contains(&number).then(|| ty.wrap(number as u64))
}

/// Shows a scalar by its bits. A float gets the fewest digits that tell it from its neighbours.
pub(crate) struct Shown(pub Scalar, pub u64);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(scalar, bits) = *self;
        match scalar.number {
            NumberType::Int(1) => write!(f, "{}", bits & 1 == 1),
            NumberType::Int(width) if scalar.is_unsigned => write!(f, "{}", zero_extend(bits as i64, width)),
            NumberType::Int(_) => write!(f, "{}", scalar.number.wrap(bits) as i64),
            NumberType::Float(FloatKind::F64) => write!(f, "{:?}", f64::from_bits(bits)),
            NumberType::Float(FloatKind::F32) => write!(f, "{:?}", f32::from_bits(bits as u32)),
            NumberType::Float(kind) => {
                let value = kind.decode(bits);
                // Whole numbers are clearer as they are.
                let digits = (0..9).filter(|_| value.fract() != 0.0);
                let mut roundings = digits.filter_map(|digits| format!("{value:.digits$e}").parse().ok());
                let shortest = roundings.find(|&short: &f64| kind.decode(kind.encode(short)) == value);
                write!(f, "{:?}", shortest.unwrap_or(value) as f32)
            }
        }
    }
}
