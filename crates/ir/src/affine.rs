//! Affine maps, held flat: a node refers only to earlier ones, so one loop evaluates a map of any depth.

use crate::{DYNAMIC, Ints};

/// A binary operator of affine expressions. Subtraction is addition of a product with -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`
    Add,
    /// `*`
    Mul,
    /// `mod`, which is never negative.
    Mod,
    /// `floordiv`
    FloorDiv,
    /// `ceildiv`
    CeilDiv,
}

impl AffineOp {
    /// The result, unless it overflows or the divisor is not positive.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            Self::Add => lhs.checked_add(rhs),
            Self::Mul => lhs.checked_mul(rhs),
            _ if rhs <= 0 => None,
            Self::Mod => Some(lhs.rem_euclid(rhs)),
            Self::FloorDiv => Some(lhs.div_euclid(rhs)),
            Self::CeilDiv => Some(lhs.div_euclid(rhs) + i64::from(lhs.rem_euclid(rhs) != 0)),
        }
    }
}

/// One node of an affine expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineNode {
    /// A dimension, by position.
    Dim(usize),
    /// A symbol, by position.
    Symbol(usize),
    /// A number.
    Constant(i64),
    /// An operator on two earlier nodes.
    Binary(AffineOp, usize, usize),
}

/// Functions of dimensions and symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub(crate) dims: usize,
    pub(crate) symbols: usize,
    pub(crate) nodes: Vec<AffineNode>,
    pub(crate) results: Vec<usize>,
}

impl AffineMap {
    /// A map with these inputs and no results yet.
    pub fn new(dims: usize, symbols: usize) -> Self {
        Self { dims, symbols, ..Self::default() }
    }

    /// A map whose results are the given leaves: dimensions, symbols or constants.
    pub fn of_leaves(dims: usize, symbols: usize, leaves: impl IntoIterator<Item = AffineNode>) -> Self {
        let mut map = Self::new(dims, symbols);
        for leaf in leaves {
            let node = map.add_node(leaf);
            map.add_result(node);
        }
        map
    }

    /// Adds a node, which must refer only to earlier ones, and returns its number.
    pub fn add_node(&mut self, node: AffineNode) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Makes a node the next result.
    pub fn add_result(&mut self, node: usize) {
        self.results.push(node);
    }

    /// Whether each node refers only to the map's inputs and to earlier nodes, and each result is a node.
    pub fn is_well_formed(&self) -> bool {
        let is_sound = |(number, &node): (usize, &AffineNode)| match node {
            AffineNode::Dim(position) => position < self.dims,
            AffineNode::Symbol(position) => position < self.symbols,
            AffineNode::Constant(_) => true,
            AffineNode::Binary(_, lhs, rhs) => lhs.max(rhs) < number,
        };
        self.nodes.iter().enumerate().all(is_sound)
            && self.results.iter().all(|&node| node < self.nodes.len())
    }

    /// The number of dimensions.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// The number of dimensions and symbols.
    pub fn inputs(&self) -> usize {
        self.dims + self.symbols
    }

    /// The top node of each result.
    pub fn results(&self) -> impl ExactSizeIterator<Item = AffineNode> + '_ {
        self.results.iter().map(|&node| self.nodes[node])
    }

    /// The number that the map gives, if its only result is one.
    pub fn as_constant(&self) -> Option<i64> {
        match self.results[..] {
            [node] => {
                if let AffineNode::Constant(value) = self.nodes[node] {
                    Some(value)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(&self) -> bool {
        self.results().eq((0..self.dims).map(AffineNode::Dim))
    }

    /// Computes the results in any domain. `inputs` are the dimensions and then the symbols; `None` if their
    /// number is wrong.
    pub fn evaluate<T: Clone>(
        &self,
        inputs: &[T],
        mut constant: impl FnMut(i64) -> T,
        mut binary: impl FnMut(AffineOp, T, T) -> T,
    ) -> Option<Vec<T>> {
        if inputs.len() != self.inputs() {
            return None;
        }
        let mut values: Vec<T> = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            values.push(match node {
                AffineNode::Dim(position) => inputs.get(position)?.clone(),
                AffineNode::Symbol(position) => inputs.get(self.dims + position)?.clone(),
                AffineNode::Constant(value) => constant(value),
                AffineNode::Binary(op, lhs, rhs) => {
                    binary(op, values.get(lhs)?.clone(), values.get(rhs)?.clone())
                }
            });
        }
        self.results.iter().map(|&node| values.get(node).cloned()).collect()
    }

    /// The strides and offset of a layout that is one linear function. What a symbol touches is dynamic.
    pub(crate) fn as_strided(&self) -> Option<(Ints, i64)> {
        // A linear function is its coefficients, with the constant last.
        let term = |position: usize, factor: i64| {
            Some((0..=self.dims).map(|each| if each == position { factor } else { 0 }).collect::<Ints>())
        };
        let symbols = (0..self.symbols).map(|_| term(self.dims, DYNAMIC));
        let inputs: Vec<_> = (0..self.dims).map(|dim| term(dim, 1)).chain(symbols).collect();
        let results =
            self.evaluate(&inputs, |value| term(self.dims, value), |op, a, b| linear(op, &a?, &b?))?;
        let [Some(function)] = &results[..] else { return None };
        let (&offset, strides) = function.split_last()?;
        Some((strides.into(), offset))
    }
}

fn linear(op: AffineOp, lhs: &[i64], rhs: &[i64]) -> Option<Ints> {
    let combine = |a, b| match (op, a, b) {
        (AffineOp::Mul, 0, _) | (AffineOp::Mul, _, 0) => Some(0),
        (_, DYNAMIC, _) | (_, _, DYNAMIC) => Some(DYNAMIC),
        _ => op.apply(a, b),
    };
    let as_constant = |function: &[i64]| {
        let (&constant, factors) = function.split_last()?;
        factors.iter().all(|&factor| factor == 0).then_some(constant)
    };
    match (op, as_constant(lhs), as_constant(rhs)) {
        (AffineOp::Add, ..) => lhs.iter().zip(rhs).map(|(&a, &b)| combine(a, b)).collect(),
        (AffineOp::Mul, _, Some(factor)) => lhs.iter().map(|&a| combine(a, factor)).collect(),
        (AffineOp::Mul, Some(factor), _) => rhs.iter().map(|&b| combine(factor, b)).collect(),
        _ => None,
    }
}
