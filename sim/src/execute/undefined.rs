//! The undefined values that a shader's own source can cause: from memory that was never written, and from the inactive
//! lanes of a quad.
//!
//! They spread as those from never-written registers do, and matter only if they reach memory, an address or a branch.

use super::{Execution, Step};
use crate::fault::{Cause, Flow, Stop};
use crate::lanes::{LANES, lanes, whole_quads};
use crate::wave::{Interface, UndefinedSource};
use gcnc_machine::isa::{Detail, Dpp, DppControl, Flags, Inst, Opcode, Reg};

/// Makes `ds_swizzle_b32` work within each quad.
const SWIZZLE_QUAD_MODE: i32 = 0x80;

/// The quads that have both active and inactive lanes.
fn partial_quads(exec: u64) -> u64 {
    whole_quads(exec) & whole_quads(!exec)
}

impl Execution<'_, '_> {
    pub(super) fn note_undefined(&mut self, what: &'static str) {
        self.wave.undefined_source = Some(UndefinedSource { what, pc: self.wave.pc });
    }

    /// Succeeds if an undefined value that stopped the wave may be the shader's own fault, and that is only a warning.
    /// All the wave's registers then count as defined.
    #[cold]
    pub(super) fn blame_source(&mut self, stop: Box<Stop>) -> Flow {
        let sink = match stop.cause {
            Cause::Undefined { sink, .. } => sink,
            Cause::UndefinedBranch => "a branch",
            _ => return Err(stop),
        };
        let Some(UndefinedSource { what, pc }) = self.wave.undefined_source.take() else { return Err(stop) };
        let lane = stop.lane.map_or(self.wave.registers.exec().trailing_zeros() as usize % LANES, |lane| lane as usize);
        self.shader_fault(lane, |this| Cause::UndefinedInSource { sink, what, taken: this.describe_instruction(pc) })?;
        self.wave.registers.accept_undefined();
        Ok(())
    }

    /// Notes the active lanes of a primitive shader that export such a value from `reg`. It matters only in the vertices
    /// that a primitive names, which are not known yet.
    #[cold]
    pub(super) fn doubt_vertices(&mut self, reg: Reg) {
        let Some(UndefinedSource { what, pc }) = self.wave.undefined_source else { return };
        let cause = Cause::UndefinedInSource { sink: "an export", what, taken: self.describe_instruction(pc) };
        let doubted = self.wave.registers.vgpr(reg, 0).tainted & self.wave.registers.exec();
        let fault = self.fault(cause.into());
        self.wave.exports.doubts.push((doubted, fault));
    }

    /// A sample reads the coordinates of its quad's inactive lanes too. They are right only if one instruction wrote the
    /// whole quad. Returns the active lanes for which that is not so.
    pub(super) fn lanes_with_stale_neighbours(&self, coordinates: &[Reg]) -> u64 {
        let (exec, split) = (self.wave.registers.exec(), &self.wave.split_quads);
        let of_register = |reg: &Reg| split.get(usize::from(reg.number())).copied().unwrap_or(0);
        coordinates.iter().map(of_register).fold(0, |all, quads| all | quads) & partial_quads(exec) & exec
    }

    pub(super) fn taint_results(&mut self, inst: &Inst, tainted: u64) {
        let Some(result) = inst.results[0].reg().filter(|reg| reg.is_vector() && tainted != 0) else { return };
        for offset in 0..usize::from(result.dwords()) {
            let vgpr = self.wave.registers.vgpr_mut(result, offset);
            lanes(tainted).for_each(|lane| vgpr.set(lane, vgpr.bits[lane], u32::MAX));
        }
        self.note_undefined("an inactive lane of its quad");
    }

    /// Whether [`track_quads`](Self::track_quads) has anything to follow under `exec`.
    #[inline]
    pub(super) fn tracks_quads(&self, exec: u64) -> bool {
        matches!(self.interface, Interface::Pixel { .. })
            && (partial_quads(exec) != 0 || !self.wave.split_quads.is_empty())
    }

    /// Follows an instruction that a pixel wave ran with `exec`.
    pub(super) fn track_quads(&mut self, step: &Step, exec: u64) {
        let (inst, partial) = (&step.inst, partial_quads(exec));
        self.wave.split_quads.resize(self.wave.registers.vgprs.len(), 0);
        // With `fi`, DPP reads inactive lanes as a sample does.
        let source = inst.operands[0].reg().filter(|_| inst.modifiers.has(Flags::FI));
        let at_risk = source.map_or(exec & partial, |source| self.lanes_with_stale_neighbours(&[source]));
        let newly_split = if inst.opcode == Opcode::lds_param_load { 0 } else { partial };
        for reg in step.writes.iter().filter(|reg| reg.is_vector()) {
            for split in &mut self.wave.split_quads[reg.number().into()..][..reg.dwords().into()] {
                *split = *split & !whole_quads(exec) | newly_split;
            }
        }
        let pattern = match inst.modifiers.detail {
            Detail::Dpp(Dpp { control: DppControl::QuadPerm(pattern), .. }) => pattern,
            _ if inst.opcode == Opcode::ds_swizzle_b32 && inst.modifiers.immediate >> 8 == SWIZZLE_QUAD_MODE => {
                inst.modifiers.immediate as u8
            }
            _ => return,
        };
        let reads_inactive = |&lane: &usize| exec >> (lane & !3 | usize::from(pattern >> (lane % 4 * 2) & 3)) & 1 == 0;
        self.taint_results(inst, lanes(at_risk).filter(reads_inactive).fold(0, |mask, lane| mask | 1 << lane));
    }
}
