// Adds to `counts` how often each byte occurs. A workgroup counts in its own memory first, which keeps most atomics
// off the buffer. Any number of workgroups will do.
!bins = memref<256xi32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @histogram(%bytes: memref<?xi8>, %counts: memref<256xi32>) workgroup(%own: !bins)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c256 = arith.constant 256 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %thread = gpu.thread_id x
    %threads = gpu.block_dim x

    scf.for %bin = %thread to %c256 step %threads {
      memref.store %zero, %own[%bin] : !bins
    }
    gpu.barrier

    %first = gpu.global_id x
    %groups = gpu.grid_dim x
    %step = arith.muli %groups, %threads : index
    %length = memref.dim %bytes, %c0 : memref<?xi8>
    scf.for %i = %first to %length step %step {
      %byte = memref.load %bytes[%i] : memref<?xi8>
      %bin = arith.index_castui %byte : i8 to index
      %old = memref.atomic_rmw addi %one, %own[%bin] : (i32, !bins) -> i32
    }
    gpu.barrier

    scf.for %bin = %thread to %c256 step %threads {
      %count = memref.load %own[%bin] : !bins
      %old = memref.atomic_rmw addi %count, %counts[%bin] : (i32, memref<256xi32>) -> i32
    }
    gpu.return
  }
}
