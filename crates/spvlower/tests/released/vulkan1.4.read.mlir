!ptr_0 = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i16, stride=2> [0]), Block>, StorageBuffer>
!ptr_1 = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i8, stride=1> [0]), Block>, StorageBuffer>
!ptr_2 = !spirv.ptr<!spirv.struct<(!spirv.array<1 x i32, stride=4> [0]), Block>, StorageBuffer>
!ptr_3 = !spirv.ptr<!spirv.struct<(i32 [0], i32 [4], i32 [8], i32 [12]), Block>, PushConstant>
spirv.module Logical GLSL450 requires #spirv.vce<v1.5, [Shader, Int8, StorageBuffer16BitAccess, StorageBuffer8BitAccess], []> {
  spirv.GlobalVariable @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
  spirv.GlobalVariable @LocalInvocationId built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @table_1 {initial_value = [3 : i8, 1 : i8, 4 : i8, 1 : i8]} : !spirv.ptr<!spirv.array<4 x i8>, Private>
  spirv.GlobalVariable @main_arg_0 bind(0, 0) {non_writable} : !spirv.ptr<!spirv.struct<(f32 [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @main_arg_1 bind(0, 1) {non_writable} : !ptr_0
  spirv.GlobalVariable @main_arg_2 bind(0, 2) {coherent} : !ptr_1
  spirv.GlobalVariable @main_arg_3 bind(0, 3) {coherent} : !ptr_2
  spirv.GlobalVariable @main_push_constants : !ptr_3
  spirv.func @main() "None" {
    %0 = spirv.mlir.addressof @main_arg_0 : !spirv.ptr<!spirv.struct<(f32 [0]), Block>, StorageBuffer>
    %1 = spirv.Constant 0 : i32
    %2 = spirv.mlir.addressof @main_push_constants : !ptr_3
    %3 = spirv.Constant 2 : i32
    %4 = spirv.Constant 3 : i32
    %5 = spirv.mlir.addressof @LocalInvocationId : !spirv.ptr<vector<3xi32>, Input>
    %6 = spirv.Constant 4 : i32
    %7 = spirv.mlir.addressof @main_arg_1 : !ptr_0
    %8 = spirv.Constant 1 : i32
    %9 = spirv.mlir.addressof @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
    %10 = spirv.mlir.addressof @main_arg_3 : !ptr_2
    %11 = spirv.mlir.addressof @table_1 : !spirv.ptr<!spirv.array<4 x i8>, Private>
    %12 = spirv.mlir.addressof @main_arg_2 : !ptr_1
    %13 = spirv.AccessChain %0[%1] : !spirv.ptr<!spirv.struct<(f32 [0]), Block>, StorageBuffer>, i32 -> !spirv.ptr<f32, StorageBuffer>
    %14 = spirv.Load "StorageBuffer" %13 : f32
    %15 = spirv.AccessChain %2[%3] : !ptr_3, i32 -> !spirv.ptr<i32, PushConstant>
    %16 = spirv.Load "PushConstant" %15 : i32
    %17 = spirv.AccessChain %2[%4] : !ptr_3, i32 -> !spirv.ptr<i32, PushConstant>
    %18 = spirv.Load "PushConstant" %17 : i32
    %19 = spirv.Load "Input" %5 : vector<3xi32>
    %20 = spirv.CompositeExtract %19[0 : i32] : vector<3xi32>
    %21 = spirv.mlir.loop -> f32 {
      spirv.Branch ^bb1(%1, %14 : i32, f32)
    ^bb1(%22: i32, %23: f32):
      %24 = spirv.SLessThan %22, %6 : i32
      spirv.BranchConditional %24, ^bb2, ^bb3
    ^bb2:
      %25 = spirv.IMul %20, %6 : i32
      %26 = spirv.IAdd %25, %22 : i32
      %27 = spirv.AccessChain %7[%1, %26] : !ptr_0, i32, i32 -> !spirv.ptr<i16, StorageBuffer>
      %28 = spirv.Load "StorageBuffer" %27 : i16
      %29 = spirv.UConvert %28 : i16 to i32
      %30 = spirv.GL.UnpackHalf2x16 %29 : i32 -> vector<2xf32>
      %31 = spirv.CompositeExtract %30[0 : i32] : vector<2xf32>
      %32 = "spirv.GL.NMax"(%23, %31) : (f32, f32) -> f32
      %33 = spirv.IAdd %22, %8 : i32
      spirv.Branch ^bb1(%33, %32 : i32, f32)
    ^bb3:
      spirv.mlir.merge %23 : f32
    }
    %34 = spirv.AccessChain %9[%20] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i32 -> !spirv.ptr<f32, Workgroup>
    spirv.Store "Workgroup" %34, %21 : f32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
    %35 = spirv.AccessChain %9[%1] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i32 -> !spirv.ptr<f32, Workgroup>
    %36 = spirv.Load "Workgroup" %35 : f32
    %37 = spirv.ConvertFToS %36 : f32 to i32
    %38 = spirv.AccessChain %10[%1, %1] : !ptr_2, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %39 = spirv.AtomicIAdd <Device> <AcquireRelease|UniformMemory> %38, %37 : !spirv.ptr<i32, StorageBuffer>
    %40 = spirv.BitwiseAnd %20, %4 : i32
    %41 = spirv.AccessChain %11[%40] : !spirv.ptr<!spirv.array<4 x i8>, Private>, i32 -> !spirv.ptr<i8, Private>
    %42 = spirv.Load "Private" %41 : i8
    %43 = spirv.IMul %20, %18 : i32
    %44 = spirv.IAdd %16, %43 : i32
    %45 = spirv.AccessChain %12[%1, %44] : !ptr_1, i32, i32 -> !spirv.ptr<i8, StorageBuffer>
    spirv.Store "StorageBuffer" %45, %42 : i8
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @main_arg_0, @main_arg_1, @main_arg_2, @main_arg_3, @main_push_constants, @LocalInvocationId, @workgroup_memory, @table_1
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
