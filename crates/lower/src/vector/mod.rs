//! The patterns for `vector`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
