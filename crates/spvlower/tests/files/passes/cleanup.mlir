// passes: canonicalize
func.func @f(%a: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : i32
  %same = arith.addi %a, %c0 : i32
  %x = arith.muli %same, %a : i32
  %y = arith.muli %a, %a : i32
  %z = arith.muli %a, %a : i32
  %dead = arith.subi %x, %a : i32
  return %x, %y, %z : i32, i32, i32
}
// -----
// passes: cse
func.func @f(%a: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : i32
  %same = arith.addi %a, %c0 : i32
  %x = arith.muli %same, %a : i32
  %y = arith.muli %a, %a : i32
  %z = arith.muli %a, %a : i32
  %dead = arith.subi %x, %a : i32
  return %x, %y, %z : i32, i32, i32
}
// -----
// passes: simplify
func.func @f(%a: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : i32
  %same = arith.addi %a, %c0 : i32
  %x = arith.muli %same, %a : i32
  %y = arith.muli %a, %a : i32
  %z = arith.muli %a, %a : i32
  %dead = arith.subi %x, %a : i32
  return %x, %y, %z : i32, i32, i32
}
// -----
// passes: reconcile-unrealized-casts
func.func @f(%a: i32) -> i32 {
  %b = unrealized_conversion_cast %a : i32 to ui32
  %c = unrealized_conversion_cast %b : ui32 to i32
  return %c : i32
}
