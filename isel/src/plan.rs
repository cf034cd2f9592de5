//! Everything that is decided before an instruction is emitted.

mod accesses;
mod chains;
mod combine;
mod compare;
mod float;
mod integer;
mod outline;
mod packed;
mod quads;
mod recipe;

pub use accesses::{Accesses, Form, Group, MAX_GLOBAL_OFFSET, Space};
pub use compare::Test;
pub use outline::{Needs, Outline, Usage};
pub use quads::QuadAddresses;
pub use recipe::{Recipe, Single, Source, Term};

use crate::{Pipeline, interface::Interface};
use gcnc_ir::{AccessFlags, Alu, Builtin, FloatControls, Function, Module, Op, Type, Value};
use gcnc_machine::{isa::Opcode, target::Target};
use gcnc_opt::{Divergence, Range, Ranges, Uniformity};

/// The plan for one function.
#[derive(Debug, Default)]
pub struct Plan {
    pub outline: Outline,
    pub uniformity: Uniformity,
    pub ranges: Ranges,
    pub accesses: Accesses,
    pub quad_addresses: QuadAddresses,
    /// Whether each value must be computed on its own.
    pub needed: Vec<bool>,
    /// The recipe of each needed piece of arithmetic, the last first.
    pub recipes: Vec<Recipe>,
}

/// What is known about a function's values, for matching patterns.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub function: &'a Function,
    pub target: Target,
    pub controls: FloatControls,
    pub outline: &'a Outline,
    pub uniformity: &'a Uniformity,
    pub ranges: &'a Ranges,
}

impl Plan {
    /// Begins the plan, and moves what derivatives need out of divergent branches.
    pub fn analyse(&mut self, module: &mut Module, target: Target) {
        self.find_shape(module, target);
        if self.quad_addresses.run(module.entry_mut(), &self.outline, &self.uniformity) {
            self.find_shape(module, target);
        }
    }

    fn find_shape(&mut self, module: &Module, target: Target) {
        let (Self { outline, uniformity, .. }, function) = (self, module.entry());
        outline.run(module);
        let sees_changes = outline.needs.writes_device || outline.needs.acquires;
        uniformity.run(function, &outline.order, |value, operands| {
            belongs_in_sgprs(function, value, operands, target, sees_changes)
        });
        outline.survey_control(function, uniformity);
    }

    /// Completes the plan.
    pub fn run(&mut self, module: &Module, pipeline: &Pipeline, target: Target, interface: &Interface) {
        let Self { outline, uniformity, ranges, accesses, needed, recipes, .. } = self;
        let function = module.entry();
        ranges.run(module, &outline.order);
        let facts = Facts { function, target, controls: module.float_controls, outline, uniformity, ranges };
        accesses.run(facts, module, pipeline, interface);
        combine::run(facts, accesses, needed, recipes);
    }

    pub fn facts<'a>(&'a self, module: &'a Module, target: Target) -> Facts<'a> {
        let Self { outline, uniformity, ranges, .. } = self;
        Facts { function: module.entry(), target, controls: module.float_controls, outline, uniformity, ranges }
    }
}

impl Facts<'_> {
    #[inline]
    pub fn is_scalar(&self, value: Value) -> bool {
        self.uniformity.divergence(value) == Divergence::Scalar
    }

    #[inline]
    pub fn range(&self, value: Value) -> Range {
        self.ranges.of(self.function, value)
    }

    /// Whether no control flow lies between two instructions.
    #[inline]
    pub fn are_together(&self, first: Value, second: Value) -> bool {
        self.outline.segment(first) == self.outline.segment(second)
    }

    /// The operands of `value`, if it is `alu` and only `user`, which stands near it, needs it.
    #[inline]
    pub fn absorbs<const N: usize>(&self, user: Value, value: Value, alu: Alu) -> Option<[Value; N]> {
        let operands = self.function.matches(value, alu)?;
        (self.function.only_user(value).is_some() && self.are_together(user, value)).then_some(operands)
    }
}

/// Whether a uniform value is computed on the scalar unit, or moved there, given the worst spread of its operands.
fn belongs_in_sgprs(
    function: &Function,
    value: Value,
    operands: Divergence,
    target: Target,
    sees_changes: bool,
) -> bool {
    use Alu::*;
    let is_constant = |index| function.constant(function.operand(value, index)).is_some();
    match function.op(value) {
        // The integer arithmetic that follows then leaves the vector unit free.
        Op::Alu(FToU | FToS | UMulHi | SMulHi) => function.uses(value).take(4).any(|found| {
            matches!(function.op(found.user), Op::Alu(alu) if alu != Bitcast) && !function.ty(found.user).is_float()
        }),
        Op::Alu(_) if operands != Divergence::Scalar => false,
        Op::Alu(IEq) => function.first_type(value) != Type::I64 || Opcode::s_cmp_eq_u64.is_on(target),
        Op::Alu(ULt | SLt) => function.first_type(value) != Type::I64,

        Op::Alu(UBfe | SBfe) => is_constant(1) && is_constant(2),
        Op::Alu(IAdd | ISub | IMul | UMin | UMax | SMin | SMax | IAbs | And | Or | Xor | Not | Shl | LShr | AShr) => {
            true
        }
        Op::Alu(BitCount | BitReverse | FindLsb | FindUMsb | FindSMsb | Select | FNeg | FAbs) => true,
        Op::Alu(ZExt | SExt | Bitcast | Pack | Low | High) | Op::LoadElement(_) | Op::SamplePosition(_) => true,
        // The scalar cache sees no stores.
        Op::Load(access) => {
            let never_changes =
                access.flags.contains(AccessFlags::READ_ONLY) || access.flags.is_empty() && !sees_changes;
            match function.first_type(value) {
                Type::PUSH_CONSTANTS => true,
                base => base != Type::SHARED && never_changes && function.ty(value).bits() >= 32,
            }
        }
        _ => false,
    }
}

/// The constant that a shuffle's lane differs by, if `ds_swizzle_b32` can do that.
pub fn swizzle_xor(function: &Function, lane: Value) -> Option<u8> {
    let [own, mask] = function.matches(lane, Alu::Xor)?;
    let mask = function.constant(mask).filter(|&mask| mask < 32)?;
    (function.op(own) == Op::Builtin(Builtin::LaneId)).then_some(mask as u8)
}
