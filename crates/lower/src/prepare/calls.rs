//! The call graph of a module, and the pass that keeps only what its kernels reach.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};
use rustc_hash::FxHashMap;
use spvlower_dialects::func;
use spvlower_ir::def::SymbolRef;
use spvlower_ir::{Builder, Module, Name, Op, Result, Values};

use super::{device_functions, is_kernel, pass};

pass! {
    /// Removes the functions that no kernel reaches, and refuses recursion among the others. An indirect call of a
    /// `func.constant` becomes a direct one. Modules with no kernel are left alone.
    PruneFunctions = "prune-functions", "Remove functions that no kernel reaches, and refuse recursion", prune
}

fn prune(m: &mut Module, root: Op) -> Result<()> {
    device_functions(m, root).iter().try_for_each(|functions| remove_unreached(m, functions))
}

pub(super) fn remove_unreached(m: &mut Module, functions: &[Op]) -> Result<()> {
    if let Some(calls) = CallGraph::new(m, functions)? {
        calls.unreached.iter().for_each(|&function| m.erase(function));
    }
    Ok(())
}

/// Who calls whom in one module, with no cycle that a kernel reaches.
pub(super) struct CallGraph {
    /// Functions, joined by the ops that name them.
    pub graph: DiGraph<Op, Op>,
    pub by_name: FxHashMap<Name, NodeIndex>,
    /// What the kernels reach, each function after all that it calls.
    pub callees_first: Vec<NodeIndex>,
    unreached: Vec<Op>,
}

impl CallGraph {
    /// The graph of `functions`, or `None` if there is nothing but `gpu.func` kernels, which cannot be called.
    pub fn new(m: &mut Module, functions: &[Op]) -> Result<Option<Self>> {
        if functions.iter().all(|&op| !m.is::<func::Func>(op) && is_kernel(m, op)) {
            return Ok(None);
        }
        let mut graph = DiGraph::new();
        let mut by_name = FxHashMap::default();
        for &function in functions {
            let node = graph.add_node(function);
            by_name.extend(m.symbol_name(function).map(|name| (name, node)));
        }
        for caller in graph.node_indices() {
            for (op, name) in references(m, graph[caller]) {
                if let Some(&callee) = by_name.get(&name) {
                    graph.add_edge(caller, callee, op);
                }
            }
        }

        let mut search = DfsPostOrder::empty(&graph);
        let mut callees_first = Vec::new();
        let mut is_finished = vec![false; functions.len()];
        for kernel in graph.node_indices().filter(|&node| is_kernel(m, graph[node])) {
            search.move_to(kernel);
            while let Some(node) = search.next(&graph) {
                if let Some(call) = graph.edges(node).find(|call| !is_finished[call.target().index()]) {
                    let name =
                        m.symbol_name(graph[call.target()]).map_or("", |name| m.str(name)).escape_debug();
                    let problem =
                        format!("makes @{name} recursive, which SPIR-V forbids: rewrite it as a loop");
                    return Err(m.error(*call.weight(), problem));
                }
                is_finished[node.index()] = true;
                callees_first.push(node);
            }
        }
        let unreached =
            functions.iter().zip(is_finished).filter(|pair| !pair.1).map(|pair| *pair.0).collect();
        Ok(Some(Self { graph, by_name, callees_first, unreached }))
    }
}

/// The ops of `function` that name another, once calls of constants are made direct.
fn references(m: &mut Module, function: Op) -> Vec<(Op, Name)> {
    let (mut found, mut constants) = (Vec::new(), Vec::new());
    for op in m.walk(function) {
        if let Some(constant) = m.cast::<func::Constant>(op) {
            constants.push(constant);
        } else if op != function {
            // An op of a user's dialect may name a function too, for its pattern to call.
            let names = m.entries(m.attrs_of(op)).iter().filter_map(|entry| m.read_attr(entry.value));
            found.extend(names.map(|SymbolRef(name)| (op, name)));
        }
    }
    for constant in constants {
        let (callee, value) = (constant.value(m), constant.result(m));
        let uses = m.uses(value).filter(|each| each.index == 0);
        for call in uses.filter_map(|each| m.cast::<func::CallIndirect>(each.user)).collect::<Vec<_>>() {
            let (arguments, types) = (Values::from_slice(call.arguments(m)), m.types_of(call.results(m)));
            let direct = func::Call::build(&mut Builder::before(m, call.op()), &arguments, &types, callee);
            m.replace_op(call.op(), &direct.results(m).iter().collect::<Values>());
            found.push((direct.op(), callee.0));
        }
        match m.is_used(value) {
            true => found.push((constant.op(), callee.0)),
            false => m.erase(constant.op()),
        }
    }
    found
}
