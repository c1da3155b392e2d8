//! The `scf` dialect.

use spvlower_tests::{Arg, targets};

use super::*;

/// Runs `body`, which makes an i32 `%result`, and compares that with `wanted` for each invocation.
#[track_caller]
fn check(body: &str, wanted: impl Fn(i32) -> i32) {
    let body = format!(
        "%i = arith.index_cast %id : index to i32\n{body}\nmemref.store %result, %out[%id] : memref<16xi32>"
    );
    let wanted: Vec<i32> = (0..THREADS as i32).map(wanted).collect();
    for target in targets() {
        let output =
            target.run(&module("", "%out: memref<16xi32>", &body), [1; 3], &[Arg::zeros::<i32>(THREADS)]);
        assert_eq!(output.get::<i32>(0), wanted, "{target}");
    }
}

#[test]
fn a_loop_with_no_trips_gives_its_initial_value() {
    let body = "%init = arith.constant 17 : i32
        %result = scf.for %k = %c4 to %id step %c3 iter_args(%sum = %init) -> i32 {
          %next = arith.addi %sum, %i : i32
          scf.yield %next : i32
        }";
    check(body, |i| 17 + i * (4..i).step_by(3).count() as i32);
}

/// Each invocation counts the trips of its own loop, and sums the counter.
#[test]
fn counters_of_any_width_stop_at_the_top_of_their_range() {
    let mut ranges = Vec::new();
    let mut body = String::from("%zero = arith.constant 0 : i64\n%factor = arith.constant 31 : i64\n");
    for (n, (width, is_signed)) in
        [8, 16, 32, 64].into_iter().flat_map(|w| [(w, true), (w, false)]).enumerate()
    {
        let (least, most): (i128, i128) =
            if is_signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
        let big = (1 << (width - 1)) - 1;
        let cases = [[most - 10, most, 7], [least, most, big], [most, least, 1], [least, least + 5, 2]];
        ranges.extend(cases.repeat(4).into_iter().map(|range| (width, range)));
        let (sign, extend) = if is_signed { ("", "extsi") } else { ("unsigned", "extui") };
        let cast = |op, from: &str, ty_from, ty_to| match width {
            64 => format!("arith.ori {from}, %zero : i64"),
            _ => format!("arith.{op} {from} : i{ty_from} to i{ty_to}"),
        };
        body += &format!("%row{n} = arith.constant {n} : index\n");
        for part in 0..3 {
            body +=
                &format!("%wide{n}_{part} = memref.load %in[%row{n}, %id, %c{part}] : memref<8x16x3xi64>\n");
            body += &format!("%b{n}_{part} = {}\n", cast("trunci", &format!("%wide{n}_{part}"), 64, width));
        }
        body += &format!(
            "%r{n} = scf.for {sign} %k = %b{n}_0 to %b{n}_1 step %b{n}_2 iter_args(%hash = %factor) -> i64 : i{width} {{
               %long = {}\n%scaled = arith.muli %hash, %factor : i64\n%next = arith.addi %scaled, %long : i64
               scf.yield %next : i64
             }}
             memref.store %r{n}, %out[%row{n}, %id] : memref<8x16xi64>\n",
            cast(extend, "%k", width, 64)
        );
    }
    let input: Vec<i64> = ranges.iter().flat_map(|(_, range)| range.map(|bound| bound as i64)).collect();
    let hash = |&(_, [start, end, step]): &(u32, [i128; 3])| {
        let counters = std::iter::successors(Some(start), |at| Some(at + step)).take_while(|&at| at < end);
        counters.fold(31i64, |hash, at| hash.wrapping_mul(31).wrapping_add(at as i64))
    };
    let text = module("", "%in: memref<8x16x3xi64>, %out: memref<8x16xi64>", &body);
    for target in targets() {
        let output = target.run(&text, [1; 3], &[Arg::buffer(&input), Arg::zeros::<i64>(ranges.len())]);
        assert_eq!(output.get::<i64>(1), ranges.iter().map(hash).collect::<Vec<_>>(), "{target}");
    }
}

#[test]
fn a_counter_from_zero_stops_at_the_top_and_at_a_negative_end() {
    let body = "%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %top = arith.constant 2147483647 : i32
        %step = arith.constant 1500000000 : i32
        %end = arith.muli %top, %i : i32
        %result = scf.for %k = %zero to %end step %step iter_args(%trips = %zero) -> i32 : i32 {
          %next = arith.addi %trips, %one : i32
          scf.yield %next : i32
        }";
    check(body, |i| (0..i64::from(i32::MAX.wrapping_mul(i))).step_by(1_500_000_000).count() as i32);
}

#[test]
fn a_while_loop_hands_different_values_to_each_region() {
    let body = "%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %r:3 = scf.while (%n = %i, %a = %zero, %b = %one) : (i32, i32, i32) -> (i32, i64, i32) {
          %more = arith.cmpi sgt, %n, %zero : i32
          %less = scf.if %more -> i32 {
            %m = arith.subi %n, %one : i32
            scf.yield %m : i32
          } else {
            scf.yield %n : i32
          }
          %long = arith.extsi %b : i32 to i64
          scf.condition(%more) %less, %long, %a : i32, i64, i32
        } do {
        ^bb0(%n: i32, %long: i64, %a: i32):
          %b = arith.trunci %long : i64 to i32
          %sum = arith.addi %a, %b : i32
          scf.yield %n, %b, %sum : i32, i32, i32
        }
        %result = arith.addi %r#0, %r#2 : i32";
    check(body, |i| (0..i).fold((0, 1), |(a, b), _| (b, a + b)).0);
}

#[test]
fn a_switch_ignores_cases_that_no_index_equals() {
    let body = "%at = arith.subi %id, %c1 : index
        %result = scf.index_switch %at -> i32
        case -1 { %v = arith.constant 100 : i32 \n scf.yield %v : i32 }
        case 2 { %v = arith.muli %i, %i : i32 \n scf.yield %v : i32 }
        case 8589934595 { %v = arith.constant 7 : i32 \n scf.yield %v : i32 }
        default { scf.yield %i : i32 }";
    check(body, |i| [100, 1, 2, 9].get(i as usize).copied().unwrap_or(i));
}

#[test]
fn a_parallel_nest_reduces_several_values() {
    let body = "%init = arith.constant 5 : i32
        %wide = arith.constant -1 : i64
        %r:2 = scf.parallel (%x, %y) = (%c1, %c0) to (%id, %c4) step (%c2, %c1) init (%wide, %init) -> (i64, i32) {
          %p = arith.muli %x, %y : index
          %long = arith.index_cast %p : index to i64
          %short = arith.index_cast %p : index to i32
          scf.reduce(%long, %short : i64, i32) {
          ^bb0(%a: i64, %b: i64):
            %most = arith.maxsi %a, %b : i64
            scf.reduce.return %most : i64
          }, {
          ^bb0(%a: i32, %b: i32):
            %sum = arith.addi %a, %b : i32
            scf.reduce.return %sum : i32
          }
        }
        %most = arith.trunci %r#0 : i64 to i32
        %result = arith.muli %most, %r#1 : i32";
    check(body, |i| {
        let products = || (1..i).step_by(2).flat_map(|x| (0..4).map(move |y| x * y));
        products().max().unwrap_or(-1) * (5 + products().sum::<i32>())
    });
}

#[test]
fn a_forall_visits_every_point() {
    let body = "scf.forall (%x, %y) = (1, 0) to (6, %id) step (2, %c3) {
          %p = arith.addi %x, %y : index
          %short = arith.index_cast %p : index to i32
          %old = memref.atomic_rmw addi %short, %out[%id] : (i32, memref<16xi32>) -> i32
        }
        %result = memref.load %out[%id] : memref<16xi32>";
    check(body, |i| (0..i).step_by(3).map(|y| 9 + 3 * y).sum());
}

#[test]
fn an_if_with_empty_regions_chooses_lanes() {
    let body = "%odd = arith.trunci %i : i32 to i1
        %a = vector.broadcast %i : i32 to vector<6xi32>
        %b = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
        %v = scf.if %odd -> vector<6xi32> { scf.yield %a : vector<6xi32> } else { scf.yield %b : vector<6xi32> }
        %result = vector.reduction <add>, %v : vector<6xi32> into i32";
    check(body, |i| if i % 2 == 1 { 6 * i } else { 21 });
}

#[test]
fn the_deepest_nest_fits_a_small_stack() {
    let depth = spvlower::Module::DEFAULT_NESTING_LIMIT - 6;
    let store = "memref.store %id, %out[%id] : memref<16xindex>\n";
    let loops: String =
        (0..depth).map(|n| format!("scf.for %k{n} = %c0 to %id step %c2 {{\n{store}")).collect();
    let text = module("", "%out: memref<16xindex>", &(loops + &"}\n".repeat(depth)));
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || compile(&text));
    thread.unwrap().join().unwrap().unwrap();
}

#[test]
fn constant_loops_of_at_most_one_trip_keep_their_meaning() {
    let counted = |name: &str, range: &str, init: &str| {
        format!(
            "{name} = scf.for %k = {range} iter_args(%sum = {init}) -> i32 {{
               %short = arith.index_cast %k : index to i32
               %next = arith.addi %sum, %short : i32
               scf.yield %next : i32
             }}\n"
        )
    };
    let none = counted("%none", "%c3 to %c3 step %c1", "%i");
    let one = counted("%one", "%c3 to %c4 step %c2", "%none");
    check(&(none + &one + &counted("%result", "%c1 to %c4 step %c2", "%one")), |i| i + 3 + (1 + 3));
}

/// PoCL 7.1 gets this wrong without the setting in `scripts/with-drivers`.
#[test]
fn a_divergent_loop_may_begin_with_a_uniform_one() {
    let body = "%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %many = arith.constant 1000 : index
        %last = scf.while (%left = %i) : (i32) -> i32 {
          scf.for %k = %c0 to %many step %c1 {
            %old = memref.atomic_rmw addi %one, %out[%id] : (i32, memref<16xi32>) -> i32
          }
          %goes_on = arith.cmpi sgt, %left, %zero : i32
          %next = arith.subi %left, %one : i32
          scf.condition(%goes_on) %next : i32
        } do {
        ^bb0(%left: i32):
          scf.yield %left : i32
        }
        %result = memref.load %out[%id] : memref<16xi32>";
    check(body, |i| 1000 * (i + 1));
}
