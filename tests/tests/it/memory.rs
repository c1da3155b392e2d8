//! `memref`.
