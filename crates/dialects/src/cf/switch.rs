//! `cf.switch`, whose cases share one operand field that an attribute divides.

use spvlower_ir::def::{I32s, Rule, TypeClass};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use crate::rules::ANY;

const VALUES: &str = "case_values";
const SEGMENTS: &str = "case_operand_segments";
const FLAG: Rule =
    Rule::In(&TypeClass { description: "an integer", contains: |m, ty| m.int_width(ty).is_some() });

op! {
    /// Goes to the block of the first case that equals an integer, or else to a default.
    pub Switch = "cf.switch" {
        operands: [flag: One(FLAG), default_arguments: Many(ANY), case_arguments: Many(ANY)],
        attrs: [case_operand_segments: I32s],
        options: [case_values: Attr],
        successors: [default_dest: One, case_dests: Many],
        traits: [PURE, TERMINATOR],
        syntax: (parse, print),
        passed_count: passed_count,
        verify: verify,
    }
}

impl Switch {
    /// Makes a switch from its default, and from the value, block and arguments of each case.
    pub fn build_with(
        b: &mut Builder<'_>,
        flag: Value,
        default: (Block, &[Value]),
        cases: &[(i64, Block, &[Value])],
    ) -> Self {
        let mut state = OpState::new(Self::DEF);
        fill(b, &mut state, flag, default, cases);
        Self::wrap(b.finish(state))
    }

    /// The value, block and arguments of each case. Values are held as in an integer attribute.
    pub fn cases(self, m: &Module) -> impl Iterator<Item = (i64, Block, &[Value])> {
        let values = match self.case_values(m).map(|values| m.attr_kind(values)) {
            Some(AttrKind::Dense(_, values)) => &values[..],
            _ => &[],
        };
        // A splat holds one value for all the cases.
        let cases = values.iter().cycle().zip(m.edges(self.op()).skip(1));
        cases.map(|(&value, (dest, arguments))| (value as i64, dest, arguments))
    }

    fn segments(self, m: &Module) -> &[i64] {
        match m.attr(self.op(), SEGMENTS).map(|segments| m.attr_kind(segments)) {
            Some(AttrKind::DenseArray(_, counts)) => counts,
            _ => &[],
        }
    }
}

fn fill(
    m: &mut Module,
    state: &mut OpState,
    flag: Value,
    default: (Block, &[Value]),
    cases: &[(i64, Block, impl AsRef<[Value]>)],
) {
    state.add_operands("flag", &[flag]);
    state.add_operands("default_arguments", default.1);
    state.add_successors(&[default.0]);
    for (_, dest, arguments) in cases {
        state.add_operands("case_arguments", arguments.as_ref());
        state.add_successors(&[*dest]);
    }
    state.set_attr(m, SEGMENTS, I32s(cases.iter().map(|case| case.2.as_ref().len() as i64).collect()));
    if !cases.is_empty() {
        let ty = m.vector_type(&[cases.len() as i64], m.type_of(flag));
        let values = m.elements_attr(ty, &cases.iter().map(|case| case.0 as u64).collect::<Vec<_>>());
        state.set_attr(m, VALUES, values);
    }
}

fn passed_count(op: Switch, m: &Module, index: usize) -> usize {
    match index.checked_sub(1) {
        Some(case) => op.segments(m).get(case).map_or(0, |&count| count.max(0) as usize),
        None => op.default_arguments(m).len(),
    }
}

fn verify(op: Switch, v: &Verifier<'_>) -> Verdict {
    let (count, segments) = (op.case_dests(v).len(), op.segments(v));
    if segments.len() != count
        || segments.iter().any(|&each| each < 0)
        || segments.iter().sum::<i64>() != op.case_arguments(v).len() as i64
    {
        return Err(format!("needs `{SEGMENTS}` to divide the arguments among its {count} cases"));
    }
    let flag = v.type_of(op.flag(v));
    match op.case_values(v).map(|values| v.attr_kind(values)) {
        None if count == 0 => Ok(()),
        Some(&AttrKind::Dense(ty, _))
            if v.element_count(ty) == Some(count as i64) && v.element_type(ty) == Some(flag) =>
        {
            Ok(())
        }
        _ => Err(format!("needs `{VALUES}` to hold {count} values of type {}", v.show_type(flag))),
    }
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let (flag, ty) = (p.operand()?, p.colon_type()?);
    p.expect_types(&[flag], &[ty])?;
    [",", "[", "default", ":"].into_iter().try_for_each(|token| p.expect(token))?;
    let (default, default_arguments) = p.successor_with_operands()?;
    let mut cases = Vec::new();
    while p.eat(",") {
        let value = p.scalar_of(ty)?;
        p.expect(":")?;
        let (dest, arguments) = p.successor_with_operands()?;
        cases.push((p.m.as_int(value).unwrap_or(0), dest, arguments));
    }
    p.expect("]")?;
    fill(&mut p.m, state, flag, (default, &default_arguments), &cases);
    p.attr_dict(state)
}

fn print(op: Switch, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.typed_values(&[op.flag(m)]);
    p.text(", [");
    p.newline();
    p.text("  default: ");
    p.successor_with_operands(op.default_dest(m), op.default_arguments(m));
    for (value, dest, arguments) in op.cases(m) {
        p.text(",");
        p.newline();
        p.display(format_args!("  {value}: "));
        p.successor_with_operands(dest, arguments);
    }
    p.newline();
    p.text("]");
    p.attr_dict(op.op(), &[VALUES, SEGMENTS]);
}
