//! The patterns for `func`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
