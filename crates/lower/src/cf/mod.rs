//! The patterns for `cf`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
