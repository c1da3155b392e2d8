// passes: infer-from-launches{fold-operands}, select-kernels
// One size, and one scalar.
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
    gpu.launch_func @kernels::@main blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1) args(%c8 : index, %out : memref<index>)
    return
  }
}
// -----
// passes: infer-from-launches, select-kernels
// Launches that differ leave the size to the host.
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
    gpu.launch_func @kernels::@main blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%c8 : index, %out : memref<index>)
    return
  }
}
// -----
// So does one that cannot be read.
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
    stream.dispatch @kernels::@main[%c1]
    return
  }
}
// -----
// A stated size wins.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%x: index, %out: memref<index>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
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
