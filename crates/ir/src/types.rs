//! Types. The built-in ones are variants of [`TypeKind`]; a dialect's are a definition and its parameters.

use smallvec::SmallVec;

use crate::def::TypeDef;
use crate::intern::Interner;
use crate::*;

/// A size, stride or offset that is known only at run time: `?` in text.
pub const DYNAMIC: i64 = i64::MIN;

/// A short list of integers, such as a shape.
pub type Ints = SmallVec<[i64; 4]>;

/// A short list of types.
pub type Types = SmallVec<[Type; 4]>;

/// Whether an integer type says how to read its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: the ops decide.
    Signless,
    /// `si32`
    Signed,
    /// `ui32`
    Unsigned,
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the parts of the syntax shown on each variant")]
pub enum TypeKind {
    /// `none`
    None,
    /// `index`
    Index,
    /// `i8`, `si8`, `ui8`
    Int { width: u32, signedness: Signedness },
    /// `f32`
    Float(FloatKind),
    /// `complex<f32>`
    Complex(Type),
    /// `vector<2x[4]xf32>`. Bit *i* of `scalable` says that dimension *i* is in brackets.
    Vector { shape: Ints, element: Type, scalable: u64 },
    /// `memref<?x4xf32, layout, space>`
    MemRef { shape: Ints, element: Type, layout: Option<Attr>, space: Option<Attr> },
    /// `memref<*xf32, space>`
    UnrankedMemRef { element: Type, space: Option<Attr> },
    /// `tensor<4xf32, encoding>`, or `tensor<*xf32>` with no shape
    Tensor { shape: Option<Ints>, element: Type, encoding: Option<Attr> },
    /// `tuple<i32, f32>`
    Tuple(Types),
    /// `(inputs) -> (results)`
    Function { inputs: Types, results: Types },
    /// `!dialect.name<...>`
    Dialect(&'static TypeDef, Params),
    /// A type of an unregistered dialect, as its text.
    Opaque(Name),
    /// That of a value which a [`builtin::Unparsed`] defines, while no use of it has stated or implied one.
    Unknown,
}

impl TypeKind {
    const fn signless(width: u32) -> Self {
        Self::Int { width, signedness: Signedness::Signless }
    }
}

macro_rules! predefined {
    ($($index:literal $name:ident $text:literal = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`, in every module.")] pub const $name: Self = Self::at($index);)*

            pub(crate) fn predefined() -> Interner<Type, TypeKind> {
                let mut types = Interner::with_capacity(56);
                $(types.intern($kind);)*
                types
            }

            #[inline]
            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

predefined! {
    0 NONE "none" = TypeKind::None;
    1 INDEX "index" = TypeKind::Index;
    2 I1 "i1" = TypeKind::signless(1);
    3 I8 "i8" = TypeKind::signless(8);
    4 I16 "i16" = TypeKind::signless(16);
    5 I32 "i32" = TypeKind::signless(32);
    6 I64 "i64" = TypeKind::signless(64);
    7 F16 "f16" = TypeKind::Float(FloatKind::F16);
    8 BF16 "bf16" = TypeKind::Float(FloatKind::BF16);
    9 F32 "f32" = TypeKind::Float(FloatKind::F32);
    10 F64 "f64" = TypeKind::Float(FloatKind::F64);
    11 UNKNOWN "<<unknown>>" = TypeKind::Unknown;
}

/// Making types.
impl Module {
    /// The id of a type.
    #[inline]
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        self.types.intern(kind)
    }

    /// The signless integer type of `width` bits.
    pub fn int_type(&mut self, width: u32) -> Type {
        self.intern_type(TypeKind::signless(width))
    }

    /// The float type of this kind.
    pub fn float_type(&mut self, kind: FloatKind) -> Type {
        self.intern_type(TypeKind::Float(kind))
    }

    /// A vector of fixed size.
    pub fn vector_type(&mut self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::Vector { shape: shape.into(), element, scalable: 0 })
    }

    /// A row-major memref in the default memory space.
    pub fn memref_type(&mut self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::MemRef { shape: shape.into(), element, layout: None, space: None })
    }

    /// A row-major memref in a memory space, such as `gpu::AddressSpace::Workgroup`.
    pub fn memref_type_in(&mut self, shape: &[i64], element: Type, space: impl def::AttrValue) -> Type {
        let space = Some(self.to_attr(space)).filter(|&space| self.as_int(space) != Some(0));
        self.intern_type(TypeKind::MemRef { shape: shape.into(), element, layout: None, space })
    }

    /// A memref in the default memory space, with these strides and this offset. Any may be [`DYNAMIC`].
    pub fn strided_memref_type(
        &mut self,
        shape: &[i64],
        element: Type,
        strides: &[i64],
        offset: i64,
    ) -> Type {
        let layout = Some(self.intern_attr(AttrKind::Strided { strides: strides.into(), offset }));
        self.intern_type(TypeKind::MemRef { shape: shape.into(), element, layout, space: None })
    }

    /// A function type.
    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    /// A dialect's type.
    pub fn dialect_type(&mut self, def: &'static TypeDef, params: &[Attr]) -> Type {
        self.intern_type(TypeKind::Dialect(def, params.into()))
    }

    /// `scalar` in the shape of `ty`, if that is a vector or a tensor; else `scalar` itself.
    pub fn with_scalar(&mut self, ty: Type, scalar: Type) -> Type {
        if self.scalar_type(ty) == ty {
            return scalar;
        }
        let mut kind = self.type_kind(ty).clone();
        if let TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } = &mut kind {
            *element = scalar;
        }
        self.intern_type(kind)
    }

    /// Gives `ty` contents that are no part of its identity, so that they may refer to `ty` itself.
    pub fn set_type_body(&mut self, ty: Type, body: &[Attr]) {
        self.type_bodies.insert(ty, body.into());
    }
}

/// Inspecting types.
impl Module {
    /// What `ty` is.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        static FOREIGN: TypeKind = TypeKind::None;
        self.types.get(ty).unwrap_or(&FOREIGN)
    }

    /// What [`set_type_body`](Self::set_type_body) gave to `ty`.
    pub fn type_body(&self, ty: Type) -> Option<&[Attr]> {
        self.type_bodies.get(&ty).map(|body| &body[..])
    }

    /// The parameters of `ty`, if it is the dialect type `def`.
    #[inline]
    pub fn type_params(&self, ty: Type, def: &TypeDef) -> Option<&[Attr]> {
        match self.type_kind(ty) {
            TypeKind::Dialect(found, params) if *found == def => Some(params),
            _ => None,
        }
    }

    /// The width of an integer type; `index` has none.
    #[inline]
    pub fn int_width(&self, ty: Type) -> Option<u32> {
        match *self.type_kind(ty) {
            TypeKind::Int { width, .. } => Some(width),
            _ => None,
        }
    }

    /// The kind of a float type.
    #[inline]
    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        match *self.type_kind(ty) {
            TypeKind::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The width of an integer or float type.
    #[inline]
    pub fn bit_width(&self, ty: Type) -> Option<u32> {
        self.int_width(ty).or_else(|| self.float_kind(ty).map(FloatKind::width))
    }

    /// The element type of a vector, memref, tensor or complex type.
    #[inline]
    pub fn element_type(&self, ty: Type) -> Option<Type> {
        match *self.type_kind(ty) {
            TypeKind::Complex(element)
            | TypeKind::Vector { element, .. }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef { element, .. }
            | TypeKind::Tensor { element, .. } => Some(element),
            _ => None,
        }
    }

    /// What an elementwise op works on: the element type of a vector or a tensor, and any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        match *self.type_kind(ty) {
            TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => element,
            _ => ty,
        }
    }

    /// The shape of a vector, or of a ranked memref or tensor.
    #[inline]
    pub fn shape(&self, ty: Type) -> Option<&[i64]> {
        match self.type_kind(ty) {
            TypeKind::Vector { shape, .. } | TypeKind::MemRef { shape, .. } => Some(shape),
            TypeKind::Tensor { shape, .. } => shape.as_deref(),
            _ => None,
        }
    }

    /// How many elements a shaped type has, if that is known and fits 63 bits.
    pub fn element_count(&self, ty: Type) -> Option<i64> {
        count_elements(self.shape(ty)?)
    }

    /// The shape and element type of a `dense` constant of type `ty`. A dialect's type can have one if its first
    /// parameter is the element type: a splat, or all its elements if the second is its shape.
    pub(crate) fn dense_layout(&self, ty: Type) -> Option<(&[i64], Type)> {
        let TypeKind::Dialect(_, params) = self.type_kind(ty) else {
            return self.shape(ty).zip(self.element_type(ty));
        };
        let shape = match params.get(1).map(|&shape| self.attr_kind(shape)) {
            Some(AttrKind::DenseArray(_, shape)) => &shape[..],
            _ => &[],
        };
        Some((shape, self.read_attr(*params.first()?)?))
    }

    /// The inputs and results of a function type.
    pub fn signature(&self, ty: Type) -> Option<(&[Type], &[Type])> {
        match self.type_kind(ty) {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    /// The strides and offset of a ranked memref, in elements; each may be [`DYNAMIC`].
    /// `None` if its layout is no linear function, or if a stride overflows.
    pub fn strides_and_offset(&self, ty: Type) -> Option<(Ints, i64)> {
        let TypeKind::MemRef { shape, layout, .. } = self.type_kind(ty) else { return None };
        match layout.map(|layout| self.attr_kind(layout)) {
            None => Some((row_major_strides(shape)?, 0)),
            Some(AttrKind::Strided { strides, offset }) => Some((strides.clone(), *offset)),
            Some(AttrKind::AffineMap(map)) => map.as_strided(),
            Some(_) => None,
        }
    }
}

pub(crate) fn count_elements(shape: &[i64]) -> Option<i64> {
    shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0))
}

fn row_major_strides(shape: &[i64]) -> Option<Ints> {
    let mut strides = Ints::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        let known = strides[dim] != DYNAMIC && shape[dim] != DYNAMIC;
        strides[dim - 1] = if known { strides[dim].checked_mul(shape[dim])? } else { DYNAMIC };
    }
    Some(strides)
}
