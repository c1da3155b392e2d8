//! The syntax, checks and folders of `complex`.

use crate::arith::{VALUES, folded, prints_as_written};
use crate::refused;

#[test]
fn ops_are_printed_as_written() {
    prints_as_written(&[
        "complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>",
        "complex.create %x, %x : complex<f32>",
        "complex.div %z, %z fastmath<fast> : complex<f32>",
        "complex.abs %z : complex<f32>",
        "complex.neq %z, %z : complex<f32>",
        "complex.powi %z, %a : complex<f32>, i32",
        "complex.bitcast %z : complex<f32> to i64",
    ]);
}

#[test]
fn ill_typed_ops_are_refused() {
    for (line, message) in [
        ("complex.constant [1.0, 2.0] : complex<f32>", "two floats"),
        ("complex.create %h, %h : complex<f32>", "from parts of type f16"),
        ("complex.bitcast %z : complex<f32> to i32", "same width"),
    ] {
        refused(&format!("{VALUES}{line}"), message);
    }
}

#[test]
fn parts_fold() {
    let made = "%y = arith.negf %x : f32  %k = complex.create %y, %x : complex<f32>";
    assert_eq!(folded(&format!("{made}  complex.im %k : complex<f32>")).as_deref(), Some("x"));
    let parts = "%re = complex.re %z : complex<f32>  %im = complex.im %z : complex<f32>";
    assert_eq!(folded(&format!("{parts}  complex.create %re, %im : complex<f32>")).as_deref(), Some("z"));
    assert_eq!(folded(&format!("{parts}  complex.create %im, %re : complex<f32>")), None);
}
