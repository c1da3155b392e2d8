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
mod output;
mod parts;
mod section;
mod symbols;
mod types;

use spvlower_ir::{DiagnosticKind, Module, Op, Result, SideTable};

use self::output::Output;
pub use self::parts::PartWriter;

pub(crate) use self::types::ENCODINGS;
use crate::grammar::Kind;
use crate::ops::{EntryPoint, ModuleOp};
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
    let mut out = write_whole(m, module, options)?;
    let vce = match out.requirements.take() {
        Some(deduced) if out.entry_point_count == 0 && !deduced.has(Capability::Linkage) => {
            return Err(
                m.error(module.op(), "has no entry point, and the target lacks the Linkage capability")
            );
        }
        Some(deduced) => deduced.finish(),
        None => module.requirements(m).ok_or_else(|| {
            m.error(module.op(), "has no `requires #spirv.vce<...>`; the pass spirv-update-vce deduces it")
        })?,
    };
    out.assemble(&vce, options.target.is_some()).map_err(|why| writer_error(m, module.op(), why))
}

/// What `module` needs of `target`.
pub(crate) fn deduce(m: &Module, module: ModuleOp, target: &Target) -> Result<Vce> {
    let out = write_whole(m, module, WriteOptions::for_target(target))?;
    Ok(out.requirements.unwrap_or_else(|| Requirements::new(target)).finish())
}

fn write_whole(m: &Module, module: ModuleOp, options: WriteOptions<'_>) -> Result<Output> {
    let mut writer = Writer::new(
        m,
        module,
        options,
        Output::new(options.target, m.extent(module.op()).room(m.op_bound())),
    );
    let order = Order::of(options, module.ops(m).filter(|&op| m.is::<EntryPoint>(op)).count());
    let need_the_rest =
        |out: &mut Output| out.need_the_rest().map_err(|why| writer_error(m, module.op(), why));
    match writer.module(module, order).and_then(|()| need_the_rest(&mut writer.out)) {
        Ok(()) => Ok(writer.out),
        Err(error) => {
            let lacking = writer.out.requirements.and_then(|all| all.lacking);
            Err(error.with_kind(lacking.unwrap_or(DiagnosticKind::Unsupported)))
        }
    }
}

#[cold]
fn writer_error(m: &Module, op: Op, why: String) -> spvlower_ir::Error {
    m.error(op, format_args!("cannot be written: {why}"))
}

/// The order in which the ops of a module are written, which is that of their ids.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// This is how the reader arranges them, so a binary that is read and written again stays as it is.
    FunctionsLast,
    /// Only so can a module give the same words as its [parts](PartWriter).
    AsInModule,
}

impl Order {
    fn of(options: WriteOptions<'_>, entry_point_count: usize) -> Self {
        if options.target.is_some() && entry_point_count > 1 { Self::AsInModule } else { Self::FunctionsLast }
    }
}

struct Writer<'m> {
    m: &'m Module,
    options: WriteOptions<'m>,
    /// What the module requires, if there is no target.
    stated: Option<Vce>,
    is_logical: bool,

    /// How many declarations are waiting for the ones that they refer to.
    depth: usize,
    out: Output,
    /// By value.
    values: SideTable<Id>,

    types: types::Types,
    constants: constants::Constants,
    symbols: symbols::Symbols,
    templates: instruction::Templates,
    body: function::Body<'m>,
}

impl<'m> Writer<'m> {
    fn new(m: &'m Module, module: ModuleOp, options: WriteOptions<'m>, out: Output) -> Self {
        let extent = m.extent(module.op());
        Writer {
            m,
            options,

            stated: module.requirements(m).filter(|_| options.target.is_none()),
            is_logical: !matches!(
                module.addressing_model(m).0,
                crate::AddressingModel::Physical32 | crate::AddressingModel::Physical64
            ),

            depth: 0,
            out,
            values: SideTable::for_extent(extent, m.value_bound()),

            types: types::Types::new(m, extent),
            constants: constants::Constants::default(),
            symbols: symbols::Symbols::new(m, module),
            templates: instruction::Templates::default(),
            body: function::Body::new(m, extent),
        }
    }

    #[inline]
    fn fresh(&mut self) -> Id {
        self.out.bound += 1;
        self.out.bound - 1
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

    fn module(&mut self, module: ModuleOp, order: Order) -> Result<()> {
        let m = self.m;
        self.memory_model(module).map_err(|why| writer_error(m, module.op(), why))?;
        for op in module.ops(m) {
            match m.cast(op) {
                Some(function) => {
                    self.symbols.is_in_trailer = true;
                    if order == Order::AsInModule {
                        self.function(function)?;
                    }
                }
                None => {
                    self.out.entry_point_count += usize::from(m.is::<EntryPoint>(op));
                    self.global(op).map_err(|why| writer_error(m, op, why))?;
                }
            }
        }
        if order == Order::FunctionsLast {
            module.ops(m).filter_map(|op| m.cast(op)).try_for_each(|function| self.function(function))?;
        }
        Ok(())
    }

    fn memory_model(&mut self, module: ModuleOp) -> Written {
        let (addressing, memory) = (module.addressing_model(self.m).0, module.memory_model(self.m).0);
        self.need_enumerant(Kind::MemoryModel, memory as u32)?;
        self.need_enumerant(Kind::AddressingModel, addressing as u32)?;
        if self.out.model.0.is_empty() {
            self.out.model.put(Opcode::MemoryModel, &[addressing as u32, memory as u32]);
        }
        Ok(())
    }
}
