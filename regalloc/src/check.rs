//! Proves that the final code does what its machine function says. It shares no analysis with the allocator.
//!
//! It compares the lowered code with the function as selection left it, so dead code removal, spilling, scheduling,
//! assignment and lowering are all covered. [`order`] checks that no instruction was lost or crossed what it depends
//! on. [`read`] turns each block into steps, decoding the instructions that were added. [`solve`] carries each need for
//! a value in a register backwards, along both CFGs, until the value's definition meets it. That is the method of
//! Rideau and Leroy, "Validating Register Allocation and Spilling" (2010).
//!
//! It trusts [`Inst::shorten`](gcnc_machine::isa::Inst::shorten), which has tests of its own.

mod added;
mod fault;
mod model;
mod order;
mod read;
mod reader;
mod solve;
mod subject;
mod symbols;

pub use fault::{CheckError, Fault};
pub use subject::Subject;

use symbols::Symbols;

/// Runs all the checks.
pub fn check(subject: &Subject) -> Result<(), CheckError> {
    for (index, inst) in subject.code.insts.iter().enumerate() {
        inst.validate(subject.target).map_err(|error| subject.error_at(index, Fault::Encoding(error)))?;
    }
    let contexts = order::check(subject)?;
    let symbols = Symbols::new(subject.function);
    solve::solve(subject, &symbols, &read::read(subject, &symbols, &contexts)?)
}
