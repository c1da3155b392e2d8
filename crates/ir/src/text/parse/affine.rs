//! Affine maps and sets.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::*;

/// A map under construction.
#[derive(Default)]
struct Draft<'s> {
    map: AffineMap,
    /// By node. A long sum is deep though its text is flat, and printing recurses.
    depths: Vec<usize>,
    names: FxHashMap<&'s str, AffineNode>,
    /// The dimensions and the symbols, where SSA values stand for them.
    operands: Option<[Values; 2]>,
}

impl<'s> Parser<'s> {
    /// `[%i + 1, symbol(%n)]`: the map, and the values of its dimensions and then of its symbols.
    pub fn affine_indices(&mut self) -> Result<(AffineMap, Values)> {
        self.affine_of_values(|p, draft| p.list("[", "]", |p| p.affine_sum(draft)))
    }

    /// `(%i + 1, min(%j, 8))`, where `keyword` is `min`: as [`affine_indices`](Self::affine_indices), and how
    /// many results each item has.
    pub fn affine_groups(&mut self, keyword: &str) -> Result<(AffineMap, Values, Ints)> {
        let mut sizes = Ints::new();
        let (map, operands) = self.affine_of_values(|p, draft| {
            let groups: Vec<Vec<usize>> = p.list("(", ")", |p| match p.eat(keyword) {
                true => p.list("(", ")", |p| p.affine_sum(draft)),
                false => Ok(vec![p.affine_sum(draft)?]),
            })?;
            sizes.extend(groups.iter().map(|group| group.len() as i64));
            Ok(groups.concat())
        })?;
        Ok((map, operands, sizes))
    }

    fn affine_of_values(
        &mut self,
        results: impl FnOnce(&mut Self, &mut Draft<'s>) -> Result<Vec<usize>>,
    ) -> Result<(AffineMap, Values)> {
        let mut draft = Draft { operands: Some(Default::default()), ..Draft::default() };
        draft.map.results = results(self, &mut draft)?;
        let [mut dims, symbols] = draft.operands.unwrap_or_default();
        (draft.map.dims, draft.map.symbols) = (dims.len(), symbols.len());
        dims.extend(symbols);
        Ok((draft.map, dims))
    }

    pub(super) fn affine_map(&mut self) -> Result<AttrKind> {
        Ok(AttrKind::AffineMap(Box::new(self.bare_affine_map()?)))
    }

    /// `(d0, d1) -> (d1, d0)`
    pub fn bare_affine_map(&mut self) -> Result<AffineMap> {
        let mut draft = self.affine_inputs()?;
        self.expect("->")?;
        draft.map.results = self.list("(", ")", |p| p.affine_sum(&mut draft))?;
        Ok(draft.map)
    }

    pub(super) fn affine_set(&mut self) -> Result<AttrKind> {
        let mut draft = self.affine_inputs()?;
        self.expect(":")?;
        let (results, equalities): (_, Vec<bool>) =
            self.list("(", ")", |p| p.affine_constraint(&mut draft))?;
        draft.map.results = results;
        Ok(AttrKind::AffineSet(Box::new(draft.map), equalities.into()))
    }

    fn affine_inputs(&mut self) -> Result<Draft<'s>> {
        let dims: Vec<_> = self.list("(", ")", Self::keyword)?;
        let symbols: Vec<_> = if self.peek("[") { self.list("[", "]", Self::keyword)? } else { Vec::new() };
        let mut draft = Draft { map: AffineMap::new(dims.len(), symbols.len()), ..Draft::default() };
        draft.names.extend(dims.into_iter().zip((0..).map(AffineNode::Dim)));
        draft.names.extend(symbols.into_iter().zip((0..).map(AffineNode::Symbol)));
        if draft.names.len() < draft.map.inputs() {
            return Err(self.error("the dimensions and symbols before this need different names"));
        }
        Ok(draft)
    }

    fn affine_constraint(&mut self, draft: &mut Draft<'s>) -> Result<(usize, bool)> {
        let lhs = self.affine_sum(draft)?;
        let relation = ["==", ">=", "<="].into_iter().find(|relation| self.eat(relation));
        let relation = relation.ok_or_else(|| self.expected("`==`, `>=` or `<=`"))?;
        let rhs = self.affine_sum(draft)?;
        let (greater, less) = if relation == "<=" { (rhs, lhs) } else { (lhs, rhs) };
        let difference = match draft.map.nodes[less] {
            AffineNode::Constant(0) => greater,
            _ => self.affine_difference(draft, greater, less)?,
        };
        Ok((difference, relation == "=="))
    }

    fn affine_sum(&mut self, draft: &mut Draft<'s>) -> Result<usize> {
        let mut sum = self.affine_product(draft)?;
        loop {
            if self.eat("+") {
                let term = self.affine_product(draft)?;
                sum = self.affine_binary(draft, AffineOp::Add, sum, term)?;
            } else if self.eat("-") {
                let term = self.affine_product(draft)?;
                sum = self.affine_difference(draft, sum, term)?;
            } else {
                return Ok(sum);
            }
        }
    }

    fn affine_product(&mut self, draft: &mut Draft<'s>) -> Result<usize> {
        use AffineOp::*;
        let operators = [("*", Mul), ("mod", Mod), ("floordiv", FloorDiv), ("ceildiv", CeilDiv)];
        let mut product = self.affine_factor(draft)?;
        while let Some((_, op)) = operators.into_iter().find(|(text, _)| self.eat(text)) {
            let factor = self.affine_factor(draft)?;
            product = self.affine_binary(draft, op, product, factor)?;
        }
        Ok(product)
    }

    fn affine_factor(&mut self, draft: &mut Draft<'s>) -> Result<usize> {
        if self.eat("(") {
            let inner = self.nested(|p| p.affine_sum(draft))?;
            self.expect(")")?;
            Ok(inner)
        } else if self.eat("-") {
            let operand = self.nested(|p| p.affine_factor(draft))?;
            self.affine_negation(draft, operand)
        } else {
            self.affine_leaf(draft).map(|leaf| draft.add(leaf, 0))
        }
    }

    fn affine_leaf(&mut self, draft: &mut Draft<'s>) -> Result<AffineNode> {
        if self.byte().is_ascii_digit() {
            return self.integer().map(AffineNode::Constant);
        }
        let Some([dims, symbols]) = &mut draft.operands else {
            let (start, name) = (self.at, self.keyword()?);
            let unknown = || self.error_at(start, format!("`{name}` is no dimension or symbol of this map"));
            return draft.names.get(name).copied().ok_or_else(unknown);
        };
        if !self.eat("symbol") {
            return Ok(AffineNode::Dim(position_or_push(dims, self.operand()?)));
        }
        self.expect("(")?;
        let value = self.operand()?;
        self.expect(")")?;
        Ok(AffineNode::Symbol(position_or_push(symbols, value)))
    }

    fn affine_negation(&mut self, draft: &mut Draft<'s>, operand: usize) -> Result<usize> {
        if let AffineNode::Constant(value) = &mut draft.map.nodes[operand] {
            *value = value.wrapping_neg();
            return Ok(operand);
        }
        let minus_one = draft.add(AffineNode::Constant(-1), 0);
        self.affine_binary(draft, AffineOp::Mul, operand, minus_one)
    }

    fn affine_difference(&mut self, draft: &mut Draft<'s>, lhs: usize, rhs: usize) -> Result<usize> {
        let negated = self.affine_negation(draft, rhs)?;
        self.affine_binary(draft, AffineOp::Add, lhs, negated)
    }

    fn affine_binary(
        &mut self,
        draft: &mut Draft<'s>,
        op: AffineOp,
        lhs: usize,
        rhs: usize,
    ) -> Result<usize> {
        let depth = draft.depths[lhs].max(draft.depths[rhs]) + 1;
        self.reach_depth(depth)?;
        Ok(draft.add(AffineNode::Binary(op, lhs, rhs), depth))
    }
}

impl Draft<'_> {
    fn add(&mut self, node: AffineNode, depth: usize) -> usize {
        self.depths.push(depth);
        self.map.add_node(node)
    }
}

fn position_or_push(values: &mut Values, value: Value) -> usize {
    values.iter().position(|&each| each == value).unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    })
}
