//! Modules of device code, their functions, and what only a function can hold: attributed memory and `printf`.

use spvlower_ir::def::{AttrDef, Directive, I32s, Symbol, Unit};
use spvlower_ir::text::{Argument, Parser, Printer, signature};
use spvlower_ir::*;

use super::AddressSpace;
use crate::rules::{ANY, MEMREF};

/// The attribute that makes a [`Func`] a kernel.
pub const KERNEL: &str = "gpu.kernel";
pub(super) const WORKGROUP_COUNT: &str = "workgroup_attributions";
const WORKGROUP_ATTRS: &str = "workgroup_attrib_attrs";
const PRIVATE_ATTRS: &str = "private_attrib_attrs";

op! {
    /// The device code that is compiled together.
    pub ModuleOp = "gpu.module" {
        attrs: [sym_name: Symbol],
        options: [targets: Params, offloading_handler as "offloadingHandler": Attr],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL, SYMBOL_TABLE, GRAPH, SINGLE_BLOCK, NO_TERMINATOR],
        format: "custom<Visibility>() $sym_name (`<` $offloadingHandler^ `>`)? ($targets^)? \
                 attr-dict-with-keyword $body",
        directives: [Directive::read_only("Visibility", parse_visibility)],
        verify: verify_module,
    }

    /// A kernel, or a function that kernels call. Its entry block takes the arguments, then the memrefs that each
    /// workgroup owns, then those that each invocation owns.
    pub Func = "gpu.func" {
        attrs: [function_type: Type],
        options: [
            arg_attrs: Params,
            res_attrs: Params,
            workgroup_attrib_attrs: Params,
            private_attrib_attrs: Params,
            known_block_size: I32s,
            known_grid_size: I32s,
            known_cluster_size: I32s,
        ],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL],
        parents: ["gpu.module"],
        syntax: (parse_func, print_func),
        upgrade: upgrade_func,
        verify: verify_func,
    }

    /// Leaves a [`Func`].
    pub Return = "gpu.return" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["gpu.func"],
        format: "attr-dict ($values^ `:` type($values))?",
        verify: verify_return,
    }

    /// The workgroup memory whose size the launch gives, as bytes.
    pub DynamicSharedMemory = "gpu.dynamic_shared_memory" {
        results: [result: One(MEMREF)],
        traits: [PURE, UNIFORM],
        format: "attr-dict `:` type($result)",
    }

    /// Prints `args` as C's `printf` does.
    pub Printf = "gpu.printf" {
        operands: [args: Many(ANY)],
        attrs: [format: Name],
        format: "$format attr-dict custom<Arguments>($args)",
        directives: [Directive { name: "Arguments", parse: parse_printf_args, print: print_printf_args }],
        verify: verify_printf,
    }
}

/// `#gpu.select_object<target>`: which of a module's targets the host code embeds.
pub(super) static SELECT_OBJECT: AttrDef = AttrDef {
    name: "gpu.select_object",
    parse: |p| {
        let target = p.peek("<").then(|| p.angled(Parser::attribute)).transpose()?;
        Ok(p.m.dialect_attr(&SELECT_OBJECT, target.as_slice()))
    },
    print: |attr, p| {
        for &target in p.m.attr_params(attr, &SELECT_OBJECT).unwrap_or_default() {
            p.list("<", [target], ">", Printer::attribute);
        }
    },
};

impl ModuleOp {
    /// Makes a module called `name`, which `contents` fills.
    pub fn build_with(b: &mut Builder<'_>, name: &str, contents: impl FnOnce(&mut Builder<'_>)) -> Self {
        let name = Symbol(b.name(name));
        let module = Self::build(b, name);
        let region = module.body(b);
        let block = b.add_block(region, &[]);
        contents(&mut b.at_end(block));
        module
    }
}

impl Func {
    /// Makes a kernel with this workgroup size. `body` gets the arguments; the `gpu.return` is added.
    pub fn build_kernel(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        workgroup_size: [u32; 3],
        body: impl FnOnce(&mut Builder<'_>, &[Value]),
    ) -> Self {
        let kernel = Self::build_with(b, name, inputs, &[], |b, args| {
            body(b, args);
            []
        });
        let size = workgroup_size.map(|size| i64::from(size as i32));
        b.set_attr(kernel.op(), KERNEL, Unit);
        b.set_attr(kernel.op(), "known_block_size", I32s(Ints::from_slice(&size)));
        kernel
    }

    /// Makes a function that is no kernel. `body` gets the arguments and gives the values to return.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
    ) -> Self {
        let (name, ty) = (b.name(name), b.function_type(inputs, results));
        let func = Self::build(b, ty);
        b.set_attr(func.op(), SYMBOL_NAME, name);
        let region = func.body(b);
        let block = b.add_block(region, inputs);
        let args = Values::from_slice(b.args(block));
        let mut inner = b.at_end(block);
        let returned = body(&mut inner, &args);
        Return::build(&mut inner, returned.as_ref());
        func
    }

    /// Whether the host can launch it.
    pub fn is_kernel(self, m: &Module) -> bool {
        m.attr(self.op(), KERNEL).is_some()
    }

    /// The types of its arguments and of its results.
    pub fn signature(self, m: &Module) -> (&[Type], &[Type]) {
        m.signature(self.function_type(m)).unwrap_or_default()
    }

    /// The values that the caller passes.
    pub fn arguments(self, m: &Module) -> &[Value] {
        self.entry_values(m)[0]
    }

    /// The memrefs of which each workgroup has one.
    pub fn workgroup_attributions(self, m: &Module) -> &[Value] {
        self.entry_values(m)[1]
    }

    /// The memrefs of which each invocation has one.
    pub fn private_attributions(self, m: &Module) -> &[Value] {
        self.entry_values(m)[2]
    }

    fn workgroup_count(self, m: &Module) -> i64 {
        m.attr(self.op(), WORKGROUP_COUNT).and_then(|count| m.as_int(count)).unwrap_or(0)
    }

    fn entry_values(self, m: &Module) -> [&[Value]; 3] {
        let all = m.body(self.op()).map_or(&[][..], |entry| m.args(entry));
        let (arguments, rest) = all.split_at(self.signature(m).0.len().min(all.len()));
        let (workgroup, private) = rest.split_at((self.workgroup_count(m) as usize).min(rest.len()));
        [arguments, workgroup, private]
    }
}

/// MLIR after 22 writes a module's visibility before its name.
fn parse_visibility(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if p.peek("\"") {
        let visibility = p.attribute()?;
        state.set_attr(&mut p.m, "sym_visibility", visibility);
    }
    Ok(())
}

/// MLIR after 22 marks a kernel by a property.
fn upgrade_func(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    if state.take_attr(&p.m, "kernel").is_some() {
        state.set_attr(&mut p.m, KERNEL, Unit);
    }
    Ok(())
}

fn parse_func(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let name = p.symbol()?;
    state.set_attr(&mut p.m, SYMBOL_NAME, name);
    let mut arguments = p.signature(state)?;
    let workgroup = parse_attributions(p, state, "workgroup", WORKGROUP_ATTRS)?;
    state.set_attr(&mut p.m, WORKGROUP_COUNT, workgroup.len() as i64);
    arguments.extend(workgroup);
    arguments.extend(parse_attributions(p, state, "private", PRIVATE_ATTRS)?);
    if p.eat("kernel") {
        state.set_attr(&mut p.m, KERNEL, Unit);
    }
    p.attr_dict_with_keyword(state)?;
    state.add_region(p.region(&arguments)?);
    Ok(())
}

fn parse_attributions<'s>(
    p: &mut Parser<'s>,
    state: &mut OpState,
    keyword: &str,
    attrs_name: &str,
) -> Result<Vec<Argument<'s>>> {
    if !p.eat(keyword) {
        return Ok(Vec::new());
    }
    let (arguments, dictionaries): (Vec<_>, Vec<_>) = p.list("(", ")", Parser::typed_argument)?;
    if dictionaries.iter().any(|&attrs| attrs != Attrs::EMPTY) {
        let array: Params = dictionaries.into_iter().map(|attrs| p.m.to_attr(attrs)).collect();
        state.set_attr(&mut p.m, attrs_name, array);
    }
    Ok(arguments)
}

fn print_func(func: Func, p: &mut Printer<'_>) {
    let (m, op) = (p.m, func.op());
    p.list(" ", m.symbol_name(op), "", Printer::symbol);
    p.signature(op);
    print_attributions(op, p, " workgroup(", func.workgroup_attributions(m), WORKGROUP_ATTRS);
    print_attributions(op, p, " private(", func.private_attributions(m), PRIVATE_ATTRS);
    if func.is_kernel(m) {
        p.text(" kernel");
    }
    let elided = [
        SYMBOL_NAME,
        signature::TYPE,
        signature::ARG_ATTRS,
        signature::RESULT_ATTRS,
        KERNEL,
        WORKGROUP_COUNT,
        WORKGROUP_ATTRS,
        PRIVATE_ATTRS,
    ];
    p.attr_dict_with_keyword(op, &elided);
    p.text(" ");
    p.region_after_arguments(func.body(m));
}

fn print_attributions(op: Op, p: &mut Printer<'_>, open: &str, values: &[Value], attrs_name: &str) {
    if values.is_empty() {
        return;
    }
    p.list(open, values.iter().enumerate(), ")", |p, (index, &value)| {
        p.typed_argument(value);
        let attrs = p.m.item_attrs(op, attrs_name, index);
        if attrs != Attrs::EMPTY {
            p.text(" ");
            p.dictionary(p.m.entries(attrs));
        }
    });
}

fn parse_printf_args(p: &mut Parser<'_>, state: &mut OpState, fields: &[&'static str]) -> Result<()> {
    if p.eat(",") {
        state.add_operands(fields[0], &p.typed_operands()?);
    }
    Ok(())
}

fn print_printf_args(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    if !p.m.operands(op).is_empty() {
        p.text(", ");
        p.typed_values(p.m.operands(op));
    }
}

fn verify_module(module: ModuleOp, v: &Verifier<'_>) -> Verdict {
    if module.targets(v).is_some_and(|targets| targets.is_empty()) {
        return Err("needs at least one target in its list of targets".into());
    }
    match v.body(module.op()) {
        Some(block) if v.args(block).is_empty() => Ok(()),
        _ => Err("needs one block, with no arguments".into()),
    }
}

fn verify_func(func: Func, v: &Verifier<'_>) -> Verdict {
    v.symbol_name(func.op()).ok_or("needs a name")?;
    v.body(func.op()).ok_or("needs a body")?;
    let (inputs, results) = v.signature(func.function_type(v)).ok_or("needs a function type")?;
    let [arguments, workgroup, private] = func.entry_values(v);
    v.expect_types("arguments", &v.types_of(arguments), inputs)?;
    if func.is_kernel(v) && !results.is_empty() {
        return Err("is a kernel, so it cannot return values".into());
    } else if workgroup.len() as i64 != func.workgroup_count(v) {
        return Err(format!("has fewer block arguments than `{WORKGROUP_COUNT}` asks for"));
    }
    verify_attributions(v, workgroup, AddressSpace::Workgroup, "workgroup")?;
    verify_attributions(v, private, AddressSpace::Private, "private")?;
    for name in ["known_block_size", "known_grid_size", "known_cluster_size"] {
        if let Some(I32s(sizes)) = v.attr_as(func.op(), name)
            && (sizes.len() != 3 || sizes.iter().any(|&size| size < 0))
        {
            return Err(format!("needs `{name}` to be three sizes, of which none is negative"));
        }
    }
    Ok(())
}

fn verify_attributions(v: &Verifier<'_>, values: &[Value], wanted: AddressSpace, what: &str) -> Verdict {
    for &value in values {
        let ty = v.type_of(value);
        let is_sound = match *v.type_kind(ty) {
            TypeKind::MemRef { space, .. } => {
                space.and_then(|space| v.read_attr(space)).is_none_or(|space: AddressSpace| space == wanted)
            }
            _ => false,
        };
        if !is_sound {
            return Err(format!(
                "needs a {what} attribution to be a {what} memref, but it is {}",
                v.show_type(ty)
            ));
        }
    }
    Ok(())
}

fn verify_return(op: Return, v: &Verifier<'_>) -> Verdict {
    let func: Option<Func> = v.parent(op.op()).and_then(|parent| v.cast(parent));
    let results = func.map_or(&[][..], |func| func.signature(v).1);
    v.expect_types("returned values", &v.types_of(op.values(v)), results)
}

fn verify_printf(op: Printf, v: &Verifier<'_>) -> Verdict {
    match v.types_of(op.args(v)).into_iter().find(|&ty| ty != Type::INDEX && v.bit_width(ty).is_none()) {
        Some(ty) => Err(format!("prints integers, indices and floats, but not {}", v.show_type(ty))),
        None => Ok(()),
    }
}
