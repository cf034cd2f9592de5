//! The builder's state, and how a function gets into it and out again.

use super::error::BuildError;
use super::frames::{DomainStates, PendingFlow, RegionStack, RegionSummary};
use super::numbering::ValueNumbering;
use super::scopes::Scopes;
use super::variables::VariableTable;
use crate::{FloatControls, Function, LocationId, Module, Op, Type, Value};

/// Builds or edits one function at a time, and keeps its buffers between them.
#[derive(Debug, Default)]
pub struct Builder {
    pub(super) func: Function,
    pub(super) controls: FloatControls,
    /// How many lanes a subgroup has, if that is known.
    pub(super) subgroup_size: Option<u32>,
    pub(super) precise: bool,
    pub(super) location: LocationId,
    pub(super) error: Option<BuildError>,
    /// New instructions go before this one.
    pub(super) cursor: Value,
    pub(super) numbering: ValueNumbering,
    pub(super) scopes: Scopes,
    pub(super) variables: VariableTable,
    pub(super) flow: PendingFlow,
    pub(super) regions: RegionStack,
    pub(super) states: DomainStates,
    pub(super) summary: RegionSummary,
    pub(super) rule_depth: u8,
    /// The `i32` constants from 0 that have been made, which most accesses need.
    pub(super) small_constants: [Value; 8],
}

impl Builder {
    /// Starts a new function in the buffers of `function`.
    pub fn start(&mut self, mut function: Function, controls: FloatControls) {
        function.clear();
        self.edit(function, controls);
    }

    /// Says roughly how many values the function that was just started will have. It only saves time.
    pub fn expect_values(&mut self, count: usize) {
        self.numbering.expect(count);
    }

    /// Takes a finished function, to insert code into it. The caller walks it from front to back with
    /// [`Self::position_before`].
    pub fn edit(&mut self, function: Function, controls: FloatControls) {
        self.func = function;
        self.reset(controls, None);
    }

    /// Edits a module's entry point, which is missing there until [`Self::finish_entry`].
    pub fn edit_entry(&mut self, module: &mut Module) {
        std::mem::swap(&mut self.func, module.entry_mut());
        self.reset(module.float_controls, module.subgroup_size);
    }

    /// Says how many lanes a subgroup has in the function that was just started, which makes that a constant.
    pub fn assume_subgroup_size(&mut self, lanes: Option<u32>) {
        self.subgroup_size = lanes;
    }

    pub(super) fn reset(&mut self, controls: FloatControls, subgroup_size: Option<u32>) {
        self.scopes.reset(self.func.value_count());
        self.controls = controls;
        self.subgroup_size = subgroup_size;
        self.precise = controls.contains(FloatControls::PRECISE);
        self.location = LocationId::default();
        self.error = None;
        self.cursor = Value::NONE;
        self.numbering.reset();
        self.small_constants = Default::default();
        self.variables.reset();
        self.flow = PendingFlow::Falls;
        self.regions.clear();
        self.states = DomainStates::default();
        self.summary = RegionSummary::default();
    }

    /// Makes new instructions go before `position`, and take its location and precision.
    pub fn position_before(&mut self, position: Value) {
        self.cursor = position;
        self.states = DomainStates::default();
        if let (Some(domain), Some(state)) = (self.func.domain(position), self.func.hidden_operand(position)) {
            self.states[domain as usize] = state;
        }
        self.location = self.func.location(position);
        self.set_precise(self.func.is_precise(position));
    }

    /// Tells an editing builder that the walk has passed this instruction. Only region markers matter.
    #[inline]
    pub fn step_over(&mut self, op: Op) {
        if matches!(op, Op::Else(_) | Op::End(_)) {
            self.scopes.leave();
        }
        if matches!(op, Op::If(_) | Op::Else(_) | Op::Block(_) | Op::Loop(_)) {
            self.scopes.enter();
        }
    }

    /// Tells an editing builder that control never gets to its position, so that it builds nothing there.
    pub fn make_unreachable(&mut self) {
        self.flow = PendingFlow::Ends;
    }

    /// Makes an editing builder reuse nothing that it has built so far, for a caller that does not walk in order.
    pub fn forget_equal_values(&mut self) {
        self.numbering.reset();
    }

    /// Hands the function over.
    pub fn finish(&mut self) -> Result<Function, BuildError> {
        self.outcome().map(|()| std::mem::take(&mut self.func))
    }

    /// Hands the function over as a module's entry point.
    pub fn finish_entry(&mut self, module: &mut Module) -> Result<(), BuildError> {
        std::mem::swap(&mut self.func, module.entry_mut());
        self.outcome()
    }

    fn outcome(&mut self) -> Result<(), BuildError> {
        if !self.regions.constructs.is_empty() {
            self.fail(BuildError::Misuse("a region was never ended"));
        }
        self.error.take().map_or(Ok(()), Err)
    }

    /// The function so far.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.func
    }

    /// The function so far, to change its signature, or its use lists while editing.
    #[inline]
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.func
    }

    /// The first mistake, if there was one.
    #[inline]
    pub fn error(&self) -> Option<&BuildError> {
        self.error.as_ref()
    }

    /// Records a mistake, unless there was an earlier one.
    #[cold]
    pub fn fail(&mut self, error: BuildError) {
        self.error.get_or_insert(error);
        self.flow = PendingFlow::Ends;
    }

    /// Whether control can get here. If not, nothing is built and results are undefined.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        matches!(self.flow, PendingFlow::Falls)
    }

    /// Says whether the following arithmetic must be computed exactly as written, and returns the old setting.
    #[inline]
    pub fn set_precise(&mut self, precise: bool) -> bool {
        std::mem::replace(&mut self.precise, precise || self.controls.contains(FloatControls::PRECISE))
    }

    /// Whether the following arithmetic must be built exactly as written. Only selection may still fuse it.
    #[inline]
    pub fn is_precise(&self) -> bool {
        self.precise || self.controls.contains(FloatControls::FUSE_ONLY)
    }

    /// How the function treats floats.
    #[inline]
    pub fn float_controls(&self) -> FloatControls {
        self.controls
    }

    /// Says where the following instructions come from.
    #[inline]
    pub fn set_location(&mut self, location: LocationId) {
        self.location = location;
    }

    /// A value's type; void for one of another function that this one does not have.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.func.insts.get(value).map_or(Type::VOID, |inst| inst.ty)
    }

    /// A value's bits, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.func.insts.get(value)?.op { Some(bits) } else { None }
    }
}
