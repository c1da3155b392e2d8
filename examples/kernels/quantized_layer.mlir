// One layer of a quantised network: out = gelu(weights * in). The weights are signed 4-bit integers, and each run of
// 32 has an f16 scale. It needs no capability: a target without 8- or 16-bit types reads and writes the same bytes.
// Launch rows / 16 workgroups.
!weights = memref<?x128xi4>
!scales = memref<?x4xf16>

gpu.module @kernels {
  // x * (1 + erf(x / sqrt(2))) / 2
  func.func @gelu(%x: f32) -> f32 {
    %half = arith.constant 0.5 : f32
    %root_of_half = arith.constant 0.707106781 : f32
    %scaled = arith.mulf %x, %root_of_half : f32
    %erf = math.erf %scaled : f32
    %gate = math.fma %erf, %half, %half : f32
    %y = arith.mulf %x, %gate : f32
    return %y : f32
  }

  gpu.func @layer(%weights: !weights, %scales: !scales, %in: memref<128xf32>, %out: memref<?xf16>)
      kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %row = gpu.global_id x
    %zero = arith.constant 0.0 : f32
    %total = affine.for %run = 0 to 4 iter_args(%before = %zero) -> f32 {
      %dot = affine.for %k = 0 to 32 iter_args(%sum = %zero) -> f32 {
        %column = affine.apply affine_map<(run, k) -> (run * 32 + k)>(%run, %k)
        %code = memref.load %weights[%row, %column] : !weights
        %weight = arith.sitofp %code : i4 to f32
        %x = memref.load %in[%column] : memref<128xf32>
        %next = math.fma %weight, %x, %sum : f32
        affine.yield %next : f32
      }
      %short_scale = memref.load %scales[%row, %run] : !scales
      %scale = arith.extf %short_scale : f16 to f32
      %after = math.fma %dot, %scale, %before : f32
      affine.yield %after : f32
    }
    %y = func.call @gelu(%total) : (f32) -> f32
    %short_y = arith.truncf %y : f32 to f16
    memref.store %short_y, %out[%row] : memref<?xf16>
    gpu.return
  }
}
