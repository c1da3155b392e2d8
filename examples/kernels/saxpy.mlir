// y = a * x + y, for vectors of any length.
func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>)
    attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %y, %c0 : memref<?xf32>
  %i = gpu.global_id x
  %inside = arith.cmpi ult, %i, %n : index
  scf.if %inside {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %sum = math.fma %a, %xi, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  return
}
