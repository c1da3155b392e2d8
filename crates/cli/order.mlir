// For scripts/order-functions: the everyday ops that the example kernels lack.
func.func @everyday(%floats: memref<64xf32>, %integers: memref<64xi32>)
    attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
  %i = gpu.global_id x
  %x = memref.load %floats[%i] : memref<64xf32>
  %n = memref.load %integers[%i] : memref<64xi32>
  %three = arith.constant 3 : i32

  %f0 = arith.negf %x : f32
  %f1 = arith.minimumf %f0, %x : f32
  %f2 = math.absf %f1 : f32
  %f3 = math.sqrt %f2 : f32
  %f4 = math.log %f3 : f32
  %f5 = math.sin %f4 : f32
  %f6 = math.cos %f5 : f32
  %f7 = math.erf %f6 : f32
  %f8 = math.powf %f7, %x : f32
  %f9 = math.floor %f8 : f32
  %f10 = math.round %f9 : f32
  %f11 = math.copysign %f10, %x : f32
  %less = arith.cmpf olt, %f11, %x : f32
  %f12 = arith.select %less, %f11, %f0 : f32
  memref.store %f12, %floats[%i] : memref<64xf32>

  %n0 = arith.bitcast %f12 : f32 to i32
  %n1 = arith.xori %n0, %n : i32
  %n2 = arith.ori %n1, %three : i32
  %n3 = arith.andi %n2, %n : i32
  %n4 = arith.shli %n3, %three : i32
  %n5 = arith.divsi %n4, %n : i32
  %n6 = arith.remsi %n5, %three : i32
  %n7 = math.absi %n6 : i32
  %n8 = math.ctlz %n7 : i32
  memref.store %n8, %integers[%i] : memref<64xi32>
  return
}
