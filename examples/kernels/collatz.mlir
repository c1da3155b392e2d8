// How many steps of the Collatz map take each number to 1. The numbers outgrow 32 bits on the way; where the target
// lacks Int64 they are held in two words, with the same results. Launch length / 64 workgroups.
gpu.module @kernels {
  gpu.func @collatz(%numbers: memref<?xi64>, %steps: memref<?xi16>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %one = arith.constant 1 : i64
    %three = arith.constant 3 : i64
    %none = arith.constant 0 : i16
    %tick = arith.constant 1 : i16
    %i = gpu.global_id x
    %start = memref.load %numbers[%i] : memref<?xi64>

    %last, %count = scf.while (%n = %start, %taken = %none) : (i64, i16) -> (i64, i16) {
      %more = arith.cmpi ugt, %n, %one : i64
      scf.condition(%more) %n, %taken : i64, i16
    } do {
    ^step(%n: i64, %taken: i16):
      %is_odd = arith.trunci %n : i64 to i1
      %half = arith.shrui %n, %one : i64
      %triple = arith.muli %n, %three : i64
      %above = arith.addi %triple, %one : i64
      %next = arith.select %is_odd, %above, %half : i64
      %one_more = arith.addi %taken, %tick : i16
      scf.yield %next, %one_more : i64, i16
    }
    memref.store %count, %steps[%i] : memref<?xi16>
    gpu.return
  }
}
