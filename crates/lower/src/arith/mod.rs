//! The patterns for `arith`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
