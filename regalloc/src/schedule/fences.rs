//! The side effects that instructions may not rise above.

use super::point::IssuePoint;
use gcnc_machine::{
    function::{InstFlags, MachineInst, Op},
    isa::{Format, Opcode, Traits, Unit},
    target::Target,
};

/// The places that instructions may not rise above.
#[derive(Clone, Copy, Default)]
pub struct Fences {
    pub all: IssuePoint,
    vector: IssuePoint,
    m0: IssuePoint,
    lds: IssuePoint,
    memory: IssuePoint,
}

/// Whether it is a part of a barrier: the meeting of the waves, or a wait for their accesses.
fn only_orders_memory(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, s_barrier | s_barrier_signal | s_barrier_wait | s_waitcnt | s_waitcnt_vscnt)
        || matches!(
            opcode,
            s_wait_loadcnt | s_wait_storecnt | s_wait_dscnt | s_wait_loadcnt_dscnt | s_wait_storecnt_dscnt
        )
}

impl Fences {
    /// Notes `inst`, which has side effects and is at `place`.
    pub fn raise(&mut self, inst: &MachineInst, place: IssuePoint, target: Target) {
        let Some(opcode) = inst.opcode() else {
            // Nothing but a reload, which never moves, reads the spill area.
            if !matches!(inst.op, Op::Spill(_)) {
                self.all = place;
            }
            return;
        };
        match opcode.unit() {
            _ if inst.has(InstFlags::WRITES_EXEC) => self.vector = place,
            _ if inst.has(InstFlags::WRITES_M0) => self.m0 = place,
            Unit::Lds => self.lds = place,
            Unit::Vmem if opcode.format(target) != Format::Flat => self.memory = place,
            Unit::Export | Unit::Valu => {}
            Unit::Salu if opcode == Opcode::s_sendmsg => {}
            Unit::Salu if !only_orders_memory(opcode) => self.all = place,
            _ => (self.lds, self.memory) = (place, place),
        }
    }

    /// The highest place that `inst` may have.
    pub fn above(&self, inst: &MachineInst, target: Target) -> IssuePoint {
        let Some(opcode) = inst.opcode() else {
            return if inst.has(InstFlags::VECTOR) { self.all.max(self.vector) } else { self.all };
        };
        let mut fence = self.all;
        // Scalar instructions ignore EXEC.
        if !matches!(opcode.unit(), Unit::Salu | Unit::Smem) {
            fence = fence.max(self.vector);
        }
        if opcode.reads_m0(target) {
            fence = fence.max(self.m0);
        }
        if opcode.has(Traits::LOAD) && !inst.has(InstFlags::REORDERABLE) {
            fence = fence.max(match opcode.format(target) {
                Format::Ds => self.lds,
                // A flat address may lie in LDS.
                Format::Flat => self.lds.max(self.memory),
                _ => self.memory,
            });
        }
        fence
    }
}
