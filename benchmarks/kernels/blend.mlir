// A weighted mean of two images of 2,048 by 2,048 pixels, each pixel four floats.
// groups: 32768 1
!image = memref<16777216xf32>
!pixel = vector<4xf32>

gpu.module @kernels {
  gpu.func @main(%a: !image, %b: !image, %out: !image) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %i = gpu.global_id x
    %at = affine.apply affine_map<(i) -> (i * 4)>(%i)
    %x = vector.load %a[%at] : !image, !pixel
    %y = vector.load %b[%at] : !image, !pixel
    %weight = arith.constant dense<0.25> : !pixel
    %gap = arith.subf %y, %x : !pixel
    %step = arith.mulf %gap, %weight : !pixel
    %mean = arith.addf %x, %step : !pixel
    vector.store %mean, %out[%at] : !image, !pixel
    gpu.return
  }
}
