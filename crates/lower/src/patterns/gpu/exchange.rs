//! Moving values between the lanes of a subgroup: shuffles, rotations and broadcasts.

use spvlower_dialects::gpu::{self, ShuffleMode};
use spvlower_ir::{Op, Value};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::{Capability, Opcode, Operand, Scope, Version};

use super::words;
use crate::analysis::lanes_spanned;
use crate::emit::{Emitter, LANE_ID, Matcher, Num, Nums};
use crate::profile::Element;

/// Refuses an op that spans more lanes than the target says a subgroup has.
pub(super) fn require_lanes(m: &Matcher<'_>, op: impl Into<Op>) -> Result<(), NoMatch> {
    let lanes = lanes_spanned(m, op.into()).unwrap_or(0);
    match m.target().limits().subgroup_size {
        Some(size) if lanes > size.into() => {
            Err(format!("it spans {lanes} lanes, but the target's `subgroup_size` is {size}").into())
        }
        _ => Ok(()),
    }
}

/// What `opcode` gives for `x`, whatever its type. `others` are the operands that follow it.
pub(super) fn exchange<'e>(opcode: Opcode, x: Num<'e>, others: &[Num<'e>]) -> Num<'e> {
    let e = x.emitter();
    let instruction = |word: Num<'e>| {
        let mut operands = vec![Operand::from(Scope::Subgroup), word.value().into()];
        operands.extend(others.iter().map(|other| Operand::from(other.value())));
        e.adopt(word.ty(), &[e.instruction_value(opcode, e.value_type(word.ty()), &operands)])
    };
    let moved: Nums = words::split(x).into_iter().map(|word| words::by_lanes(word, instruction)).collect();
    words::join(x.element(), &moved)
}

fn exchange_all<'e>(e: Emitter<'e>, opcode: Opcode, [source, result]: [Value; 2], others: &[Num<'e>]) {
    e.set(result, e.chunks(source).into_iter().map(|chunk| exchange(opcode, chunk, others)));
}

/// Gives `valid` its value, which is worked out only if it is used.
fn set_valid<'e>(e: Emitter<'e>, valid: Value, compute: impl FnOnce() -> Num<'e>) {
    if e.read(|m| m.is_used(valid)) {
        e.set(valid, [compute()]);
    }
}

pub(super) fn shuffle(op: gpu::Shuffle, m: Matcher<'_>) -> Outcome {
    let (mode, offset, width) = (op.mode(&m), op.offset(&m), op.width(&m));
    let (values, valid) = ([op.value(&m), op.result(&m)], op.valid(&m));
    require_lanes(&m, op)?;
    // The relative instructions cannot take a negative offset.
    let is_relative = matches!(mode, ShuffleMode::Up | ShuffleMode::Down)
        && m.target().has(Capability::GroupNonUniformShuffleRelative)
        && (m.constant_int(offset).is_some_and(|offset| offset >= 0)
            || !m.target().has(Capability::GroupNonUniformShuffle));
    if !is_relative {
        m.require(Capability::GroupNonUniformShuffle)?;
    }
    m.emit(|e| {
        let (offset, width) = (e.num(offset), e.num(width));
        let source = || match mode {
            ShuffleMode::Xor => LANE_ID.scalar(e) ^ offset,
            ShuffleMode::Down => LANE_ID.scalar(e) + offset,
            ShuffleMode::Up => LANE_ID.scalar(e) - offset,
            ShuffleMode::Idx => offset,
        };
        let (opcode, operand) = match mode {
            ShuffleMode::Xor => (Opcode::GroupNonUniformShuffleXor, offset),
            ShuffleMode::Down if is_relative => (Opcode::GroupNonUniformShuffleDown, offset),
            ShuffleMode::Up if is_relative => (Opcode::GroupNonUniformShuffleUp, offset),
            _ => (Opcode::GroupNonUniformShuffle, source()),
        };
        exchange_all(e, opcode, values, &[operand]);
        set_valid(e, valid, || {
            let is_inside = LANE_ID.scalar(e).ult(width) & source().ult(width);
            if is_relative { is_inside & offset.ult(width) } else { is_inside }
        });
    })
}

pub(super) fn rotate(op: gpu::Rotate, m: Matcher<'_>) -> Outcome {
    let (offset, width) = (op.offset(&m), op.width(&m));
    let (values, valid) = ([op.value(&m), op.result(&m)], op.valid(&m));
    require_lanes(&m, op)?;
    let is_native = m.target().has(Capability::GroupNonUniformRotateKHR);
    if !is_native {
        m.require(Capability::GroupNonUniformShuffle)?;
    }
    m.emit(|e| {
        if is_native {
            let operands = [offset, width].map(|number| e.constant(Element::I32, number));
            exchange_all(e, Opcode::GroupNonUniformRotateKHR, values, &operands);
        } else {
            let source = (LANE_ID.scalar(e) + offset) & (width - 1);
            exchange_all(e, Opcode::GroupNonUniformShuffle, values, &[source]);
        }
        set_valid(e, valid, || LANE_ID.scalar(e).ult(width));
    })
}

pub(super) fn broadcast(op: gpu::SubgroupBroadcast, m: Matcher<'_>) -> Outcome {
    let (values, lane) = ([op.src(&m), op.result(&m)], op.lane(&m));
    m.chunks(m.type_of(values[0]))?;
    let can_broadcast = |lane| {
        m.target().has(Capability::GroupNonUniformBallot)
            && (m.constant_int(lane).is_some() || m.target().version() >= Version::V1_5)
    };
    let (opcode, capability) = match lane {
        None => (Opcode::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot),
        Some(lane) if can_broadcast(lane) => {
            (Opcode::GroupNonUniformBroadcast, Capability::GroupNonUniformBallot)
        }
        Some(_) => (Opcode::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
    };
    m.require(capability)?;
    m.emit(|e| exchange_all(e, opcode, values, lane.map(|lane| e.num(lane)).as_slice()))
}
