//! Operations among the lanes of a subgroup.

use super::context::Translator;
use super::opcodes::{is_scoped, reduction, takes_any_scope};
use crate::error::{Result, require, unsupported};
use crate::ids::Id;
use crate::words::RawInst;
use gcnc_ir::expand::{vector, votes};
use gcnc_ir::limits::{MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE};
use gcnc_ir::{Alu, Builder, Builtin, ReducedLanes, Reduction, Stage, Type, Value};
use spirv::{GroupOperation, Op, Scope};

/// The quad shuffles that swap lanes across, up and down, and diagonally.
const QUAD_SWAPS: [u8; 3] = [0b10_11_00_01, 0b01_00_11_10, 0b00_01_10_11];

/// Times a lane's number, the quad shuffle in which all four read that lane.
const SAME_LANE_FOUR_TIMES: u8 = 0b01_01_01_01;

pub(super) fn quad_shuffle(b: &mut Builder, sources: u8, value: Value) -> Value {
    b.instruction(gcnc_ir::Op::QuadShuffle(sources), b.ty(value), &[value])
}

/// The value in the lane whose number is `alu` of this lane's and `distance`.
fn shuffle_relative(b: &mut Builder, alu: Alu, [value, distance]: [Value; 2]) -> Value {
    let operands = [b.builtin(Builtin::LaneId), b.zext(Type::I32, distance)];
    let lane = b.alu(alu, &operands);
    b.shuffle(value, lane)
}

/// A mask of lanes as the four words that SPIR-V has for it.
pub(super) fn ballot_words(t: &mut Translator, mask: Value) -> [Value; 4] {
    let [low, high] = [Alu::Low, Alu::High].map(|half| t.b.alu(half, &[mask]));
    [low, high, t.b.i32(0), t.b.i32(0)]
}

/// A ballot, whose bits past the last lane do not count.
fn mask(t: &mut Translator, id: Id) -> Result<Value> {
    let [low, high, _, _] = t.vector(id)?;
    let (mask, lanes) = (t.b.alu(Alu::Pack, &[low, high]), votes::all_lanes(t.b));
    Ok(t.b.and(mask, lanes))
}

/// The size of the instruction's clusters; `None` if they are whole subgroups of any size.
fn cluster_size(t: &mut Translator, inst: RawInst, index: usize) -> Result<Option<u8>> {
    let Some(size) = inst.ids(index).next() else { return Ok(None) };
    let size = t.constant(size)?;
    require!(size.is_power_of_two(), "the cluster's size is not a power of two");
    Ok((size < MAX_SUBGROUP_SIZE).then_some(size as u8))
}

fn lanes(t: &mut Translator, inst: RawInst) -> Result<ReducedLanes> {
    Ok(match inst.choice(3, GroupOperation::from_u32, "group operation")? {
        GroupOperation::Reduce | GroupOperation::ClusteredReduce => {
            cluster_size(t, inst, 5)?.map_or(ReducedLanes::All, ReducedLanes::Cluster)
        }
        GroupOperation::InclusiveScan => ReducedLanes::Inclusive,
        GroupOperation::ExclusiveScan => ReducedLanes::Exclusive,
        other => unsupported!("the group operation {other:?}"),
    })
}

fn check_scope(t: &mut Translator, inst: RawInst) -> Result<()> {
    let scope = Scope::from_u32(t.constant(inst.id(2)?)?);
    if scope == Some(Scope::Workgroup) && takes_any_scope(inst.op) {
        let invocations = t.module.workgroup_size.iter().product::<u32>();
        if invocations > MIN_SUBGROUP_SIZE {
            // Only the widest subgroup can hold the group.
            t.module.subgroup_size.get_or_insert(MAX_SUBGROUP_SIZE);
        }
        let sure_lanes = t.module.subgroup_size.unwrap_or(MIN_SUBGROUP_SIZE);
        if t.module.stage != Stage::Compute || invocations > sure_lanes {
            unsupported!("a group operation over more than one subgroup");
        }
        if inst.op == Op::GroupBroadcast && t.value(inst.id(4)?)?.0.len != 1 {
            unsupported!("a broadcast from an invocation that is named by a vector");
        }
        return Ok(());
    }
    require!(scope == Some(Scope::Subgroup), "the scope is not the subgroup");
    Ok(())
}

pub(super) fn instruction(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    let first = 2 + usize::from(is_scoped(inst.op));
    if is_scoped(inst.op) {
        check_scope(t, inst)?;
    }
    if let Some(op) = reduction(inst.op) {
        let reduce = gcnc_ir::Op::Reduce(Reduction { op, lanes: lanes(t, inst)? });
        return t.map(inst, 4, &|b, ty, [value]| b.instruction(reduce, ty, &[value]));
    }
    match inst.op {
        GroupNonUniformElect => t.map(inst, first, &|b, _, []| votes::elect(b)),
        GroupNonUniformQuadAnyKHR => {
            t.map(inst, first, &|b, ty, [holds]| b.instruction(gcnc_ir::Op::QuadAny, ty, &[holds]))
        }
        GroupNonUniformQuadAllKHR => t.map(inst, first, &|b, ty, [holds]| {
            let fails = b.not(holds);
            let any_fails = b.instruction(gcnc_ir::Op::QuadAny, ty, &[fails]);
            b.not(any_fails)
        }),
        GroupNonUniformAll | SubgroupAllKHR | GroupAll => {
            t.map(inst, first, &|b, _, [holds]| votes::vote_all(b, holds))
        }
        GroupNonUniformAny | SubgroupAnyKHR | GroupAny => {
            t.map(inst, first, &|b, _, [holds]| votes::vote_any(b, holds))
        }
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
            let vector = t.components(inst.id(first)?)?;
            let agrees = votes::vote_equal(t.b, &vector);
            t.define_from(inst, &[agrees])
        }
        GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
            t.map(inst, first, &|b, _, [value]| b.read_first(value))
        }
        GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR | GroupBroadcast => {
            t.map(inst, first, &|b, _, [value, lane]| {
                // A broadcast's lane is uniform, and saying so makes it one instruction.
                let lane = if inst.op == GroupNonUniformShuffle { lane } else { b.read_first(lane) };
                b.shuffle(value, lane)
            })
        }
        GroupNonUniformShuffleXor => t.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::Xor, operands)),
        GroupNonUniformShuffleUp => t.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::ISub, operands)),
        GroupNonUniformShuffleDown => t.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::IAdd, operands)),
        GroupNonUniformRotateKHR => {
            let mut size = t.b.builtin(Builtin::SubgroupSize);
            if let Some(cluster) = cluster_size(t, inst, 5)? {
                size = t.b.with_i32(Alu::UMin, size, cluster.into());
            }
            let within = t.b.with_i32(Alu::ISub, size, 1);
            t.map(inst, first, &|b, _, [value, distance]| {
                let [own, distance] = [b.builtin(Builtin::LaneId), b.zext(Type::I32, distance)];
                let moved = b.iadd(own, distance);
                // The sum wraps within the cluster.
                let lane = b.alu(Alu::Bfi, &[within, moved, own]);
                b.shuffle(value, lane)
            })
        }
        GroupNonUniformQuadBroadcast => t.map(inst, first, &|b, _, [value, lane]| match b.as_constant(lane) {
            Some(lane) => quad_shuffle(b, (lane as u8 & 3) * SAME_LANE_FOUR_TIMES, value),
            None => {
                let each = [0, 1, 2, 3].map(|lane| quad_shuffle(b, lane * SAME_LANE_FOUR_TIMES, value));
                vector::extract_component(b, &each, lane)
            }
        }),
        GroupNonUniformQuadSwap => {
            let direction = t.constant(inst.id(4)?)? as usize;
            require!(direction < QUAD_SWAPS.len(), "a quad has no direction {direction}");
            t.map(inst, first, &|b, _, [value]| quad_shuffle(b, QUAD_SWAPS[direction], value))
        }
        GroupNonUniformBallot | SubgroupBallotKHR => {
            let holds = t.scalar(inst.id(first)?)?;
            let mask = t.b.ballot(holds);
            let words = ballot_words(t, mask);
            t.define_from(inst, &words)
        }
        _ => {
            let result = examine_ballot(t, inst)?;
            t.define_from(inst, &[result])
        }
    }
}

fn examine_ballot(t: &mut Translator, inst: RawInst) -> Result<Value> {
    let is_count = inst.op == Op::GroupNonUniformBallotBitCount;
    let mask = mask(t, inst.id(3 + usize::from(is_count))?)?;
    let number = match inst.op {
        Op::GroupNonUniformInverseBallot => {
            return Ok(t.b.instruction(gcnc_ir::Op::InverseBallot, Type::BOOL, &[mask]));
        }
        Op::GroupNonUniformBallotBitExtract => {
            let lane = t.scalar(inst.id(4)?)?;
            let lane = t.b.zext(Type::I32, lane);
            let lowered = t.b.alu(Alu::LShr, &[mask, lane]);
            let low = t.b.alu(Alu::Low, &[lowered]);
            let bit = t.b.with_i32(Alu::And, low, 1);
            return Ok(t.b.is_nonzero(bit));
        }
        Op::GroupNonUniformBallotFindLSB => t.b.alu(Alu::FindLsb, &[mask]),
        Op::GroupNonUniformBallotFindMSB => t.b.alu(Alu::FindUMsb, &[mask]),
        _ => match lanes(t, inst)? {
            ReducedLanes::All | ReducedLanes::Cluster(_) => t.b.alu(Alu::BitCount, &[mask]),
            ReducedLanes::Exclusive => t.b.instruction(gcnc_ir::Op::CountBelow, Type::I32, &[mask]),
            ReducedLanes::Inclusive => {
                let below = t.b.instruction(gcnc_ir::Op::CountBelow, Type::I32, &[mask]);
                let is_set = t.b.instruction(gcnc_ir::Op::InverseBallot, Type::BOOL, &[mask]);
                let own = t.b.bool_to_number(Type::I32, is_set);
                t.b.iadd(below, own)
            }
        },
    };
    Ok(t.b.zext(t.result_type(inst)?, number))
}
