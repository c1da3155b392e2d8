// passes: resolve-memrefs
gpu.module @kernels {
  gpu.func @main(%a: memref<i32>, %b: memref<i32>, %c: i1, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %m = arith.select %c, %a, %b : memref<i32>
    memref.store %x, %m[] : memref<i32>
    gpu.return
  }
}
