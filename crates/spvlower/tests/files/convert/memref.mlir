// passes: convert-memref-to-spirv
func.func @f(%m: memref<4x8xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i, %i] : memref<4x8xf32>
  return %x : f32
}
// -----
func.func @f(%m: memref<8xi8>, %i: index, %x: i8) {
  memref.store %x, %m[%i] : memref<8xi8>
  return
}
