//! Runs one launch on both the reference and the device, from the same bytes, and compares what they leave.
//!
//! The run goes on from the device's bytes. So errors never add up over launches, and a wrong kernel is the one that is named.

use std::time::Duration;

use spvlower::ir::{Diagnostic, Severity};
use spvlower::{Error, Module, Result};

use super::Outcome;
use super::driver::{Held, Kernel};
use super::entry::path;
use super::launch::Launch;
use super::session::interpret;
use crate::check::{Allowance, Bounds, Difference, Shadow, Verdict, compare};
use crate::reference::fault::{Fault, place_of};
use crate::reference::machine::World;
use crate::reference::memory::{Handle, zeros};
use crate::reference::types::Space;

pub(super) fn launch_checked(
    world: &mut World<'_>,
    kernel: &Kernel<'_>,
    launch: &Launch<'_>,
    allowance: Allowance,
    outcome: &mut Outcome,
) -> Result<Duration> {
    let m = world.m;
    let at_launch = |fault: Fault| fault.at(m, launch.op, "");
    let held = kernel.upload(&mut world.memory, launch).map_err(at_launch)?;
    for (_, view) in launch.memrefs().filter(|(_, view)| view.ty.space == Space::Workgroup) {
        world.memory.get(view.storage).map_err(at_launch)?.shadow = Some(Box::new(Shadow::per_workgroup()));
    }
    // The reference goes first, so that a kernel that is out of bounds never reaches the device.
    let mut bounds = Bounds::new(allowance, world.program.functions[launch.function.0].cooperates);
    interpret(world, &mut bounds, launch)?;
    let time = kernel.dispatch(launch, &held).map_err(at_launch)?;

    let (mut errors, mut unjudged, mut done) = (None, 0, Vec::new());
    for (position, view) in launch.memrefs() {
        let Held::Buffer(buffer, _) = &held[position] else { continue };
        // Workgroup memory ends with its workgroup, so the device has left nothing there.
        if done.contains(&view.storage) || view.ty.space == Space::Workgroup {
            continue;
        }
        done.push(view.storage);
        let mut judge = || {
            let storage = world.memory.readable(view.storage)?;
            let mut bytes = zeros(storage.bytes.len() as u64)?;
            buffer.read(0, &mut bytes)?;
            let verdict = compare(&bounds, storage, &bytes, view.ty.element.scalar);
            storage.adopt(bytes);
            Ok(verdict)
        };
        let verdict = judge().map_err(at_launch)?;
        unjudged += verdict.unjudged;
        mismatch(m, launch, view.storage, &verdict).into_iter().for_each(|error| error.add_to(&mut errors));
    }
    if bounds.first_stray.is_some() {
        forget_globals(world);
    }
    errors.map_or(Ok(()), Err)?;
    outcome.checked_launches += 1;
    outcome.unjudged += unjudged;
    if unjudged > 0 && outcome.warnings.len() < Error::LIMIT {
        outcome.warnings.extend(warning(m, launch, &bounds, unjudged));
    }
    Ok(time)
}

/// The device has its own copy of a kernel's globals, which an invocation that strayed may have changed in any way.
fn forget_globals(world: &mut World<'_>) {
    for &handle in world.globals.values() {
        if let Ok(storage) = world.memory.get(handle)
            && storage.shadow.is_some()
        {
            storage.shadow = Some(Box::new(Shadow::undefined()));
        }
    }
}

fn mismatch(m: &Module, launch: &Launch<'_>, storage: Handle, verdict: &Verdict) -> Option<Error> {
    let (first, worst) = verdict.first.zip(verdict.worst)?;
    let describe = |difference: Difference| {
        format!("{} {difference}", element_name(launch, storage, difference.position))
    };
    let subject = if launch.op == launch.kernel {
        String::new()
    } else {
        format!("of {} ", path(m, launch.kernel).join("::"))
    };
    let count = if verdict.wrong == 1 { "1 element".into() } else { format!("{} elements", verdict.wrong) };
    let error = m.error(launch.op, format_args!("{subject}differs from the reference in {count}"));
    Some(
        error.note(format!("the first: {}", describe(first))).note(format!("the worst: {}", describe(worst))),
    )
}

/// Names the element of an argument that holds the bit `position` of `storage`.
fn element_name(launch: &Launch<'_>, storage: Handle, position: u64) -> String {
    let mut views = launch.memrefs().filter(|(_, view)| view.storage == storage).peekable();
    let first = views.peek().map_or(0, |&(argument, _)| argument);
    let in_view = views.find_map(|(argument, view)| {
        let (element, bits) = (&view.ty.element, u64::from(view.ty.element.scalar.stored_bits));
        let place = view.positions().position(|start| position.wrapping_sub(start) < bits)?;
        let lane =
            if element.count > 1 { format!("lane {} of ", place % element.count) } else { String::new() };
        Some(format!(
            "{lane}element {:?} of argument {argument}",
            view.indices((place / element.count) as u64)
        ))
    });
    in_view.unwrap_or_else(|| {
        format!("byte {} of the buffer, outside the elements of argument {first},", position / 8)
    })
}

fn warning(m: &Module, launch: &Launch<'_>, bounds: &Bounds, unjudged: u64) -> Option<Diagnostic> {
    let cause = match bounds.first_stray {
        Some(op) => format!("{} depends on a value that may differ between devices", place_of(m, op)),
        None => "they come from undefined memory, a race, poison, or an op outside the range of its accuracy"
            .into(),
    };
    let error = m
        .error(
            launch.op,
            format_args!("differs from the reference in {unjudged} elements of which nothing is promised"),
        )
        .note(cause);
    let mut diagnostic = error.diagnostics().first()?.clone();
    diagnostic.severity = Severity::Warning;
    Some(diagnostic)
}
