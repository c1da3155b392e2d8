//! `func`, `scf`, `cf` and the kernel interface.
