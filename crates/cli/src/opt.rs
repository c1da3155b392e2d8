//! `spvlower opt`: passes named by flags, run in the order given.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use spvlower::rewrite::{PassInfo, PassManager, PassRun, Timing};
use spvlower::{Module, Result};

use crate::report::{Failure, Outcome, dump, show_timing, timed};
use crate::text::TextOptions;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    text: TextOptions,
    /// Print the IR to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time that each pass takes to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// Verify the IR after each pass
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    verify_each: bool,
    #[command(flatten)]
    steps: Steps,
}

/// The flags that name passes, each with its text, in the order of the command line.
struct Steps(Vec<(&'static str, String)>);

const PIPELINE: &str = "pass-pipeline";

impl Args for Steps {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        let passes = spvlower::passes();
        let pass = |pass: &PassInfo| {
            flag(pass.name)
                .help_heading("Passes")
                .help(help_of(pass, &passes))
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
        };
        let help = "Passes as text: 'builtin.module(cse, gpu.module(PASS{OPTION=VALUE}))'";
        command.arg(flag(PIPELINE).value_name("PIPELINE").help(help)).args(passes.iter().map(pass))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// The summary of `pass`, and its options. One that an earlier pass has too is described there.
fn help_of(pass: &PassInfo, passes: &[PassInfo]) -> String {
    let first_with = |option| passes.iter().find(|each| each.options.contains(option)).map(|each| each.name);
    if let Some(first) = passes.iter().find(|each| each.options == pass.options && !pass.options.is_empty())
        && first.name != pass.name
    {
        return format!("{}, with the options of --{}", pass.summary, first.name);
    }
    let mut help = pass.summary.to_owned();
    for option @ (name, summary) in pass.options {
        help += &match first_with(option).filter(|&first| first != pass.name) {
            Some(first) => format!("\n  {name}: as for --{first}"),
            None => format!("\n  {name}: {summary}"),
        };
    }
    help
}

impl FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut steps = Vec::new();
        for name in spvlower::passes().iter().map(|pass| pass.name).chain([PIPELINE]) {
            let texts = matches.get_many::<String>(name).into_iter().flatten();
            steps.extend(
                matches.indices_of(name).into_iter().flatten().zip(texts.map(|text| (name, text.clone()))),
            );
        }
        steps.sort_by_key(|&(position, _)| position);
        Ok(Self(steps.into_iter().map(|(_, step)| step).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|steps| *self = steps)
    }
}

impl Steps {
    fn pipeline(&self) -> Result<PassManager> {
        let passes = spvlower::passes();
        self.0.iter().try_fold(PassManager::new(), |pipeline, (name, text)| match *name {
            PIPELINE => Ok(pipeline.chain(PassManager::parse(text, &passes)?)),
            _ => Ok(pipeline.then(PassInfo::find(&passes, name)?.create(text)?)),
        })
    }
}

pub fn run(options: &Options) -> Outcome {
    let pipeline = options.steps.pipeline().map_err(Failure::Usage)?;
    let mut timing = Timing::default();
    let outcome = options.text.for_each_piece(true, |piece, output| {
        let module = timed(&mut timing, "Parser", || piece.parse())?;
        let mut unverified = None;
        let module = pipeline.run_observed(module, |run| {
            options.observe(run, &mut timing);
            // A nested pass runs once for each op, and verifying everything each time would be quadratic.
            unverified = (run.op != run.module.root()).then(|| run.name.to_owned());
            if unverified.is_none() { options.verify(run.module, run.name, &mut timing) } else { Ok(()) }
        })?;
        if let Some(pass) = unverified {
            options.verify(&module, &pass, &mut timing)?;
        }
        let warnings = module.warnings().to_vec();
        timed(&mut timing, "Output", || options.text.print(module, output)).map(|()| warnings)
    });
    if options.mlir_timing {
        show_timing("Name", &timing);
    }
    outcome
}

impl Options {
    fn observe(&self, run: PassRun<'_>, timing: &mut Timing) {
        timing.record(run.name, run.elapsed);
        if self.mlir_print_ir_after_all {
            dump(run, self.text.print_options());
        }
    }

    fn verify(&self, module: &Module, pass: &str, timing: &mut Timing) -> Result<()> {
        let verdict = if self.verify_each { timed(timing, "Verifier", || module.verify()) } else { Ok(()) };
        verdict.map_err(|error| error.note(format!("after `{pass}`")))
    }
}
