//! Kernel interfaces, and the deduction of what a module needs.

use spvlower_ir::{Module, Result};
use spvlower_rewrite::PassManager;
use spvlower_spirv::Capability::*;
use spvlower_spirv::ops::ModuleOp;
use spvlower_spirv::*;

use crate::{all, parse};

fn finish(target: &str, arguments: &str, body: &str) -> Result<Module> {
    let target: Target = target.parse().unwrap();
    let models = if target.is_kernel() { "Physical64 OpenCL" } else { "Logical GLSL450" };
    let text = format!(
        r#"spirv.module {models} {{
spirv.func @main({arguments}) "None" attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 4, 1]>}} {{
{body}
spirv.Return
}}
spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
spirv.func @helper() "None" {{
  %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
  spirv.Return
}}
}}"#
    );
    let passes = PassManager::new().then(LowerAbi::new(target.clone())).then(UpdateVce::new(target));
    passes.run(parse(&text)).inspect(|m| m.verify().unwrap())
}

#[track_caller]
fn needs(target: &str, arguments: &str, body: &str) -> Vce {
    let m = finish(target, arguments, body).unwrap();
    ModuleOp::only(&m).unwrap().requirements(&m).unwrap()
}

#[track_caller]
fn refusal(target: &str, arguments: &str, body: &str) -> String {
    finish(target, arguments, body).unwrap_err().to_string()
}

#[test]
fn the_version_is_the_least_that_will_do() {
    assert_eq!(needs("vulkan1.3", "", "").version, Version::V1_0);
    assert_eq!(needs("vulkan1.1", "%a: i32", "").version, Version::V1_3);
    let select = "%t = spirv.Constant true\n%r = spirv.Select %t, %a, %a : i1, vector<2xi32>";
    assert_eq!(needs("vulkan1.3", "%a: vector<2xi32>", select).version, Version::V1_4);
    assert!(
        refusal("vulkan1.1", "%a: vector<2xi32>", select)
            .contains("needs SPIR-V 1.4, but the target has 1.3")
    );
}

#[test]
fn storing_a_narrow_type_is_apart_from_computing_with_it() {
    let target = "vulkan1.1+Int8+StorageBuffer8BitAccess";
    let stored = needs(target, "%a: i8", "%w = spirv.SConvert %a : i8 to i32");
    assert_eq!(stored.capabilities, [Shader, StorageBuffer8BitAccess]);
    assert_eq!(stored.extensions, ["SPV_KHR_8bit_storage"]);
    let computed = needs(target, "%a: i8", "%s = spirv.IAdd %a, %a : i8");
    assert_eq!(computed.capabilities, [Shader, Int8, StorageBuffer8BitAccess]);
}

#[test]
fn what_the_target_lacks_is_named_where_it_is_first_used() {
    let pointer = "%p: !spirv.ptr<i64, StorageBuffer>, %a: i64";
    let cases = [
        ("vulkan1.1", "%a: f32", "%d = spirv.FConvert %a : f32 to f64", "f64 needs the Float64 capability"),
        (
            "vulkan1.1+StorageBuffer16BitAccess",
            "%a: f16",
            "%n = spirv.FNegate %a : f16",
            "f16 needs the Float16",
        ),
        ("vulkan1.1", "%a: f32", "%s = spirv.CL.sqrt %a : f32", "needs the Kernel capability"),
        ("opencl1.2", "%a: i32", "%r = spirv.BitReverse %a : i32", "needs the Shader or BitInstructions"),
        (
            "vulkan1.1+Int64",
            pointer,
            "%o = spirv.AtomicOr <Device> <None> %p, %a : !spirv.ptr<i64, StorageBuffer>",
            "needs the Int64Atomics capability",
        ),
        (
            "vulkan1.1+GroupNonUniformClustered+GroupNonUniformBallot",
            "%a: i32",
            "%s = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %a : i32 -> i32",
            "needs the GroupNonUniformArithmetic capability",
        ),
    ];
    for (target, arguments, body, wanted) in cases {
        let error = refusal(target, arguments, body);
        assert!(error.starts_with("test.mlir:3:") && error.contains(wanted), "{error}");
    }
}

#[test]
fn the_writer_deduces_what_the_pass_does() {
    let target = "vulkan1.2+Int64";
    let m = finish(target, "%a: i64", "%s = spirv.IAdd %a, %a : i64").unwrap();
    let (module, target) = (ModuleOp::only(&m).unwrap(), target.parse().unwrap());
    let deduced = serialize_with(&m, module, WriteOptions::for_target(&target)).unwrap();
    assert_eq!(deduced, serialize_with(&m, module, WriteOptions::default()).unwrap());
    assert_eq!(all(&deduced, Opcode::Capability), [[Shader as u32], [Int64 as u32]]);
}

#[test]
fn the_interface_follows_calls_and_the_version() {
    let call = "spirv.FunctionCall @helper() : () -> ()";
    for (target, body, wanted) in [
        ("vulkan1.1", "", "@main\n"),
        ("vulkan1.1", call, "@main, @id\n"),
        ("vulkan1.2", call, "@main, @main_arg_0, @id\n"),
    ] {
        let text = finish(target, "%a: i32", body).unwrap().to_string();
        assert!(text.contains(&format!("spirv.EntryPoint \"GLCompute\" {wanted}")), "{text}");
    }
}

#[test]
fn arguments_become_buffers_and_push_constants() {
    let arguments = "%a: !spirv.ptr<!spirv.rtarray<f32, stride=4>, StorageBuffer> {spirv.non_writable},
        %n: i32 {spirv.push_constant}, %b: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 7), Uniform>},
        %v: vector<2xi32> {spvlower.push_constant}";
    let text = finish("vulkan1.1", arguments, "").unwrap().to_string();
    for wanted in [
        "@main_arg_0 bind(0, 0) {non_writable} : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>",
        "@main_arg_2 bind(2, 7) : !spirv.ptr<!spirv.struct<(f32 [0])>, Uniform>",
        "@main_push_constants : !spirv.ptr<!spirv.struct<(i32 [0], vector<2xi32> [8])>, PushConstant>",
        "spirv.func @main() \"None\" {",
        "spirv.ExecutionMode @main \"LocalSize\", 8, 4, 1",
    ] {
        assert!(text.contains(wanted), "{wanted}\n{text}");
    }
    let many: Vec<_> = (0..33).map(|at| format!("%n{at}: i32 {{spirv.push_constant}}")).collect();
    assert!(refusal("vulkan1.1", &many.join(", "), "").contains("needs 132 bytes of push constants"));
}

#[test]
fn a_kernel_keeps_its_parameters() {
    let m =
        finish("opencl1.2", "%p: !spirv.ptr<f32, CrossWorkgroup> {spirv.non_writable}, %n: i64", "").unwrap();
    let words = serialize(&m).unwrap();
    let parameters = all(&words, Opcode::FunctionParameter);
    assert_eq!(parameters.len(), 2);
    const NO_WRITE: u32 = 6;
    assert!(
        all(&words, Opcode::Decorate)
            .contains(&&[parameters[0][1], Decoration::FuncParamAttr as u32, NO_WRITE][..])
    );
}

#[test]
fn float_controls_are_set_for_each_width_that_is_used() {
    let modes = |target| {
        let words =
            serialize(&finish(target, "%a: f32", "%d = spirv.FConvert %a : f32 to f64").unwrap()).unwrap();
        all(&words, Opcode::ExecutionMode)[1..].iter().map(|mode| [mode[1], mode[2]]).collect::<Vec<_>>()
    };
    let (preserve, even) =
        (ExecutionMode::SignedZeroInfNanPreserve as u32, ExecutionMode::RoundingModeRTE as u32);
    assert!(modes("vulkan1.1+Float16+Float64").is_empty());
    assert_eq!(
        modes("vulkan1.1+Float16+Float64+SignedZeroInfNanPreserve+RoundingModeRTE"),
        [[preserve, 32], [preserve, 64], [even, 32], [even, 64]]
    );
}
