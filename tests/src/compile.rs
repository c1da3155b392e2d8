//! MLIR text taken to a test target by spvlower, and run there.

use spvlower::Compiler;
use spvlower::spirv::{ClientApi, Target, Version};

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
        let api = if self.is_opencl() { ClientApi::OpenCl } else { ClientApi::Vulkan };
        let bare = Target::new(Version::from_minor(self.version).expect("a version of SPIR-V"), api);
        let extended = self.offer.extensions.iter().copied().fold(bare, Target::with_extension);
        let capable = self.offer.capabilities.iter().copied().try_fold(extended, Target::with_feature);
        let mut target = capable.expect("the harness names only known capabilities");
        let limits = target.limits_mut();
        (limits.workgroup_size, limits.workgroup_invocations) = ([1024, 1024, 64], 1024);
        (limits.workgroup_memory, limits.subgroup_size) = (32768, Some(self.subgroup_size()));
        target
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
        self.load(&self.words(compiler, source))
    }

    /// Builds `source`, and launches `groups` workgroups of it once.
    #[track_caller]
    pub fn run(&self, source: &str, groups: [u32; 3], args: &[Arg]) -> Output {
        self.build(source).run(groups, args)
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
        match compiler.compile_text("test.mlir", source) {
            Ok(words) => words,
            Err(error) => panic!("this does not compile for {self}:\n{source}\n{error}"),
        }
    }
}
