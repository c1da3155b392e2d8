//! A kernel that is ready to be launched, on either driver.

use std::sync::{Mutex, PoisonError};

use spvlower::reflect::Reflection;

use crate::interface::Interface;
use crate::job::{Job, Loaded, Work};
use crate::{Arg, Fallible, Output, TestTarget, disassemble};

/// A valid kernel, to launch any number of times. Its driver compiles it at the first.
pub struct Pipeline {
    target: TestTarget,
    words: Vec<u32>,
    interface: Interface,
    /// The compiler's, if the words came with one.
    reflection: Option<Reflection>,
    loaded: Mutex<Option<Loaded>>,
}

impl Pipeline {
    #[track_caller]
    pub(crate) fn new(
        target: &TestTarget,
        words: &[u32],
        reflection: Option<&Reflection>,
        entry: Option<&str>,
    ) -> Self {
        target.validate(words);
        let load = || Fallible::Ok((Interface::read(words, entry)?, target.for_driver(words, reflection)?));
        match load() {
            Ok((interface, words)) => Self {
                target: target.clone(),
                words,
                interface,
                reflection: reflection.cloned(),
                loaded: Mutex::default(),
            },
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
        match self.launch(groups, args, repeats) {
            Ok(output) => output,
            Err(problem) => {
                panic!("the launch on {} failed: {problem}\n{}", self.target, disassemble(&self.words))
            }
        }
    }

    fn launch(&self, groups: [u32; 3], args: &[Arg], repeats: usize) -> Fallible<Output> {
        let reflection = match &self.reflection {
            Some(reflection) => reflection.clone(),
            None => self.interface.reflection(self.target.is_opencl(), args)?,
        };
        let work = Work::Launch {
            words: self.words.clone(),
            reflection: reflection.into(),
            entry: self.interface.entry.clone(),
            repeats,
        };
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let report = self.target.perform(&Job { work, groups, args: args.into() }, &mut loaded)?;
        Ok(Output { buffers: report.buffers, time: report.time })
    }
}
