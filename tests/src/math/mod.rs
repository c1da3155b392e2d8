//! Measures the error of `math` ops on a driver, for the tests and for the accuracy table.

mod format;
mod functions;
mod samples;

pub use format::Format;
pub use functions::{FUNCTIONS, Function};
pub use samples::samples;
use spvlower::lower::MathTier;

use crate::{Arg, TestTarget, kernel};

/// The invocations in a workgroup. The number of operands must be a multiple of it.
pub const WIDTH: usize = 64;

/// A kernel that runs `body` for each element of buffers of `types`. It reads `%a`, `%b` and `%c`, as far as there
/// are any, and defines `%r`, which goes to the last buffer.
pub fn elementwise(types: &[&str], body: &str) -> String {
    let memref = |k: usize| format!("memref<?x{}>", types[k]);
    let last = types.len() - 1;
    let arguments: Vec<_> = (0..=last).map(|k| format!("%m{k}: {}", memref(k))).collect();
    let load = |(k, name)| format!("%{name} = memref.load %m{k}[%i] : {}\n", memref(k));
    let loads: String = (0..last).zip('a'..).map(load).collect();
    let store = format!("memref.store %r, %m{last}[%i] : {}", memref(last));
    kernel(&arguments.join(", "), WIDTH as u32, &format!("{loads}{body}\n{store}"))
}

/// The workgroups and the arguments that launch an [`elementwise`] kernel on buffers of `count` elements.
pub fn launch(count: usize, mut buffers: Vec<Arg>) -> ([u32; 3], Vec<Arg>) {
    assert!(count.is_multiple_of(WIDTH), "{count} elements do not fill their workgroups");
    buffers.extend(vec![Arg::dynamic(count as i64); buffers.len()]);
    ([(count / WIDTH) as u32, 1, 1], buffers)
}

/// A function, in one format and tier, on one target.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// What is computed.
    pub function: &'a Function,
    /// The type of its operands.
    pub format: Format,
    /// The tier that the compiler is asked for.
    pub tier: MathTier,
    /// Where it runs.
    pub target: &'a TestTarget,
}

impl Trial<'_> {
    /// The op on the operands `names`.
    pub fn op(&self, names: [&str; 2]) -> String {
        let operands = names[..self.function.arity].join(", ");
        format!("math.{} {operands} : {}", self.function.name, self.format.name())
    }

    /// The words of an [`elementwise`] kernel of two operands.
    #[track_caller]
    pub fn compile(&self, body: &str) -> Vec<u32> {
        let source = elementwise(&[self.format.name().as_str(); 3], body);
        self.target.words(&self.target.compiler().math(self.tier), &source)
    }

    /// The words of the kernel that applies the op once.
    #[track_caller]
    pub fn words(&self) -> Vec<u32> {
        self.compile(&format!("%r = {}", self.op(["%a", "%b"])))
    }

    /// The launch of a kernel on `operands`.
    pub fn launch(&self, [x, y]: &[Vec<f64>; 2]) -> ([u32; 3], Vec<Arg>) {
        launch(x.len(), [x, y, x].map(|values| self.format.buffer(values)).into())
    }

    /// What the kernel in `words` computes of `operands`.
    #[track_caller]
    pub fn results(&self, words: &[u32], operands: &[Vec<f64>; 2]) -> Vec<f64> {
        let (groups, args) = self.launch(operands);
        self.format.read(&self.target.load(words).run(groups, &args), 2)
    }

    /// Whether the precise tier's promise holds.
    fn is_strict(&self) -> bool {
        self.tier == MathTier::Precise || self.format == Format::F64 || self.function.ulps == 0.0
    }

    /// The error that the default and the precise tier may have, in ULP.
    pub fn bound(&self) -> f64 {
        match self.format {
            Format::F16 | Format::BF16 => self.function.ulps.min(2.0),
            _ if self.is_strict() => self.function.ulps,
            _ => 8192.0,
        }
    }

    /// The error of the result `got` in ULP, unless nothing is promised for these operands. Where only the absolute
    /// error is bounded, it counts in units that make that bound [`bound`](Self::bound).
    pub fn error(&self, [x, y]: [f64; 2], got: f64, exact: f64) -> Option<f64> {
        let has_specials = self.target.is_opencl() || self.target.has("SignedZeroInfNanPreserve");
        let is_special = [x, y, self.format.round(exact)].iter().any(|value| !value.is_finite());
        let error = self.format.error(got, exact);
        if is_special && !has_specials {
            None
        } else if self.is_strict() {
            let has_wrong_sign =
                has_specials && exact == 0.0 && got == 0.0 && exact.to_bits() != got.to_bits();
            Some(if has_wrong_sign { f64::INFINITY } else { error })
        } else if x.abs() > self.function.reach {
            None
        } else {
            Some(error.min((got - exact).abs() / self.function.absolute * self.bound()))
        }
    }
}
