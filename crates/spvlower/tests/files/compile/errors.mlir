// passes: compile
gpu.module @kernels {
  gpu.func @main(%a: memref<f32> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>}, %b: memref<f32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {

    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%a: memref<f32, 8>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {

    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%a: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0), UniformConstant>}) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {

    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%a: memref<f64>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {

    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%m: memref<index>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %big = arith.constant 8589934592 : index
    %q = arith.divui %big, %i : index
    memref.store %q, %m[] : memref<index>
    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%x: f32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    vector.print %x : f32
    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main(%x: f32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %y = llvm.fneg %x : f32
    gpu.return
  }
}
// -----
gpu.module @kernels {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 256, 1, 1>} {

    gpu.return
  }
}
// -----
gpu.module @kernels {
  memref.global constant @weights : memref<4xf32> = dense_resource<__elided__>
  gpu.func @main(%m: memref<4xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %t = memref.get_global @weights : memref<4xf32>
    %x = memref.load %t[%i] : memref<4xf32>
    memref.store %x, %m[%i] : memref<4xf32>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=wgpu}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
gpu.module @kernels {
  gpu.func @main(%m: memref<i32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %r = gpu.subgroup_reduce add %x : (i32) -> i32
    memref.store %r, %m[] : memref<i32>
    gpu.return
  }
}

// -----
gpu.module @kernels {
  gpu.func @main(%x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    gpu.printf "%d", %x : i32
    gpu.return
  }
}
// -----
// passes: compile
gpu.module @kernels {
  gpu.func @main(%m: memref<index>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %address = memref.extract_aligned_pointer_as_index %m : memref<index> -> index
    memref.store %address, %m[] : memref<index>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=vulkan1.3}, convert-to-spirv
gpu.module @kernels {
  gpu.func @main(%x: i64) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    gpu.printf "%lld", %x : i64
    gpu.return
  }
}

// -----
// passes: select-kernels{target=spirv1.0+Kernel+Addresses}, convert-to-spirv
gpu.module @kernels {
  gpu.func @main(%x: i8, %m: memref<i8>) kernel {
    memref.store %x, %m[] : memref<i8>
    gpu.return
  }
}
