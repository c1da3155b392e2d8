//! `vector` and `affine`.
