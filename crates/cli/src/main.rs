//! The `spvlower` command line.

fn main() {}
