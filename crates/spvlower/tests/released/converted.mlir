spirv.module Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniform, Image1D, ImageBuffer, ImageQuery, DerivativeControl], [SPV_KHR_storage_buffer_storage_class]>, api=Vulkan, #spirv.resource_limits<min_subgroup_size = 1, max_subgroup_size = 128>>, spvlower.push_constant_bytes = 64 : i32} {
  spirv.GlobalVariable @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
  spirv.GlobalVariable @LocalInvocationId built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @table_1 {initial_value = dense<17039619> : tensor<1xi32>} : !spirv.ptr<!spirv.array<1 x i32>, Private>
  spirv.func @main(%arg0: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0), StorageBuffer>}, %arg1: !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>, spvlower.non_writable}, %arg2: !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 2)>, spvlower.coherent}, %arg3: !spirv.ptr<!spirv.struct<(!spirv.array<1 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 3)>, spvlower.coherent}, %arg4: i32 {spvlower.push_constant}, %arg5: i32 {spvlower.push_constant}, %arg6: i32 {spvlower.push_constant}, %arg7: i32 {spvlower.push_constant}) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
    %0 = spirv.Constant -1 : i32
    %1 = spirv.Constant 255 : i32
    %2 = spirv.Constant 2 : i32
    %3 = spirv.Constant 3 : i32
    %4 = spirv.mlir.addressof @LocalInvocationId : !spirv.ptr<vector<3xi32>, Input>
    %5 = spirv.Load "Input" %4 : vector<3xi32>
    %6 = spirv.Constant 4 : i32
    %7 = spirv.Constant 1 : i32
    %8 = spirv.Constant 0 : i32
    %9 = spirv.mlir.addressof @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
    %10 = spirv.CompositeExtract %5[0 : i32] : vector<3xi32>
    %11 = spirv.mlir.addressof @table_1 : !spirv.ptr<!spirv.array<1 x i32>, Private>
    %12:2 = spirv.mlir.loop -> i32, f32 {
      spirv.Branch ^bb1(%8, %arg0 : i32, f32)
    ^bb1(%13: i32, %14: f32):
      %15 = spirv.SLessThan %13, %6 : i32
      spirv.BranchConditional %15, ^bb2, ^bb3
    ^bb2:
      %16 = spirv.IMul %10, %6 : i32
      %17 = spirv.IAdd %16, %13 : i32
      %18 = spirv.ShiftRightLogical %17, %7 : i32, i32
      %19 = spirv.BitwiseAnd %17, %7 : i32
      %20 = spirv.ShiftLeftLogical %19, %6 : i32, i32
      %21 = spirv.AccessChain %arg1[%8, %18] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
      %22 = spirv.Load "StorageBuffer" %21 : i32
      %23 = spirv.ShiftRightLogical %22, %20 : i32, i32
      %24 = spirv.GL.UnpackHalf2x16 %23 : i32 -> vector<2xf32>
      %25 = spirv.CompositeExtract %24[0 : i32] : vector<2xf32>
      %26 = "spirv.GL.NMax"(%14, %25) : (f32, f32) -> f32
      %27 = spirv.IAdd %13, %7 : i32
      spirv.Branch ^bb1(%27, %26 : i32, f32)
    ^bb3:
      spirv.mlir.merge %13, %14 : i32, f32
    }
    %28 = spirv.AccessChain %9[%10] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i32 -> !spirv.ptr<f32, Workgroup>
    spirv.Store "Workgroup" %28, %12#1 : f32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
    %29 = spirv.AccessChain %9[%8] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i32 -> !spirv.ptr<f32, Workgroup>
    %30 = spirv.Load "Workgroup" %29 : f32
    %31 = spirv.ConvertFToS %30 : f32 to i32
    %32 = spirv.AccessChain %arg3[%8, %8] : !spirv.ptr<!spirv.struct<(!spirv.array<1 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %33 = spirv.AtomicIAdd <Device> <AcquireRelease|UniformMemory> %32, %31 : !spirv.ptr<i32, StorageBuffer>
    %34 = spirv.BitwiseAnd %10, %3 : i32
    %35 = spirv.ShiftRightLogical %34, %2 : i32, i32
    %36 = spirv.BitwiseAnd %34, %3 : i32
    %37 = spirv.ShiftLeftLogical %36, %3 : i32, i32
    %38 = spirv.AccessChain %11[%35] : !spirv.ptr<!spirv.array<1 x i32>, Private>, i32 -> !spirv.ptr<i32, Private>
    %39 = spirv.Load "Private" %38 : i32
    %40 = spirv.ShiftRightLogical %39, %37 : i32, i32
    %41 = spirv.IMul %10, %arg7 : i32
    %42 = spirv.IAdd %arg6, %41 : i32
    %43 = spirv.ShiftRightLogical %42, %2 : i32, i32
    %44 = spirv.BitwiseAnd %42, %3 : i32
    %45 = spirv.ShiftLeftLogical %44, %3 : i32, i32
    %46 = spirv.BitwiseAnd %40, %1 : i32
    %47 = spirv.AccessChain %arg2[%8, %43] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %48 = spirv.ShiftLeftLogical %1, %45 : i32, i32
    %49 = spirv.BitwiseXor %48, %0 : i32
    %50 = spirv.AtomicAnd <Device> <None> %47, %49 : !spirv.ptr<i32, StorageBuffer>
    %51 = spirv.ShiftLeftLogical %46, %45 : i32, i32
    %52 = spirv.AtomicOr <Device> <None> %47, %51 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
}

