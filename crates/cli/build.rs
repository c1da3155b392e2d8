//! Links the command so that it starts sooner, which is most of compiling a small kernel.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=order.ld");
    println!("cargo::rustc-check-cfg=cfg(has_link_order)");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ENV") != "gnu" {
        return;
    }
    // The unwinder is then not one more library to load.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    // There is less to map if the functions that a compilation runs lie together. Not every linker reads such a script.
    let order = format!("-T{}", Path::new(&variable("CARGO_MANIFEST_DIR")).join("order.ld").display());
    let has_order = variable("PROFILE") == "release" && linker_takes(&order);
    if has_order {
        println!("cargo::rustc-link-arg-bins={order}");
        println!("cargo::rustc-cfg=has_link_order");
    }
    // Linux maps a huge page or 64 KiB for each fault, and does so fastest where those lie as they do in the file.
    let alignment = if has_order { 2 << 20 } else { 64 << 10 };
    println!("cargo::rustc-link-arg-bins=-Wl,-z,max-page-size={alignment}");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Whether this very file links with `argument`, by the linker and the flags that the command will get.
fn linker_takes(argument: &str) -> bool {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "build.rs",
        "--edition=2024",
        "--target",
        &variable("TARGET"),
        "--out-dir",
        &variable("OUT_DIR"),
    ]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}")).stderr(Stdio::null());
    rustc.status().is_ok_and(|status| status.success())
}
