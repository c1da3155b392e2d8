//! Links the command so that it starts sooner, which is most of compiling a small kernel.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|own| own == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // The unwinder is then not one more library to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        // Linux maps a file 64 KiB around each fault, and does so fastest where those lie as they do in the file.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,max-page-size=65536");
    }
}
