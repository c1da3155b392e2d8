//! `spvlower devices`, and the way that `run` names one.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use spvlower_run::{Api, Device, DeviceInfo, DeviceKind, DeviceOptions};

use crate::files::Output;
use crate::report::{Failure, Outcome};

/// The column that lists are wrapped at.
const WIDTH: usize = 110;

#[derive(Args)]
pub struct Options {
    /// List only this API's devices
    #[arg(value_enum)]
    api: Option<ApiName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ApiName {
    Vulkan,
    Opencl,
}

impl ApiName {
    fn api(self) -> Api {
        match self {
            Self::Vulkan => Api::Vulkan,
            Self::Opencl => Api::OpenCl,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "vulkan",
            Self::Opencl => "opencl",
        }
    }
}

/// What `--device` names.
#[derive(Clone)]
pub enum Choice {
    Reference,
    Driver(Api, DeviceOptions),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "reference" {
            return Ok(Self::Reference);
        }
        let mut options = DeviceOptions::default();
        let api = text
            .split_once(':')
            .inspect(|(_, choice)| options.choice = Some((*choice).into()))
            .map_or(text, |(api, _)| api);
        let api = ApiName::from_str(api, false).map_err(|_| "it must be reference, vulkan or opencl")?;
        Ok(Self::Driver(api.api(), options))
    }
}

pub fn run(options: &Options) -> Outcome {
    let mut output = Output::create(Path::new("-"))?;
    if let Some(api) = options.api {
        return output.write(|out| list(api, out));
    }
    output.write(|out| writeln!(out, "reference: the interpreter, which needs no driver"))?;
    // Drivers that each bring their own LLVM crash when they meet, so each API is asked in a process of its own.
    for api in ApiName::value_variants() {
        let listed = std::env::current_exe()
            .and_then(|program| Command::new(program).args(["devices", api.name()]).output());
        let listed =
            listed.map_err(|error| Failure::io(format_args!("list the {} devices", api.name()), &error))?;
        output.write(|out| match listed.status.success() {
            true => out.write_all(&listed.stdout),
            false => writeln!(out, "{}: none; its driver ended with {}", api.name(), listed.status),
        })?;
    }
    Ok(())
}

fn list(api: ApiName, out: &mut dyn Write) -> io::Result<()> {
    match Device::list(api.api()) {
        Err(error) => writeln!(out, "{}: none; {error}", api.name()),
        Ok(devices) if devices.is_empty() => writeln!(out, "{}: none that runs SPIR-V kernels", api.name()),
        Ok(devices) => devices.iter().enumerate().try_for_each(|(number, device)| {
            writeln!(out, "{}:{number}: {}", api.name(), device.name)?;
            describe(device, out)
        }),
    }
}

fn describe(device: &DeviceInfo, out: &mut dyn Write) -> io::Result<()> {
    let (target, limits) = (&device.target, device.target.limits());
    let kind = match device.kind {
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::Cpu => "CPU",
        _ => "other",
    };
    let ([x, y, z], invocations) = (limits.workgroup_size, limits.workgroup_invocations);
    let mut workgroups = vec![
        format!("{x}x{y}x{z}"),
        format!("{invocations} invocations"),
        format!("{} bytes", limits.workgroup_memory),
    ];
    workgroups.extend(limits.subgroup_size.map(|lanes| format!("subgroups of {lanes}")));
    let rows = [
        (
            "kind",
            vec![kind.into(), format!("version {}", device.version), format!("SPIR-V {}", target.version())],
        ),
        ("workgroups", workgroups),
        ("buffers", vec![format!("{} bytes", device.max_buffer_bytes)]),
        ("capabilities", target.capabilities().iter().map(|capability| format!("{capability:?}")).collect()),
        ("extensions", target.extensions().map(String::from).collect()),
    ];
    for (heading, items) in rows.iter().filter(|(_, items)| !items.is_empty()) {
        let indent = format!("  {heading:14}");
        let options =
            textwrap::Options::new(WIDTH).initial_indent(&indent).subsequent_indent("                ");
        writeln!(out, "{}", textwrap::fill(&items.join(", "), options))?;
    }
    // On one line, to be copied.
    writeln!(out, "  --target {target}")
}
