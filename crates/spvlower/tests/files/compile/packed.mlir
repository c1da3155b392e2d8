// passes: compile
// A word that others write is loaded atomically, and one that nobody writes plainly.
gpu.module @kernels {
  gpu.func @main(%a: memref<64xi8>, %b: memref<64xi8>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %a[%i] : memref<64xi8>
    %y = memref.load %b[%i] : memref<64xi8>
    %s = arith.addi %x, %y : i8
    memref.store %s, %b[%i] : memref<64xi8>
    gpu.return
  }
}
// -----
// passes: select-kernels{target=vulkan1.1}, lower-affine, convert-to-spirv{may-overlap}, cse, spirv-lower-abi-attrs
// Where arguments may overlap, others may write either.
gpu.module @kernels {
  gpu.func @main(%a: memref<64xi8>, %b: memref<64xi8>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %a[%i] : memref<64xi8>
    %y = memref.load %b[%i] : memref<64xi8>
    %s = arith.addi %x, %y : i8
    memref.store %s, %b[%i] : memref<64xi8>
    gpu.return
  }
}
