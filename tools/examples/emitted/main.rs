//! Compares each kernel in `benchmarks/kernels` with the same one written by hand in GLSL: in machine code for an AMD GPU,
//! and in time on the Vulkan device. `scripts/race-glsl` runs it.

mod amd;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clap::Parser;
use spvlower::reflect::{Argument, Reflection};
use spvlower::{Compiler, Target};
use spvlower_run::{Api, Buffer, Device, Dispatch, Operand};
use spvlower_tests::f16;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TARGET: &str = "vulkan1.3+GroupNonUniformArithmetic";
const LAUNCHES: usize = 15;

#[derive(Parser)]
struct Options {
    /// The manifest of RADV
    #[arg(long, required_unless_present = "build_pipeline")]
    radv: Option<PathBuf>,
    /// Only have the driver compile this binary
    #[arg(long, hide = true)]
    build_pipeline: Option<PathBuf>,
    /// Kernels in MLIR, each beside its GLSL
    kernels: Vec<PathBuf>,
}

fn read_words(path: &Path) -> Result<Vec<u32>> {
    Ok(ash::util::read_spv(&mut File::open(path)?)?)
}

/// The number of workgroups, from a line `// groups: X Y`.
fn groups(source: &str) -> Result<[u32; 3]> {
    let line = source.lines().find_map(|line| line.strip_prefix("// groups: "));
    let (x, y) = line.and_then(|line| line.split_once(' ')).ok_or("the kernel does not state its groups")?;
    Ok([x.parse()?, y.parse()?, 1])
}

/// A buffer of floats between 0 and 1, or of any bytes.
fn filled(device: &Device, argument: &Argument) -> Result<Buffer> {
    let size = usize::try_from(argument.bytes.ok_or("an argument has no static size")?)?;
    let mut random = fastrand::Rng::with_seed(size as u64);
    let bytes: Vec<u8> = match argument.element_type.as_str() {
        "f32" => (0..size / 4).flat_map(|_| random.f32().to_le_bytes()).collect(),
        "f16" => (0..size / 2).flat_map(|_| f16::from_f32(random.f32()).to_le_bytes()).collect(),
        _ => (0..size).map(|_| random.u8(..)).collect(),
    };
    let buffer = device.buffer(size)?;
    buffer.write(0, &bytes)?;
    Ok(buffer)
}

/// The least time of each binary, launched in turns. They must leave the same floats in their last argument.
fn race(
    device: &Device,
    binaries: [&[u32]; 2],
    reflection: &Reflection,
    groups: [u32; 3],
) -> Result<[Duration; 2]> {
    let arguments = &reflection.entry_points[0].arguments;
    let mut buffers: Vec<Buffer> =
        arguments.iter().map(|each| filled(device, each)).collect::<Result<_>>()?;
    let size = buffers.pop().ok_or("the kernel has no result")?.size();
    let outputs = [device.buffer(size)?, device.buffer(size)?];
    let binaries = [device.load(binaries[0], reflection)?, device.load(binaries[1], reflection)?];
    let mut least = [Duration::MAX; 2];
    for side in (0..2).cycle().take(2 * LAUNCHES) {
        let operands: Vec<Operand<'_>> = buffers.iter().chain([&outputs[side]]).map(Operand::from).collect();
        least[side] = least[side].min(binaries[side].time(&Dispatch::new("main", groups, &operands))?);
    }

    let mut results = [vec![0f32; size / 4], vec![0f32; size / 4]];
    for (output, floats) in outputs.iter().zip(&mut results) {
        output.read(0, bytemuck::cast_slice_mut(floats))?;
    }
    let agree = results[0].iter().zip(&results[1]).all(|(a, b)| (a - b).abs() <= 1e-3 * b.abs().max(1.0));
    if agree { Ok(least) } else { Err("the two kernels compute different things".into()) }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let Some(radv) = options.radv else {
        return amd::build_pipeline(&read_words(&options.build_pipeline.unwrap_or_default())?);
    };
    let (device, folder) = (Device::open(Api::Vulkan)?, tempfile::tempdir()?);
    let compiler = Compiler::new().target(TARGET.parse::<Target>()?);
    let [ours, by_hand] = ["ours.spv", "by-hand.spv"].map(|name| folder.path().join(name));
    println!(
        "Each cell has spvlower's figure, then that of the GLSL. The times are on {}.\n",
        device.info().name
    );
    println!("| Kernel | Instructions | Loads | Stores | Time, in ms |\n|---|--:|--:|--:|--:|");
    for path in &options.kernels {
        let (name, source) = (path.file_stem().unwrap_or_default().display(), fs::read_to_string(path)?);
        let compiled = compiler.build_text(&name.to_string(), source.as_str())?;
        fs::write(&ours, bytemuck::cast_slice(&compiled.words))?;
        let mut glslang = Command::new("glslangValidator");
        glslang
            .args(["--quiet", "--target-env", "vulkan1.3", "-o"])
            .arg(&by_hand)
            .arg(path.with_extension("comp"));
        glslang.status()?.success().then_some(()).ok_or("the GLSL does not compile")?;

        let [a, b] = [amd::count(&ours, &radv)?, amd::count(&by_hand, &radv)?];
        let times =
            race(&device, [&compiled.words, &read_words(&by_hand)?], &compiled.reflection, groups(&source)?)?;
        let [a_time, b_time] = times.map(|time| time.as_secs_f64() * 1e3);
        println!(
            "| `{name}` | {} / {} | {} / {} | {} / {} | {a_time:.1} / {b_time:.1} |",
            a.instructions, b.instructions, a.loads, b.loads, a.stores, b.stores
        );
    }
    Ok(())
}
