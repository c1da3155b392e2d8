//! Splitting an index into coordinates, and joining them again.

use spvlower_ir::def::{Directive, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use crate::memref::{MixedList, mixed};
use crate::rules::INDEX;

op! {
    /// The coordinates of a row-major index in a box whose sizes are the basis. The first size may be left out:
    /// it bounds nothing.
    pub DelinearizeIndex = "affine.delinearize_index" {
        operands: [index: One(INDEX), dynamic_basis: Many(INDEX)],
        results: [coordinates: Many(INDEX)],
        attrs: [static_basis: Ints],
        traits: [PURE, UNIFORM],
        format: "$index `into` custom<Mixed>($dynamic_basis, $static_basis) attr-dict `:` type($coordinates)",
        directives: [mixed::PARENTHESIZED],
        verify: |op: DelinearizeIndex, m: &Verifier| {
            verify_basis(&op.static_basis(m), op.dynamic_basis(m), op.coordinates(m).len())
        },
    }

    /// The inverse of [`DelinearizeIndex`]. `disjoint` promises that each coordinate is inside the box.
    pub LinearizeIndex = "affine.linearize_index" {
        operands: [coordinates: Many(INDEX), dynamic_basis: Many(INDEX)],
        results: [result: One = INDEX],
        attrs: [static_basis: Ints],
        options: [disjoint: Attr],
        traits: [PURE, UNIFORM],
        format: "custom<Disjoint>($disjoint) ` ` `[` $coordinates `]` `by` \
                 custom<Mixed>($dynamic_basis, $static_basis) attr-dict `:` type($result)",
        directives: [DISJOINT, mixed::PARENTHESIZED],
        verify: |op: LinearizeIndex, m: &Verifier| {
            verify_basis(&op.static_basis(m), op.dynamic_basis(m), op.coordinates(m).len())
        },
    }
}

impl DelinearizeIndex {
    /// The basis, with the operands in their places.
    pub fn basis(self, m: &Module) -> MixedList {
        mixed::join(&self.static_basis(m), self.dynamic_basis(m))
    }
}

impl LinearizeIndex {
    /// The basis, with the operands in their places.
    pub fn basis(self, m: &Module) -> MixedList {
        mixed::join(&self.static_basis(m), self.dynamic_basis(m))
    }
}

/// In MLIR's generic form the flag is a unit when it is set, and `false` when it is not.
const DISJOINT: Directive = Directive { name: "Disjoint", parse: parse_disjoint, print: print_disjoint };

fn parse_disjoint(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    match p.eat("disjoint") {
        true => state.set_attr(&mut p.m, "disjoint", Unit),
        false => state.set_attr(&mut p.m, "disjoint", false),
    }
    Ok(())
}

fn print_disjoint(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    if p.m.attr(op, "disjoint").is_some_and(|flag| p.m.read_attr(flag) != Some(false)) {
        p.text(" disjoint");
    }
}

fn verify_basis(numbers: &[i64], values: &[Value], coordinates: usize) -> Verdict {
    mixed::verify("sizes", numbers, values, numbers.len())?;
    if coordinates == 0 || !(coordinates - 1..=coordinates).contains(&numbers.len()) {
        return Err("needs a coordinate for each size in its basis, and at most one more".into());
    } else if numbers.iter().any(|&size| size < 1 && size != DYNAMIC) {
        return Err("needs positive sizes in its basis".into());
    }
    Ok(())
}
