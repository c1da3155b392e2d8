//! Joins the arms of a branch into an `scf.if` or `scf.index_switch`, whose results are the variables they change.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use spvlower_dialects::{arith, scf};
use spvlower_ir::{Ints, Op, Type, Types, Value, Values};

use super::emit::{Arm, Emitter};
use super::variables::Variable;

/// How many times more values a switch may yield than its arms have set. One that would yield more is split in
/// two, since arms that each set variables of their own would make it quadratic.
const SPARSENESS_LIMIT: usize = 16;

/// The results that a choice needs.
#[derive(Default)]
struct Join {
    variables: Vec<Variable>,
    types: Types,
    /// By arm.
    yielded: Vec<Values>,
}

impl Emitter<'_> {
    /// Emits the terminator of `node`, given an arm for each of its edges.
    pub(super) fn choose(&mut self, node: usize, arms: Vec<Arm>) {
        let (edges, operand) = (&self.graph.nodes[node].edges, self.m.operands(self.terminators[node])[0]);
        if edges[1].cases.is_empty() {
            return <[Arm; 2]>::try_from(arms).into_iter().for_each(|arms| self.if_else(operand, arms));
        }
        let ty = self.m.type_of(operand);
        // An index may have as few as 32 bits, and a region of a switch has one case.
        let fits = self.m.int_width(ty) <= Some(32) && edges[1..].iter().all(|edge| edge.cases.len() == 1);
        if fits && !self.is_sparse(&arms) {
            let selector = arith::IndexCast::emit(&mut self.builder(), operand, Type::INDEX);
            return self.switch(selector, edges[1..].iter().map(|edge| edge.cases[0]).collect(), arms);
        }
        let b = &mut self.builder();
        let mut position = arith::Constant::index(b, 0);
        for (index, edge) in edges.iter().enumerate().skip(1) {
            let index = arith::Constant::index(b, index as i64);
            for &case in &edge.cases {
                let case = arith::Constant::int(b, ty, case);
                let is_taken = arith::CmpI::emit(b, operand, case, arith::IntPredicate::Eq);
                position = arith::Select::emit(b, is_taken, index, position);
            }
        }
        self.dispatch(position, 0, arms);
    }

    /// Runs the arm at `position`, counting `arms` from `first`.
    fn dispatch(&mut self, position: Value, first: i64, mut arms: Vec<Arm>) {
        if !self.is_sparse(&arms) {
            return self.switch(position, (first + 1..first + arms.len() as i64).collect(), arms);
        }
        let upper = arms.split_off(arms.len() / 2);
        let middle = first + arms.len() as i64;
        let halves = [(first, arms), (middle, upper)];
        let halves = halves.map(|(first, arms)| self.arm(&[], |e, _| e.dispatch(position, first, arms)));
        let b = &mut self.builder();
        let middle = arith::Constant::index(b, middle);
        let is_lower = arith::CmpI::emit(b, position, middle, arith::IntPredicate::Ult);
        self.if_else(is_lower, halves);
    }

    fn is_sparse(&self, arms: &[Arm]) -> bool {
        let set: usize = arms.iter().map(|arm| arm.changes.len()).sum();
        self.changed(arms).len() * arms.len() > SPARSENESS_LIMIT * (set + arms.len())
    }

    fn changed(&self, arms: &[Arm]) -> IndexSet<Variable, FxBuildHasher> {
        let all = arms.iter().flat_map(|arm| arm.changes.keys().copied());
        all.filter(|&variable| self.variables.is_live(variable)).collect()
    }

    /// The first of `arms` is the default.
    fn switch(&mut self, selector: Value, cases: Ints, arms: Vec<Arm>) {
        let join = self.join(&arms, None);
        let op = scf::IndexSwitch::build(&mut self.builder(), selector, &join.types, cases).op();
        arms[1..].iter().for_each(|_| _ = self.m.add_region(op));
        self.fill(op, &arms, &join);
    }

    pub(super) fn if_else(&mut self, condition: Value, arms: [Arm; 2]) {
        let join = self.join(&arms, Some(condition));
        let is_needed = |arm: &Arm| !join.types.is_empty() || self.m.first_op(arm.block).is_some();
        if let Some(last) = arms.iter().rposition(is_needed) {
            let op = scf::If::build(&mut self.builder(), condition, &join.types).op();
            self.fill(op, &arms[..=last], &join);
        }
    }

    /// Sets the variables that need no result, and lists the others.
    fn join(&mut self, arms: &[Arm], condition: Option<Value>) -> Join {
        let mut join = Join { yielded: vec![Values::new(); arms.len()], ..Join::default() };
        for variable in self.changed(arms) {
            let is_flag = matches!(variable, Variable::Flag(_));
            let earlier = self.variables.peek(variable).or_else(|| is_flag.then(|| self.unset(variable)));
            let values: Vec<_> =
                arms.iter().map(|arm| arm.changes.get(&variable).copied().or(earlier)).collect();
            if let Some(value) = self.common_value(arms, &values, condition) {
                self.variables.set(variable, value);
                continue;
            }
            for (yielded, value) in join.yielded.iter_mut().zip(values) {
                yielded.push(value.unwrap_or_else(|| self.unset(variable)));
            }
            join.types.push(self.m.type_of(join.yielded[0][join.variables.len()]));
            join.variables.push(variable);
        }
        join
    }

    /// A value outside the arms that equals each arm's, where the arm has one.
    fn common_value(
        &mut self,
        arms: &[Arm],
        values: &[Option<Value>],
        condition: Option<Value>,
    ) -> Option<Value> {
        let first = values.iter().find_map(|&value| value)?;
        let is_outside = |value| arms.iter().all(|arm| self.m.defining_block(value) != Some(arm.block));
        if values.iter().flatten().all(|&value| value == first) && is_outside(first) {
            return Some(first);
        }
        let truth = |value: Option<Value>| self.m.constant_int(value?).map(|number| number != 0);
        match (condition.filter(|_| self.m.type_of(first) == Type::I1)?, truth(values[0])?, truth(values[1])?)
        {
            (condition, true, false) => Some(condition),
            (condition, false, true) => Some(self.not(condition)),
            _ => None,
        }
    }

    fn fill(&mut self, op: Op, arms: &[Arm], join: &Join) {
        for (index, (arm, values)) in arms.iter().zip(&join.yielded).enumerate() {
            scf::Yield::build(&mut self.builder().at_end(arm.block), values);
            self.m.place_block(arm.block, self.m.regions(op)[index], None);
        }
        for (&variable, result) in join.variables.iter().zip(self.m.results(op)) {
            self.variables.set(variable, result);
        }
    }
}
