// A matrix of 4,096 by 4,096 signed bytes times a vector of them, on a target with no 8-bit types.
// groups: 64 1
gpu.module @kernels {
  gpu.func @main(%matrix: memref<4096x4096xi8>, %vector: memref<4096xi8>, %out: memref<4096xf32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %row = gpu.global_id x
    %zero = arith.constant 0 : i32
    %total = affine.for %k = 0 to 4096 step 16 iter_args(%sum = %zero) -> i32 {
      %weights = vector.load %matrix[%row, %k] : memref<4096x4096xi8>, vector<16xi8>
      %inputs = vector.load %vector[%k] : memref<4096xi8>, vector<16xi8>
      %left = arith.extsi %weights : vector<16xi8> to vector<16xi32>
      %right = arith.extsi %inputs : vector<16xi8> to vector<16xi32>
      %products = arith.muli %left, %right : vector<16xi32>
      %next = vector.reduction <add>, %products, %sum : vector<16xi32> into i32
      affine.yield %next : i32
    }
    %result = arith.sitofp %total : i32 to f32
    memref.store %result, %out[%row] : memref<4096xf32>
    gpu.return
  }
}
