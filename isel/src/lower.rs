//! Rewrites, in place, the operations that the target has no instruction for.
//!
//! Afterwards integer arithmetic is 32 bits wide (but for sums, shifts and compares of `i64`), nothing divides, images
//! are addressed as the hardware wants, and only 32-bit values move between lanes. The replacements go through the
//! builder, which folds them, and are lowered in turn as they are built.

/// Builds an expression: `(IAdd x 1)`, `(UToF:F32 x)`, `{code}`. A float literal is an `f64` unless it says otherwise.
macro_rules! ir {
    ($lower:ident ($alu:ident : $ty:ident $operand:tt)) => {{
        let operand = ir!($lower $operand);
        $lower.convert(gcnc_ir::Alu::$alu, gcnc_ir::Type::$ty, operand)
    }};
    ($lower:ident ($alu:ident $($operand:tt)*)) => {{
        let operands = [$(ir!($lower $operand)),*];
        $lower.alu(gcnc_ir::Alu::$alu, &operands)
    }};
    ($lower:ident { $code:expr }) => {{
        let leaf = $code;
        $crate::lower::context::Leaf::value(leaf, $lower.builder)
    }};
    ($lower:ident $leaf:expr) => { $crate::lower::context::Leaf::value($leaf, $lower.builder) };
}

mod address;
mod atomic;
mod context;
mod convert;
mod divide;
mod double;
mod dwords;
mod float;
mod gather;
mod image_size;
mod int64;
mod memory;
mod narrow;
mod pairs;
mod products;
mod small_division;
mod subgroup;
mod texture;

pub use pairs::half_of_word;

use crate::analysis::LinearOrder;
use context::Lower;
use gcnc_ir::{BuildError, Builder, Module, Rewriter};
use gcnc_machine::info::Convention;
use gcnc_machine::target::{Capabilities, Target};

/// Lowers the entry point, which has been through `abi`, and removes what that leaves unused.
pub fn lower(
    module: &mut Module,
    builder: &mut Builder,
    convention: &Convention,
    target: Target,
) -> Result<(), BuildError> {
    let small_divisions = small_division::SmallDivisions::find(module.entry(), target.wave().lanes());
    builder.edit_entry(module);
    let mut lower = Lower {
        has_halves: false,
        old_values: builder.function().value_count(),
        small_divisions,
        has_quads: module.has_quads(),
        builder,
        target,
        has_helper_lanes: convention.has_helper_lanes,
        controls: module.float_controls,
    };
    lower.rewrite_all();
    let may_pack = lower.has_halves && target.has(Capabilities::PACKED);
    builder.function_mut().remove_unused();
    builder.finish_entry(module)?;
    if may_pack {
        let mut order = LinearOrder::default();
        order.run(module.entry());
        pairs::run(module.entry_mut(), &order);
    }
    Ok(())
}
