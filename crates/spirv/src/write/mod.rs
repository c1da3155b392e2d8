//! The binary writer.
//!
//! One walk over the module fills the sections of the binary side by side. Types, constants and imports are declared
//! when first used. Given a target, the same walk deduces what the module needs of it.

mod annotations;
mod constants;
mod control;
mod function;
mod instruction;
mod needs;
mod section;
mod symbols;
mod types;

use rustc_hash::FxHashMap;
use spvlower_ir::{DiagnosticKind, Module, Op, Result};

use self::section::Section;
pub(crate) use self::types::ENCODINGS;
use crate::grammar::Kind;
use crate::ops::{EntryPoint, Func, ModuleOp};
use crate::requirements::Requirements;
use crate::{Capability, Opcode, Target, Vce};

/// The first word of every binary.
pub(crate) const MAGIC: u32 = 0x0723_0203;
/// The third word of every binary that this release writes. Its high half is `sp` in ASCII, far from the numbers that
/// Khronos has given to tools. Its low half is the release: four bits of major, six of minor and six of patch.
pub const GENERATOR: u32 = 0x7370 << 16
    | number(env!("CARGO_PKG_VERSION_MAJOR")) << 12
    | number(env!("CARGO_PKG_VERSION_MINOR")) << 6
    | number(env!("CARGO_PKG_VERSION_PATCH"));

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number @ ..64) => number,
        _ => panic!("the generator word has no room for this version"),
    }
}

/// SPIR-V's universal limit on the bound of ids.
const MOST_IDS: Id = 4_194_303;

/// A result id. In a table, 0 means that there is none yet.
type Id = u32;

/// The error completes "cannot be written: ", and is located by whoever knows the op.
type Written<T = ()> = Result<T, String>;

/// How to write a binary. The default has no target and no debug information.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions<'t> {
    /// With a target, the binary declares the least version and the capabilities and extensions that it uses, and
    /// one that the target lacks is an error. Without, it declares what the module's `requires` says.
    pub target: Option<&'t Target>,
    /// Whether the names of symbols and structs, and `name` attributes, become `OpName` and `OpMemberName`.
    pub names: bool,
    /// Whether locations become `OpLine`.
    pub lines: bool,
}

impl<'t> WriteOptions<'t> {
    /// Options that deduce the requirements for `target`.
    pub fn for_target(target: &'t Target) -> Self {
        WriteOptions { target: Some(target), ..Self::default() }
    }

    /// Turns both names and lines on or off.
    #[must_use]
    pub fn with_debug(self, debug: bool) -> Self {
        WriteOptions { names: debug, lines: debug, ..self }
    }
}

/// The binary of the one `spirv.module` in `m`, which must pass the verifier. It has names, but no lines.
pub fn serialize(m: &Module) -> Result<Vec<u32>> {
    serialize_with(m, ModuleOp::only(m)?, WriteOptions { names: true, ..WriteOptions::default() })
}

/// The binary of `module`, which must pass the verifier.
pub fn serialize_with(m: &Module, module: ModuleOp, options: WriteOptions<'_>) -> Result<Vec<u32>> {
    let mut writer = Writer::new(m, module, options);
    writer.module(module).map_err(|error| writer.with_kind(error))?;
    let vce = match writer.requirements.take() {
        Some(deduced) if !writer.has_entry_point && !deduced.has(Capability::Linkage) => {
            return Err(
                m.error(module.op(), "has no entry point, and the target lacks the Linkage capability")
            );
        }
        Some(deduced) => deduced.finish(),
        None => module.requirements(m).ok_or_else(|| {
            m.error(module.op(), "has no `requires #spirv.vce<...>`; the pass spirv-update-vce deduces it")
        })?,
    };
    writer.assemble(&vce).map_err(|why| writer_error(m, module.op(), why))
}

/// What `module` needs of `target`.
pub(crate) fn deduce(m: &Module, module: ModuleOp, target: &Target) -> Result<Vce> {
    let mut writer = Writer::new(m, module, WriteOptions::for_target(target));
    writer.module(module).map_err(|error| writer.with_kind(error))?;
    Ok(writer.requirements.unwrap_or_else(|| Requirements::new(target)).finish())
}

#[cold]
fn writer_error(m: &Module, op: Op, why: String) -> spvlower_ir::Error {
    m.error(op, format_args!("cannot be written: {why}"))
}

/// The sections that follow the capabilities and extensions, in the order of the binary.
#[derive(Default)]
struct Sections {
    imports: Section,
    model: Section,
    entry_points: Section,
    modes: Section,
    sources: Section,
    names: Section,
    processes: Section,
    decorations: Section,
    globals: Section,
    prototypes: Section,
    functions: Section,
    /// Instructions that belong after all functions, such as graphs.
    trailer: Section,
}

struct Writer<'m> {
    m: &'m Module,
    options: WriteOptions<'m>,
    /// Absent if the module states them.
    requirements: Option<Requirements<'m>>,
    stated: Option<Vce>,
    is_logical: bool,
    has_entry_point: bool,
    bound: Id,
    /// How many declarations are waiting for the ones that they refer to.
    depth: usize,
    out: Sections,
    /// By value.
    values: Vec<Id>,
    /// The declarations that are known by their words alone.
    shared: FxHashMap<smallvec::SmallVec<[u32; 8]>, Id>,
    types: types::Types,
    constants: constants::Constants,
    symbols: symbols::Symbols,
    templates: instruction::Templates,
    body: function::Body<'m>,
    narrow: needs::Narrow,
}

impl<'m> Writer<'m> {
    fn new(m: &'m Module, module: ModuleOp, options: WriteOptions<'m>) -> Self {
        Writer {
            m,
            options,
            requirements: options.target.map(Requirements::new),
            stated: module.requirements(m).filter(|_| options.target.is_none()),
            is_logical: !matches!(
                module.addressing_model(m).0,
                crate::AddressingModel::Physical32 | crate::AddressingModel::Physical64
            ),
            has_entry_point: false,
            bound: 1,
            depth: 0,
            out: Sections {
                decorations: Section::with_capacity(256),
                globals: Section::with_capacity(256),
                functions: Section::with_capacity(4 * m.op_bound()),
                ..Sections::default()
            },
            values: vec![0; m.value_bound()],
            shared: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            types: types::Types::new(m),
            constants: constants::Constants::default(),
            symbols: symbols::Symbols::new(m, module),
            templates: instruction::Templates::default(),
            body: function::Body::new(m),
            narrow: needs::Narrow::default(),
        }
    }

    #[inline]
    fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// Runs `declare` one level deeper.
    fn nested<T>(&mut self, declare: impl FnOnce(&mut Self) -> Written<T>) -> Written<T> {
        if self.depth >= self.m.nesting_limit() {
            return Err(format!("its declarations nest more than {} deep, which is the limit", self.depth));
        }
        self.depth += 1;
        let declared = declare(self);
        self.depth -= 1;
        declared
    }

    fn with_kind(&mut self, error: spvlower_ir::Error) -> spvlower_ir::Error {
        let lacking = self.requirements.as_mut().and_then(|all| all.lacking.take());
        error.with_kind(lacking.unwrap_or(DiagnosticKind::Unsupported))
    }

    fn module(&mut self, module: ModuleOp) -> Result<()> {
        let m = self.m;
        self.memory_model(module).map_err(|why| writer_error(m, module.op(), why))?;
        for op in module.ops(m) {
            if m.is::<Func>(op) {
                self.symbols.is_in_trailer = true;
                continue;
            }
            self.has_entry_point |= m.is::<EntryPoint>(op);
            self.global(op).map_err(|why| writer_error(m, op, why))?;
        }
        for function in module.ops(m).filter_map(|op| m.cast(op)) {
            self.function(function)?;
        }
        self.need_the_rest().map_err(|why| writer_error(m, module.op(), why))
    }

    fn memory_model(&mut self, module: ModuleOp) -> Written {
        let (addressing, memory) = (module.addressing_model(self.m).0, module.memory_model(self.m).0);
        self.need_enumerant(Kind::MemoryModel, memory as u32)?;
        self.need_enumerant(Kind::AddressingModel, addressing as u32)?;
        self.out.model.put(Opcode::MemoryModel, &[addressing as u32, memory as u32]);
        Ok(())
    }

    fn assemble(self, vce: &Vce) -> Written<Vec<u32>> {
        if self.bound > MOST_IDS && self.options.target.is_some() {
            return Err(format!("it has {} ids, and SPIR-V's limit is {MOST_IDS}", self.bound));
        }
        let version = 1 << 16 | u32::from(vce.version.minor()) << 8;
        let mut head = Section::with_capacity(64 + self.out.decorations.0.len() + self.out.globals.0.len());
        head.0.extend([MAGIC, version, GENERATOR, self.bound, 0]);
        for &capability in &vce.capabilities {
            head.put(Opcode::Capability, &[capability as u32]);
        }
        for extension in &vce.extensions {
            head.put_parts(Opcode::Extension as u16, &[&section::string(extension.as_bytes())?])?;
        }
        let out = self.out;
        let before = [out.imports, out.model, out.entry_points, out.modes, out.sources, out.names];
        let before = before.into_iter().chain([out.processes, out.decorations, out.globals, out.prototypes]);
        before.for_each(|section| head.0.extend(section.0));
        // The functions are most of a binary, so they stay in the memory that they have.
        let mut words = out.functions.0;
        words.splice(0..0, head.0);
        words.extend(out.trailer.0);
        Ok(words)
    }
}
