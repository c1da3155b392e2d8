//! How the host calls each kernel: every slot, layout and workgroup size, decided once. The lowering follows a
//! [`KernelInterface`], and the reflection describes the same value.
//!
//! It is public only for the crate `spvlower`, which writes the reflection, and may change in any release.

mod arguments;
mod options;
mod slots;
mod workgroup;

use std::sync::Arc;

pub use options::InterfaceOptions;
use rustc_hash::FxHashMap;
use spvlower_dialects::func;
use spvlower_ir::{AttrKind, Error, Module, Name, Op, Type, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{EntryPointAbi, StorageClass, Version};

use crate::analysis::{Analyses, CallGraph, SOURCE_SYMBOL, Summary, device_modules, is_kernel};
use crate::profile::{Chunks, Passing, Profile};

/// The most parameters that SPIR-V allows a function.
pub(crate) const PARAMETER_LIMIT: usize = 255;

/// The interfaces of the kernels that a conversion has met. It leaves them attached to the module.
#[derive(Clone, Debug, Default)]
pub struct Interfaces {
    /// By the name of each kernel's function. Where modules repeat a name, the last counts.
    pub by_name: FxHashMap<Name, Arc<KernelInterface>>,
    by_op: FxHashMap<Op, Arc<KernelInterface>>,
}

/// All that the host must know to launch one kernel.
#[derive(Clone, Debug)]
pub struct KernelInterface {
    /// The name of its function.
    pub name: Name,
    /// Its symbol in the input, after those of the modules around it.
    pub symbol: Vec<Name>,
    /// `None` where that is the host's choice.
    pub workgroup_size: Option<[u32; 3]>,
    /// The ids of the specialization constants by which the host sets the size, even a size that is known.
    pub size_constants: Option<[u32; 3]>,
    /// The size of subgroup that it must be run with.
    pub subgroup_size: Option<u32>,
    /// The most lanes of a subgroup that one of its ops spans, or 0.
    pub lanes_spanned: u32,
    /// Whether it has cooperative matrices, which need every lane of every subgroup.
    pub has_matrices: bool,
    /// Those that the host can pass, which is all of them unless there are `problems`.
    pub arguments: Vec<Argument>,
    /// What the arguments' types leave open, in the order of their slots.
    pub dynamic_values: Vec<DynamicValue>,
    /// What the [`Slot::Block`]s are in.
    pub block: Option<Block>,
    pub(crate) has_subgroup_ops: bool,
    pub(crate) may_overlap: bool,
    /// Why it cannot be compiled.
    pub(crate) problems: Vec<NoMatch>,
    pub(crate) warnings: Vec<Error>,
}

/// An argument of a kernel.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its position in the source function.
    pub position: usize,
    /// Its type there.
    pub ty: Type,
    /// Where the host puts it.
    pub slot: Slot,
    /// The bits that it takes in memory, or that each element of a memref does.
    pub element_bits: Option<u64>,
    /// The elements of its buffer that a memref reaches, if its type says.
    pub span: Option<u64>,
    /// Whether the kernel may load through it.
    pub reads: bool,
    /// Whether the kernel may store through it.
    pub writes: bool,
    pub(crate) value: Value,
    pub(crate) kind: Kind,
    /// Whether one invocation may see what another stores through it.
    pub(crate) is_coherent: bool,
}

/// What sort of value an argument is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// A memref in this storage class.
    MemRef(StorageClass),
    /// A scalar, a complex number or a vector.
    Number(Chunks),
    /// A value of a SPIR-V type, which is passed as it is. A pointer has a storage class.
    Opaque(Option<StorageClass>),
}

/// Where the host puts something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields have the names that the APIs give them")]
pub enum Slot {
    /// A descriptor.
    Binding { set: u32, binding: u32, class: StorageClass },
    /// Some bytes of the [`Block`]. A memref is its address.
    Block { offset: u32, bytes: u32 },
    /// A specialization constant.
    Specialization { id: u32, bytes: u32 },
    /// A parameter of the entry point: a pointer to this storage class, or else a value.
    Parameter { index: u32, class: Option<StorageClass>, bytes: u32 },
}

/// The values that are passed side by side: in the push constants, or in a uniform buffer where those are too small.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Where the last of them ends.
    pub bytes: u32,
    /// The binding of the uniform buffer, in set 0.
    pub binding: Option<u32>,
}

/// A number that the host passes beside a memref.
#[derive(Clone, Copy, Debug)]
pub struct DynamicValue {
    /// The position of the memref in the source function.
    pub argument: usize,
    /// What it says of that memref.
    pub part: LayoutPart,
    /// Where the host puts it.
    pub slot: Slot,
}

/// A number of a memref's layout.
#[derive(Clone, Copy, Debug)]
pub enum LayoutPart {
    /// The size of a dimension.
    Size(usize),
    /// The position of the first element.
    Offset,
    /// The step along a dimension.
    Stride(usize),
}

/// What the interfaces of one module are decided from.
#[derive(Clone, Copy)]
struct Context<'a> {
    m: &'a Module,
    profile: &'a Profile,
    analyses: &'a Analyses,
    options: InterfaceOptions,
    calls: &'a CallGraph,
    summaries: &'a [Summary],
    has_vulkan_model: bool,
}

impl Interfaces {
    /// Those of the kernels at or under `root`.
    pub(crate) fn new(
        m: &Module,
        root: Op,
        profile: &Profile,
        analyses: &Analyses,
        options: InterfaceOptions,
    ) -> Self {
        let options =
            if profile.consumer.passing == Passing::Descriptors { options } else { Default::default() };
        let graphs = match is_kernel(m, root) {
            true => vec![(None, CallGraph::among(m, [root].into_iter()))],
            false => device_modules(m, root)
                .into_iter()
                .map(|each| (Some(each), CallGraph::new(m, each)))
                .collect(),
        };
        let mut interfaces = Self::default();
        for (module, calls) in graphs {
            let summaries = calls.summaries(m);
            let has_vulkan_model = summaries.iter().any(|summary| summary.has_matrices);
            let context = Context {
                m,
                profile,
                analyses,
                options,
                calls: &calls,
                summaries: &summaries,
                has_vulkan_model,
            };
            let functions = calls.graph.node_weights().copied().zip(&summaries);
            let kernels = functions.filter(|&(op, _)| is_kernel(m, op));
            let mut kernels: Vec<_> = kernels
                .filter_map(|(op, summary)| Some((op, context.interface(op, m.symbol_name(op)?, summary))))
                .collect();
            module.into_iter().for_each(|module| context.add_size_constants(module, &mut kernels));
            for (op, kernel) in kernels {
                let kernel = Arc::new(kernel);
                interfaces.by_name.insert(kernel.name, Arc::clone(&kernel));
                interfaces.by_op.insert(op, kernel);
            }
        }
        interfaces
    }

    pub(crate) fn of(&self, kernel: Op) -> Option<Arc<KernelInterface>> {
        self.by_op.get(&kernel).cloned()
    }

    /// In the order in which the kernels were made.
    pub(crate) fn in_order(&self) -> Vec<&KernelInterface> {
        let mut all: Vec<_> = self.by_op.iter().collect();
        all.sort_by_key(|&(&op, _)| op);
        all.into_iter().map(|(_, kernel)| &**kernel).collect()
    }
}

/// Whether each entry point can take its workgroup size from constants of its own. Before Vulkan 1.3 there is only the
/// `WorkgroupSize` built-in, which holds for every entry point of a binary.
pub(crate) fn has_local_size_id(profile: &Profile) -> bool {
    profile.target.version() >= Version::V1_6
}

impl Context<'_> {
    fn interface(&self, kernel: Op, name: Name, summary: &Summary) -> KernelInterface {
        let m = self.m;

        let symbol = match m.attr(kernel, SOURCE_SYMBOL).map(|path| m.attr_kind(path)) {
            Some(AttrKind::Symbol(outermost, nested)) => [&[*outermost], &nested[..]].concat(),
            _ => vec![name],
        };
        let abi: EntryPointAbi = m.attr_as(kernel, EntryPointAbi::NAME).unwrap_or_default();
        let mut interface = KernelInterface {
            name,
            symbol,
            workgroup_size: None,
            size_constants: None,
            subgroup_size: abi.subgroup_size,
            lanes_spanned: summary.lanes_spanned,
            has_matrices: summary.has_matrices,
            arguments: Vec::new(),
            dynamic_values: Vec::new(),
            block: None,
            has_subgroup_ops: summary.has_subgroup_ops || summary.has_matrices,
            // wgpu refuses a launch in which a buffer that is written overlaps another.
            may_overlap: (self.options.may_overlap
                || m.attr(kernel, InterfaceOptions::MAY_OVERLAP).is_some())
                && !self.profile.consumer.is_naga,
            problems: Vec::new(),
            warnings: Vec::new(),
        };
        let count = func::signature_of(m, kernel).0.len();
        let values = m.body(kernel).and_then(|entry| m.args(entry).get(..count)).unwrap_or_default();
        self.add_arguments(kernel, values, summary, &mut interface);
        self.assign_slots(kernel, &mut interface);
        self.add_workgroup_size(kernel, summary, &mut interface);
        if summary.has_all_reduce && self.profile.pairs_lanes(interface.workgroup_size) {
            interface.lanes_spanned = interface.lanes_spanned.max(2);
        }
        interface
    }
}
