// x * y + x over 2^24 halves, widened at the end, on a target with no f16. Its flags let the product go unrounded.
// groups: 16384 1
!halves = memref<16777216xf16>

gpu.module @kernels {
  gpu.func @main(%a: !halves, %b: !halves, %out: memref<16777216xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %i = gpu.global_id x
    %at = affine.apply affine_map<(i) -> (i * 8)>(%i)
    %x = vector.load %a[%at] : !halves, vector<8xf16>
    %y = vector.load %b[%at] : !halves, vector<8xf16>
    %product = arith.mulf %x, %y fastmath<fast> : vector<8xf16>
    %sum = arith.addf %product, %x fastmath<fast> : vector<8xf16>
    %wide = arith.extf %sum fastmath<fast> : vector<8xf16> to vector<8xf32>
    vector.store %wide, %out[%at] : memref<16777216xf32>, vector<8xf32>
    gpu.return
  }
}
