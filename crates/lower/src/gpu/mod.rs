//! The patterns for `gpu`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
