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

// -----
// Only a scalar states its storage class.
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.6, [Shader, CooperativeMatrixKHR, VulkanMemoryModel], [SPV_KHR_cooperative_matrix]>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @main(%x: f32, %matrix: !gpu.mma_matrix<16x16xf32, "COp">) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      gpu.return
    }
  }
}
