// passes: lower-affine
func.func @f(%m: memref<16xf32>, %n: index) {
  affine.for %i = 0 to min affine_map<(n) -> (n, 8)>(%n) {
    %x = affine.load %m[%i floordiv 2] : memref<16xf32>
    affine.store %x, %m[%i + 8] : memref<16xf32>
  }
  return
}
