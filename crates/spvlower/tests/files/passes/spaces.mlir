// passes: map-memref-spirv-storage-class
func.func @f(%a: memref<f32>, %b: memref<f32, 3>) {
  return
}
// -----
// passes: map-memref-spirv-storage-class{client-api=opencl}
func.func @f(%a: memref<f32>) {
  return
}
