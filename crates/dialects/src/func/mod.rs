//! The `func` dialect.

use spvlower_ir::Dialect;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("func", &[]);
