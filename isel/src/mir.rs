//! Builds machine instructions on virtual registers, with the moves that their encodings call for. It knows no IR.

mod builder;
mod copies;
mod regs;
pub mod smem;
pub mod valu;

pub use builder::MirBuilder;
pub use copies::CopyKey;
pub use regs::{Dwords, ValueRegs};
