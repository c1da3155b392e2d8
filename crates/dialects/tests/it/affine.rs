//! The `affine` dialect.

use crate::{refused, round_trip};

fn function(body: &str) -> String {
    format!("func.func @f(%m: memref<?x8xf32>, %i: index, %n: index, %x: f32) {{\n{body}\nreturn\n}}")
}

#[test]
fn round_trips() {
    for (body, printed) in [
        ("%a = affine.apply affine_map<(i)[n] -> (i floordiv 4 + n)>(%i)[%n] {x.y}", "(%arg1)[%arg2] {x.y}"),
        ("%a = affine.min affine_map<(i) -> (i, 4)>(%i)", "(%arg1)\n"),
        ("%a = affine.max affine_map<()[n] -> (n, 4)>()[%n]", "()[%arg2]"),
        (
            "%a = affine.load %m[%i + 1, symbol(%n) mod 8] : memref<?x8xf32>",
            "%arg0[%arg1 + 1, symbol(%arg2) mod 8] :",
        ),
        ("affine.store %x, %m[%i, 0] : memref<?x8xf32>", "%arg3, %arg0[%arg1, 0] :"),
        (
            "%v = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xf32>
             affine.vector_store %v, %m[%i, 4] : memref<?x8xf32>, vector<4xf32>",
            "%arg0[%arg1, 4] : memref<?x8xf32>, vector<4xf32>",
        ),
        ("affine.prefetch %m[%i, 0], read, locality<3>, data : memref<?x8xf32>", "read, locality<3>, data"),
        ("affine.for %j = -2 to %n step 2 { } {x.y}", "affine.for %arg4 = -2 to %arg2 step 2 {\n    } {x.y}"),
        (
            "%r = affine.for %j = max affine_map<(i) -> (i, 1)>(%i) to affine_map<(i)[n] -> (i + n)>(%i)[%n]
                 iter_args(%s = %x) -> f32 { affine.yield %s : f32 }",
            "(%arg1)[%arg2] iter_args(%arg5 = %arg3) -> (f32) {",
        ),
        (
            "%r = affine.if affine_set<(i)[n] : (i >= n, i mod 2 == 0)>(%i)[%n] -> f32
               { affine.yield %x : f32 } else { affine.yield %x : f32 }",
            "} else {",
        ),
        ("affine.if affine_set<() : ()>() { }", "() {\n    }\n"),
        (
            r#"%r = affine.parallel (%j, %k) = (0, max(%i, 1)) to (min(symbol(%n), 8), 8) step (1, 2)
                 reduce ("addf") -> f32 { affine.yield %x : f32 }"#,
            r#"= (0, max(%arg1, 1)) to (min(symbol(%arg2), 8), 8) step (1, 2) reduce ("addf") -> (f32) {"#,
        ),
        ("affine.parallel (%j, %k) = (0, 0) to (4, 4) { }", "to (4, 4) {"),
        (
            "%c:3 = affine.delinearize_index %i into (2, %n, 4) : index, index, index",
            "into (2, %arg2, 4) : index,",
        ),
        (
            "%l = affine.linearize_index disjoint [%i, %n] by (%n, 4) : index",
            "disjoint [%arg1, %arg2] by (%arg2, 4)",
        ),
        (
            "%l = affine.linearize_index [%i, %n] by (4) : index",
            "linearize_index [%arg1, %arg2] by (4) : index",
        ),
    ] {
        let text = round_trip(&function(body));
        assert!(text.contains(printed), "expected `{printed}` in\n{text}");
    }
}

#[test]
fn refuses() {
    for (body, message) in [
        ("%a = affine.apply affine_map<(i)[n] -> (i)>(%i, %n)", "takes 1 dimensions and 1 symbols"),
        ("%a = affine.apply affine_map<(i) -> (i, i)>(%i)", "only one result"),
        ("%a = affine.apply affine_map<(i) -> (i mod (2 - 2))>(%i)", "divides by 0"),
        ("%a = affine.min affine_map<(i) -> ()>(%i)", "needs a map with a result"),
        ("%a = affine.load %m[%i] : memref<?x8xf32>", "needs 2 indices"),
        ("%a = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xi32>", "one element type"),
        ("affine.for %j = 0 to 4 step 0 { }", "positive step"),
        ("affine.for %j = 0 to affine_map<() -> (1, 2)>() { }", "needs `min`"),
        ("%r = affine.for %j = 0 to 4 iter_args(%s = %x) -> f32 { }", "yielded values"),
        ("affine.if affine_map<() -> (0)>() { }", "affine set"),
        ("%r = affine.if affine_set<() : ()>() -> f32 { affine.yield %x : f32 }", "`else`"),
        ("affine.parallel (%j, %k) = (0) to (4) { }", "for each loop"),
        (
            r#"%r = affine.parallel (%j) = (0) to (4) reduce ("addi") -> f32 { affine.yield %x : f32 }"#,
            "cannot reduce",
        ),
        ("%c = affine.delinearize_index %i into (2, 4) : index", "a coordinate for each size"),
        ("%l = affine.linearize_index [%i, %n] by (0) : index", "positive sizes"),
    ] {
        refused(&function(body), message);
    }
}
