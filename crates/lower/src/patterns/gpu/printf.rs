//! `gpu.printf`: OpenCL's `printf`, or on Vulkan the debug one that layers and tools carry out.
//!
//! Neither checks its arguments, so each is given here the type that its conversion reads.

use spvlower_dialects::gpu;
use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{Attrs, DiagnosticKind, FloatKind, Name, Params, Type, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::ops::{AddressOf, Declare, GlobalVariable};
use spvlower_spirv::{Capability, Cl, Opcode, Operand, StorageClass, types};

use crate::emit::{Emitter, Extension, Matcher};
use crate::profile::{Element, Profile};

const NON_SEMANTIC: &str = "SPV_KHR_non_semantic_info";
/// The one instruction of `NonSemantic.DebugPrintf`.
const DEBUG_PRINTF: u32 = 1;

/// How an argument is passed.
#[derive(Clone, Copy)]
enum Passed {
    Int(u32, Extension),
    Float(FloatKind),
}

pub(super) fn lower(op: gpu::Printf, m: Matcher<'_>) -> Outcome {
    if m.consumer().has_opencl_std() {
        m.require(Capability::Int8)?;
    } else if !m.target().has_extension(NON_SEMANTIC) {
        let problem = NoMatch::new(format!("it needs the extension {NON_SEMANTIC}, which the target lacks"));
        return Err(problem.with_kind(DiagnosticKind::MissingExtension(NON_SEMANTIC.into())));
    }
    let arguments = Values::from_slice(op.args(&m));
    let elements =
        arguments.iter().map(|&argument| m.element(m.type_of(argument))).collect::<Result<Vec<_>, _>>()?;
    let (format, passing) = translate(m.str(op.format(&m)), &elements, m.profile())?;
    m.emit(|e| {
        let pass = |(&argument, passed): (&Value, Passed)| match (e.num(argument), passed) {
            (x, Passed::Int(width, _)) if x.element() == Element::BOOL => x.zext(width).value(),
            (x, Passed::Int(width, extension)) => x.resize(width, extension).value(),
            (x, Passed::Float(kind)) => x.convert(kind).value(),
        };
        let values = arguments.iter().zip(passing).map(pass).collect();
        if e.consumer().has_opencl_std() {
            call_opencl(e, &format, values)
        } else {
            call_debug(e, &format, values)
        }
    })
}

/// The format with the length modifiers that the target reads, and how to pass each argument.
fn translate(
    format: &str,
    elements: &[Element],
    profile: &Profile,
) -> Result<(String, Vec<Passed>), NoMatch> {
    let (mut text, mut passing) = (String::new(), Vec::new());
    // C stops at a NUL, and a SPIR-V string cannot hold one.
    let mut rest = format.split('\0').next().unwrap_or_default();
    while let Some((plain, conversion)) = rest.split_once('%') {
        let sized = conversion.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
        let mut after = sized.trim_start_matches(['h', 'l', 'z', 'j', 't', 'L']).chars();
        let (flags, length) =
            (&conversion[..conversion.len() - sized.len()], &sized[..sized.len() - after.as_str().len()]);
        let letter = after.next().ok_or("its format ends inside a conversion")?;
        let mut modifier = "";
        if letter != '%' {
            let element =
                elements.get(passing.len()).ok_or("its format has more conversions than it has arguments")?;
            let passed;
            (modifier, passed) = convert(letter, length, *element, profile).map_err(|problem| {
                format!("for argument {}, `%{length}{}` {problem}", passing.len(), letter.escape_debug())
            })?;
            if matches!(passed, Passed::Int(64, _)) {
                profile.require(&format!("`%{length}{letter}`"), Capability::Int64)?;
            }
            passing.push(passed);
        }
        text.extend([plain, "%", flags, modifier]);
        text.push(letter);
        rest = after.as_str();
    }
    Ok((text + rest, passing))
}

fn convert(
    letter: char,
    length: &str,
    element: Element,
    profile: &Profile,
) -> Result<(&'static str, Passed), &'static str> {
    let extension = if matches!(letter, 'd' | 'i') { Extension::Sign } else { Extension::Zero };
    let is_integer = "diouxX".contains(letter) || (letter == 'c' && profile.consumer.has_opencl_std());
    match element {
        _ if !is_integer && !"aAeEfFgG".contains(letter) => Err("is no conversion that the target has"),
        Element::Int(_) if !is_integer => Err("needs a float"),
        Element::Float(_) if is_integer => Err("needs an integer"),
        Element::Int(33..) if !length.is_empty() && !length.starts_with('h') => {
            Ok(("l", Passed::Int(64, extension)))
        }
        Element::Int(_) => {
            let short =
                ["hh", "h"].into_iter().find(|&short| short == length && profile.consumer.has_opencl_std());
            Ok((short.unwrap_or_default(), Passed::Int(32, extension)))
        }
        // Where OpenCL C has doubles it promotes floats to them, as C does.
        _ if profile.consumer.has_opencl_std() && profile.target.has(Capability::Float64) => {
            Ok(("", Passed::Float(FloatKind::F64)))
        }
        Element::F64 => Ok(("l", Passed::Float(FloatKind::F64))),
        Element::Float(_) => Ok(("", Passed::Float(FloatKind::F32))),
    }
}

fn call_opencl(e: Emitter<'_>, format: &str, mut values: Values) {
    let (array, character, bytes) = e.build(|b| {
        let bytes: Params = format.bytes().chain([0]).map(|byte| b.int_attr(Type::I8, byte.into())).collect();
        let array = types::array(b, Type::I8, bytes.len() as u32, None);
        let [array, character] =
            [array, Type::I8].map(|ty| types::pointer(b, ty, StorageClass::UniformConstant));
        (array, character, b.to_attr(bytes))
    });
    let (_, name) = e.define("format", |b, name| {
        let variable = GlobalVariable::build(b, Symbol(name), array);
        variable.set_initial_value(b, bytes);
        variable.op()
    });
    let text = e.build(|b| AddressOf::emit(b, array, SymbolRef(name)));
    values.insert(
        0,
        e.value(Opcode::InBoundsAccessChain, character, &[text, e.constant(Element::I32, 0).value()]),
    );
    e.op(spvlower_spirv::cl(Cl::printf), Type::I32, &values, Attrs::EMPTY);
}

fn call_debug(e: Emitter<'_>, format: &str, values: Values) {
    let set = debug_instructions(e);
    let (set, format) = e.build(|b| (b.to_attr(SymbolRef(set)), b.string_attr(format)));
    let mut operands = vec![Operand::String(set), DEBUG_PRINTF.into(), Operand::String(format)];
    operands.extend(values.into_iter().map(Operand::from));
    e.instruction(Opcode::ExtInst, Some(Type::NONE), &operands);
}

/// Imports the set. The writer merges imports that are alike.
fn debug_instructions(e: Emitter<'_>) -> Name {
    let define = |b: &mut spvlower_ir::Builder<'_>, name| {
        let (instruction, set) = (b.name("ExtInstImport"), b.string_attr("NonSemantic.DebugPrintf"));
        let import = Declare::build(b, instruction).op();
        b.set_attr(import, "sym_name", Symbol(name));
        b.set_attr(import, "operands", Params::from_slice(&[set]));
        import
    };
    e.define("debug_printf", define).1
}
