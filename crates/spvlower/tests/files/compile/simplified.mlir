// passes: compile
// The source is simplified first: what is stored is a constant.
gpu.module @kernels {
  gpu.func @main(%m: memref<4xi32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %zero = arith.subi %x, %x : i32
    %none = arith.xori %x, %x : i32
    %sum = arith.addi %zero, %none : i32
    memref.store %sum, %m[%i] : memref<4xi32>
    gpu.return
  }
}
