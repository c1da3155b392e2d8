//! The SPIR-V dialect of spvlower, with its binary reader and writer.
