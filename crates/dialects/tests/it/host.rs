//! Host code that no dialect declares, around kernels that must still be read.

use spvlower_dialects::{gpu, memref};
use spvlower_ir::text::ParseOptions;
use spvlower_ir::{AttrKind, Module, Result, Type};

use crate::*;

const LAUNCH: &str = "gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) \
                      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)";

fn try_skim(text: &str) -> Result<Module> {
    let mut options = ParseOptions::default();
    (options.tolerant, options.defer_constants) = (true, true);
    registry().parse_with("test.mlir", text, &options)
}

/// Reads `text`, and asserts that both of its printed forms read back as it.
#[track_caller]
fn skim(text: &str) -> Module {
    let read = |text: &str| try_skim(text).unwrap_or_else(|error| panic!("{error}\nin:\n{text}"));
    let m = read(text);
    for printed in [m.to_string(), generic(&m)] {
        assert_eq!(read(&printed).to_string(), m.to_string());
    }
    m
}

fn names(m: &Module) -> Vec<&str> {
    m.walk(m.root()).skip(1).map(|op| m.op_name(op)).collect()
}

#[test]
fn unknown_ops_mix_with_known_ones() {
    let m = skim(
        r#"#id = affine_map<(d0) -> (d0)>
        llvm.mlir.global internal constant @text("a\00") {addr_space = 0 : i32}
        func.func @main(%m: memref<4xf32>, %c: i1) {
          %t = tensor.empty() : tensor<4xf32>
          linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%m : memref<4xf32>) {
          ^bb0(%out: f32):
            linalg.yield %out : f32
          }
          scf.if %c { llvm.call @puts() : () -> () }
          scf.forall (%i) in (4) { omp.barrier } {mapping = [#gpu.thread<x>]}
          omp.barrier return
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @script(%root: !transform.any_op) {
            %0 = transform.structured.match ops{["gpu.launch"]} in %root : (!transform.any_op) -> !transform.any_op
            transform.yield
          }
        }"#,
    );
    let wanted = "llvm.mlir.global func.func tensor.empty linalg.generic scf.if llvm.call scf.yield scf.forall \
                  omp.barrier scf.forall.in_parallel omp.barrier func.return builtin.module transform.named_sequence";
    assert_eq!(names(&m).join(" "), wanted);
}

#[test]
fn a_launch_inside_unknown_ops_is_read_with_the_types_of_what_it_captures() {
    let m = skim(&format!(
        "async.func @main(%n: index, %m: memref<4xf16>, %pad: f16, %mask: vector<4xi1>, %x: f16, %i: index, %re: f32) {{
          %token = async.execute {{
            {LAUNCH} {{
              %v = vector.transfer_read %m[%i], %pad, %mask : memref<4xf16>, vector<4xf16>
              %a = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, \"AOp\">
              %z = complex.create %re, %re : complex<f32>
              gpu.terminator
            }}
            async.yield
          }}
          return
        }}"
    ));
    let function = m.first_op(m.body(m.root()).unwrap()).unwrap();
    let types = m.types_of(m.args(m.body(function).unwrap()));
    assert_eq!(m.show_types(&types), "index, memref<4xf16>, f16, vector<4xi1>, f16, index, f32");
    assert!(m.walk(function).any(|op| m.is::<gpu::Launch>(op)) && !types.contains(&Type::UNKNOWN));
}

#[test]
fn modules_and_kernels_inside_unknown_ops_are_read() {
    let m = skim(
        "other.program @p {
          gpu.module @m [#nvvm.target<chip = \"sm_80\">] { gpu.func @k() kernel { gpu.return } }
          func.func @host(%n: index) { gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) return }
        }
        other.variant { func.func @k() attributes {spirv.entry_point_abi = #other.abi} { return } }",
    );
    let wanted = "other.program gpu.module gpu.func gpu.return func.func gpu.launch_func func.return \
                  other.variant func.func func.return";
    assert_eq!(names(&m).join(" "), wanted);
}

#[test]
fn an_unknown_op_is_refused_only_in_a_kernel() {
    let texts = |body| {
        [
            format!("gpu.module @m {{ gpu.func @k() kernel {{\n{body}\ngpu.return }} }}"),
            format!("func.func @k() attributes {{spirv.entry_point_abi = #other.abi}} {{\n{body}\nreturn }}"),
            format!("func.func @f(%n: index) {{ {LAUNCH} {{\n{body}\ngpu.terminator }} return }}"),
        ]
    };
    for text in texts("gpu.barier") {
        let error = try_skim(&text).unwrap_err().to_string();
        assert_eq!(error, "test.mlir:2:1: error: unknown op 'gpu.barier'; did you mean 'gpu.barrier'?");
    }
    for text in
        texts("gpu.barrier {loop = #llvm.loop_annotation<unroll = <full = true>>, id = distinct[0]<>}")
    {
        assert!(skim(&text).to_string().contains("#llvm.loop_annotation<unroll = <full = true>>"));
    }
    assert!(
        names(&skim("gpu.module @m { gpu.func @helper() { gpu.barier gpu.return } }"))
            .contains(&"gpu.barier")
    );
}

#[test]
fn a_form_that_is_not_supported_is_kept_as_text_outside_kernels() {
    let forall =
        "%r = scf.forall (%i) in (4) shared_outs(%o = %t) -> (tensor<4xf32>) { scf.forall.in_parallel {} }";
    let function = |attrs| format!("func.func @f(%t: tensor<4xf32>) {attrs} {{\n{forall}\nreturn }}");
    let m = skim(&function(""));
    let error = m.walk(m.root()).find_map(|op| m.unknown_op_error(op)).unwrap().to_string();
    assert!(error.starts_with("test.mlir:2:29: error: shared outputs are not supported"), "{error}");
    assert_eq!(try_skim(&function("attributes {spirv.entry_point_abi}")).unwrap_err().to_string(), error);
    assert_eq!(try_parse(&function("")).unwrap_err().to_string(), error);
}

#[test]
fn known_ops_may_refer_to_symbols_that_unknown_ones_define() {
    let uses = "func.func @main(%n: index) {
      %0 = call @f() : () -> i32
      %1 = memref.get_global @g : memref<4xf32>
      gpu.launch_func @binary::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
      return
    }";
    let definitions =
        ["other.func @f() -> i32\n", "other.global @g\n", "other.binary @binary [#gpu.object<1>]\n"];
    skim(&(definitions.concat() + uses));
    for missing in definitions {
        let error = try_skim(&(definitions.concat().replace(missing, "") + uses)).unwrap_err();
        assert_eq!(error.diagnostics().len(), 1, "{error}");
    }
}

#[test]
fn a_global_takes_any_kind_of_elements() {
    let global =
        |value| format!("memref.global constant @g : memref<2xi8> = {value} {{alignment = 4 : i64}}");
    let blob = r#"{-# dialect_resources: { builtin: { w: "0x010000000102" } } #-}"#;
    let decoded = parse(&(global("dense_resource<w>") + blob));
    assert!(decoded.to_string().contains(&global("dense<[1, 2]>")));
    for value in
        ["dense_resource<w>", "dense_resource<__elided__>", "sparse<[[0]], [1]>", "#other.file<\"w\">"]
    {
        let m = skim(&(global(value) + blob));
        let op: memref::Global = m.walk(m.root()).find_map(|op| m.cast(op)).unwrap();
        let initial = op.initial_value(&m).unwrap();
        assert!(
            matches!(m.attr_kind(initial), AttrKind::Undecoded(..)) && m.to_string().contains(&global(value))
        );
        assert_eq!(m.constant_bytes(initial).ok(), (value == "dense_resource<w>").then(|| vec![1, 2]));
    }
}

#[test]
fn resources_may_follow_an_op_that_could_take_braces() {
    let blob = r#"{-# dialect_resources: { builtin: { w: "0x010000000102" } } #-}"#;
    for last in ["", "func.func private @f()", "other.op"] {
        let m = skim(&format!("memref.global @g : memref<2xi8> = dense_resource<w>\n{last}\n{blob}"));
        assert!(m.to_string().contains(r#"w: "0x010000000102""#), "{m}");
    }
}

#[test]
fn folders_leave_an_undecoded_constant_alone() {
    let mut m = skim(
        "%w = arith.constant dense_resource<__elided__> : vector<4xf32>
        %0 = arith.addf %w, %w : vector<4xf32>
        %1 = math.absf %w : vector<4xf32>
        %2 = vector.extract %w[1] : f32 from vector<4xf32>
        %3 = vector.shape_cast %w : vector<4xf32> to vector<2x2xf32>
        %4 = arith.truncf %w : vector<4xf32> to vector<4xf16>",
    );
    let users: Vec<_> = m.walk(m.root()).skip(2).collect();
    assert_eq!(users.into_iter().map(|op| m.fold(op)).collect::<Vec<_>>(), [None; 5]);
}
