// passes: drop-assertions
gpu.module @kernels {
  gpu.func @main(%c: i1) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    cf.assert %c, "holds"
    gpu.return
  }
}
// -----
// passes: compile
gpu.module @kernels {
  gpu.func @main(%c: i1) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    cf.assert %c, "holds"
    gpu.return
  }
}
