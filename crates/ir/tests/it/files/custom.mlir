module @outer attributes {a.note = "kept"} {
  toy.func @"needs quotes" {
  ^bb0(%arg0: i32, %arg1: i32):
    %0 = toy.constant 7 : i32
    %1 = toy.add %arg0, %0 edges<top, bottom> {a.flag} : i32
    %2:2 = "a.pair"(%1) <{property = 1 : i64}> {plain = [1, 2.5 : f32]} : (i32) -> (i32, f32)
    toy.pack left[%0, %2#0] and %arg1
    toy.pack right[]
    toy.scope {
      toy.call @other
    }
    toy.fork[^bb1, ^bb2]
  ^bb1:
    toy.br ^bb3(%1 : i32)
  ^bb2:
    toy.br ^bb3(%arg1 : i32)
  ^bb3(%3: i32):
    toy.return %3, %2#1 : i32, f32
  }
  toy.func @other {
    toy.br ^bb2
  ^bb1:
    toy.sealed %0 : i32 {
      %1 = toy.constant 2 : i32
    }
    %1 = toy.constant 3 : i32
    toy.return %0, %1 : i32, i32
  ^bb2:
    %0 = toy.constant 1 : i32
    toy.br ^bb1
  }
  module {
    "a.regions"() ({
    }, {
    ^bb0:
    }, {
      %0 = "a.cycle"(%0) : (index) -> index
    }) : () -> ()
  }
}
