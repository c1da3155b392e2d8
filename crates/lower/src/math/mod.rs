//! The patterns for `math`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
