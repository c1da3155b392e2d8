//! Moves the body of each `gpu.launch` into a kernel of its own.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spvlower_dialects::{gpu, memref};
use spvlower_ir::def::{I32s, Symbol, SymbolRef, Unit};
use spvlower_ir::*;

use super::pass;
use crate::analysis::{Ranges, is_kernel, references};
use crate::profile::local_class;

pass! {
    /// Replaces each `gpu.launch` by a `gpu.launch_func` of a new kernel, in a `gpu.module` after its function. The
    /// arguments are the values that the body takes from outside, in the order of their first uses. Constants are
    /// copied into the kernel instead, and so are the functions and globals that it names. Workgroup and private
    /// memory that the host allocates only for the launch moves there too.
    OutlineKernels = "gpu-kernel-outlining", "Move the body of each gpu.launch into a kernel", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    if !m.may_have(&[gpu::Launch::DEF]) {
        return Ok(());
    }
    let (mut launches, mut next) = (Vec::new(), Some(root));
    while let Some(op) = next {
        launches.extend(m.cast::<gpu::Launch>(op));
        next = if m.is::<gpu::Launch>(op) || is_kernel(m, op) {
            m.walk_past(op, root)
        } else {
            m.walk_step(op, root)
        };
    }
    let mut outliner = Outliner {
        tables: FxHashMap::default(),
        last_modules: FxHashMap::default(),
        ranges: Ranges::new(64),
    };
    launches.into_iter().try_for_each(|launch| outliner.outline(m, launch))
}

struct Outliner {
    tables: FxHashMap<Op, SymbolTable>,
    /// For each function, the module of the kernel that was last taken from it.
    last_modules: FxHashMap<Op, Op>,
    ranges: Ranges,
}

impl Outliner {
    fn outline(&mut self, m: &mut Module, launch: gpu::Launch) -> Result<()> {
        let op = launch.op();
        let host = m.symbol_scope(op).ok_or_else(|| m.error(op, "needs a module around it"))?;
        let function = m.ancestors(op).find(|&each| m.parent(each) == Some(host)).unwrap_or(op);
        let default = format!("{}_kernel", m.symbol_name(function).map_or("launch", |name| m.str(name)));
        let [module_stem, kernel_name] = [launch.module(m).or(launch.function(m)), launch.function(m)]
            .map(|stated| stated.map_or(default.clone(), |SymbolRef(name)| m.str(name).to_owned()));

        let table = self.tables.entry(host).or_insert_with(|| SymbolTable::new(m, host));
        let (module_name, location) = (table.fresh_name(m, &module_stem), m.loc(op));
        let place = Cursor::after(m, self.last_modules.get(&function).copied().unwrap_or(function));
        let module = gpu::ModuleOp::build(&mut Builder::new(m, place, location), Symbol(module_name));
        table.insert(module_name, module.op());
        self.last_modules.insert(function, module.op());
        let contents = m.add_block(module.body(m), &[]);

        let mut arguments = captured_values(m, launch);
        arguments.retain(|&value| !sink_scratch_memory(m, launch, value));
        let kernel = build_kernel(&mut Builder::new(m, Cursor::End(contents), location), launch, &arguments);
        let mut own = copy_symbols(m, table, kernel, contents)?;
        let name = own.fresh_name(m, &kernel_name);
        m.set_attr(kernel, SYMBOL_NAME, name);
        self.state_sizes(m, launch, kernel);
        m.set_attr(host, "gpu.container_module", Unit);

        let symbol = m.intern_attr(AttrKind::Symbol(module_name, [name][..].into()));
        let call = build_call(&mut Builder::before(m, op), launch, symbol, &arguments);
        m.replace_op(op, &m.results(call).iter().collect::<Values>());
        Ok(())
    }

    /// The kernel has no other launch, so the sizes of this one that are constants are its own.
    fn state_sizes(&self, m: &mut Module, launch: gpu::Launch, kernel: Op) {
        let block = [launch.block_size_x(m), launch.block_size_y(m), launch.block_size_z(m)];
        let known =
            |size| self.ranges.of(m, size).as_constant().filter(|size| (1..=i32::MAX.into()).contains(size));
        if let Some(sizes) = block.into_iter().map(known).collect() {
            m.set_attr(kernel, "known_block_size", I32s(sizes));
        }
    }
}

/// Moves `memory` into the body if it is a static allocation of workgroup or private memory that nothing else uses, and
/// returns whether it did. MLIR's promotion puts those at the start of the host's function.
fn sink_scratch_memory(m: &mut Module, launch: gpu::Launch, memory: Value) -> bool {
    let is_scratch = |&op: &Op| {
        let is_allocation = m.is::<memref::Alloc>(op) || m.is::<memref::Alloca>(op);
        is_allocation && m.operands(op).is_empty() && local_class(m, m.type_of(memory)).is_some()
    };
    let Some((allocation, entry)) = m.producer(memory).filter(is_scratch).zip(m.entry(launch.body(m))) else {
        return false;
    };
    let is_outside = |&user: &Op| !m.ancestors(user).any(|outer| outer == launch.op());
    let outside: Vec<Op> = m.uses(memory).map(|each| each.user).filter(is_outside).collect();
    if !outside.iter().all(|&user| m.is::<memref::Dealloc>(user)) {
        return false;
    }
    outside.into_iter().for_each(|dealloc| m.erase(dealloc));
    m.place(allocation, Cursor::start(m, entry));
    true
}

/// The values from outside that the body uses and that are no constants.
fn captured_values(m: &Module, launch: gpu::Launch) -> Vec<Value> {
    outer_values(m, launch.op()).into_iter().filter(|&value| m.constant(value).is_none()).collect()
}

/// The values that are used under `op` and defined outside it.
fn outer_values(m: &Module, op: Op) -> IndexSet<Value, FxBuildHasher> {
    let inner: FxHashSet<Block> =
        m.walk(op).flat_map(|each| m.regions(each)).flat_map(|&region| m.blocks(region)).collect();
    let used = m.walk(op).skip(1).flat_map(|each| m.operands(each)).copied();
    used.filter(|&value| m.defining_block(value).is_none_or(|block| !inner.contains(&block))).collect()
}

/// Makes a kernel with no name yet, and moves the body of `launch` into it.
fn build_kernel(b: &mut Builder<'_>, launch: gpu::Launch, arguments: &[Value]) -> Op {
    let (inputs, body) = (b.types_of(arguments), launch.body(b));
    let ty = b.function_type(&inputs, &[]);
    let kernel = gpu::Func::build(b, ty);
    let (op, region) = (kernel.op(), kernel.body(b));
    b.set_attr(op, gpu::KERNEL, Unit);
    let shared = b.attr(launch.op(), "workgroup_attributions").unwrap_or_else(|| b.int_attr(Type::I64, 0));
    b.set_attr(op, "workgroup_attributions", shared);

    let constants: Vec<Op> = (outer_values(b, launch.op()).into_iter())
        .filter_map(|value| b.producer(value).filter(|_| b.constant(value).is_some()))
        .collect();
    let (entry, mut mapping) = (b.add_block(region, &inputs), Mapping::default());
    arguments.iter().zip(b.args(entry)).for_each(|(&old, &new)| mapping.insert(old, new));
    let Some(old_entry) = b.entry(body) else { return op };
    let has_clusters = launch.cluster_size_x(b).is_some();
    let b = &mut b.at_end(entry);
    for (position, old) in b.args(old_entry).to_vec().into_iter().enumerate() {
        let ty = b.type_of(old);
        match POSITIONS[..if has_clusters { 6 } else { 4 }].get(position / 3) {
            Some(_) if !b.is_used(old) => {}
            Some(emit) => mapping.insert(old, emit(b, AXES[position % 3])),
            None => mapping.insert(old, b.add_arg(entry, ty)),
        }
    }
    constants.into_iter().for_each(|constant| _ = b.clone_op(constant, Cursor::End(entry), &mut mapping));
    b.first_op(old_entry).into_iter().for_each(|first| b.move_ops(first, Cursor::End(entry)));
    b.detach_block(old_entry);
    b.move_blocks(body, region);
    for inner in b.walk(op).collect::<Vec<_>>() {
        for index in 0..b.operands(inner).len() {
            let value = mapping.get(b.operands(inner)[index]);
            b.set_operand(inner, index, value);
        }
        if b.is::<gpu::Terminator>(inner) && b.parent(inner) == Some(op) {
            gpu::Return::build(&mut Builder::before(b, inner), &[]);
            b.erase(inner);
        }
    }
    op
}

const AXES: [gpu::Dimension; 3] = [gpu::Dimension::X, gpu::Dimension::Y, gpu::Dimension::Z];

/// What each three arguments of a launch's body are. Its attributed memrefs follow them.
const POSITIONS: [fn(&mut Builder<'_>, gpu::Dimension) -> Value; 6] = [
    gpu::BlockId::emit,
    gpu::ThreadId::emit,
    gpu::GridDim::emit,
    gpu::BlockDim::emit,
    gpu::ClusterId::emit,
    gpu::ClusterDim::emit,
];

/// Copies the host's symbols that `kernel` names, and those that they name, to the end of `contents`. Returns them.
fn copy_symbols(m: &mut Module, host: &SymbolTable, kernel: Op, contents: Block) -> Result<SymbolTable> {
    let (mut copied, mut pending) = (SymbolTable::default(), vec![kernel]);
    while let Some(user) = pending.pop() {
        for (_, name) in references(m, user).collect::<Vec<_>>() {
            let Some(symbol) = host.get(name).filter(|_| copied.get(name).is_none()) else { continue };
            if m.walk(symbol).count() > m.budget_left() {
                return Err(
                    m.over_budget(kernel, "each outlined kernel gets its own copy of all that it calls")
                );
            }
            let copy = m.clone_op(symbol, Cursor::End(contents), &mut Mapping::default());
            copied.insert(name, copy);
            pending.push(copy);
        }
    }
    Ok(copied)
}

fn build_call(b: &mut Builder<'_>, launch: gpu::Launch, kernel: Attr, arguments: &[Value]) -> Op {
    let mut state = OpState::new(gpu::LaunchFunc::DEF);
    let sizes =
        ["grid", "block", "cluster"].map(|kind| ["x", "y", "z"].map(|axis| format!("{kind}_size_{axis}")));
    for field in
        sizes.iter().flatten().map(String::as_str).chain(["dependencies", "dynamic_shared_memory_size"])
    {
        state.add_operands(field, b.operands_named(launch.op(), field));
    }
    state.add_operands("arguments", arguments);
    state.add_results("token", &b.types_of(b.results(launch.op())));
    state.set_attr(b, "kernel", kernel);
    b.finish(state)
}
