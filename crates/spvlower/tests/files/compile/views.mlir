// passes: compile
// A subview stays inside its buffer, whose array keeps its length. A reinterpreted one may not, so its array has none.
gpu.module @kernels {
  gpu.func @main(%inside: memref<8xf32>, %beyond: memref<1xf32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %from = memref.subview %inside[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
    %to = memref.reinterpret_cast %beyond to offset: [0], sizes: [4], strides: [1] : memref<1xf32> to memref<4xf32>
    %x = memref.load %from[%i] : memref<4xf32, strided<[1], offset: 4>>
    memref.store %x, %to[%i] : memref<4xf32>
    gpu.return
  }
}
