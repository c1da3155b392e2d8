// passes: select-kernels{target=opencl1.2}, lower-affine, convert-to-spirv{math=precise}, cse, spirv-lower-abi-attrs
// OpenCL forbids contraction for a whole kernel.
gpu.module @kernels {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    %d = arith.subf %s, %x : f32
    memref.store %d, %m[] : memref<f32>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=vulkan1.4+RoundingModeRTE+DenormPreserve}, lower-affine, convert-to-spirv{math=precise}, cse, spirv-lower-abi-attrs
// The controls that a target has are all asked for.
gpu.module @kernels {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    %d = arith.subf %s, %x : f32
    memref.store %d, %m[] : memref<f32>
    gpu.return
  }
}
// -----
// passes: compile
// Under fastmath a half stays wide until it is stored.
gpu.module @kernels {
  gpu.func @main(%m: memref<vector<2xf16>>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = memref.load %m[] : memref<vector<2xf16>>
    %p = arith.mulf %x, %x fastmath<fast> : vector<2xf16>
    %s = arith.addf %p, %x fastmath<fast> : vector<2xf16>
    memref.store %s, %m[] : memref<vector<2xf16>>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=wgpu}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
// naga drops the decoration, so the fused result is fenced.
gpu.module @kernels {
  gpu.func @main(%m: memref<f32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = memref.load %m[] : memref<f32>
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    %d = arith.subf %s, %x : f32
    memref.store %d, %m[] : memref<f32>
    gpu.return
  }
}
