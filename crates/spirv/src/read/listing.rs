//! Turns a large binary into text a few functions at a time, on several threads.
//!
//! Each thread reads all that stands outside functions. Then it takes one part after another: it reads the bodies,
//! verifies and prints them, and forgets them. So the ops stay in the cache, and most of a module's memory is never needed.

use std::io::Write;
use std::num::NonZero;

use spvlower_ir::parts::{Progress, Relay};
use spvlower_ir::text::PrintOptions;
use spvlower_ir::{Op, TypeKind};

use super::binary::Binary;
use super::{Prototype, ReadOptions, Reader};

/// The ops of so many words fit a core's cache.
const PART_WORDS: usize = 1 << 15;
/// Each part has a cost that grows with the module's globals, so it has at least this many words for each.
const WORDS_PER_GLOBAL: usize = 10;

/// How to write the text of a binary in parts.
#[derive(Clone, Copy, Debug)]
pub struct Listing {
    /// The result is always verified.
    pub reading: ReadOptions,
    /// How to print.
    pub printing: PrintOptions,
    /// How many threads to use, the caller's among them.
    pub threads: NonZero<usize>,
    /// For tests: the least size of a part, in words.
    pub part_size: Option<usize>,
}

/// Consecutive ops of the module's body, and the functions among them.
#[derive(Clone, Copy)]
struct Part<'a, 'b> {
    ops: &'a [Op],
    functions: &'a [Prototype<'b>],
}

impl Listing {
    /// A smaller binary has too few parts to gain by them.
    pub const LEAST_BYTES: usize = 4 * PART_WORDS * size_of::<u32>();

    /// Writes the text of what [`deserialize_with`](super::deserialize_with) gives. On any problem, and where parts would
    /// not pay or might give other text, it gives up. The caller must then drop what was written, and read the whole.
    pub fn write(&self, file: &str, bytes: &[u8], out: &mut (dyn Write + Send)) -> Option<()> {
        let binary = Binary::new(file, bytes).ok()?;
        let work = |relay: &_| self.take_parts(&binary, relay);
        Relay::run(out, self.threads, self.reading.nesting_limit, work).map(drop)
    }

    fn take_parts(&self, binary: &Binary<'_>, relay: &Relay<&mut (dyn Write + Send)>) -> Option<()> {
        let mut reader = Reader::new(binary, self.reading);
        let outline = reader.outline().ok()?;
        let functions = reader.prototypes(&outline).ok()?;
        // Whether such a constant is declared depends on all the functions.
        if reader.ids.has_inline() {
            return None;
        }
        reader.entry_points(&outline.entry_points).ok()?;
        let ops: Vec<Op> = reader.m.ops(reader.top).collect();
        let size = self.part_size.unwrap_or(PART_WORDS.max(WORDS_PER_GLOBAL * outline.globals.len()));
        let parts = cut(Part { ops: &ops, functions: &functions }, size);
        if parts.len() == 1 {
            return None;
        }

        let (checkpoint, types) = (reader.m.checkpoint(), reader.m.type_bound());
        let (mut text, mut verified) = (Vec::new(), Progress::default());
        while let Some((part, leg)) = relay.take(&parts) {
            part.functions.iter().try_for_each(|&function| reader.function(function)).ok()?;
            let m = &mut reader.m;
            // The aliases of types stand at the top, where the first part may have written them by now.
            if m.all_types().skip(types).any(|ty| matches!(m.type_kind(ty), TypeKind::Dialect(..))) {
                return None;
            }
            m.verify_part(part.ops, &mut verified).ok()?;
            m.part_to_text(part.ops, self.printing, &mut text);
            m.forget_bodies(part.ops, checkpoint);
            leg.finish(|out| out.write_all(&text).ok().map(|()| out))?;
        }
        Some(())
    }
}

/// Cuts `rest` before each function that starts `size` words or more after the first of its part.
fn cut<'a, 'b>(mut rest: Part<'a, 'b>, size: usize) -> Vec<Part<'a, 'b>> {
    let mut parts = Vec::new();
    loop {
        let end = rest.functions.first().map_or(0, |first| first.head.at + size);
        let (functions, later) =
            rest.functions.split_at(rest.functions.partition_point(|each| each.head.at < end));
        let border = later.first().and_then(|next| rest.ops.iter().position(|&op| op == next.function.op()));
        let Some((ops, later_ops)) = border.filter(|_| !functions.is_empty()).map(|at| rest.ops.split_at(at))
        else {
            parts.push(rest);
            return parts;
        };
        parts.push(Part { ops, functions });
        rest = Part { ops: later_ops, functions: later };
    }
}
