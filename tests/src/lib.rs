//! Runs the modules that spvlower makes on real drivers.
