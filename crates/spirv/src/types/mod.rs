//! SPIR-V's types. Scalars and vectors are the built-in ones; each of the others has a view here.
//!
//! A view's `of` reads a type, and its `intern` makes one.

mod composite;
mod structure;

use spvlower_ir::def::{AttrValue, TypeDef};
use spvlower_ir::{Attr, AttrKind, Attrs, Ints, Module, Params, Type};

pub use composite::{byte_size, element, element_count};
pub(crate) use composite::{descend, is_plain, needs_block, nests, pointee, storage_class};
pub(crate) use structure::STRUCT;
pub use structure::{Member, Struct};

use crate::syntax::types as syntax;
use crate::*;

/// A field of a view, which is one parameter of the type.
trait Parameter: Sized {
    fn read(m: &Module, attr: Attr) -> Option<Self>;
    fn write(self, m: &mut Module) -> Attr;
}

macro_rules! parameters {
    (attributes: $($value:ty),*; enumerations: $($case:ty),*) => {
        $(impl Parameter for $value {
            fn read(m: &Module, attr: Attr) -> Option<Self> {
                Self::from_attr(m, attr)
            }

            fn write(self, m: &mut Module) -> Attr {
                self.into_attr(m)
            }
        })*

        $(impl Parameter for $case {
            fn read(m: &Module, attr: Attr) -> Option<Self> {
                Self::from_u32(m.read_attr(attr)?)
            }

            fn write(self, m: &mut Module) -> Attr {
                m.to_attr(self as u32)
            }
        })*
    };
}

parameters! {
    attributes: Type, u32, bool, Ints, Params, Attrs;
    enumerations: StorageClass, Scope, CooperativeMatrixUse, Dim, ImageFormat, Opcode
}

impl<T: Parameter> Parameter for Option<T> {
    fn read(m: &Module, attr: Attr) -> Option<Self> {
        Some(T::read(m, attr))
    }

    fn write(self, m: &mut Module) -> Attr {
        match self {
            Some(value) => value.write(m),
            None => m.intern_attr(AttrKind::Unit),
        }
    }
}

macro_rules! views {
    ($(
        $(#[$meta:meta])*
        $view:ident = $def:ident $name:literal, $parse:ident, $print:ident {
            $($(#[$field_meta:meta])* $field:ident: $ty:ty,)*
        }
    )*) => {
        $(
            pub(crate) static $def: TypeDef = TypeDef { name: $name, parse: syntax::$parse, print: syntax::$print };

            $(#[$meta])*
            #[derive(Clone, Debug, PartialEq, Eq)]
            pub struct $view {
                $($(#[$field_meta])* pub $field: $ty,)*
            }

            impl $view {
                /// The parts of `ty`, if it is such a type.
                #[inline]
                pub fn of(m: &Module, ty: Type) -> Option<Self> {
                    let &[$($field),*] = m.type_params(ty, &$def)? else { return None };
                    Some(Self { $($field: Parameter::read(m, $field)?),* })
                }

                /// The type with these parts.
                pub fn intern(self, m: &mut Module) -> Type {
                    let parameters = [$(self.$field.write(m)),*];
                    m.dialect_type(&$def, &parameters)
                }
            }
        )*

        pub(crate) static ALL: &[&TypeDef] = &[&STRUCT, $(&$def),*];
    };
}

views! {
    /// `!spirv.ptr<f32, StorageBuffer>`
    #[derive(Copy)]
    Pointer = POINTER "spirv.ptr", parse_pointer, print_pointer {
        /// What it points to.
        pointee: Type,
        /// Where that is.
        class: StorageClass,
    }

    /// `!spirv.array<4 x f32, stride=4>`
    #[derive(Copy)]
    Array = ARRAY "spirv.array", parse_array, print_array {
        /// The type of each element.
        element: Type,
        /// The number of elements, at least 1.
        length: u32,
        /// The bytes from one element to the next, in an explicit layout.
        stride: Option<u32>,
    }

    /// `!spirv.rtarray<f32, stride=4>`
    #[derive(Copy)]
    RuntimeArray = RUNTIME_ARRAY "spirv.rtarray", parse_runtime_array, print_runtime_array {
        /// The type of each element.
        element: Type,
        /// The bytes from one element to the next, in an explicit layout.
        stride: Option<u32>,
    }

    /// `!spirv.matrix<4 x vector<3xf32>>`
    #[derive(Copy)]
    Matrix = MATRIX "spirv.matrix", parse_matrix, print_matrix {
        /// The type of each column: a vector of floats.
        column: Type,
        /// The number of columns.
        columns: u32,
    }

    /// `!spirv.coopmatrix<16x8xf16, Subgroup, MatrixA>`
    #[derive(Copy)]
    CooperativeMatrix = COOPERATIVE_MATRIX "spirv.coopmatrix", parse_cooperative_matrix, print_cooperative_matrix {
        /// The type of each element.
        element: Type,
        /// The number of rows.
        rows: u32,
        /// The number of columns.
        columns: u32,
        /// The invocations that share it.
        scope: Scope,
        /// Its place in a multiplication.
        usage: CooperativeMatrixUse,
    }

    /// `!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>`
    #[derive(Copy)]
    Image = IMAGE "spirv.image", parse_image, print_image {
        /// The type of each component of a texel.
        element: Type,
        /// Its dimensionality.
        dim: Dim,
        /// 1 for a depth image, 0 for another, 2 if that is unknown.
        depth: u32,
        /// Whether it has layers.
        arrayed: bool,
        /// Whether a texel has several samples.
        multisampled: bool,
        /// 1 if it is used with a sampler, 2 if without, 0 if that is unknown.
        sampled: u32,
        /// The format of its texels.
        format: ImageFormat,
    }

    /// `!spirv.sampled_image<!spirv.image<...>>`
    #[derive(Copy)]
    SampledImage = SAMPLED_IMAGE "spirv.sampled_image", parse_sampled_image, print_sampled_image {
        /// The type of the image.
        image: Type,
    }

    /// `!spirv.arm.tensor<2x?xi8>`
    Tensor = TENSOR "spirv.arm.tensor", parse_tensor, print_tensor {
        /// The type of each element.
        element: Type,
        /// The sizes, all known or all [`DYNAMIC`](spvlower_ir::DYNAMIC); none if the rank is unknown.
        shape: Option<Ints>,
    }

    /// Any type that no other view can hold, as the instruction that declares it. In text it is a stand-in:
    /// `!spirv.struct<(i1), UserTypeGOOGLE={instruction = "TypeSampler"}>`.
    Opaque = OPAQUE "spirv.struct", parse_struct, print_opaque {
        /// The instruction.
        opcode: Opcode,
        /// Its operands in wire order. An id is a type, a constant or a symbol.
        operands: Params,
        /// Its decorations and its name, as an op would hold them.
        decorations: Attrs,
    }
}

/// A pointer type.
pub fn pointer(m: &mut Module, pointee: Type, class: StorageClass) -> Type {
    Pointer { pointee, class }.intern(m)
}

/// An array type.
pub fn array(m: &mut Module, element: Type, length: u32, stride: Option<u32>) -> Type {
    Array { element, length, stride }.intern(m)
}

/// A runtime array type.
pub fn runtime_array(m: &mut Module, element: Type, stride: Option<u32>) -> Type {
    RuntimeArray { element, stride }.intern(m)
}

/// A struct type with no name or decoration, from each member's type and offset.
pub fn structure(m: &mut Module, members: &[(Type, Option<u32>)]) -> Type {
    let members =
        members.iter().map(|&(ty, offset)| Member { ty, offset, decorations: Attrs::EMPTY }).collect();
    Struct { name: None, members, decorations: Attrs::EMPTY }.intern(m)
}
