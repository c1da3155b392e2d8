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
// -----
// Workgroup memory is made of vectors through a subview, but of scalars where a view may start at any byte.
gpu.module @kernels {
  gpu.func @main(%shift: index) workgroup(%tile: memref<8xf32, 3>, %pool: memref<32xi8, 3>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %from = memref.subview %tile[4] [4] [1] : memref<8xf32, 3> to memref<4xf32, strided<[1], offset: 4>, 3>
    %to = memref.view %pool[%shift][] : memref<32xi8, 3> to memref<4xf32, 3>
    %v = vector.load %from[%c0] : memref<4xf32, strided<[1], offset: 4>, 3>, vector<4xf32>
    vector.store %v, %to[%c0] : memref<4xf32, 3>, vector<4xf32>
    gpu.return
  }
}
