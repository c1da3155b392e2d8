//! The source dialects of spvlower: arith, math, memref, scf, gpu, vector and the rest.
