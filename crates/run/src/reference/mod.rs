//! The reference: an interpreter of the source dialects, for host code and kernels alike.
//!
//! [`translate`] turns functions into [`code`] for a register machine that knows only scalars, and the [`machine`]
//! runs that. Ops take their meaning from `spvlower::dialects::eval`. Nothing here comes from the lowering, since it is
//! here to judge it.

pub(crate) mod code;
mod complex;
mod constant;
pub(crate) mod domain;
pub(crate) mod fault;
pub(crate) mod floats;
pub(crate) mod machine;
pub(crate) mod memory;
pub(crate) mod print;
pub(crate) mod translate;
pub(crate) mod types;
pub(crate) mod view;
