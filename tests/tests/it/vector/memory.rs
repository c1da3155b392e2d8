//! Loads and stores. Every memref is part of the output, so a stray write shows.

use super::kernel::Ty::*;
use super::kernel::*;

const SHAPE: [usize; 2] = [3, 7];
const TYPES: [Ty; 7] = [Int(1), Int(4), Int(8), Int(64), Float("f16"), Float("f32"), Float("f64")];

/// An index that no driver forgives.
const FAR: i64 = 1 << 28;

/// A transfer: where it starts, the vector's shape, and the memref's dimension for each of the vector's.
struct Transfer([usize; 2], &'static [usize], &'static [Option<usize>]);

impl Transfer {
    fn attributes(&self) -> String {
        let results: Vec<_> =
            self.2.iter().map(|dim| dim.map_or("0".into(), |dim| format!("d{dim}"))).collect();
        format!("{{permutation_map = affine_map<(d0, d1) -> ({})>}}", results.join(", "))
    }

    /// Of the coordinates in `position`, those that move, in the memref's order.
    fn in_memory_order(&self, position: &[usize]) -> Vec<usize> {
        (0..2).filter_map(|dim| Some(position[self.2.iter().position(|&each| each == Some(dim))?])).collect()
    }

    /// The element for a lane, unless it is out of bounds or masked off.
    fn element(&self, position: &[usize], mask: Option<&V>) -> Option<usize> {
        let mut at = self.0;
        self.2.iter().zip(position).for_each(|(dim, step)| dim.iter().for_each(|&dim| at[dim] += step));
        let is_set = mask.is_none_or(|mask| mask.is_set(&self.in_memory_order(position)));
        (is_set && at[0] < SHAPE[0] && at[1] < SHAPE[1]).then(|| at[0] * SHAPE[1] + at[1])
    }
}

#[test]
fn transfers_stop_at_the_edge() {
    let transfers = [
        Transfer([1, 4], &[5], &[Some(1)]),
        Transfer([1, 2], &[3], &[Some(0)]),
        Transfer([2, 5], &[2, 3], &[Some(0), Some(1)]),
        Transfer([1, 5], &[3, 2], &[Some(1), Some(0)]),
        Transfer([0, 5], &[3, 2], &[Some(1), None]),
        Transfer([2, FAR as usize], &[2], &[Some(1)]),
        Transfer([2, 6], &[], &[]),
    ];
    check(&TYPES, |k| {
        let padding = k.scalar();
        for (number, transfer) in transfers.iter().enumerate() {
            let (Transfer(start, shape, dims), attributes) = (transfer, transfer.attributes());
            let at = start
                .map(|at| if number == 1 { k.constant(at as i64) } else { k.unknown(at as i64) })
                .join(", ");
            let mask =
                (number % 3 != 1 && !shape.is_empty()).then(|| k.mask(&transfer.in_memory_order(shape)));
            let mask_text = mask.as_ref().map_or(String::new(), |mask| format!(", {mask}"));
            let ((m, first), v) = (k.memref(SHAPE, number % 2 == 0), k.input(shape));
            let op = format!(
                "vector.transfer_read {m}[{at}], {padding}{mask_text} {attributes} : {}, {}",
                m.ty, v.ty
            );
            k.expect(op, shape, |p| {
                transfer.element(p, mask.as_ref()).map_or(padding.lanes[0], |at| m.lanes[at])
            });
            if dims.contains(&None) {
                continue;
            }
            let op =
                format!("vector.transfer_write {v}, {m}[{at}]{mask_text} {attributes} : {}, {}", v.ty, m.ty);
            k.line(&op);
            for p in positions(shape) {
                transfer
                    .element(&p, mask.as_ref())
                    .into_iter()
                    .for_each(|at| k.update(first + at, v.at(&p), &op));
            }
        }
    });
}

#[test]
fn a_mask_op_masks_transfers() {
    check(&[Int(16), Float("f32")], |k| {
        let ((m, first), v, padding, mask) = (k.memref(SHAPE, true), k.input(&[6]), k.scalar(), k.mask(&[6]));
        let (at, types) = (format!("%zero, {}", k.unknown(3)), format!("{} -> {}", mask.ty, v.ty));
        let read = format!("vector.transfer_read {m}[{at}], {padding} : {}, {}", m.ty, v.ty);
        let lane = |p: &[usize]| if p[0] < 4 { m.lanes[p[0] + 3] } else { padding.lanes[0] };
        let op = format!("vector.mask {mask} {{ {read} }} : {types}");
        k.expect(op, &[6], |p| if mask.is_set(p) { lane(p) } else { padding.lanes[0] });
        let op = format!("vector.mask {mask}, {v} {{ {read} }} : {types}");
        k.expect(op, &[6], |p| if mask.is_set(p) { lane(p) } else { v.at(p) });
        let op = format!(
            "vector.mask {mask} {{ vector.transfer_write {v}, {m}[{at}] : {}, {} }} : {}",
            v.ty, m.ty, mask.ty
        );
        k.line(&op);
        (0..4).filter(|&at| mask.is_set(&[at])).for_each(|at| k.update(first + at + 3, v.lanes[at], &op));
    });
}

#[test]
fn masked_lanes_touch_nothing() {
    check(&TYPES, |k| {
        let (v, mask, at) = (k.input(&[6]), k.mask(&[6]), [1, 1].map(|at| k.unknown(at)).join(", "));
        let set: Vec<usize> = (0..6).filter(|&at| mask.is_set(&[at])).collect();
        let scattered = [4, 0, 5, -1, 2, 1];
        let offsets = (0..6).map(|at| if set.contains(&at) { scattered[at] } else { FAR }).collect();
        let offsets = k.unknown_lanes(&[6], if k.ty == Int(8) { "i64" } else { "i32" }, offsets);
        let families: [(_, _, &dyn Fn(usize) -> i64); 3] = [
            ("maskedload", "maskedstore", &|lane| lane as i64),
            ("expandload", "compressstore", &|lane| set.partition_point(|&other| other < lane) as i64),
            ("gather", "scatter", &|lane| scattered[lane]),
        ];
        for (load, store, offset) in families {
            let (m, first) = k.memref(SHAPE, false);
            let element = |lane| (8 + offset(lane)) as usize;
            let operands = match load {
                "gather" => format!(
                    "{m}[{at}][{offsets}], {mask}, {v} : {}, {}, {}, {}",
                    m.ty, offsets.ty, mask.ty, v.ty
                ),
                _ => format!("{m}[{at}], {mask}, {v} : {}, {}, {}", m.ty, mask.ty, v.ty),
            };
            let op = format!("vector.{load} {operands} into {}", v.ty);
            k.expect(op, &[6], |p| if mask.is_set(p) { m.lanes[element(p[0])] } else { v.at(p) });
            k.line(format!("vector.{store} {operands}"));
            set.iter().for_each(|&lane| k.update(first + element(lane), v.lanes[lane], store));
        }
    });
}

#[test]
fn a_box_lies_along_the_last_dimensions() {
    check(&TYPES, |k| {
        let ((m, first), v, at) =
            (k.memref(SHAPE, true), k.input(&[2, 5]), [1, 2].map(|at| k.unknown(at)).join(", "));
        k.expect(format!("vector.load {m}[{at}] : {}, {}", m.ty, v.ty), &[2, 5], |p| {
            m.at(&[p[0] + 1, p[1] + 2])
        });
        k.line(format!("vector.store {v}, {m}[{at}] : {}, {}", m.ty, v.ty));
        for p in positions(&v.shape) {
            k.update(first + (p[0] + 1) * SHAPE[1] + p[1] + 2, v.at(&p), "vector.store");
        }
    });
}

#[test]
fn elements_may_be_vectors() {
    check(&[Int(8), Float("f32")], |k| {
        let (v, row, padding, one) = (k.input(&[3, 2]), k.input(&[2]), k.input(&[2]), k.unknown(1));
        let ty = format!("memref<3x{}>", row.ty);
        let m = k.op(format!("memref.alloca() : {ty}"));
        k.line(format!("vector.transfer_write {v}, {m}[{one}] : {}, {ty}", v.ty));
        k.line(format!("vector.store {row}, {m}[%zero] : {ty}, {}", row.ty));
        k.expect(format!("vector.load {m}[{one}] : {ty}, {}", row.ty), &[2], |p| v.at(&[0, p[0]]));
        let op = format!("vector.transfer_read {m}[%zero], {padding} : {ty}, {}", k.vector(&[4, 2]));
        k.expect(op, &[4, 2], |p| match p[0] {
            0 => row.at(&p[1..]),
            3 => padding.at(&p[1..]),
            at => v.at(&[at - 1, p[1]]),
        });
    });
}

#[test]
fn a_type_cast_views_the_same_scalars() {
    check(&[Int(8), Float("f32")], |k| {
        let (v, one, plain) = (k.input(&[2, 3]), k.unknown(1), format!("memref<2x3x{}>", k.ty));
        let m = k.op(format!("memref.alloca() : {plain}"));
        let whole = k.op(format!("vector.type_cast {m} : {plain} to memref<{}>", v.ty));
        k.line(format!("memref.store {v}, {whole}[] : memref<{}>", v.ty));
        k.expect_scalar(format!("memref.load {m}[{one}, {one}] : {plain}"), v.at(&[1, 1]));
    });
}

#[test]
fn a_masked_transfer_follows_a_choice_of_buffers() {
    check(&[Int(8)], |k| {
        let (v, padding, mask, ty) = (k.input(&[6]), k.scalar(), k.mask(&[6]), "memref<?xi8>");
        let [input, output] =
            ["in", "out"].map(|name| k.op(format!("memref.cast %{name} : !{name} to {ty}")));
        let zero = k.constant(0);
        let is_input = k.op(format!("arith.cmpi eq, %zero, {zero} : index"));
        let m = k.op(format!("arith.select {is_input}, {input}, {output} : {ty}"));
        let read = format!("vector.transfer_read {m}[%zero], {padding} : {ty}, {}", v.ty);
        let op = format!("vector.mask {mask} {{ {read} }} : {} -> {}", mask.ty, v.ty);
        k.expect(op, &[6], |p| if mask.is_set(p) { v.at(p) } else { padding.lanes[0] });
    });
}
