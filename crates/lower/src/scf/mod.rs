//! The patterns for `scf`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
