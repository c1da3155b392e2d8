//! Reductions, scans and products.

use super::kernel::Ty::*;
use super::kernel::*;

fn kinds(ty: Ty) -> &'static [&'static str] {
    match ty {
        Int(_) => &["add", "mul", "minsi", "maxsi", "minui", "maxui", "and", "or", "xor"],
        Float(_) => &["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"],
    }
}

/// Sign extension keeps the unsigned order too.
fn combine(kind: &str, a: i64, b: i64) -> i64 {
    match kind {
        "add" => a.wrapping_add(b),
        "mul" => a.wrapping_mul(b),
        "minui" => (a as u64).min(b as u64) as i64,
        "maxui" => (a as u64).max(b as u64) as i64,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        _ if kind.starts_with("min") => a.min(b),
        _ => a.max(b),
    }
}

fn fold(kind: &str, start: i64, lanes: impl IntoIterator<Item = i64>) -> i64 {
    lanes.into_iter().fold(start, |a, b| combine(kind, a, b))
}

#[test]
fn every_kind_reduces() {
    check(&TYPES, |k| {
        k.is_tame = true;
        let (ty, x, v, mask) = (k.ty, k.scalar(), k.input(&[11]), k.mask(&[11]));
        let set = || (0..11).filter(|&at| mask.is_set(&[at])).map(|at| v.lanes[at]);
        for kind in kinds(ty) {
            let all = fold(kind, v.lanes[0], v.lanes[1..].iter().copied());
            let (bare, started) = ["".into(), format!(", {x}")]
                .map(|acc| format!("vector.reduction <{kind}>, {v}{acc} : {} into {ty}", v.ty))
                .into();
            k.expect_scalar(&bare, all);
            k.expect_scalar(&started, combine(kind, x.lanes[0], all));
            let some = fold(kind, set().next().unwrap(), set().skip(1));
            k.expect_scalar(format!("vector.mask {mask} {{ {bare} }} : {} -> {ty}", mask.ty), some);
            let op = format!("vector.mask {mask} {{ {started} }} : {} -> {ty}", mask.ty);
            k.expect_scalar(op, combine(kind, x.lanes[0], some));
        }
        if let Float(_) = ty {
            let (short, mut sum) = (k.input(&[3]), |v: &V| {
                let squares = k.op(format!("arith.mulf {v}, {v} fastmath<fast> : {}", v.ty));
                let op =
                    format!("vector.reduction <add>, {squares}, {x} fastmath<fast> : {} into {ty}", v.ty);
                k.expect_scalar(op, fold("add", x.lanes[0], v.lanes.iter().map(|lane| lane * lane)));
            });
            sum(&v);
            sum(&short);
        }
    });
}

#[test]
fn dimensions_reduce_and_scan() {
    check(&[Int(8), Int(64), Float("f16"), Float("f32")], |k| {
        k.is_tame = true;
        let (ty, x, row, column) = (k.ty, k.scalar(), k.input(&[5]), k.input(&[3]));
        let (cube, tile, mask) = (k.input(&[2, 3, 2]), k.input(&[3, 5]), k.mask(&[3, 5]));
        for kind in [kinds(ty)[0], kinds(ty)[3]] {
            let op = format!(
                "vector.multi_reduction <{kind}>, {cube}, {column} [0, 2] : {} to {}",
                cube.ty, column.ty
            );
            k.expect(op, &[3], |p| {
                fold(kind, column.at(p), (0..4).map(|at| cube.at(&[at / 2, p[0], at % 2])))
            });
            let op = format!("vector.multi_reduction <{kind}>, {cube}, {x} [0, 1, 2] : {} to {ty}", cube.ty);
            k.expect_scalar(op, fold(kind, x.lanes[0], cube.lanes.clone()));
            let op =
                format!("vector.multi_reduction <{kind}>, {tile}, {row} [0] : {} to {}", tile.ty, row.ty);
            k.expect(format!("vector.mask {mask} {{ {op} }} : {} -> {}", mask.ty, row.ty), &[5], |p| {
                let set = (0..3).map(|at| [at, p[0]]).filter(|at| mask.is_set(at));
                fold(kind, row.at(p), set.map(|at| tile.at(&at)))
            });

            let scan = |k: &mut Kernel, start: &V, attrs: &str| {
                k.results(
                    2,
                    format!("vector.scan <{kind}>, {tile}, {start} {{{attrs}}} : {}, {}", tile.ty, start.ty),
                )
            };
            let sums = scan(k, &column, "inclusive = true, reduction_dim = 1");
            let inclusive = |i, j| fold(kind, tile.at(&[i, 0]), (1..=j).map(|at| tile.at(&[i, at])));
            k.expect_value(&format!("{sums}#0"), "an inclusive scan", &[3, 5], |p| inclusive(p[0], p[1]));
            k.expect_value(&format!("{sums}#1"), "the end of an inclusive scan", &[3], |p| {
                inclusive(p[0], 4)
            });
            let sums = scan(k, &row, "inclusive = false, reduction_dim = 0");
            let exclusive = |i, j| fold(kind, row.at(&[j]), (0..i).map(|at| tile.at(&[at, j])));
            k.expect_value(&format!("{sums}#0"), "an exclusive scan", &[3, 5], |p| exclusive(p[0], p[1]));
            k.expect_value(&format!("{sums}#1"), "the end of an exclusive scan", &[5], |p| {
                exclusive(2, p[0])
            });
        }
    });
}

/// A contraction in the notation of `einsum`, as in `ik,kj,ij`, whose dimensions are in the order of `names`.
fn contract(formula: &str, names: &str, kind: &str, [lhs, rhs, acc]: [&V; 3]) -> String {
    let list = |letters: &str| letters.chars().map(String::from).collect::<Vec<_>>().join(", ");
    let maps: Vec<_> =
        formula.split(',').map(|dims| format!("affine_map<({}) -> ({})>", list(names), list(dims))).collect();
    let kept = formula.rsplit(',').next().unwrap();
    let iterators: Vec<_> =
        names.chars().map(|dim| if kept.contains(dim) { "parallel" } else { "reduction" }).collect();
    format!(
        "vector.contract {{indexing_maps = [{}], iterator_types = {iterators:?}, kind = #vector.kind<{kind}>}}
           {lhs}, {rhs}, {acc} : {}, {} into {}",
        maps.join(", "), lhs.ty, rhs.ty, acc.ty
    )
}

#[test]
fn products_contract() {
    check(&[Int(8), Int(32), Int(64), Float("bf16"), Float("f32")], |k| {
        k.is_tame = true;
        let (a, b, c, mask) = (k.input(&[2, 3]), k.input(&[3, 5]), k.input(&[2, 5]), k.mask(&[2, 5, 3]));
        let (x, column, row, ty) = (k.scalar(), k.input(&[2]), k.input(&[5]), k.ty);
        let product = |i, j, at| ty.wrap(a.at(&[i, at]).wrapping_mul(b.at(&[at, j])));
        for kind in [kinds(ty)[0], kinds(ty)[3]] {
            let op = contract("ik,kj,ij", "ijk", kind, [&a, &b, &c]);
            k.expect(&op, &[2, 5], |p| fold(kind, c.at(p), (0..3).map(|at| product(p[0], p[1], at))));
            k.expect(format!("vector.mask {mask} {{ {op} }} : {} -> {}", mask.ty, c.ty), &[2, 5], |p| {
                let set = (0..3).filter(|&at| mask.is_set(&[p[0], p[1], at]));
                fold(kind, c.at(p), set.map(|at| product(p[0], p[1], at)))
            });
            let op = format!(
                "vector.outerproduct {column}, {row}, {c} {{kind = #vector.kind<{kind}>}} : {}, {}",
                column.ty, row.ty
            );
            let outer = |p: &[usize]| {
                combine(kind, c.at(p), ty.wrap(column.at(&p[..1]).wrapping_mul(row.at(&p[1..]))))
            };
            k.expect(&op, &[2, 5], outer);
            let mask = k.mask(&[2, 5]);
            let op = format!("vector.mask {mask} {{ {op} }} : {} -> {}", mask.ty, c.ty);
            k.expect(op, &[2, 5], |p| if mask.is_set(p) { outer(p) } else { c.at(p) });
        }
        k.expect(contract("ij,j,i", "ji", "add", [&c, &row, &column]), &[2], |p| {
            fold("add", column.at(p), (0..5).map(|j| c.at(&[p[0], j]).wrapping_mul(row.at(&[j]))))
        });
        let squares = c.lanes.iter().map(|lane| lane.wrapping_mul(*lane));
        k.expect_scalar(contract("ij,ij,", "ij", "add", [&c, &c, &x]), fold("add", x.lanes[0], squares));
        let op = format!("vector.outerproduct {row}, {x} : {}, {ty}", row.ty);
        k.expect(op, &[5], |p| row.at(p).wrapping_mul(x.lanes[0]));
        if let Float(_) = ty {
            k.expect(format!("vector.fma {b}, {b}, {b} : {}", b.ty), &[3, 5], |p| {
                b.at(p) * b.at(p) + b.at(p)
            });
        }
    });
}

#[test]
fn narrow_factors_are_extended() {
    check(&[Int(32), Float("f32")], |k| {
        let (wide, x) = (k.input(&[6]), k.scalar());
        let (narrow, op) = if k.ty == Int(32) { (Int(8), "trunci") } else { (Float("f16"), "truncf") };
        let ty = vector_of(&[6], narrow);
        let v = V { name: k.op(format!("arith.{op} {wide} : {} to {ty}", wide.ty)), ty, ..wide };
        let squares = v.lanes.iter().map(|&lane| narrow.wrap(lane).pow(2));
        k.expect_scalar(contract("i,i,", "i", "add", [&v, &v, &x]), fold("add", x.lanes[0], squares));
    });
}
