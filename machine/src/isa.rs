//! The instruction set: one opcode table, and the physical instruction with its encoder, decoder, printer and checks.

mod class;
mod decode;
mod encode;
mod error;
mod family;
mod fields;
mod format;
mod inst;
mod modifiers;
mod opcode;
mod operand;
mod print;
mod reg;
mod shape;
mod shorten;
mod table;
mod traits;
mod validate;
mod wait_counts;

pub use class::Class;
pub use decode::{DecodeError, decode};
pub use error::{InstError, OperandRef};
pub use format::{Format, Unit};
pub use inst::Inst;
pub use modifiers::{Detail, Dpp, DppControl, ExportTarget, Flags, Modifiers, Omod, Sdwa, Select, Unused};
pub use operand::{Inline, Operand, Special, Word};
pub use reg::Reg;
pub use shape::Accepts;
pub use table::Opcode;
pub use traits::Traits;
pub use wait_counts::WaitCounts;
