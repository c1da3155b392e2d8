//! Writes a kernel case by case, together with the lanes that it must leave in its output.

use std::fmt::Write;

use spvlower_tests::{Arg, Element, TestTarget, bf16, f16, targets};

/// An element type. A lane is held as an `i64`: sign-extended, or for a float the whole number that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Int(u32),
    Float(&'static str),
}

use Ty::*;

pub const TYPES: [Ty; 10] = [
    Int(1),
    Int(4),
    Int(8),
    Int(16),
    Int(32),
    Int(64),
    Float("f16"),
    Float("bf16"),
    Float("f32"),
    Float("f64"),
];

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Int(width) => write!(f, "i{width}"),
            Float(name) => f.write_str(name),
        }
    }
}

impl Ty {
    pub fn wrap(self, lane: i64) -> i64 {
        match self {
            Int(width) => lane << (64 - width) >> (64 - width),
            Float(_) => lane,
        }
    }

    /// The bytes of a buffer that holds `lanes`.
    pub fn encode(self, lanes: &[i64]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (at, &lane) in lanes.iter().enumerate() {
            match self {
                Int(1) => bytes.push(lane as u8 & 1),
                Int(4) if at % 2 == 0 => bytes.push(lane as u8 & 15),
                Int(4) => bytes[at / 2] |= (lane as u8) << 4,
                Int(width) => bytes.extend(&lane.to_le_bytes()[..width as usize / 8]),
                Float("f16") => f16::from_f64(lane as f64).write(&mut bytes),
                Float("bf16") => bf16::from_f64(lane as f64).write(&mut bytes),
                Float("f32") => (lane as f32).write(&mut bytes),
                Float(_) => (lane as f64).write(&mut bytes),
            }
        }
        bytes
    }

    /// Lane `at` of a buffer, unless it is a float that is no whole number.
    pub fn decode(self, bytes: &[u8], at: usize) -> Option<i64> {
        let slice = |size: usize| &bytes[at * size..][..size];
        let whole = |number: f64| (number.fract() == 0.0).then_some(number as i64);
        match self {
            Int(1) => Some(-i64::from(bool::read(slice(1)))),
            Int(4) => Some(self.wrap(i64::from(bytes[at / 2] >> (at % 2 * 4)))),
            Int(width) => Some(
                self.wrap(slice(width as usize / 8).iter().rfold(0, |high, &low| high << 8 | i64::from(low))),
            ),
            Float("f16") => whole(f16::read(slice(2)).into()),
            Float("bf16") => whole(bf16::read(slice(2)).into()),
            Float("f32") => whole(f32::read(slice(4)).into()),
            Float(_) => whole(f64::read(slice(8))),
        }
    }
}

/// A value of the kernel, and its lanes in row-major order. A scalar has no shape.
#[derive(Clone)]
pub struct V {
    pub name: String,
    pub ty: String,
    pub shape: Vec<usize>,
    pub lanes: Vec<i64>,
}

impl V {
    pub fn at(&self, position: &[usize]) -> i64 {
        self.lanes[position.iter().zip(&self.shape).fold(0, |outer, (at, size)| outer * size + at)]
    }

    pub fn is_set(&self, position: &[usize]) -> bool {
        self.at(position) != 0
    }
}

impl std::fmt::Display for V {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// Every position in `shape`, in row-major order.
pub fn positions(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![vec![]], |outer, &size| {
        outer.iter().flat_map(|start| (0..size).map(|at| [start, &[at][..]].concat())).collect()
    })
}

pub fn vector_of(shape: &[usize], element: impl std::fmt::Display) -> String {
    format!("vector<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

/// A kernel under construction. It reads `%in`, writes `%out`, and gets 0 in `%zero`.
pub struct Kernel {
    pub ty: Ty,
    /// Whether floats are among ±1 and ±2, so that their sums and products are exact.
    pub is_tame: bool,
    body: String,
    names: usize,
    random: u64,
    input: Vec<i64>,
    /// What `%out` holds before and after, and the case that each lane belongs to.
    output: Vec<(i64, i64, String)>,
}

impl Kernel {
    pub fn random(&mut self) -> i64 {
        self.random = self.random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.random ^ self.random >> 32) as i64
    }

    fn random_lanes(&mut self, shape: &[usize]) -> Vec<i64> {
        let lane = |k: &mut Self| match k.ty {
            Int(_) => k.ty.wrap(k.random()),
            Float(_) if k.is_tame => [-2, -1, 1, 2][(k.random() >> 40 & 3) as usize],
            Float(_) => k.random() >> 56,
        };
        (0..shape.iter().product()).map(|_| lane(self)).collect()
    }

    pub fn vector(&self, shape: &[usize]) -> String {
        vector_of(shape, self.ty)
    }

    /// Adds an op with no result.
    pub fn line(&mut self, op: impl std::fmt::Display) {
        writeln!(self.body, "{op}").unwrap();
    }

    /// Adds an op with `count` results, and gives their name.
    pub fn results(&mut self, count: usize, op: impl std::fmt::Display) -> String {
        self.names += 1;
        self.line(format!("%{}:{count} = {op}", self.names));
        format!("%{}", self.names)
    }

    /// Adds an op with one result, and gives its name.
    pub fn op(&mut self, op: impl std::fmt::Display) -> String {
        self.results(1, op)
    }

    pub fn constant(&mut self, number: i64) -> String {
        self.op(format!("arith.constant {number} : index"))
    }

    /// An index that the compiler cannot know.
    pub fn unknown(&mut self, number: i64) -> String {
        let number = self.constant(number);
        self.op(format!("arith.addi %zero, {number} : index"))
    }

    /// A vector of `element`, an integer type, that the compiler cannot know.
    pub fn unknown_lanes(&mut self, shape: &[usize], element: &str, lanes: Vec<i64>) -> V {
        let (flat, ty) = (vector_of(&[lanes.len()], element), vector_of(shape, element));
        let known = self.op(format!("arith.constant dense<{lanes:?}> : {flat}"));
        let zero = if element == "index" {
            "%zero".into()
        } else {
            self.op(format!("arith.index_cast %zero : index to {element}"))
        };
        let zeros = self.op(format!("vector.broadcast {zero} : {element} to {flat}"));
        let sum = self.op(format!("arith.addi {known}, {zeros} : {flat}"));
        V {
            name: self.op(format!("vector.shape_cast {sum} : {flat} to {ty}")),
            ty,
            shape: shape.into(),
            lanes,
        }
    }

    /// A random mask.
    pub fn mask(&mut self, shape: &[usize]) -> V {
        let lanes = (0..shape.iter().product()).map(|_| self.random() >> 40 & 1).collect();
        let (words, ty) = (self.unknown_lanes(shape, "i32", lanes), vector_of(shape, "i1"));
        V { name: self.op(format!("arith.trunci {words} : {} to {ty}", words.ty)), ty, ..words }
    }

    /// A random vector.
    pub fn input(&mut self, shape: &[usize]) -> V {
        let (lanes, start) = (self.random_lanes(shape), self.constant(self.input.len() as i64));
        let (flat, ty) = (self.vector(&[lanes.len()]), self.vector(shape));
        self.input.extend(&lanes);
        let loaded = self.op(format!("vector.load %in[{start}] : !in, {flat}"));
        V {
            name: self.op(format!("vector.shape_cast {loaded} : {flat} to {ty}")),
            ty,
            shape: shape.into(),
            lanes,
        }
    }

    /// A random scalar.
    pub fn scalar(&mut self) -> V {
        let (lanes, start) = (self.random_lanes(&[]), self.constant(self.input.len() as i64));
        self.input.extend(&lanes);
        V {
            name: self.op(format!("memref.load %in[{start}] : !in")),
            ty: self.ty.to_string(),
            shape: vec![],
            lanes,
        }
    }

    /// A memref of random elements, which is a view of `%out` with dynamic sizes if asked. It must end as
    /// [`update`](Self::update) last left it.
    pub fn memref(&mut self, shape: [usize; 2], is_dynamic: bool) -> (V, usize) {
        let (lanes, start, [rows, columns]) = (self.random_lanes(&shape), self.output.len(), shape);
        self.output.extend(lanes.iter().map(|&lane| (lane, lane, "memory that nothing writes".into())));
        let (sizes, prefix) = match is_dynamic {
            true => (shape.map(|size| self.unknown(size as i64)).join(", "), "?x?".into()),
            false => (format!("{rows}, {columns}"), format!("{rows}x{columns}")),
        };
        let ty = format!("memref<{prefix}x{}, strided<[{columns}, 1], offset: {start}>>", self.ty);
        let view = format!("offset: [{start}], sizes: [{sizes}], strides: [{columns}, 1]");
        let name = self.op(format!("memref.reinterpret_cast %out to {view} : !out to {ty}"));
        (V { name, ty, shape: shape.into(), lanes }, start)
    }

    /// Says that `case` leaves `lane` at `position` of `%out`.
    pub fn update(&mut self, position: usize, lane: i64, case: &str) {
        (self.output[position].1, self.output[position].2) = (lane, case.into());
    }

    /// Adds `op`, whose result must be a vector with the lanes that `lane` gives.
    pub fn expect(&mut self, op: impl std::fmt::Display, shape: &[usize], lane: impl FnMut(&[usize]) -> i64) {
        let name = self.op(&op);
        self.expect_value(&name, &op.to_string(), shape, lane);
    }

    /// As [`expect`](Self::expect), for an op whose result is a scalar.
    pub fn expect_scalar(&mut self, op: impl std::fmt::Display, lane: i64) {
        let name = self.op(&op);
        let boxed = self.op(format!("vector.broadcast {name} : {} to {}", self.ty, self.vector(&[])));
        self.expect_value(&boxed, &op.to_string(), &[], |_| lane);
    }

    /// As [`expect`](Self::expect), for a value that is already there.
    pub fn expect_value(
        &mut self,
        name: &str,
        case: &str,
        shape: &[usize],
        mut lane: impl FnMut(&[usize]) -> i64,
    ) {
        let (start, flat) = (self.constant(self.output.len() as i64), self.vector(&[shape.iter().product()]));
        let flattened = self.op(format!("vector.shape_cast {name} : {} to {flat}", self.vector(shape)));
        self.line(format!("vector.store {flattened}, %out[{start}] : !out, {flat}"));
        for position in positions(shape) {
            let lane = self.ty.wrap(lane(&position));
            self.output.push((self.ty.wrap(!lane), lane, format!("{position:?} of {case}")));
        }
    }

    fn run(mut self, target: &TestTarget) {
        let ty = self.ty;
        self.input.push(0);
        let text = format!(
            "!in = memref<{}x{ty}>
             !out = memref<{}x{ty}>
             func.func @main(%in: !in, %out: !out, %zero: index)
                 attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>}} {{
               {} return
             }}",
            self.input.len(),
            self.output.len(),
            self.body
        );
        let before: Vec<i64> = self.output.iter().map(|lane| lane.0).collect();
        let args = [Arg::buffer(&ty.encode(&self.input)), Arg::buffer(&ty.encode(&before)), Arg::index(0)];
        let bytes = target.build(&text).run([1; 3], &args).get::<u8>(1);
        for (at, (_, lane, case)) in self.output.iter().enumerate() {
            assert_eq!(ty.decode(&bytes, at), Some(*lane), "{target}, {ty}: {case}");
        }
    }
}

/// Runs the cases that `write` adds, for each of `types` on each target that has it.
pub fn check(types: &[Ty], write: impl Fn(&mut Kernel)) {
    for target in targets() {
        // The newest target differs from the full one in nothing that depends on the type.
        let is_wanted = |&&ty: &&Ty| match ty {
            Float("f64") if !target.has("Float64") => false,
            _ => target.name() != "newest" || ty == types[0],
        };
        for &ty in types.iter().filter(is_wanted) {
            let (body, input, output) = Default::default();
            let mut kernel = Kernel { ty, is_tame: false, body, names: 0, random: 1, input, output };
            write(&mut kernel);
            kernel.run(&target);
        }
    }
}
