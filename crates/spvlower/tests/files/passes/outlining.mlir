// passes: gpu-kernel-outlining
func.func @host(%m: memref<8xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %size = affine.apply affine_map<(d) -> (2 * d)>(%c4)
  %x = arith.constant 2.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %size, %sy = %c1, %sz = %c1) {
    memref.store %x, %m[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}

// -----
// Private memory moves into the kernel, unless the host uses it too.
func.func @host(%x: f32) {
  %c1 = arith.constant 1 : index
  %own = memref.alloca() : memref<f32, #gpu.address_space<private>>
  %used = memref.alloca() : memref<f32, #gpu.address_space<private>>
  memref.store %x, %used[] : memref<f32, #gpu.address_space<private>>
  gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1) threads(%g, %h, %i) in (%j = %c1, %k = %c1, %l = %c1) {
    memref.copy %used, %own : memref<f32, #gpu.address_space<private>> to memref<f32, #gpu.address_space<private>>
    gpu.terminator
  }
  return
}
