// passes: select-kernels{target=vulkan1.1+Int64+Int8}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs, spirv-update-vce
gpu.module @kernels {
  gpu.func @main(%m: memref<i64>, %x: i64) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    memref.store %x, %m[] : memref<i64>
    gpu.return
  }
}
