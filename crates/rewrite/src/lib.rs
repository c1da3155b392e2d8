//! Pattern rewriting, dialect conversion and the pass manager of spvlower.
