// passes: compile
// An aligned vector goes through a second variable, which aliases the first.
gpu.module @kernels {
  gpu.func @main(%m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.thread_id x
    %i = arith.muli %id, %c4 : index
    %v = vector.load %m[%i] : memref<?xf32>, vector<4xf32>
    %x = vector.extract %v[3] : f32 from vector<4xf32>
    memref.store %x, %m[%id] : memref<?xf32>
    gpu.return
  }
}
// -----
// Ranges prove this transfer inside, and workgroup memory is made of vectors.
gpu.module @kernels {
  gpu.func @main(%m: memref<256xf32>) workgroup(%tile: memref<256xf32, 3>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.thread_id x
    %i = arith.muli %id, %c4 : index
    %pad = arith.constant 0.0 : f32
    %v = vector.transfer_read %m[%i], %pad : memref<256xf32>, vector<4xf32>
    vector.transfer_write %v, %tile[%i] : vector<4xf32>, memref<256xf32, 3>
    gpu.return
  }
}
// -----
// This one may not be, so one test leads to the whole store.
gpu.module @kernels {
  gpu.func @main(%m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.thread_id x
    %i = arith.muli %id, %c4 : index
    %v = arith.constant dense<1.0> : vector<2xf32>
    vector.transfer_write %v, %m[%i] : vector<2xf32>, memref<?xf32>
    gpu.return
  }
}
