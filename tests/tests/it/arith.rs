//! `arith`, `index`, `complex` and `ub`.
