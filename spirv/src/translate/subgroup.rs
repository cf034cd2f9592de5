//! Operations among the lanes of a subgroup.

use super::Translator;
use crate::error::{Result, require, unsupported};
use crate::ids::Id;
use crate::words::Inst;
use gcnc_ir::expand::{vector, votes};
use gcnc_ir::limits::{MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE};
use gcnc_ir::{Alu, Builder, Builtin, ReducedLanes, Reduction, Stage, Type, Value};
use spirv::{GroupOperation, Op, Scope};

/// The quad shuffles that swap lanes across, up and down, and diagonally.
const QUAD_SWAPS: [u8; 3] = [0b10_11_00_01, 0b01_00_11_10, 0b00_01_10_11];

/// Whether the instruction has a scope operand; those of the first extensions have none.
fn is_scoped(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || op == Op::GroupNonUniformRotateKHR
        || takes_any_scope(op)
}

/// The operations of the Groups capability, and AMD's forms of them.
fn takes_any_scope(op: Op) -> bool {
    (Op::GroupAll as u32..=Op::GroupSMax as u32).contains(&(op as u32))
        || (Op::GroupIAddNonUniformAMD as u32..=Op::GroupSMaxNonUniformAMD as u32).contains(&(op as u32))
}

#[inline]
pub(super) fn is_subgroup_operation(op: Op) -> bool {
    use Op::*;
    is_scoped(op)
        || matches!(
            op,
            SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
                | GroupNonUniformQuadAllKHR
                | GroupNonUniformQuadAnyKHR
        )
}

pub(super) fn reduction(op: Op) -> Option<Alu> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd | GroupIAdd | GroupIAddNonUniformAMD => Alu::IAdd,
        GroupNonUniformFAdd | GroupFAdd | GroupFAddNonUniformAMD => Alu::FAdd,
        GroupNonUniformIMul => Alu::IMul,
        GroupNonUniformFMul => Alu::FMul,
        GroupNonUniformSMin | GroupSMin | GroupSMinNonUniformAMD => Alu::SMin,
        GroupNonUniformUMin | GroupUMin | GroupUMinNonUniformAMD => Alu::UMin,
        GroupNonUniformFMin | GroupFMin | GroupFMinNonUniformAMD => Alu::FMin,
        GroupNonUniformSMax | GroupSMax | GroupSMaxNonUniformAMD => Alu::SMax,
        GroupNonUniformUMax | GroupUMax | GroupUMaxNonUniformAMD => Alu::UMax,
        GroupNonUniformFMax | GroupFMax | GroupFMaxNonUniformAMD => Alu::FMax,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Alu::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Alu::Or,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Alu::Xor,
        _ => return None,
    })
}

pub(super) fn quad_shuffle(b: &mut Builder, sources: u8, value: Value) -> Value {
    b.instruction(gcnc_ir::Op::QuadShuffle(sources), b.ty(value), &[value])
}

/// The value in the lane whose number is `alu` of this lane's and `distance`.
fn shuffle_relative(b: &mut Builder, alu: Alu, [value, distance]: [Value; 2]) -> Value {
    let operands = [b.builtin(Builtin::LaneId), b.zext(Type::I32, distance)];
    let lane = b.alu(alu, &operands);
    b.shuffle(value, lane)
}

impl Translator<'_> {
    /// A mask of lanes as the four words that SPIR-V has for it.
    pub(super) fn ballot_words(&mut self, mask: Value) -> [Value; 4] {
        let [low, high] = [Alu::Low, Alu::High].map(|half| self.b.alu(half, &[mask]));
        [low, high, self.b.i32(0), self.b.i32(0)]
    }

    /// A ballot, whose bits past the last lane do not count.
    fn mask(&mut self, id: Id) -> Result<Value> {
        let [low, high, _, _] = self.vector(id)?;
        let (mask, lanes) = (self.b.alu(Alu::Pack, &[low, high]), votes::all_lanes(self.b));
        Ok(self.b.and(mask, lanes))
    }

    /// The size of the instruction's clusters; `None` if they are whole subgroups of any size.
    fn cluster_size(&mut self, inst: Inst, index: usize) -> Result<Option<u8>> {
        let Some(size) = inst.ids(index).next() else { return Ok(None) };
        let size = self.constant(size)?;
        require!(size.is_power_of_two(), "the cluster's size is not a power of two");
        Ok((size < MAX_SUBGROUP_SIZE).then_some(size as u8))
    }

    fn lanes(&mut self, inst: Inst) -> Result<ReducedLanes> {
        Ok(match inst.choice(3, GroupOperation::from_u32, "group operation")? {
            GroupOperation::Reduce | GroupOperation::ClusteredReduce => {
                self.cluster_size(inst, 5)?.map_or(ReducedLanes::All, ReducedLanes::Cluster)
            }
            GroupOperation::InclusiveScan => ReducedLanes::Inclusive,
            GroupOperation::ExclusiveScan => ReducedLanes::Exclusive,
            other => unsupported!("the group operation {other:?}"),
        })
    }

    fn check_scope(&mut self, inst: Inst) -> Result<()> {
        let scope = Scope::from_u32(self.constant(inst.id(2)?)?);
        if scope == Some(Scope::Workgroup) && takes_any_scope(inst.op) {
            let invocations = self.module.workgroup_size.iter().product::<u32>();
            let sure_lanes = self.module.subgroup_size.unwrap_or(MIN_SUBGROUP_SIZE);
            if self.module.stage != Stage::Compute || invocations > sure_lanes {
                unsupported!("a group operation over more than one subgroup");
            }
            if inst.op == Op::GroupBroadcast && self.value(inst.id(4)?)?.0.len != 1 {
                unsupported!("a broadcast from an invocation that is named by a vector");
            }
            return Ok(());
        }
        require!(scope == Some(Scope::Subgroup), "the scope is not the subgroup");
        Ok(())
    }

    pub(super) fn subgroup(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let first = 2 + usize::from(is_scoped(inst.op));
        if is_scoped(inst.op) {
            self.check_scope(inst)?;
        }
        if let Some(op) = reduction(inst.op) {
            let reduce = gcnc_ir::Op::Reduce(Reduction { op, lanes: self.lanes(inst)? });
            return self.map(inst, 4, &|b, ty, [value]| b.instruction(reduce, ty, &[value]));
        }
        match inst.op {
            GroupNonUniformElect => self.map(inst, first, &|b, _, []| votes::elect(b)),
            GroupNonUniformQuadAnyKHR => {
                self.map(inst, first, &|b, ty, [holds]| b.instruction(gcnc_ir::Op::QuadAny, ty, &[holds]))
            }
            GroupNonUniformQuadAllKHR => self.map(inst, first, &|b, ty, [holds]| {
                let fails = b.not(holds);
                let any_fails = b.instruction(gcnc_ir::Op::QuadAny, ty, &[fails]);
                b.not(any_fails)
            }),
            GroupNonUniformAll | SubgroupAllKHR | GroupAll => {
                self.map(inst, first, &|b, _, [holds]| votes::vote_all(b, holds))
            }
            GroupNonUniformAny | SubgroupAnyKHR | GroupAny => {
                self.map(inst, first, &|b, _, [holds]| votes::vote_any(b, holds))
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let vector = self.components(inst.id(first)?)?;
                let agrees = votes::vote_equal(self.b, &vector);
                self.define_from(inst, &[agrees])
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                self.map(inst, first, &|b, _, [value]| b.read_first(value))
            }
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR | GroupBroadcast => {
                self.map(inst, first, &|b, _, [value, lane]| {
                    let lane = if inst.op == GroupNonUniformShuffle { lane } else { b.read_first(lane) };
                    b.shuffle(value, lane)
                })
            }
            GroupNonUniformShuffleXor => {
                self.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::Xor, operands))
            }
            GroupNonUniformShuffleUp => {
                self.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::ISub, operands))
            }
            GroupNonUniformShuffleDown => {
                self.map(inst, first, &|b, _, operands| shuffle_relative(b, Alu::IAdd, operands))
            }
            GroupNonUniformRotateKHR => {
                let mut size = self.b.builtin(Builtin::SubgroupSize);
                if let Some(cluster) = self.cluster_size(inst, 5)? {
                    size = self.b.with_i32(Alu::UMin, size, cluster.into());
                }
                let within = self.b.with_i32(Alu::ISub, size, 1);
                self.map(inst, first, &|b, _, [value, distance]| {
                    let [own, distance] = [b.builtin(Builtin::LaneId), b.zext(Type::I32, distance)];
                    let moved = b.iadd(own, distance);
                    let lane = b.alu(Alu::Bfi, &[within, moved, own]);
                    b.shuffle(value, lane)
                })
            }
            GroupNonUniformQuadBroadcast => self.map(inst, first, &|b, _, [value, lane]| match b.as_constant(lane) {
                Some(lane) => quad_shuffle(b, (lane as u8 & 3) * 0x55, value),
                None => {
                    let each = [0, 1, 2, 3].map(|lane| quad_shuffle(b, lane * 0x55, value));
                    vector::extract_component(b, &each, lane)
                }
            }),
            GroupNonUniformQuadSwap => {
                let direction = self.constant(inst.id(4)?)? as usize;
                require!(direction < QUAD_SWAPS.len(), "a quad has no direction {direction}");
                self.map(inst, first, &|b, _, [value]| quad_shuffle(b, QUAD_SWAPS[direction], value))
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let holds = self.scalar(inst.id(first)?)?;
                let mask = self.b.ballot(holds);
                let words = self.ballot_words(mask);
                self.define_from(inst, &words)
            }
            _ => {
                let result = self.examine_ballot(inst)?;
                self.define_from(inst, &[result])
            }
        }
    }

    fn examine_ballot(&mut self, inst: Inst) -> Result<Value> {
        let is_count = inst.op == Op::GroupNonUniformBallotBitCount;
        let mask = self.mask(inst.id(3 + usize::from(is_count))?)?;
        let number = match inst.op {
            Op::GroupNonUniformInverseBallot => {
                return Ok(self.b.instruction(gcnc_ir::Op::InverseBallot, Type::BOOL, &[mask]));
            }
            Op::GroupNonUniformBallotBitExtract => {
                let lane = self.scalar(inst.id(4)?)?;
                let lane = self.b.zext(Type::I32, lane);
                let lowered = self.b.alu(Alu::LShr, &[mask, lane]);
                let low = self.b.alu(Alu::Low, &[lowered]);
                let bit = self.b.with_i32(Alu::And, low, 1);
                return Ok(self.b.is_nonzero(bit));
            }
            Op::GroupNonUniformBallotFindLSB => self.b.alu(Alu::FindLsb, &[mask]),
            Op::GroupNonUniformBallotFindMSB => self.b.alu(Alu::FindUMsb, &[mask]),
            _ => match self.lanes(inst)? {
                ReducedLanes::All | ReducedLanes::Cluster(_) => self.b.alu(Alu::BitCount, &[mask]),
                ReducedLanes::Exclusive => self.b.instruction(gcnc_ir::Op::CountBelow, Type::I32, &[mask]),
                ReducedLanes::Inclusive => {
                    let below = self.b.instruction(gcnc_ir::Op::CountBelow, Type::I32, &[mask]);
                    let is_set = self.b.instruction(gcnc_ir::Op::InverseBallot, Type::BOOL, &[mask]);
                    let own = self.b.bool_to_number(Type::I32, is_set);
                    self.b.iadd(below, own)
                }
            },
        };
        Ok(self.b.zext(self.result_type(inst)?, number))
    }
}
