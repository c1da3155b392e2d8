//! Compiles a program's kernels for a device, and launches them on the buffers of the run.

use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;
use spvlower::ir::{Diagnostic, Location, Op};
use spvlower::reflect::{Access, DynamicValue, EntryPoint, Meaning};
use spvlower::{Compiler, Error, InterfaceOptions, Module, Result, Target};

use super::Runner;
use super::entry::{Entry, path};
use super::launch::{Launch, Passed};
use crate::device::api_name;
use crate::reference::fault::Fault;
use crate::reference::memory::{Memory, Storage};
use crate::reference::types::{Numbers, Space};
use crate::reference::view::View;
use crate::{Api, Binary, Buffer, Device, Dispatch, Operand};

/// A device, and the program's kernels on it.
pub(super) struct Driver {
    pub device: Device,
    pub warnings: Vec<Diagnostic>,
    compiler: Compiler,
    interface: InterfaceOptions,
    /// The program before any op of it was expanded for the reference.
    source: Module,
    /// Each is compiled when first needed.
    binaries: FxHashMap<Variant, Binary>,
    /// The accesses that state an alignment.
    aligned: Vec<Op>,
    /// The place of each kernel that has been launched among the entry points.
    places: FxHashMap<Op, usize>,
    is_timed: bool,
}

/// What a launch may need of its binary.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    may_overlap: bool,
    /// A kernel counts alignment from the start of each buffer, which is wrong for a view that starts at any byte.
    ignores_alignment: bool,
}

/// The most bytes that a kernel accesses at once.
const WIDEST_ACCESS: u64 = 16;

/// A kernel on the device.
pub(super) struct Kernel<'d> {
    device: &'d Device,
    binary: &'d Binary,
    entry: &'d EntryPoint,
    is_timed: bool,
}

impl Driver {
    pub fn new(runner: &Runner, device: &Device, m: &Module, entry: &Entry, target: &Target) -> Result<Self> {
        let (api, info) = (if target.is_kernel() { Api::OpenCl } else { Api::Vulkan }, device.info());
        let has_kernels = entry.first_kernel(m).is_some();
        if has_kernels && api != info.api {
            let problem = format!(
                "the target is for {}, but {} is a device of {}",
                api_name(api),
                info.name,
                api_name(info.api)
            );
            return Err(Error::new(Location::Unknown, problem));
        }
        // What every launch passes alike can be folded only if nothing else launches the kernel.
        let compiler = runner
            .compiler
            .clone()
            .target(target.clone())
            .math(runner.math)
            .fold_launch_operands(!entry.is_kernel);
        let is_aligned_access =
            |&op: &Op| m.attr(op, "alignment").is_some() && !m.operands_named(op, "indices").is_empty();
        let mut driver = Self {
            device: device.clone(),
            warnings: Vec::new(),
            compiler,
            interface: runner.interface,
            source: m.clone(),
            binaries: FxHashMap::default(),
            aligned: m.walk(m.root()).filter(is_aligned_access).collect(),
            places: FxHashMap::default(),
            is_timed: runner.is_timed,
        };
        if has_kernels {
            // A kernel that does not compile is reported before the program has done anything.
            driver
                .compile(Variant { may_overlap: driver.interface.may_overlap, ignores_alignment: false })?;
        }
        Ok(driver)
    }

    fn compile(&mut self, variant: Variant) -> Result<()> {
        if self.binaries.contains_key(&variant) {
            return Ok(());
        }
        let mut source = self.source.clone();
        if variant.ignores_alignment {
            self.aligned.iter().for_each(|&access| source.remove_attr(access, "alignment"));
        }
        let interface = self.interface.with_overlap(variant.may_overlap);
        let compiled = self.compiler.clone().interface(interface).build(source)?;
        let loaded = self.device.load(&compiled.words, &compiled.reflection);
        if self.binaries.is_empty() {
            self.warnings.extend(compiled.warnings);
        }
        self.binaries
            .insert(variant, loaded.map_err(|error| Error::new(Location::Unknown, error.to_string()))?);
        Ok(())
    }

    /// The kernel of a launch, compiled for the way that its buffers lie.
    pub fn kernel_for(&mut self, m: &Module, launch: &Launch<'_>) -> Result<Kernel<'_>> {
        let is_repeated = |(position, view): (usize, &View)| {
            launch.memrefs().any(|other| other.0 < position && other.1.storage == view.storage)
        };
        if launch.memrefs().any(|memref| memref.1.ty.space == Space::Workgroup && is_repeated(memref)) {
            return Err(m.error(
                launch.op,
                "passes workgroup memory twice, but on a device each argument has its own",
            ));
        }
        let is_shifted = launch.memrefs().any(|(_, view)| !view.base.is_multiple_of(WIDEST_ACCESS));
        let variant = Variant {
            may_overlap: self.interface.may_overlap || launch.memrefs().any(is_repeated),
            ignores_alignment: is_shifted && !self.aligned.is_empty(),
        };
        self.compile(variant)?;
        let not_compiled = || m.error(launch.op, "needs a kernel that has not been compiled");
        let binary = self.binaries.get(&variant).ok_or_else(not_compiled)?;
        let entries = &binary.reflection().entry_points;
        let place = match self.places.get(&launch.kernel) {
            Some(&place) => place,
            None => {
                let own = path(m, launch.kernel);
                let is_it = |entry: &EntryPoint| {
                    own.ends_with(&entry.symbol.iter().map(String::as_str).collect::<Vec<_>>())
                };
                let candidates = entries.iter().enumerate().filter(|(_, entry)| is_it(entry));
                let (place, _) =
                    candidates.max_by_key(|(_, entry)| entry.symbol.len()).ok_or_else(not_compiled)?;
                *self.places.entry(launch.kernel).or_insert(place)
            }
        };
        Ok(Kernel {
            device: &self.device,
            binary,
            entry: entries.get(place).ok_or_else(not_compiled)?,
            is_timed: self.is_timed,
        })
    }
}

/// What holds an operand until the launch.
pub(super) enum Held {
    Bytes(Vec<u8>),
    Buffer(Buffer, Range<usize>),
}

impl Held {
    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Bytes(bytes) => Operand::Bytes(bytes),
            Self::Buffer(buffer, range) => Operand::Buffer(buffer, range.clone()),
        }
    }
}

impl Kernel<'_> {
    pub fn subgroup_size(&self, workgroup_size: [u32; 3]) -> Result<Option<u32>, Fault> {
        Ok(self.binary.subgroup_size(&self.entry.name, workgroup_size)?)
    }

    /// Launches it. What it may write is then current only on the device.
    pub fn launch(&self, memory: &mut Memory, launch: &Launch<'_>) -> Result<Duration, Fault> {
        let time = self.dispatch(launch, &self.upload(memory, launch)?)?;
        for (_, view) in launch.memrefs().filter(|&(position, _)| self.may_write(position)) {
            memory.get(view.storage)?.outdate_host();
        }
        Ok(time)
    }

    fn may_write(&self, position: usize) -> bool {
        self.entry.arguments.get(position).is_some_and(|argument| argument.access != Access::Read)
    }

    /// Puts the arguments where the device can have them.
    pub fn upload(&self, memory: &mut Memory, launch: &Launch<'_>) -> Result<Vec<Held>, Fault> {
        let hold = |(position, passed): (usize, &Passed<'_>)| match passed {
            Passed::Numbers(ty, scalars) => scalar_bytes(position, ty, scalars).map(Held::Bytes),
            Passed::MemRef(view) => {
                let storage = memory.get(view.storage)?;
                let range = covered(launch, position, view, storage.bytes.len())?;
                Ok(Held::Buffer(storage.upload(self.device)?, range))
            }
        };
        launch.arguments.iter().enumerate().map(hold).collect()
    }

    /// Launches it on what has been uploaded, and gives its time if that is asked for.
    pub fn dispatch(&self, launch: &Launch<'_>, held: &[Held]) -> Result<Duration, Fault> {
        let value = |wanted: &DynamicValue| {
            let (_, view) = launch.memrefs().find(|&(position, _)| position == wanted.argument)?;
            match wanted.meaning {
                Meaning::Size { dimension } => view.sizes.get(dimension).copied(),
                Meaning::Offset => Some(view.offset),
                Meaning::Stride { dimension } => view.strides.get(dimension).copied(),
            }
        };
        let operands: Vec<Operand<'_>> = held.iter().map(Held::operand).collect();
        let values: Vec<i64> = self.entry.dynamic_values.iter().map_while(value).collect();
        let dispatch = Dispatch::new(&self.entry.name, launch.grid.groups, &operands)
            .with_dynamic_values(&values)
            .with_workgroup_size(launch.grid.group_size);
        Ok(if self.is_timed {
            self.binary.time(&dispatch)?
        } else {
            self.binary.launch(&dispatch).map(|()| Duration::ZERO)?
        })
    }
}

/// The bytes that a kernel gets for `view`, of a storage that has `length`.
fn covered(launch: &Launch<'_>, position: usize, view: &View, length: usize) -> Result<Range<usize>, Fault> {
    let end = view.base.saturating_add(view.extent());
    if end > length as u64 || view.reaches_back() {
        return Err(Fault::new(format!(
            "passes as argument {position} a memref that reaches outside its allocation of {length} bytes"
        )));
    }
    if view.base > 0 {
        return Ok(view.base as usize..end as usize);
    }
    // A kernel may reinterpret a memref to reach more of its allocation, so it gets all up to the next argument there.
    let later =
        launch.memrefs().filter(|(_, other)| other.storage == view.storage && other.base >= end.max(1));
    Ok(0..later.map(|(_, other)| other.base).fold(length as u64, u64::min) as usize)
}

fn scalar_bytes(position: usize, ty: &Numbers, scalars: &[u64]) -> Result<Vec<u8>, Fault> {
    let mut storage = Storage::default();
    storage.grow(ty.stored_bits().div_ceil(8))?;
    for (lane, &bits) in (0..).zip(scalars) {
        if ty.scalar.number.wrap(bits) != bits {
            return Err(Fault::new(format!(
                "passes the index {} as argument {position}, but on this target an index has 32 bits",
                bits as i64
            )));
        }
        storage.write(lane * u64::from(ty.scalar.stored_bits), ty.scalar, bits);
    }
    Ok(storage.bytes)
}
