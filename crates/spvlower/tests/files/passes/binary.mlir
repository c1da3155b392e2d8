// passes: spirv-attach-target{module=^fi ver=v1.3 caps=Shader,Int8}
gpu.module @first {
  gpu.func @main() kernel { gpu.return }
  gpu.func @only() kernel { gpu.return }
}
gpu.module @"se cond" {
  gpu.func @main() kernel { gpu.return }
}
// -----
// passes: spirv-attach-target{target=vulkan1.1+push_constant_bytes=256}, spirv-attach-target{target=vulkan1.1+Int8}
// The limit that the attribute has no place for is the first target's.
gpu.module @kernels {}
// -----
// passes: spirv-attach-target{target=vulkan1.1}, gpu-module-to-binary
// The host code stays.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%x: index, %out: memref<index>) kernel {
      memref.store %x, %out[] : memref<index>
      gpu.return
    }
  }
  func.func @host(%out: memref<index>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    gpu.launch_func @kernels::@main blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1) args(%c8 : index, %out : memref<index>)
    return
  }
}
