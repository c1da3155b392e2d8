//! The few ops of `tensor` and `bufferization` that are declared.

use crate::*;

fn function(body: &str) -> String {
    format!("func.func @f(%t: tensor<2x?xi8>, %m: memref<4xi8>, %i: index) {{\n{body}\nreturn }}")
}

#[test]
fn they_round_trip() {
    let printed = round_trip(&function(
        r#"%0 = tensor.extract %t[%i, %i] : tensor<2x?xi8>
        %1 = bufferization.clone %m : memref<4xi8> to memref<?xi8>
        "test.use"(%0) : (i8) -> ()"#,
    ));
    assert!(printed.contains("tensor.extract %arg0[%arg2, %arg2] : tensor<2x?xi8>"), "{printed}");
    assert!(printed.contains("bufferization.clone %arg1 : memref<4xi8> to memref<?xi8>"), "{printed}");
}

#[test]
fn their_operands_are_checked() {
    refused(&function("tensor.extract %t[%i] : tensor<2x?xi8>"), "has 1 indices, but needs 2");
    refused(&function("tensor.extract %m[%i] : memref<4xi8>"), "a ranked tensor");
    refused(&function("bufferization.clone %t : tensor<2x?xi8> to memref<4xi8>"), "a memref");
}

#[test]
fn the_rest_of_their_dialects_count_as_unregistered() {
    let text = r#"%0 = "tensor.empty"() {a = #bufferization.other<1>} : () -> tensor<2xi8>"#;
    assert!(round_trip(text).contains(text));
    assert!(registry().parse("test.mlir", text).is_err());
    refused(r#""memref.empty"() : () -> ()"#, "unknown op");
}
