//! The `gpu` dialect.
