//! The patterns for `complex`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
