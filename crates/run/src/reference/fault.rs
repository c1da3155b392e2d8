//! Why a run stops, before it is given a place.

use spvlower::ir::Op;
use spvlower::{Error, Module};

use crate::DeviceError;

/// What went wrong at the op that is running. It is one word, so that results fit in registers.
#[derive(Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    /// It follows the name of the op.
    message: String,
    /// Another op that had a part in it, and what that part was.
    related: Option<(Op, &'static str)>,
}

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), related: None }))
    }

    pub fn with_related(mut self, op: Option<Op>, part: &'static str) -> Self {
        self.0.related = op.map(|op| (op, part));
        self
    }

    /// The error at `op`. `suffix` ends its message.
    pub fn at(self, m: &Module, op: Op, suffix: &str) -> Error {
        let error = m.error(op, format_args!("{}{suffix}", self.0.message));
        match self.0.related {
            Some((other, part)) => error.note(format!("{part} {}", place_of(m, other))),
            None => error,
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl From<DeviceError> for Fault {
    fn from(error: DeviceError) -> Self {
        Self::new(format!("failed: {error}"))
    }
}

/// Names an op for a note, as in `'memref.dealloc' at kernel.mlir:7:5`.
pub(crate) fn place_of(m: &Module, op: Op) -> String {
    match m.line_info(m.loc(op)) {
        Some((file, line, column)) => format!("'{}' at {file}:{line}:{column}", m.op_name(op)),
        None => format!("'{}'", m.op_name(op)),
    }
}
