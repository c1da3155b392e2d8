//! Writes the share of a module's text that belongs to some of the ops in its root.

use super::{PrintOptions, Printer};
use crate::*;

impl Module {
    /// Puts in `text` the lines of `ops`, which follow each other in the root's only block and have no results. The first op
    /// there brings all that stands before it, and the last all that follows, so the texts of all parts make that of the whole.
    #[doc(hidden)] // For the reader of binaries.
    pub fn part_to_text(&self, ops: &[Op], options: PrintOptions, text: &mut Vec<u8>) {
        text.clear();
        let mut p = Printer { out: std::mem::take(text), part: Some(ops), ..Printer::new(self, options) };
        p.operation(self.root());
        p.out.truncate(p.part_end.unwrap_or(usize::MAX));
        *text = p.out;
    }
}

impl Printer<'_> {
    /// Writes `ops` in place of all those of the root.
    #[cold]
    pub(super) fn part(&mut self, ops: &[Op]) {
        let m = self.m;
        if ops.first().is_some_and(|&first| m.prev_op(first).is_some()) {
            self.out.clear();
        }
        for &op in ops {
            self.newline();
            self.op(op);
        }
        self.part_end = ops.last().and_then(|&last| m.next_op(last)).map(|_| self.out.len());
    }
}
