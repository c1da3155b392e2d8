#map = affine_map<()[s0] -> (s0 ceildiv 8)>
#map1 = affine_map<()[s0] -> (s0 * 8)>
#map2 = affine_map<()[s0] -> (s0 * 4)>
module attributes {gpu.container_module} {
  func.func @main(%arg0: memref<?x16xf32>, %arg1: memref<16x32xf32>, %arg2: memref<32xf32>, %arg3: memref<32x4xf32>) -> memref<?x4xf32> {
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x16xf32>
    %alloc = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x32xf32>
    %0 = affine.apply #map()[%dim]
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%0, %c8, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %alloc : memref<?x32xf32>)
    gpu.launch_func  @main_kernel_0::@main_kernel blocks in (%0, %c8, %c1) threads in (%c8, %c4, %c1)  args(%arg0 : memref<?x16xf32>, %arg1 : memref<16x32xf32>, %alloc : memref<?x32xf32>)
    gpu.launch_func  @main_kernel_1::@main_kernel blocks in (%0, %c8, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %arg2 : memref<32xf32>, %alloc : memref<?x32xf32>)
    %alloc_0 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x4xf32>
    gpu.launch_func  @main_kernel_2::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %alloc_0 : memref<?x4xf32>)
    gpu.launch_func  @main_kernel_3::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %alloc : memref<?x32xf32>, %arg3 : memref<32x4xf32>, %alloc_0 : memref<?x4xf32>)
    %alloc_1 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf32>
    gpu.launch_func  @main_kernel_4::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c1, %c1)  args(%dim : index, %alloc_1 : memref<?xf32>)
    gpu.launch_func  @main_kernel_5::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c1, %c1)  args(%dim : index, %alloc_0 : memref<?x4xf32>, %alloc_1 : memref<?xf32>)
    gpu.launch_func  @main_kernel_6::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %alloc_1 : memref<?xf32>, %alloc_0 : memref<?x4xf32>)
    gpu.launch_func  @main_kernel_7::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c1, %c1)  args(%dim : index, %alloc_1 : memref<?xf32>)
    gpu.launch_func  @main_kernel_8::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c1, %c1)  args(%dim : index, %alloc_0 : memref<?x4xf32>, %alloc_1 : memref<?xf32>)
    gpu.launch_func  @main_kernel_9::@main_kernel blocks in (%0, %c1, %c1) threads in (%c8, %c4, %c1)  args(%dim : index, %alloc_1 : memref<?xf32>, %alloc_0 : memref<?x4xf32>)
    memref.dealloc %alloc : memref<?x32xf32>
    memref.dealloc %alloc_1 : memref<?xf32>
    return %alloc_0 : memref<?x4xf32>
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?x32xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %c32 = arith.constant 32 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = affine.apply #map2()[%block_id_y]
      %2 = arith.addi %thread_id_x, %0 : index
      %3 = arith.addi %thread_id_y, %1 : index
      %4 = arith.cmpi ult, %2, %arg0 : index
      %5 = arith.cmpi ult, %3, %c32 : index
      %6 = arith.andi %4, %5 : i1
      scf.if %6 {
        memref.store %cst, %arg1[%2, %3] : memref<?x32xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_0 {
    gpu.func @main_kernel(%arg0: memref<?x16xf32>, %arg1: memref<16x32xf32>, %arg2: memref<?x32xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %c1 = arith.constant 1 : index
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %dim = memref.dim %arg0, %c0 : memref<?x16xf32>
      %0 = affine.apply #map1()[%block_id_x]
      %1 = affine.apply #map2()[%block_id_y]
      %2 = arith.addi %thread_id_x, %0 : index
      %3 = arith.addi %thread_id_y, %1 : index
      %4 = arith.cmpi ult, %2, %dim : index
      %5 = arith.cmpi ult, %3, %c32 : index
      %6 = arith.andi %4, %5 : i1
      scf.if %6 {
        scf.for %arg3 = %c0 to %c16 step %c1 {
          %7 = memref.load %arg0[%2, %arg3] : memref<?x16xf32>
          %8 = memref.load %arg1[%arg3, %3] : memref<16x32xf32>
          %9 = memref.load %arg2[%2, %3] : memref<?x32xf32>
          %10 = arith.mulf %7, %8 : f32
          %11 = arith.addf %9, %10 : f32
          memref.store %11, %arg2[%2, %3] : memref<?x32xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_1 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<32xf32>, %arg2: memref<?x32xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %c32 = arith.constant 32 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = affine.apply #map2()[%block_id_y]
      %2 = arith.addi %thread_id_x, %0 : index
      %3 = arith.addi %thread_id_y, %1 : index
      %4 = arith.cmpi ult, %2, %arg0 : index
      %5 = arith.cmpi ult, %3, %c32 : index
      %6 = arith.andi %4, %5 : i1
      scf.if %6 {
        %7 = memref.load %arg1[%3] : memref<32xf32>
        %8 = memref.load %arg2[%2, %3] : memref<?x32xf32>
        %9 = arith.addf %8, %7 : f32
        %10 = arith.maxnumf %9, %cst : f32
        memref.store %10, %arg2[%2, %3] : memref<?x32xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_2 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?x4xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %c4 = arith.constant 4 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      %3 = arith.cmpi ult, %thread_id_y, %c4 : index
      %4 = arith.andi %2, %3 : i1
      scf.if %4 {
        memref.store %cst, %arg1[%1, %thread_id_y] : memref<?x4xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_3 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?x32xf32>, %arg2: memref<32x4xf32>, %arg3: memref<?x4xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      %3 = arith.cmpi ult, %thread_id_y, %c4 : index
      %4 = arith.andi %2, %3 : i1
      scf.if %4 {
        scf.for %arg4 = %c0 to %c32 step %c1 {
          %5 = memref.load %arg1[%1, %arg4] : memref<?x32xf32>
          %6 = memref.load %arg2[%arg4, %thread_id_y] : memref<32x4xf32>
          %7 = memref.load %arg3[%1, %thread_id_y] : memref<?x4xf32>
          %8 = arith.mulf %5, %6 : f32
          %9 = arith.addf %7, %8 : f32
          memref.store %9, %arg3[%1, %thread_id_y] : memref<?x4xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_4 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?xf32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
      %cst = arith.constant -3.40282347E+38 : f32
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %cst, %arg1[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_5 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?x4xf32>, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg3 = %c0 to %c4 step %c1 {
          %3 = memref.load %arg1[%1, %arg3] : memref<?x4xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = arith.maxnumf %4, %3 : f32
          memref.store %5, %arg2[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_6 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?xf32>, %arg2: memref<?x4xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %c4 = arith.constant 4 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      %3 = arith.cmpi ult, %thread_id_y, %c4 : index
      %4 = arith.andi %2, %3 : i1
      scf.if %4 {
        %5 = memref.load %arg1[%1] : memref<?xf32>
        %6 = memref.load %arg2[%1, %thread_id_y] : memref<?x4xf32>
        %7 = arith.subf %6, %5 : f32
        %8 = math.exp %7 : f32
        memref.store %8, %arg2[%1, %thread_id_y] : memref<?x4xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_7 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?xf32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        memref.store %cst, %arg1[%1] : memref<?xf32>
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_8 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?x4xf32>, %arg2: memref<?xf32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      scf.if %2 {
        scf.for %arg3 = %c0 to %c4 step %c1 {
          %3 = memref.load %arg1[%1, %arg3] : memref<?x4xf32>
          %4 = memref.load %arg2[%1] : memref<?xf32>
          %5 = arith.addf %4, %3 : f32
          memref.store %5, %arg2[%1] : memref<?xf32>
        }
      }
      gpu.return
    }
  }
  gpu.module @main_kernel_9 {
    gpu.func @main_kernel(%arg0: index, %arg1: memref<?xf32>, %arg2: memref<?x4xf32>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      %c4 = arith.constant 4 : index
      %block_id_x = gpu.block_id  x
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map1()[%block_id_x]
      %1 = arith.addi %thread_id_x, %0 : index
      %2 = arith.cmpi ult, %1, %arg0 : index
      %3 = arith.cmpi ult, %thread_id_y, %c4 : index
      %4 = arith.andi %2, %3 : i1
      scf.if %4 {
        %5 = memref.load %arg1[%1] : memref<?xf32>
        %6 = memref.load %arg2[%1, %thread_id_y] : memref<?x4xf32>
        %7 = arith.divf %6, %5 : f32
        memref.store %7, %arg2[%1, %thread_id_y] : memref<?x4xf32>
      }
      gpu.return
    }
  }
}

