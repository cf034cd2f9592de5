//! Checks what emission takes for granted of its input.

use crate::error::{Error, require};
use gcnc_machine::code::{Code, Terminator};
use gcnc_machine::isa::{Opcode, Operand, Traits};
use gcnc_machine::target::Target;

/// Checks that every block, label and constant exists, that every instruction is valid on `target`, and that only
/// the blocks' exits steer the wave.
pub fn validate(code: &Code, target: Target) -> Result<(), Error> {
    require(!code.blocks.is_empty(), "there is no block")?;
    require(code.locations.len() == code.insts.len(), "an instruction has no location")?;
    for (index, block) in code.blocks.iter().enumerate() {
        require(block.exit.successors().all(|label| label.index() < code.blocks.len()), "an exit leads to no block")?;
        let mut has_pc = false;
        for inst in code.insts.get(block.range()).ok_or(Error::Internal("a block lies outside the instructions"))? {
            inst.validate(target).map_err(|error| Error::Instruction {
                block: index,
                text: inst.display(target).to_string(),
                error,
            })?;
            let leaves = matches!(inst.opcode, Opcode::s_endpgm | Opcode::s_setpc_b64 | Opcode::s_swappc_b64);
            let goes_on = inst.opcode == Opcode::s_setpc_b64 && block.exit == Terminator::End;
            let is_last = std::ptr::eq(inst, &code.insts[block.range().end - 1]);
            require(
                (!leaves || goes_on && is_last) && !inst.opcode.has(Traits::BRANCH),
                "a block has a branch inside it",
            )?;
            for operand in inst.operands {
                if let Operand::ConstantData(offset) = operand {
                    require(has_pc, "constant data is named without an s_getpc_b64 before it")?;
                    require(
                        (offset.get() as usize) < code.constant_data.len(),
                        "a constant lies outside the constant data",
                    )?;
                }
            }
            has_pc |= inst.opcode == Opcode::s_getpc_b64;
        }
    }
    Ok(())
}
