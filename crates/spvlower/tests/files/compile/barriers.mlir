// passes: compile
// Only a buffer that is written before the barrier and used after it is coherent.
gpu.module @kernels {
  gpu.func @main(%scratch: memref<64xf32>, %shared: memref<64xf32>, %out: memref<64xf32>) kernel attributes {known_block_size = array<i32: 8, 8, 1>} {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    %x = memref.load %scratch[%j] : memref<64xf32>
    memref.store %x, %shared[%i] : memref<64xf32>
    gpu.barrier
    %y = memref.load %shared[%j] : memref<64xf32>
    memref.store %y, %out[%i] : memref<64xf32>
    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%scratch: memref<64xf32>, %shared: memref<64xf32>, %out: memref<64xf32>) kernel attributes {known_block_size = array<i32: 8, 8, 1>} {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    %x = memref.load %scratch[%j] : memref<64xf32>
    memref.store %x, %shared[%i] : memref<64xf32>
    gpu.barrier memfence [#gpu.address_space<workgroup>]
    %y = memref.load %shared[%j] : memref<64xf32>
    memref.store %y, %out[%i] : memref<64xf32>
    gpu.return
  }
}
