//! A launch whose kernel is still inside the host's code. Outlining makes it one of its own.

use spvlower_ir::def::{Rule, SymbolRef};
use spvlower_ir::text::{Argument, Parser, Printer};
use spvlower_ir::*;

use super::function::WORKGROUP_COUNT;
use super::host::{SIZES, TOKEN, parse_async, parse_cooperative, print_async};
use crate::rules::INDEX;

/// For each of [`SIZES`], where the body's arguments for its ids and for its sizes start.
const ARGUMENTS: [(usize, usize); 3] = [(12, 15), (0, 6), (3, 9)];
const OPERAND_FIELDS: usize = 11;
const NAMES: [&str; 2] = ["module", "function"];

op! {
    /// Runs its body as a kernel. The body takes the ids of its workgroup and invocation, the sizes of the grid and
    /// the workgroup, any ids and sizes of clusters, and then the attributed memrefs.
    pub Launch = "gpu.launch" {
        operands: [
            dependencies: Many(TOKEN),
            grid_size_x: One(INDEX), grid_size_y: One(INDEX), grid_size_z: One(INDEX),
            block_size_x: One(INDEX), block_size_y: One(INDEX), block_size_z: One(INDEX),
            cluster_size_x: Opt(INDEX), cluster_size_y: Opt(INDEX), cluster_size_z: Opt(INDEX),
            dynamic_shared_memory_size: Opt(Rule::Is(Type::I32)),
        ],
        results: [token: Opt(TOKEN)],
        options: [module: SymbolRef, function: SymbolRef],
        regions: [body: One],
        syntax: (parse_launch, print_launch),
        upgrade: upgrade_launch,
        prints_custom: |op: Launch, m: &Module| op.arguments(m).is_some(),
        verify: verify_launch,
    }

    /// Leaves the body of a [`Launch`].
    pub Terminator = "gpu.terminator" {
        traits: [PURE, TERMINATOR],
        parents: ["gpu.launch"],
        format: "attr-dict",
    }
}

impl Launch {
    fn sizes(self, m: &Module, fields: [&str; 3]) -> Values {
        fields.iter().flat_map(|field| m.operands_named(self.op(), field)).copied().collect()
    }

    /// The body's ids and sizes, its workgroup memrefs and its private ones, if it has enough arguments.
    fn arguments(self, m: &Module) -> Option<[&[Value]; 3]> {
        let count = match self.sizes(m, SIZES[0].1).len() {
            0 => 12,
            3 => 18,
            _ => return None,
        };
        let (indices, memrefs) = m.args(m.body(self.op())?).split_at_checked(count)?;
        let shared = m.attr(self.op(), WORKGROUP_COUNT).map_or(Some(0), |count| m.as_int(count))?;
        let (workgroup, private) = memrefs.split_at_checked(shared.try_into().ok()?)?;
        Some([indices, workgroup, private])
    }
}

fn parse_launch(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    parse_async(p, state, &[])?;
    let mut placed: Vec<(usize, Argument<'_>)> = Vec::new();
    for ((keyword, fields), (first_id, first_size)) in
        SIZES.into_iter().zip(ARGUMENTS).skip(usize::from(!p.peek("clusters")))
    {
        let start = p.position();
        p.expect(keyword)?;
        let ids: Vec<_> = p.list("(", ")", |p| p.argument(Type::INDEX))?;
        p.expect("in")?;
        let (mut sizes, values) = p.assignments()?;
        if ids.len() != 3 || sizes.len() != 3 {
            return Err(p.error_at(start, format!("`{keyword}` needs three ids and three sizes")));
        }
        p.expect_types(&values, &[Type::INDEX; 3])?;
        fields.iter().zip(values).for_each(|(field, value)| state.add_operands(field, &[value]));
        sizes.iter_mut().for_each(|size| size.ty = Type::INDEX);
        placed.extend((first_id..).zip(ids).chain((first_size..).zip(sizes)));
    }
    placed.sort_by_key(|&(position, _)| position);
    let mut arguments: Vec<_> = placed.into_iter().map(|(_, argument)| argument).collect();

    if p.eat("dynamic_shared_memory_size") {
        let size = p.operand()?;
        p.expect_types(&[size], &[Type::I32])?;
        state.add_operands("dynamic_shared_memory_size", &[size]);
    }
    for keyword in NAMES {
        if p.eat(keyword) {
            p.expect("(")?;
            let name = p.symbol()?;
            state.set_attr(&mut p.m, keyword, SymbolRef(name));
            p.expect(")")?;
        }
    }
    parse_cooperative(p, state, &[])?;
    let workgroup = parse_attributions(p, "workgroup")?;
    state.set_attr(&mut p.m, WORKGROUP_COUNT, workgroup.len() as i64);
    arguments.extend(workgroup);
    arguments.extend(parse_attributions(p, "private")?);
    state.add_region(p.region(&arguments)?);
    p.attr_dict(state)
}

/// MLIR after 22 has one more operand field, for a stream. A launch that has none is as it was.
fn upgrade_launch(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let sizes = state.attr(&p.m, def::SEGMENT_SIZES).and_then(|sizes| p.m.read_attr::<def::I32s>(sizes));
    if let Some((fields, [0])) = sizes.as_ref().and_then(|sizes| sizes.0.split_at_checked(OPERAND_FIELDS)) {
        state.set_attr(&mut p.m, def::SEGMENT_SIZES, def::I32s(fields.into()));
    }
    Ok(())
}

fn parse_attributions<'s>(p: &mut Parser<'s>, keyword: &str) -> Result<Vec<Argument<'s>>> {
    if p.eat(keyword) { p.list("(", ")", |p| Ok(p.typed_argument()?.0)) } else { Ok(Vec::new()) }
}

fn print_launch(launch: Launch, p: &mut Printer<'_>) {
    let (m, op) = (p.m, launch.op());
    let Some([indices, workgroup, private]) = launch.arguments(m) else { return };
    print_async(op, p, &[]);
    for ((keyword, fields), (first_id, first_size)) in SIZES.into_iter().zip(ARGUMENTS) {
        let sizes = launch.sizes(m, fields);
        if !sizes.is_empty() {
            p.display(format_args!(" {keyword}"));
            p.list("(", indices[first_id..][..3].iter().copied(), ") in ", Printer::value);
            p.assignments(&indices[first_size..][..3], &sizes);
        }
    }
    if let Some(size) = launch.dynamic_shared_memory_size(m) {
        p.list(" dynamic_shared_memory_size ", [size], "", Printer::value);
    }
    for keyword in NAMES {
        if let Some(SymbolRef(name)) = m.attr_as(op, keyword) {
            p.display(format_args!(" {keyword}"));
            p.list("(", [name], ")", Printer::symbol);
        }
    }
    for (open, memrefs) in [(" workgroup(", workgroup), (" private(", private)] {
        if !memrefs.is_empty() {
            p.list(open, memrefs.iter().copied(), ")", Printer::typed_argument);
        }
    }
    p.text(" ");
    p.region_after_arguments(launch.body(m));
    p.attr_dict(op, &[NAMES[0], NAMES[1], WORKGROUP_COUNT, def::SEGMENT_SIZES]);
}

fn verify_launch(launch: Launch, v: &Verifier<'_>) -> Verdict {
    let [indices, ..] =
        launch.arguments(v).ok_or("needs a body with an argument for each id, size and memref")?;
    v.expect_types("ids and sizes", &v.types_of(indices), &Types::from_elem(Type::INDEX, indices.len()))
}
