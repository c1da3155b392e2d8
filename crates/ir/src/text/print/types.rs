//! Types.

use super::Printer;
use crate::*;

impl Printer<'_> {
    /// A type.
    pub fn ty(&mut self, ty: Type) {
        if self.is_full() {
            return;
        }
        match self.m.type_kind(ty) {
            TypeKind::None => self.text("none"),
            TypeKind::Unknown => self.text("<<unknown>>"),
            TypeKind::Index => self.text("index"),
            &TypeKind::Int { width, signedness } => {
                self.text(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.integer(width);
            }
            TypeKind::Float(kind) => self.text(kind.name()),
            &TypeKind::Complex(part) => self.list("complex<", [part], ">", Self::ty),
            TypeKind::Vector { shape, element, scalable } => self.vector(shape, *element, *scalable),
            TypeKind::MemRef { shape, element, layout, space } => {
                self.shaped("memref<", Some(shape), *element, [*layout, *space]);
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.shaped("memref<", None, *element, [None, *space])
            }
            TypeKind::Tensor { shape, element, encoding } => {
                self.shaped("tensor<", shape.as_deref(), *element, [*encoding, None]);
            }
            TypeKind::Tuple(parts) => self.list("tuple<", parts.iter().copied(), ">", Self::ty),
            TypeKind::Function { inputs, results } => self.functional_type(inputs, results),
            TypeKind::Dialect(def, _) => self.dialect_type(ty, def),
            &TypeKind::Opaque(text) => self.text(self.m.str(text)),
        }
    }

    fn vector(&mut self, shape: &[i64], element: Type, scalable: u64) {
        self.text("vector<");
        for (dim, &size) in (0..).zip(shape) {
            let in_brackets = scalable.checked_shr(dim).is_some_and(|bits| bits & 1 == 1);
            self.text(if in_brackets { "[" } else { "" });
            self.integer(size);
            self.text(if in_brackets { "]x" } else { "x" });
        }
        self.ty(element);
        self.text(">");
    }

    fn shaped(&mut self, open: &str, shape: Option<&[i64]>, element: Type, attrs: [Option<Attr>; 2]) {
        self.text(open);
        match shape {
            Some(shape) => self.shape(shape),
            None => self.text("*x"),
        }
        self.ty(element);
        for attr in attrs.into_iter().flatten() {
            self.text(", ");
            self.element_attribute(attr);
        }
        self.text(">");
    }

    /// Sizes that each end in `x`.
    pub fn shape(&mut self, shape: &[i64]) {
        for &size in shape {
            self.integer_or_dynamic(size);
            self.text("x");
        }
    }

    /// Types with commas between them.
    pub fn types(&mut self, types: &[Type]) {
        self.separated(types.iter().copied(), Self::ty);
    }

    /// One type, or any other number in parentheses.
    pub fn result_types(&mut self, types: &[Type]) {
        match *types {
            [only] if self.m.signature(only).is_none() => self.ty(only),
            _ => self.list("(", types.iter().copied(), ")", Self::ty),
        }
    }

    /// `(inputs) -> results`
    pub fn functional_type(&mut self, inputs: &[Type], results: &[Type]) {
        self.list("(", inputs.iter().copied(), ") -> ", Self::ty);
        self.result_types(results);
    }
}
