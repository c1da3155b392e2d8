!node = !spirv.struct<Node, (i16, !spirv.ptr<!spirv.struct<Node>, CrossWorkgroup>)>
!link = !spirv.ptr<!node, CrossWorkgroup>
spirv.module Physical64 OpenCL requires #spirv.vce<v1.2, [Kernel, Addresses, Linkage, Int8, Int16, Int64, Float64, Vector16], []> {
  spirv.func @visit(!link) -> f64 "Pure" attributes {
    linkage_attributes = #spirv.linkage_attributes<linkage_name = "visit \"it\"", linkage_type = <Import>>
  }
  spirv.func @walk(%first: !link {spirv.decoration = #spirv.decoration<Restrict>, spvlower.name = "first"},
                   %out: !spirv.ptr<vector<8xi8>, CrossWorkgroup>) "None" {
    %one = spirv.Constant 1 : i32
    %half = spirv.Constant 0.5 : f64
    %bytes = spirv.Constant dense<[0, 1, -1, 127, -128, 5, 6, 7]> : vector<8xi8>
    %any = spirv.Undef : f64
    %local = spirv.Variable init(%half) {alignment = 8 : i32} : !spirv.ptr<f64, Function>
    spirv.Branch ^again(%first, %any : !link, f64)
  ^again(%node: !link, %before: f64):
    %weight = spirv.FunctionCall @visit(%node) : (!link) -> f64
    %root = spirv.CL.sqrt %weight : f64
    spirv.Store "Function" %local, %root : f64
    %field = spirv.InBoundsPtrAccessChain %node[%one %one] : !link, i32, i32 -> !spirv.ptr<!link, CrossWorkgroup>
    %next = spirv.Load "CrossWorkgroup" %field ["Aligned", 8] : !link
    %more = spirv.FOrdLessThan %root, %half : f64
    spirv.BranchConditional %more, ^again(%next, %root : !link, f64), ^end
  ^end:
    spirv.Store "CrossWorkgroup" %out, %bytes : vector<8xi8>
    spirv.Return
  }
  spirv.EntryPoint "Kernel" @walk
  spirv.ExecutionMode @walk "ContractionOff"
}
