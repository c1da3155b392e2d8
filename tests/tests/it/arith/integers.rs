//! Each integer op at many widths: on every pair of operands up to 8 bits, and else on edges and random ones.

use spvlower_tests::TestTarget;

use super::{Table, main_targets, random};

/// An operand, read both ways.
#[derive(Clone, Copy, Debug)]
pub struct Int {
    pub signed: i128,
    pub unsigned: i128,
}

impl Int {
    pub fn new(bits: u64, width: u32) -> Self {
        let top = bits << (64 - width);
        Self { signed: (top as i64 >> (64 - width)).into(), unsigned: (top >> (64 - width)).into() }
    }
}

/// Which right operands an op is defined for.
#[derive(Clone, Copy, PartialEq)]
pub enum Rhs {
    Any,
    NonZero,
    /// Not zero, nor -1 under the most negative number.
    Divisor,
    Amount,
}

impl Rhs {
    fn name(self) -> &'static str {
        ["b", "nonzero", "divisor", "amount"][self as usize]
    }

    /// `b`, or another number where that is not allowed.
    pub fn allowed(self, a: u64, b: u64, width: u32) -> u64 {
        let (lhs, rhs) = (Int::new(a, width), Int::new(b, width));
        match self {
            Self::NonZero | Self::Divisor if rhs.signed == 0 => 1,
            Self::Divisor if rhs.signed == -1 && lhs.signed == -1 << (width - 1) => 1,
            Self::Amount => rhs.unsigned as u64 % u64::from(width),
            _ => b,
        }
    }
}

fn floor_div(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

/// An op of `arith`, its name in `index`, and what it computes before wrapping.
pub type Binary = (&'static str, &'static str, Rhs, fn(Int, Int) -> i128);

pub const BINARY: [Binary; 20] = [
    ("addi", "add", Rhs::Any, |a, b| a.signed + b.signed),
    ("subi", "sub", Rhs::Any, |a, b| a.signed - b.signed),
    ("muli", "mul", Rhs::Any, |a, b| a.signed * b.signed),
    ("andi", "and", Rhs::Any, |a, b| a.signed & b.signed),
    ("ori", "or", Rhs::Any, |a, b| a.signed | b.signed),
    ("xori", "xor", Rhs::Any, |a, b| a.signed ^ b.signed),
    ("maxsi", "maxs", Rhs::Any, |a, b| a.signed.max(b.signed)),
    ("minsi", "mins", Rhs::Any, |a, b| a.signed.min(b.signed)),
    ("maxui", "maxu", Rhs::Any, |a, b| a.unsigned.max(b.unsigned)),
    ("minui", "minu", Rhs::Any, |a, b| a.unsigned.min(b.unsigned)),
    ("shli", "shl", Rhs::Amount, |a, b| a.unsigned << b.unsigned),
    ("shrsi", "shrs", Rhs::Amount, |a, b| a.signed >> b.unsigned),
    ("shrui", "shru", Rhs::Amount, |a, b| a.unsigned >> b.unsigned),
    ("divui", "divu", Rhs::NonZero, |a, b| a.unsigned / b.unsigned),
    ("remui", "remu", Rhs::NonZero, |a, b| a.unsigned % b.unsigned),
    ("remsi", "rems", Rhs::NonZero, |a, b| a.signed % b.signed),
    ("ceildivui", "ceildivu", Rhs::NonZero, |a, b| -floor_div(-a.unsigned, b.unsigned)),
    ("divsi", "divs", Rhs::Divisor, |a, b| a.signed / b.signed),
    ("ceildivsi", "ceildivs", Rhs::Divisor, |a, b| -floor_div(-a.signed, b.signed)),
    ("floordivsi", "floordivs", Rhs::Divisor, |a, b| floor_div(a.signed, b.signed)),
];

pub type Predicate = (&'static str, fn(Int, Int) -> bool);

pub const PREDICATES: [Predicate; 10] = [
    ("eq", |a, b| a.signed == b.signed),
    ("ne", |a, b| a.signed != b.signed),
    ("slt", |a, b| a.signed < b.signed),
    ("sle", |a, b| a.signed <= b.signed),
    ("sgt", |a, b| a.signed > b.signed),
    ("sge", |a, b| a.signed >= b.signed),
    ("ult", |a, b| a.unsigned < b.unsigned),
    ("ule", |a, b| a.unsigned <= b.unsigned),
    ("ugt", |a, b| a.unsigned > b.unsigned),
    ("uge", |a, b| a.unsigned >= b.unsigned),
];

pub fn wrap(value: i128, width: u32) -> u64 {
    Int::new(value as u64, width).unsigned as u64
}

/// Numbers around zero, the ends of the range and the seam between two words.
pub fn edges(width: u32) -> Vec<u64> {
    let centres = [0, 1 << (width - 1), 1 << 31, 1 << 32, 1 << (width / 2)];
    centres.into_iter().flat_map(|centre| (-2..=2).map(move |offset| wrap(centre + offset, width))).collect()
}

/// Pairs of operands, with random bits above their width.
fn pairs(width: u32) -> Vec<[u64; 2]> {
    let mut words = random();
    let mut word = || words.next().unwrap();
    let firsts = if width <= 8 { (0..1 << width).collect() } else { edges(width) };
    let mut pairs: Vec<_> = firsts.iter().flat_map(|&a| firsts.iter().map(move |&b| [a, b])).collect();
    let mut any_size = || wrap((word() as i64 >> (word() % 64)).into(), width);
    pairs.extend((0..2000).map(|_| [any_size(), any_size()]));
    pairs.into_iter().map(|pair| pair.map(|bits| bits | word().checked_shl(width).unwrap_or(0))).collect()
}

/// A table of integer ops on `%a` and `%b`, and what each must give.
struct Checks {
    width: u32,
    pairs: Vec<[u64; 2]>,
    table: Table,
    expected: Vec<(String, Vec<Option<u64>>)>,
}

impl Checks {
    fn new(width: u32) -> Self {
        let (pairs, mut table, ty) = (pairs(width), Table::default(), format!("i{width}"));
        table.input("a", &ty, pairs.iter().map(|pair| pair[0]));
        for rhs in [Rhs::Any, Rhs::NonZero, Rhs::Divisor, Rhs::Amount] {
            table.input(rhs.name(), &ty, pairs.iter().map(|&[a, b]| rhs.allowed(a, b, width)));
        }
        Self { width, pairs, table, expected: Vec::new() }
    }

    /// Makes the value `name`, of `bits` bits, an output.
    fn expect(&mut self, name: &str, bits: u32, rhs: Rhs, reference: impl Fn(Int, Int) -> i128) {
        let width = self.width;
        let each = |&[a, b]: &[u64; 2]| {
            let (a, b) = (Int::new(a, width), Int::new(rhs.allowed(a, b, width), width));
            // An i1 has no divisor for -1.
            let is_undefined = width == 1 && rhs == Rhs::Divisor && a.signed == -1;
            (!is_undefined).then(|| wrap(reference(a, b), bits))
        };
        self.expected.push((name.into(), self.pairs.iter().map(each).collect()));
        self.table.output(name, &format!("i{bits}"));
    }

    fn run(&self, target: &TestTarget, lanes: usize) {
        for ((name, expected), found) in self.expected.iter().zip(self.table.run(target, lanes)) {
            for ((pair, expected), found) in self.pairs.iter().zip(expected).zip(found) {
                let is_right = expected.is_none_or(|expected| expected == found);
                assert!(
                    is_right,
                    "i{} {name} of {pair:x?} on {target}: {found:x}, not {expected:x?}",
                    self.width
                );
            }
        }
    }
}

fn every_op(width: u32) -> Checks {
    let mut checks = Checks::new(width);
    for (name, _, rhs, reference) in BINARY {
        checks.table.line(&format!("%{name} = arith.{name} %a, %{} : $i{width}", rhs.name()));
        checks.expect(name, width, rhs, reference);
    }
    for (name, holds) in PREDICATES {
        checks.table.line(&format!("%{name} = arith.cmpi {name}, %a, %b : $i{width}"));
        checks.expect(name, 1, Rhs::Any, |a, b| holds(a, b).into());
    }
    checks.table.line(&format!(
        "%s_low, %s_high = arith.mulsi_extended %a, %b : $i{width}
         %u_low, %u_high = arith.mului_extended %a, %b : $i{width}
         %sum, %carry = arith.addui_extended %a, %b : $i{width}, $i1"
    ));
    checks.expect("s_low", width, Rhs::Any, |a, b| a.signed * b.signed);
    checks.expect("s_high", width, Rhs::Any, |a, b| (a.signed * b.signed) >> width);
    checks.expect("u_low", width, Rhs::Any, |a, b| a.signed * b.signed);
    checks.expect("u_high", width, Rhs::Any, |a, b| a.unsigned.wrapping_mul(b.unsigned) >> width);
    checks.expect("sum", width, Rhs::Any, |a, b| a.signed + b.signed);
    checks.expect("carry", 1, Rhs::Any, |a, b| (a.unsigned + b.unsigned) >> width);
    for other in [1, 5, 8, 16, 32, 47, 64].into_iter().filter(|&other| other != width) {
        let [signed, unsigned] = if other < width { ["trunci"; 2] } else { ["extsi", "extui"] };
        checks.table.line(&format!("%s{other} = arith.{signed} %a : $i{width} to $i{other}"));
        checks.table.line(&format!("%u{other} = arith.{unsigned} %a : $i{width} to $i{other}"));
        checks.expect(&format!("s{other}"), other, Rhs::Any, |a, _| a.signed);
        checks.expect(&format!("u{other}"), other, Rhs::Any, |a, _| a.unsigned);
    }
    checks
}

#[test]
fn every_op_on_every_pair_of_bytes() {
    let checks = every_op(8);
    main_targets().iter().for_each(|target| checks.run(target, 1));
}

#[test]
fn every_op_at_other_widths() {
    for checks in [1, 3, 16, 24, 32, 40, 64].map(every_op) {
        main_targets().iter().for_each(|target| checks.run(target, 1));
    }
}

#[test]
fn every_op_on_vectors() {
    let cases = [
        (TestTarget::minimal(), 64, 2),
        (TestTarget::minimal(), 16, 3),
        (TestTarget::full(), 1, 5),
        (TestTarget::newest(), 16, 2),
        (TestTarget::opencl(), 24, 3),
    ];
    for (target, width, lanes) in cases {
        target.inspect(|target| every_op(width).run(target, lanes));
    }
}

#[test]
fn constant_operands_change_nothing() {
    let Some(target) = TestTarget::minimal() else { return };
    for width in [8, 32, 64] {
        let mut checks = Checks::new(width);
        for (index, constant) in [1, 7, 32, -6, -1i64 << (width - 1)].into_iter().enumerate() {
            for (op, _, rhs, reference) in BINARY {
                let known = Int::new(rhs.allowed(0, constant as u64, width), width);
                checks.table.line(&format!(
                    "%{op}{index}.k = arith.constant {} : i{width}
                     %{op}{index} = arith.{op} %a, %{op}{index}.k : i{width}",
                    known.signed
                ));
                checks.expect(&format!("{op}{index}"), width, Rhs::Any, |a, _| reference(a, known));
            }
        }
        checks.run(&target, 1);
    }
}

#[test]
fn index_is_the_integer_that_the_target_picks() {
    for target in main_targets() {
        let width = if target.is_opencl() { 64 } else { 32 };
        let mut checks = Checks::new(width);
        for name in ["a", "b", "nonzero", "divisor", "amount"] {
            checks.table.line(&format!("%{name}.x = index.casts %{name} : i{width} to index"));
        }
        for (_, name, rhs, reference) in BINARY {
            checks.table.line(&format!("%{name}.x = index.{name} %a.x, %{}.x", rhs.name()));
            checks.table.line(&format!("%{name} = index.castu %{name}.x : index to i64"));
            checks.expect(name, 64, rhs, |a, b| wrap(reference(a, b), width).into());
        }
        for (name, holds) in PREDICATES {
            checks.table.line(&format!("%{name} = index.cmp {name}(%a.x, %b.x)"));
            checks.expect(name, 1, Rhs::Any, |a, b| holds(a, b).into());
        }
        checks.table.line(
            "%size.x = index.sizeof
             %size = arith.index_castui %size.x : index to i8
             %wide = arith.index_cast %a.x : index to i64",
        );
        checks.expect("size", 8, Rhs::Any, |_, _| width.into());
        checks.expect("wide", 64, Rhs::Any, |a, _| a.signed);
        checks.run(&target, 1);
    }
}
