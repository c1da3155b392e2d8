//! Control flow: branches, the regions for structured constructs, and the flat form of those constructs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvlower_ir::def::{I32s, Rule};
use spvlower_ir::{
    Attr, Attrs, Block, Builder, Module, Op, OpState, Params, Region, Type, Value, Verdict, Verifier, op,
};

use super::Func;
use crate::instruction::raw_name;
use crate::syntax::{DIRECTIVES, has_only_declared_attributes, ops as syntax};
use crate::{Case, LoopControl, SelectionControl};

op! {
    /// Returns from a function with no result.
    pub Return = "spirv.Return" {
        traits: [TERMINATOR],
        format: "attr-dict",
        verify: verify_return,
    }

    /// Returns a value.
    pub ReturnValue = "spirv.ReturnValue" {
        operands: [value: One(Rule::Any)],
        traits: [TERMINATOR],
        format: "$value attr-dict `:` type($value)",
        verify: verify_return,
    }

    /// Ends a block that never runs.
    pub Unreachable = "spirv.Unreachable" {
        traits: [TERMINATOR],
        format: "attr-dict",
        prints_custom: |op: Op, m: &Module| !is_in_entry(op, m),
        generic_name: |op: Op, m: &Module| is_in_entry(op, m).then(|| raw_name(Unreachable::DEF)),
    }

    /// Goes to a block.
    pub Branch = "spirv.Branch" {
        operands: [arguments: Many(Rule::Any)],
        successors: [target: One],
        traits: [PURE, TERMINATOR, BY_TYPES],
        format: "$target (`(` $arguments^ `:` type($arguments) `)`)? attr-dict",
        passed_count: |op: Op, m: &Module, _| m.operands(op).len(),
    }

    /// Goes to one of two blocks.
    pub BranchConditional = "spirv.BranchConditional" {
        operands: [condition: One(Rule::Is(Type::I1)), true_arguments: Many(Rule::Any), false_arguments: Many(Rule::Any)],
        options: [branch_weights: Params],
        successors: [true_target: One, false_target: One],
        traits: [PURE, TERMINATOR, BY_TYPES],
        syntax: (syntax::parse_conditional, syntax::print_conditional),
        prints_custom: has_only_declared_attributes,
        passed_count: |op: Op, m: &Module, index| m.operand_field(op, 1 + index).len(),
    }

    /// Goes to the block whose literal equals an integer, or else to the default one.
    pub Switch = "spirv.Switch" {
        operands: [selector: One(Rule::Any), default_arguments: Many(Rule::Any), case_arguments: Many(Rule::Any)],
        attrs: [case_operand_segments: I32s],
        options: [literals: Attr],
        successors: [default_target: One, targets: Many],
        traits: [PURE, TERMINATOR],
        syntax: (syntax::parse_switch, syntax::print_switch),
        passed_count: passed_by_switch,
        verify: verify_switch,
    }

    /// A structured choice. Its entry block is the header, and its last block holds only a [`Merge`].
    pub Selection = "spirv.mlir.selection" {
        results: [results: Many(Rule::Any)],
        attrs: [selection_control: Case<SelectionControl>],
        regions: [body: One],
        traits: [RECURSIVE],
        format: "custom<Control>($selection_control) (`->` type($results)^)? $body",
        directives: *DIRECTIVES,
        prints_custom: has_only_declared_attributes,
        verify: |op: Selection, v: &Verifier| verify_construct(op.op(), op.body(v), v),
    }

    /// A structured loop. Its blocks are: an entry, which branches to the header; the header; any others; the continue
    /// block, which alone branches back to the header; and a last one that holds only a [`Merge`].
    ///
    /// The attribute `parameters` lists the parameters of its control.
    pub Loop = "spirv.mlir.loop" {
        results: [results: Many(Rule::Any)],
        attrs: [loop_control: Case<LoopControl>],
        regions: [body: One],
        format: "custom<Control>($loop_control) (`->` type($results)^)? $body",
        directives: *DIRECTIVES,
        prints_custom: has_only_declared_attributes,
        verify: verify_loop,
    }

    /// Leaves a [`Selection`] or a [`Loop`], whose results its operands become.
    pub Merge = "spirv.mlir.merge" {
        operands: [values: Many(Rule::Any)],
        traits: [PURE, TERMINATOR],
        parents: ["spirv.mlir.selection", "spirv.mlir.loop"],
        format: "attr-dict ($values^ `:` type($values))?",
        verify: verify_merge,
    }

    /// Numbers the block that it starts, for a [`SelectionMerge`] or a [`LoopMerge`] to refer to.
    pub Label = "spirv.Label" {
        attrs: [label: u32],
    }

    /// Makes its block the header of a selection that no region can express. It stands just before the terminator.
    pub SelectionMerge = "spirv.SelectionMerge" {
        attrs: [merge_block: u32, selection_control: Case<SelectionControl>],
    }

    /// Makes its block the header of a loop that no region can express. It stands just before the terminator.
    pub LoopMerge = "spirv.LoopMerge" {
        attrs: [merge_block: u32, continue_target: u32, loop_control: Attr],
    }
}

/// MLIR refuses an [`Unreachable`] there.
fn is_in_entry(op: Op, m: &Module) -> bool {
    m.parent_block(op).is_some_and(|block| m.prev_block(block).is_none())
}

/// Adds a block that takes the results of `op` and hands them on.
fn add_merge_block(b: &mut Builder<'_>, op: Op, region: Region) -> Block {
    let types = b.types_of(b.results(op));
    let block = b.add_block(region, &types);
    let values = b.args(block).to_vec();
    Merge::build(&mut b.at_end(block), &values);
    block
}

impl Selection {
    /// Builds a selection with an empty header and a finished merge block, which takes the results as arguments.
    /// Returns those blocks too. Put the others before the merge block.
    pub fn create(b: &mut Builder<'_>, results: &[Type]) -> (Self, Block, Block) {
        let op = Self::build(b, results, Case(SelectionControl::NONE));
        let region = op.body(b);
        (op, b.add_block(region, &[]), add_merge_block(b, op.op(), region))
    }
}

impl Loop {
    /// Builds a loop with a finished entry, which passes `initial` to the header; an empty header; and a finished merge
    /// block, which takes the results as arguments. Returns the last two too. Put the others before the merge block.
    pub fn create(b: &mut Builder<'_>, initial: &[Value], results: &[Type]) -> (Self, Block, Block) {
        let op = Self::build(b, results, Case(LoopControl::NONE));
        let (region, carried) = (op.body(b), b.types_of(initial));
        let (entry, header) = (b.add_block(region, &[]), b.add_block(region, &carried));
        Branch::build(&mut b.at_end(entry), initial, header);
        (op, header, add_merge_block(b, op.op(), region))
    }
}

/// A block, and the values that a branch passes to it.
pub type Destination<'a> = (Block, &'a [Value]);

/// Builds many a [`BranchConditional`]. Their attributes give the number of each kind of operand, and are slow to make.
#[doc(hidden)] // For the lowering.
#[derive(Debug, Default)]
pub struct Conditionals(FxHashMap<(usize, usize), Attrs>);

impl Conditionals {
    /// Builds one.
    pub fn build(
        &mut self,
        b: &mut Builder<'_>,
        condition: Value,
        yes: Destination<'_>,
        no: Destination<'_>,
    ) -> Op {
        let counts = (yes.1.len(), no.1.len());
        let Some(&attrs) = self.0.get(&counts) else {
            let op = BranchConditional::build(b, condition, yes.1, no.1, yes.0, no.0).op();
            self.0.insert(counts, b.attrs_of(op));
            return op;
        };
        let operands: SmallVec<[Value; 8]> =
            [&[condition], yes.1, no.1].into_iter().flatten().copied().collect();
        let op = b.op(BranchConditional::DEF, &operands, &[], attrs);
        b.set_successors(op, &[yes.0, no.0]);
        op
    }
}

impl Switch {
    /// Builds a switch from its default and its cases.
    pub fn create(
        b: &mut Builder<'_>,
        selector: Value,
        default: Destination<'_>,
        cases: &[(i64, Destination<'_>)],
    ) -> Self {
        let mut state = OpState::new(Self::DEF);
        let ty = b.type_of(selector);
        Self::fill(b, &mut state, (selector, ty), default, cases);
        spvlower_ir::OpView::wrap(b.finish(state))
    }

    pub(crate) fn fill(
        m: &mut Module,
        state: &mut OpState,
        (selector, ty): (Value, Type),
        default: Destination<'_>,
        cases: &[(i64, Destination<'_>)],
    ) {
        state.add_operands("selector", &[selector]);
        state.add_operands("default_arguments", default.1);
        state.add_successors(&[default.0]);
        for &(_, (block, values)) in cases {
            state.add_operands("case_arguments", values);
            state.add_successors(&[block]);
        }
        state.set_attr(
            m,
            "case_operand_segments",
            I32s(cases.iter().map(|case| case.1.1.len() as i64).collect()),
        );
        if !cases.is_empty() {
            let vector = m.vector_type(&[cases.len() as i64], ty);
            let literals = m.elements_attr(vector, &Vec::from_iter(cases.iter().map(|case| case.0 as u64)));
            state.set_attr(m, "literals", literals);
        }
    }

    /// The literal of each case.
    pub fn cases(self, m: &Module) -> Vec<i64> {
        let literals = self.literals(m).and_then(|literals| m.as_elements(literals)).unwrap_or_default();
        literals.iter().cycle().take(self.targets(m).len()).map(|&bits| bits as i64).collect()
    }
}

fn passed_by_switch(op: Switch, m: &Module, index: usize) -> usize {
    let Some(case) = index.checked_sub(1) else { return op.default_arguments(m).len() };
    match m.attr(op.op(), "case_operand_segments").map(|sizes| m.attr_kind(sizes)) {
        Some(spvlower_ir::AttrKind::DenseArray(_, sizes)) => {
            sizes.get(case).map_or(0, |&size| size.max(0) as usize)
        }
        _ => 0,
    }
}

fn verify_switch(op: Switch, v: &Verifier<'_>) -> Verdict {
    let (ty, cases) = (v.type_of(op.selector(v)), op.targets(v).len());
    let literals = op.literals(v).and_then(|literals| v.attr_type(literals));
    let sizes = op.case_operand_segments(v).0;
    if v.int_width(ty).is_none_or(|width| width == 1) {
        Err(format!("needs an integer to switch on, but has {}", v.show_type(ty)))
    } else if literals.map_or(Some(0), |literals| v.element_count(literals)) != Some(cases as i64) {
        Err("needs a literal for each case".into())
    } else if sizes.len() != cases
        || sizes.iter().any(|&size| size < 0)
        || sizes.iter().sum::<i64>() != op.case_arguments(v).len() as i64
    {
        Err("needs a `case_operand_segments` that fits its cases".into())
    } else {
        Ok(())
    }
}

fn verify_return(op: Op, v: &Verifier<'_>) -> Verdict {
    let Some(function) = v.ancestors(op).find_map(|op| v.cast::<Func>(op)) else { return Ok(()) };
    let (_, results) = v.signature(function.function_type(v)).unwrap_or_default();
    v.expect_types("returned values", &v.types_of(v.operands(op)), results)
}

fn verify_merge(op: Merge, v: &Verifier<'_>) -> Verdict {
    let (Some(block), Some(parent)) = (v.parent_block(op.op()), v.parent(op.op())) else { return Ok(()) };
    if v.next_block(block).is_some() {
        return Err("must be in the last block of its region".into());
    }
    v.expect_types("operands", &v.types_of(op.values(v)), &v.types_of(v.results(parent)))
}

fn verify_construct(op: Op, region: Region, v: &Verifier<'_>) -> Verdict {
    match (v.entry(region), v.last_block(region)) {
        (Some(entry), _) if !v.args(entry).is_empty() => Err("needs an entry block with no arguments".into()),
        (_, Some(last))
            if v.has_many_blocks(region) && v.first_op(last).is_some_and(|op| v.is::<Merge>(op)) =>
        {
            Ok(())
        }
        (None, _) if v.results(op).is_empty() => Ok(()),
        _ => Err("needs a header, and a last block that holds only a 'spirv.mlir.merge'".into()),
    }
}

fn verify_loop(op: Loop, v: &Verifier<'_>) -> Verdict {
    verify_construct(op.op(), op.body(v), v)?;
    let blocks: Vec<_> = v.blocks(op.body(v)).collect();
    let successors = |block| v.last_op(block).map_or(&[][..], |op| v.successors(op));
    match blocks[..] {
        [] => Ok(()),
        [entry, header, .., _, _] if successors(entry) != [header] => {
            Err("needs its entry to branch to its header".into())
        }
        [_, header, ref body @ .., latch, _] => {
            let goes_back = |&block: &Block| successors(block).contains(&header);
            let is_sound = goes_back(&latch) && !goes_back(&header) && !body.iter().any(goes_back);
            is_sound
                .then_some(())
                .ok_or("needs its last block but one, and no other, to branch back to its header".into())
        }
        _ => Err("needs an entry, a header, a continue block and a merge block".into()),
    }
}
