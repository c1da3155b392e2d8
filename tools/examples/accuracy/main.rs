//! Measures the error, the size and the time of each `math` function on a driver, and prints the tables of
//! docs/math.md. It fails if an error is past its bound.

mod exact;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use spvlower::lower::MathTier;
use spvlower::spirv::Opcode;
use spvlower_tests::TestTarget;
use spvlower_tests::math::{FUNCTIONS, Format, Function, Trial, WIDTH, samples};

/// Measures `math` functions on a driver. SPVLOWER_VULKAN_DEVICE picks a device by a part of its name.
#[derive(Parser)]
struct Options {
    /// The functions to measure, such as `exp` [default: all]
    functions: Vec<String>,
    /// What to run on
    #[arg(long, value_enum, default_value_t = Device::Vulkan)]
    device: Device,
    /// The number of f32 operands for each function, up to 4194240; f64 gets 1/256 as many
    #[arg(long, default_value_t = 4_000_000, value_parser = clap::value_parser!(u32).range(1..=65535 * 64))]
    samples: u32,
    /// The number of invocations that are timed, up to 4194240; a GPU needs the most
    #[arg(long, default_value_t = 1 << 15, value_parser = clap::value_parser!(u32).range(1..=65535 * 64))]
    timed: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    /// A Vulkan device, with all that it has
    Vulkan,
    /// The same, with `Shader` alone
    Minimal,
    /// An OpenCL device
    Opencl,
}

/// The columns of the tables. The first four are also sized and timed.
const COLUMNS: [(&str, Format, MathTier); 6] = [
    ("fast", Format::F32, MathTier::Fast),
    ("default", Format::F32, MathTier::Default),
    ("precise", Format::F32, MathTier::Precise),
    ("f64", Format::F64, MathTier::Precise),
    ("f16 default", Format::F16, MathTier::Default),
    ("f16 precise", Format::F16, MathTier::Precise),
];
const COSTED: usize = 4;

/// What a cell shows where the device lacks f64.
const ABSENT: &str = "-";

/// The worst error of a trial, as it is shown, and whether the tier's promise held.
fn worst_error(trial: Trial<'_>, options: &Options) -> (String, bool) {
    let Trial { function, format, tier, .. } = trial;
    let count = match format {
        Format::F16 if function.arity == 1 => 1 << 16,
        Format::F64 => options.samples as usize / 256,
        _ => options.samples as usize,
    };
    let operands = samples(function, format, count.max(1).next_multiple_of(WIDTH));
    let is_absolute = function.absolute > 0.0 && tier != MathTier::Precise && format == Format::F32;
    let (mut worst, mut holds) = (0f64, true);
    for (k, got) in trial.results(&trial.words(), &operands).into_iter().enumerate() {
        let [x, y] = [operands[0][k], operands[1][k]];
        let host = (function.reference)(x, y);
        let Some(mut error) = trial.error([x, y], got, host) else { continue };
        if format == Format::F64 && error < 1024.0 {
            error = exact::error(function.name, [x, if function.arity == 2 { y } else { 1.0 }], got)
                .unwrap_or(error);
        }
        if tier != MathTier::Fast && error > trial.bound() && std::mem::take(&mut holds) {
            eprintln!(
                "{} is {got:e}, not {host:e} ({tier:?})",
                trial.op([&format!("{x:e}"), &format!("{y:e}")])
            );
        }
        if [x, y, format.round(host)].iter().all(|each| each.is_finite()) {
            worst = worst.max(if is_absolute { (got - host).abs() / host.abs().max(1.0) } else { error });
        }
    }
    let shown = match worst {
        0.0 => "0".into(),
        _ if is_absolute => format!("abs 2^{:.1}", worst.log2()),
        ..100.0 => format!("{worst:.2}"),
        ..1e6 => format!("{worst:.0}"),
        _ => "any".into(),
    };
    (if holds { shown } else { format!("**{shown}!**") }, holds)
}

/// The instructions in a module's functions.
fn instructions(words: &[u32]) -> usize {
    let starts = std::iter::successors(Some(5), |&at| words.get(at).map(|first| at + (first >> 16) as usize));
    let opcodes = starts.filter_map(|at| words.get(at)).map(|first| first & 0xFFFF);
    opcodes.skip_while(|&opcode| opcode != Opcode::Function as u32).count()
}

/// The instructions that one use of the op adds to a kernel, its routines included.
fn size(trial: Trial<'_>) -> usize {
    let one =
        format!("arith.{} : {}", ["negf %a", "addf %a, %b"][trial.function.arity - 1], trial.format.name());
    let [with_op, with_one] = [trial.op(["%a", "%b"]), one].map(|op| trial.compile(&format!("%r = {op}")));
    instructions(&with_op) + 1 - instructions(&with_one)
}

/// The seconds that a kernel takes to sum the op over 16 operands in each invocation.
fn time(trial: Trial<'_>, options: &Options) -> f64 {
    let (ty, centre) = (trial.format.name(), &trial.function.centre);
    let term = |k: u32| {
        let (op, next) = (trial.op([&format!("%x{k}"), "%b"]), k + 1);
        format!(
            "%t{k} = {op}
             %s{next} = arith.addf %s{k}, %t{k} : {ty}
             %x{next} = arith.mulf %x{k}, %step : {ty}\n"
        )
    };
    let body = format!(
        "%step = arith.constant 0.999 : {ty}
         %s0 = arith.constant 0.0 : {ty}
         %x0 = arith.mulf %a, %step : {ty}
         {}%r = arith.negf %s16 : {ty}",
        (0..16).map(term).collect::<String>()
    );
    // The middle of the function's centre, so that no result is subnormal and slow for that reason.
    let count = (options.timed as usize).next_multiple_of(WIDTH);
    let spread =
        |k: usize| centre.start + (centre.end - centre.start) * (0.25 + 0.5 * k as f64 / count as f64);
    let operands = [(0..count).map(spread).collect(), vec![3.0; count]];
    let (groups, args) = trial.launch(&operands);
    trial.target.load(&trial.compile(&body)).time(groups, &args, 30).time.as_secs_f64()
}

fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().fold("|".into(), |row, cell| format!("{row} {} |", cell.as_ref()))
}

fn header(titles: Vec<String>) {
    println!("\n{}\n|---|{}", row(&titles), "--:|".repeat(titles.len() - 1));
}

/// The trial of each column, where the target has its format.
fn trials<'a>(function: &'a Function, target: &'a TestTarget) -> [Option<Trial<'a>>; COLUMNS.len()] {
    COLUMNS.map(|(_, format, tier)| {
        (format != Format::F64 || target.has("Float64")).then_some(Trial { function, format, tier, target })
    })
}

fn print_errors(functions: &[&Function], target: &TestTarget, options: &Options) -> bool {
    header(["op", "bound"].into_iter().chain(COLUMNS.map(|column| column.0)).map(String::from).collect());
    let mut all_hold = true;
    for function in functions {
        let measure = |trial| worst_error(trial, options);
        let cells = trials(function, target).map(|trial| trial.map_or((ABSENT.into(), true), measure));
        all_hold &= cells.iter().all(|cell| cell.1);
        let first = [format!("`{}`", function.name), function.ulps.to_string()];
        println!("{}", row(first.into_iter().chain(cells.map(|cell| cell.0))));
    }
    all_hold
}

fn print_costs(functions: &[&Function], target: &TestTarget, options: &Options) {
    let names = || COLUMNS[..COSTED].iter().map(|column| column.0.to_owned());
    header(
        ["op".into()]
            .into_iter()
            .chain(names())
            .chain(names().skip(1).map(|name| format!("{name} time")))
            .collect(),
    );
    for function in functions {
        let trials = &trials(function, target)[..COSTED];
        let sizes = trials.iter().map(|trial| trial.map(|trial| size(trial).to_string()));
        let times: Vec<_> = trials.iter().map(|trial| trial.map(|trial| time(trial, options))).collect();
        let ratios = times[1..].iter().map(|&own| Some(format!("{:.1}", own? / times[0]?)));
        let cells = sizes.chain(ratios).map(|cell| cell.unwrap_or(ABSENT.into()));
        println!("{}", row([format!("`{}`", function.name)].into_iter().chain(cells)));
    }
}

fn measure(options: &Options) -> Result<(), String> {
    let find =
        |name| FUNCTIONS.iter().find(|each| each.name == name).ok_or(format!("no function is called {name}"));
    let functions: Vec<&Function> = match options.functions.is_empty() {
        true => FUNCTIONS.iter().collect(),
        false => options.functions.iter().map(find).collect::<Result<_, _>>()?,
    };
    let target = match options.device {
        Device::Vulkan => TestTarget::full(),
        Device::Minimal => TestTarget::minimal(),
        Device::Opencl => TestTarget::opencl(),
    };
    let target = target.ok_or("there is no such device")?;
    println!("{}", target.device_name());
    let all_hold = print_errors(&functions, &target, options);
    print_costs(&functions, &target, options);
    all_hold.then_some(()).ok_or("an error is past its bound".into())
}

fn main() -> ExitCode {
    match measure(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("error: {problem}");
            ExitCode::FAILURE
        }
    }
}
