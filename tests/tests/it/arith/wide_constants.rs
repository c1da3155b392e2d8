//! `index` constants that the 32 bits of a Vulkan `index` cannot hold.

use spvlower::Compiler;
use spvlower_tests::{Arg, kernel, targets};

const CONSTANTS: &str = "%c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %big = arith.constant 8589934593 : index
    %least = arith.constant -9223372036854775808 : index";

fn source(body: &str) -> String {
    kernel("%out: memref<4xi32>", 4, &format!("{CONSTANTS}\n{body}"))
}

#[test]
fn a_plain_result_is_that_of_64_bits() {
    for (body, expected) in [
        ("%r = arith.minui %i, %big : index", [0, 1, 2, 3]),
        ("%r = arith.maxsi %i, %least : index", [0, 1, 2, 3]),
        ("%less = arith.cmpi ult, %i, %big : index\n%r = arith.select %less, %c3, %c0 : index", [3; 4]),
        ("%x = arith.muli %i, %big : index\n%r = arith.andi %x, %c3 : index", [0, 1, 2, 3]),
        ("%x = arith.addi %i, %big : index\n%r = arith.remui %x, %c3 : index", [0, 1, 2, 0]),
        ("%r = arith.addi %i, %big : index", [1, 2, 3, 4]),
        (
            "%step = arith.constant 4294967296 : index
             %r = scf.for %k = %i to %big step %step iter_args(%trips = %c0) -> index {
               %more = arith.addi %trips, %c3 : index
               scf.yield %more : index
             }",
            [9, 6, 6, 6],
        ),
    ] {
        let store =
            "%word = arith.index_cast %r : index to i32\nmemref.store %word, %out[%i] : memref<4xi32>";
        for target in targets() {
            let output = target.run(&source(&format!("{body}\n{store}")), [1; 3], &[Arg::zeros::<i32>(4)]);
            assert_eq!(output.get::<i32>(0), expected, "{body} on {}", target.name());
        }
    }
}

#[test]
fn a_subscript_may_be_wide_only_if_it_can_be_in_bounds() {
    let stored_at = |subscript: &str| {
        source(&format!(
            "%at = {subscript} : index
             %seven = arith.constant 7 : i32
             %is_first = arith.cmpi eq, %i, %c0 : index
             scf.if %is_first {{ memref.store %seven, %out[%at] : memref<4xi32> }}"
        ))
    };
    for target in targets() {
        let output = target.run(&stored_at("arith.muli %i, %big"), [1; 3], &[Arg::zeros::<i32>(4)]);
        assert_eq!(output.get::<i32>(0), [7, 0, 0, 0], "{}", target.name());
    }
    for never in ["arith.addi %i, %big", "arith.subi %i, %big"] {
        let error = Compiler::new().compile_text("test.mlir", stored_at(never)).unwrap_err().to_string();
        assert!(error.contains("'memref.store'") && error.contains("8589934593"), "{error}");
    }
}

#[test]
fn bounds_comparisons_and_masks_give_the_result_of_64_bits() {
    let body = "%most = arith.constant 9223372036854775807 : index
        %mask = arith.constant 4294967302 : index
        %r0 = arith.minsi %n, %most : index
        %r1 = arith.maxsi %n, %least : index
        %below = arith.cmpi slt, %n, %most : index
        %r2 = arith.select %below, %c3, %c0 : index
        %masked = arith.andi %n, %mask : index
        %low = arith.index_cast %masked : index to i32
        %r3 = arith.index_cast %low : i32 to index
        %r4 = affine.min affine_map<(n) -> (n, 9223372036854775807)>(%n)
        %all = vector.from_elements %r0, %r1, %r2, %r3, %r4 : vector<5xindex>
        %words = arith.index_cast %all : vector<5xindex> to vector<5xi32>
        vector.store %words, %out[%c0] : memref<5xi32>, vector<5xi32>";
    let source = kernel("%n: index, %out: memref<5xi32>", 1, &format!("{CONSTANTS}\n{body}"));
    for target in targets() {
        let output = target.run(&source, [1; 3], &[Arg::index(5), Arg::zeros::<i32>(5)]);
        assert_eq!(output.get::<i32>(1), [5, 5, 3, 4, 5], "{target}");
        let divides = source.replace("arith.minsi %n, %most", "arith.divsi %most, %n");
        assert!(target.is_opencl() || target.refusal(&divides).contains("32 bits"), "{target}");
    }
}
