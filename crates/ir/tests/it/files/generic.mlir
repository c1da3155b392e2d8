"builtin.module"() <{sym_name = "outer"}> ({
  "toy.func"() <{sym_name = "needs quotes"}> ({
  ^bb0(%arg0: i32, %arg1: i32):
    %0 = "toy.constant"() <{value = 7 : i32}> : () -> i32
    %1 = "toy.add"(%arg0, %0) <{edges = #toy.edges<top, bottom>}> {a.flag} : (i32, i32) -> i32
    %2:2 = "a.pair"(%1) <{property = 1 : i64}> {plain = [1, 2.5 : f32]} : (i32) -> (i32, f32)
    "toy.pack"(%0, %2#0, %arg1) <{operandSegmentSizes = array<i32: 2, 1>, side = #toy<side left>}> : (i32, i32, i32) -> ()
    "toy.pack"() <{operandSegmentSizes = array<i32: 0, 0>, side = #toy<side right>}> : () -> ()
    "toy.scope"() ({
      "toy.call"() <{callee = @other}> : () -> ()
      "toy.yield"() : () -> ()
    }) : () -> ()
    "toy.fork"()[^bb1, ^bb2] : () -> ()
  ^bb1:
    "toy.br"(%1)[^bb3] : (i32) -> ()
  ^bb2:
    "toy.br"(%arg1)[^bb3] : (i32) -> ()
  ^bb3(%3: i32):
    "toy.return"(%3, %2#1) : (i32, f32) -> ()
  }) : () -> ()
  "toy.func"() <{sym_name = "other"}> ({
    "toy.br"()[^bb2] : () -> ()
  ^bb1:
    "toy.sealed"(%0) ({
      %1 = "toy.constant"() <{value = 2 : i32}> : () -> i32
    }) : (i32) -> ()
    %1 = "toy.constant"() <{value = 3 : i32}> : () -> i32
    "toy.return"(%0, %1) : (i32, i32) -> ()
  ^bb2:
    %0 = "toy.constant"() <{value = 1 : i32}> : () -> i32
    "toy.br"()[^bb1] : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "a.regions"() ({
    }, {
    ^bb0:
    }, {
      %0 = "a.cycle"(%0) : (index) -> index
    }) : () -> ()
  }) : () -> ()
}) {a.note = "kept"} : () -> ()
