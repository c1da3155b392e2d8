//! Measures spvlower beside naga on small modules, as a JIT has them: from text to SPIR-V, and from SPIR-V to IR.
//!
//! With no arguments it prints a table, and needs `valgrind` to count instructions. `JOB N` runs one job N times.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use spvlower::{Compiler, MathTier, Target};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/kernels");
const SAXPY_MLIR: &str = include_str!("../../../examples/kernels/saxpy.mlir");
const SAXPY_WGSL: &str = include_str!("saxpy.wgsl");

const JOBS: [&str; 4] = ["spvlower-compiles", "naga-compiles", "spvlower-reads", "naga-reads"];
const COUNTED_RUNS: u64 = 20;
const TIMED_RUNS: usize = 500;

struct Inputs {
    compiler: Compiler,
    /// Each example kernel in each tier, as both can read it.
    binaries: Vec<Vec<u32>>,
}

fn validate(module: &naga::Module) -> Result<ModuleInfo> {
    Ok(Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module)?)
}

impl Inputs {
    fn new() -> Result<Self> {
        let mut binaries = Vec::new();
        for file in fs::read_dir(KERNELS)? {
            let text = fs::read_to_string(file?.path())?;
            for tier in [MathTier::Fast, MathTier::Default, MathTier::Precise] {
                binaries
                    .push(Compiler::new().target(Target::wgpu()).math(tier).compile_text("kernel", &*text)?);
            }
        }
        Ok(Self { compiler: Compiler::new(), binaries })
    }

    /// Each side checks what it has read.
    fn run(&self, job: &str) -> Result<()> {
        match job {
            "spvlower-compiles" => _ = black_box(self.compiler.compile_text("saxpy", SAXPY_MLIR)?),
            "naga-compiles" => {
                let module = naga::front::wgsl::parse_str(SAXPY_WGSL)?;
                black_box(naga::back::spv::write_vec(
                    &module,
                    &validate(&module)?,
                    &Default::default(),
                    None,
                )?);
            }
            "spvlower-reads" => {
                for words in &self.binaries {
                    black_box(spvlower::spirv::deserialize_words("kernel", words)?);
                }
            }
            "naga-reads" => {
                for words in &self.binaries {
                    let reader = naga::front::spv::Frontend::new(words.iter().copied(), &Default::default());
                    black_box(validate(&reader.parse()?)?);
                }
            }
            _ => return Err(format!("the jobs are {}", JOBS.join(", ")).into()),
        }
        Ok(())
    }

    fn least_time(&self, job: &str) -> Result<Duration> {
        let timed = |_| {
            let start = Instant::now();
            self.run(job).map(|()| start.elapsed())
        };
        Ok((0..TIMED_RUNS).map(timed).collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or_default())
    }
}

/// The instructions of a whole process that runs `job` so many times.
fn instructions(job: &str, runs: u64) -> Result<u64> {
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=/dev/null"])
        .arg(env::current_exe()?)
        .args([job, &runs.to_string()])
        .output()?;
    let report = String::from_utf8(output.stderr)?;
    let count =
        report.lines().find_map(|line| line.split_once("Collected : ")).filter(|_| output.status.success());
    Ok(count.ok_or_else(|| format!("valgrind said: {report}"))?.1.trim().parse()?)
}

fn main() -> Result<()> {
    let inputs = Inputs::new()?;
    if let [job, runs] = &env::args().skip(1).collect::<Vec<_>>()[..] {
        return (0..runs.parse()?).try_for_each(|_: u64| inputs.run(job));
    }
    println!("{} binaries are read.\n\n| Job | Instructions | Time |\n|---|--:|--:|", inputs.binaries.len());
    for job in JOBS {
        // The first run fills what either side builds once.
        let each = (instructions(job, 1 + COUNTED_RUNS)? - instructions(job, 1)?) / COUNTED_RUNS;
        println!("| {job} | {each} | {} µs |", inputs.least_time(job)?.as_micros());
    }
    Ok(())
}
