//! Building vectors, taking them apart and rearranging their lanes.

use super::kernel::Ty::*;
use super::kernel::*;

#[test]
fn lanes_move_between_any_shapes() {
    check(&TYPES, |k| {
        let (x, row, column) = (k.scalar(), k.input(&[5]), k.input(&[3, 1]));
        let (tile, other, cube) = (k.input(&[3, 5]), k.input(&[2, 5]), k.input(&[2, 3, 2]));
        let (ty, tile_ty) = (k.ty, &tile.ty);
        k.expect(format!("vector.broadcast {x} : {ty} to {}", other.ty), &[2, 5], |_| x.at(&[]));
        k.expect(format!("vector.broadcast {row} : {} to {}", row.ty, other.ty), &[2, 5], |p| {
            row.at(&p[1..])
        });
        let op = format!("vector.broadcast {column} : {} to {}", column.ty, cube.ty);
        k.expect(op, &[2, 3, 2], |p| column.at(&[p[1], 0]));

        k.expect_scalar(format!("vector.extract {tile}[2, 4] : {ty} from {tile_ty}"), tile.at(&[2, 4]));
        k.expect(format!("vector.extract {tile}[1] : {} from {tile_ty}", row.ty), &[5], |p| {
            tile.at(&[1, p[0]])
        });
        let op = format!("vector.insert {x}, {row}[2] : {ty} into {}", row.ty);
        k.expect(op, &[5], |p| if p == [2] { x.at(&[]) } else { row.at(p) });
        let op = format!("vector.insert {row}, {other}[1] : {} into {}", row.ty, other.ty);
        k.expect(op, &[2, 5], |p| if p[0] == 1 { row.at(&p[1..]) } else { other.at(p) });

        let slice = "{offsets = [1, 2], sizes = [2, 3], strides = [1, 1]}";
        let op = format!("vector.extract_strided_slice {tile} {slice} : {tile_ty} to {}", k.vector(&[2, 3]));
        k.expect(op, &[2, 3], |p| tile.at(&[p[0] + 1, p[1] + 2]));
        let slice = "{offsets = [1, 0, 1], strides = [1, 1]}";
        let op =
            format!("vector.insert_strided_slice {column}, {cube} {slice} : {} into {}", column.ty, cube.ty);
        k.expect(op, &[2, 3, 2], |p| if p[0] == 1 && p[2] == 1 { column.at(&[p[1], 0]) } else { cube.at(p) });

        let op = format!("vector.shuffle {tile}, {other} [4, 0] : {tile_ty}, {}", other.ty);
        k.expect(op, &[2, 5], |p| if p[0] == 0 { other.at(&[1, p[1]]) } else { tile.at(&[0, p[1]]) });
        let (short, picks) = (k.input(&[2]), [6, 4, 0, 5, 3, 3]);
        let op = format!("vector.shuffle {row}, {short} {picks:?} : {}, {}", row.ty, short.ty);
        k.expect(op, &[6], |p| [&row.lanes[..], &short.lanes].concat()[picks[p[0]]]);

        let zero = if let Float(_) = ty { "0.0" } else { "0" };
        let zeros = k.op(format!("arith.constant dense<{zero}> : {}", row.ty));
        let op = format!("vector.shuffle {zeros}, {row} [7, 1, 5] : {0}, {0}", row.ty);
        k.expect(op, &[3], |p| [row.lanes[2], 0, row.lanes[0]][p[0]]);

        let op = format!("vector.transpose {cube}, [1, 2, 0] : {} to {}", cube.ty, k.vector(&[3, 2, 2]));
        k.expect(op, &[3, 2, 2], |p| cube.at(&[p[2], p[0], p[1]]));
        let odd = k.input(&[2, 5]);
        let op = format!("vector.interleave {other}, {odd} : {} -> {}", odd.ty, k.vector(&[2, 10]));
        k.expect(op, &[2, 10], |p| [&other, &odd][p[1] % 2].at(&[p[0], p[1] / 2]));
        let halves =
            k.results(2, format!("vector.deinterleave {cube} : {} -> {}", cube.ty, k.vector(&[2, 3, 1])));
        for half in 0..2 {
            k.expect_value(&format!("{halves}#{half}"), "deinterleave", &[2, 3, 1], |p| {
                cube.at(&[p[0], p[1], half])
            });
        }
        let parts = k.results(5, format!("vector.to_elements {row} : {}", row.ty));
        let op = format!("vector.from_elements {parts}#4, {x}, {parts}#0, {parts}#1 : {}", k.vector(&[2, 2]));
        k.expect(op, &[2, 2], |p| [[row.lanes[4], x.lanes[0]], [row.lanes[0], row.lanes[1]]][p[0]][p[1]]);
    });
}

#[test]
fn positions_may_be_dynamic() {
    check(&TYPES, |k| {
        let (ty, x, row, tile) = (k.ty, k.scalar(), k.input(&[3]), k.input(&[4, 3]));
        for size in [1, 4, 7, 70] {
            let v = k.input(&[size]);
            for at in [size / 3, size - 1] {
                let i = k.unknown(at as i64);
                k.expect_scalar(format!("vector.extract {v}[{i}] : {ty} from {}", v.ty), v.at(&[at]));
                if size < 8 {
                    let op = format!("vector.insert {x}, {v}[{i}] : {ty} into {}", v.ty);
                    k.expect(op, &[size], |p| if p == [at] { x.at(&[]) } else { v.at(p) });
                }
            }
        }
        let (one, two, tile_ty) = (k.unknown(1), k.unknown(2), &tile.ty);
        k.expect_scalar(
            format!("vector.extract {tile}[{two}, {one}] : {ty} from {tile_ty}"),
            tile.at(&[2, 1]),
        );
        k.expect_scalar(format!("vector.extract {tile}[3, {one}] : {ty} from {tile_ty}"), tile.at(&[3, 1]));
        k.expect_scalar(format!("vector.extract {tile}[{one}, 2] : {ty} from {tile_ty}"), tile.at(&[1, 2]));
        k.expect(format!("vector.extract {tile}[{two}] : {} from {tile_ty}", row.ty), &[3], |p| {
            tile.at(&[2, p[0]])
        });
        let op = format!("vector.insert {row}, {tile}[{one}] : {} into {tile_ty}", row.ty);
        k.expect(op, &[4, 3], |p| if p[0] == 1 { row.at(&p[1..]) } else { tile.at(p) });
        let op = format!("vector.insert {x}, {tile}[{two}, 0] : {ty} into {tile_ty}");
        k.expect(op, &[4, 3], |p| if p == [2, 0] { x.at(&[]) } else { tile.at(p) });
    });
}

#[test]
fn a_bitcast_keeps_the_bytes() {
    check(&[Int(32)], |k| {
        let words = k.input(&[6]);
        let bytes = k.ty.encode(&words.lanes);
        for width in [1, 3, 4, 8, 16, 24, 48, 64] {
            let (count, element) = (192 / width as usize, Int(width));
            let cast_ty = vector_of(&[count], element);
            let cast = k.op(format!("vector.bitcast {words} : {} to {cast_ty}", words.ty));
            for at in [1, 2, count - 1] {
                let lane = k.op(format!("vector.extract {cast}[{at}] : {element} from {cast_ty}"));
                let op = format!(
                    "arith.{} {lane} : {element} to i32",
                    if width > 32 { "trunci" } else { "extsi" }
                );
                let bits =
                    (at * width as usize..).take(width as usize).map(|bit| bytes[bit / 8] >> (bit % 8) & 1);
                k.expect_scalar(
                    op,
                    element.wrap(
                        bits.zip(0..).map(|(bit, place)| i64::from(bit) << place).fold(0, |a, b| a | b),
                    ),
                );
            }
            // A sum leaves the upper bits of an emulated lane dirty.
            let doubled = k.op(format!("arith.addi {cast}, {cast} : {cast_ty}"));
            let back = k.op(format!("arith.subi {doubled}, {cast} : {cast_ty}"));
            k.expect(format!("vector.bitcast {back} : {cast_ty} to {}", words.ty), &[6], |p| words.at(p));
        }
    });
    check(&[Float("f16"), Float("bf16"), Float("f32"), Float("f64")], |k| {
        let v = k.input(&[2, 4]);
        let size = k.ty.encode(&[0]).len();
        for other in [vector_of(&[2, 4 * size], "i8"), vector_of(&[2, size / 2], "i64")] {
            let cast = k.op(format!("vector.bitcast {v} : {} to {other}", v.ty));
            let swapped = k.op(format!("vector.shuffle {cast}, {cast} [1, 0] : {other}, {other}"));
            k.expect(format!("vector.bitcast {swapped} : {other} to {}", v.ty), &[2, 4], |p| {
                v.at(&[1 - p[0], p[1]])
            });
        }
    });
}

#[test]
fn masks_and_steps_count() {
    check(&[Int(1)], |k| {
        for [rows, columns] in [[2, 3], [-1, 5], [9, 99], [3, 0]] {
            let (i, j) = (k.unknown(rows), k.unknown(columns));
            let is_set = |p: &[usize]| i64::from((p[0] as i64) < rows && (p[1] as i64) < columns);
            k.expect(format!("vector.create_mask {i}, {j} : vector<3x5xi1>"), &[3, 5], is_set);
            k.expect(format!("vector.create_mask {i} : vector<i1>"), &[], |_| (rows > 0).into());
        }
        k.expect("vector.constant_mask [2, 3] : vector<3x5xi1>", &[3, 5], |p| (p[0] < 2 && p[1] < 3).into());
    });
    check(&[Int(32)], |k| {
        let steps = k.op("vector.step : vector<9xindex>");
        k.expect(format!("arith.index_cast {steps} : vector<9xindex> to vector<9xi32>"), &[9], |p| {
            p[0] as i64
        });
    });
}
