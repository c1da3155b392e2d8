//! The one op of the `bufferization` dialect that is left in programs on memrefs, where buffers are freed.

use spvlower_ir::{Dialect, op};

use crate::rules::ANY_MEMREF;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("bufferization", &[CloneOp::DEF]).partial();

op! {
    /// A memref with the elements of `input`: a copy, or the same memory, since to write either afterwards is
    /// undefined.
    pub CloneOp = "bufferization.clone" {
        operands: [input: One(ANY_MEMREF)],
        results: [output: One(ANY_MEMREF)],
        traits: [READS],
        effects: [input: READ],
        format: "$input attr-dict `:` type($input) `to` type($output)",
    }
}
