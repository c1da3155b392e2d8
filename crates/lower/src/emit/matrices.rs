//! The type of a cooperative matrix.

use spvlower_dialects::gpu::{MmaMatrix, MmaOperand};
use spvlower_ir::{Module, Type};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::types::CooperativeMatrix;
use spvlower_spirv::{Capability, CooperativeMatrixUse, Scope};

use crate::profile::{Element, Profile};

/// The type that stands for `matrix`. Its elements cannot be emulated, as the device decides who holds which.
pub(super) fn convert_type(m: &mut Module, profile: &Profile, matrix: MmaMatrix) -> Result<Type, NoMatch> {
    profile.require("a matrix", Capability::CooperativeMatrixKHR)?;
    let element = profile.element(m, matrix.element)?;
    if element == Element::BOOL || !profile.is_native(element) {
        let element = m.show_type(matrix.element);
        return Err(format!("a matrix of {element} needs a target that computes in {element}").into());
    }
    let usage = match matrix.operand {
        MmaOperand::A => CooperativeMatrixUse::MatrixAKHR,
        MmaOperand::B => CooperativeMatrixUse::MatrixBKHR,
        MmaOperand::C => CooperativeMatrixUse::MatrixAccumulatorKHR,
    };
    let (element, MmaMatrix { rows, columns, .. }) = (profile.value_type(element.into()), matrix);

    Ok(CooperativeMatrix { element, rows, columns, scope: Scope::Subgroup, usage }.intern(m))
}
