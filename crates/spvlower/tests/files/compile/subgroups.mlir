// passes: select-kernels{target=vulkan1.1+GroupNonUniformArithmetic+SPV_KHR_maximal_reconvergence}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
// Reconvergence is asked for where the target offers it.
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = gpu.subgroup_reduce xor %x : (i32) -> i32
    memref.store %r, %m[] : memref<i32>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=opencl2.0+GroupUniformArithmeticKHR}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
// OpenCL has OpGroupBitwiseXorKHR only for workgroups.
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = gpu.subgroup_reduce xor %x uniform : (i32) -> i32
    memref.store %r, %m[] : memref<i32>
    gpu.return
  }
}
