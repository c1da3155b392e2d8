// passes: convert-ub-to-spirv
func.func @f() -> vector<2xf32> {
  %p = ub.poison : vector<2xf32>
  return %p : vector<2xf32>
}
