// Divides each of 16,384 rows of 256 by its root mean square, with a workgroup for each row.
// groups: 16384 1
!matrix = memref<16384x256xf32>

gpu.module @kernels {
  gpu.func @main(%in: !matrix, %out: !matrix) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %row = gpu.block_id x
    %t = gpu.thread_id x
    %column = affine.apply affine_map<(t) -> (t * 4)>(%t)
    %x = vector.load %in[%row, %column] : !matrix, vector<4xf32>
    %squares = arith.mulf %x, %x : vector<4xf32>
    %own = vector.reduction <add>, %squares : vector<4xf32> into f32
    %sum = gpu.all_reduce add %own uniform {} : (f32) -> f32
    %share = arith.constant 0.00390625 : f32
    %mean = arith.mulf %sum, %share : f32
    %scale = math.rsqrt %mean : f32
    %scales = vector.broadcast %scale : f32 to vector<4xf32>
    %y = arith.mulf %x, %scales : vector<4xf32>
    vector.store %y, %out[%row, %column] : !matrix, vector<4xf32>
    gpu.return
  }
}
