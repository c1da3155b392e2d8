// passes: prune-functions
gpu.module @kernels {
  func.func @used() { return }
  func.func @unused() { return }
  llvm.func @foreign()
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    func.call @used() : () -> ()
    gpu.return
  }
}
// -----
gpu.module @kernels {
  func.func @loop() {
    func.call @loop() : () -> ()
    return
  }
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    func.call @loop() : () -> ()
    gpu.return
  }
}
// -----
gpu.module @kernels {
  func.func @helper() {
    nvvm.barrier0
    return
  }
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    func.call @helper() : () -> ()
    gpu.return
  }
}
