//! One op for every instruction of the grammar, defined from the grammar when it is first asked for.
//!
//! The op's SSA operands are the instruction's ids, and its other operands are attributes. Where MLIR has the op,
//! a [`Form`] adds its syntax and type rules. The few instructions that shape a module are in [`crate::ops`].

mod build;
mod forms;
mod rules;

use std::ops::Range;
use std::sync::OnceLock;

use spvlower_ir::def::{Arity, AttrClass, AttrField, Field, Rule};
use spvlower_ir::{Module, Op, OpDef, Traits, Type, Verdict, Verifier};

pub use build::{Operand, instruction};
use forms::Form;
use rules::Signature;

use crate::grammar::{Class, Count, INSTRUCTION_COUNT, Instruction, Kind, Set, Slot, Yields};
use crate::items::{self, Item};
use crate::{Cl, Gl, Opcode, enums, ops, syntax};

struct Defined {
    def: OpDef,
    form: Option<Form>,
    /// The numbers of operands that it may have, if they are all plain ids. Else none.
    plain_operands: Range<usize>,
}

static DEFINED: [OnceLock<Box<Defined>>; INSTRUCTION_COUNT] = [const { OnceLock::new() }; _];

/// The op for the instruction with this index.
#[inline]
pub(crate) fn def_at(index: usize) -> &'static OpDef {
    let instruction = Instruction::at(index);
    match DEFINED[index].get() {
        Some(defined) => &defined.def,
        None => (ops::TYPED.iter().find(|typed| instruction.is(typed.0)).map(|typed| typed.1))
            .unwrap_or_else(|| &DEFINED[index].get_or_init(|| define(index)).def),
    }
}

#[inline]
pub(crate) fn def_in(set: Set, opcode: u32) -> &'static OpDef {
    def_at(Instruction::index_of(set, opcode).expect("the tables match rspirv's grammar"))
}

/// The op for a core instruction.
#[inline]
pub fn op(opcode: Opcode) -> &'static OpDef {
    def_in(Set::Core, opcode as u32)
}

/// The op for an instruction of GLSL.std.450.
#[inline]
pub fn gl(opcode: Gl) -> &'static OpDef {
    def_in(Set::Gl, opcode as u32)
}

/// The op for an instruction of OpenCL.std.
#[inline]
pub fn cl(opcode: Cl) -> &'static OpDef {
    def_in(Set::Cl, opcode as u32)
}

/// The inverse of [`op`].
pub fn opcode_of(def: &OpDef) -> Option<Opcode> {
    instruction_of(def)?.core_opcode()
}

/// The inverse of [`gl`].
pub fn gl_of(def: &OpDef) -> Option<Gl> {
    Gl::from_u32(generic_instruction(def).filter(|instruction| instruction.set == Set::Gl)?.opcode.into())
}

/// The inverse of [`cl`].
pub fn cl_of(def: &OpDef) -> Option<Cl> {
    Cl::from_u32(generic_instruction(def).filter(|instruction| instruction.set == Set::Cl)?.opcode.into())
}

#[inline]
fn defined(def: &OpDef) -> Option<&'static Defined> {
    let defined = DEFINED.get((def.tag() as usize).wrapping_sub(1))?.get()?;
    (defined.def == *def).then_some(defined)
}

/// The instruction of an op that was defined from the grammar.
#[inline]
pub(crate) fn generic_instruction(def: &OpDef) -> Option<&'static Instruction> {
    defined(def).map(|_| Instruction::at(def.tag() as usize - 1))
}

/// The instruction of any op that has one.
#[inline]
pub(crate) fn instruction_of(def: &OpDef) -> Option<&'static Instruction> {
    let typed = || ops::TYPED.iter().find(|typed| typed.1 == def).map(|typed| Instruction::core(typed.0));
    generic_instruction(def).or_else(typed)
}

/// How the name of an op starts when MLIR has the op but would refuse this use of it.
const RAW: &str = "spirv.raw.";

pub(crate) fn raw_name(def: &OpDef) -> String {
    def.name().replacen("spirv.", RAW, 1)
}

pub(crate) fn find(name: &str) -> Option<&'static OpDef> {
    let short = name.strip_prefix(RAW).or_else(|| name.strip_prefix("spirv."))?;
    Instruction::index_named(short).map(def_at)
}

const fn one(name: &'static str) -> Field {
    Field::new(name, Arity::One, Rule::Any)
}

const REST: Field = Field::new("rest", Arity::Many, Rule::Any);
static OPERANDS: [&[Field]; 5] = [
    &[REST],
    &[one("a"), REST],
    &[one("a"), one("b"), REST],
    &[one("a"), one("b"), one("c"), REST],
    &[one("a"), one("b"), one("c"), one("d"), REST],
];

fn define(index: usize) -> Box<Defined> {
    let instruction = Instruction::at(index);
    let form = forms::of(instruction);
    let result = form.and_then(|form| form.infer).map_or(Rule::Any, |infer| Rule::Computed(infer.types));
    let arity = if form.is_some() { Arity::One } else { Arity::Opt };
    let results = (instruction.yields != Yields::Nothing).then(|| Field::new("result", arity, result));
    // The rules of these look at which operands are constants.
    let sees_values = matches!(instruction.class, Class::NonUniform | Class::Group);
    let by_types = if sees_values { Traits::empty() } else { Traits::BY_TYPES };
    let mut def = OpDef::new(instruction.name())
        .with_tag(index as u32 + 1)
        .with_traits(traits(instruction) | by_types | Traits::UNCHECKED_COUNTS)
        .with_operands(OPERANDS[form.map_or(0, |form| form.operands)])
        .with_results(Vec::from_iter(results).leak())
        .with_verify(verify);
    if instruction.name().ends_with("AccessChain") {
        def = def.with_variant(rules::constant_indices);
    }
    if let Some(form) = form {
        def = def
            .with_attrs(Vec::from_iter(instruction.slots().iter().flat_map(attr_fields).flatten()).leak())
            .with_format(form.format)
            .with_directives(syntax::DIRECTIVES)
            .with_prints_custom(prints_custom)
            .with_generic_name(|op, m| (!suits_mlir(op, m)).then(|| raw_name(m.def(op))));
    }
    Box::new(Defined { def, form, plain_operands: plain_operands(instruction.slots()) })
}

/// Whether the instruction `def` may have `count` operands that are all plain ids, so that it needs no attribute.
#[inline]
pub(crate) fn takes_only_values(def: &OpDef, count: usize) -> bool {
    defined(def).is_some_and(|defined| defined.plain_operands.contains(&count))
}

fn plain_operands(slots: &[Slot]) -> Range<usize> {
    let least = slots.iter().filter(|slot| slot.count == Count::One).count();
    match slots.last().map(|slot| slot.count) {
        _ if slots.iter().any(|slot| slot.kind != Kind::IdRef) => 0..0,
        Some(Count::Any) => least..usize::MAX,
        _ => least..slots.len() + 1,
    }
}

fn attr_fields(slot: &Slot) -> [Option<AttrField>; 2] {
    let class = match (slot.kind, enums::def(slot.kind.constant_kind().unwrap_or(slot.kind))) {
        (Kind::IdRef | Kind::StorageClass, _) => None,
        (Kind::IdType, _) => Some(AttrClass::Type),
        (_, Some(def)) => Some(AttrClass::Enum(def)),
        _ => Some(AttrClass::Array),
    };
    let alignment = || AttrField::optional(items::parameter_attribute(*slot), AttrClass::Int(Type::I32));
    [
        class.map(|class| AttrField::optional(slot.name(), class)),
        (slot.kind == Kind::MemoryAccess).then(alignment),
    ]
}

/// Whether an instruction ends a block.
pub(crate) fn is_terminator(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Unreachable
            | Kill
            | TerminateInvocation
            | IgnoreIntersectionKHR
            | TerminateRayKHR
            | EmitMeshTasksEXT
    )
}

/// The grammar says nothing of effects. What is not known to be harmless is taken to have some.
fn traits(instruction: &Instruction) -> Traits {
    use Opcode::*;
    let takes_pointer =
        |slot: &Slot| matches!(slot.name(), "p" | "ptr" | "iptr" | "exp" | "signp" | "quo" | "cosval");
    match (instruction.set, instruction.class, instruction.core_opcode()) {
        (.., Some(opcode)) if is_terminator(opcode) => Traits::TERMINATOR,
        (Set::Gl, ..) => match Gl::from_u32(instruction.opcode.into()) {
            Some(Gl::Modf | Gl::Frexp) => Traits::empty(),
            Some(Gl::InterpolateAtCentroid | Gl::InterpolateAtSample | Gl::InterpolateAtOffset) => {
                Traits::READS
            }
            _ => Traits::PURE,
        },
        (Set::Cl, ..) if instruction.name().contains("vload") => Traits::READS,
        (Set::Cl, ..) if instruction.name().ends_with("printf") => Traits::empty(),
        (Set::Cl, ..) if !instruction.slots().iter().any(takes_pointer) => Traits::PURE,
        (_, Class::Arithmetic | Class::Bit | Class::Composite | Class::Conversion | Class::Relational, _) => {
            Traits::PURE
        }
        (.., Some(AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)) => {
            Traits::PURE
        }
        (.., Some(ArrayLength | ConstantNull | CooperativeMatrixLengthKHR)) => Traits::PURE,
        (.., Some(Load | CooperativeMatrixLoadKHR)) => Traits::READS,
        (_, Class::Image | Class::Derivative, _) if instruction.yields == Yields::Value => Traits::READS,
        _ => Traits::empty(),
    }
}

/// Whether an instruction is one that a block holds as it is, and not a declaration or a part of the structure.
pub(crate) fn is_executable(instruction: &Instruction) -> bool {
    use Class::*;
    let declares = matches!(instruction.class, Annotation | Debug | ModeSetting | TypeDeclaration)
        || (instruction.class == Function && !instruction.is(Opcode::CooperativeMatrixPerElementOpNV));
    let is_constant = instruction.class == ConstantCreation && !instruction.is(Opcode::ConstantNull);
    let others = [Opcode::Phi, Opcode::Extension, Opcode::ExtInstImport];
    !(declares || is_constant || others.into_iter().any(|opcode| instruction.is(opcode)))
}

fn verify(op: Op, v: &Verifier<'_>) -> Verdict {
    let def = v.def(op);
    let (Some(defined), Some(instruction)) = (defined(def), generic_instruction(def)) else { return Ok(()) };
    if !is_executable(instruction) {
        return Err("is no op: write a 'spirv.mlir.declare' in the module instead".into());
    } else if !v.regions(op).is_empty() || !v.successors(op).is_empty() {
        return Err("takes no region or successor".into());
    }
    let (results, most) = (v.results(op).len(), usize::from(instruction.yields != Yields::Nothing));
    if results > most || (results < most && defined.form.is_some()) {
        return Err(format!("needs {most} results, but has {results}"));
    }
    if !defined.plain_operands.contains(&v.operands(op).len()) {
        // The type rules count on the operands that MLIR's form of the op has.
        if items::of_op(v, op, instruction)?.len() != v.operands(op).len() && !has_mlir_operands(op, v) {
            return Ok(());
        }
    }
    match defined.form {
        Some(Form { check, wants: Some(wants), operands, .. }) if operands <= v.operands(op).len() => {
            let signature = Signature::new(v, op, false);
            if !signature.is_plain() || check(&signature) { Ok(()) } else { Err(signature.complain(wants)) }
        }
        _ => Ok(()),
    }
}

/// Whether `op` has as attributes, and as operands, just those that MLIR's op has.
fn has_mlir_operands(op: Op, m: &Module) -> bool {
    let Some(instruction) = generic_instruction(m.def(op)) else { return false };
    let is_held =
        |slot: &Slot| slot.kind == Kind::IdRef || !slot.kind.is_id() || m.attr(op, slot.name()).is_some();
    instruction.slots().iter().all(is_held)
}

/// Whether MLIR's verifier would pass `op`.
pub(crate) fn suits_mlir(op: Op, m: &Module) -> bool {
    let def = m.def(op);
    let (Some(&Defined { form: Some(form), ref plain_operands, .. }), Some(instruction)) =
        (defined(def), generic_instruction(def))
    else {
        return false;
    };
    let count = m.operands(op).len();
    let is_spelled = |item: &Item| match *item {
        Item::Constant(Kind::MemorySemantics, word) => (word & 0x1e).count_ones() <= 1,
        Item::Constant(kind, word) | Item::Word(kind, word) => {
            !kind.is_enumeration() || kind.is_in_mlir(word)
        }
        _ => true,
    };
    let has_sound_attributes = || {
        has_mlir_operands(op, m)
            && items::of_op(m, op, instruction).is_ok_and(|all| all.iter().all(is_spelled))
    };
    let signature = Signature::new(m, op, true);
    let moves_values = matches!(instruction.class, Class::Memory | Class::Composite);
    (count == form.operands || (count > form.operands && form.format.contains("$rest")))
        && m.results(op).len() == usize::from(instruction.yields != Yields::Nothing)
        && (plain_operands.contains(&count) || has_sound_attributes())
        && (signature.has_no_stand_in() || (moves_values && signature.is_plain()))
        && signature.shows_pointees()
        && form.infer.is_none_or(|infer| (infer.holds)(&signature))
        && (form.check)(&signature)
}

fn prints_custom(op: Op, m: &Module) -> bool {
    let has_room =
        defined(m.def(op)).and_then(|defined| defined.form).is_some_and(|form| form.takes_attributes);
    (has_room || syntax::has_only_declared_attributes(op, m)) && suits_mlir(op, m)
}
