//! `gpu.subgroup_reduce`: one instruction where the target has it, and else a loop of shuffles.

use spvlower_dialects::gpu::{self, Reduction};
use spvlower_ir::DiagnosticKind;
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::{Capability, Opcode, Scope};

use super::exchange::{exchange, require_lanes};

use super::reduction::{Group, as_plain, combine};
use crate::emit::{LANE_ID, Matcher, Num, SUBGROUP_SIZE};
use crate::profile::{Element, NumType};

/// The lanes that are reduced together.
#[derive(Clone, Copy)]
struct Cluster {
    size: u32,
    stride: u32,
}

pub(super) fn lower(op: gpu::SubgroupReduce, m: Matcher<'_>) -> Outcome {
    let (kind, value, result, is_uniform) =
        (op.kind(&m), op.value(&m), op.result(&m), op.uniform(&m).is_some());
    let stride = op.cluster_stride(&m).unwrap_or(1) as u32;
    let cluster = op.cluster_size(&m).map(|size| Cluster { size: size as u32, stride });
    require_lanes(&m, op)?;
    m.emit(|e| {
        let reduce = |kind, x| {
            let native = match cluster {
                None => Group::Active
                    .reduce(kind, x)
                    .or_else(|| Some(Group::Whole(Scope::Subgroup)).filter(|_| is_uniform)?.reduce(kind, x)),
                Some(Cluster { size: 1, .. }) => Some(x),
                Some(Cluster { size, stride: 1 }) => Group::Cluster(size).reduce(kind, x),
                Some(_) => None,
            };
            native.unwrap_or_else(|| by_shuffles(kind, x, cluster))
        };
        e.set(result, e.chunks(value).into_iter().map(|chunk| as_plain(kind, chunk, reduce)));
    })
}

/// Reads each lane in turn. A butterfly would be shorter, but would pass values through lanes that may be inactive.
fn by_shuffles(kind: Reduction, x: Num<'_>, cluster: Option<Cluster>) -> Num<'_> {
    let e = x.emitter();
    if !(e.target().has(Capability::GroupNonUniformShuffle)
        && e.target().has(Capability::GroupNonUniformBallot))
    {
        let direct = match cluster {
            _ if kind == Reduction::Mul && x.element() == Element::I64 => "",
            None => "the GroupNonUniformArithmetic capability, or else ",
            Some(Cluster { stride: 1, .. }) => "the GroupNonUniformClustered capability, or else ",
            Some(_) => "",
        };
        let problem = format!(
            "it needs {direct}the GroupNonUniformShuffle and GroupNonUniformBallot capabilities, which the target lacks"
        );
        let has_shuffle = e.target().has(Capability::GroupNonUniformShuffle);
        let missing = if has_shuffle { "GroupNonUniformBallot" } else { "GroupNonUniformShuffle" };
        e.refuse(NoMatch::new(problem).with_kind(DiagnosticKind::MissingCapability(missing.into())));
        return x;
    }
    let (zero, no) = (e.constant(Element::I32, 0), e.constant(Element::BOOL, false));
    let (first, count, stride) = match cluster {
        Some(Cluster { size, stride }) => {
            (LANE_ID.scalar(e) & !(size - 1).wrapping_mul(stride), zero.like(size), stride)
        }
        None => (zero, SUBGROUP_SIZE.scalar(e), 1),
    };
    let mask = e.value_type(NumType::new(Element::I32, 4));
    let operands = [Scope::Subgroup.into(), no.like(true).value().into()];
    let active = e.instruction_value(Opcode::GroupNonUniformBallot, mask, &operands);
    let (total, _) = e.for_range(zero, count, (x, no), |step, (total, has_begun)| {
        let lane = first + step * stride;
        let operands = [Scope::Subgroup.into(), active.into(), lane.value().into()];
        let bit = e.instruction_value(
            Opcode::GroupNonUniformBallotBitExtract,
            e.value_type(Element::BOOL),
            &operands,
        );
        let (is_active, theirs) =
            (e.adopt(Element::BOOL, &[bit]), exchange(Opcode::GroupNonUniformShuffle, x, &[lane]));
        let next = has_begun.select(combine(kind, total, theirs), theirs);
        (is_active.select(next, total), has_begun | is_active)
    });
    total
}
