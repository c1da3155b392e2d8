//! The SSA IR of spvlower: storage, op declarations, MLIR text and the verifier.
