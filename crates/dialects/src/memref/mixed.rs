//! Lists such as `[%i, 4]`, whose numbers are an attribute and whose values are operands.

use spvlower_ir::def::Directive;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{DYNAMIC, Ints, Op, OpState, Result, Value, Values, Verdict};

/// An offset, size or stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mixed {
    /// A number known at compile time.
    Static(i64),
    /// A value of type `index`.
    Dynamic(Value),
}

/// A short list of [`Mixed`].
pub type MixedList = smallvec::SmallVec<[Mixed; 4]>;

impl From<i64> for Mixed {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

/// `numbers`, with the next of `values` in place of each that is [`DYNAMIC`].
pub(crate) fn join(numbers: &[i64], values: &[Value]) -> MixedList {
    let mut values = values.iter().copied();
    let mixed = |&number| match number {
        DYNAMIC => values.next().map(Mixed::Dynamic),
        _ => Some(Mixed::Static(number)),
    };
    numbers.iter().map_while(mixed).collect()
}

/// The inverse of [`join`].
pub(crate) fn split(list: &[Mixed]) -> (Ints, Values) {
    let mut values = Values::new();
    let number = |&mixed| match mixed {
        Mixed::Static(number) => number,
        Mixed::Dynamic(value) => {
            values.push(value);
            DYNAMIC
        }
    };
    (list.iter().map(number).collect(), values)
}

/// Checks that a list has `length` items, and a value for each that is dynamic.
pub(crate) fn verify(what: &str, numbers: &[i64], values: &[Value], length: usize) -> Verdict {
    super::expect_count(what, numbers.len(), length)?;
    match numbers.iter().filter(|&&number| number == DYNAMIC).count() {
        dynamic if dynamic == values.len() => Ok(()),
        dynamic => Err(format!("has {dynamic} dynamic {what}, but {} operands for them", values.len())),
    }
}

/// `custom<Mixed>($values, $numbers)`
pub(super) const MIXED: Directive = Directive {
    name: "Mixed",
    parse: |p, state, fields| parse(p, state, fields, ["[", "]"]),
    print: |op, p, fields| {
        // A subview's offsets cling to its source, as indices do.
        let clings = fields[0] == "offsets" && p.m.is::<super::SubView>(op);
        print(op, p, fields, [if clings { "[" } else { " [" }, "]"]);
    },
};

/// As [`MIXED`], with no space before it.
pub(crate) const CLINGING: Directive =
    Directive { print: |op, p, fields| print(op, p, fields, ["[", "]"]), ..MIXED };

/// As [`MIXED`], in parentheses.
pub(crate) const PARENTHESIZED: Directive = Directive {
    name: "Mixed",
    parse: |p, state, fields| parse(p, state, fields, ["(", ")"]),
    print: |op, p, fields| print(op, p, fields, [" (", ")"]),
};

fn parse(
    p: &mut Parser<'_>,
    state: &mut OpState,
    fields: &[&str],
    [open, close]: [&'static str; 2],
) -> Result<()> {
    let item = |p: &mut Parser<'_>| match p.peek("%") {
        true => p.operand().map(Mixed::Dynamic),
        false => p.integer().map(Mixed::Static),
    };
    let list: MixedList = p.list(open, close, item)?;
    let (numbers, values) = split(&list);
    state.add_operands(fields[0], &values);
    state.set_attr(&mut p.m, fields[1], numbers);
    Ok(())
}

fn print(op: Op, p: &mut Printer<'_>, fields: &[&str], [open, close]: [&str; 2]) {
    let numbers: Ints = p.m.attr_as(op, fields[1]).unwrap_or_default();
    let list = join(&numbers, p.m.operands_named(op, fields[0]));
    p.list(open, list, close, |p, mixed| match mixed {
        Mixed::Static(number) => p.integer(number),
        Mixed::Dynamic(value) => p.value(value),
    });
}
