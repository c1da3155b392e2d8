// passes: compile
// An update acquires and releases, on a coherent buffer.
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = memref.atomic_rmw addi %x, %m[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}
// -----
// passes: select-kernels{target=opencl2.0}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = memref.atomic_rmw addi %x, %m[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}
// -----
// passes: select-kernels{target=opencl1.2}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
// OpenCL 1.2 has one order and one scope, for local memory too.
gpu.module @kernels {
  gpu.func @main(%x: i32) workgroup(%m: memref<i32, 3>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = memref.atomic_rmw addi %x, %m[] : (i32, memref<i32, 3>) -> i32
    gpu.return
  }
}
