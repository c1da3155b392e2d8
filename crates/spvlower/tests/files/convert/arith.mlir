// passes: convert-arith-to-spirv
// Vulkan leaves OpSRem undefined for a negative operand.
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
// -----
// OpenCL does not.
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.2, [Kernel, Addresses, Int64], []>, #spirv.resource_limits<>>} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = arith.remsi %a, %b : i32
    return %r : i32
  }
}
// -----
// The stray upper bits of an emulated amount must not count.
func.func @f(%a: i8, %b: i8) -> i8 {
  %r = arith.shli %a, %b : i8
  return %r : i8
}
// -----
// A product is fused into its sum, and nothing else may move.
func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b : f32
  %d = arith.subf %s, %a : f32
  %free = arith.addf %d, %a fastmath<fast> : f32
  return %free : f32
}
// -----
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %m = arith.maximumf %a, %b : f32
  %n = arith.minimumf %a, %b fastmath<nsz> : f32
  return %m, %n : f32, f32
}
// -----
func.func @f(%a: i64, %b: i64) -> (i64, i1) {
  %d, %borrow = arith.subui_extended %a, %b : i64, i1
  return %d, %borrow : i64, i1
}
// -----
// What the target cannot hold stays.
func.func @f(%a: f64) -> f64 {
  %r = arith.addf %a, %a : f64
  return %r : f64
}
