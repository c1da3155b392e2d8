//! Carries out a plan: moves the ops of each block to their place, and builds the loops.

use rustc_hash::FxHashMap;
use spvlower_dialects::{arith, scf, ub};
use spvlower_ir::{
    Attrs, Block, Builder, Cursor, Loc, Module, Op, OpDef, Type, Types, Use, Value, ValueDef, Values,
};

use super::graph::Graph;
use super::plan::{Goal, Plan, Repetition, Step};
use super::variables::{Changes, Variable, Variables};

/// Rebuilds the entry block of `graph` by `plan`, and ends it with an op of kind `end`.
pub(super) fn emit(m: &mut Module, graph: &Graph, plan: &Plan, end: &'static OpDef) {
    let entry = graph.nodes[0].block;
    let terminators: Vec<Op> = graph.nodes.iter().filter_map(|node| m.last_op(node.block)).collect();
    let mut emitter = Emitter {
        location: m.loc(terminators[0]),
        m,
        graph,
        terminators,
        block: entry,
        variables: Variables::default(),
        uses: vec![Vec::new(); graph.nodes.len()],
        carried: FxHashMap::default(),
        constants: FxHashMap::default(),
    };
    emitter.count_reads(plan);
    emitter.m.detach(emitter.terminators[0]);
    emitter.steps(&plan.steps);

    let exit = Values::from_slice(emitter.m.args(graph.nodes[graph.exit()].block));
    let results: Values = exit.into_iter().map(|arg| emitter.read(Variable::Incoming(arg))).collect();
    emitter.builder().op(end, &results, &[], Attrs::EMPTY);
    emitter.m.erase(emitter.terminators[0]);
}

pub(super) struct Emitter<'a> {
    pub m: &'a mut Module,
    pub graph: &'a Graph,
    /// By node.
    pub terminators: Vec<Op>,
    pub variables: Variables,
    pub location: Loc,
    /// Where ops go.
    block: Block,
    /// By node: the operands under it that must be read from variables.
    uses: Vec<Vec<Use>>,
    /// What the entries of the open loops were sent in this iteration. Their variables are for the next one.
    carried: FxHashMap<Variable, Value>,
    /// Truth values, and with `None` poison.
    constants: FxHashMap<(Type, Option<bool>), Value>,
}

/// A block that is built but not yet placed, and what it does to the variables.
pub(super) struct Arm {
    pub block: Block,
    pub changes: Changes,
}

impl Emitter<'_> {
    fn count_reads(&mut self, plan: &Plan) {
        let m = &*self.m;
        let numbers: FxHashMap<Block, usize> =
            self.graph.nodes.iter().map(|node| node.block).zip(0..).collect();
        for (number, node) in self.graph.nodes.iter().enumerate().skip(1) {
            for user in m.ops(node.block).flat_map(|op| m.walk(op)) {
                for (index, &value) in m.operands(user).iter().enumerate() {
                    let is_argument = matches!(m.value_def(value), ValueDef::Argument(_));
                    let home = m.defining_block(value).and_then(|block| numbers.get(&block));
                    if home.is_some_and(|&home| home != 0 && (home != number || is_argument)) {
                        self.uses[number].push(Use { user, index });
                        self.variables.expect(Variable::Value(value));
                    }
                }
            }
        }
        for (number, node) in self.graph.nodes.iter().enumerate().skip(1).filter(|(_, node)| !node.is_entry) {
            for &arg in m.args(node.block) {
                if self.variables.is_live(Variable::Value(arg)) || number == self.graph.exit() {
                    self.variables.expect(Variable::Incoming(arg));
                }
            }
        }
        let is_entry = |goal| matches!(goal, Goal::Node(node) if self.graph.nodes[node].is_entry);
        let tested = plan.tested.iter().filter(|&&goal| !is_entry(goal));
        tested.for_each(|&goal| self.variables.expect(Variable::Flag(goal)));
        for id in 0..self.graph.loops.len() {
            for variable in self.sent_to_entries(id) {
                // Once to enter the loop, and once to repeat it.
                self.variables.expect(variable);
                self.variables.expect(variable);
            }
        }
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(self.m, Cursor::End(self.block), self.location)
    }

    /// A truth value, or with `None` a poison value, at the start of the region.
    pub fn constant(&mut self, ty: Type, truth: Option<bool>) -> Value {
        *self.constants.entry((ty, truth)).or_insert_with(|| {
            let start = Cursor::start(self.m, self.graph.nodes[0].block);
            let b = &mut Builder::new(self.m, start, self.location);
            match truth {
                Some(truth) => arith::Constant::bool(b, truth),
                None => ub::Poison::emit(b, ty),
            }
        })
    }

    pub fn not(&mut self, condition: Value) -> Value {
        let yes = self.constant(Type::I1, Some(true));
        arith::XOrI::emit(&mut self.builder(), condition, yes)
    }

    /// What `variable` holds on a path that does not set it.
    pub fn unset(&mut self, variable: Variable) -> Value {
        match variable {
            Variable::Value(value) | Variable::Incoming(value) => self.constant(self.m.type_of(value), None),
            Variable::Flag(_) => self.constant(Type::I1, Some(false)),
        }
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(variable).unwrap_or_else(|| self.unset(variable))
    }

    /// As [`read`](Self::read), for the flag or an argument of a node that is about to run.
    fn receive(&mut self, variable: Variable) -> Value {
        self.carried.remove(&variable).unwrap_or_else(|| self.read(variable))
    }

    /// Builds a new block, whose arguments have `types`, and undoes what that does to the variables.
    pub fn arm(&mut self, types: &[Type], build: impl FnOnce(&mut Self, &[Value])) -> Arm {
        let (block, mark) = (self.m.create_block(types), self.variables.mark());
        let outer = (std::mem::replace(&mut self.block, block), self.location);
        build(self, &Values::from_slice(self.m.args(block)));
        (self.block, self.location) = outer;
        Arm { block, changes: self.variables.roll_back(mark) }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::Run(node) => self.run(node),
                Step::Jump { node, edge, goal } => self.jump(node, edge, goal),
                Step::Choose { node, ref arms } => {
                    let arms = arms.iter().map(|steps| self.arm(&[], |e, _| e.steps(steps))).collect();
                    self.choose(node, arms);
                }
                Step::Guard(goal, ref steps) => {
                    let flag = self.receive(Variable::Flag(goal));
                    let arms = [&steps[..], &[]].map(|steps| self.arm(&[], |e, _| e.steps(steps)));
                    self.if_else(flag, arms);
                }
                Step::Loop(ref repetition) => self.repeat(repetition),
            }
        }
    }

    fn run(&mut self, node: usize) {
        let (block, terminator) = (self.graph.nodes[node].block, self.terminators[node]);
        self.location = self.m.loc(terminator);
        if node == 0 {
            return;
        }
        for arg in Values::from_slice(self.m.args(block)) {
            if self.variables.is_live(Variable::Value(arg)) {
                let value = self.receive(Variable::Incoming(arg));
                self.variables.set(Variable::Value(arg), value);
            }
        }
        for Use { user, index } in std::mem::take(&mut self.uses[node]) {
            let value = self.read(Variable::Value(self.m.operands(user)[index]));
            self.m.set_operand(user, index, value);
        }
        while let Some(op) = self.m.first_op(block).filter(|&op| op != terminator) {
            self.m.place(op, Cursor::End(self.block));
            self.m.results(op).iter().for_each(|result| self.variables.set(Variable::Value(result), result));
        }
    }

    fn jump(&mut self, node: usize, edge: usize, goal: Goal) {
        let edge = &self.graph.nodes[node].edges[edge];
        let values = &self.m.operands(self.terminators[node])[edge.operands.clone()];
        for (&arg, &value) in self.m.args(self.graph.nodes[edge.target].block).iter().zip(values) {
            self.variables.set(Variable::Incoming(arg), value);
        }
        for flag in [goal, Goal::Node(edge.target)].map(Variable::Flag) {
            if self.variables.is_live(flag) {
                let yes = self.constant(Type::I1, Some(true));
                self.variables.set(flag, yes);
            }
        }
    }

    /// The arguments of a loop's entries and, if there are several, their flags.
    fn sent_to_entries(&self, id: usize) -> Vec<Variable> {
        let entries = &self.graph.loops[id].entries;
        let arguments = entries.iter().flat_map(|&entry| self.m.args(self.graph.nodes[entry].block));
        let read = arguments.filter(|&&arg| self.variables.is_live(Variable::Value(arg)));
        let flags =
            entries.iter().filter(|_| entries.len() > 1).map(|&entry| Variable::Flag(Goal::Node(entry)));
        read.map(|&arg| Variable::Incoming(arg)).chain(flags).collect()
    }

    /// The values that a flattened loop keeps from one iteration to the next.
    fn kept_values(&self, id: usize) -> Vec<Variable> {
        let m = &*self.m;
        let blocks = self.graph.loops[id].flattened.iter().map(|&node| self.graph.nodes[node].block);
        let values = blocks
            .flat_map(|block| m.args(block).iter().copied().chain(m.ops(block).flat_map(|op| m.results(op))));
        values.map(Variable::Value).filter(|&variable| self.variables.is_live(variable)).collect()
    }

    fn repeat(&mut self, &Repetition { id, ref before, staying_edge, ref after }: &Repetition) {
        let (sent, kept) = (self.sent_to_entries(id), self.kept_values(id));
        let carried: Vec<Variable> = sent.iter().chain(&kept).copied().collect();
        for &variable in &kept {
            self.variables.expect(variable);
            self.variables.expect(variable);
        }
        let inits: Values = carried.iter().map(|&variable| self.read(variable)).collect();
        sent.iter().for_each(|&variable| self.variables.set(variable, None));

        let mut condition = None;
        let before = self.arm(&self.m.types_of(&inits), |e, arguments| {
            e.carried.extend(sent.iter().copied().zip(arguments.iter().copied()));
            kept.iter()
                .zip(&arguments[sent.len()..])
                .for_each(|(&kept, &value)| e.variables.set(kept, value));
            e.steps(before);
            condition = Some(e.goes_on(id, staying_edge));
        });
        // Only what is defined in the first region must be handed on. The rest is in scope already.
        let (handed, outer): (Changes, Changes) = before
            .changes
            .into_iter()
            .partition(|&(_, value)| self.m.defining_block(value) == Some(before.block));
        outer.into_iter().for_each(|(variable, value)| self.variables.set(variable, value));
        let values: Values = handed.values().copied().collect();
        let types: Types = self.m.types_of(&values);
        if let Some(condition) = condition {
            scf::Condition::build(&mut self.builder().at_end(before.block), condition, &values);
        }

        let after = self.arm(&types, |e, arguments| {
            handed.keys().zip(arguments).for_each(|(&variable, &value)| e.variables.set(variable, value));
            e.steps(after);
            let next: Values = carried.iter().map(|&variable| e.read(variable)).collect();
            scf::Yield::build(&mut e.builder(), &next);
        });
        let op = scf::While::build(&mut self.builder(), &inits, &types);
        self.m.place_block(before.block, op.before(self.m), None);
        self.m.place_block(after.block, op.after(self.m), None);
        handed
            .keys()
            .zip(op.results(self.m))
            .for_each(|(&variable, value)| self.variables.set(variable, value));
    }

    /// Whether the loop `id` repeats.
    fn goes_on(&mut self, id: usize, staying_edge: Option<usize>) -> Value {
        let Some(edge) = staying_edge else { return self.read(Variable::Flag(Goal::Repeat(id))) };
        let condition = self.m.operands(self.terminators[self.graph.loops[id].entries[0]])[0];
        if edge == 0 { condition } else { self.not(condition) }
    }
}
