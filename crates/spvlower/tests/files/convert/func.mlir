// passes: convert-func-to-spirv
func.func @pair(%a: i32) -> (i32, i32) {
  return %a, %a : i32, i32
}
func.func @f(%a: i32) -> i32 {
  %x, %y = call @pair(%a) : (i32) -> (i32, i32)
  return %y : i32
}
