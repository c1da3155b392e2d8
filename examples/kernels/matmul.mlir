// c = a * b, for matrices of any size. Each workgroup computes an 8 by 8 tile of c, and shares the tiles of a and b
// that it reads. Launch ceil(columns / 8) by ceil(rows / 8) workgroups.
!matrix = memref<?x?xf32>
!tile = memref<8x8xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  func.func @is_inside(%m: !matrix, %row: index, %column: index) -> i1 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = memref.dim %m, %c0 : !matrix
    %columns = memref.dim %m, %c1 : !matrix
    %has_row = arith.cmpi ult, %row, %rows : index
    %has_column = arith.cmpi ult, %column, %columns : index
    %inside = arith.andi %has_row, %has_column : i1
    return %inside : i1
  }

  func.func @load_or_zero(%m: !matrix, %row: index, %column: index) -> f32 {
    %inside = func.call @is_inside(%m, %row, %column) : (!matrix, index, index) -> i1
    %value = scf.if %inside -> f32 {
      %element = memref.load %m[%row, %column] : !matrix
      scf.yield %element : f32
    } else {
      %zero = arith.constant 0.0 : f32
      scf.yield %zero : f32
    }
    return %value : f32
  }

  gpu.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) workgroup(%a_tile: !tile, %b_tile: !tile)
      kernel attributes {known_block_size = array<i32: 8, 8, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %depth = memref.dim %a, %c1 : !matrix

    %total = scf.for %start = %c0 to %depth step %c8 iter_args(%before = %zero) -> f32 {
      %a_column = arith.addi %start, %x : index
      %b_row = arith.addi %start, %y : index
      %from_a = func.call @load_or_zero(%a, %row, %a_column) : (!matrix, index, index) -> f32
      %from_b = func.call @load_or_zero(%b, %b_row, %column) : (!matrix, index, index) -> f32
      memref.store %from_a, %a_tile[%y, %x] : !tile
      memref.store %from_b, %b_tile[%y, %x] : !tile
      gpu.barrier
      %after = scf.for %k = %c0 to %c8 step %c1 iter_args(%sum = %before) -> f32 {
        %left = memref.load %a_tile[%y, %k] : !tile
        %right = memref.load %b_tile[%k, %x] : !tile
        %next = math.fma %left, %right, %sum : f32
        scf.yield %next : f32
      }
      gpu.barrier
      scf.yield %after : f32
    }

    %inside = func.call @is_inside(%c, %row, %column) : (!matrix, index, index) -> i1
    scf.if %inside {
      memref.store %total, %c[%row, %column] : !matrix
    }
    gpu.return
  }
}
