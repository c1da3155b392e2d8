//! The ops that shape a module: symbols, constants and control flow. Each has a typed view.
//!
//! Every other instruction is an op too, which [`op`](crate::op), [`gl`](crate::gl) and [`cl`](crate::cl) give.

mod constants;
mod control;
mod symbols;

use spvlower_ir::OpDef;

pub use constants::*;
pub use control::*;
pub use symbols::*;

use crate::Opcode;

/// The ops here that stand for one instruction, and share its name.
pub(crate) static TYPED: &[(Opcode, &OpDef)] = &[
    (Opcode::Branch, Branch::DEF),
    (Opcode::BranchConditional, BranchConditional::DEF),
    (Opcode::Constant, Constant::DEF),
    (Opcode::ConstantCompositeReplicateEXT, ConstantReplicate::DEF),
    (Opcode::EntryPoint, EntryPoint::DEF),
    (Opcode::ExecutionMode, ExecutionMode::DEF),
    (Opcode::Function, Func::DEF),
    (Opcode::FunctionCall, FunctionCall::DEF),
    (Opcode::Label, Label::DEF),
    (Opcode::LoopMerge, LoopMerge::DEF),
    (Opcode::Return, Return::DEF),
    (Opcode::ReturnValue, ReturnValue::DEF),
    (Opcode::SelectionMerge, SelectionMerge::DEF),
    (Opcode::SpecConstant, SpecConstant::DEF),
    (Opcode::SpecConstantComposite, SpecConstantComposite::DEF),
    (Opcode::SpecConstantCompositeReplicateEXT, SpecConstantReplicate::DEF),
    (Opcode::Switch, Switch::DEF),
    (Opcode::Undef, Undef::DEF),
    (Opcode::Unreachable, Unreachable::DEF),
    (Opcode::Variable, Variable::DEF),
];

/// The ops here that have a name of their own.
pub(crate) static OTHERS: &[&OpDef] = &[
    AddressOf::DEF,
    Declare::DEF,
    Decorate::DEF,
    Func::DEF,
    GlobalVariable::DEF,
    IdOf::DEF,
    Loop::DEF,
    Merge::DEF,
    ModuleOp::DEF,
    ReferenceOf::DEF,
    Selection::DEF,
    SpecConstantOperation::DEF,
    Yield::DEF,
];
