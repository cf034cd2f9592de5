//! Sets the denormal modes in the code where the loader would not program the object's.

use crate::edit::CodeEditor;
use gcnc_machine::code::{Code, Label};
use gcnc_machine::info::{Abi, MachineFunctionInfo};
use gcnc_machine::isa::{Inst, Modifiers, Opcode, Operand};
use gcnc_machine::object::registers::{DENORMAL_MODES, MESA_DENORMAL_MODES};

const HW_REG_MODE: u32 = 1;
const FIRST_BIT: u32 = DENORMAL_MODES.trailing_zeros();
/// `hwreg(HW_REG_MODE, 4, 4)`.
const DENORMAL_FIELD: u32 = HW_REG_MODE | FIRST_BIT << 6 | (DENORMAL_MODES.count_ones() - 1) << 11;

/// Starts `code` with a write to MODE if Mesa's loader would change its denormal modes.
pub(crate) fn set_denormal_modes(code: &mut Code, info: &MachineFunctionInfo) {
    let wanted = u32::from(info.float_mode) & DENORMAL_MODES;
    if info.abi != Abi::Mesa3d || wanted == MESA_DENORMAL_MODES {
        return;
    }
    let set = Inst::new(Opcode::s_setreg_imm32_b32, &[], &[Operand::literal(wanted >> FIRST_BIT)]);
    let mut editor = CodeEditor::default();
    editor.start(code);
    editor.insert(code[Label::ENTRY].range().start, set.with(Modifiers::immediate(DENORMAL_FIELD as i32)));
    editor.end_block(Label::ENTRY);
    editor.apply(code);
}
