// passes: bufferize-tables
gpu.module @kernels {
  gpu.func @main(%out: memref<4xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %table = arith.constant dense<[3, 1, 4, 1]> : tensor<4xi32>
    %x = tensor.extract %table[%i] : tensor<4xi32>
    memref.store %x, %out[%i] : memref<4xi32>
    gpu.return
  }
}
