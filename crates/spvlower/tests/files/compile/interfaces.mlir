// passes: select-kernels{target=vulkan1.1}, lower-affine, convert-to-spirv{packed-scalars}, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%x: f32, %m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    memref.store %x, %m[%i] : memref<?xf32>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=vulkan1.3}, lower-affine, convert-to-spirv{buffer-addresses}, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%x: f32, %m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    memref.store %x, %m[%i] : memref<?xf32>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=wgpu}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%x: f32 {spvlower.as_spec_constant = 7}, %m: memref<?xf32> {spirv.push_constant}) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    memref.store %x, %m[%i] : memref<?xf32>
    gpu.return
  }
}
// -----
// passes: compile
// The host sets this size.
func.func @host(%m: memref<8xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %size = affine.apply affine_map<(d) -> (2 * d)>(%c4)
  %x = arith.constant 2.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    memref.store %x, %m[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}

// -----
// passes: select-kernels{target=spirv1.0+Kernel+Addresses}, convert-to-spirv, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%m: memref<?xf32>, %x: vector<2xf32>) kernel {
    %i = gpu.global_id x
    vector.store %x, %m[%i] : memref<?xf32>, vector<2xf32>
    gpu.return
  }
}
