//! Statements that compute: arithmetic, comparisons, casts and the lanes of vectors.

use super::{Ty, Var, Writer};

const TOTAL: [&str; 10] = ["addi", "muli", "xori", "andi", "ori", "subi", "minui", "maxui", "minsi", "maxsi"];
/// For a positive divisor.
const DIVISIONS: [&str; 6] = ["remui", "divui", "ceildivui", "divsi", "remsi", "floordivsi"];
const SHIFTS: [&str; 3] = ["shli", "shrui", "shrsi"];
const PREDICATES: [&str; 5] = ["ult", "slt", "uge", "sge", "ne"];

impl Writer<'_> {
    pub(super) fn arithmetic(&mut self) {
        let ty = self.any_type();
        let (a, b) = (self.any_of(ty), self.operand(ty));
        let result = match self.below(8) {
            0 if ty.width > 1 => {
                let (mask, one) = (self.constant(ty, u64::MAX >> (65 - ty.width)), self.constant(ty, 1));
                let magnitude = self.binary("andi", b, mask);
                let (op, divisor) = (self.one_of(&DIVISIONS), self.binary("ori", magnitude, one));
                self.binary(op, a, divisor)
            }
            1 => {
                let (op, amount) = (self.one_of(&SHIFTS), self.remainder(b, ty.width.into()));
                self.binary(op, a, amount)
            }
            2 => {
                let condition = self.compare(a, b);
                let op = format!("arith.select {condition}, {a}, {b} : {}, {ty}", condition.ty);
                self.define(ty, op)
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
        self.define(ty, format!("arith.constant {value} : {ty}"))
    }

    fn binary(&mut self, name: &str, a: Var, b: Var) -> Var {
        let op = format!("arith.{name} {a}, {b} : {}", a.ty);
        self.define(a.ty, op)
    }

    pub(super) fn remainder(&mut self, a: Var, divisor: u64) -> Var {
        let divisor = self.constant(a.ty, divisor);
        self.binary("remui", a, divisor)
    }

    fn compare(&mut self, a: Var, b: Var) -> Var {
        let name = self.one_of(&PREDICATES);
        let op = format!("arith.cmpi {name}, {a}, {b} : {}", a.ty);
        self.define(a.ty.with(1), op)
    }

    pub(super) fn condition(&mut self) -> Var {
        let ty = Ty::scalar(self.any_type().width);
        let (a, b) = (self.any_of(ty), self.operand(ty));
        self.compare(a, b)
    }

    fn count_bits(&mut self, a: Var) -> Var {
        let name = self.one_of(&["ctlz", "cttz", "ctpop"]);
        self.define(a.ty, format!("math.{name} {a} : {}", a.ty))
    }

    /// The product of two bytes as floats. It is exact in f32, so only a narrow format's own rounding shows.
    fn through_floats(&mut self, a: Var, b: Var) -> Var {
        let name = self.one_of(&["f32", "f16", "bf16"]);
        let (bytes, floats, result) = (a.ty.with(8), a.ty.of(name), a.ty.with(32));
        let [a, b] = [a, b].map(|var| self.convert(var, bytes));
        let [x, y] =
            [a, b].map(|var| self.temporary(format_args!("arith.sitofp {var} : {bytes} to {floats}")));
        let product = self.temporary(format_args!("arith.mulf {x}, {y} : {floats}"));
        self.define(result, format!("arith.fptosi {product} : {floats} to {result}"))
    }

    /// Something of type `ty` that depends on `var`.
    pub(super) fn convert(&mut self, var: Var, ty: Ty) -> Var {
        let var = self.with_lanes(var, ty.lanes);
        let name = match var.ty.width.cmp(&ty.width) {
            std::cmp::Ordering::Equal => return var,
            std::cmp::Ordering::Greater => "trunci",
            std::cmp::Ordering::Less => self.one_of(&["extsi", "extui"]),
        };
        self.define(ty, format!("arith.{name} {var} : {} to {ty}", var.ty))
    }

    fn with_lanes(&mut self, var: Var, lanes: usize) -> Var {
        let (from, to) = (var.ty, Ty { lanes, ..var.ty });
        match (from.lanes, lanes) {
            _ if from == to => var,
            (1, _) => self.define(to, format!("vector.broadcast {var} : {from} to {to}")),
            (_, 1) if self.below(2) == 0 => {
                let op = format!("vector.reduction <add>, {var} : {from} into {to}");
                self.define(to, op)
            }
            (_, 1) => {
                let lane = self.below(from.lanes);
                self.define(to, format!("vector.extract {var}[{lane}] : {to} from {from}"))
            }
            _ => {
                let mask: Vec<usize> = (0..lanes).map(|_| self.below(from.lanes)).collect();
                let op = format!("vector.shuffle {var}, {var} {mask:?} : {from}, {from}");
                self.define(to, op)
            }
        }
    }

    /// An `i64` that depends on every value in scope.
    pub(super) fn digest(&mut self) -> Var {
        let factor = self.constant(Ty::scalar(64), 0x1_0000_01B3);
        self.vars.clone().into_iter().fold(factor, |sum, var| {
            let (scaled, term) = (self.binary("muli", sum, factor), self.convert(var, factor.ty));
            self.binary("addi", scaled, term)
        })
    }
}
