//! Atomic updates, with many invocations contending for each element and for its neighbours.

use std::fmt::Write;

use spvlower::ir::{FloatKind, sign_extend, zero_extend};
use spvlower_tests::{Arg, TestTarget, kernel};

use super::{Fields, WORKGROUP, all_targets, count, noise, small_constants};

type Combine = Box<dyn Fn(u64, u64) -> u64>;
/// A kind of update, and its reference.
type Update<T> = (&'static str, fn(T, T) -> T);

/// Runs one kernel in which 32 invocations update 8 elements for each of `kinds`, and checks the results.
fn check(target: &TestTarget, ty: &str, bits: usize, operands: &[u64], kinds: &[(&str, Combine)]) {
    let (input, output) = (format!("memref<40x{ty}>"), format!("memref<8x{ty}>"));
    let mut arguments = format!("%in: {input}");
    let mut body = small_constants()
        + &format!("%at = arith.remui %i, %c8 : index\n%x = memref.load %in[%i] : {input}\n");
    let (updates, before) = operands.split_at(32);
    let mut args = vec![Arg::buffer(&Fields { bits, values: operands.into() }.bytes())];
    for (kind, _) in kinds {
        write!(arguments, ", %{kind}: {output}").unwrap();
        writeln!(body, "memref.atomic_rmw {kind} %x, %{kind}[%at] : ({ty}, {output}) -> {ty}").unwrap();
        args.push(Arg::buffer(&Fields { bits, values: before.into() }.bytes()));
    }
    let result = target.run(&kernel(&arguments, 8, &body), [4, 1, 1], &args);
    for (k, (kind, combine)) in kinds.iter().enumerate() {
        let after =
            |at: usize| updates.iter().skip(at).step_by(8).fold(before[at], |old, &x| combine(old, x));
        let wanted = Fields { bits, values: (0..8).map(after).collect() };
        assert_eq!(result.get::<u8>(k + 1), wanted.bytes(), "{kind} of {ty} on {target}");
    }
}

#[test]
fn every_integer_update_at_every_width() {
    let kinds: [Update<i64>; 9] = [
        ("addi", i64::wrapping_add),
        ("muli", i64::wrapping_mul),
        ("andi", |a, b| a & b),
        ("ori", |a, b| a | b),
        ("xori", |a, b| a ^ b),
        ("maxs", i64::max),
        ("mins", i64::min),
        ("maxu", |a, b| (a as u64).max(b as u64) as i64),
        ("minu", |a, b| (a as u64).min(b as u64) as i64),
    ];
    for target in all_targets().iter().take(3) {
        for (width, bits) in [(1, 8), (4, 4), (8, 8), (16, 16), (32, 32), (64, 64)] {
            let signed = move |bits: u64| sign_extend(bits as i64, width);
            let kinds = kinds.map(|(kind, op)| {
                (kind, Box::new(move |a, b| zero_extend(op(signed(a), signed(b)), width)) as Combine)
            });
            if width < 64 || target.has("Int64Atomics") {
                check(target, &format!("i{width}"), bits, &noise(5, width as usize, 40), &kinds);
            }
        }
    }
}

#[test]
fn every_float_update_at_every_width() {
    let kinds: [Update<f64>; 6] = [
        ("addf", |a, b| a + b),
        ("mulf", |a, b| a * b),
        ("maximumf", f64::max),
        ("minimumf", f64::min),
        ("maxnumf", f64::max),
        ("minnumf", f64::min),
    ];
    for target in all_targets().iter().take(3) {
        for float in [FloatKind::F16, FloatKind::BF16, FloatKind::F32, FloatKind::F64] {
            // Sums and products of five of these are exact in any order.
            let pick = |choice: u64| float.encode([-2.0, 0.5, 1.0, 3.0][choice as usize]);
            let operands: Vec<u64> = noise(7, 2, 40).into_iter().map(pick).collect();
            let kinds = kinds.map(|(kind, op)| {
                (kind, Box::new(move |a, b| float.encode(op(float.decode(a), float.decode(b)))) as Combine)
            });
            if float != FloatKind::F64 || (target.has("Float64") && target.has("Int64Atomics")) {
                check(target, float.name(), float.width() as usize, &operands, &kinds);
            }
        }
    }
}

#[test]
fn an_update_of_a_byte_changes_that_byte_and_returns_it() {
    let body = small_constants()
        + "%bit = arith.constant 128 : i8
           %old = memref.atomic_rmw ori %bit, %data[%c1] : (i8, memref<8xi8>) -> i8
           %other = memref.atomic_rmw assign %old, %data[%c6] : (i8, memref<8xi8>) -> i8
           memref.store %other, %data[%c3] : memref<8xi8>";
    for target in all_targets() {
        let args = [Arg::buffer(&[1u8, 2, 3, 4, 5, 6, 7, 8])];
        let output = target.run(&kernel("%data: memref<8xi8>", 1, &body), [1; 3], &args);
        assert_eq!(output.get::<u8>(0), [1, 130, 3, 7, 5, 6, 2, 8], "{target}");
    }
}

#[test]
fn a_generic_update_gives_each_invocation_its_own_ticket() {
    let shared = format!("memref<2xi16, {WORKGROUP}>");
    let body = small_constants()
        + &format!(
            "%counter = memref.alloc() : {shared}
             %zero = arith.constant 0 : i16
             %three = arith.constant 3 : i16
             memref.store %zero, %counter[%c1] : {shared}
             gpu.barrier
             %ticket = memref.generic_atomic_rmw %counter[%c1] : {shared} {{
             ^bb0(%old: i16):
               %new = arith.addi %old, %three : i16
               memref.atomic_yield %new : i16
             }}
             memref.store %ticket, %out[%i] : memref<32xi16>"
        );
    for target in all_targets() {
        let output = target.run(&kernel("%out: memref<32xi16>", 32, &body), [1; 3], &[Arg::zeros::<i16>(32)]);
        let mut tickets = output.get::<i16>(0);
        tickets.sort_unstable();
        assert_eq!(tickets, (0..32).map(|k| 3 * k).collect::<Vec<_>>(), "{target}");
    }
}

#[test]
fn a_float_sum_is_one_instruction_where_the_target_has_it() {
    let body = "memref.atomic_rmw addf %x, %sum[] : (f32, memref<f32>) -> f32";
    for target in all_targets() {
        let words = target.compile(&kernel("%sum: memref<f32>, %x: f32", 1, body));
        let is_native = target.has("AtomicFloat32AddEXT");
        assert_eq!(count(&words, "OpAtomicFAddEXT"), usize::from(is_native), "{target}");
        assert_eq!(count(&words, "OpAtomicCompareExchange"), usize::from(!is_native), "{target}");
    }
}
