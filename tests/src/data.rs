//! The arguments of a launch and the buffers that it leaves, as typed values.

use std::fmt::Debug;
use std::time::Duration;

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

/// A Rust type that a buffer can hold.
pub trait Element: Copy + Debug + Default {
    /// Appends its little-endian bytes.
    fn write(self, bytes: &mut Vec<u8>);
    /// Reads it from exactly its own bytes.
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("the bytes of one element"))
            }
        }
    )*};
}

elements!(u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);

impl Element for bool {
    fn write(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }

    fn read(bytes: &[u8]) -> Self {
        assert!(bytes[0] <= 1, "an i1 is stored as 0 or 1, not as {}", bytes[0]);
        bytes[0] == 1
    }
}

/// One argument of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arg {
    pub(crate) kind: Kind,
    /// Little-endian and unpadded. An index has 8.
    #[serde(skip)]
    pub(crate) bytes: Vec<u8>,
    /// The descriptor set and binding, where they are not 0 and the argument's position.
    pub(crate) binding: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Buffer,
    Scalar,
    Index,
    Dynamic,
}

impl Arg {
    fn new<T: Element>(kind: Kind, values: &[T]) -> Self {
        let mut bytes = Vec::with_capacity(size_of_val(values));
        values.iter().for_each(|value| value.write(&mut bytes));
        Self { kind, bytes, binding: None }
    }

    /// A memref that holds `values`. Pack i2 and i4 into `u8`s.
    pub fn buffer<T: Element>(values: &[T]) -> Self {
        Self::new(Kind::Buffer, values)
    }

    /// A memref of `count` zeros.
    pub fn zeros<T: Element>(count: usize) -> Self {
        Self::buffer(&vec![0u8; count * size_of::<T>()])
    }

    /// A scalar.
    pub fn scalar<T: Element>(value: T) -> Self {
        Self::new(Kind::Scalar, &[value])
    }

    /// A vector with these lanes.
    pub fn vector<T: Element>(lanes: &[T]) -> Self {
        Self::new(Kind::Scalar, lanes)
    }

    /// An `index`, as wide as the target has it.
    pub fn index(value: i64) -> Self {
        Self::new(Kind::Index, &[value])
    }

    /// A dynamic size, offset or stride. These come after the kernel's own arguments.
    pub fn dynamic(value: i64) -> Self {
        Self::new(Kind::Dynamic, &[value])
    }

    /// Binds it where `spirv.interface_var_abi` asks, on Vulkan. Only words with no reflection need that.
    #[must_use]
    pub fn at(self, set: u32, binding: u32) -> Self {
        Self { binding: Some((set, binding)), ..self }
    }
}

/// What a launch left in its arguments.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) buffers: Vec<Vec<u8>>,
    /// The kernel's time on the device: the least of the repeats.
    pub time: Duration,
}

impl Output {
    /// The elements of argument `index`.
    pub fn get<T: Element>(&self, index: usize) -> Vec<T> {
        self.buffers[index].chunks_exact(size_of::<T>()).map(T::read).collect()
    }
}
