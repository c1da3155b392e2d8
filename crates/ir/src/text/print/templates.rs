//! Writes an op by filling in the text of an earlier one that differed only in which values it used.

use smallvec::SmallVec;

use super::Printer;
use crate::memo::{Key, Memo};
use crate::*;

/// The text of an op without its operands.
#[derive(Clone, Default)]
pub(super) struct Template {
    text: String,
    /// Where in the text an operand goes, and which.
    gaps: SmallVec<[(u32, u32); 4]>,
}

type Mentions = SmallVec<[(Value, std::ops::Range<usize>); 4]>;

#[derive(Default)]
pub(super) struct Templates {
    pub memo: Option<Memo<Template>>,
    /// While an op is written to become a template: each value that it has named, and where.
    pub named: Option<Mentions>,
}

impl Printer<'_> {
    /// Writes what follows the results of `op`, for which `key` stands.
    #[inline]
    pub(super) fn by_template(&mut self, op: Op, key: Key) {
        let Some(mut memo) = self.templates.memo.take() else { return self.spell(op) };
        match memo.slot(key) {
            (Some(own), template) if *own == key => {
                let mut written = 0;
                for &(at, operand) in &template.gaps {
                    self.text(&template.text[written..at as usize]);
                    self.value(self.m.operands(op)[operand as usize]);
                    written = at as usize;
                }
                self.text(&template.text[written..]);
            }
            (own, template) => *own = self.record(op, template).map(|()| key),
        }
        self.templates.memo = Some(memo);
    }

    /// Writes `op`, and makes its template unless it names a value that is not just one of its operands.
    fn record(&mut self, op: Op, template: &mut Template) -> Option<()> {
        let mut copied = self.out.len();
        self.templates.named = Some(SmallVec::new());
        self.spell(op);
        template.text.clear();
        template.gaps.clear();
        for (value, range) in self.templates.named.take()? {
            let mut positions = (0..).zip(self.m.operands(op)).filter(|operand| *operand.1 == value);
            let (position, _) = positions.next().filter(|_| positions.next().is_none())?;
            template.text.push_str(&self.out[copied..range.start]);
            template.gaps.push((template.text.len() as u32, position));
            copied = range.end;
        }
        template.text.push_str(&self.out[copied..]);
        Some(())
    }
}
