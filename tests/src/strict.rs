//! Makes a module show what it takes for granted: where the specifications leave a result undefined, it gets a wrong one.
//!
//! A driver on a CPU gives the natural answer in most such places, and one on a GPU need not. This handles modules whose
//! numbers all have 32 bits.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Gl, Op, StorageClass};

/// What stands for an undefined result. As a float it is about 12,345.7.
const WRONG_BITS: u32 = 0x4640_E6B7;
/// A variable with more elements than this is left alone, since a large initializer is slow to compile.
const LONGEST_ARRAY: u32 = 256;

/// A comparison of the operand at a position with the constant that has these bits.
type Test = (usize, Op, u32);

/// When the result of an instruction is undefined: if all the tests of any one row hold.
fn undefined_when(opcode: Op, extended: Option<Gl>) -> &'static [&'static [Test]] {
    const ONE: u32 = 1f32.to_bits();
    const MINUS_ONE: u32 = (-1f32).to_bits();
    const I32_START: u32 = (i32::MIN as f32).to_bits();
    const I32_END: u32 = (-(i32::MIN as f32)).to_bits();
    const U32_END: u32 = (u32::MAX as f32).to_bits();
    match (opcode, extended) {
        (Op::UDiv | Op::UMod, _) => &[&[(1, Op::IEqual, 0)]],
        (Op::SDiv, _) => &[&[(1, Op::IEqual, 0)], &[(0, Op::IEqual, 1 << 31), (1, Op::IEqual, !0)]],
        (Op::SRem | Op::SMod, _) => &[&[(0, Op::SLessThan, 0)], &[(1, Op::SLessThan, 1)]],
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => {
            &[&[(1, Op::UGreaterThanEqual, 32)]]
        }
        (Op::ConvertFToS, _) => {
            &[&[(0, Op::FUnordLessThan, I32_START)], &[(0, Op::FOrdGreaterThanEqual, I32_END)]]
        }
        (Op::ConvertFToU, _) => {
            &[&[(0, Op::FUnordLessThanEqual, MINUS_ONE)], &[(0, Op::FOrdGreaterThanEqual, U32_END)]]
        }
        (_, Some(Gl::Pow)) => {
            &[&[(0, Op::FOrdLessThan, 0)], &[(0, Op::FOrdEqual, 0), (1, Op::FOrdLessThanEqual, 0)]]
        }
        (_, Some(Gl::Atan2)) => &[&[(0, Op::FOrdEqual, 0), (1, Op::FOrdEqual, 0)]],
        // Nothing is both less than 1 and at least 1, but a NaN passes both unordered tests.
        (_, Some(Gl::FMin | Gl::FMax)) => &[
            &[(0, Op::FUnordLessThan, ONE), (0, Op::FUnordGreaterThanEqual, ONE)],
            &[(1, Op::FUnordLessThan, ONE), (1, Op::FUnordGreaterThanEqual, ONE)],
        ],
        _ => &[],
    }
}

/// The same module, with wrong numbers for undefined results, undefined values and the contents of new variables.
pub(crate) fn spoil(words: &[u32]) -> Vec<u32> {
    let mut module = dr::load_words(words).expect("a valid module");
    let types = module.all_inst_iter().filter_map(|each| each.result_id.zip(each.result_type)).collect();
    let header = module.header.as_mut().expect("a header");
    let mut spoiler = Spoiler { next_id: header.bound, types, globals: Vec::new(), code: Vec::new() };
    let imports_glsl = |import: &&Instruction| import.operands[0].unwrap_literal_string() == "GLSL.std.450";
    let glsl = module.ext_inst_imports.iter().find(imports_glsl).and_then(|import| import.result_id);

    for global in std::mem::take(&mut module.types_global_values) {
        let global = spoiler.with_wrong_start(global);
        spoiler.globals.push(global);
    }
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for instruction in std::mem::take(&mut block.instructions) {
            spoiler.guard(instruction, glsl);
        }
        block.instructions = std::mem::take(&mut spoiler.code);
    }
    (header.bound, module.types_global_values) = (spoiler.next_id, spoiler.globals);
    module.assemble()
}

struct Spoiler {
    next_id: u32,
    /// The type of each value.
    types: HashMap<u32, u32>,
    globals: Vec<Instruction>,
    /// The block that is being rewritten.
    code: Vec<Instruction>,
}

impl Spoiler {
    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn global(&self, id: u32) -> Instruction {
        self.globals.iter().find(|global| global.result_id == Some(id)).expect("a declaration").clone()
    }

    /// The type or the constant with these operands, which is declared if it is new.
    fn declare(&mut self, opcode: Op, ty: Option<u32>, operands: Vec<Operand>) -> u32 {
        let is_it = |global: &&Instruction| {
            global.class.opcode == opcode && global.result_type == ty && global.operands == operands
        };
        self.globals.iter().find(is_it).and_then(|global| global.result_id).unwrap_or_else(|| {
            let id = self.new_id();
            self.globals.push(Instruction::new(opcode, ty, Some(id), operands));
            id
        })
    }

    fn emit(&mut self, opcode: Op, ty: u32, operands: [u32; 2]) -> u32 {
        let id = self.new_id();
        self.code.push(Instruction::new(opcode, Some(ty), Some(id), operands.map(Operand::IdRef).into()));
        id
    }

    /// The constant of type `ty` whose every number has `bits`, if it is made of numbers and is not too long.
    fn splat(&mut self, ty: u32, bits: u32) -> Option<u32> {
        let Instruction { class, operands, .. } = self.global(ty);
        let count = match class.opcode {
            Op::TypeInt | Op::TypeFloat => {
                return Some(self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(bits)]));
            }
            Op::TypeVector => operands[1].unwrap_literal_bit32(),
            Op::TypeArray => self.global(operands[1].unwrap_id_ref()).operands[0].unwrap_literal_bit32(),
            _ => return None,
        };
        let part = self.splat(operands[0].unwrap_id_ref(), bits).filter(|_| count <= LONGEST_ARRAY)?;
        Some(self.declare(Op::ConstantComposite, Some(ty), vec![Operand::IdRef(part); count as usize]))
    }

    /// The type of the comparisons of a `ty`.
    fn truth(&mut self, ty: u32) -> u32 {
        let scalar = self.declare(Op::TypeBool, None, Vec::new());
        match self.global(ty).operands[..] {
            [Operand::IdRef(_), ref lanes] => {
                self.declare(Op::TypeVector, None, vec![Operand::IdRef(scalar), lanes.clone()])
            }
            _ => scalar,
        }
    }

    /// Gives wrong numbers to an undefined value, or to a variable that has no initializer.
    fn with_wrong_start(&mut self, mut instruction: Instruction) -> Instruction {
        use StorageClass::{Function, Private};
        match (instruction.class.opcode, instruction.result_type, &instruction.operands[..]) {
            (Op::Undef, Some(ty), _) => match self.splat(ty, WRONG_BITS) {
                Some(wrong) => Instruction { result_id: instruction.result_id, ..self.global(wrong) },
                None => instruction,
            },
            (Op::Variable, Some(pointer), [Operand::StorageClass(Function | Private)]) => {
                let pointee = self.global(pointer).operands[1].unwrap_id_ref();
                instruction.operands.extend(self.splat(pointee, WRONG_BITS).map(Operand::IdRef));
                instruction
            }
            _ => instruction,
        }
    }

    /// Emits `instruction`, and after it what replaces its result where that is undefined.
    fn guard(&mut self, mut instruction: Instruction, glsl: Option<u32>) {
        let (extended, operands) = match &instruction.operands[..] {
            [Operand::IdRef(set), Operand::LiteralExtInstInteger(number), rest @ ..]
                if Some(*set) == glsl =>
            {
                (Gl::from_u32(*number), rest.to_vec())
            }
            all => (None, all.to_vec()),
        };
        let cases = undefined_when(instruction.class.opcode, extended);
        let (Some(result), Some(ty), false) =
            (instruction.result_id, instruction.result_type, cases.is_empty())
        else {
            let is_variable = instruction.class.opcode == Op::Variable;
            let instruction = if is_variable { self.with_wrong_start(instruction) } else { instruction };
            return self.code.push(instruction);
        };
        let natural = self.new_id();
        instruction.result_id = Some(natural);
        self.code.push(instruction);

        let truth = self.truth(ty);
        let holds = cases.iter().map(|case| self.all_hold(case, &operands, truth)).collect::<Vec<_>>();
        let is_undefined = self.combine(Op::LogicalOr, truth, holds);
        let wrong = self.splat(ty, WRONG_BITS).expect("a number");
        let choice = [is_undefined, wrong, natural].map(Operand::IdRef);
        self.code.push(Instruction::new(Op::Select, Some(ty), Some(result), choice.into()));
    }

    fn all_hold(&mut self, tests: &[Test], operands: &[Operand], truth: u32) -> u32 {
        let compare = |&(position, comparison, bits): &Test| {
            let operand = operands[position].unwrap_id_ref();
            let bound = self.splat(self.types[&operand], bits).expect("a number");
            self.emit(comparison, truth, [operand, bound])
        };
        let outcomes = tests.iter().map(compare).collect();
        self.combine(Op::LogicalAnd, truth, outcomes)
    }

    fn combine(&mut self, opcode: Op, truth: u32, parts: Vec<u32>) -> u32 {
        parts.into_iter().reduce(|a, b| self.emit(opcode, truth, [a, b])).expect("at least one test")
    }
}
