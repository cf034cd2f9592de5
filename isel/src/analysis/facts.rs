//! Runs the analyses, and answers the questions that patterns ask about values.

use super::invariants::Invariants;
use super::order::LinearOrder;
use super::quad_addresses::QuadAddresses;
use super::regions::RegionShapes;
use super::scalar::belongs_in_sgprs;
use super::whole_quads::WholeQuads;
use gcnc_ir::{Alu, FloatControls, Function, Modes, Module, Value};
use gcnc_machine::{info::Convention, target::Target};
use gcnc_opt::{Divergence, Range, Ranges, Uniformity};

/// The analyses of one function, and their buffers.
#[derive(Debug, Default)]
pub struct Analyses {
    order: LinearOrder,
    whole_quads: WholeQuads,
    uniformity: Uniformity,
    regions: RegionShapes,
    invariants: Invariants,
    quad_addresses: QuadAddresses,
    ranges: Ranges,
}

/// What is known about a function.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub function: &'a Function,
    pub target: Target,
    pub controls: FloatControls,
    pub order: &'a LinearOrder,
    pub uniformity: &'a Uniformity,
    analyses: &'a Analyses,
}

impl Analyses {
    /// Analyses the entry point, hoists invariants out of loops, and moves what derivatives need out of divergent branches.
    pub fn run(&mut self, module: &mut Module, convention: &Convention, target: Target) {
        self.find_shape(module, convention, target);
        if self.invariants.hoist(module.entry_mut(), &self.order, &self.uniformity) {
            self.find_shape(module, convention, target);
        }
        let Self { order, whole_quads, uniformity, regions, quad_addresses, .. } = self;
        if quad_addresses.run(module.entry_mut(), order, whole_quads, uniformity, regions) {
            self.find_shape(module, convention, target);
        }
        self.ranges.run(module.entry(), &self.order.values, target.wave().lanes());
    }

    fn find_shape(&mut self, module: &Module, convention: &Convention, target: Target) {
        let (Self { order, whole_quads, uniformity, regions, .. }, function) = (self, module.entry());
        order.run(function);
        *whole_quads = match convention.has_helper_lanes {
            true => WholeQuads::find(function, order, module.modes.contains(Modes::HELPERS_VOTE)),
            false => WholeQuads::NEVER,
        };
        let sees_changes = order.memory.writes_device() || order.memory.acquires;
        uniformity.run(function, &order.values, |value, operands| {
            belongs_in_sgprs(function, value, operands, target, sees_changes)
        });
        regions.run(function, order, uniformity, whole_quads);
    }

    pub fn facts<'a>(&'a self, module: &'a Module, target: Target) -> Facts<'a> {
        let (function, controls) = (module.entry(), module.float_controls);
        Facts { function, target, controls, order: &self.order, uniformity: &self.uniformity, analyses: self }
    }
}

impl<'a> Facts<'a> {
    #[inline]
    pub fn whole_quads(&self) -> &'a WholeQuads {
        &self.analyses.whole_quads
    }

    #[inline]
    pub fn regions(&self) -> &'a RegionShapes {
        &self.analyses.regions
    }

    #[inline]
    pub fn quad_addresses(&self) -> &'a QuadAddresses {
        &self.analyses.quad_addresses
    }

    #[inline]
    pub fn is_scalar(&self, value: Value) -> bool {
        self.uniformity.divergence(value) == Divergence::Scalar
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.uniformity.divergence(value) == Divergence::Divergent
    }

    #[inline]
    pub fn range(&self, value: Value) -> Range {
        self.analyses.ranges.of(self.function, value)
    }

    /// Whether a float must keep its rounding, the sign of its zero, its infinities and NaN. It may still be fused,
    /// unless it is precise.
    #[inline]
    pub fn is_exact(&self, value: Value) -> bool {
        self.function.is_precise(value) || self.controls.contains(FloatControls::FUSE_ONLY)
    }

    /// Whether the same lanes run two instructions, with no control flow between them.
    #[inline]
    pub fn are_together(&self, first: Value, second: Value) -> bool {
        self.order.segment(first) == self.order.segment(second)
    }

    /// The operands of `value`, if it is `alu` and only `user`, which stands near it, needs it.
    #[inline]
    pub fn absorbs<const N: usize>(&self, user: Value, value: Value, alu: Alu) -> Option<[Value; N]> {
        let operands = self.function.matches(value, alu)?;
        (self.function.only_user(value).is_some() && self.are_together(user, value)).then_some(operands)
    }
}
