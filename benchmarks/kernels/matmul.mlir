// A product of 512 by 512 matrices, with a tile of 4 by 4 for each invocation. No transfer says that it is in bounds.
// groups: 16 16
!matrix = memref<512x512xf32>
!tile = vector<4x4xf32>
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

gpu.module @kernels {
  gpu.func @main(%a: !matrix, %b: !matrix, %out: !matrix) kernel
      attributes {known_block_size = array<i32: 8, 8, 1>, known_grid_size = array<i32: 16, 16, 1>} {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %row = affine.apply affine_map<(y) -> (y * 4)>(%y)
    %column = affine.apply affine_map<(x) -> (x * 4)>(%x)
    %pad = arith.constant 0.0 : f32
    %zeros = arith.constant dense<0.0> : !tile
    %total = affine.for %k = 0 to 512 step 4 iter_args(%sum = %zeros) -> !tile {
      %left = vector.transfer_read %a[%row, %k], %pad : !matrix, !tile
      %right = vector.transfer_read %b[%k, %column], %pad : !matrix, !tile
      %next = vector.contract #product %left, %right, %sum : !tile, !tile into !tile
      affine.yield %next : !tile
    }
    vector.transfer_write %total, %out[%row, %column] : !tile, !matrix
    gpu.return
  }
}
