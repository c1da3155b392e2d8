//! The SPIR-V grammar: every instruction's operands, every enumerant's parameters, and what each one needs.
//!
//! The tables are generated, and refer to each other by index, so they cost nothing until they are read.
//! Names are MLIR's wherever MLIR has one.

mod cursor;
#[rustfmt::skip]
mod tables;

use std::sync::LazyLock;

pub(crate) use cursor::Cursor;
pub(crate) use tables::Kind;
use tables::*;

use crate::{Capability, Opcode, Version};

/// A run of entries in one of the tables.
#[derive(Clone, Copy, Debug)]
struct Span(u32, u16);

impl Span {
    const fn of<T>(self, table: &'static [T]) -> &'static [T] {
        table.split_at(self.0 as usize).1.split_at(self.1 as usize).0
    }

    const fn text(self) -> &'static str {
        TEXT.split_at(self.0 as usize).1.split_at(self.1 as usize).0
    }
}

static TEXT: &str = STRINGS;

/// The core instructions, or an extended set whose grammar is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Set {
    Core,
    Gl,
    Cl,
    DebugInfo,
    ClDebugInfo,
}

impl Set {
    /// The extended sets, with the names that import them.
    pub(crate) const EXTENDED: [(Set, &str); 4] = [
        (Set::Gl, "GLSL.std.450"),
        (Set::Cl, "OpenCL.std"),
        (Set::DebugInfo, "DebugInfo"),
        (Set::ClDebugInfo, "OpenCL.DebugInfo.100"),
    ];
}

/// The section of the specification that an instruction is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Annotation,
    Arithmetic,
    Atomic,
    Barrier,
    Bit,
    Composite,
    ConstantCreation,
    ControlFlow,
    Conversion,
    Debug,
    Derivative,
    Enqueue,
    Extension,
    Function,
    Graph,
    Group,
    Image,
    Memory,
    Miscellaneous,
    ModeSetting,
    NonUniform,
    Pipe,
    Primitive,
    Relational,
    Reserved,
    Tensor,
    TypeDeclaration,
}

/// What comes before an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Yields {
    Nothing,
    /// An id without a type.
    Id,
    /// A type and an id.
    Value,
}

impl Yields {
    /// The words that the result takes: its type and its id.
    #[inline]
    pub const fn words(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Id => 1,
            Self::Value => 2,
        }
    }
}

/// One instruction of the core or of an extended set.
#[derive(Debug)]
pub(crate) struct Instruction {
    pub set: Set,
    pub opcode: u16,
    pub class: Class,
    pub yields: Yields,
    name: Span,
    slots: Span,
    needs: u16,
}

/// How many instructions there are in all sets.
pub(crate) const INSTRUCTION_COUNT: usize = INSTRUCTIONS.len();

const CORE_OPCODES: usize = 6656;
const EXTENDED_OPCODES: usize = 256;

const fn key(set: Set, opcode: usize) -> Option<usize> {
    match set {
        Set::Core if opcode < CORE_OPCODES => Some(opcode),
        Set::Core => None,
        _ if opcode < EXTENDED_OPCODES => Some(CORE_OPCODES + (set as usize - 1) * EXTENDED_OPCODES + opcode),
        _ => None,
    }
}

static BY_OPCODE: [u16; CORE_OPCODES + Set::EXTENDED.len() * EXTENDED_OPCODES] = {
    let (mut table, mut index) = ([u16::MAX; _], 0);
    while index < INSTRUCTION_COUNT {
        let instruction = &INSTRUCTIONS[index];
        table[key(instruction.set, instruction.opcode as usize).expect("the table is wide enough")] =
            index as u16;
        index += 1;
    }
    table
};

impl Instruction {
    /// The instruction with this index, which is less than [`INSTRUCTION_COUNT`].
    pub const fn at(index: usize) -> &'static Self {
        &INSTRUCTIONS[index]
    }

    pub const fn index_of(set: Set, opcode: u32) -> Option<usize> {
        match key(set, opcode as usize) {
            Some(key) if BY_OPCODE[key] != u16::MAX => Some(BY_OPCODE[key] as usize),
            _ => None,
        }
    }

    /// Finds an instruction by its op's name without the dialect, such as `GL.Exp`.
    pub fn index_named(name: &str) -> Option<usize> {
        let at = BY_NAME.binary_search_by_key(&name, |&index| Self::at(index.into()).short_name()).ok()?;
        Some(BY_NAME[at].into())
    }

    pub fn find(set: Set, opcode: u32) -> Option<&'static Self> {
        Self::index_of(set, opcode).map(Self::at)
    }

    /// The core instruction with this number, and the number as an [`Opcode`].
    #[inline]
    pub fn with_opcode(number: u32) -> Option<(&'static Self, Opcode)> {
        // A table is much quicker than `Opcode::from_u32`, which tries many ranges.
        static OPCODES: LazyLock<Vec<Option<Opcode>>> =
            LazyLock::new(|| INSTRUCTIONS.iter().map(Instruction::core_opcode).collect());
        let index = Self::index_of(Set::Core, number)?;
        Some((Self::at(index), OPCODES[index]?))
    }

    pub const fn core(opcode: Opcode) -> &'static Self {
        Self::at(Self::index_of(Set::Core, opcode as u32).expect("the tables match rspirv's grammar"))
    }

    /// The opcode, unless this is an extended instruction.
    pub fn core_opcode(&self) -> Option<Opcode> {
        Opcode::from_u32(self.opcode.into()).filter(|_| self.set == Set::Core)
    }

    pub fn is(&self, opcode: Opcode) -> bool {
        self.set == Set::Core && u32::from(self.opcode) == opcode as u32
    }

    /// The name of the instruction's op, such as `spirv.GL.Exp`.
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }

    pub const fn short_name(&self) -> &'static str {
        self.name().split_at("spirv.".len()).1
    }

    /// The operands after the result.
    pub const fn slots(&self) -> &'static [Slot] {
        self.slots.of(&SLOTS)
    }

    pub fn needs(&self) -> &'static Needs {
        &NEEDS[usize::from(self.needs)]
    }

    pub fn declares_type(&self) -> bool {
        self.yields == Yields::Id
            && (self.class == Class::TypeDeclaration || self.short_name().starts_with("Type"))
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    One,
    Optional,
    Any,
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub kind: Kind,
    pub count: Count,
    name: Span,
}

impl Slot {
    /// The name of the attribute that holds the operand, if one does.
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }
}

/// How the words of an operand are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    Composite,
}

#[derive(Debug)]
struct KindInfo {
    name: Span,
    category: Category,
    enumerants: Span,
    spellings: Span,
}

impl Kind {
    const fn info(self) -> &'static KindInfo {
        &KINDS[if matches!(self, Kind::IdMatrixLayout | Kind::IdType) { Kind::IdRef } else { self } as usize]
    }

    pub const fn name(self) -> &'static str {
        self.info().name.text()
    }

    pub const fn category(self) -> Category {
        self.info().category
    }

    pub fn is_id(self) -> bool {
        self.category() == Category::Id || self == Kind::PairIdRefIdRef
    }

    pub fn is_enumeration(self) -> bool {
        matches!(self.category(), Category::BitEnum | Category::ValueEnum)
    }

    /// For an id that stands for an enumerant, the enumeration.
    pub fn constant_kind(self) -> Option<Kind> {
        match self {
            Kind::IdScope => Some(Kind::Scope),
            Kind::IdMemorySemantics => Some(Kind::MemorySemantics),
            Kind::IdMatrixLayout => Some(Kind::CooperativeMatrixLayout),
            _ => None,
        }
    }

    /// In order of value.
    pub const fn enumerants(self) -> &'static [Enumerant] {
        self.info().enumerants.of(&ENUMERANTS)
    }

    fn position(self, value: u32) -> Option<usize> {
        // The common ones are numbered from 0, with few gaps.
        let enumerants = self.enumerants();
        let near = &enumerants[..enumerants.len().min((value as usize).saturating_add(1))];
        let is_it = |enumerant: &Enumerant| enumerant.value == value;
        let guess = (near.len().saturating_sub(3)..near.len()).rev().find(|&at| is_it(&near[at]));
        guess.or_else(|| near.binary_search_by_key(&value, |enumerant| enumerant.value).ok())
    }

    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        self.position(value).map(|at| &self.enumerants()[at])
    }

    /// The enumerants that make up `value`: one for each bit of a mask, lowest first. `None` is an unknown one.
    pub fn parts(self, value: u32) -> impl Iterator<Item = Option<&'static Enumerant>> {
        let is_mask = self.category() == Category::BitEnum;
        let mut rest = Some(value);
        std::iter::from_fn(move || {
            let bits = rest?;
            let part = if is_mask { bits & bits.wrapping_neg() } else { bits };
            rest = Some(bits ^ part).filter(|&rest| rest != 0);
            Some(self.enumerant(part))
        })
    }

    /// Whether MLIR can spell `value`.
    pub fn is_in_mlir(self, value: u32) -> bool {
        self.parts(value).all(|part| part.is_some_and(|part| part.in_mlir))
    }

    /// Reads `Name`, or `Name|Other` for a mask, in any of their spellings.
    pub fn parse(self, text: &str) -> Option<u32> {
        let spellings = self.info().spellings.of(&SPELLINGS);
        let one =
            |name: &str| Some(spellings[spellings.binary_search_by_key(&name, |own| own.0.text()).ok()?].1);
        match self.category() {
            Category::BitEnum => text.split('|').try_fold(0, |mask, name| Some(mask | one(name.trim())?)),
            _ => one(text),
        }
    }

    /// The inverse of [`parse`](Self::parse), for a value that the grammar knows.
    pub fn spell(self, value: u32) -> impl std::fmt::Display {
        std::fmt::from_fn(move |f| {
            self.parts(value).enumerate().try_for_each(|(at, part)| {
                f.write_str(if at > 0 { "|" } else { "" })?;
                f.write_str(part.map_or("?", Enumerant::name))
            })
        })
    }
}

/// One case of an enumeration, or one bit of a mask.
#[derive(Debug)]
pub(crate) struct Enumerant {
    pub value: u32,
    pub in_mlir: bool,
    name: Span,
    parameters: Span,
    needs: u16,
}

impl Enumerant {
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }

    pub fn parameters(&self) -> &'static [Slot] {
        self.parameters.of(&SLOTS)
    }

    pub fn needs(&self) -> &'static Needs {
        &NEEDS[usize::from(self.needs)]
    }
}

/// The name of the attribute for a decoration, such as `no_contraction`.
pub(crate) fn decoration_attribute(decoration: u32) -> Option<&'static str> {
    Kind::Decoration.position(decoration).map(|at| DECORATION_ATTRIBUTES[at].text())
}

/// The inverse of [`decoration_attribute`].
pub(crate) fn decoration_named(attribute: &str) -> Option<&'static Enumerant> {
    /// The length of each name, side by side, so that many are passed over at once.
    const LENGTHS: [u8; DECORATION_ATTRIBUTES.len()] = {
        let (mut lengths, mut at) = ([0; DECORATION_ATTRIBUTES.len()], 0);
        while at < lengths.len() {
            lengths[at] = DECORATION_ATTRIBUTES[at].1 as u8;
            at += 1;
        }
        lengths
    };
    let mut as_long = memchr::memchr_iter(attribute.len() as u8, &LENGTHS);
    let at = as_long.find(|&at| DECORATION_ATTRIBUTES[at].text() == attribute)?;
    Some(&Kind::Decoration.enumerants()[at])
}

/// What a module must declare to use an instruction or an enumerant.
#[derive(Debug)]
pub(crate) struct Needs {
    first: u8,
    last: u8,
    capabilities: Span,
    extensions: Span,
}

impl Needs {
    /// The first version that has it without an extension.
    pub fn version(&self) -> Option<Version> {
        Version::from_minor(self.first)
    }

    /// The last version that has it, if it was removed.
    pub fn last_version(&self) -> Option<Version> {
        Version::from_minor(self.last)
    }

    /// Any one of these is enough. For a capability, these are the ones that it implies.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> + Clone + use<> {
        self.capabilities.of(&NUMBERS).iter().filter_map(|&value| Capability::from_u32(value.into()))
    }

    /// Any one of these is enough, and none is needed from [`version`](Self::version) on.
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.extensions.of(&NUMBERS).iter().map(|&index| EXTENSIONS[usize::from(index)].0.text())
    }
}

/// Every extension that the grammar or MLIR mentions, in order of name.
pub(crate) fn extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().map(|extension| extension.0.text())
}

pub(crate) fn extension_is_in_mlir(name: &str) -> bool {
    EXTENSIONS.binary_search_by_key(&name, |extension| extension.0.text()).is_ok_and(|at| EXTENSIONS[at].1)
}

/// Short constructors, which keep the generated file small.
mod rows {
    use super::*;

    pub(super) const fn i(
        set: Set,
        opcode: u16,
        name: Span,
        class: Class,
        yields: Yields,
        slots: Span,
        needs: u16,
    ) -> Instruction {
        Instruction { set, opcode, class, yields, name, slots, needs }
    }

    pub(super) const fn s(kind: Kind, count: Count, name: Span) -> Slot {
        Slot { kind, count, name }
    }

    pub(super) const fn k(name: Span, category: Category, enumerants: Span, spellings: Span) -> KindInfo {
        KindInfo { name, category, enumerants, spellings }
    }

    pub(super) const fn e(value: u32, name: Span, in_mlir: bool, parameters: Span, needs: u16) -> Enumerant {
        Enumerant { value, in_mlir, name, parameters, needs }
    }

    pub(super) const fn n(first: u8, last: u8, capabilities: Span, extensions: Span) -> Needs {
        Needs { first, last, capabilities, extensions }
    }
}
