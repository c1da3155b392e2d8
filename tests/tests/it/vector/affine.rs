//! The `affine` dialect.

use super::kernel::Ty::*;
use super::kernel::*;

fn expect_index(k: &mut Kernel, op: impl std::fmt::Display, number: i64) {
    let index = k.op(&op);
    let word = k.op(format!("arith.index_cast {index} : index to i32"));
    let boxed = k.op(format!("vector.broadcast {word} : i32 to vector<i32>"));
    k.expect_value(&boxed, &op.to_string(), &[], |_| number);
}

#[test]
fn quotients_round_the_right_way() {
    check(&[Int(32)], |k| {
        for number in [i32::MIN.into(), -9, -8, -1, 0, 7, 9, i32::MAX.into()] {
            let x = k.unknown(number);
            // The compiler knows that this one is not negative.
            let clamped = k.op(format!("affine.max affine_map<(x) -> (x, 0)>({x})"));
            for (x, number) in [(x, number), (clamped, number.max(0))] {
                for (divisor, text) in [(1, "1"), (3, "3"), (8, "8"), (7, "s")] {
                    let (s, floor) = (k.unknown(divisor), number.div_euclid(divisor));
                    let ceil = -(-number).div_euclid(divisor);
                    for (op, result) in
                        [("floordiv", floor), ("ceildiv", ceil), ("mod", number - floor * divisor)]
                    {
                        expect_index(
                            k,
                            format!("affine.apply affine_map<(x)[s] -> (x {op} {text})>({x})[{s}]"),
                            result,
                        );
                    }
                }
            }
        }
    });
}

#[test]
fn indices_split_and_join() {
    check(&[Int(32)], |k| {
        let five = k.unknown(5);
        for number in [-38i64, 0, 119] {
            let x = k.unknown(number);
            let parts = k.results(
                3,
                format!("affine.delinearize_index {x} into (2, {five}, 3) : index, index, index"),
            );
            let expected = [number.div_euclid(15), number.rem_euclid(15) / 3, number.rem_euclid(3)];
            for (at, expected) in expected.into_iter().enumerate() {
                expect_index(k, format!("affine.apply affine_map<(x) -> (x)>({parts}#{at})"), expected);
            }
            expect_index(
                k,
                format!("affine.linearize_index [{parts}#0, {parts}#1, {parts}#2] by ({five}, 3) : index"),
                number,
            );
            expect_index(
                k,
                format!("affine.min affine_map<(x)[n] -> (x, n - x * 2, 9)>({x})[{five}]"),
                number.min(5 - number * 2),
            );
        }
    });
}

#[test]
fn loops_and_conditions_follow_their_bounds() {
    check(&[Int(32)], |k| {
        for n in [-7, 0, 4, 30] {
            let (bound, start) = (k.unknown(n), k.constant(17));
            let op = format!(
                "affine.for %i = max affine_map<()[n] -> (-n, -5)>()[{bound}] to min affine_map<()[n] -> (n, 11)>()[{bound}]
                     step 2 iter_args(%sum = {start}) -> index {{
                   %term = affine.if affine_set<(i) : (i mod 3 == 1, 6 - i >= 0)>(%i) -> index {{
                     affine.yield %i : index
                   }} else {{
                     affine.yield {start} : index
                   }}
                   %next = arith.addi %sum, %term : index
                   affine.yield %next : index
                 }}"
            );
            let terms = ((-n).max(-5)..n.min(11))
                .step_by(2)
                .map(|i| if i.rem_euclid(3) == 1 && i <= 6 { i } else { 17 });
            expect_index(k, op, 17 + terms.sum::<i64>());

            let terms = || (0..n.min(5)).flat_map(|i| [-3, -1].map(|j| i * 2 + j));
            for (kind, result) in [
                ("addi", terms().sum()),
                ("maxs", terms().max().unwrap_or(i32::MIN.into())),
                ("mins", terms().min().unwrap_or(i32::MAX.into())),
            ] {
                let op = format!(
                    r#"affine.parallel (%i, %j) = (0, -3) to (min(symbol({bound}), 5), 0) step (1, 2) reduce ("{kind}") -> i32 {{
                         %term = affine.apply affine_map<(i, j) -> (i * 2 + j)>(%i, %j)
                         %word = arith.index_cast %term : index to i32
                         affine.yield %word : i32
                       }}"#
                );
                k.expect_scalar(op, result);
            }
        }
    });
}

#[test]
fn accesses_apply_their_maps() {
    check(&[Int(8), Float("f32")], |k| {
        let ((m, first), v, x, i) = (k.memref([3, 7], false), k.input(&[3]), k.scalar(), k.unknown(-3));
        k.expect_scalar(format!("affine.load {m}[{i} mod 2, 2 - {i}] : {}", m.ty), m.at(&[1, 5]));
        let op = format!("affine.vector_load {m}[2, symbol({i}) + 4] : {}, {}", m.ty, v.ty);
        k.expect(op, &[3], |p| m.at(&[2, p[0] + 1]));
        k.line(format!("affine.store {x}, {m}[0, -{i}] : {}", m.ty));
        k.update(first + 3, x.lanes[0], "affine.store");
        k.line(format!("affine.vector_store {v}, {m}[-{i} floordiv 2, 4] : {}, {}", m.ty, v.ty));
        (0..3).for_each(|at| k.update(first + 11 + at, v.lanes[at], "affine.vector_store"));
    });
}
