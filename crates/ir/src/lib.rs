//! The SSA IR of spvlower: storage, op declarations, MLIR text and the verifier.
//!
//! A [`Module`] owns every op, block, value, type and attribute; the rest of the program holds 4-byte ids.
//! Dialects are open: [`op!`] declares an op once, and its syntax, checks, builder and accessors follow.

mod affine;
mod attrs;
mod builder;
pub mod builtin;
mod cfg;
mod clone;
mod compilation;
pub mod def;
mod dominance;
mod dominators;
mod edit;
mod error;
mod float;
mod graph;
mod id;
mod intern;
mod kept;
mod location;
mod memo;
mod module;
mod packed;
#[doc(hidden)] // For the pipeline, and the reader of binaries.
pub mod parts;
mod reach;
mod registry;
mod state;
mod symbols;
mod tables;
pub mod text;
mod types;
mod undecoded;
mod unknown;
mod verify;

pub use affine::{AffineMap, AffineNode, AffineOp};
pub use attrs::{AttrKind, NamedAttr, Params, sign_extend, zero_extend};
pub use builder::{Builder, Cursor};
pub use cfg::Cfg;
pub use clone::Mapping;
pub use def::{OpDef, OpView, Traits};
pub use dominance::Dominance;
pub use error::{Diagnostic, DiagnosticKind, Error, Location, Result, Severity};
pub use float::{FloatFormat, FloatKind, NonFinite};
pub use graph::{Use, ValueDef};
pub use id::{Attr, Attrs, Block, Name, Op, Region, Type, Value, ValueIter, ValueRange};
pub use location::{Loc, LocKind};
pub use module::Module;
pub use registry::{Dialect, Registry};
pub use state::OpState;
pub use symbols::{SYMBOL_NAME, SymbolTable};
#[doc(hidden)] // For the other crates of spvlower.
pub use tables::{Extent, SideTable, reserve};
pub use types::{DYNAMIC, Ints, Signedness, TypeKind, Types};
pub use undecoded::Undecoded;
pub use verify::{Verdict, Verifier};

/// A short list of values, kept inline.
pub type Values = smallvec::SmallVec<[Value; 4]>;
