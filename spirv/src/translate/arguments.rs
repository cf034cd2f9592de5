//! Declares all the buffers and push constants of a kernel, whose arguments must not depend on what its code uses.

use super::context::Translator;
use crate::error::Result;

/// A module with several entry points says which variables are whose only by naming them in their functions.
pub(super) fn declare(t: &mut Translator) -> Result<()> {
    for &offset in &t.directory.blocks_in_memory {
        let variable = t.visit(offset)?.id(1)?;
        if t.directory.entries.len() == 1 || t.is_used(variable)? {
            t.meaning(variable)?;
        }
    }
    Ok(())
}
