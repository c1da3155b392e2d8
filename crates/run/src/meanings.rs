//! What the ops and types of a user's dialect mean to the reference.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvlower::ir::{Builder, Op, OpDef, OpView, Type, Value};
use spvlower::{Module, Result};

use crate::Number;

type LaneFn = Box<dyn Fn(&[Number]) -> Number>;
pub(crate) type Elementwise = Arc<dyn Fn(Op, &Module) -> LaneFn + Send + Sync>;
type Expansion = Arc<dyn Fn(Op, &mut Builder<'_>) -> Vec<Value> + Send + Sync>;
type TypeRule = Arc<dyn Fn(&Module, Type) -> Option<Type> + Send + Sync>;

/// How many times over an expansion may make ops that have expansions themselves.
const MAX_ROUNDS: usize = 64;

/// Tells the reference what your own ops and types mean. A device never sees these: it gets what your patterns emit.
///
/// ```
/// use spvlower::prelude::*;
/// use spvlower_run::{Meanings, Number};
///
/// # spvlower::op! {
/// #     /// A sigmoid.
/// #     pub Softsign = "net.softsign" {
/// #         operands: [input: One(spvlower::dialects::rules::FLOAT_LIKE)],
/// #         results: [output: One = spvlower::ir::def::Rule::Same("input")],
/// #     }
/// #     /// A square.
/// #     pub Square = "net.square" {
/// #         operands: [input: One(spvlower::dialects::rules::FLOAT_LIKE)],
/// #         results: [output: One = spvlower::ir::def::Rule::Same("input")],
/// #     }
/// # }
/// let meanings = Meanings::new()
///     .elementwise(|_: Softsign, _| |x: &[Number]| Number::Float(x[0].as_f64() / (1.0 + x[0].as_f64().abs())))
///     .expansion(|op: Square, b| {
///         let x = op.input(b);
///         [arith::MulF::emit(b, x, x)]
///     });
/// ```
#[derive(Clone, Default)]
pub struct Meanings {
    elementwise: FxHashMap<&'static OpDef, Elementwise>,
    expansions: FxHashMap<&'static OpDef, Expansion>,
    type_rules: Vec<TypeRule>,
}

impl Meanings {
    /// None beyond the built-in ones.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a meaning to an op with one result, which works lane by lane. `meaning` reads the op's attributes, and gives
    /// the function of one lane of each operand. What that returns is wrapped or rounded to the result's type.
    ///
    /// The check holds an integer result to be exact, and a float one to the accuracy of `math.powf`. It takes the
    /// function to be monotonic over the small span that an inexact operand has.
    #[must_use]
    pub fn elementwise<T: OpView, F: Fn(&[Number]) -> Number + 'static>(
        mut self,
        meaning: impl Fn(T, &Module) -> F + Send + Sync + 'static,
    ) -> Self {
        self.elementwise.insert(T::DEF, Arc::new(move |op, m| Box::new(meaning(T::wrap(op), m))));
        self
    }

    /// Gives a meaning to any op, by other ops. `meaning` builds those before it, and returns the values for its results.
    /// The check allows what it allows those ops.
    #[must_use]
    pub fn expansion<T: OpView, R: IntoIterator<Item = Value>>(
        mut self,
        meaning: impl Fn(T, &mut Builder<'_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.expansions.insert(T::DEF, Arc::new(move |op, b| meaning(T::wrap(op), b).into_iter().collect()));
        self
    }

    /// Adds a rule that gives the built-in type which stands for a type of your own. `builtin.unrealized_conversion_cast`
    /// converts between the two.
    #[must_use]
    pub fn type_rule(mut self, rule: impl Fn(&Module, Type) -> Option<Type> + Send + Sync + 'static) -> Self {
        self.type_rules.push(Arc::new(rule));
        self
    }

    pub(crate) fn elementwise_of(&self, def: &'static OpDef) -> Option<&Elementwise> {
        self.elementwise.get(def)
    }

    /// The built-in type that stands for `ty`, which is usually itself.
    pub(crate) fn stand_in(&self, m: &Module, ty: Type) -> Type {
        self.type_rules.iter().rev().find_map(|rule| rule(m, ty)).unwrap_or(ty)
    }

    /// Replaces every op that has an expansion.
    pub(crate) fn expand(&self, m: &mut Module) -> Result<()> {
        if self.expansions.is_empty() {
            return Ok(());
        }
        for round in 0.. {
            let found: Vec<_> =
                m.walk(m.root()).filter_map(|op| Some((op, self.expansions.get(m.def(op))?))).collect();
            match found.first() {
                None => break,
                Some(&(op, _)) if round == MAX_ROUNDS => {
                    return Err(m.error(op, "has a meaning that expands without end"));
                }
                Some(_) => {}
            }
            // Inner ops go first, so that an expansion that moves a region finds it ready.
            for (op, expansion) in found.into_iter().rev() {
                let values = expansion(op, &mut Builder::before(m, op));
                if m.types_of(&values) != m.types_of(m.results(op)) {
                    return Err(
                        m.error(op, "has a meaning whose values do not have the types of its results")
                    );
                }
                m.replace_op(op, &values);
            }
        }
        m.verify().map_err(|error| error.note("in the expansion that gives an op its meaning"))
    }
}

impl fmt::Debug for Meanings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.elementwise.keys().chain(self.expansions.keys())).finish()
    }
}
