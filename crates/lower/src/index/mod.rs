//! The patterns for `index`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
