// passes: convert-complex-to-spirv
func.func @f(%a: complex<f32>, %b: complex<f32>) -> f32 {
  %s = complex.add %a, %b : complex<f32>
  %r = complex.im %s : complex<f32>
  return %r : f32
}
