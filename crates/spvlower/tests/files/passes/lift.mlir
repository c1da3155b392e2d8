// passes: lift-cf-to-scf
gpu.module @kernels {
  gpu.func @main(%out: memref<i32>, %n: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %one = arith.constant 1 : i32
    cf.br ^loop(%one : i32)
    ^loop(%i: i32):
    %next = arith.addi %i, %i : i32
    %more = arith.cmpi ult, %next, %n : i32
    cf.cond_br %more, ^loop(%next : i32), ^end
    ^end:
    memref.store %next, %out[] : memref<i32>
    gpu.return
  }
}
