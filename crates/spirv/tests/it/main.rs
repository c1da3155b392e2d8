//! Tests of the SPIR-V dialect, its writer and its reader.

mod dialect;
