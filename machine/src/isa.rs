//! The instruction set: one opcode table, and the physical instruction with its encoder, decoder, printer and checks.

mod inst;
mod modifiers;
mod opcode;
mod operand;
mod print;
mod table;

pub use inst::Inst;
pub use modifiers::{Detail, Dpp, DppControl, ExportTarget, Flags, Modifiers, Omod, Sdwa, Select, Unused, WaitCounts};
pub use opcode::{Class, Format, Traits, Unit};
pub use operand::{Inline, Operand, Reg, Special, Word};
pub use table::Opcode;
