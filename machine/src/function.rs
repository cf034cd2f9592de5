//! A shader between selection and register allocation: machine instructions in SSA form, on virtual registers.
//!
//! No value is a tuple. Instead each operand or result is a *register tuple* of *elements*, which the allocator must
//! put in consecutive registers.
//!
//! The blocks carry two control-flow graphs, as in ACO. SGPR values live on the *linear CFG*, which the wave follows
//! and the [`Exit`]s make. VGPR values live on the *logical CFG*, which each lane follows. Its edges are the
//! [`Op::LaneExit`]s, and the linear edges that are [also logical](Edge::is_logical). Loops are contiguous in the
//! layout, and only their back edges lead to an earlier block.
//!
//! EXEC may be wrong for a block's lanes before its first instruction on VGPR values, and after its lane exits. So the
//! allocator adds vector instructions only next to such an instruction, at a lane exit, or on a logical edge.
//!
//! `docs/register-allocation.md` has examples, and [`verify`] lists the rules.

mod block;
mod body;
mod build;
mod class;
mod dominators;
mod ids;
mod inst;
mod inst_builder;
mod print;
#[cfg(test)]
mod tests;
mod verify;

pub use block::{Block, Edge, Exit};
pub use body::{Argument, MachineFunction, Phi, PhiInput};
pub use class::{Bank, RegClass};
pub use dominators::Dominators;
pub use ids::{BlockId, InstId, VReg};
pub use inst::{Constraints, Element, InstFlags, Lanes, MachineInst, Op, Slot, SlotFlags, tuple_dwords, tuples};
pub use inst_builder::InstBuilder;
pub use verify::{Rule, VerifyError, verify};
