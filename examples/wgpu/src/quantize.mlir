// Divides each number by a step, rounding down, and keeps the result within the range of a signed byte.
gpu.module @kernels {
  gpu.func @quantize(%step: i32, %data: memref<?xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %n = memref.dim %data, %c0 : memref<?xi32>
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %data[%i] : memref<?xi32>
      %level = arith.floordivsi %x, %step : i32
      %raised = arith.maxsi %level, %least : i32
      %clamped = arith.minsi %raised, %most : i32
      memref.store %clamped, %data[%i] : memref<?xi32>
    }
    gpu.return
  }
}
