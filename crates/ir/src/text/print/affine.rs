//! Affine maps and sets.

use super::Printer;
use crate::*;

/// How tightly an expression must bind to need no parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Factor,
}

/// A map, and the values that stand for its inputs if they are written in their place.
#[derive(Clone, Copy)]
struct Scope<'a>(&'a AffineMap, Option<&'a [Value]>);

impl Printer<'_> {
    /// `[%i + 1, symbol(%n)]`: the results of `map`, with `operands` for its dimensions and symbols.
    pub fn affine_indices(&mut self, map: &AffineMap, operands: &[Value]) {
        self.list("[", map.results(), "]", |p, node| p.affine_result(map, node, operands));
    }

    /// `%i + 1`: one of the results of `map`, with `operands` for its dimensions and symbols.
    pub fn affine_result(&mut self, map: &AffineMap, result: AffineNode, operands: &[Value]) {
        self.affine(Scope(map, Some(operands)), result, Binding::Sum);
    }

    pub(super) fn affine_map(&mut self, map: &AffineMap) {
        self.list("affine_map<", [map], ">", Self::bare_affine_map);
    }

    /// `(d0, d1) -> (d1, d0)`
    pub fn bare_affine_map(&mut self, map: &AffineMap) {
        self.affine_inputs("(", map);
        self.list(" -> (", map.results(), ")", |p, node| p.affine(Scope(map, None), node, Binding::Sum));
    }

    pub(super) fn affine_set(&mut self, map: &AffineMap, equalities: &[bool]) {
        self.affine_inputs("affine_set<(", map);
        self.list(" : (", map.results().zip(equalities), ")>", |p, (node, &is_equality)| {
            p.affine(Scope(map, None), node, Binding::Sum);
            p.text(if is_equality { " == 0" } else { " >= 0" });
        });
    }

    fn affine_inputs(&mut self, open: &str, map: &AffineMap) {
        self.list(open, 0..map.dims, ")", |p, dim| p.display(format_args!("d{dim}")));
        if map.symbols > 0 {
            self.list("[", 0..map.symbols, "]", |p, symbol| p.display(format_args!("s{symbol}")));
        }
    }

    fn affine(&mut self, scope: Scope<'_>, node: AffineNode, context: Binding) {
        match (node, scope) {
            (AffineNode::Constant(value), _) => self.integer(value),
            (AffineNode::Dim(dim), Scope(_, None)) => self.display(format_args!("d{dim}")),
            (AffineNode::Symbol(symbol), Scope(_, None)) => self.display(format_args!("s{symbol}")),
            (AffineNode::Dim(dim), Scope(_, Some(operands))) => self.values(operands.get(dim)),
            (AffineNode::Symbol(symbol), Scope(map, Some(operands))) => {
                self.list("symbol(", operands.get(map.dims + symbol).copied(), ")", Self::value);
            }
            (AffineNode::Binary(op, lhs, rhs), Scope(map, _)) => {
                let (text, rhs) = operator(map, op, map.nodes[rhs]);
                let (own, right) = if op == AffineOp::Add {
                    (Binding::Sum, Binding::Product)
                } else {
                    (Binding::Product, Binding::Factor)
                };
                self.text(if own < context { "(" } else { "" });
                self.affine(scope, map.nodes[lhs], own);
                self.text(text);
                self.affine(scope, rhs, right);
                self.text(if own < context { ")" } else { "" });
            }
        }
    }
}

/// The operator's text and its right operand, such that adding a negation reads as a subtraction.
fn operator(map: &AffineMap, op: AffineOp, rhs: AffineNode) -> (&'static str, AffineNode) {
    match (op, rhs) {
        (AffineOp::Add, AffineNode::Constant(value)) if value < 0 => {
            (" - ", AffineNode::Constant(value.wrapping_neg()))
        }
        (AffineOp::Add, AffineNode::Binary(AffineOp::Mul, term, by))
            if map.nodes[by] == AffineNode::Constant(-1) =>
        {
            (" - ", map.nodes[term])
        }
        (AffineOp::Add, _) => (" + ", rhs),
        (AffineOp::Mul, _) => (" * ", rhs),
        (AffineOp::Mod, _) => (" mod ", rhs),
        (AffineOp::FloorDiv, _) => (" floordiv ", rhs),
        (AffineOp::CeilDiv, _) => (" ceildiv ", rhs),
    }
}
