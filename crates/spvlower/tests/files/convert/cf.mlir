// passes: convert-cf-to-spirv
func.func @f(%c: i1, %a: i32) -> i32 {
  cf.cond_br %c, ^then, ^end(%a : i32)
  ^then:
  cf.br ^end(%a : i32)
  ^end(%r: i32):
  return %r : i32
}
