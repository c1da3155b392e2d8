// passes: select-kernels{target=vulkan1.3}, lower-affine, convert-to-spirv, cse, spirv-lower-abi-attrs
// The word that was loaded is the operand.
gpu.module @kernels {
  gpu.func @main(%m: memref<?xi8>, %out: memref<i32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.thread_id x
    %i = arith.muli %id, %c4 : index
    %a = vector.load %m[%i] : memref<?xi8>, vector<4xi8>
    %s = arith.extsi %a : vector<4xi8> to vector<4xi32>
    %u = arith.extui %a : vector<4xi8> to vector<4xi32>
    %p = arith.muli %u, %s : vector<4xi32>
    %r = vector.reduction <add>, %p : vector<4xi32> into i32
    memref.store %r, %out[] : memref<i32>
    gpu.return
  }
}
// -----
// passes: compile
// Without the instruction each byte takes one extraction.
gpu.module @kernels {
  gpu.func @main(%m: memref<?xi8>, %out: memref<i32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.thread_id x
    %i = arith.muli %id, %c4 : index
    %a = vector.load %m[%i] : memref<?xi8>, vector<4xi8>
    %s = arith.extsi %a : vector<4xi8> to vector<4xi32>
    %u = arith.extui %a : vector<4xi8> to vector<4xi32>
    %p = arith.muli %u, %s : vector<4xi32>
    %r = vector.reduction <add>, %p : vector<4xi32> into i32
    memref.store %r, %out[] : memref<i32>
    gpu.return
  }
}
