//! The binary reader.
//!
//! A first pass finds where each id is defined and what decorates it. A second makes the module's types, constants and
//! symbols, and a third the bodies of its functions. No table is sized by a number that the binary states.

mod binary;
mod constants;
mod function;
mod ids;
mod listing;
mod notes;
mod operands;
mod shapes;
mod structurize;
mod symbols;
mod types;

use rustc_hash::FxHashSet;
use spvlower_ir::{Block, Builder, Cursor, Error, Loc, Module, Name, Result};

use self::binary::{Binary, Inst};
use self::ids::{Id, Ids, Meaning};
pub use self::listing::Listing;
use crate::grammar::{Kind, Yields};
use crate::ops::{Func, ModuleOp};
use crate::{AddressingModel, Capability, Case, MemoryModel, Opcode, Vce};

/// How to read a binary.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Whether constructs become `spirv.mlir.selection` and `spirv.mlir.loop` where they can. It is on by default.
    pub structurize: bool,
    /// The [nesting limit](Module::nesting_limit). Deeper constructs stay flat, and deeper types are an error.
    pub nesting_limit: usize,
    /// Whether the result is verified. It is on by default. Without it, the result may be printed and verified, and
    /// nothing more until it has passed. If it fails, read the binary again with this on: that may succeed.
    pub verify: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        ReadOptions { structurize: true, nesting_limit: Module::DEFAULT_NESTING_LIMIT, verify: true }
    }
}

/// Reads a binary in either byte order. The root of the result is a `spirv.module`, which passes the verifier.
/// Errors name `file` and the offset of a word.
///
/// ```
/// use spvlower_ir::Registry;
/// use spvlower_spirv::{DIALECT, deserialize, serialize};
///
/// let text = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
///   spirv.func @nothing() "None" { spirv.Return }
/// }"#;
/// let words = serialize(&Registry::new().with(&DIALECT).parse("in.mlir", text)?)?;
/// let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
/// assert_eq!(serialize(&deserialize("in.spv", &bytes)?)?, words);
/// # Ok::<(), spvlower_ir::Error>(())
/// ```
pub fn deserialize(file: &str, bytes: &[u8]) -> Result<Module> {
    deserialize_with(file, bytes, ReadOptions::default())
}

/// As [`deserialize`], from the words that the writer gives.
pub fn deserialize_words(file: &str, words: &[u32]) -> Result<Module> {
    deserialize(file, bytemuck::cast_slice(words))
}

/// As [`deserialize`], with options.
pub fn deserialize_with(file: &str, bytes: &[u8], options: ReadOptions) -> Result<Module> {
    let binary = Binary::new(file, bytes)?;
    let module = Reader::new(&binary, options).read()?;
    match options.verify.then(|| module.verify()).transpose() {
        Ok(_) => Ok(module),
        // Code that never runs may use any value, which a region may not. And a true error is clearer without them.
        Err(_) if options.structurize => {
            drop(module);
            deserialize_with(file, bytes, ReadOptions { structurize: false, ..options })
        }
        Err(error) => Err(error),
    }
}

struct Reader<'b> {
    binary: &'b Binary<'b>,
    options: ReadOptions,
    m: Module,
    module: ModuleOp,
    /// The body of `module`.
    top: Block,
    /// The offset of the instruction that is being read.
    at: usize,
    line: Line,
    /// How many definitions are waiting for later ones.
    depth: usize,
    ids: Ids,
    notes: notes::Notes,
    symbols: FxHashSet<Name>,
    types: types::Types,
    body: function::Body,
}

/// The file, line and column that are in force.
type Line = Option<(Name, u32, u32)>;

/// A function whose body is yet to be read.
#[derive(Clone, Copy)]
struct Prototype<'b> {
    head: Inst<'b>,
    line: Line,
    function: Func,
}

/// What the first pass finds.
#[derive(Default)]
struct Outline {
    /// The offsets of the instructions outside functions, and of each `OpFunction`.
    globals: Vec<u32>,
    entry_points: Vec<u32>,
    /// How many instructions the functions have.
    statements: usize,
}

impl<'b> Reader<'b> {
    fn new(binary: &'b Binary<'b>, options: ReadOptions) -> Self {
        let mut m = Module::new();
        m.set_binary_source(binary.file);

        m.set_nesting_limit(options.nesting_limit);
        let module = ModuleOp::create(&mut m.builder(), AddressingModel::Logical, MemoryModel::Simple);
        m.set_root(module.op());
        m.set_loc(module.op(), Loc::at(0));
        Reader {
            binary,
            options,
            top: m.body(module.op()).expect("a new module has a block"),
            m,
            module,
            at: 0,
            line: None,
            depth: 0,
            ids: Ids::new(binary),
            notes: notes::Notes::new(),
            symbols: FxHashSet::with_capacity_and_hasher(14, Default::default()),
            types: types::Types::default(),
            body: function::Body::default(),
        }
    }

    #[cold]
    fn error(&self, message: impl Into<String>) -> Error {
        self.binary.error(self.at, message)
    }

    /// The instruction at `at`, which becomes the one that errors point at.
    #[inline(always)]
    fn visit(&mut self, at: usize) -> Result<Inst<'b>> {
        self.at = at;
        self.binary.instruction(at)
    }

    /// The location of the instruction that is being read.
    #[inline]
    fn loc(&mut self) -> Loc {
        match self.line {
            Some((file, line, column)) => self.m.file_loc(Loc::at(self.at), file, line, column),
            None => Loc::at(self.at),
        }
    }

    #[inline]
    fn builder(&mut self, cursor: Cursor) -> Builder<'_> {
        let loc = self.loc();
        Builder::new(&mut self.m, cursor, loc)
    }

    /// The operands of `inst`, which must have exactly `N`.
    #[inline]
    fn exactly<const N: usize>(&self, inst: Inst<'_>) -> Result<[u32; N]> {
        inst.operands.try_into().map_err(|_| {
            self.error(format!("{inst} needs {N} words of operands, but has {}", inst.operands.len()))
        })
    }

    fn read(mut self) -> Result<Module> {
        let outline = self.outline()?;
        // Each function also has an op for each global that it uses.
        self.m.reserve(outline.globals.len() + outline.statements + outline.statements / 8);
        for function in self.prototypes(&outline)? {
            self.function(function)?;
        }
        self.line = None;
        self.declare_unused(&outline.globals)?;
        self.entry_points(&outline.entry_points)?;
        Ok(self.m)
    }

    /// The second pass.
    fn prototypes(&mut self, outline: &Outline) -> Result<Vec<Prototype<'b>>> {
        self.sort_notes()?;
        self.header(outline)?;
        self.name_entry_points(&outline.entry_points)?;
        let mut functions = Vec::new();
        for &at in &outline.globals {
            let inst = self.visit(at as usize)?;
            match inst.opcode {
                Opcode::Function => {
                    functions.push(Prototype {
                        head: inst,
                        line: self.line,
                        function: self.prototype(inst)?,
                    });
                }
                Opcode::Line | Opcode::NoLine => self.set_line(inst)?,
                _ => self.global(inst)?,
            }
        }
        self.check_nesting()?;
        self.line = None;
        Ok(functions)
    }

    fn outline(&mut self) -> Result<Outline> {
        let (mut outline, mut at) = (Outline::default(), Binary::HEADER);
        outline.globals.reserve(128);
        while at < self.binary.words.len() {
            let inst = self.note_definition(at, true)?;
            match inst.opcode {
                Opcode::EntryPoint | Opcode::ExecutionMode | Opcode::ExecutionModeId => {
                    outline.entry_points.push(at as u32);
                }
                _ if self.add_notes(inst)? => {}
                _ => outline.globals.push(at as u32),
            }
            at = if inst.opcode == Opcode::Function {
                self.outline_function(inst, &mut outline)?
            } else {
                inst.end()
            };
        }
        Ok(outline)
    }

    /// Returns the offset of what follows the function.
    #[inline(never)]
    fn outline_function(&mut self, head: Inst<'b>, outline: &mut Outline) -> Result<usize> {
        let mut at = head.end();
        while at < self.binary.words.len() {
            let inst = self.note_definition(at, false)?;
            at = inst.end();
            outline.statements += 1;
            match inst.opcode {
                Opcode::Function => return Err(self.error("a function begins inside another")),
                Opcode::FunctionEnd => {
                    self.body.landmarks.push_back(inst.at as u32);
                    return Ok(at);
                }
                Opcode::Label | Opcode::Phi => self.body.landmarks.push_back(inst.at as u32),
                _ => {}
            }
        }
        Err(self.binary.error(head.at, "the binary ends inside this function"))
    }

    /// The instruction at `at`. The id that it defines, if any, is now known to be there.
    #[inline(always)]
    fn note_definition(&mut self, at: usize, is_global: bool) -> Result<Inst<'b>> {
        let inst = self.visit(at)?;
        if inst.info.yields != Yields::Nothing {
            self.ids.define(inst.id, at, is_global).map_err(|why| self.error(why))?;
        }
        Ok(inst)
    }

    /// Reads the capabilities, the extensions and the memory model.
    fn header(&mut self, outline: &Outline) -> Result<()> {
        let mut vce = Vce { version: self.binary.version, capabilities: Vec::new(), extensions: Vec::new() };
        let mut models = None;
        for &at in &outline.globals {
            let inst = self.visit(at as usize)?;
            match inst.opcode {
                Opcode::Capability => {
                    let [word] = self.exactly(inst)?;
                    vce.capabilities.push(self.case(Kind::Capability, word, Capability::from_u32)?);
                }
                Opcode::Extension => {
                    let name = self.attributes(inst.info.slots(), inst.operands)?[0];
                    let name = self.m.as_str(name).ok_or_else(|| self.error("this name is not UTF-8"))?;
                    vce.extensions.push(name.to_owned());
                }
                Opcode::MemoryModel if models.is_some() => return Err(self.error("a second OpMemoryModel")),
                Opcode::MemoryModel => {
                    let [addressing, memory] = self.exactly(inst)?;
                    let addressing =
                        self.case(Kind::AddressingModel, addressing, AddressingModel::from_u32)?;
                    models = Some((addressing, self.case(Kind::MemoryModel, memory, MemoryModel::from_u32)?));
                }
                _ => {}
            }
        }
        let (addressing, memory) = models.ok_or_else(|| self.error("the binary has no OpMemoryModel"))?;
        self.m.set_attr(self.module.op(), "addressing_model", Case(addressing));
        self.m.set_attr(self.module.op(), "memory_model", Case(memory));
        self.module.set_requirements(&mut self.m, vce);
        Ok(())
    }

    fn case<T>(&self, kind: Kind, word: u32, convert: fn(u32) -> Option<T>) -> Result<T> {
        convert(word).ok_or_else(|| self.error(format!("{word} is no known {}", kind.name())))
    }

    fn set_line(&mut self, inst: Inst<'_>) -> Result<()> {
        self.line = None;
        if inst.opcode == Opcode::Line {
            let [file, line, column] = self.exactly(inst)?;
            let Meaning::String(text) = self.meaning(file)? else {
                return Err(self.misused(file, "a string"));
            };
            let file = self.m.read_attr(text).unwrap_or_else(|| {
                let lossy = String::from_utf8_lossy(crate::items::bytes(&self.m, text).unwrap_or_default());
                self.m.name(&String::from(lossy))
            });
            self.line = Some((file, line, column));
        }
        Ok(())
    }

    #[cold]
    fn misused(&self, id: Id, wanted: &str) -> Error {
        self.error(format!("%{id} is used as {wanted}, which it is not"))
    }
}
