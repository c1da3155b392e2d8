// passes: allocate-shared-memory
gpu.module @kernels {
  gpu.func @main(%x: f32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c16 = arith.constant 16 : index
    %i = gpu.thread_id x
    %pool = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %tile = memref.view %pool[%c16][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<64xf32, #gpu.address_space<workgroup>>
    memref.store %x, %tile[%i] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
