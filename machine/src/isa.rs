//! The instruction set: one opcode table, and the physical instruction with its encoder, decoder, printer and checks.

mod decode;
mod encode;
mod inst;
mod modifiers;
mod opcode;
mod operand;
mod print;
mod shape;
mod shorten;
mod table;
mod validate;

pub use decode::{DecodeError, decode};
pub use inst::Inst;
pub use modifiers::{Detail, Dpp, DppControl, ExportTarget, Flags, Modifiers, Omod, Sdwa, Select, Unused, WaitCounts};
pub use opcode::{Class, Format, Traits, Unit};
pub use operand::{Inline, Operand, Reg, Special, Word};
pub use shape::Accepts;
pub use table::Opcode;
pub use validate::{InstError, Place};
