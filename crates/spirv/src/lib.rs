//! The SPIR-V dialect of spvlower, with its targets and its binary reader and writer.
//!
//! Every instruction of SPIR-V is an op. [`op`], [`gl`] and [`cl`] give its definition, and [`instruction`] builds it;
//! those that shape a module have typed views in [`ops`], and the types have theirs in [`types`].

mod attrs;
mod decoration;
mod enums;
mod grammar;
mod instruction;
mod items;
pub mod ops;
mod passes;
mod read;
mod requirements;
mod syntax;
mod target;
pub mod types;
mod write;

pub use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, CooperativeMatrixLayout, CooperativeMatrixOperands,
    CooperativeMatrixUse, Decoration, Dim, ExecutionMode, ExecutionModel, FPFastMathMode, FPRoundingMode,
    FunctionControl, GlslStd450Op as Gl, GroupOperation, ImageFormat, ImageOperands, LinkageType,
    LoopControl, MemoryAccess, MemoryModel, MemorySemantics, Op as Opcode, OpenclStd100Op as Cl,
    PackedVectorFormat, Scope, SelectionControl, StorageClass,
};
use spvlower_ir::Dialect;

pub use attrs::{EntryPointAbi, InterfaceVarAbi, Vce};
pub use decoration::decorated;
pub use enums::Case;
pub use instruction::{Operand, cl, cl_of, gl, gl_of, instruction, op, opcode_of};
pub use passes::{LowerAbi, UpdateVce, Usages};
#[doc(hidden)] // For the command.
pub use read::Listing;
pub use read::{ReadOptions, deserialize, deserialize_with, deserialize_words};
#[doc(hidden)] // For the reflection.
pub use target::names;
pub use target::{ClientApi, Limits, Target, TargetError, Version};
#[doc(hidden)] // For the pipeline of the crate `spvlower`.
pub use write::PartWriter;
pub use write::{GENERATOR, WriteOptions, serialize, serialize_with};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("spirv", ops::OTHERS)
    .with_op_finder(instruction::find)
    .with_types(types::ALL)
    .with_attrs(attrs::ALL)
    .with_enums(enums::ALL);
