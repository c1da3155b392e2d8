//! The patterns for `ub`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
