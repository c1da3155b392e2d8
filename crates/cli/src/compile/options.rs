//! The flags that say how to compile, which `compile` and `run` share.

use clap::{Args, ValueEnum};
use spvlower::{Assertions, Compiler, InterfaceOptions, MathTier};

use super::target::TargetOptions;

#[derive(Args)]
pub struct CompilerOptions {
    /// The accuracy of math ops: fast, default or precise
    #[arg(long, value_name = "TIER", default_value = "default")]
    pub math: MathTier,
    /// What becomes of a cf.assert in a kernel
    #[arg(long, value_enum, value_name = "HOW", default_value_t)]
    pub assertions: AssertionChoice,
    /// The most ops that one compilation may make [default: 2^20, and 16 for each op of the input]
    #[arg(long, value_name = "OPS")]
    budget: Option<usize>,
    /// Add names and lines to the binary
    #[arg(short = 'g')]
    debug: bool,
    /// How scalar arguments are passed on Vulkan
    #[arg(long, value_enum, value_name = "HOW", default_value_t, help_heading = "Interface")]
    scalars: Scalars,
    /// How memrefs are passed on Vulkan
    #[arg(long, value_enum, value_name = "HOW", default_value_t, help_heading = "Interface")]
    buffers: Buffers,
    /// Make index 64 bits wide on Vulkan, for buffers past 4 GiB; it needs Int64
    #[arg(long, help_heading = "Interface")]
    wide_index: bool,
    /// Let the memref arguments of a kernel overlap
    #[arg(long, help_heading = "Interface")]
    may_overlap: bool,
    #[command(flatten)]
    pub target: TargetOptions,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum AssertionChoice {
    /// One that is not known to hold is an error
    #[default]
    Refuse,
    /// It is left out of the binary
    Ignore,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Scalars {
    /// Each in a storage buffer of its own
    #[default]
    Buffers,
    /// With the dynamic values, in the push constants
    Packed,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Buffers {
    /// Each at a binding
    #[default]
    Descriptors,
    /// As device addresses, with the dynamic values; it needs PhysicalStorageBufferAddresses
    Addresses,
}

impl CompilerOptions {
    pub fn interface(&self) -> InterfaceOptions {
        InterfaceOptions::default()
            .with_packed_scalars(self.scalars == Scalars::Packed)
            .with_buffer_addresses(self.buffers == Buffers::Addresses)
            .with_wide_index(self.wide_index)
            .with_overlap(self.may_overlap)
    }

    pub fn compiler(&self) -> Compiler {
        let mut compiler = Compiler::new()
            .nesting_limit(crate::stack::NESTING_LIMIT)
            .defer_constants(true)
            .math(self.math)
            .debug(self.debug)
            .interface(self.interface());
        if self.assertions == AssertionChoice::Ignore {
            compiler = compiler.assertions(Assertions::Ignore);
        }
        if let Some(ops) = self.budget {
            compiler = compiler.budget(ops);
        }
        self.target.apply(compiler)
    }
}
