//! The `scf` dialect: structured control flow.

mod build;
mod canonical;
mod syntax;
mod verify;

pub use canonical::canonicalize;
use spvlower_ir::def::{IntRange, RangeQuery, Rule, Unit};
use spvlower_ir::*;

use crate::eval;
use crate::rules::{ANY, BOOL, INDEX, INT};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "scf",
    &[
        Yield::DEF,
        For::DEF,
        If::DEF,
        While::DEF,
        Condition::DEF,
        IndexSwitch::DEF,
        ExecuteRegion::DEF,
        Parallel::DEF,
        Reduce::DEF,
        ReduceReturn::DEF,
        Forall::DEF,
        InParallel::DEF,
    ],
);

op! {
    /// Ends a region, handing values to the op that holds it.
    pub Yield = "scf.yield" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region"],
        format: "attr-dict ($values^ `:` type($values))?",
    }

    /// A counted loop. Its body takes the counter and the carried values, and yields the next ones.
    /// The step is positive.
    pub For = "scf.for" {
        operands: [
            lower_bound: One(INT),
            upper_bound: One(Rule::Same("lower_bound")),
            step: One(Rule::Same("lower_bound")),
            inits: Many(ANY),
        ],
        results: [results: Many = Rule::Same("inits")],
        options: [unsigned as "unsignedCmp": Unit],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_for, syntax::print_for),
        verify: verify::for_loop,
        range: range_in_for,
    }

    /// Runs one of two regions. With no results, the second may be empty.
    pub If = "scf.if" {
        operands: [condition: One(BOOL)],
        results: [results: Many(ANY)],
        regions: [then_region: One, else_region: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_if, syntax::print_if),
        verify: verify::if_else,
        range: range_of_if,
    }

    /// A general loop: `before` ends in a [`Condition`], and `after` yields the next arguments of `before`.
    pub While = "scf.while" {
        operands: [inits: Many(ANY)],
        results: [results: Many(ANY)],
        regions: [before: One, after: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        syntax: (syntax::parse_while, syntax::print_while),
        verify: verify::while_loop,
    }

    /// Hands values to the second region of a [`While`] if a condition holds, and else to its results.
    pub Condition = "scf.condition" {
        operands: [condition: One(BOOL), values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["scf.while"],
        format: "`(` $condition `)` attr-dict ($values^ `:` type($values))?",
    }

    /// Runs the region of the case that equals an index, or else a default.
    pub IndexSwitch = "scf.index_switch" {
        operands: [selector: One(INDEX)],
        results: [results: Many(ANY)],
        attrs: [cases: Ints],
        regions: [default_region: One, case_regions: Many],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_index_switch, syntax::print_index_switch),
        verify: verify::index_switch,
    }

    /// Runs a region once. The region may have several blocks.
    pub ExecuteRegion = "scf.execute_region" {
        results: [results: Many(ANY)],
        options: [no_inline: Unit],
        regions: [body: One],
        traits: [RECURSIVE],
        syntax: (syntax::parse_execute_region, syntax::print_execute_region),
        verify: verify::execute_region,
    }

    /// A nest of loops whose iterations may run in any order. Its body takes the counters.
    pub Parallel = "scf.parallel" {
        operands: [lower_bounds: Many(INDEX), upper_bounds: Many(INDEX), steps: Many(INDEX), inits: Many(ANY)],
        results: [results: Many = Rule::Same("inits")],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Reduce,
        syntax: (syntax::parse_parallel, syntax::print_parallel),
        upgrade: syntax::upgrade_parallel,
        verify: verify::parallel,
        range: range_in_parallel,
    }

    /// Ends the body of a [`Parallel`]. Each value has a region that combines two of its kind.
    pub Reduce = "scf.reduce" {
        operands: [values: Many(ANY)],
        regions: [reductions: Many],
        traits: [RECURSIVE, TERMINATOR, SINGLE_BLOCK],
        parents: ["scf.parallel"],
        format: "(`(` $values^ `:` type($values) `)`)? ($reductions^)? attr-dict",
        verify: verify::reduce,
    }

    /// Ends a region of a [`Reduce`].
    pub ReduceReturn = "scf.reduce.return" {
        operands: [value: One(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["scf.reduce"],
        format: "$value attr-dict `:` type($value)",
    }

    /// A nest of loops whose iterations are independent. Each bound and step is a number, or
    /// [`DYNAMIC`] for the next operand of its field. Shared outputs, which are tensors, are not supported.
    pub Forall = "scf.forall" {
        operands: [lower_bounds: Many(INDEX), upper_bounds: Many(INDEX), steps: Many(INDEX), outputs: Many(ANY)],
        attrs: [
            static_lower_bounds as "staticLowerBound": Ints,
            static_upper_bounds as "staticUpperBound": Ints,
            static_steps as "staticStep": Ints,
        ],
        options: [mapping: Params],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        syntax: (syntax::parse_forall, syntax::print_forall),
        upgrade: syntax::upgrade_forall,
        verify: verify::forall,
    }

    /// Ends the body of a [`Forall`]. Its region is one empty block.
    pub InParallel = "scf.forall.in_parallel" {
        regions: [body: One],
        traits: [PURE, TERMINATOR, SINGLE_BLOCK, NO_TERMINATOR],
        parents: ["scf.forall"],
        format: "$body attr-dict",
    }
}

impl Forall {
    /// The lower bounds, the upper bounds and the steps: the numbers, and the operands that fill their gaps.
    pub fn ranges(self, m: &Module) -> [(Ints, &[Value]); 3] {
        [
            (self.static_lower_bounds(m), self.lower_bounds(m)),
            (self.static_upper_bounds(m), self.upper_bounds(m)),
            (self.static_steps(m), self.steps(m)),
        ]
    }
}

/// The operands of the op that ends the entry block of `region`: none if the region is empty.
pub fn yielded(m: &Module, region: Region) -> &[Value] {
    m.entry(region).and_then(|block| m.last_op(block)).map_or(&[], |end| m.operands(end))
}

fn range_in_for(op: For, query: &RangeQuery<'_>) -> Option<IntRange> {
    let is_counter = query.args(query.body(op.op())?).first() == Some(&query.value());
    let bounds = [op.lower_bound(query), op.upper_bound(query), op.step(query)];
    is_counter.then(|| eval::of_counter(query, bounds, op.unsigned(query).is_none()))?
}

fn range_in_parallel(op: Parallel, query: &RangeQuery<'_>) -> Option<IntRange> {
    let dim = query.args(query.body(op.op())?).iter().position(|&counter| counter == query.value())?;
    let bounds = [op.lower_bounds(query), op.upper_bounds(query), op.steps(query)].map(|all| all[dim]);
    eval::of_counter(query, bounds, true)
}

fn range_of_if(op: If, query: &RangeQuery<'_>) -> Option<IntRange> {
    let position = query.value().index() - query.result(op.op()).index();
    let [yes, no] =
        [op.then_region(query), op.else_region(query)].map(|arm| yielded(query, arm).get(position));
    Some(eval::of_select(query, op.condition(query), [*yes?, *no?]))
}
