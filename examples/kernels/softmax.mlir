// The softmax of each row of a matrix. Launch one workgroup for each row.
!matrix = memref<?x?xf32>

gpu.module @kernels {
  gpu.func @softmax(%in: !matrix, %out: !matrix) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %lowest = arith.constant -3.40282347e38 : f32
    %row = gpu.block_id x
    %first = gpu.thread_id x
    %step = gpu.block_dim x
    %columns = memref.dim %in, %c1 : !matrix

    // Taking the greatest element away keeps `exp` from overflowing.
    %own_peak = scf.for %j = %first to %columns step %step iter_args(%so_far = %lowest) -> f32 {
      %x = memref.load %in[%row, %j] : !matrix
      %greater = arith.maxnumf %so_far, %x : f32
      scf.yield %greater : f32
    }
    %peak = gpu.all_reduce maxnumf %own_peak uniform {} : (f32) -> f32

    %own_sum = scf.for %j = %first to %columns step %step iter_args(%so_far = %zero) -> f32 {
      %x = memref.load %in[%row, %j] : !matrix
      %shifted = arith.subf %x, %peak : f32
      %weight = math.exp %shifted : f32
      memref.store %weight, %out[%row, %j] : !matrix
      %more = arith.addf %so_far, %weight : f32
      scf.yield %more : f32
    }
    %sum = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32

    scf.for %j = %first to %columns step %step {
      %weight = memref.load %out[%row, %j] : !matrix
      %share = arith.divf %weight, %sum : f32
      memref.store %share, %out[%row, %j] : !matrix
    }
    gpu.return
  }
}
