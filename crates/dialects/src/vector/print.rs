//! `vector.print`, with which host code shows its results.

use spvlower_ir::def::{Directive, EnumForm, Rule, TypeClass};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::check::ensure;

const PUNCTUATION: &str = "punctuation";
const LITERAL: &str = "stringLiteral";

enum_attr! {
    /// What a [`Print`] writes after its value: nothing, a line break, `, `, `( ` or ` )`.
    pub enum Punctuation = "vector.punctuation", EnumForm::Dotted {
        None = 0 "no_punctuation", NewLine = 1 "newline", Comma = 2 "comma", Open = 3 "open", Close = 4 "close",
    }
}

const PRINTABLE: Rule = Rule::In(&TypeClass {
    description: "a number or a vector",
    contains: |m, ty| {
        matches!(m.type_kind(ty), TypeKind::Vector { .. } | TypeKind::Index) || m.bit_width(ty).is_some()
    },
});

op! {
    /// Writes a string to standard output, or else any value and then its punctuation, by default a line break.
    pub Print = "vector.print" {
        operands: [source: Opt(PRINTABLE)],
        options: [punctuation: Punctuation, string_literal as "stringLiteral": Attr],
        format: "($source^ `:` type($source))? custom<Text>($stringLiteral, $punctuation) attr-dict",
        directives: [Directive { name: "Text", parse: parse_text, print: print_text }],
        verify: verify,
    }
}

impl Print {
    /// The bytes of its string, which need not be UTF-8.
    pub fn text(self, m: &Module) -> Option<&[u8]> {
        let literal = self.string_literal(m)?;
        match m.attr_kind(literal) {
            AttrKind::Bytes(bytes) => Some(bytes),
            _ => m.as_str(literal).map(str::as_bytes),
        }
    }
}

/// `str "text"` and `punctuation <comma>`, in either order.
fn parse_text(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    loop {
        if state.attr(&p.m, LITERAL).is_none() && p.eat("str") {
            let literal = p.attribute()?;
            state.set_attr(&mut p.m, LITERAL, literal);
        } else if state.attr(&p.m, PUNCTUATION).is_none() && p.eat(PUNCTUATION) {
            let punctuation = if p.peek("#") {
                p.attribute()?
            } else {
                let case = p.angled(|p| p.enum_case(Punctuation::DEF))?;
                Punctuation::DEF.attr(&mut p.m, case)
            };
            state.set_attr(&mut p.m, PUNCTUATION, punctuation);
        } else {
            return Ok(());
        }
    }
}

fn print_text(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    let (m, print) = (p.m, Print::wrap(op));
    let literal = print.string_literal(m);
    if let Some(literal) = literal {
        p.list(" str ", [literal], "", Printer::attribute);
    }
    // After the bare name, the result of the next op would be read as the operand.
    let is_bare = literal.is_none() && print.source(m).is_none();
    if let Some(punctuation) = print.punctuation(m).or(is_bare.then_some(Punctuation::NewLine)) {
        p.list(" punctuation <", [punctuation as u32], ">", |p, case| p.enum_case(Punctuation::DEF, case));
    }
}

fn verify(op: Print, m: &Verifier<'_>) -> Verdict {
    if op.string_literal(m).is_none() {
        return Ok(());
    }
    ensure(op.text(m).is_some(), "needs a string after `str`")?;
    let is_alone =
        op.source(m).is_none() && op.punctuation(m).is_none_or(|each| each == Punctuation::NewLine);
    ensure(is_alone, "takes neither a value nor punctuation with a string")
}
