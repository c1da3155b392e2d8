//! What is refused, and how, and what comes near.

use spvlower::Compiler;
use spvlower_tests::{Arg, TestTarget, kernel};

#[test]
fn refusals_name_the_cause() {
    let matmul = r#"{indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                                      affine_map<(i, j, k) -> (i, j)>],
                     iterator_types = ["parallel", "parallel", "reduction"]}"#;
    for (ty, body, message) in [
        ("vector<65537xi32>", "%v = vector.broadcast %x : i32 to !v".into(), "limit of 65536 elements"),
        ("vector<[4]xi32>", "%v = vector.broadcast %x : i32 to !v".into(), "no scalable vectors"),
        (
            "vector<65x65xi32>",
            format!("%a = vector.broadcast %x : i32 to !v\n%v = vector.contract {matmul} %a, %a, %a : !v, !v into !v"),
            "274625 products, past the limit of 262144",
        ),
        (
            "vector<2xi32>",
            "%a = vector.broadcast %i : index to vector<1xindex>\n%v = vector.bitcast %a : vector<1xindex> to !v".into(),
            "arith.index_cast",
        ),
        (
            "vector<2xi32>",
            "%t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
             %v = vector.transfer_read %t[%i], %x : tensor<3xi32>, !v".into(),
            "bufferize it first",
        ),
    ] {
        let body: String = body;
        let body = format!(
            "%x = memref.load %m[%i, %i] : memref<?x?xi32>\n{body}\nvector.store %v, %m[%i, %i] : memref<?x?xi32>, !v"
        );
        let text = format!("!v = {ty}\n{}", kernel("%m: memref<?x?xi32>", 1, &body));
        let error = Compiler::new().compile_text("test.mlir", text).unwrap_err().to_string();
        assert!(error.contains(message), "expected `{message}`, got:\n{error}");
    }
}

#[test]
fn a_chain_of_inserts_into_a_long_vector_leaves_its_earlier_links_whole() {
    let Some(target) = TestTarget::minimal() else { return };
    let link = |k: usize| {
        let (from, next) = (k * 7, k + 1);
        format!(
            "%x{k} = vector.extract %v{k}[{from}] : i32 from !v
             %v{next} = vector.insert %x{k}, %v{k}[{}] : i32 into !v\n",
            from + 7
        )
    };
    let links: String = (0..30).map(link).collect();
    let body = format!(
        "%v0 = vector.load %a[%i] : memref<256xi32>, !v\n{links}
         vector.store %v30, %a[%i] : memref<256xi32>, !v
         vector.store %v10, %b[%i] : memref<256xi32>, !v"
    );
    let source =
        format!("!v = vector<256xi32>\n{}", kernel("%a: memref<256xi32>, %b: memref<256xi32>", 1, &body));
    let after = |links: i32| {
        (0..256).map(|at| if at % 7 == 0 && at <= 7 * links { 0 } else { at }).collect::<Vec<_>>()
    };
    let found = target.run(&source, [1; 3], &[Arg::buffer(&after(0)), Arg::zeros::<i32>(256)]);
    assert_eq!([0, 1].map(|buffer| found.get::<i32>(buffer)), [after(30), after(10)]);
}
