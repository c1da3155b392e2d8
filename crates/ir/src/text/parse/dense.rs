//! `dense<...>` constants. Their type comes last, so the literals are read first and given meaning afterwards.

use super::tokens::Number;
use super::{ParseOptions, Parser};
use crate::kept::Span;
use crate::packed::Packing;
use crate::undecoded::Form;
use crate::*;

/// The shortest literal that is worth leaving undecoded, in bytes of text.
const DEFERRED_BYTES: usize = 1024;

/// How the numbers of a literal were arranged.
#[derive(Default)]
struct Arrangement {
    count: usize,
    /// The length of the lists at each depth.
    shape: Vec<Option<i64>>,
    /// How deep in lists each element is, and how many numbers it has.
    form: Option<(usize, usize)>,
}

impl Arrangement {
    fn fits(&self, m: &Module, ty: Type, packing: Packing) -> bool {
        let shape = m.dense_layout(ty).map_or(&[][..], |layout| layout.0).iter().map(|&size| Some(size));
        let has_shape = || self.count as u128 == packing.total && shape.eq(self.shape.iter().copied());
        self.form.is_none_or(|(_, parts)| parts == packing.parts)
            && if self.shape.is_empty() { packing.fits(self.count) } else { has_shape() }
    }
}

/// Gives `each` the bits of every scalar in an undecoded list of type `ty`, which `loc` is the constant of.
pub(crate) fn read_list(m: &Module, list: Span, ty: Type, loc: Loc, mut each: impl FnMut(u64)) -> Result<()> {
    let packing = Packing::of(m, ty).ok_or_else(|| m.misfit(loc, ty))?;
    // A parser owns its module, so this one gets a module that knows only the scalar type and the source.
    let mut scratch = Module::new();
    scratch.locations.source.clone_from(&m.kept.source);
    let scalar = scratch.intern_type(m.type_kind(packing.scalar).clone());
    let options = ParseOptions { nesting_limit: m.nesting_limit(), ..ParseOptions::default() };
    let (registry, mut arrangement) = (Registry::new(), Arrangement::default());
    let mut p = Parser::new(scratch, &registry, m.kept.text(0..list.range().end + 1), &options);
    p.at = list.range().start;
    p.dense_literal(&mut arrangement, 0, &mut |p, at, number| p.bits_of(at, number, scalar).map(&mut each))
        .and_then(|()| p.expect(">"))
        .map_err(|error| error.with_kind(DiagnosticKind::Syntax))?;
    if arrangement.fits(m, ty, packing) { Ok(()) } else { Err(m.misfit(loc, ty)) }
}

impl Parser<'_> {
    /// `dense<...>` or `dense_resource<...>` of type `ty`, written without the type.
    pub fn dense_of(&mut self, ty: Type) -> Result<Attr> {
        self.elements(|_| Ok(ty))
    }

    /// Any constant with elements. `ty` is called after it, for its type.
    pub(super) fn elements(&mut self, ty: impl FnOnce(&mut Self) -> Result<Type>) -> Result<Attr> {
        let start = self.at;
        if self.peek("dense_resource") {
            return self.dense_resource(ty);
        }
        let text = if self.options.tolerant && self.peek("#") {
            self.opaque_text(start, self.sigil_name_end()?)?
        } else if self.options.tolerant && self.eat("sparse") {
            self.text_through_brackets(start)?
        } else {
            return self.dense(ty);
        };
        let ty = ty(self)?;
        Ok(self.undecoded(ty, Form::Foreign(text), start))
    }

    /// Whether the constants of the current op may stay undecoded.
    pub(super) fn defers(&self) -> bool {
        self.options.defer_constants && self.current.1.contains(Traits::DEFERS_CONSTANTS)
    }

    pub(super) fn undecoded(&mut self, ty: Type, form: Form, start: usize) -> Attr {
        self.m.kept.has_undecoded = true;
        self.m.intern_attr(AttrKind::Undecoded(ty, Undecoded { form, loc: Loc::at(start) }))
    }

    fn dense(&mut self, ty: impl FnOnce(&mut Self) -> Result<Type>) -> Result<Attr> {
        let start = self.at;
        self.expect("dense")?;
        self.expect("<")?;
        let (mut numbers, mut arrangement, mut hex) = (Vec::new(), Arrangement::default(), None);
        let skipped = self.skip_literal();
        if skipped.is_none() && self.peek("\"") {
            hex = Some(self.string_bytes()?);
        } else if skipped.is_none() && !self.peek(">") {
            self.dense_literal(&mut arrangement, 0, &mut |_, at, number| {
                numbers.push((at, number));
                Ok(())
            })?;
        }
        let end = self.at + 1;
        self.expect(">")?;
        let ty = ty(self)?;

        let packing = Packing::of(&self.m, ty).ok_or_else(|| self.m.misfit(Loc::at(start), ty))?;
        let scalar = self.m.type_kind(packing.scalar);
        let are_numbers = matches!(scalar, TypeKind::Int { .. } | TypeKind::Float(_) | TypeKind::Index);
        if self.options.tolerant && !are_numbers {
            let text = self.m.name(&self.text[start..end]);
            return Ok(self.undecoded(ty, Form::Foreign(text), start));
        }
        let bits = match (skipped, hex) {
            (Some(literal), _) if are_numbers => return self.skipped_dense(ty, packing, literal, start),
            (Some(_), _) => None,
            (_, Some(hex)) => packing.read_literal(&hex).map(|bytes| packing.unpack(&bytes)),
            _ => {
                let bits = numbers.iter().map(|&(at, number)| self.bits_of(at, number, packing.scalar));
                Some(bits.collect::<Result<Vec<_>>>()?).filter(|_| arrangement.fits(&self.m, ty, packing))
            }
        };
        let bits = bits.ok_or_else(|| self.m.misfit(Loc::at(start), ty))?;
        Ok(self.m.elements_attr(ty, &bits))
    }

    /// Passes over a literal that is long enough to defer, or is a list of strings. A malformed one is left to the
    /// caller, who says better what is wrong with it.
    fn skip_literal(&mut self) -> Option<Span> {
        let (start, lexer) = (self.at, self.lexer());
        let has_strings = self.options.tolerant && self.byte() == b'[' && {
            let first = self.scan(start, |byte| byte == b'[' || byte.is_ascii_whitespace());
            self.byte_at(first) == b'"'
        };
        let end = match self.byte() {
            b'[' if has_strings || self.defers() => lexer.list_end(start).ok()?,
            b'"' if self.defers() => lexer.string_end(start).ok()?,
            _ => return None,
        };
        (has_strings || end - start >= DEFERRED_BYTES).then(|| {
            self.take(end);
            Span::new(start..end)
        })
    }

    fn skipped_dense(&mut self, ty: Type, packing: Packing, literal: Span, start: usize) -> Result<Attr> {
        let attr = self.undecoded(ty, Form::Literal(literal), start);
        let text = &self.text[literal.range()];
        // MLIR 22 could not read back booleans that take a byte each.
        let is_later_form =
            text.starts_with('"') && packing.has_wide_bools(text.trim_matches('"').as_bytes());
        if self.defers() && text.len() >= DEFERRED_BYTES && !is_later_form {
            Ok(attr)
        } else {
            self.m.decode(attr)
        }
    }

    fn dense_literal(
        &mut self,
        arrangement: &mut Arrangement,
        depth: usize,
        each: &mut impl FnMut(&Self, usize, Number) -> Result<()>,
    ) -> Result<()> {
        let start = self.at;
        if !self.peek("[") {
            let mut number = |p: &mut Self| {
                let (at, number) = (p.at, p.scalar_literal()?);
                each(p, at, number)
            };
            let parts: Vec<()> =
                if self.peek("(") { self.list("(", ")", number)? } else { vec![number(self)?] };
            if *arrangement.form.get_or_insert((depth, parts.len())) != (depth, parts.len()) {
                return Err(self.error_at(start, "this element is not of the form of those before it"));
            }
            arrangement.count += parts.len();
            return Ok(());
        }
        arrangement.shape.resize(arrangement.shape.len().max(depth + 1), None);
        let items: Vec<()> =
            self.nested(|p| p.list("[", "]", |p| p.dense_literal(arrangement, depth + 1, each)))?;
        if *arrangement.shape[depth].get_or_insert(items.len() as i64) != items.len() as i64 {
            return Err(self.error_at(start, "this list is not as long as those beside it"));
        }
        Ok(())
    }
}
