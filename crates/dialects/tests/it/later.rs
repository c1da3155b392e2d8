//! The text of MLIR after 22: it means what MLIR 22's does, and is printed as that.

use spvlower_dialects::arith::SubUIExtended;
use spvlower_dialects::gpu::{AddressSpace, Barrier, Func};
use spvlower_ir::Module;

use crate::*;

fn function(body: &str) -> String {
    let text = format!(
        "func.func private @g() -> i32
        gpu.module @m {{ gpu.func @k() kernel {{ gpu.return }} }}
        func.func @f(%i: index, %a: i32, %f: f32, %m: memref<8xf32>, %v: V, %w: vector<4x4xf32>, %k: K,
                     %is: vector<4xi32>, %rows: ROWS, %ma: MA, %mb: MB, %mc: MC, %g: () -> i32) {{
          {body}
          return
        }}"
    );
    let matrices = ["A", "B", "C"].iter().fold(text, |text, part| {
        text.replace(&format!("M{part}"), &format!("!gpu.mma_matrix<16x16xf16, \"{part}Op\">"))
    });
    matrices
        .replace("ROWS", "memref<32xvector<4xf32>>")
        .replace('V', "vector<4xf32>")
        .replace('K', "vector<4xi1>")
}

/// Each op has `«later form|MLIR 22's»` where the two differ.
const FORMS: &str = r#"
    memref.alloc() «alignment = 64|{alignment = 64}» : memref<4xf32>
    memref.alloca(%i) «alignment = 64 {z}|{alignment = 64, z}» : memref<?xf32>
    memref.realloc %m «alignment = 64|{alignment = 64}» : memref<8xf32> to memref<4xf32>
    memref.load %m[%i] «alignment(4) nontemporal(true) invariant(true)|{alignment = 4, nontemporal = true}» : memref<8xf32>
    memref.store %f, %m[%i] «nontemporal(true)|{nontemporal = true}» : memref<8xf32>
    module { memref.global @t : memref<2xf32> = dense<1.0> «alignment = 8|{alignment = 8}» }
    vector.load %m[%i] «alignment = 4 nontemporal = true|{alignment = 4, nontemporal = true}» : memref<8xf32>, V
    vector.store %v, %m[%i] «alignment = 4|{alignment = 4}» : memref<8xf32>, V
    vector.maskedload %m[%i], %k, %v «alignment = 4|{alignment = 4}» : memref<8xf32>, K, V into V
    vector.compressstore %m[%i], %k, %v «alignment = 4|{alignment = 4}» : memref<8xf32>, K, V
    vector.gather %m[%i] [%is], %k, %v «alignment = 4|{alignment = 4}» : memref<8xf32>, vector<4xi32>, K, V into V
    vector.scatter %m[%i] [%is], %k, %v «alignment = 4|{alignment = 4}» : memref<8xf32>, vector<4xi32>, K, V
    vector.extract_strided_slice %v «offsets = [2], sizes = [2], strides = [1]|{offsets = [2], sizes = [2], strides = [1]}» : V to vector<2xf32>
    vector.insert_strided_slice %v, %w «offsets = [2, 0], strides = [1]|{offsets = [2, 0], strides = [1]}» : V into vector<4x4xf32>
    vector.scan <add>, %w, %v «reduction_dim = 1, inclusive = true|{reduction_dim = 1, inclusive = true}» : vector<4x4xf32>, V
    gpu.subgroup_mma_load_matrix %rows[%i] «leadDimension 5 transpose|{leadDimension = 5 : index, transpose}» : ROWS -> MC
    gpu.subgroup_mma_store_matrix %mc, %rows[%i] «leadDimension 5|{leadDimension = 5 : index}» : MC, ROWS
    gpu.subgroup_mma_compute %ma, %mb, %mc «a_transpose b_transpose|{a_transpose, b_transpose}» : MA, MB -> MC
    gpu.barrier «memfence [#gpu.address_space<global>] scope <workgroup>|{address_spaces = [#gpu.address_space<global>]}»
    «"gpu.barrier"() <{scope = #gpu.barrier_scope<workgroup>}> : () -> ()|gpu.barrier»
    gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i) «cooperative|{cooperative}»
    module { gpu.module «"private" @p|@p attributes {sym_visibility = "private"}» {} }
    module @n «<sym_visibility = "private">|attributes {sym_visibility = "private"}» {}
    func.call @g() «<res_attrs = [{a.b}], no_inline>|{res_attrs = [{a.b}], no_inline}» : () -> i32
    func.call_indirect %g() «res_attrs = [{a.b}]|{res_attrs = [{a.b}]}» : () -> i32
    arith.addf %f, %f «to_nearest_even|» fastmath<nnan> : f32
    math.fma %f, %f, %f «to_nearest_even|» : f32
    "arith.mulf"(%f, %f) «<{roundingmode = 0 : i32}>|» : (f32, f32) -> f32
    arith.extui %a «nneg|» : i32 to i64
    arith.uitofp %a «nneg|» : i32 to f32
    arith.index_castui %a «nneg|» : i32 to index"#;

#[test]
fn later_forms_print_as_those_of_mlir_22() {
    for line in FORMS.lines().skip(1) {
        let [before, later, earlier, after] = line.split(['«', '|', '»']).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let [later, earlier] =
            [later, earlier].map(|form| round_trip(&function(&[before, form, after].concat())));
        assert_eq!(later, earlier);
    }
}

#[test]
fn a_meaning_that_mlir_22_lacks_is_refused() {
    for (op, message) in [
        ("arith.addf %f, %f downward : f32", "only with the rounding mode `to_nearest_even`"),
        (
            r#""arith.divf"(%f, %f) <{roundingmode = 2 : i32}> : (f32, f32) -> f32"#,
            "only with the rounding mode",
        ),
        ("gpu.barrier scope <subgroup>", "only for a whole workgroup"),
        (
            r#""gpu.barrier"() <{scope = #gpu.barrier_scope<cluster>}> : () -> ()"#,
            "only for a whole workgroup",
        ),
        ("scf.parallel unsigned (%j) = (%i) to (%i) step (%i) {}", "only with signed bounds"),
        ("gpu.barrier memfence [3]", "needs a list of `#gpu.address_space`"),
    ] {
        refused(&function(op), message);
    }
}

#[test]
fn a_barrier_says_what_it_fences() {
    let spaces = |m: &Module| -> Vec<_> {
        let barriers = m.walk(m.root()).filter_map(|op| m.cast::<Barrier>(op));
        barriers.map(|op| op.address_spaces(m).map(|spaces| spaces.to_vec())).collect()
    };
    let mut m =
        parse("gpu.barrier gpu.barrier memfence [] gpu.barrier memfence [#gpu.address_space<workgroup>]");
    Barrier::build_fencing(&mut m.builder(), &[AddressSpace::Global]);
    let wanted = [None, Some(vec![]), Some(vec![AddressSpace::Workgroup]), Some(vec![AddressSpace::Global])];
    assert_eq!(spaces(&m), wanted);
    assert!(generic(&m).contains(r#""gpu.barrier"() {address_spaces = []}"#));
}

#[test]
fn the_later_generic_forms_of_kernels_and_launches_are_read() {
    let m = parse(
        r#"gpu.module @m {
          "gpu.func"() <{function_type = () -> (), kernel, sym_name = "k", workgroup_attributions = 1}> ({
          ^bb0(%w: memref<4xf32, #gpu.address_space<workgroup>>):
            gpu.return
          }) : () -> ()
        }"#,
    );
    let kernel: Func = m.walk(m.root()).find_map(|op| m.cast(op)).unwrap();
    assert!(kernel.is_kernel(&m) && kernel.workgroup_attributions(&m).len() == 1);

    let launch = parse(&function(
        "gpu.launch blocks(%b0, %b1, %b2) in (%g0 = %i, %g1 = %i, %g2 = %i)
           threads(%t0, %t1, %t2) in (%s0 = %i, %s1 = %i, %s2 = %i) cooperative { gpu.terminator }",
    ));
    let later = generic(&launch).replace("1, 0, 0, 0, 0>", "1, 0, 0, 0, 0, 0>");
    assert!(later != generic(&launch) && launch.to_string().contains("{cooperative}"));
    assert_eq!(parse(&later).to_string(), launch.to_string());
}

#[test]
fn an_extended_difference_has_a_borrow_for_each_lane() {
    let text = function("%d, %b = arith.subui_extended %is, %is : vector<4xi32>, K");
    let m = parse(&round_trip(&text));
    let op: SubUIExtended = m.walk(m.root()).find_map(|op| m.cast(op)).unwrap();
    assert_eq!(m.show_types(&m.types_of([op.difference(&m), op.borrow(&m)])), "vector<4xi32>, vector<4xi1>");
    refused(&function("arith.subui_extended %is, %is : vector<4xi32>, i1"), "needs `borrow`");
}
