//! What may run for lanes that did not ask for it, so that an `if` can become selects.

use super::frames::UNSPECULATABLE;
use super::state::Builder;
use crate::{Op, Type, Value};

/// How many of a handle's latest uses are searched for one that proves its descriptor valid.
const MAX_USES_SEARCHED: usize = 32;

/// What it costs to run an instruction other than arithmetic for lanes that did not ask for it.
pub(super) fn weight(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> u32 {
    match op {
        Op::Builtin(_) | Op::Extract(_) | Op::Param(_) | Op::InverseBallot => 0,
        // The table has room for the first element of each binding, whatever that holds.
        Op::Resource(_) if b.func.constant(operands[0]) == Some(0) => 0,
        Op::Input(_) | Op::InputAtVertex(..) | Op::Interpolate(_) | Op::CountBelow | Op::Discard | Op::Demote => 1,
        Op::Load(_) if is_harmless_load(b, op, ty, operands[0], operands[1]) => 0,
        _ => UNSPECULATABLE,
    }
}

fn is_harmless_load(b: &mut Builder, load: Op, ty: Type, base: Value, offset: Value) -> bool {
    let is_constant_memory = load.depends_on(b.ty(base)).is_none() && !load.has_side_effects();
    if !is_constant_memory || b.func.constant(offset).is_none() {
        return false;
    }
    match b.func.op(base) {
        Op::PushConstants => true,
        // A narrow load may be merged with its neighbours, which read as zero if it is out of range.
        Op::Resource(_) => ty.bits() >= 32 && is_known_valid(b, base),
        _ => false,
    }
}

/// Whether every path to here has already gone through a descriptor. One that the shader does not use may be stale,
/// if its set is partially bound.
fn is_known_valid(b: &mut Builder, handle: Value) -> bool {
    let is_access = |user| matches!(b.func.op(user), Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    let mut users = b.func.uses(handle).take(MAX_USES_SEARCHED).map(|found| found.user);
    users.any(|user| is_access(user) && b.scopes.is_visible(user))
}
