//! `spvlower run`: a whole program or one kernel, on the reference or on a device.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use spvlower::Error;
use spvlower::ir::Location;
use spvlower_run::{Argument, Array, Call, Device, KernelTime, Runner};

use crate::compile::options::CompilerOptions;
use crate::devices::Choice;
use crate::files::{self, Input, Output};
use crate::report::{Failure, Outcome, say, show};

#[derive(Args)]
pub struct Options {
    /// A file of MLIR text; `-` is standard input
    input: PathBuf,
    /// For each parameter: a number, a .npy or .bin file, or `zeros`, `iota` or `random`, with a shape as in `iota:4x8`
    /// where that is dynamic
    #[arg(value_name = "ARG")]
    arguments: Vec<OsString>,
    /// The host function or kernel to run, which may be named as MODULE::KERNEL [default: main, else the only kernel]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// reference, vulkan or opencl; `vulkan:1` or `vulkan:NAME` picks one of those that `spvlower devices` lists
    #[arg(long, value_name = "DEVICE", default_value = "reference")]
    device: Choice,
    /// Run each launch on the reference too, and fail if the device differs by more than is allowed
    #[arg(long)]
    check: bool,
    /// The folder for argK.npy or argK.bin, and resultK.npy [default: print them]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The number of workgroups, where the entry is a kernel [default: 1,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = three_sizes)]
    groups: Option<[u32; 3]>,
    /// The size of a workgroup, where the entry is a kernel that states none
    #[arg(long, value_name = "X,Y,Z", value_parser = three_sizes)]
    workgroup_size: Option<[u32; 3]>,
    /// The dynamic sizes, offsets and strides of the arguments, in the kernel interface's order
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<i64>())]
    dynamic: Vec<i64>,
    /// The seed of `random` arguments
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Print each kernel's time on the device to standard error
    #[arg(long)]
    timing: bool,
    /// Run the program this many times, and print each kernel's least time
    #[arg(long, value_name = "N")]
    repeat: Option<NonZero<u32>>,
    #[command(flatten, next_help_heading = "Compiler")]
    compiler: CompilerOptions,
}

/// Puts a space before an argument such as `-1e-5` or `-inf`, so that it is not taken for a flag.
pub fn shield_negative_number(argument: &mut OsString) {
    let is_number =
        |text: &&str| text.starts_with('-') && text.split(',').all(|part| part.parse::<f64>().is_ok());
    if let Some(number) = argument.to_str().filter(is_number) {
        *argument = format!(" {number}").into();
    }
}

/// Sizes that are left out are 1.
fn three_sizes(text: &str) -> Result<[u32; 3], &'static str> {
    const PROBLEM: &str = "it must be one to three whole numbers, with commas between them";
    let mut sizes = [1; 3];
    for (axis, size) in text.split(',').enumerate() {
        *sizes.get_mut(axis).ok_or(PROBLEM)? = size.trim().parse().map_err(|_| PROBLEM)?;
    }
    Ok(sizes)
}

pub fn run(options: &Options) -> Outcome {
    let Input { name, contents } = files::read_text(&options.input)?;
    let module = options.compiler.compiler().defer_constants(true).parse(&name, contents)?;
    let (call, runner) = (options.call()?, options.runner()?);
    // The lock is not held across the run, since an OpenCL kernel prints from the driver's threads.
    let outcome = runner.run(module, &call, &mut io::stdout()).map_err(Failure::Compiling)?;
    show(&outcome.warnings, true);
    match &options.output {
        Some(folder) if !files::is_standard(folder) => write_files(folder, &outcome)?,
        _ => print(&outcome)?,
    }
    show_times(&outcome.times);
    if outcome.checked_launches > 0 {
        let (launches, unjudged) = (outcome.checked_launches, outcome.unjudged);
        let subject =
            if launches == 1 { "1 launch agrees".into() } else { format!("{launches} launches agree") };
        let but = if unjudged > 0 {
            format!(", but for {unjudged} elements that cannot be judged")
        } else {
            String::new()
        };
        say(format_args!("check: {subject} with the reference{but}"));
    } else if options.check {
        say("warning: nothing was checked, since no kernel was launched on a device (see --device)");
    }
    Ok(())
}

impl Options {
    fn call(&self) -> Outcome<Call> {
        let arguments: Vec<Argument> =
            self.arguments.iter().map(|text| argument(Path::new(text))).collect::<Outcome<_>>()?;
        let mut call = Call::new(arguments).dynamic_values(&self.dynamic).seed(self.seed);
        call = self.entry.iter().fold(call, |call, name| call.entry(name));
        call = self.groups.into_iter().fold(call, Call::groups);
        Ok(self.workgroup_size.into_iter().fold(call, Call::workgroup_size))
    }

    fn runner(&self) -> Outcome<Runner> {
        let (flags, additions) = (&self.compiler, self.compiler.target.clone());
        let mut runner =
            Runner::new().compiler(flags.compiler()).math(flags.math).interface(flags.interface());
        runner = flags.target.target.clone().into_iter().fold(runner, Runner::target);
        runner = runner
            .adjust_target(move |target| additions.add_to(target))
            .timing(self.timing || self.repeat.is_some());
        runner = self.repeat.into_iter().fold(runner, Runner::repeat);
        let Choice::Driver(api, choice) = &self.device else { return Ok(runner) };
        let device = Device::open_with(*api, choice)
            .map_err(|error| Error::new(Location::Unknown, error.to_string()))?;
        Ok(runner.device(device).check(self.check))
    }
}

fn argument(text: &Path) -> Outcome<Argument> {
    match text.extension().and_then(|extension| extension.to_str()) {
        Some("bin") => Ok(Argument::Bytes(files::read_bytes(text)?.contents)),
        Some("npy") => {
            let Input { name, contents } = files::read_bytes(text)?;
            let array = Array::from_npy(&contents).map_err(|error| format!("cannot read {name}: {error}"));
            Ok(array.map_err(|problem| Error::new(Location::Unknown, problem))?.into())
        }
        _ => text.to_string_lossy().trim().parse().map_err(|error| Failure::usage(format!("{error}"))),
    }
}

/// What a run has left, with the stem of each one's name.
fn outputs(outcome: &spvlower_run::Outcome) -> impl Iterator<Item = (String, &Array, Option<&[u8]>)> {
    let arguments = outcome.arguments.iter().enumerate().filter_map(|(position, output)| {
        output.as_ref().map(|output| (format!("arg{position}"), &output.array, output.bytes.as_deref()))
    });
    arguments.chain(
        outcome
            .results
            .iter()
            .enumerate()
            .map(|(position, array)| (format!("result{position}"), array, None)),
    )
}

/// No file is replaced until all have been written.
fn write_files(folder: &Path, outcome: &spvlower_run::Outcome) -> Outcome {
    fs::create_dir_all(folder)
        .map_err(|error| Failure::io(format_args!("create {}", folder.display()), &error))?;
    let mut written = Vec::new();
    for (stem, array, bytes) in outputs(outcome) {
        let mut file =
            Output::create(&folder.join(stem).with_extension(if bytes.is_some() { "bin" } else { "npy" }))?;
        file.write(|out| match bytes {
            Some(bytes) => out.write_all(bytes),
            None => array.write_npy(out),
        })?;
        written.push(file);
    }
    written.into_iter().try_for_each(Output::commit)
}

fn print(outcome: &spvlower_run::Outcome) -> Outcome {
    Output::create(Path::new("-"))?.write(|out| {
        outputs(outcome).try_for_each(|(name, array, _)| {
            let separator = if array.shape().len() > 1 { '\n' } else { ' ' };
            writeln!(out, "{name} ={separator}{array}")
        })
    })
}

fn show_times(times: &[KernelTime]) {
    if !times.is_empty() {
        say("   Seconds  Launches  Kernel");
    }
    for KernelTime { name, launches, time, .. } in times {
        say(format_args!("{:10.6}  {launches:8}  {name}", time.as_secs_f64()));
    }
}
