//! Types.

use super::Parser;
use crate::*;

/// The widest integer type that MLIR has.
const MAX_INT_WIDTH: u32 = (1 << 24) - 1;
/// The most sizes in a shape. Printing a constant recurses once for each.
const MAX_RANK: usize = 64;

impl Parser<'_> {
    /// A type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        match self.peek_keyword().and_then(|word| Some((word, Type::from_name(word)?))) {
            Some((word, ty)) => {
                self.advance(word.len());
                Ok(ty)
            }
            None => self.nested(Self::other_type),
        }
    }

    /// `: type`
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// One type or more, with commas between them.
    pub fn types(&mut self) -> Result<Types> {
        self.separated(Self::ty)
    }

    /// One type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Types> {
        if self.peek("(") { self.list("(", ")", Self::ty) } else { Ok(Types::from_slice(&[self.ty()?])) }
    }

    /// `->` and [`result_types`](Self::result_types), or nothing.
    pub fn optional_result_types(&mut self) -> Result<Types> {
        if self.eat("->") { self.result_types() } else { Ok(Types::new()) }
    }

    /// `(inputs) -> results`
    pub fn functional_type(&mut self) -> Result<(Types, Types)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// Sizes that each end in `x`, as in `4x?x`.
    pub fn shape(&mut self) -> Result<Ints> {
        let mut shape = Ints::new();
        while self.byte().is_ascii_digit() || self.byte() == b'?' {
            if shape.len() == MAX_RANK {
                return Err(self.error("a shape has at most 64 sizes"));
            }
            shape.push(self.size()?);
            self.times()?;
        }
        Ok(shape)
    }

    /// Not an ordinary integer, because `0x4xf32` holds no hexadecimal number.
    fn size(&mut self) -> Result<i64> {
        if self.eat("?") {
            return Ok(DYNAMIC);
        }
        let start = self.at;
        let digits = self.take(self.scan(start, |byte| byte.is_ascii_digit()));
        digits.parse().map_err(|_| self.error_at(start, "expected a size that fits in 63 bits"))
    }

    fn times(&mut self) -> Result<()> {
        if self.byte() != b'x' {
            return Err(self.expected("`x`"));
        }
        self.advance(1);
        Ok(())
    }

    fn other_type(&mut self) -> Result<Type> {
        let start = self.at;
        let kind = match self.byte() {
            b'!' => return self.dialect_type(),
            b'(' => self.functional_type().map(|(inputs, results)| TypeKind::Function { inputs, results })?,
            _ => match self.keyword().map_err(|_| self.expected("a type"))? {
                "memref" => self.angled(Self::memref)?,
                "vector" => self.angled(Self::vector)?,
                "tensor" => self.angled(Self::tensor)?,
                "complex" => TypeKind::Complex(self.angled(Self::number_type)?),
                "tuple" => TypeKind::Tuple(self.list("<", ">", Self::ty)?),
                word => scalar(word).ok_or_else(|| self.error_at(start, "expected a type"))?,
            },
        };
        Ok(self.m.intern_type(kind))
    }

    /// `<`, whatever `inside` reads, and `>`.
    #[inline]
    pub fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let parsed = inside(self)?;
        self.expect(">")?;
        Ok(parsed)
    }

    fn number_type(&mut self) -> Result<Type> {
        let (start, ty) = (self.at, self.ty()?);
        match self.m.type_kind(ty) {
            TypeKind::Int { .. } | TypeKind::Float(_) | TypeKind::Index | TypeKind::Dialect(..) => Ok(ty),
            TypeKind::Opaque(_) if self.options.tolerant => Ok(ty),
            _ => Err(self.error_at(start, "expected an integer, index or float type")),
        }
    }

    fn vector(&mut self) -> Result<TypeKind> {
        let (mut shape, mut scalable) = (Ints::new(), 0);
        while self.byte().is_ascii_digit() || self.byte() == b'[' {
            let (start, in_brackets) = (self.at, self.eat("["));
            let size = self.size()?;
            if size <= 0 || shape.len() == MAX_RANK {
                return Err(self.error_at(start, "a vector has at most 64 sizes, each at least 1"));
            } else if in_brackets {
                self.expect("]")?;
                scalable |= 1 << shape.len();
            }
            shape.push(size);
            self.times()?;
        }
        Ok(TypeKind::Vector { shape, element: self.number_type()?, scalable })
    }

    /// A [`shape`](Self::shape), or `*x` for none.
    pub fn optional_shape(&mut self) -> Result<Option<Ints>> {
        if self.eat("*") { self.times().map(|()| None) } else { self.shape().map(Some) }
    }

    fn tensor(&mut self) -> Result<TypeKind> {
        let (shape, element) = (self.optional_shape()?, self.ty()?);
        Ok(TypeKind::Tensor {
            shape,
            element,
            encoding: self.eat(",").then(|| self.attribute()).transpose()?,
        })
    }

    fn memref(&mut self) -> Result<TypeKind> {
        let (shape, element) = (self.optional_shape()?, self.ty()?);
        let (mut layout, mut space) = (None, None);
        while space.is_none() && self.eat(",") {
            let (start, attr) = (self.at, self.attribute()?);
            let rank = match self.m.attr_kind(attr) {
                AttrKind::Strided { strides, .. } => strides.len(),
                AttrKind::AffineMap(map) => map.dims(),
                // Nothing follows a memory space, so this is a layout.
                AttrKind::Opaque(_) if self.peek(",") => shape.as_ref().map_or(0, Ints::len),
                _ => {
                    space = Some(attr);
                    continue;
                }
            };
            if layout.replace(attr).is_some() || shape.as_ref().is_none_or(|shape| shape.len() != rank) {
                return Err(self.error_at(start, "a memref has at most one layout, of its own rank"));
            }
        }
        // Spelling out a default does not make another type.
        let layout =
            layout.filter(|&layout| !self.m.as_affine_map(layout).is_some_and(AffineMap::is_identity));
        let space = space.filter(|&space| self.m.as_int(space) != Some(0));
        Ok(match shape {
            Some(shape) => TypeKind::MemRef { shape, element, layout, space },
            None => TypeKind::UnrankedMemRef { element, space },
        })
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let (start, end) = (self.at, self.sigil_name_end()?);
        let name = self.sigil_name()?;
        if let Some(&(ty, expansion)) = self.type_aliases.get(name) {
            self.use_alias(expansion)?;
            return Ok(ty);
        } else if let Some(def) = self.registry.type_def(name) {
            return (def.parse)(self);
        } else if !self.may_be_opaque(name) {
            return Err(self.error_at(start, format!("unknown type or alias `!{name}`")));
        }
        let text = self.opaque_text(start, end)?;
        Ok(self.m.intern_type(TypeKind::Opaque(text)))
    }
}

/// Whether `word` is a built-in type, or starts one.
pub(super) fn is_type_word(word: &str) -> bool {
    matches!(word, "index" | "none" | "memref" | "vector" | "tensor" | "complex" | "tuple")
        || scalar(word).is_some()
}

fn scalar(word: &str) -> Option<TypeKind> {
    let prefixes = [("i", Signedness::Signless), ("si", Signedness::Signed), ("ui", Signedness::Unsigned)];
    let int = prefixes.into_iter().find_map(|(prefix, signedness)| {
        let width = word.strip_prefix(prefix)?.parse().ok().filter(|&width| width <= MAX_INT_WIDTH)?;
        Some(TypeKind::Int { width, signedness })
    });
    int.or_else(|| FloatKind::from_name(word).map(TypeKind::Float))
}
