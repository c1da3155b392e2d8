//! MLIR text taken to a test target by spvlower, and run there.

use spvlower::{Compiled, Compiler, MathTier, Target};
use spvlower_run::Runner;

use crate::job::{Job, Work, call};
use crate::{Arg, Output, Pipeline, TestTarget};

/// A module with one kernel, `main`, of `width` invocations to a workgroup. In `body`, `%i` is the global id along x,
/// and the final `gpu.return` is supplied.
pub fn kernel(arguments: &str, width: u32, body: &str) -> String {
    format!(
        "gpu.module @kernels {{\n\
         gpu.func @main({arguments}) kernel attributes {{\
         spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [{width}, 1, 1]>}} {{\n\
         %i = gpu.global_id x\n{body}\ngpu.return\n}}\n}}\n"
    )
}

impl TestTarget {
    /// The target as spvlower knows it.
    pub fn target(&self) -> Target {
        self.offer.target()
    }

    /// The default compiler for this target.
    pub fn compiler(&self) -> Compiler {
        Compiler::new().target(self.target())
    }

    /// Compiles `source`, and validates the result.
    #[track_caller]
    pub fn compile(&self, source: &str) -> Vec<u32> {
        let words = self.words(&self.compiler(), source);
        self.validate(&words);
        words
    }

    /// Compiles and validates `source`, and readies its first kernel for launches.
    #[track_caller]
    pub fn build(&self, source: &str) -> Pipeline {
        self.build_with(&self.compiler(), source)
    }

    /// As [`build`](Self::build), with an adjusted [`compiler`](Self::compiler).
    #[track_caller]
    pub fn build_with(&self, compiler: &Compiler, source: &str) -> Pipeline {
        let compiled = self.compiled(compiler, source);
        self.load_reflected(&compiled.words, &compiled.reflection, None)
    }

    /// Builds `source`, and launches `groups` workgroups of it once. On the `full` target the reference must agree too, so
    /// that it is tested by all that tests the compiler.
    #[track_caller]
    pub fn run(&self, source: &str, groups: [u32; 3], args: &[Arg]) -> Output {
        if self.name() == "full" {
            self.compare_with_reference(source, groups, args);
        }
        self.build(source).run(groups, args)
    }

    #[track_caller]
    fn compare_with_reference(&self, source: &str, groups: [u32; 3], args: &[Arg]) {
        // Tables of operands have rows that their test leaves unjudged, at which the reference rightly stops.
        const UNDEFINED: [&str; 3] = ["overflows: it divides", "by zero", "raises zero to the power"];
        if let Err(problem) = self.try_check(source, MathTier::Default, groups, args)
            && !UNDEFINED.iter().any(|words| problem.contains(words))
        {
            panic!("this fails the check on {self}:\n{source}\n{problem}");
        }
    }

    /// Asserts that a launch of the one kernel of `source` leaves the very bytes that the reference does.
    #[track_caller]
    pub fn assert_exact(&self, source: &str, groups: [u32; 3], args: &[Arg]) {
        let module = Compiler::new().parse("test.mlir", source).expect("a valid module");
        let expected =
            Runner::new().target(self.target()).run(module, &call(groups, args), &mut std::io::sink());
        let expected = expected.unwrap_or_else(|error| panic!("the reference stops:\n{source}\n{error}"));
        let found = self.build(source).run(groups, args);
        for (position, output) in expected.arguments.into_iter().enumerate() {
            let Some(bytes) = output.and_then(|output| output.bytes) else { continue };
            assert_eq!(found.get::<u8>(position), bytes, "argument {position} on {self}:\n{source}");
        }
    }

    /// Launches the one kernel of `source` under the reference's check, which must pass. Gives how many elements differ
    /// that the check cannot judge.
    #[track_caller]
    pub fn check(&self, source: &str, groups: [u32; 3], args: &[Arg]) -> u64 {
        match self.try_check(source, MathTier::Default, groups, args) {
            Ok(unjudged) => unjudged,
            Err(problem) => panic!("this fails the check on {self}:\n{source}\n{problem}"),
        }
    }

    /// As [`check`](Self::check), in any tier, and giving the error of a check that fails.
    pub fn try_check(
        &self,
        source: &str,
        tier: MathTier,
        groups: [u32; 3],
        args: &[Arg],
    ) -> Result<u64, String> {
        let work = Work::Check {
            source: source.into(),
            offer: self.offer.clone(),
            tier: format!("{tier:?}").to_lowercase(),
        };
        let report = self.perform(&Job { work, groups, args: args.into() }, &mut None);
        report.map(|report| report.unjudged).map_err(|problem| problem.to_string())
    }

    /// The error with which `source` is refused, as `test.mlir:LINE:COL: error: ...`.
    #[track_caller]
    pub fn refusal(&self, source: &str) -> String {
        match self.compiler().compile_text("test.mlir", source) {
            Ok(_) => panic!("this should not compile for {self}:\n{source}"),
            Err(error) => error.to_string(),
        }
    }

    #[track_caller]
    pub(crate) fn words(&self, compiler: &Compiler, source: &str) -> Vec<u32> {
        self.compiled(compiler, source).words
    }

    #[track_caller]
    fn compiled(&self, compiler: &Compiler, source: &str) -> Compiled {
        match compiler.build_text("test.mlir", source) {
            Ok(compiled) => compiled,
            Err(error) => panic!("this does not compile for {self}:\n{source}\n{error}"),
        }
    }
}
