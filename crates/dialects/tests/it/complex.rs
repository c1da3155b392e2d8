//! The `complex` dialect.
