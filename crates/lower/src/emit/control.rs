//! Structured control flow, with closures for the bodies.

use spvlower_ir::{Attrs, Block, Builder, Cursor, Op, OpDef, Region, Value, Values};
use spvlower_spirv::ops::{Branch, Loop, Merge, Selection, Switch};
use spvlower_spirv::{Case, LoopControl};

use super::Emitter;
use crate::emit::{Num, Nums};
use crate::profile::Element;

/// What a branch can yield or a loop can carry: numbers, SPIR-V values, and tuples and lists of them.
pub trait Carried: Sized {
    /// Appends the SPIR-V values that hold it.
    fn flatten(&self, values: &mut Values);

    /// The like of `self`, held by values from the front of `values`.
    fn rebuild(&self, values: &mut &[Value]) -> Self;
}

impl Carried for () {
    fn flatten(&self, _: &mut Values) {}

    fn rebuild(&self, _: &mut &[Value]) {}
}

impl Carried for Value {
    fn flatten(&self, values: &mut Values) {
        values.push(*self);
    }

    fn rebuild(&self, values: &mut &[Value]) -> Self {
        *values.split_off_first().unwrap_or(self)
    }
}

impl Carried for Num<'_> {
    #[inline]
    fn flatten(&self, values: &mut Values) {
        match self.emitter().profile().is_two_words(self.element()) {
            true => values.extend(self.values()),
            false => values.push(self.value()),
        }
    }

    fn rebuild(&self, values: &mut &[Value]) -> Self {
        let words = self.emitter().profile().words(self.element());
        self.emitter().adopt(self.ty(), values.split_off(..words).unwrap_or_default())
    }
}

macro_rules! carried_lists {
    ($([$($generics:tt)*] $list:ty, |$own:ident, $each:ident| $rebuild:expr;)*) => {$(
        impl<$($generics)*> Carried for $list {
            fn flatten(&self, values: &mut Values) {
                self.iter().for_each(|item| item.flatten(values));
            }

            fn rebuild(&self, values: &mut &[Value]) -> Self {
                let ($own, $each) = (self, |item: &_| Carried::rebuild(item, values));
                $rebuild
            }
        }
    )*};
}

carried_lists! {
    [T: Carried, const N: usize] [T; N], |own, each| own.each_ref().map(each);
    [] Values, |own, each| own.iter().map(each).collect();
    [] Nums<'_>, |own, each| own.iter().map(each).collect();
}

impl<A: Carried, B: Carried> Carried for (A, B) {
    fn flatten(&self, values: &mut Values) {
        self.0.flatten(values);
        self.1.flatten(values);
    }

    fn rebuild(&self, values: &mut &[Value]) -> Self {
        (self.0.rebuild(values), self.1.rebuild(values))
    }
}

fn flatten(carried: &impl Carried) -> Values {
    let mut values = Values::new();
    carried.flatten(&mut values);
    values
}

/// A construct being filled. What it yields is known only at the end.
#[derive(Clone, Copy)]
struct Construct {
    op: Op,
    region: Region,
    entry: Block,
}

/// A way through a selection: its block, and what it yields.
type Arm = (Block, Values);

impl<'e> Emitter<'e> {
    /// Runs `then` where the scalar `condition` holds, and else `otherwise`. Both must yield the same types. If the
    /// condition is a constant, only one of them is called.
    pub fn if_else<T: Carried>(
        self,
        condition: Num<'e>,
        then: impl FnOnce() -> T,
        otherwise: impl FnOnce() -> T,
    ) -> T {
        if let Some(known) = condition.as_bits() {
            return if known != 0 { then() } else { otherwise() };
        }
        if self.build(|b| b.budget_left() == 0) {
            return then();
        }
        let construct = self.open(Selection::DEF);
        let (yielded, first) = self.arm(construct, then);
        let (_, second) = self.arm(construct, otherwise);
        yielded.rebuild(&mut &self.close_if(construct, condition, first, second)[..])
    }

    /// Runs `then` where the scalar `condition` holds.
    pub fn when(self, condition: Num<'e>, then: impl FnOnce()) {
        self.if_else(condition, then, || ());
    }

    /// Runs `arm(Some(i))` where the scalar `selector` equals `cases[i]`, and else `arm(None)`. The cases must be
    /// distinct.
    pub fn switch<T: Carried>(
        self,
        selector: Num<'e>,
        cases: &[i64],
        mut arm: impl FnMut(Option<usize>) -> T,
    ) -> T {
        let bits = |case| spvlower_ir::zero_extend(case, selector.width());
        if let Some(known) = selector.as_bits().or(cases.is_empty().then_some(0)) {
            return arm(cases.iter().position(|&case| bits(case) == known));
        }
        let (selector, literals) = self.switchable(selector, cases);
        let construct = self.open(Selection::DEF);
        let arms: Vec<Arm> = (0..cases.len()).map(|case| self.arm(construct, || arm(Some(case))).1).collect();
        let (yielded, default) = self.arm(construct, || arm(None));
        let merge = self.merge_arms(construct, arms.iter().chain([&default]));
        let cases: Vec<_> =
            literals.into_iter().zip(&arms).map(|(case, arm)| (case, (arm.0, &[][..]))).collect();
        self.build(|b| Switch::create(&mut b.at_end(construct.entry), selector, (default.0, &[]), &cases));
        yielded.rebuild(&mut &self.close_selection(construct, merge)[..])
    }

    /// A selector that `OpSwitch` takes, and the literal for each of `cases`.
    pub(crate) fn switchable(self, selector: Num<'e>, cases: &[i64]) -> (Value, Vec<i64>) {
        if self.profile().is_two_words(selector.element())
            || (self.consumer().is_naga && selector.width() > 32)
        {
            let number =
                |others, (index, &case)| selector.eq(case).select(self.constant(Element::I32, index), others);
            let numbered = (0i64..).zip(cases).fold(self.constant(Element::I32, -1), number);
            return (numbered.value(), (0..cases.len() as i64).collect());
        }
        let literals = cases.iter().map(|&case| spvlower_ir::zero_extend(case, selector.width()) as i64);
        (selector.zext(selector.width().next_multiple_of(32)).value(), literals.collect())
    }

    /// A loop. `test` gets the state, and gives whether to go on and what to pass along: to `body`, which gives the
    /// next state, or else out of the loop.
    pub fn while_loop<S: Carried, T: Carried>(
        self,
        initial: S,
        test: impl FnOnce(S) -> (Num<'e>, T),
        body: impl FnOnce(T) -> S,
    ) -> T {
        let (construct, header, state) = self.open_loop(&flatten(&initial));
        let (condition, passed) = self.at_end(header, || {
            let (condition, passed) = test(initial.rebuild(&mut &state[..]));
            (condition.value(), passed)
        });
        let results = flatten(&passed);
        let like_results = passed.rebuild(&mut &results[..]);
        let (_, next) = self.arm(construct, || body(passed));
        like_results.rebuild(&mut &self.close_loop(construct, header, condition, next, &results)[..])
    }

    /// Asks the driver not to unroll the loop whose body the cursor is directly in.
    pub(crate) fn keep_loop_rolled(self) {
        self.build(|b| {
            if let Cursor::End(body) = b.cursor
                && let Some(owner) = b.block_owner(body).filter(|&owner| b.is::<Loop>(owner))
            {
                b.set_attr(owner, "loop_control", Case(LoopControl::DONT_UNROLL));
            }
        });
    }

    /// A loop over the unsigned counters from `start` up to `end`, which is left out.
    pub fn for_range<S: Carried>(
        self,
        start: Num<'e>,
        end: Num<'e>,
        initial: S,
        body: impl FnOnce(Num<'e>, S) -> S,
    ) -> S {
        let test = |(counter, state): (Num<'e>, S)| (counter.ult(end), (counter, state));
        let step = |(counter, state): (Num<'e>, S)| {
            let state = body(counter, state);
            (counter + 1, state)
        };
        self.while_loop((start, initial), test, step).1
    }

    fn open(self, def: &'static OpDef) -> Construct {
        self.shared(|b, lowering| {
            let attrs = lowering.constants.control[usize::from(def == Loop::DEF)];
            let op = b.op(def, &[], &[], attrs);
            let region = b.add_region(op);
            Construct { op, region, entry: b.add_block(region, &[]) }
        })
    }

    #[inline]
    fn arm<T: Carried>(self, construct: Construct, body: impl FnOnce() -> T) -> (T, Arm) {
        let block = self.build(|b| b.add_block(construct.region, &[]));
        let yielded = self.at_end(block, body);
        let values = self.at_end(block, || flatten(&yielded));
        (yielded, (block, values))
    }

    /// Adds the merge block, and ends each of `arms` with a branch to it.
    fn merge_arms<'a>(self, construct: Construct, arms: impl Iterator<Item = &'a Arm> + Clone) -> Block {
        let types = self.read(|m| arms.clone().next().map(|arm| m.types_of(&arm.1))).unwrap_or_default();
        let merge = self.build(|b| b.add_block(construct.region, &types));
        for (block, values) in arms {
            self.expect_like(merge, values);
            self.build(|b| branch(b, *block, merge, values));
        }
        merge
    }

    fn expect_like(self, block: Block, values: &[Value]) {
        if self.read(|m| m.types_of(m.args(block)) != m.types_of(values)) {
            self.refuse("its branches give values that are held in different ways");
        }
    }

    #[inline(never)]
    fn close_if(self, construct: Construct, condition: Num<'e>, then: Arm, otherwise: Arm) -> Values {
        let condition = condition.value();
        // An arm with nothing to do is an edge to the merge block. A phi cannot tell two such edges apart.
        let is_idle = |arm: &Arm| self.read(|m| m.first_op(arm.0).is_none());
        let idle = [&otherwise, &then].into_iter().find(|arm| is_idle(arm)).map(|arm| arm.0);
        let merge =
            self.merge_arms(construct, [&then, &otherwise].into_iter().filter(|arm| Some(arm.0) != idle));
        let [(first, first_values), (second, second_values)] = [&then, &otherwise].map(|(block, values)| {
            if Some(*block) != idle {
                return (*block, &[][..]);
            }
            self.expect_like(merge, values);
            self.build(|b| b.erase_block(*block));
            (merge, &values[..])
        });
        self.branch_if(construct.entry, condition, (first, first_values), (second, second_values));
        self.close_selection(construct, merge)
    }

    /// Ends `block` with a conditional branch.
    fn branch_if(
        self,
        block: Block,
        condition: Value,
        then: (Block, &[Value]),
        otherwise: (Block, &[Value]),
    ) {
        self.shared(|b, lowering| {
            lowering.constants.conditionals.build(&mut b.at_end(block), condition, then, otherwise)
        });
    }

    fn close_selection(self, construct: Construct, merge: Block) -> Values {
        self.close(construct, merge, &self.read(|m| Values::from_slice(m.args(merge))))
    }

    #[inline(never)]
    fn open_loop(self, initial: &[Value]) -> (Construct, Block, Values) {
        let construct = self.open(Loop::DEF);
        self.build(|b| {
            let types = b.types_of(initial);
            let header = b.add_block(construct.region, &types);
            branch(b, construct.entry, header, initial);
            (construct, header, Values::from_slice(b.args(header)))
        })
    }

    #[inline(never)]
    fn close_loop(
        self,
        construct: Construct,
        header: Block,
        condition: Value,
        next: Arm,
        results: &[Value],
    ) -> Values {
        let (region, (body, next)) = (construct.region, next);
        self.expect_like(header, &next);
        let (test, merge) = self.build(|b| {
            // A header cannot hold another construct, and drivers make poor code of a continue block that does.
            let has_constructs = |b: &Builder<'_>, block| b.ops(block).any(|op| !b.regions(op).is_empty());
            let mut test = header;
            if let Some(first) = b.first_op(header).filter(|_| has_constructs(b, header)) {
                test = b.create_block(&[]);
                b.place_block(test, region, Some(body));
                b.move_ops(first, Cursor::End(test));
                branch(b, header, test, &[]);
            }
            let mut latch = body;
            if has_constructs(b, body) {
                latch = b.add_block(region, &[]);
                branch(b, body, latch, &[]);
            }
            branch(b, latch, header, &next);
            (test, b.add_block(region, &[]))
        });
        self.branch_if(test, condition, (body, &[]), (merge, &[]));
        self.close(construct, merge, results)
    }

    /// Ends the merge block, and gives the construct a result for each of `values`.
    fn close(self, construct: Construct, merge: Block, values: &[Value]) -> Values {
        self.build(|b| {
            b.at_end(merge).op(Merge::DEF, values, &[], Attrs::EMPTY);
            if values.is_empty() {
                return Values::new();
            }
            let (def, types, attrs) = (b.def(construct.op), b.types_of(values), b.attrs_of(construct.op));
            let op = b.op(def, &[], &types, attrs);
            let region = b.add_region(op);
            b.move_blocks(construct.region, region);
            b.erase(construct.op);
            b.results(op).iter().collect()
        })
    }
}

fn branch(b: &mut Builder<'_>, from: Block, to: Block, values: &[Value]) {
    let op = b.at_end(from).op(Branch::DEF, values, &[], Attrs::EMPTY);
    b.set_successors(op, &[to]);
}
