// passes: convert-math-to-spirv
func.func @f(%x: f32, %n: i32) -> (f32, f32, i32) {
  %e = math.exp %x : f32
  %l = math.log1p %x : f32
  %z = math.ctlz %n : i32
  return %e, %l, %z : f32, f32, i32
}
// -----
func.func @f(%x: f32) -> f32 {
  %l = math.log1p %x fastmath<fast> : f32
  return %l : f32
}
// -----
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.2, [Kernel, Addresses, Int64], []>, #spirv.resource_limits<>>} {
  func.func @f(%x: f32) -> f32 {
    %l = math.log1p %x : f32
    return %l : f32
  }
}
