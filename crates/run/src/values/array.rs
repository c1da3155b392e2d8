//! Arrays of numbers.

use std::fmt;

use spvlower::dialects::eval::NumberType;
use spvlower::ir::FloatKind;

use super::{Number, Shown};
use crate::reference::print::rows_starting_at;
use crate::reference::types::Scalar;

/// Numbers of one type, in a shape. It displays as nested lists.
///
/// ```
/// let array = spvlower_run::Array::from(&[1, 2, 3, 4, 5, 6][..]).reshaped(&[2, 3]).unwrap();
/// assert_eq!(array.to_string(), "[[1, 2, 3],\n [4, 5, 6]]");
/// assert_eq!(array.to_vec::<i32>(), Some(vec![1, 2, 3, 4, 5, 6]));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub(crate) scalar: Scalar,
    pub(crate) is_complex: bool,
    pub(crate) shape: Vec<usize>,
    /// In row-major order, with two for each complex number.
    pub(crate) scalars: Vec<u64>,
}

mod sealed {
    pub trait Sealed: Copy {
        const TYPE: super::NumberType;
        const IS_UNSIGNED: bool;
        fn into_bits(self) -> u64;
        fn of_bits(bits: u64) -> Self;
    }
}

/// A Rust type that an [`Array`] can be made of. Any other type travels as the smallest unsigned integer that holds its bits.
pub trait Item: sealed::Sealed {}

macro_rules! items {
    ($($ty:ty: $number:expr, $is_unsigned:literal, $into:expr, $of:expr;)*) => {$(
        impl Item for $ty {}

        impl sealed::Sealed for $ty {
            const TYPE: NumberType = $number;
            const IS_UNSIGNED: bool = $is_unsigned;

            fn into_bits(self) -> u64 {
                Self::TYPE.wrap($into(self))
            }

            fn of_bits(bits: u64) -> Self {
                $of(bits)
            }
        }
    )*};
    ($($ty:ident $is_unsigned:literal,)*) => {
        items! { $($ty: NumberType::Int(<$ty>::BITS), $is_unsigned, |x| x as u64, |bits| bits as $ty;)* }
    };
}

items! { i8 false, i16 false, i32 false, i64 false, u8 true, u16 true, u32 true, u64 true, }
items! {
    bool: NumberType::Int(1), false, u64::from, |bits| bits != 0;
    f32: NumberType::Float(FloatKind::F32), false, |x: f32| x.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64: NumberType::Float(FloatKind::F64), false, f64::to_bits, f64::from_bits;
}

impl<T: Item> From<&[T]> for Array {
    fn from(items: &[T]) -> Self {
        let scalar = Scalar { is_unsigned: T::IS_UNSIGNED, ..Scalar::new(T::TYPE) };
        Self {
            scalar,
            is_complex: false,
            shape: vec![items.len()],
            scalars: items.iter().map(|item| item.into_bits()).collect(),
        }
    }
}

impl Array {
    pub(super) fn of_scalar<T: Item>(item: T) -> Self {
        Self { shape: Vec::new(), ..Self::from(&[item][..]) }
    }

    /// The same items in another shape, if that has as many.
    pub fn reshaped(self, shape: &[usize]) -> Option<Self> {
        let count = |shape: &[usize]| shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        (count(shape) == count(&self.shape)).then(|| Self { shape: shape.into(), ..self })
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its numbers, or of their parts if they are complex.
    pub fn number_type(&self) -> NumberType {
        self.scalar.number
    }

    /// Its numbers in row-major order. A complex one gives its real part and then its imaginary one.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = Number> + '_ {
        self.scalars.iter().map(|&bits| Number::from_bits(self.scalar.number, bits))
    }

    /// Its [numbers](Self::numbers) as `T`s, if they have that type. Integers may differ in signedness.
    pub fn to_vec<T: Item>(&self) -> Option<Vec<T>> {
        (self.scalar.number == T::TYPE).then(|| self.scalars.iter().map(|&bits| T::of_bits(bits)).collect())
    }

    /// Its shape and its type, as in `4x8xf32`.
    pub(super) fn type_name(&self) -> String {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        match (self.is_complex, self.scalar.is_unsigned) {
            (true, _) => format!("{sizes}complex<{}>", self.scalar.number),
            (_, true) => format!("{sizes}u{}", self.scalar.number),
            _ => format!("{sizes}{}", self.scalar.number),
        }
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = self.shape.len();
        if self.scalars.is_empty() {
            return f.write_str("[]");
        }
        for (place, item) in self.scalars.chunks(1 + usize::from(self.is_complex)).enumerate() {
            match rows_starting_at(place, &self.shape) {
                opened if place == 0 => write!(f, "{:[<opened$}", "")?,
                0 => f.write_str(", ")?,
                opened => write!(f, "{0:]<opened$},\n{0:indent$}{0:[<opened$}", "", indent = rank - opened)?,
            }
            match *item {
                [re, im] => write!(f, "({}, {})", Shown(self.scalar, re), Shown(self.scalar, im))?,
                _ => write!(f, "{}", Shown(self.scalar, item[0]))?,
            }
        }
        write!(f, "{:]<rank$}", "")
    }
}
