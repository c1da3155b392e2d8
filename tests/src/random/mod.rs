//! Well-typed random kernels, which are checked against the reference.
//!
//! Bytes decide every choice, so that a fuzzer can steer them. Nothing that a kernel does is undefined.

mod control;
mod memory;
mod numbers;

use std::fmt::{self, Write};

use arbitrary::Unstructured;

use crate::{Arg, TestTarget};

/// How many invocations run a kernel. Each has its own part of every buffer.
const INVOCATIONS: usize = 8;
/// The side of that part, which is square.
const SIDE: usize = 4;
const WIDTHS: [u32; 10] = [32, 8, 64, 16, 1, 32, 4, 13, 47, 64];
const STORED_WIDTHS: [u32; 7] = [32, 8, 64, 16, 4, 2, 1];

/// An integer, or a vector of them if it has more than one lane.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ty {
    width: u32,
    lanes: usize,
}

impl Ty {
    fn scalar(width: u32) -> Self {
        Self { width, lanes: 1 }
    }

    fn with(self, width: u32) -> Self {
        Self { width, ..self }
    }

    fn wrap(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width)
    }

    fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// The name of as many lanes of `element`.
    fn of(self, element: impl fmt::Display) -> String {
        if self.lanes == 1 { element.to_string() } else { format!("vector<{}x{element}>", self.lanes) }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.of(format_args!("i{}", self.width)))
    }
}

/// An SSA value.
#[derive(Clone, Copy)]
struct Var {
    id: usize,
    ty: Ty,
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%v{}", self.id)
    }
}

/// A kernel being made.
struct Writer<'a> {
    choices: Unstructured<'a>,
    text: String,
    /// The functions that the kernel calls.
    helpers: String,
    /// What the next statement can use.
    vars: Vec<Var>,
    views: Vec<memory::View>,
    next_id: usize,
    buffer_count: usize,
    depth: usize,
}

impl Writer<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.choices.choose_index(bound).unwrap_or(0)
    }

    fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn line(&mut self, text: impl fmt::Display) {
        writeln!(self.text, "{:indent$}{text}", "", indent = 2 * self.depth + 2).expect("a string has room");
    }

    fn fresh(&mut self, ty: Ty) -> Var {
        self.next_id += 1;
        Var { id: self.next_id - 1, ty }
    }

    /// Writes an op whose result no later statement picks, and gives its name.
    fn temporary(&mut self, op: impl fmt::Display) -> String {
        let name = self.fresh(Ty::scalar(64)).to_string();
        self.line(format_args!("{name} = {op}"));
        name
    }

    /// Writes an op whose result has the type `ty`.
    fn define(&mut self, ty: Ty, op: impl fmt::Display) -> Var {
        let var = self.fresh(ty);
        self.line(format_args!("{var} = {op}"));
        var
    }

    /// Some value, most often a recent one.
    fn any(&mut self) -> Var {
        let reach = if self.below(4) == 0 { self.vars.len() } else { self.vars.len().min(4) };
        let back = self.below(reach);
        self.vars[self.vars.len() - 1 - back]
    }

    fn any_of(&mut self, ty: Ty) -> Var {
        let var = self.any();
        self.convert(var, ty)
    }

    fn any_type(&mut self) -> Ty {
        Ty { width: self.one_of(&WIDTHS), lanes: self.one_of(&[1, 1, 1, 1, 2, 3, 4, 7]) }
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..=self.below(most) {
            match self.below(10) {
                0..4 => self.arithmetic(),
                4..8 if !self.views.is_empty() => self.memory(),
                8.. if self.depth < 4 => self.control(),
                _ => self.arithmetic(),
            }
        }
    }
}

/// A random kernel.
pub struct RandomKernel {
    functions: String,
    /// The width of each buffer's elements. The last is for a digest of the kernel's values.
    widths: Vec<u32>,
}

impl RandomKernel {
    /// The kernel that `bytes` describe.
    pub fn new(bytes: &[u8]) -> Self {
        let mut w = Writer {
            choices: Unstructured::new(bytes),
            text: String::new(),
            helpers: String::new(),
            vars: Vec::new(),
            views: Vec::new(),
            next_id: 0,
            buffer_count: 0,
            depth: 0,
        };
        let widths = vec![32, w.one_of(&STORED_WIDTHS), w.one_of(&STORED_WIDTHS), 64];
        w.line("%id = gpu.global_id x");
        let arguments: Vec<String> = widths.iter().map(|&width| w.argument(width)).collect();
        let digest = w.views.pop().expect("the last argument");
        w.views.clone().iter().for_each(|view| w.load(view));
        while !w.choices.is_empty() && w.next_id < 600 {
            w.statements(4);
        }
        let sum = w.digest();
        w.store(&digest, sum);
        let functions = format!(
            "{}gpu.func @main({}) kernel attributes {{spirv.entry_point_abi = \
             #spirv.entry_point_abi<workgroup_size = [{INVOCATIONS}, 1, 1]>}} {{\n{}  gpu.return\n}}\n",
            w.helpers,
            arguments.join(", "),
            w.text,
        );
        Self { functions, widths }
    }

    /// Its text, with no target.
    pub fn source(&self) -> String {
        format!("gpu.module @kernels {{\n{}}}\n", self.functions)
    }

    /// Asserts that it compiles for `target` to a valid module, which leaves what the reference does in its buffers.
    #[track_caller]
    pub fn check(&self, target: &TestTarget) {
        let source = self.source();
        target.compile(&source);
        let arguments: Vec<Arg> = (1..)
            .zip(&self.widths)
            .map(|(seed, &width)| Arg::buffer(&packed(&noise(seed, width), width)))
            .collect();
        let unjudged = target.check(&source, [1, 1, 1], &arguments);
        assert_eq!(unjudged, 0, "the check cannot judge this on {target}:\n{source}");
    }
}

/// The bytes of a buffer with these elements.
fn packed(elements: &[u64], width: u32) -> Vec<u8> {
    match width as usize {
        width @ (2 | 4) => {
            let byte = |own: &[u64]| own.iter().rfold(0, |byte, &element| byte << width | element as u8);
            elements.chunks(8 / width).map(byte).collect()
        }
        width => {
            elements.iter().flat_map(|each| each.to_le_bytes().into_iter().take(width.div_ceil(8))).collect()
        }
    }
}

fn noise(seed: u64, width: u32) -> Vec<u64> {
    let next = |&state: &u64| Some(state.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29) ^ 0x5555);
    let states = std::iter::successors(Some(seed), next).skip(2).take(INVOCATIONS * SIDE * SIDE);
    states.map(|state| Ty::scalar(width).wrap(state)).collect()
}
