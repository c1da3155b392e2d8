//! Source types as the interpreter holds them: so many scalars, each in a slot of its own.

use std::rc::Rc;

use spvlower::Module;
use spvlower::dialects::eval::NumberType;
use spvlower::dialects::gpu::{AddressSpace, MmaMatrix};
use spvlower::dialects::memref;
use spvlower::ir::{AffineMap, AffineNode, Attr, DYNAMIC, Ints, Signedness, Type, TypeKind};
use spvlower::spirv::{Case, StorageClass};

use crate::Meanings;

/// The most scalars in one value.
const MAX_SCALARS: usize = 1 << 16;

/// An integer, an `index` or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    /// For `index`, the integer that it is in memory.
    pub number: NumberType,
    pub is_index: bool,
    /// Whether its type is `ui8` or the like. That matters only to how it is shown.
    pub is_unsigned: bool,
    /// The bits from one to the next in memory.
    pub stored_bits: u8,
}

impl Scalar {
    pub fn new(number: NumberType) -> Self {
        let stored_bits = match number.width() {
            width @ (2 | 4) => width,
            width => width.next_power_of_two().max(8),
        };
        Self { number, is_index: false, is_unsigned: false, stored_bits: stored_bits as u8 }
    }
}

/// A scalar, a complex number, a vector or a cooperative matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Numbers {
    pub scalar: Scalar,
    /// Empty for a scalar or a complex number.
    pub shape: Vec<usize>,
    pub is_complex: bool,
    /// How many scalars it has.
    pub count: usize,
}

impl Numbers {
    /// Whether the two differ at most in how they are shown.
    pub fn is_held_as(&self, other: &Self) -> bool {
        let held = |numbers: &Self| (numbers.scalar.number, numbers.scalar.is_index, numbers.count);
        held(self) == held(other)
    }

    /// The bits from one to the next in memory.
    pub fn stored_bits(&self) -> u64 {
        self.count as u64 * u64::from(self.scalar.stored_bits)
    }
}

/// Where a memref's elements lie in its buffer.
#[derive(Debug)]
pub(crate) enum Layout {
    /// With no gaps, and with the dimensions in this order from the outermost.
    Dense(Vec<usize>),
    /// Any of these may be [`DYNAMIC`].
    Strided { offset: i64, strides: Ints },
    /// Row-major over the results of a map, which have these sizes.
    Mapped { map: AffineMap, sizes: Ints },
}

/// Who shares a memref's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    Workgroup,
    Invocation,
}

/// A memref, or a constant tensor. An unranked one is held as if it had the program's greatest rank, with sizes of 1 past
/// its own.
#[derive(Debug)]
pub(crate) struct MemRefType {
    pub element: Numbers,
    pub shape: Ints,
    pub is_ranked: bool,
    pub layout: Layout,
    pub space: Space,
}

impl MemRefType {
    /// Its slots hold the storage, the byte where it starts there, the offset, the sizes, the strides and, if it is
    /// unranked, the rank.
    pub fn slot_count(&self) -> usize {
        3 + 2 * self.shape.len() + usize::from(!self.is_ranked)
    }
}

/// What a value is.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Numbers(Numbers),
    MemRef(Rc<MemRefType>),
    Function,
    /// Everything happens in the program's order, so an async token holds nothing.
    Token,
}

impl Kind {
    pub fn slot_count(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.count,
            Self::MemRef(ty) => ty.slot_count(),
            Self::Function => 1,
            Self::Token => 0,
        }
    }
}

/// Reads the types of one module.
#[derive(Clone, Copy)]
pub(crate) struct Types<'a> {
    m: &'a Module,
    meanings: &'a Meanings,
    /// The width of `index` in kernels and in memory.
    pub index_width: u32,
    greatest_rank: usize,
}

impl<'a> Types<'a> {
    pub fn new(m: &'a Module, meanings: &'a Meanings, index_width: u32) -> Self {
        // `memref.reshape` can make a rank that no type states.
        let ranks = m.all_types().filter_map(|ty| m.shape(ty)).map(<[i64]>::len);
        Self { m, meanings, index_width, greatest_rank: ranks.fold(8, usize::max) }
    }

    /// What values of `ty` are, or why the reference has none.
    pub fn kind(&self, ty: Type) -> Result<Kind, String> {
        let (m, ty) = (self.m, self.meanings.stand_in(self.m, ty));
        match m.type_kind(ty) {
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } | TypeKind::Tensor { .. } => {
                Ok(Kind::MemRef(Rc::new(self.memref(ty)?)))
            }
            TypeKind::Function { .. } => Ok(Kind::Function),
            TypeKind::Dialect(def, _) if def.name == "gpu.async.token" => Ok(Kind::Token),
            _ => self.numbers(ty).map(Kind::Numbers),
        }
    }

    pub fn numbers(&self, ty: Type) -> Result<Numbers, String> {
        let (m, ty) = (self.m, self.meanings.stand_in(self.m, ty));
        let (shape, element, is_complex) = match (m.type_kind(ty), MmaMatrix::of(m, ty)) {
            (TypeKind::Vector { shape, element, scalable: 0 }, _) => {
                (shape.iter().map(|&size| size as usize).collect(), *element, false)
            }
            (TypeKind::Complex(part), _) => (Vec::new(), *part, true),
            (_, Some(matrix)) => (vec![matrix.rows as usize, matrix.columns as usize], matrix.element, false),
            _ => (Vec::new(), ty, false),
        };
        let count = shape.iter().fold(1 + usize::from(is_complex), |count, &size| count.saturating_mul(size));
        if !(1..=MAX_SCALARS).contains(&count) {
            return Err(format!(
                "has a {}, but a value holds from 1 to {MAX_SCALARS} scalars",
                m.show_type(ty)
            ));
        }
        Ok(Numbers { scalar: self.scalar(element)?, shape, is_complex, count })
    }

    fn scalar(&self, ty: Type) -> Result<Scalar, String> {
        let (m, ty) = (self.m, self.meanings.stand_in(self.m, ty));
        let Some(number) = NumberType::of(m, ty, self.index_width) else {
            let cure =
                if matches!(m.type_kind(ty), TypeKind::Tensor { .. }) { "; bufferize it first" } else { "" };
            return Err(format!(
                "has the type {}, which the reference cannot compute in{cure}",
                m.show_type(ty)
            ));
        };
        let is_unsigned = matches!(m.type_kind(ty), TypeKind::Int { signedness: Signedness::Unsigned, .. });
        Ok(Scalar { is_index: ty == Type::INDEX, is_unsigned, ..Scalar::new(number) })
    }

    fn memref(&self, ty: Type) -> Result<MemRefType, String> {
        let m = self.m;
        let element = self.numbers(m.element_type(ty).unwrap_or(ty))?;
        let space = self.space(memref::memory_space(m, ty));
        let Some(shape) = m.shape(ty) else {
            let shape = Ints::from_elem(DYNAMIC, self.greatest_rank);
            let layout = Layout::Strided { offset: DYNAMIC, strides: shape.clone() };
            return Ok(MemRefType { element, shape, is_ranked: false, layout, space });
        };
        let layout = match m.type_kind(ty) {
            TypeKind::MemRef { layout: Some(layout), .. } => {
                self.layout(ty, *layout, shape).ok_or_else(|| {
                    format!("has a {}, whose layout has neither strides nor known bounds", m.show_type(ty))
                })?
            }
            _ => Layout::Dense((0..shape.len()).collect()),
        };
        Ok(MemRefType { element, shape: shape.into(), is_ranked: true, layout, space })
    }

    fn layout(&self, ty: Type, layout: Attr, shape: &[i64]) -> Option<Layout> {
        if let Some((strides, offset)) = self.m.strides_and_offset(ty) {
            return Some(Layout::Strided { offset, strides });
        }
        let map = self.m.as_affine_map(layout)?;
        let dim = |result| if let AffineNode::Dim(dim) = result { Some(dim) } else { None };
        let order: Vec<usize> = map.results().map_while(dim).collect();
        if map.results().len() == shape.len() && (0..shape.len()).all(|dim| order.contains(&dim)) {
            return Some(Layout::Dense(order));
        }
        Some(Layout::Mapped { map: map.clone(), sizes: memref::mapped_shape(self.m, ty, shape)? })
    }

    fn space(&self, space: Option<Attr>) -> Space {
        let Some(space) = space else { return Space::Device };
        match (self.m.read_attr(space), self.m.read_attr(space), self.m.as_int(space)) {
            (Some(AddressSpace::Workgroup), ..)
            | (_, Some(Case(StorageClass::Workgroup)), _)
            | (.., Some(3)) => Space::Workgroup,
            (Some(AddressSpace::Private), ..)
            | (_, Some(Case(StorageClass::Private | StorageClass::Function)), _)
            | (.., Some(5 | 6)) => Space::Invocation,
            _ => Space::Device,
        }
    }
}
