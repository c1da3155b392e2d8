//! Attributes and locations.

use super::Printer;
use crate::def::{EnumDef, EnumForm, SEGMENT_SIZES};
use crate::*;

impl Printer<'_> {
    /// An attribute.
    pub fn attribute(&mut self, attr: Attr) {
        if self.is_full() {
            return;
        }
        match self.m.attr_kind(attr) {
            AttrKind::Unit => self.text("unit"),
            &AttrKind::Int(Type::I1, value) => self.scalar(Type::I1, value as u64),
            &AttrKind::Int(ty, value) => self.typed_scalar(ty, value as u64),
            &AttrKind::Float(ty, bits) => self.typed_scalar(ty, bits),
            &AttrKind::String(name) => self.string(self.m.str(name)),
            AttrKind::Bytes(bytes) => self.string(bytes),
            &AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(elements) => {
                self.list("[", elements.iter().copied(), "]", Self::element_attribute)
            }
            &AttrKind::Dictionary(attrs) => self.dictionary(self.m.entries(attrs)),
            AttrKind::Symbol(root, nested) => {
                self.symbol(*root);
                nested.iter().for_each(|&name| self.list("::", [name], "", Self::symbol));
            }
            &AttrKind::Dense(ty, _) | &AttrKind::Undecoded(ty, _) => {
                self.elements(attr);
                self.list(" : ", [ty], "", Self::ty);
            }
            AttrKind::DenseArray(ty, values) => {
                self.list("array<", [*ty], if values.is_empty() { "" } else { ": " }, Self::ty);
                self.list("", values, ">", |p, &value| p.scalar(*ty, value as u64));
            }
            AttrKind::AffineMap(map) => self.affine_map(map),
            AttrKind::AffineSet(map, equalities) => self.affine_set(map, equalities),
            AttrKind::Strided { strides, offset } => self.strided(strides, *offset),
            AttrKind::Loc(_) => self.list("loc(", [attr], ")", Self::location),
            &AttrKind::Enum(def, value) => self.enumeration(def, value),
            AttrKind::Dialect(def, _) => {
                self.text("#");
                self.text(def.name);
                (def.print)(attr, self);
            }
            &AttrKind::Opaque(text) => self.text(self.m.str(text)),
        }
    }

    /// An attribute inside an array or a type, where `: i64` goes without saying.
    pub(super) fn element_attribute(&mut self, attr: Attr) {
        match *self.m.attr_kind(attr) {
            AttrKind::Int(Type::I64, value) => self.integer(value),
            _ => self.attribute(attr),
        }
    }

    fn typed_scalar(&mut self, ty: Type, bits: u64) {
        self.scalar(ty, bits);
        self.text(" : ");
        self.ty(ty);
    }

    /// The number of type `ty` with these bits, without its type.
    pub fn scalar(&mut self, ty: Type, bits: u64) {
        match *self.m.type_kind(ty) {
            _ if ty == Type::I1 => self.text(if bits == 0 { "false" } else { "true" }),
            TypeKind::Float(kind) => self.float(kind, bits),
            TypeKind::Int { signedness: Signedness::Unsigned, .. } => self.integer(bits),
            _ => self.integer(bits as i64),
        }
    }

    /// The shortest decimal that reads back as `bits`, or the bits themselves for an infinity or a NaN.
    fn float(&mut self, kind: FloatKind, bits: u64) {
        let value = kind.decode(bits);
        if !value.is_finite() {
            return self.display(format_args!("{bits:#X}"));
        }
        let short = format!("{:?}", value as f32);
        let reads_back = short.parse().is_ok_and(|read| kind.encode(read) == bits);
        let text = if reads_back { short } else { format!("{value:?}") };
        match text.split_once('e') {
            Some((whole, exponent)) if !whole.contains('.') => {
                self.display(format_args!("{whole}.0e{exponent}"))
            }
            _ => self.text(&text),
        }
    }

    /// A constant with elements, decoded or not, without its type. Any other attribute is written in full.
    pub fn elements(&mut self, attr: Attr) {
        match self.m.attr_kind(attr) {
            AttrKind::Dense(ty, data) => self.dense_of(*ty, data),
            &AttrKind::Undecoded(_, undecoded) => self.undecoded(undecoded),
            _ => self.attribute(attr),
        }
    }

    /// `dense<...>` with these elements, without its type `ty`.
    pub fn dense_of(&mut self, ty: Type, data: &[u64]) {
        let (shape, element) = self.m.dense_layout(ty).unwrap_or((&[], Type::I64));
        let is_splat = data.len() == 1 + usize::from(self.m.element_type(element).is_some());
        self.text("dense<");
        if !data.is_empty() {
            self.dense_list(if is_splat { &[] } else { shape }, element, data);
        }
        self.text(">");
    }

    fn dense_list(&mut self, shape: &[i64], element: Type, data: &[u64]) {
        match (shape, self.m.element_type(element)) {
            ([size, inner @ ..], _) => {
                let rows = data.chunks((data.len() / (*size).max(1) as usize).max(1));
                self.list("[", rows, "]", |p, row| p.dense_list(inner, element, row));
            }
            ([], Some(part)) => self.list("(", data, ")", |p, &bits| p.scalar(part, bits)),
            ([], None) => self.separated(data, |p, &bits| p.scalar(element, bits)),
        }
    }

    fn strided(&mut self, strides: &[i64], offset: i64) {
        self.list("strided<[", strides.iter().copied(), "]", Self::integer_or_dynamic);
        if offset != 0 {
            self.text(", offset: ");
            self.integer_or_dynamic(offset);
        }
        self.text(">");
    }

    fn enumeration(&mut self, def: &EnumDef, value: u32) {
        self.text("#");
        match def.name.split_once('.').filter(|_| def.form == EnumForm::Bracketed) {
            Some((dialect, name)) => self.display(format_args!("{dialect}<{name} ")),
            None => self.list(def.name, ["<"], "", Self::text),
        }
        self.enum_case(def, value);
        self.text(">");
    }

    /// A case of `def`, or its flags with their separators.
    pub fn enum_case(&mut self, def: &EnumDef, value: u32) {
        if let Some(name) = def.case(value) {
            return self.text(name);
        }
        let flags =
            (0..u32::BITS).filter_map(|bit| def.case(value & 1 << bit).filter(|_| value >> bit & 1 == 1));
        for (index, name) in flags.enumerate() {
            self.text(def.separator.filter(|_| index > 0).unwrap_or_default());
            self.text(name);
        }
    }

    /// `{name = value, ...}`
    pub fn dictionary<'a>(&mut self, entries: impl IntoIterator<Item = &'a NamedAttr>) {
        self.list("{", entries, "}", |p, entry| {
            p.keyword_or_string(p.m.str(entry.name));
            if *p.m.attr_kind(entry.value) != AttrKind::Unit {
                p.text(" = ");
                p.attribute(entry.value);
            }
        });
    }

    /// A space and the attributes of `op` that are not `elided`, if there are any.
    #[inline]
    pub fn attr_dict(&mut self, op: Op, elided: &[&str]) {
        self.some_attrs(op, " ", "", |name| name != SEGMENT_SIZES && !elided.contains(&name));
    }

    /// As [`attr_dict`](Self::attr_dict), after the keyword `attributes`.
    pub fn attr_dict_with_keyword(&mut self, op: Op, elided: &[&str]) {
        self.some_attrs(op, " attributes ", "", |name| name != SEGMENT_SIZES && !elided.contains(&name));
    }

    #[inline]
    pub(super) fn some_attrs(&mut self, op: Op, before: &str, after: &str, wanted: impl Fn(&str) -> bool) {
        let m = self.m;
        let mut entries =
            m.entries(m.attrs_of(op)).iter().filter(|entry| wanted(m.str(entry.name))).peekable();
        if entries.peek().is_some() {
            self.text(before);
            self.dictionary(entries);
            self.text(after);
        }
    }

    /// What goes inside `loc(...)`.
    pub(super) fn location(&mut self, attr: Attr) {
        match self.m.attr_kind(attr) {
            &AttrKind::Loc(LocKind::File { file, line, column, end }) => {
                self.file_location(self.m.str(file), line, column);
                if let Some((line, column)) = end {
                    self.display(format_args!(" to {line}:{column}"));
                }
            }
            &AttrKind::Loc(LocKind::Named { name, child }) => {
                self.string(self.m.str(name));
                child.into_iter().for_each(|child| self.list("(", [child], ")", Self::location));
            }
            &AttrKind::Loc(LocKind::CallSite { callee, caller }) => {
                self.list("callsite(", [callee], " at ", Self::location);
                self.list("", [caller], ")", Self::location);
            }
            AttrKind::Loc(LocKind::Fused { metadata, parts }) => {
                self.text("fused");
                metadata.iter().for_each(|&metadata| self.list("<", [metadata], ">", Self::attribute));
                self.list("[", parts.iter().copied(), "]", Self::location);
            }
            _ => self.text("unknown"),
        }
    }

    pub(super) fn file_location(&mut self, file: &str, line: u32, column: u32) {
        self.string(file);
        self.display(format_args!(":{line}:{column}"));
    }
}
