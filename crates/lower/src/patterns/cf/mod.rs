//! Lowers the `cf` dialect branch for branch. That is enough for OpenCL; Vulkan needs
//! [`LiftCfToScf`](crate::prepare::LiftCfToScf) instead.

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower_dialects::cf;
use spvlower_ir::{Block, DiagnosticKind, Op, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::ops::{Branch, BranchConditional, Switch};

use crate::analysis::is_in_spirv_module;
use crate::emit::{Emitter, Matcher, Patterns};
use crate::patterns::func::values_of;
use crate::patterns::scf::CASE_LIMIT;

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add(branch).add(conditional).add(switch).add(assert);
}

fn check_allowed(m: &Matcher<'_>, op: Op) -> Result<(), NoMatch> {
    match m.consumer().needs_structured_control_flow && is_in_spirv_module(m, op) {
        true => Err("Vulkan needs structured control flow, which the pass `lift-cf-to-scf` makes".into()),
        false => Ok(()),
    }
}

/// The blocks that one terminator branches to.
#[derive(Default)]
struct Edges(FxHashMap<Block, Values>);

impl Edges {
    /// An edge to `block` with the source values `arguments`. A phi cannot tell two edges from one block apart, so a
    /// second with other arguments goes through a block of its own.
    fn to(&mut self, e: Emitter<'_>, block: Block, arguments: &[Value]) -> (Block, Values) {
        e.rewrite(|rw| rw.convert_signature(block));
        let values = values_of(e, arguments);
        if *self.0.entry(block).or_insert_with(|| values.clone()) == values {
            return (block, values);
        }
        e.build(|b| {
            let detour = b.create_block(&[]);
            b.parent_region(block).into_iter().for_each(|region| b.place_block(detour, region, Some(block)));
            Branch::build(&mut b.at_end(detour), &values, block);
            (detour, Values::new())
        })
    }
}

fn branch(op: cf::Br, m: Matcher<'_>) -> Outcome {
    check_allowed(&m, op.op())?;
    let (dest, arguments) = (op.dest(&m), Values::from_slice(op.arguments(&m)));
    m.emit(|e| {
        let (dest, values) = Edges::default().to(e, dest, &arguments);
        e.build(|b| Branch::build(b, &values, dest));
    })
}

fn conditional(op: cf::CondBr, m: Matcher<'_>) -> Outcome {
    check_allowed(&m, op.op())?;
    let then = (op.true_dest(&m), Values::from_slice(op.true_arguments(&m)));
    let otherwise = (op.false_dest(&m), Values::from_slice(op.false_arguments(&m)));
    let (condition, sources) = (op.condition(&m), [then, otherwise]);
    m.emit(|e| {
        let (condition, mut edges) = (e.num(condition).value(), Edges::default());
        let [then, otherwise] = sources.map(|(block, arguments)| edges.to(e, block, &arguments));
        e.build(|b| BranchConditional::build(b, condition, &then.1, &otherwise.1, then.0, otherwise.0));
    })
}

fn switch(op: cf::Switch, m: Matcher<'_>) -> Outcome {
    check_allowed(&m, op.op())?;
    let (flag, default) = (op.flag(&m), (op.default_dest(&m), op.default_arguments(&m).to_vec()));
    if op.case_dests(&m).len() > CASE_LIMIT {
        return Err(format!("it has more than {CASE_LIMIT} cases, so `lift-cf-to-scf` must split it").into());
    }
    let mut seen = FxHashSet::default();
    let cases = op.cases(&m).filter(|case| seen.insert(case.0));
    let (cases, sources): (Vec<_>, Vec<_>) =
        cases.map(|(case, block, values)| (case, (block, values.to_vec()))).unzip();
    m.emit(|e| {
        let ((selector, literals), mut edges) = (e.switchable(e.num(flag), &cases), Edges::default());
        let default = edges.to(e, default.0, &default.1);
        let targets: Vec<_> =
            sources.iter().map(|(block, arguments)| edges.to(e, *block, arguments)).collect();
        let cases: Vec<_> =
            literals.into_iter().zip(&targets).map(|(case, to)| (case, (to.0, &to.1[..]))).collect();
        e.build(|b| Switch::create(b, selector, (default.0, &default.1), &cases));
    })
}

fn assert(op: cf::Assert, m: Matcher<'_>) -> Outcome {
    match m.constant_int(op.condition(&m)) {
        Some(0) | None => {
            let problem = "a kernel cannot stop the program: remove the assertion, or store a flag";
            Err(NoMatch::new(problem).with_kind(DiagnosticKind::Assertion))
        }
        Some(_) => m.emit(|_| {}),
    }
}
