//! What goes into a run and comes out of it.

mod array;
mod binding;
mod npy;
mod number;

use std::str::FromStr;

pub use array::{Array, Item};
pub(crate) use binding::{Binder, Bound, read_back};
pub use npy::NpyError;
pub use number::Number;
pub(crate) use number::Shown;

/// What is passed for one parameter of the entry.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// A scalar as text, such as `-7`, `0xff`, `2.5e3`, `nan` or `true`. The lanes of a vector, or the parts of a complex
    /// number, have commas between them.
    Literal(String),
    /// The elements of a memref, whose shape gives the dynamic sizes. It may also be a scalar or a vector.
    Array(Array),
    /// The bytes of a buffer or a scalar, as the kernel interface lays them out.
    Bytes(Vec<u8>),
    /// Elements that are made up. The shape may be left out if the type states it.
    Generated(Pattern, Option<Vec<usize>>),
}

/// A way to make up elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// All are zero.
    Zeros,
    /// 0, 1, 2 and so on, in row-major order.
    Iota,
    /// Floats from -1 to 1, and integers from 0 to 255, wrapped to their width. They depend only on the seed and on the
    /// argument's position.
    Random,
}

/// A shape that is not sizes with an `x` between them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is no shape; write one as in `random:4x8`")]
pub struct ShapeError(String);

impl FromStr for Argument {
    type Err = ShapeError;

    /// Reads `zeros`, `iota` or `random`, perhaps with a shape as in `random:4x8`. Anything else is a literal.
    fn from_str(text: &str) -> Result<Self, ShapeError> {
        let (name, shape) = text.split_once(':').map_or((text, None), |(name, shape)| (name, Some(shape)));
        let pattern = match name {
            "zeros" => Pattern::Zeros,
            "iota" => Pattern::Iota,
            "random" => Pattern::Random,
            _ => return Ok(Self::Literal(text.into())),
        };
        let sizes = |shape: &str| {
            shape.split('x').map(str::parse).collect::<Result<_, _>>().map_err(|_| ShapeError(shape.into()))
        };
        Ok(Self::Generated(pattern, shape.map(sizes).transpose()?))
    }
}

impl From<Array> for Argument {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl<T: Item> From<T> for Argument {
    fn from(scalar: T) -> Self {
        Self::Array(Array::of_scalar(scalar))
    }
}

impl<T: Item> From<&[T]> for Argument {
    fn from(items: &[T]) -> Self {
        Self::Array(Array::from(items))
    }
}

/// A memref argument as a run has left it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Its elements.
    pub array: Array,
    /// Its whole buffer, if it was given as [bytes](Argument::Bytes).
    pub bytes: Option<Vec<u8>>,
}
