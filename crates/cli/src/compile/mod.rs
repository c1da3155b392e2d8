//! `spvlower compile`: each input to a binary, several at once.

pub mod options;
mod plan;
mod target;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use clap::Args;
use spvlower::Compiler;
use spvlower::ir::Diagnostic;
use spvlower::reflect::Reflection;
use spvlower::rewrite::Timing;

use self::options::CompilerOptions;
use self::plan::Job;
use crate::files::{self, Input, Output, Workers};
use crate::report::{Failure, Outcome, dump, show, show_timing, timed};

#[derive(Args)]
pub struct Options {
    /// Files of MLIR text; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The binary, or a folder for the binaries [default: each input's name, ending in .spv]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Describe the kernels' interface as JSON, in this file or folder
    #[arg(long, value_name = "PATH")]
    reflect: Option<PathBuf>,
    /// Compile only this gpu.module; a nested one may be named as OUTER::INNER
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Fold into each kernel the scalars and vectors that all its launches pass alike
    #[arg(long)]
    fold_launch_operands: bool,

    /// How many threads to use, for several inputs or for one with many kernels [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print the time that each phase takes on one thread to standard error
    #[arg(long, alias = "mlir-timing")]
    timing: bool,
    /// Print the IR to standard error after each pass
    #[arg(long, alias = "mlir-print-ir-after-all")]
    print_ir: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
}

pub fn run(options: &Options) -> Outcome {
    let jobs = plan::jobs(&options.inputs, options.output.as_deref(), options.reflect.as_deref())?;
    let mut compiler = options.compiler.compiler().fold_launch_operands(options.fold_launch_operands);
    if let Some(name) = &options.module {
        compiler = compiler.module(name.strip_prefix('@').unwrap_or(name));
    }
    if options.workers() == Workers::Threads {
        compiler = compiler.threads(options.jobs.map_or(0, NonZero::get));
    }
    let outcomes = in_parallel(&jobs, options.jobs, |job| options.compile(&compiler, job));
    // The process is about to end, which frees it faster.
    std::mem::forget(compiler);
    // Errors and warnings come in the order of the inputs, and one input's do not stop the others.
    let mut overall = Ok(());
    for outcome in outcomes {
        match outcome {
            Err(Failure::Input(error)) => overall = Err(Failure::Compiling(error).shown()),
            other => show(&other?, true),
        }
    }
    overall
}

impl Options {
    /// Whether the passes are watched, one after another on the whole module.
    fn is_observed(&self) -> bool {
        self.timing || self.print_ir
    }

    /// What works on one input.
    fn workers(&self) -> Workers {
        let has_threads = self.inputs.len() == 1 && self.jobs != Some(NonZero::<usize>::MIN);
        if has_threads && !self.is_observed() { Workers::Threads } else { Workers::OneThread }
    }

    /// Does one job, and gives its warnings.
    fn compile(&self, compiler: &Compiler, job: &Job) -> Outcome<Vec<Diagnostic>> {
        let mut timing = Timing::default();
        let Input { name, contents } =
            timed(&mut timing, "read", || files::read_text_for(self.workers(), &job.input))?;
        let mut module = timed(&mut timing, "parse and verify", || compiler.parse(&name, contents))?;
        let (words, reflection);
        if self.is_observed() {
            module = compiler.passes().run_observed(module, |run| {
                timing.record(run.name, run.elapsed);
                if self.print_ir {
                    dump(run, Default::default());
                }
                Ok(())
            })?;
            words = timed(&mut timing, "serialize", || compiler.write(&module))?;
            let reflect = |_| timed(&mut timing, "reflect", || Reflection::of(&module, &words));
            reflection = job.reflection.as_ref().map(reflect).transpose()?;
        } else {
            let written = compiler.compile_verified(&mut module, job.reflection.is_some())?;
            (words, reflection) = (written.words, written.reflection);
        }

        timed(&mut timing, "write", || {
            let mut binary = Output::create(&job.binary)?;
            binary.write_words(&words)?;
            if let Some((path, reflection)) = job.reflection.as_ref().zip(reflection) {
                let mut json = Output::create(path)?;
                json.write(|out| writeln!(out, "{}", reflection.to_json()))?;
                json.commit()?;
            }
            binary.commit()
        })?;
        if self.timing {
            show_timing(&name, &timing);
        }
        let warnings = module.warnings().to_vec();
        if self.inputs.len() == 1 {
            // The process is about to end, which frees it faster.
            std::mem::forget(module);
        }
        Ok(warnings)
    }
}

/// What `work` makes of each job, in their order, on up to `threads` threads of which this is one.
fn in_parallel<T: Send + Sync>(
    jobs: &[Job],
    threads: Option<NonZero<usize>>,
    work: impl Fn(&Job) -> T + Sync,
) -> Vec<T> {
    let results: Vec<_> = jobs.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in taken.take_while(|&index| index < jobs.len()) {
            results[index].get_or_init(|| work(&jobs[index]));
        }
    };
    let threads = match jobs.len() {
        1 => 1,
        count => threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get).min(count),
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // A thread that cannot start leaves its share to the others.
            let _ = crate::stack::worker().spawn_scoped(scope, take_jobs);
        }
        take_jobs();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
