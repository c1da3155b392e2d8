gpu.module @kernels {
  memref.global constant @table : memref<4xi8> = dense<[3, 1, 4, 1]>
  gpu.func @main(%scale: f32, %x: memref<?x4xf16>, %y: memref<?xi8, strided<[?], offset: ?>>, %count: memref<i32>)
      workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %i = gpu.thread_id x
    %table = memref.get_global @table : memref<4xi8>
    %sum = scf.for %j = %c0 to %c4 step %c1 iter_args(%so_far = %scale) -> f32 {
      %half = memref.load %x[%i, %j] : memref<?x4xf16>
      %wide = arith.extf %half : f16 to f32
      %next = arith.maxnumf %so_far, %wide : f32
      scf.yield %next : f32
    }
    memref.store %sum, %tile[%i] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %first = memref.load %tile[%c0] : memref<64xf32, #gpu.address_space<workgroup>>
    %whole = arith.fptosi %first : f32 to i32
    %before = memref.atomic_rmw addi %whole, %count[] : (i32, memref<i32>) -> i32
    %entry = arith.remui %i, %c4 : index
    %byte = memref.load %table[%entry] : memref<4xi8>
    memref.store %byte, %y[%i] : memref<?xi8, strided<[?], offset: ?>>
    gpu.return
  }
}
