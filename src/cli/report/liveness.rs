//! Counts the registers that hold a value which is yet to be read, by backward data flow over the decoded code.
//!
//! VGPRs count as the active lanes see them: a write ends a value's life, whatever EXEC is.

use super::flow::ListingGraph;
use gcnc::Target;
use gcnc_machine::isa::{Detail, Inst, Opcode, Reg, Traits};
use std::ops::{BitAnd, BitOr, Not};

/// How many registers are live at one instruction: before it or after it, whichever is more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub vgprs: u32,
    pub sgprs: u32,
}

/// An image instruction does not say how many registers its address has. It has at most this many.
const MAX_IMAGE_ADDRESS: usize = 12;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Set([u128; Reg::COUNT / 128]);

impl Set {
    const VGPRS: Self = Self([0, 0, !0, !0]);
    /// With VCC, but not M0 or EXEC.
    const SGPRS: Self = Self([(1 << Reg::VCC.indices().end) - 1, 0, 0, 0]);

    fn of(indices: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::default();
        indices
            .into_iter()
            .filter(|&index| index < Reg::COUNT)
            .for_each(|index| set.0[index / 128] |= 1 << (index % 128));
        set
    }

    fn contains(self, index: usize) -> bool {
        self & Self::of([index]) != Self::default()
    }

    fn len(self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl Not for Set {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

#[derive(Clone, Copy, Default)]
struct Effect {
    reads: Set,
    writes: Set,
}

impl Effect {
    fn live_before(self, live_after: Set) -> Set {
        self.reads | live_after & !self.writes
    }
}

pub fn count(flow: &ListingGraph) -> Vec<Live> {
    let effects = effects(&flow.insts, flow.target);
    let mut live_in = vec![Set::default(); flow.blocks.len()];
    let mut counts = vec![Live::default(); flow.insts.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, block) in flow.blocks.iter().enumerate().rev() {
            let mut live = live_out(flow, number, &live_in);
            for index in block.insts.clone().rev() {
                let after = live | effects[index].writes;
                live = effects[index].live_before(live);
                let most = |file| (live & file).len().max((after & file).len());
                counts[index] = Live { vgprs: most(Set::VGPRS), sgprs: most(Set::SGPRS) };
            }
            has_changed |= std::mem::replace(&mut live_in[number], live) != live;
        }
    }
    counts
}

fn live_out(flow: &ListingGraph, number: usize, live_in: &[Set]) -> Set {
    let block = &flow.blocks[number];
    let next = if block.falls_through { live_in[number + 1] } else { Set::default() };
    let Some(to) = block.taken else { return next };
    // No lane takes a jump over code that no lane would run. Along it, what that code defines would seem live.
    let only_skips = flow.insts[block.insts.end - 1].opcode == Opcode::s_cbranch_execz
        && to > number
        && flow.blocks[to - 1].falls_through;
    next | if only_skips { live_in[to] & Set::SGPRS } else { live_in[to] }
}

fn effects(insts: &[Inst], target: Target) -> Vec<Effect> {
    // In the order of the code: the registers written so far, and those not named as an operand since.
    let (mut written, mut unread) = (Set::default(), Set::default());
    let effect = |inst: &Inst| {
        let writes = Set::of(inst.written().flat_map(Reg::indices));
        let hidden = inst.opcode.has(Traits::READS_VCC).then_some(target.wave().vcc());
        let mut reads = Set::of(hidden.into_iter().flat_map(Reg::indices));
        for operation in inst.operations() {
            reads = reads | Set::of(operation.read().flat_map(Reg::indices));
        }
        unread = unread & !reads;
        // GCN does not say how long an address is.
        if let (Detail::Dmask(_), Some(address)) = (inst.modifiers.detail, inst.operands[1].reg()) {
            let more = address.indices().end..address.indices().start + MAX_IMAGE_ADDRESS;
            reads = reads | Set::of(more.take_while(|&index| unread.contains(index)));
        }
        // The first SGPR that is spilled to a VGPR finds nothing there to keep.
        if inst.opcode == Opcode::v_writelane_b32 {
            reads = reads & (written | !writes);
        }
        (written, unread) = (written | writes, unread | writes);
        Effect { reads, writes }
    };
    insts.iter().map(effect).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live(words: &[u32]) -> Vec<(u32, u32)> {
        let flow = ListingGraph::decode(words, "gfx900".parse().unwrap()).unwrap();
        count(&flow).iter().map(|live| (live.vgprs, live.sgprs)).collect()
    }

    #[test]
    fn a_value_that_a_loop_reads_lives_to_the_end_of_the_loop() {
        let words = [
            0x7E02_0280, // v_mov_b32 v1, 0
            0x0202_0300, // v_add_f32 v1, v0, v1
            0x8180_8100, // s_sub_i32 s0, s0, 1
            0xBF85_FFFD, // s_cbranch_scc1 to the addition
            0x7E04_0301, // v_mov_b32 v2, v1
            0xBF81_0000, // s_endpgm
        ];
        assert_eq!(live(&words), [(2, 1), (2, 1), (2, 1), (2, 1), (1, 0), (0, 0)]);
    }

    #[test]
    fn a_value_from_skipped_code_is_not_live_before_it() {
        let words = [
            0xBF88_0001, // s_cbranch_execz over the next
            0x7E02_0280, // v_mov_b32 v1, 0
            0x7E04_0301, // v_mov_b32 v2, v1
            0xBF81_0000, // s_endpgm
        ];
        assert_eq!(live(&words), [(0, 0), (1, 0), (1, 0), (0, 0)]);
    }
}
