// passes: inline-memref-calls
gpu.module @kernels {
  func.func @put(%m: memref<i32>, %x: i32) {
    memref.store %x, %m[] : memref<i32>
    return
  }
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    func.call @put(%m, %x) : (memref<i32>, i32) -> ()
    gpu.return
  }
}
