//! The host's side: launching kernels and moving their memory. These ops are read, checked and written, so that a
//! whole program can be the input, but they have no meaning in SPIR-V.

use spvlower_ir::def::{Directive, Rule, TypeClass, TypeDef, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::{Binary, Func, ModuleOp};
use crate::rules::{ANY, ANY_MEMREF, INDEX, INT, MEMREF};

/// `!gpu.async.token`: stands for work that the device has yet to finish.
pub(super) static ASYNC_TOKEN: TypeDef =
    TypeDef { name: "gpu.async.token", parse: |p| Ok(p.m.dialect_type(&ASYNC_TOKEN, &[])), print: |_, _| {} };

pub(super) const TOKEN: Rule =
    Rule::In(&TypeClass { description: "a `!gpu.async.token`", contains: is_token });
const ASYNC: Directive = Directive { name: "Async", parse: parse_async, print: print_async };
const LIKE_GRID: Rule = Rule::Same("grid_size_x");

/// The keyword of each triple of sizes in a launch, and its fields.
pub(super) const SIZES: [(&str, [&str; 3]); 3] = [
    ("clusters", ["cluster_size_x", "cluster_size_y", "cluster_size_z"]),
    ("blocks", ["grid_size_x", "grid_size_y", "grid_size_z"]),
    ("threads", ["block_size_x", "block_size_y", "block_size_z"]),
];

op! {
    /// Runs the kernel that `kernel` names, as in `@module::@function`.
    pub LaunchFunc = "gpu.launch_func" {
        operands: [
            dependencies: Many(TOKEN),
            grid_size_x: One(INT), grid_size_y: One(LIKE_GRID), grid_size_z: One(LIKE_GRID),
            block_size_x: One(LIKE_GRID), block_size_y: One(LIKE_GRID), block_size_z: One(LIKE_GRID),
            cluster_size_x: Opt(INT), cluster_size_y: Opt(INT), cluster_size_z: Opt(INT),
            dynamic_shared_memory_size: Opt(Rule::Is(Type::I32)),
            arguments: Many(ANY),
            stream: Opt(ANY),
        ],
        results: [token: Opt(TOKEN)],
        attrs: [kernel: Attr],
        format: "custom<Async>() (` ` `<` $stream^ `:` type($stream) `>`)? $kernel custom<Sizes>()
                 (`dynamic_shared_memory_size` $dynamic_shared_memory_size^)? custom<Cooperative>()
                 custom<Arguments>() attr-dict",
        directives: [
            ASYNC,
            Directive::read_only("Cooperative", parse_cooperative),
            Directive { name: "Sizes", parse: parse_sizes, print: print_sizes },
            Directive { name: "Arguments", parse: parse_arguments, print: print_arguments },
        ],
        verify: verify_launch,
    }

    /// Allocates device memory.
    pub Alloc = "gpu.alloc" {
        operands: [dependencies: Many(TOKEN), dynamic_sizes: Many(INDEX), symbols: Many(INDEX)],
        results: [memref: One(MEMREF), token: Opt(TOKEN)],
        options: [host_shared as "hostShared": Unit],
        format: "custom<Async>() (`host_shared` $hostShared^)? ` ` `(` $dynamic_sizes `)` (`[` $symbols^ `]`)?
                 attr-dict `:` type($memref)",
        directives: [ASYNC],
    }

    /// Frees device memory.
    pub Dealloc = "gpu.dealloc" {
        operands: [dependencies: Many(TOKEN), memref: One(MEMREF)],
        results: [token: Opt(TOKEN)],
        format: "custom<Async>() $memref attr-dict `:` type($memref)",
        directives: [ASYNC],
    }

    /// Copies `src` to `dst`.
    pub Memcpy = "gpu.memcpy" {
        operands: [dependencies: Many(TOKEN), dst: One(MEMREF), src: One(MEMREF)],
        results: [token: Opt(TOKEN)],
        format: "custom<Async>() $dst `,` $src `:` type($dst) `,` type($src) attr-dict",
        directives: [ASYNC],
    }

    /// Fills `dst` with `value`.
    pub Memset = "gpu.memset" {
        operands: [dependencies: Many(TOKEN), dst: One(MEMREF), value: One(Rule::Element("dst"))],
        results: [token: Opt(TOKEN)],
        format: "custom<Async>() $dst `,` $value `:` type($dst) `,` type($value) attr-dict",
        directives: [ASYNC],
    }

    /// Waits for `dependencies`, or gives one token that stands for them all.
    pub Wait = "gpu.wait" {
        operands: [dependencies: Many(TOKEN)],
        results: [token: Opt(TOKEN)],
        format: "custom<Async>() attr-dict",
        directives: [ASYNC],
    }

    /// Lets the device reach host memory.
    pub HostRegister = "gpu.host_register" {
        operands: [memref: One(ANY_MEMREF)],
        format: "$memref attr-dict `:` type($memref)",
    }

    /// Undoes a [`HostRegister`].
    pub HostUnregister = "gpu.host_unregister" {
        operands: [memref: One(ANY_MEMREF)],
        format: "$memref attr-dict `:` type($memref)",
    }

    /// Picks the device that later ops use.
    pub SetDefaultDevice = "gpu.set_default_device" {
        operands: [device: One(Rule::Is(Type::I32))],
        format: "attr-dict $device",
    }
}

fn is_token(m: &Module, ty: Type) -> bool {
    m.type_params(ty, &ASYNC_TOKEN).is_some()
}

/// `async [%a, %b]`, where either part may be missing.
pub(super) fn parse_async(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if p.eat("async") {
        state.add_results("token", &[p.m.dialect_type(&ASYNC_TOKEN, &[])]);
    }
    if p.peek("[") {
        let (dependencies, token): (Values, _) =
            (p.list("[", "]", Parser::operand)?, p.m.dialect_type(&ASYNC_TOKEN, &[]));
        dependencies.iter().for_each(|&each| p.imply_type(each, token));
        state.add_operands("dependencies", &dependencies);
    }
    Ok(())
}

pub(super) fn print_async(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    let m = p.m;
    if m.results(op).iter().any(|result| is_token(m, m.type_of(result))) {
        p.text(" async");
    }
    let dependencies = m.operands_named(op, "dependencies");
    if !dependencies.is_empty() {
        p.list(" [", dependencies.iter().copied(), "]", Printer::value);
    }
}

/// MLIR after 22 has a keyword for a launch whose workgroups must all run at once. It is kept as an attribute.
pub(super) fn parse_cooperative(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if p.eat("cooperative") {
        state.set_attr(&mut p.m, "cooperative", Unit);
    }
    Ok(())
}

/// `blocks in (%x, %y, %z) threads in (%x, %y, %z)`, with `clusters` before it or a type after it.
fn parse_sizes(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    let mut all = Values::new();
    for (keyword, fields) in &SIZES[usize::from(!p.peek("clusters"))..] {
        p.expect(keyword)?;
        p.expect("in")?;
        for (field, before) in fields.iter().zip(["(", ",", ","]) {
            p.expect(before)?;
            let size = p.operand()?;
            state.add_operands(field, &[size]);
            all.push(size);
        }
        p.expect(")")?;
    }
    let ty = if p.peek(":") { p.colon_type()? } else { Type::INDEX };
    p.expect_types(&all, &Types::from_elem(ty, all.len()))
}

fn print_sizes(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    let m = p.m;
    for (keyword, fields) in SIZES {
        let sizes: Values = fields.iter().flat_map(|field| m.operands_named(op, field)).copied().collect();
        if !sizes.is_empty() {
            p.display(format_args!(" {keyword} in "));
            p.list("(", sizes, ")", Printer::value);
        }
    }
    let ty = m.type_of(LaunchFunc::wrap(op).grid_size_x(m));
    if ty != Type::INDEX {
        p.list(" : ", [ty], "", Printer::ty);
    }
}

/// `args(%a : f32, %b : i32)` or nothing.
fn parse_arguments(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if !p.eat("args") {
        return Ok(());
    }
    p.list("(", ")", |p| {
        let (value, ty) = (p.operand()?, p.colon_type()?);
        state.add_operands("arguments", &[value]);
        p.expect_types(&[value], &[ty])
    })
}

fn print_arguments(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    let arguments = LaunchFunc::wrap(op).arguments(p.m);
    if !arguments.is_empty() {
        p.list(" args(", arguments.chunks(1), ")", Printer::typed_values);
    }
}

fn verify_launch(launch: LaunchFunc, v: &Verifier<'_>) -> Verdict {
    let ty = v.type_of(launch.grid_size_x(v));
    let clusters = v.types_of(SIZES[0].1.iter().flat_map(|field| v.operands_named(launch.op(), field)));
    if !clusters.is_empty() {
        v.expect_types("cluster sizes", &clusters, &[ty; 3])?;
    }
    let (module, function) = match v.attr_kind(launch.kernel(v)) {
        AttrKind::Symbol(module, nested) if nested.len() == 1 => (*module, nested[0]),
        _ => return Err("needs a kernel, as in `@module::@function`".into()),
    };
    let name = || v.show_attr(launch.kernel(v));
    let module = v.symbol(launch.op(), module);
    if module.is_some_and(|module| v.is::<Binary>(module)) {
        return Ok(());
    }
    let module = module.filter(|&module| v.is::<ModuleOp>(module));
    let kernel = module.and_then(|module| v.symbol_in(module, function));
    match v.cast::<Func>(kernel.ok_or_else(|| format!("launches {}, which is not defined", name()))?) {
        Some(func) if !func.is_kernel(v) => Err(format!("launches {}, which is not a kernel", name())),
        Some(func) => v.expect_types("arguments", &v.types_of(launch.arguments(v)), func.signature(v).0),
        // A kernel that is partly lowered no longer has the types that the host sees.
        None => Ok(()),
    }
}
