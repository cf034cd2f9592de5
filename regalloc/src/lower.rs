//! Turns the pseudo-instructions that assignment left into real ones, as ACO's `lower_to_hw_instr` does.
//!
//! It makes no choice of registers: each pseudo-instruction names its temporaries. The target says which opcodes move
//! masks and swap VGPRs. Real instructions are copied in runs, so the cost is that of the pseudo-instructions.

mod copies;
mod linear_vgprs;
mod output;
mod spills;

use crate::{
    allocated::{AllocatedCode, Pseudo, PseudoOp},
    invariant::Invariant,
    parallel_copy::Move,
    spill_area::SpillArea,
    trace::Trace,
};
use copies::Sequencer;
use gcnc_machine::{
    code::Code,
    function::{Argument, Lanes},
    isa::{Inst, Opcode, Operand},
    target::Target,
};
use linear_vgprs::pack_linear_vgprs;
use output::Output;
use spills::{Direction, lower_spill_access};

/// The pass's buffers.
#[derive(Default)]
pub struct Lowerer {
    sequencer: Sequencer,
    /// While tracing: where each allocated instruction starts in the final code.
    starts: Vec<usize>,
}

impl Lowerer {
    /// Replaces `code` with the lowered form of `allocated`, and makes `trace` refer to it.
    pub fn run(
        &mut self,
        allocated: &AllocatedCode,
        arguments: &[Argument],
        target: Target,
        spill_area: &SpillArea,
        code: &mut Code,
        mut trace: Option<&mut Trace>,
    ) -> Result<(), Invariant> {
        code.clear();
        self.starts.clear();
        let mut out = Output::new(allocated, target, code, trace.is_some().then_some(&mut self.starts));
        let mut lowered = 0;
        for block in &allocated.blocks {
            for pseudo in &allocated.pseudos[std::mem::replace(&mut lowered, block.pseudos)..block.pseudos] {
                out.begin_pseudo(pseudo);
                lower_pseudo(&mut out, pseudo, &allocated.moves, &mut self.sequencer, spill_area)?;
            }
            out.end_block(block);
        }
        if let Some(trace) = &mut trace {
            self.starts.push(code.insts.len());
            trace.renumber(&self.starts);
        }
        pack_linear_vgprs(code, arguments, spill_area, trace);
        Ok(())
    }
}

fn lower_pseudo(
    out: &mut Output,
    pseudo: &Pseudo,
    all_moves: &[Move],
    sequencer: &mut Sequencer,
    spill_area: &SpillArea,
) -> Result<(), Invariant> {
    let target = out.target;
    match pseudo.op {
        PseudoOp::ParallelCopy { ref moves, temporary } => {
            sequencer.emit(&all_moves[moves.clone()], temporary, target, |inst| out.push(inst))?;
        }
        PseudoOp::MaskedCopy { ref moves, mask, lanes, saved_exec, saved_scc } => {
            // Narrowing EXEC overwrites SCC, which no move can read or write.
            if let Some(saved) = saved_scc {
                out.emit(Inst::new(Opcode::s_cselect_b32, &[saved.into()], &[Operand::int(1), Operand::ZERO]));
            }
            out.narrow_exec(mask, lanes, saved_exec);
            sequencer.emit(&all_moves[moves.clone()], None, target, |inst| out.push(inst))?;
            out.set_exec(saved_exec.into());
            if let Some(saved) = saved_scc {
                out.emit(Inst::new(Opcode::s_cmp_lg_u32, &[], &[saved.into(), Operand::ZERO]));
            }
        }
        PseudoOp::ExactRegion { live, saved_exec, insts } => {
            out.narrow_exec(live, Lanes::Set, saved_exec);
            out.copy_within_pseudo(insts);
            out.set_exec(saved_exec.into());
        }
        PseudoOp::Spill(access) => lower_spill_access(out, spill_area, access, Direction::Store)?,
        PseudoOp::Reload(access) => lower_spill_access(out, spill_area, access, Direction::Load)?,
    }
    Ok(())
}
