//! Gathers the device code of a file in one module, and drops the rest.

use rustc_hash::FxHashMap;
use spvlower_dialects::gpu;
use spvlower_ir::def::Symbol;
use spvlower_ir::*;
use spvlower_rewrite::{Pass, PassInfo};
use spvlower_spirv::Target;

use crate::analysis::{SOURCE_SYMBOL, children, device_modules, is_kernel};

/// The pass `select-kernels`: makes one module of all those that have kernels, makes it the root, and gives it its
/// target. Host code is dropped.
///
/// A kernel keeps its name unless another has it too. Each of those is called after its module instead, in letters,
/// digits and underscores.
#[derive(Clone, Debug, Default)]
pub struct SelectKernels {
    name: Option<String>,
    target: Option<Target>,
}

impl SelectKernels {
    /// How pipelines name it.
    pub const INFO: PassInfo = PassInfo::new(
        "select-kernels",
        "Gather the kernels in one module, and drop the host code",
        |options| Ok(Box::new(Self { name: options.get("module")?, target: options.get("target")? })),
    )
    .with_options(&[
        ("module", "Take only the module with this name"),
        ("target", "A preset, as in vulkan1.2+Int8"),
    ]);

    /// Takes only the module called `name`. Where nested modules repeat a name, it may be a path such as
    /// `outer::inner`, or `::inner` to start at the root.
    #[must_use]
    pub fn module(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Sets the target. Without one it is the nearest `spirv.target_env`, or else Vulkan 1.1.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    fn choose(&self, m: &mut Module, root: Op) -> Result<Vec<Op>> {
        let found = device_modules(m, root);
        if found.is_empty() {
            let problem =
                "has no kernel; mark a gpu.func with `kernel`, or give a func.func `spirv.entry_point_abi`";
            return Err(m.error(root, problem));
        }
        let Some(name) = &self.name else { return Ok(found) };
        let is_named = |&module: &Op| {
            let (path, wanted) = (path_of(m, module), name.replace("::@", "::"));
            m.symbol_name(module).is_some_and(|own| m.str(own) == name)
                || path == wanted
                || path.ends_with(&format!("::{wanted}"))
        };
        let named: Vec<Op> = found.iter().copied().filter(is_named).collect();
        let name = name.escape_debug();
        let Some(&first) = named.first() else {
            let names = found
                .iter()
                .take(8)
                .map(|&module| m.symbol_name(module).map_or("(unnamed)", |own| m.str(own)));
            let names: Vec<_> = names.map(|own| format!("`{}`", own.escape_debug())).collect();
            return Err(m.error(
                root,
                format_args!("has no module `{name}` with kernels, but has {}", names.join(", ")),
            ));
        };
        for &other in &named[1..] {
            let path = path_of(m, other);
            let problem = format!(
                "is called `{name}` too, but the first is taken; `{}` names this one",
                path.escape_debug()
            );
            m.warn(m.error(other, problem).with_kind(DiagnosticKind::AmbiguousModule));
        }
        Ok(vec![first])
    }

    /// The one target that the modules state. One that states none goes with the others.
    fn target_of(&self, m: &Module, modules: &[Op]) -> Result<Target> {
        if let Some(target) = &self.target {
            return Ok(target.clone());
        }
        let own =
            |&module: &Op| Some((module, Target::of(m, children(m, module).find(|&op| is_kernel(m, op))?)?));
        let mut stated = modules.iter().filter_map(own);
        let Some((first, target)) = stated.next() else { return Ok(Target::default()) };
        let Some((other, _)) = stated.find(|(_, own)| !own.offers_the_same(&target)) else {
            return Ok(target);
        };
        let problem = format!(
            "has another target than `{}`, but one binary has one; set one target for all, or compile one module at a time",
            path_of(m, first).trim_start_matches("::").escape_debug()
        );
        Err(m.error(other, problem).with_kind(DiagnosticKind::TargetsDiffer))
    }
}

/// `::outer::inner`. A module with no name is its position among the ops beside it.
fn path_of(m: &Module, module: Op) -> String {
    let position = |op| std::iter::successors(m.prev_op(op), |&op| m.prev_op(op)).count().to_string();
    let part = |op| m.symbol_name(op).map_or_else(|| position(op), |name| m.str(name).to_owned());
    m.ancestors(module)
        .filter(|&op| m.parent(op).is_some())
        .fold(String::new(), |inner, op| format!("::{}{inner}", part(op)))
}

impl Pass for SelectKernels {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        let modules = self.choose(m, root)?;
        let target = self.target_of(m, &modules)?;
        modules.iter().for_each(|&module| record_symbols(m, module));
        // All are taken out first, since one may be inside another's host code.
        modules.iter().for_each(|&module| m.detach(module));
        for &module in &modules {
            let is_host = |&op: &Op| m.has(op, Traits::SYMBOL_TABLE) || m.is::<gpu::Binary>(op);
            children(m, module).filter(is_host).collect::<Vec<_>>().into_iter().for_each(|op| m.erase(op));
        }
        let module = if let [only] = modules[..] { only } else { merge(m, &modules) };
        target.attach(m, module);
        m.set_root(module);
        Ok(())
    }
}

/// Writes on each kernel the symbol that a launch at the root would name it by.
fn record_symbols(m: &mut Module, module: Op) {
    let mut outer: Vec<Name> =
        m.ancestors(module).filter_map(|op| m.symbol_name(op).filter(|_| m.parent(op).is_some())).collect();
    outer.reverse();
    let Some((&outermost, inner)) = outer.split_first() else { return };
    for kernel in children(m, module).filter(|&op| is_kernel(m, op)).collect::<Vec<_>>() {
        let path = m.intern_attr(AttrKind::Symbol(
            outermost,
            inner.iter().copied().chain(m.symbol_name(kernel)).collect(),
        ));
        m.set_attr(kernel, SOURCE_SYMBOL, path);
    }
}

/// Moves the contents of `modules` into a new one.
fn merge(m: &mut Module, modules: &[Op]) -> Op {
    let (name, location) = (Symbol(m.name("kernels")), m.loc(modules[0]));
    let merged = gpu::ModuleOp::build(&mut m.builder(), name);
    m.set_loc(merged.op(), location);
    let contents = m.add_block(merged.body(m), &[]);

    // A kernel's name is seen from outside, so those that are unique are set aside before any helper takes one.
    let mut kernels = FxHashMap::<Name, Vec<Op>>::default();
    for kernel in modules.iter().flat_map(|&module| children(m, module)).filter(|&op| is_kernel(m, op)) {
        m.symbol_name(kernel).into_iter().for_each(|name| kernels.entry(name).or_default().push(kernel));
    }
    let mut table = SymbolTable::default();
    kernels.iter().for_each(|(&name, all)| table.insert(name, all[0]));
    for &module in modules {
        let mut renamed = FxHashMap::default();
        for op in children(m, module).collect::<Vec<_>>() {
            let Some(old) = m.symbol_name(op) else { continue };
            let stem = match is_kernel(m, op) {
                true if kernels[&old].len() == 1 => continue,
                true => entry_name(m, module, old),
                false => m.str(old).to_owned(),
            };
            let new = table.fresh_name(m, &stem);
            table.insert(new, op);
            m.set_attr(op, SYMBOL_NAME, new);
            renamed.extend((new != old).then_some((old, new)));
        }
        if !renamed.is_empty() {
            m.walk(module).collect::<Vec<_>>().into_iter().for_each(|op| rename_uses(m, op, &renamed));
        }
        m.body(module)
            .and_then(|body| m.first_op(body))
            .into_iter()
            .for_each(|first| m.move_ops(first, Cursor::End(contents)));
    }
    merged.op()
}

/// A name for `kernel` of `module` that is an identifier in C, since drivers make files and symbols of it.
fn entry_name(m: &Module, module: Op, kernel: Name) -> String {
    /// Leaves room for a number, within what a file's name can have.
    const LONGEST: usize = 96;
    let name = format!("{}_{}", m.symbol_name(module).map_or("module", |name| m.str(name)), m.str(kernel));
    let plain = name.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    let start = (!name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('k');
    start.into_iter().chain(plain).collect()
}

fn rename_uses(m: &mut Module, op: Op, renamed: &FxHashMap<Name, Name>) {
    for entry in m.entries(m.attrs_of(op)).to_vec() {
        if let Some(&new) = m.read_attr(entry.value).and_then(|def::SymbolRef(old)| renamed.get(&old)) {
            let name = m.str(entry.name).to_owned();
            m.set_attr(op, &name, def::SymbolRef(new));
        }
    }
}
