//! A loaded kernel, on either driver.

use std::time::{Duration, Instant};

use crate::interface::Interface;
use crate::target::Driver;
use crate::{Arg, Fallible, Output, TestTarget, disassemble, opencl, vulkan};

/// A kernel that its driver has compiled, to launch any number of times.
pub struct Pipeline {
    target: &'static str,
    loaded: Loaded,
}

enum Loaded {
    Vulkan(vulkan::Pipeline),
    OpenCl(opencl::Pipeline),
}

/// One launch, which may be repeated on the same buffers.
pub(crate) struct Launch<'a> {
    pub groups: [u32; 3],
    pub args: &'a [Arg],
    pub repeats: usize,
}

/// Calls `dispatch` `repeats` times, and gives the least time that it took.
pub(crate) fn least_time(repeats: usize, mut dispatch: impl FnMut() -> Fallible<()>) -> Fallible<Duration> {
    (0..repeats).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        dispatch()?;
        Ok(least.min(start.elapsed()))
    })
}

impl Pipeline {
    #[track_caller]
    pub(crate) fn new(target: &TestTarget, words: &[u32], entry: Option<&str>) -> Self {
        target.validate(words);
        let loaded = Interface::read(words, entry).and_then(|interface| match target.driver {
            Driver::Vulkan(device) => vulkan::Pipeline::new(device, words, interface).map(Loaded::Vulkan),
            Driver::OpenCl => opencl::Pipeline::new(words, interface).map(Loaded::OpenCl),
        });
        match loaded {
            Ok(loaded) => Self { target: target.name(), loaded },
            Err(problem) => panic!("{target} cannot load the module: {problem}\n{}", disassemble(words)),
        }
    }

    /// Launches `groups` workgroups, of the size that the module states, and waits for them.
    #[track_caller]
    pub fn run(&self, groups: [u32; 3], args: &[Arg]) -> Output {
        self.time(groups, args, 1)
    }

    /// Launches `repeats` times on the same buffers, so that [`Output::time`] is steady.
    #[track_caller]
    pub fn time(&self, groups: [u32; 3], args: &[Arg], repeats: usize) -> Output {
        let launch = Launch { groups, args, repeats };
        let outcome = match &self.loaded {
            Loaded::Vulkan(pipeline) => pipeline.run(&launch),
            Loaded::OpenCl(pipeline) => pipeline.run(&launch),
        };
        match outcome {
            Ok(output) => output,
            Err(problem) => panic!("the launch on {} failed: {problem}", self.target),
        }
    }
}
