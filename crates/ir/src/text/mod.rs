//! MLIR's text, read and written. [`Parser`] and [`Printer`] are what hand-written syntax works with.

mod format;
mod parse;
mod print;

pub(crate) use format::Format;
pub(crate) use parse::read_list;
pub use parse::{Argument, ParseOptions, Parser};
pub use print::{PrintOptions, Printer};

/// The attributes in which a function-like op keeps its signature.
pub mod signature {
    /// Its function type.
    pub const TYPE: &str = "function_type";
    /// An array with a dictionary for each argument.
    pub const ARG_ATTRS: &str = "arg_attrs";
    /// An array with a dictionary for each result.
    pub const RESULT_ATTRS: &str = "res_attrs";
}

/// The indentation of the line on which `before` ends.
fn margin(before: &str) -> usize {
    let line_start = memchr::memrchr2(b'\n', b'\r', before.as_bytes()).map_or(0, |at| at + 1);
    before[line_start..].len() - before[line_start..].trim_ascii_start().len()
}

fn starts_identifier(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

#[inline]
fn continues_identifier(byte: u8) -> bool {
    const TABLE: [bool; 256] = alphanumeric_or(b"_$.");
    TABLE[usize::from(byte)]
}

/// Whether `byte` may be part of the name after a `%`, `^`, `#` or `!`.
#[inline]
fn continues_name(byte: u8) -> bool {
    const TABLE: [bool; 256] = alphanumeric_or(b"_$.-");
    TABLE[usize::from(byte)]
}

const fn alphanumeric_or(mut others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    while let [other, rest @ ..] = others {
        (table[*other as usize], others) = (true, rest);
    }
    table
}
