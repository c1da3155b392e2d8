//! Statements that compute: arithmetic, comparisons, casts and the lanes of vectors.

use super::{Ty, Var, Writer};

type Binary = (&'static str, fn(Ty, u64, u64) -> u64);

const TOTAL: [Binary; 10] = [
    ("addi", |_, a, b| a.wrapping_add(b)),
    ("muli", |_, a, b| a.wrapping_mul(b)),
    ("xori", |_, a, b| a ^ b),
    ("andi", |_, a, b| a & b),
    ("ori", |_, a, b| a | b),
    ("subi", |_, a, b| a.wrapping_sub(b)),
    ("minui", |_, a, b| a.min(b)),
    ("maxui", |_, a, b| a.max(b)),
    ("minsi", |ty, a, b| ty.signed(a).min(ty.signed(b)) as u64),
    ("maxsi", |ty, a, b| ty.signed(a).max(ty.signed(b)) as u64),
];

/// For a positive divisor.
const DIVISIONS: [Binary; 6] = [
    ("remui", |_, a, b| a % b),
    ("divui", |_, a, b| a / b),
    ("ceildivui", |_, a, b| a.div_ceil(b)),
    ("divsi", |ty, a, b| (ty.signed(a) / b as i64) as u64),
    ("remsi", |ty, a, b| (ty.signed(a) % b as i64) as u64),
    ("floordivsi", |ty, a, b| ty.signed(a).div_euclid(b as i64) as u64),
];

const SHIFTS: [Binary; 3] = [
    ("shli", |_, a, b| a << b),
    ("shrui", |_, a, b| a >> b),
    ("shrsi", |ty, a, b| (ty.signed(a) >> b) as u64),
];

const PREDICATES: [Binary; 5] = [
    ("ult", |_, a, b| (a < b).into()),
    ("slt", |ty, a, b| (ty.signed(a) < ty.signed(b)).into()),
    ("uge", |_, a, b| (a >= b).into()),
    ("sge", |ty, a, b| (ty.signed(a) >= ty.signed(b)).into()),
    ("ne", |_, a, b| (a != b).into()),
];

impl Writer<'_> {
    pub(super) fn arithmetic(&mut self) {
        let ty = self.any_type();
        let (a, b) = (self.any_of(ty), self.operand(ty));
        let result = match self.below(8) {
            0 if ty.width > 1 => {
                let (mask, one) = (self.constant(ty, u64::MAX >> (65 - ty.width)), self.constant(ty, 1));
                let magnitude = self.binary(TOTAL[3], b, mask);
                let (op, divisor) = (self.one_of(&DIVISIONS), self.binary(TOTAL[4], magnitude, one));
                self.binary(op, a, divisor)
            }
            1 => {
                let (op, amount) = (self.one_of(&SHIFTS), self.remainder(b, ty.width.into()));
                self.binary(op, a, amount)
            }
            2 => {
                let condition = self.compare(a, b);
                let op = format!("arith.select {condition}, {a}, {b} : {}, {ty}", condition.ty);
                self.define(ty, op, move |s, i| {
                    s.values[if s.values[condition.id][i] == 1 { a.id } else { b.id }][i]
                })
            }
            3 => self.through_floats(a, b),
            4 => self.count_bits(a),
            _ => {
                let op = self.one_of(&TOTAL);
                self.binary(op, a, b)
            }
        };
        self.vars.push(result);
    }

    /// A value, or now and then a constant, for the folders.
    fn operand(&mut self, ty: Ty) -> Var {
        let edges = [0, 1, u64::MAX, 1 << (ty.width - 1), 8, 0x9E37_79B9_7F4A_7C15];
        match edges.get(self.below(4 * edges.len())) {
            Some(&bits) => self.constant(ty, bits),
            None => self.any_of(ty),
        }
    }

    pub(super) fn constant(&mut self, ty: Ty, bits: u64) -> Var {
        let number = if ty.width == 1 { (bits & 1) as i64 } else { ty.signed(bits) };
        let value = if ty.lanes == 1 { number.to_string() } else { format!("dense<{number}>") };
        self.define(ty, format!("arith.constant {value} : {ty}"), move |_, _| bits)
    }

    fn binary(&mut self, (name, compute): Binary, a: Var, b: Var) -> Var {
        let op = format!("arith.{name} {a}, {b} : {}", a.ty);
        self.define(a.ty, op, move |s, i| compute(a.ty, s.values[a.id][i], s.values[b.id][i]))
    }

    pub(super) fn remainder(&mut self, a: Var, divisor: u64) -> Var {
        let divisor = self.constant(a.ty, divisor);
        self.binary(DIVISIONS[0], a, divisor)
    }

    fn compare(&mut self, a: Var, b: Var) -> Var {
        let (name, holds) = self.one_of(&PREDICATES);
        let op = format!("arith.cmpi {name}, {a}, {b} : {}", a.ty);
        self.define(a.ty.with(1), op, move |s, i| holds(a.ty, s.values[a.id][i], s.values[b.id][i]))
    }

    pub(super) fn condition(&mut self) -> Var {
        let ty = Ty::scalar(self.any_type().width);
        let (a, b) = (self.any_of(ty), self.operand(ty));
        self.compare(a, b)
    }

    fn count_bits(&mut self, a: Var) -> Var {
        type Count = (&'static str, fn(u32, u64) -> u32);
        let (name, count) = self.one_of::<Count>(&[
            ("ctlz", |width, bits| bits.leading_zeros() - (64 - width)),
            ("cttz", |width, bits| bits.trailing_zeros().min(width)),
            ("ctpop", |_, bits| bits.count_ones()),
        ]);
        self.define(a.ty, format!("math.{name} {a} : {}", a.ty), move |s, i| {
            count(a.ty.width, s.values[a.id][i]).into()
        })
    }

    /// The product of two bytes as floats. It is exact in f32, so only a narrow format's own rounding shows.
    fn through_floats(&mut self, a: Var, b: Var) -> Var {
        let (name, round) = self.one_of::<(_, fn(f32) -> f32)>(&[
            ("f32", |x| x),
            ("f16", |x| half::f16::from_f32(x).to_f32()),
            ("bf16", |x| half::bf16::from_f32(x).to_f32()),
        ]);
        let (bytes, floats, result) = (a.ty.with(8), a.ty.of(name), a.ty.with(32));
        let [a, b] = [a, b].map(|var| self.convert(var, bytes));
        let [x, y] =
            [a, b].map(|var| self.temporary(format_args!("arith.sitofp {var} : {bytes} to {floats}")));
        let product = self.temporary(format_args!("arith.mulf {x}, {y} : {floats}"));
        self.define(result, format!("arith.fptosi {product} : {floats} to {result}"), move |s, i| {
            round((bytes.signed(s.values[a.id][i]) * bytes.signed(s.values[b.id][i])) as f32) as i64 as u64
        })
    }

    /// Something of type `ty` that depends on `var`.
    pub(super) fn convert(&mut self, var: Var, ty: Ty) -> Var {
        let var = self.with_lanes(var, ty.lanes);
        let name = match var.ty.width.cmp(&ty.width) {
            std::cmp::Ordering::Equal => return var,
            std::cmp::Ordering::Greater => "trunci",
            std::cmp::Ordering::Less => self.one_of(&["extsi", "extui"]),
        };
        self.define(ty, format!("arith.{name} {var} : {} to {ty}", var.ty), move |s, i| match name {
            "extsi" => var.ty.signed(s.values[var.id][i]) as u64,
            _ => s.values[var.id][i],
        })
    }

    fn with_lanes(&mut self, var: Var, lanes: usize) -> Var {
        let (from, to) = (var.ty, Ty { lanes, ..var.ty });
        match (from.lanes, lanes) {
            _ if from == to => var,
            (1, _) => {
                self.define(to, format!("vector.broadcast {var} : {from} to {to}"), move |s, _| s.first(var))
            }
            (_, 1) if self.below(2) == 0 => {
                let op = format!("vector.reduction <add>, {var} : {from} into {to}");
                self.define(to, op, move |s, _| s.values[var.id].iter().copied().fold(0, u64::wrapping_add))
            }
            (_, 1) => {
                let lane = self.below(from.lanes);
                self.define(to, format!("vector.extract {var}[{lane}] : {to} from {from}"), move |s, _| {
                    s.values[var.id][lane]
                })
            }
            _ => {
                let mask: Vec<usize> = (0..lanes).map(|_| self.below(from.lanes)).collect();
                let op = format!("vector.shuffle {var}, {var} {mask:?} : {from}, {from}");
                self.define(to, op, move |s, i| s.values[var.id][mask[i]])
            }
        }
    }

    /// An `i64` that depends on every value in scope.
    pub(super) fn digest(&mut self) -> Var {
        let factor = self.constant(Ty::scalar(64), 0x1_0000_01B3);
        self.vars.clone().into_iter().fold(factor, |sum, var| {
            let (scaled, term) = (self.binary(TOTAL[1], sum, factor), self.convert(var, factor.ty));
            self.binary(TOTAL[0], scaled, term)
        })
    }
}
