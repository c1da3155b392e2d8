//! Binaries that are read and written back.
