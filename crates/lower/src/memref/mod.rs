//! The patterns for `memref`.

use crate::Patterns;

pub(crate) fn populate(_: &mut Patterns) {}
