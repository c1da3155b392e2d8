!Data_0 = !spirv.struct<Data, (vector<4xf32> [0, UserTypeGOOGLE={name = "scale"}], !spirv.rtarray<i32, stride=4> [16]), Block>
!ptr_1 = !spirv.ptr<!spirv.struct<(i1), UserTypeGOOGLE={instruction = "TypeSampler"}>, UniformConstant>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Int64], []> {
  "spirv.mlir.declare"() <{instruction = "Source", operands = ["GLSL", 450 : i32, "main.comp"]}> : () -> ()
  spirv.SpecConstant @count spec_id(3) = 8 : i32
  spirv.SpecConstantComposite @pair (@count, @count) : vector<2xi32>
  spirv.GlobalVariable @data bind(0, 1) {restrict} : !spirv.ptr<!Data_0, StorageBuffer>
  spirv.GlobalVariable @nearest bind(0, 2) : !ptr_1
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @table {initial_value = [1.5 : f32, -0.0 : f32]} : !spirv.ptr<!spirv.array<2 x f32>, Private>
  spirv.func @main() "None" {
    %0 = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %1 = spirv.Constant 0 : i32
    %2 = spirv.mlir.referenceof @count : i32
    %3 = spirv.Constant 1 : i32
    %4 = spirv.SpecConstantOperation wraps "spirv.IAdd"(%2, %3) : (i32, i32) -> i32
    %5 = spirv.mlir.addressof @data : !spirv.ptr<!Data_0, StorageBuffer>
    %6 = spirv.Load "Input" %0 : vector<3xi32>
    %7 = spirv.CompositeExtract %6[0 : i32] : vector<3xi32>
    %8 = spirv.mlir.loop control(DontUnroll) -> i32 {
      spirv.Branch ^bb1(%1, %7 : i32, i32)
    ^bb1(%9: i32, %10: i32):
      %11 = spirv.ULessThan %9, %4 : i32
      spirv.BranchConditional %11 [9, 1], ^bb2, ^bb5(%10 : i32)
    ^bb2:
      %12 = spirv.IEqual %9, %7 : i32
      "spirv.SelectionMerge"() <{merge_block = 3 : i32, selection_control = #spirv.selection_control<None>}> : () -> ()
      spirv.BranchConditional %12, ^bb5(%9 : i32), ^bb3
    ^bb3:
      "spirv.Label"() <{label = 3 : i32}> : () -> ()
      %13 = spirv.FunctionCall @choose(%9) : (i32) -> i32
      spirv.Branch ^bb4
    ^bb4:
      %14 = spirv.IAdd %9, %3 : i32
      %15 = spirv.IAdd %10, %13 {name = "grown", relaxed_precision} : i32
      spirv.Branch ^bb1(%14, %15 : i32, i32)
    ^bb5(%16: i32):
      spirv.mlir.merge %16 : i32
    }
    %17 = spirv.AccessChain %5[%3, %7] : !spirv.ptr<!Data_0, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %17, %8 ["Volatile|Aligned", 4] : i32
    %18 = spirv.AtomicIAdd <Device> <None> %17, %3 : !spirv.ptr<i32, StorageBuffer>
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    spirv.Return
  }
  spirv.func @choose(%arg0: i32) -> i32 "DontInline" {
    %0 = spirv.Constant 7 : i32
    %1 = spirv.UConvert %arg0 : i32 to i64
    %2 = spirv.mlir.selection control(DontFlatten) -> i32 {
      spirv.Switch %1 : i64, [
        default: ^bb2(%arg0 : i32),
        4294967296: ^bb1,
        -1: ^bb1,
        2: ^bb2(%arg0 : i32)
      ]
    ^bb1:
      %3 = spirv.GL.UMin %arg0, %0 : i32
      spirv.Branch ^bb2(%3 : i32)
    ^bb2(%4: i32):
      spirv.mlir.merge %4 : i32
    }
    spirv.ReturnValue %2 : i32
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 8, 1, 1
}
