//! What a test asks of a device, in a form that can be sent to another process.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use spvlower::Compiler;
use spvlower::reflect::Reflection;
use spvlower_run::{Argument, Binary, Buffer, Call, Device, Dispatch, Operand, Runner};

use crate::data::Kind;
use crate::offer::Offer;
use crate::{Arg, Element, Fallible};

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub work: Work,
    pub groups: [u32; 3],
    pub args: Vec<Arg>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    /// Launches so many times on the same buffers.
    Launch { words: Vec<u32>, reflection: Box<Reflection>, entry: String, repeats: usize },
    /// Compiles, and launches under the reference's check.
    Check { source: String, offer: Offer, tier: String },
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Report {
    /// What each argument holds after a launch.
    #[serde(skip)]
    pub buffers: Vec<Vec<u8>>,
    pub time: Duration,
    pub unjudged: u64,
}

/// The binary of the last job, and its words.
pub(crate) type Loaded = (Vec<u32>, Binary);

/// The arguments that the kernel declares.
fn own(args: &[Arg]) -> impl Iterator<Item = &Arg> {
    args.iter().filter(|arg| arg.kind != Kind::Dynamic)
}

fn dynamic_values(args: &[Arg]) -> Vec<i64> {
    args.iter().filter(|arg| arg.kind == Kind::Dynamic).map(|arg| i64::read(&arg.bytes)).collect()
}

/// A launch, as a runner takes it.
pub(crate) fn call(groups: [u32; 3], args: &[Arg]) -> Call {
    let arguments = own(args).map(|arg| Argument::Bytes(arg.bytes.clone()));
    Call::new(arguments).dynamic_values(&dynamic_values(args)).groups(groups)
}

impl Job {
    pub fn perform(&self, device: &Device, loaded: &mut Option<Loaded>) -> Fallible<Report> {
        match &self.work {
            Work::Launch { words, reflection, entry, repeats } => {
                let kept = loaded
                    .take()
                    .filter(|(last, binary)| last == words && binary.reflection() == &**reflection);
                let (_, binary) = match kept {
                    Some(kept) => loaded.insert(kept),
                    None => loaded.insert((words.clone(), device.load(words, reflection)?)),
                };
                self.launch(device, binary, entry, *repeats)
            }
            Work::Check { source, offer, tier } => {
                let runner = Runner::new()
                    .device(device.clone())
                    .target(offer.target())
                    .math(tier.parse()?)
                    .check(true);

                let outcome = runner.run(
                    Compiler::new().parse("test.mlir", source.as_str())?,
                    &call(self.groups, &self.args),
                    &mut std::io::sink(),
                )?;
                Ok(Report { unjudged: outcome.unjudged, ..Report::default() })
            }
        }
    }

    fn launch(&self, device: &Device, binary: &Binary, entry: &str, repeats: usize) -> Fallible<Report> {
        let upload = |arg: &Arg| -> Fallible<Option<Buffer>> {
            let Kind::Buffer = arg.kind else { return Ok(None) };
            let buffer = device.buffer(arg.bytes.len())?;
            buffer.write(0, &arg.bytes)?;
            Ok(Some(buffer))
        };
        let buffers: Vec<Option<Buffer>> = own(&self.args).map(upload).collect::<Fallible<_>>()?;
        let operands: Vec<Operand<'_>> = own(&self.args)
            .zip(&buffers)
            .map(|(arg, buffer)| buffer.as_ref().map_or(Operand::Bytes(&arg.bytes), Operand::from))
            .collect();
        let values = dynamic_values(&self.args);
        let dispatch = Dispatch::new(entry, self.groups, &operands).with_dynamic_values(&values);
        let time = (0..repeats)
            .try_fold(Duration::MAX, |least, _| binary.time(&dispatch).map(|time| least.min(time)))?;

        let mut contents: Vec<Vec<u8>> = own(&self.args).map(|arg| arg.bytes.clone()).collect();
        for (buffer, bytes) in buffers.iter().zip(&mut contents) {
            buffer.iter().try_for_each(|buffer| buffer.read(0, bytes))?;
        }
        Ok(Report { buffers: contents, time, unjudged: 0 })
    }
}
