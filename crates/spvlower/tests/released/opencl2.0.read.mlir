spirv.module Physical64 OpenCL requires #spirv.vce<v1.0, [Addresses, Kernel, Int64, Int16, Int8], []> {
  spirv.GlobalVariable @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
  spirv.GlobalVariable @LocalInvocationId built_in("LocalInvocationId") : !spirv.ptr<vector<3xi64>, Input>
  spirv.GlobalVariable @table_1 {initial_value = [3 : i8, 1 : i8, 4 : i8, 1 : i8]} : !spirv.ptr<!spirv.array<4 x i8>, UniformConstant>
  spirv.func @main(%arg0: f32, %arg1: !spirv.ptr<i16, CrossWorkgroup> {spvlower.func_param_attr = "NoWrite"}, %arg2: !spirv.ptr<i8, CrossWorkgroup>, %arg3: !spirv.ptr<i32, CrossWorkgroup>, %arg4: i64, %arg5: i64, %arg6: i64, %arg7: i64) "None" {
    %0 = spirv.mlir.addressof @LocalInvocationId : !spirv.ptr<vector<3xi64>, Input>
    %1 = spirv.Constant 0 : i64
    %2 = spirv.Constant 4 : i64
    %3 = spirv.Constant 16 : i32
    %4 = spirv.Constant 32767 : i32
    %5 = spirv.Constant 13 : i32
    %6 = spirv.Constant 5.9604645e-8 : f32
    %7 = spirv.Constant 1023 : i32
    %8 = spirv.Constant 939524096 : i32
    %9 = spirv.Constant 31743 : i32
    %10 = spirv.Constant 2139095040 : i32
    %11 = spirv.Constant -2147483648 : i32
    %12 = spirv.Constant 1 : i64
    %13 = spirv.mlir.addressof @workgroup_memory : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>
    %14 = spirv.Constant 3 : i64
    %15 = spirv.mlir.addressof @table_1 : !spirv.ptr<!spirv.array<4 x i8>, UniformConstant>
    %16 = spirv.Load "Input" %0 : vector<3xi64>
    %17 = spirv.CompositeExtract %16[0 : i32] : vector<3xi64>
    %18 = spirv.mlir.loop -> f32 {
      spirv.Branch ^bb1(%1, %arg0 : i64, f32)
    ^bb1(%19: i64, %20: f32):
      %21 = spirv.SLessThan %19, %2 : i64
      spirv.BranchConditional %21, ^bb2, ^bb3
    ^bb2:
      %22 = spirv.IMul %17, %2 : i64
      %23 = spirv.IAdd %22, %19 : i64
      %24 = spirv.InBoundsPtrAccessChain %arg1[%23] : !spirv.ptr<i16, CrossWorkgroup>, i64 -> !spirv.ptr<i16, CrossWorkgroup>
      %25 = spirv.Load "CrossWorkgroup" %24 : i16
      %26 = spirv.UConvert %25 : i16 to i32
      %27 = spirv.ShiftLeftLogical %26, %3 : i32, i32
      %28 = spirv.BitwiseAnd %26, %4 : i32
      %29 = spirv.ShiftLeftLogical %28, %5 : i32, i32
      %30 = spirv.ConvertUToF %28 : i32 to f32
      %31 = spirv.FMul %30, %6 : f32
      %32 = spirv.Bitcast %31 : f32 to i32
      %33 = spirv.ULessThanEqual %28, %7 : i32
      %34 = spirv.IAdd %29, %8 : i32
      %35 = spirv.Select %33, %32, %34 : i1, i32
      %36 = spirv.ULessThan %9, %28 : i32
      %37 = spirv.BitwiseOr %29, %10 : i32
      %38 = spirv.Select %36, %37, %35 : i1, i32
      %39 = spirv.BitwiseAnd %27, %11 : i32
      %40 = spirv.BitwiseOr %38, %39 : i32
      %41 = spirv.Bitcast %40 : i32 to f32
      %42 = spirv.CL.fmax %20, %41 : f32
      %43 = spirv.IAdd %19, %12 : i64
      spirv.Branch ^bb1(%43, %42 : i64, f32)
    ^bb3:
      spirv.mlir.merge %20 : f32
    }
    %44 = spirv.AccessChain %13[%17] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i64 -> !spirv.ptr<f32, Workgroup>
    spirv.Store "Workgroup" %44, %18 : f32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <SequentiallyConsistent|WorkgroupMemory|CrossWorkgroupMemory>
    %45 = spirv.AccessChain %13[%1] : !spirv.ptr<!spirv.array<64 x f32>, Workgroup>, i64 -> !spirv.ptr<f32, Workgroup>
    %46 = spirv.Load "Workgroup" %45 : f32
    %47 = spirv.ConvertFToS %46 : f32 to i32
    %48 = spirv.AtomicIAdd <Device> <AcquireRelease|CrossWorkgroupMemory> %arg3, %47 : !spirv.ptr<i32, CrossWorkgroup>
    %49 = spirv.BitwiseAnd %17, %14 : i64
    %50 = spirv.AccessChain %15[%49] : !spirv.ptr<!spirv.array<4 x i8>, UniformConstant>, i64 -> !spirv.ptr<i8, UniformConstant>
    %51 = spirv.Load "UniformConstant" %50 : i8
    %52 = spirv.IMul %17, %arg7 : i64
    %53 = spirv.IAdd %arg6, %52 : i64
    %54 = spirv.InBoundsPtrAccessChain %arg2[%53] : !spirv.ptr<i8, CrossWorkgroup>, i64 -> !spirv.ptr<i8, CrossWorkgroup>
    spirv.Store "CrossWorkgroup" %54, %51 : i8
    spirv.Return
  }
  spirv.EntryPoint "Kernel" @main, @LocalInvocationId
  spirv.ExecutionMode @main "ContractionOff"
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
