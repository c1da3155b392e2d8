// passes: convert-gpu-to-spirv
gpu.module @kernels {
  gpu.func @main(%out: memref<?xindex>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %n = gpu.block_dim x
    gpu.barrier
    memref.store %n, %out[%i] : memref<?xindex>
    gpu.return
  }
}
