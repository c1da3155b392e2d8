//! Constants whose elements are still text, and decoding them on demand.

use std::hash::{Hash, Hasher};

use crate::kept::Span;
use crate::packed::Packing;
use crate::*;

/// Where the elements of an [`AttrKind::Undecoded`] are. It means something only in its own module.
#[derive(Clone, Copy, Debug)]
pub struct Undecoded {
    pub(crate) form: Form,
    /// Its first mention, which is no part of its identity.
    pub(crate) loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// What stands between the brackets of `dense<...>`: a list, or a string of hex digits.
    Literal(Span),
    /// `dense_resource<name>`
    Resource(Name),
    /// The whole text, up to the type, of a kind that cannot be decoded.
    Foreign(Name),
}

impl PartialEq for Undecoded {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
    }
}

impl Eq for Undecoded {}

impl Hash for Undecoded {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.form.hash(state);
    }
}

/// The name that MLIR prints for a constant whose elements it was told to leave out.
const ELIDED: &str = "__elided__";

/// Constants that are not decoded yet.
impl Module {
    /// Whether the parser left any constant [`Undecoded`](AttrKind::Undecoded). If not, a pass need not look for one.
    pub fn has_undecoded(&self) -> bool {
        self.kept.has_undecoded
    }

    /// The [`Dense`](AttrKind::Dense) constant that an [`Undecoded`](AttrKind::Undecoded) one stands for, or any other
    /// attribute itself. It is an error if the elements are missing, malformed or do not fit the type.
    pub fn decode(&mut self, attr: Attr) -> Result<Attr> {
        let &AttrKind::Undecoded(ty, undecoded) = self.attr_kind(attr) else { return Ok(attr) };
        if let Some(&decoded) = self.kept.decoded.get(&attr) {
            return Ok(decoded);
        }
        let packing = self.packing(ty, undecoded)?;
        let mut bits = Vec::new();
        match self.list_of(undecoded) {
            Some(list) => text::read_list(self, list, ty, undecoded.loc, |scalar| bits.push(scalar))?,
            None => bits = packing.unpack(&self.hex_bytes(ty, packing, undecoded)?),
        }
        let decoded = self.elements_attr(ty, &bits);
        self.kept.decoded.insert(attr, decoded);
        Ok(decoded)
    }

    /// [Decodes](Self::decode) in place each attribute that `op` declares. Any other means nothing to it, and stays.
    pub fn decode_attrs(&mut self, op: Op) -> Result<()> {
        let is_undecoded = |m: &Self, attr| matches!(m.attr_kind(attr), AttrKind::Undecoded(..));
        for field in self.def(op).attrs {
            if let Some(attr) = self.attr(op, field.name).filter(|&attr| is_undecoded(self, attr)) {
                let decoded = self.decode(attr)?;
                self.set_attr(op, field.name, decoded);
            }
        }
        Ok(())
    }

    /// The elements of a dense constant, decoded or not, as little-endian bytes: all of them, or perhaps just one if
    /// they are equal. Each scalar is zero-extended to whole bytes, so `i1` and `i4` take one; `index` takes eight.
    pub fn constant_bytes(&self, attr: Attr) -> Result<Vec<u8>> {
        let has_no_bytes = |loc| {
            let message = format!("{} is no dense constant of numbers up to 64 bits", self.show_attr(attr));
            self.error_at(loc, message).with_kind(DiagnosticKind::Unsupported)
        };
        let mut bytes = Vec::new();
        match *self.attr_kind(attr) {
            AttrKind::Dense(ty, ref scalars) => {
                let packing = Packing::of(self, ty).filter(|packing| packing.width.is_some());
                let packing = packing.ok_or_else(|| has_no_bytes(Loc::UNKNOWN))?;
                scalars.iter().for_each(|&scalar| packing.push(&mut bytes, scalar));
            }
            AttrKind::Undecoded(ty, undecoded) => {
                let packing = self.packing(ty, undecoded)?;
                packing.width.ok_or_else(|| has_no_bytes(undecoded.loc))?;
                let Some(list) = self.list_of(undecoded) else {
                    return self.hex_bytes(ty, packing, undecoded);
                };
                text::read_list(self, list, ty, undecoded.loc, |scalar| packing.push(&mut bytes, scalar))?;
            }
            _ => return Err(has_no_bytes(Loc::UNKNOWN)),
        }
        Ok(bytes)
    }

    fn list_of(&self, undecoded: Undecoded) -> Option<Span> {
        match undecoded.form {
            Form::Literal(span) if self.kept.text(span.range()).starts_with('[') => Some(span),
            _ => None,
        }
    }

    fn packing(&self, ty: Type, undecoded: Undecoded) -> Result<Packing> {
        let packing = Packing::of(self, ty).filter(|_| !matches!(undecoded.form, Form::Foreign(_)));
        packing.ok_or_else(|| self.undecodable(ty, undecoded))
    }

    fn hex_bytes(&self, ty: Type, packing: Packing, undecoded: Undecoded) -> Result<Vec<u8>> {
        let unquoted = |span: Span| {
            let quoted = self.kept.text(span.range()).as_bytes();
            quoted.strip_prefix(b"\"")?.strip_suffix(b"\"")
        };
        let bytes = match undecoded.form {
            Form::Literal(span) => unquoted(span).and_then(|hex| packing.read_literal(hex)),
            Form::Resource(name) => {
                self.kept.blobs.get(&name).and_then(|&span| packing.read_resource(unquoted(span)?))
            }
            Form::Foreign(_) => None,
        };
        bytes.ok_or_else(|| self.undecodable(ty, undecoded))
    }

    #[cold]
    fn undecodable(&self, ty: Type, Undecoded { form, loc }: Undecoded) -> Error {
        let (message, kind) = match form {
            Form::Literal(_) => return self.misfit(loc, ty),
            Form::Resource(name) if self.kept.blobs.contains_key(&name) => (
                format!("the bytes of this resource do not fit {}", self.show_type(ty)),
                DiagnosticKind::Syntax,
            ),
            Form::Resource(name) if self.str(name) == ELIDED => (
                "the elements of this constant were elided; print the module again with its constants".into(),
                DiagnosticKind::Syntax,
            ),
            Form::Resource(name) => (
                format!("the file has no resource called `{}`", self.str(name).escape_debug()),
                DiagnosticKind::Syntax,
            ),
            Form::Foreign(_) => (
                "this kind of constant cannot be read; write its numbers as `dense<...>`".into(),
                DiagnosticKind::Unsupported,
            ),
        };
        self.error_at(loc, message).with_kind(kind)
    }

    /// The error for a `dense` literal whose elements do not fit `ty`.
    #[cold]
    pub(crate) fn misfit(&self, loc: Loc, ty: Type) -> Error {
        self.error_at(loc, format!("these elements do not fit {}", self.show_type(ty)))
            .with_kind(DiagnosticKind::Syntax)
    }
}
