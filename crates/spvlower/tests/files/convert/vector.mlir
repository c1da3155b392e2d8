// passes: convert-vector-to-spirv
func.func @f(%a: vector<4xf32>, %b: vector<4xf32>) -> vector<2xf32> {
  %r = vector.shuffle %a, %b [5, 0] : vector<4xf32>, vector<4xf32>
  return %r : vector<2xf32>
}
