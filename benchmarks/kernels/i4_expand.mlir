// Expands 2^24 weights of 4 bits, where each run of 32 has an f16 scale, on a target with neither type.
// groups: 16384 1
gpu.module @kernels {
  gpu.func @main(%codes: memref<16777216xi4>, %scales: memref<524288xf16>, %out: memref<16777216xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %i = gpu.global_id x
    %at = affine.apply affine_map<(i) -> (i * 8)>(%i)
    %run = affine.apply affine_map<(i) -> (i floordiv 4)>(%i)
    %eight = vector.load %codes[%at] : memref<16777216xi4>, vector<8xi4>
    %half = memref.load %scales[%run] : memref<524288xf16>
    %scale = arith.extf %half : f16 to f32
    %factors = vector.broadcast %scale : f32 to vector<8xf32>
    %numbers = arith.sitofp %eight : vector<8xi4> to vector<8xf32>
    %weights = arith.mulf %numbers, %factors : vector<8xf32>
    vector.store %weights, %out[%at] : memref<16777216xf32>, vector<8xf32>
    gpu.return
  }
}
