//! The harness itself, on modules that spvlower had no part in.

use spvlower_tests::{Arg, TestTarget, assemble, has_tools, targets, validate};

/// `buffer[0] = scalar + dynamic`, for Vulkan.
const SHADER: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "add"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    OpDecorate %scalar DescriptorSet 1
    OpDecorate %scalar Binding 5
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %int = OpTypeInt 32 0
    %block = OpTypeStruct %int
    %storage = OpTypePointer StorageBuffer %block
    %pushed = OpTypePointer PushConstant %block
    %buffer = OpVariable %storage StorageBuffer
    %scalar = OpVariable %storage StorageBuffer
    %dynamic = OpVariable %pushed PushConstant
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %1 = OpLoad %block %scalar
    %2 = OpLoad %block %dynamic
    %3 = OpCompositeExtract %int %1 0
    %4 = OpCompositeExtract %int %2 0
    %5 = OpIAdd %int %3 %4
    %6 = OpCompositeConstruct %block %5
    OpStore %buffer %6
    OpReturn
    OpFunctionEnd"#;

/// The same for OpenCL.
const KERNEL: &str = r#"
    OpCapability Kernel
    OpCapability Addresses
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "add"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %signature = OpTypeFunction %void %pointer %int %long
    %main = OpFunction %void None %signature
    %buffer = OpFunctionParameter %pointer
    %scalar = OpFunctionParameter %int
    %dynamic = OpFunctionParameter %long
    %entry = OpLabel
    %1 = OpUConvert %int %dynamic
    %2 = OpIAdd %int %scalar %1
    OpStore %buffer %2
    OpReturn
    OpFunctionEnd"#;

#[test]
fn every_kind_of_argument_arrives() {
    for target in targets().iter().filter(|_| has_tools()) {
        let words = if target.is_opencl() { assemble(KERNEL, "spv1.2") } else { assemble(SHADER, "spv1.3") };
        let pipeline = target.load(&words);
        for scalar in [30, 40] {
            let args = [Arg::buffer(&[0, 9]), Arg::scalar(scalar).at(1, 5), Arg::dynamic(2)];
            assert_eq!(pipeline.run([1; 3], &args).get::<i32>(0), [scalar + 2, 9], "{target}");
        }
    }
}

#[test]
fn on_the_minimal_target_an_undefined_result_is_wrong() {
    let Some(target) = TestTarget::minimal().filter(|_| has_tools()) else { return };
    for (opcode, defined, undefined) in
        [("OpSRem", (7, 4, 3), (-7, 4, -3)), ("OpShiftLeftLogical", (1, 31, i32::MIN), (1, 32, 1))]
    {
        let pipeline = target.load(&assemble(&SHADER.replace("OpIAdd", opcode), "spv1.3"));
        let is_natural = |(a, b, natural): (i32, i32, i32)| {
            let args = [Arg::zeros::<i32>(1), Arg::scalar(a).at(1, 5), Arg::dynamic(b.into())];
            pipeline.run([1; 3], &args).get::<i32>(0) == [natural]
        };
        assert!(is_natural(defined) && !is_natural(undefined), "{opcode}");
    }
}

#[test]
fn an_invalid_module_is_caught() {
    if has_tools() {
        let words = assemble(&SHADER.replace("OpDecorate %block Block", ""), "spv1.3");
        assert!(std::panic::catch_unwind(|| validate(&words, "vulkan1.1")).is_err());
    }
}
