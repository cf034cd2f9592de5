//! What a kernel declares: its name, its parameters, and how large its launches get.

use super::{Builder, Result, Scalar, Value, require};
use gcnc_ir::{self as ir, limits::MAX_PARAMETERS};

impl Builder {
    /// Names the entry point, which is otherwise `main`.
    pub fn set_entry_name(&mut self, name: &str) {
        name.clone_into(&mut self.entry);
    }

    /// Adds a parameter to a compute shader, and gives its value. Parameters lie in their order as the members of a C
    /// struct do, at the start of the push constants. An HSA kernel's metadata lists each, used or not.
    pub fn parameter(&mut self, name: &str, scalar: Scalar) -> Result<Value> {
        require!(self, scalar != Scalar::Bool, "a parameter cannot be a bool");
        self.add_parameter(name, scalar, false)
    }

    /// The same for the `u64` address of a buffer, which [`Self::memory_at`] takes.
    pub fn address_parameter(&mut self, name: &str) -> Result<Value> {
        self.add_parameter(name, Scalar::U64, true)
    }

    /// Promises that no launch has more work groups than this, along each axis. Offsets that are computed from a group's
    /// id are then known not to wrap, which makes accesses cheaper.
    pub fn set_max_group_count(&mut self, counts: [u32; 3]) -> Result<()> {
        self.require_stage(ir::Stage::Compute, "work groups to count")?;
        require!(self, !counts.contains(&0), "the largest count of work groups is at least 1 along each axis");
        self.module.max_group_count = Some(counts);
        Ok(())
    }

    fn add_parameter(&mut self, name: &str, scalar: Scalar, is_address: bool) -> Result<Value> {
        self.require_stage(ir::Stage::Compute, "parameters")?;
        let (index, ty) = (self.module.parameters.len(), scalar.stored());
        self.check_limit(index as u64 + 1, MAX_PARAMETERS, "parameters")?;
        self.module.parameters.push(ir::Parameter { name: name.to_owned(), ty, is_address });
        let value = self.inner.instruction(ir::Op::Param(index as u32), ty, &[]);
        self.value(scalar.into(), &[value])
    }
}
