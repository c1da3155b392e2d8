//! Making ops at a place in a module.

use std::ops::{Deref, DerefMut};

use crate::*;

/// A place between ops. It stays valid as ops are inserted there, each after the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    /// Just before an op.
    Before(Op),
    /// After everything in a block.
    End(Block),
}

impl Cursor {
    /// Before everything that is now in `block`.
    pub fn start(m: &Module, block: Block) -> Self {
        m.first_op(block).map_or(Self::End(block), Self::Before)
    }

    /// Just after `op`.
    pub fn after(m: &Module, op: Op) -> Self {
        match (m.next_op(op), m.parent_block(op)) {
            (None, Some(block)) => Self::End(block),
            (next, _) => Self::Before(next.unwrap_or(op)),
        }
    }

    /// The block that the cursor is in.
    pub fn block(self, m: &Module) -> Option<Block> {
        match self {
            Self::Before(op) => m.parent_block(op),
            Self::End(block) => Some(block),
        }
    }

    /// The op just before the cursor.
    pub fn previous(self, m: &Module) -> Option<Op> {
        match self {
            Self::Before(op) => m.prev_op(op),
            Self::End(block) => m.last_op(block),
        }
    }
}

/// A module with a cursor and a location for new ops. The typed views' `build` functions take one.
#[derive(Debug)]
pub struct Builder<'m> {
    module: &'m mut Module,
    /// Where the next op goes.
    pub cursor: Cursor,
    /// The location that the next op gets.
    pub location: Loc,
}

impl<'m> Builder<'m> {
    /// Builds at `cursor`.
    #[inline]
    pub fn new(module: &'m mut Module, cursor: Cursor, location: Loc) -> Self {
        Self { module, cursor, location }
    }

    /// Builds just before `op`, with its location.
    pub fn before(module: &'m mut Module, op: Op) -> Self {
        let location = module.loc(op);
        Self::new(module, Cursor::Before(op), location)
    }

    /// A builder for the end of `block`, with this one's location.
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        Builder::new(self.module, Cursor::End(block), self.location)
    }

    /// Gives the next ops a place in the front end's own source, for errors and debug information.
    pub fn set_location(&mut self, file: &str, line: u32, column: u32) {
        let file = self.module.name(file);
        self.location = self.module.file_loc(Loc::UNKNOWN, file, line, column);
    }

    /// Makes an op with no regions or successors.
    #[inline(always)]
    pub fn op(&mut self, def: &'static OpDef, operands: &[Value], result_types: &[Type], attrs: Attrs) -> Op {
        self.module.create_op_at(Some(self.cursor), def, self.location, operands, result_types, attrs)
    }

    /// Makes the op that `state` describes. A result type that cannot be inferred is left for the verifier
    /// to report.
    pub fn finish(&mut self, mut state: OpState) -> Op {
        state.infer_results(self.module);
        let op = state.create(self.module, self.location);
        self.module.attach(op, self.cursor);
        op
    }
}

impl Module {
    /// A builder for the end of the root's body.
    pub fn builder(&mut self) -> Builder<'_> {
        let cursor = self.body(self.root()).map_or(Cursor::Before(self.root()), Cursor::End);
        Builder::new(self, cursor, Loc::UNKNOWN)
    }
}

impl Deref for Builder<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}
