// passes: convert-index-to-spirv
func.func @f(%a: index, %b: index) -> i1 {
  %q = index.ceildivu %a, %b
  %r = index.cmp ult(%q, %b)
  return %r : i1
}
