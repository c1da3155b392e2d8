!Node_0 = !spirv.struct<Node, (i16, !spirv.ptr<!spirv.struct<Node>, CrossWorkgroup>)>
!ptr_1 = !spirv.ptr<!spirv.struct<(i1), UserTypeGOOGLE={type = vector<8xi8>}>, CrossWorkgroup>
spirv.module Physical64 OpenCL requires #spirv.vce<v1.2, [Kernel, Addresses, Linkage, Int8, Int16, Int64, Float64, Vector16], []> {
  spirv.func @visit(!spirv.ptr<!Node_0, CrossWorkgroup>) -> f64 "Pure" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "visit \22it\22", linkage_type = <Import>>}
  spirv.func @walk(%arg0: !spirv.ptr<!Node_0, CrossWorkgroup> {spirv.decoration = #spirv.decoration<Restrict>, spvlower.name = "first"}, %arg1: !ptr_1) "None" {
    %0 = spirv.Constant 0.5 : f64
    %1 = spirv.Undef : f64
    %2 = spirv.Constant 1 : i32
    %3 = spirv.Constant dense<[0, 1, -1, 127, -128, 5, 6, 7]> : vector<8xi8>
    %4 = spirv.Variable init(%0) {alignment = 8 : i32} : !spirv.ptr<f64, Function>
    spirv.Branch ^bb1(%arg0, %1 : !spirv.ptr<!Node_0, CrossWorkgroup>, f64)
  ^bb1(%5: !spirv.ptr<!Node_0, CrossWorkgroup>, %6: f64):
    %7 = spirv.FunctionCall @visit(%5) : (!spirv.ptr<!Node_0, CrossWorkgroup>) -> f64
    %8 = spirv.CL.sqrt %7 : f64
    spirv.Store "Function" %4, %8 : f64
    %9 = spirv.InBoundsPtrAccessChain %5[%2 %2] : !spirv.ptr<!Node_0, CrossWorkgroup>, i32, i32 -> !spirv.ptr<!spirv.ptr<!Node_0, CrossWorkgroup>, CrossWorkgroup>
    %10 = spirv.Load "CrossWorkgroup" %9 ["Aligned", 8] : !spirv.ptr<!Node_0, CrossWorkgroup>
    %11 = spirv.FOrdLessThan %8, %0 : f64
    spirv.BranchConditional %11, ^bb1(%10, %8 : !spirv.ptr<!Node_0, CrossWorkgroup>, f64), ^bb2
  ^bb2:
    "spirv.raw.Store"(%arg1, %3) : (!ptr_1, vector<8xi8>) -> ()
    spirv.Return
  }
  spirv.EntryPoint "Kernel" @walk
  spirv.ExecutionMode @walk "ContractionOff"
}
