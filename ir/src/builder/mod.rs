//! Builds a function, and optimises it on the way.
//!
//! Each instruction is folded, simplified and looked up among those already built before it is stored. Variables
//! become SSA values, branches on constants vanish, and small `if`s become selects. Misuse does not panic: the first
//! mistake is kept for [`Builder::finish`], and nothing more is built.

mod bits;
mod branches;
mod control;
mod inputs;
mod lanes;
mod math;
mod memory;
mod numbering;
mod rules;
mod scopes;
mod shorthand;
mod simplify;
mod speculation;
mod switch;
mod variables;
mod vector;

pub use bits::Norm;
pub use control::Label;
pub use inputs::BarycentricPlane;
pub use lanes::{SUBGROUP_SIZE, Waterfall};
pub use math::Transcendental;
pub use rules::RULES;
pub use switch::Switch;
pub use variables::Variable;
pub use vector::{Components, Matrix};

use crate::limits::MAX_VALUES;
use crate::{Alu, Domain, Domains, FloatControls, Function, LocationId, Op, Type, Value, fold};
use control::{Construct, Flow, Frame};
use numbering::Numbering;
use scopes::{Scope, Scopes};
use smallvec::{SmallVec, smallvec};
use variables::Variables;

/// Why a function could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// An operation got operands, or was asked for a result, of the wrong type.
    #[error("wrong types: {0}")]
    WrongTypes(String),
    /// The calls did not fit together.
    #[error("{0}")]
    Misuse(&'static str),
    /// The function is larger than a stated limit.
    #[error("past the limit of {1} {0}")]
    Limit(&'static str, usize),
}

/// The last change of each [`Domain`], or [`Value::NONE`] if no instruction stands for it.
type States = [Value; Domain::ALL.len()];

/// The weight of code that must not run for lanes that did not ask for it.
const UNSPECULATABLE: u32 = 1 << 16;

/// What the code of a region, or of one side of an `if`, does.
#[derive(Clone, Copy, Debug, Default)]
struct Summary {
    weight: u32,
    changes: Domains,
}

impl Summary {
    #[inline]
    fn add(&mut self, other: Self) {
        self.weight = (self.weight + other.weight).min(UNSPECULATABLE);
        self.changes |= other.changes;
    }
}

/// Builds or edits one function at a time, and keeps its buffers between them.
#[derive(Debug, Default)]
pub struct Builder {
    func: Function,
    controls: FloatControls,
    precise: bool,
    location: LocationId,
    error: Option<BuildError>,
    /// New instructions go before this one.
    cursor: Value,
    numbering: Numbering,
    scopes: Scopes,
    variables: Variables,
    flow: Flow,
    /// The regions that are open in the function.
    frames: Vec<Frame>,
    /// The regions that are open as the caller sees them.
    constructs: Vec<Construct>,
    /// Breaks from within the open loops: the target's frame, and the break's number.
    loop_exits: Vec<(usize, u32)>,
    states: States,
    summary: Summary,
    rule_depth: u8,
    /// The `i32` constants from 0 that have been made, which most accesses need.
    small_constants: [Value; 8],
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
        self.scopes.reset(function.value_count());
        self.func = function;
        self.controls = controls;
        self.precise = controls.contains(FloatControls::PRECISE);
        self.location = LocationId::default();
        self.error = None;
        self.cursor = Value::NONE;
        self.numbering.reset();
        self.small_constants = Default::default();
        self.variables.reset();
        self.flow = Flow::Falls;
        self.frames.clear();
        self.constructs.clear();
        self.loop_exits.clear();
        self.states = States::default();
        self.summary = Summary::default();
    }

    /// Makes new instructions go before `position`, and take its location and precision.
    pub fn position_before(&mut self, position: Value) {
        self.cursor = position;
        self.states = States::default();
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

    /// Makes an editing builder reuse nothing that it has built so far, for a caller that does not walk in order.
    pub fn forget_equal_values(&mut self) {
        self.numbering.reset();
    }

    /// Hands the function over.
    pub fn finish(&mut self) -> Result<Function, BuildError> {
        if !self.constructs.is_empty() {
            self.fail(BuildError::Misuse("a region was never ended"));
        }
        let function = std::mem::take(&mut self.func);
        self.error.take().map_or(Ok(function), Err)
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
        self.flow = Flow::Ends;
    }

    /// Whether control can get here. If not, nothing is built and results are undefined.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        matches!(self.flow, Flow::Falls)
    }

    /// Says whether the following arithmetic must be computed exactly as written, and returns the old setting.
    #[inline]
    pub fn set_precise(&mut self, precise: bool) -> bool {
        std::mem::replace(&mut self.precise, precise || self.controls.contains(FloatControls::PRECISE))
    }

    /// Says where the following instructions come from.
    #[inline]
    pub fn set_location(&mut self, location: LocationId) {
        self.location = location;
    }

    /// Names a value, unless it is a constant or has a name.
    pub fn set_name(&mut self, value: Value, name: &str) {
        let value = self.resolve(value);
        if !self.func.op(value).is_floating() && self.func.value_name(value).is_none() {
            self.func.set_value_name(value, name);
        }
    }

    /// A value's type; void for one of another function that this one does not have.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.func.insts.get(value.index()).map_or(Type::VOID, |inst| inst.ty)
    }

    /// A value's bits, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.func.insts.get(value.index())?.op { Some(bits) } else { None }
    }

    /// The constant of this type with the low bits of `bits`.
    #[inline(never)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if !ty.is_number() && ty != Type::BOOL {
            return self.wrong_types(Op::Const(bits), ty, &[]);
        }
        self.floating(Op::Const(bits & ty.mask()), ty)
    }

    /// The constant of this type nearest to `number`.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, fold::number_bits(ty, number))
    }

    /// An `i32` constant.
    #[inline]
    pub fn i32(&mut self, bits: u32) -> Value {
        match self.small_constants.get(bits as usize) {
            Some(&Value::NONE) => {
                self.small_constants[bits as usize] = self.constant(Type::I32, bits.into());
                self.small_constants[bits as usize]
            }
            Some(&known) => known,
            None => self.constant(Type::I32, bits.into()),
        }
    }

    /// An `f32` constant.
    pub fn f32(&mut self, number: f32) -> Value {
        self.constant(Type::F32, number.to_bits().into())
    }

    /// A `bool` constant.
    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    /// Any value of this type.
    #[inline(never)]
    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    /// Arithmetic whose type follows from its operands: anything but a conversion.
    #[inline(always)]
    pub fn alu(&mut self, alu: Alu, operands: &[Value]) -> Value {
        self.arithmetic(alu, None, operands)
    }

    /// A conversion, or other arithmetic with one operand.
    #[inline]
    pub fn convert(&mut self, alu: Alu, ty: Type, operand: Value) -> Value {
        self.arithmetic(alu, Some(ty), &[operand])
    }

    /// Any instruction but control flow and phis. Its hidden operand is added here.
    pub fn instruction(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        if let Op::Alu(alu) = op {
            return self.arithmetic(alu, Some(ty), operands);
        }
        // Only a texture operation or a call has more than a few operands.
        if operands.len() <= 4 {
            let (mut values, mut types) = ([Value::NONE; 4], [Type::VOID; 4]);
            self.resolve_all(operands, &mut values, &mut types);
            return self.other(op, ty, &values[..operands.len()], &types[..operands.len()]);
        }
        let mut values: SmallVec<[Value; 20]> = smallvec![Value::NONE; operands.len()];
        let mut types: SmallVec<[Type; 20]> = smallvec![Type::VOID; operands.len()];
        self.resolve_all(operands, &mut values, &mut types);
        self.other(op, ty, &values, &types)
    }

    #[inline(always)]
    fn resolve_all(&mut self, operands: &[Value], values: &mut [Value], types: &mut [Type]) {
        for ((&operand, value), ty) in operands.iter().zip(values).zip(types) {
            *value = self.resolve(operand);
            *ty = self.func.ty(*value);
        }
    }

    fn other(&mut self, op: Op, ty: Type, operands: &[Value], types: &[Type]) -> Value {
        if !op.accepts(ty, types) || op.is_control() || matches!(op, Op::Phi | Op::State) {
            return self.wrong_types(op, ty, types);
        }
        match op {
            Op::Array(_) => self.create_floating(op, ty),
            _ if op.is_floating() => self.floating(op, ty),
            _ if !self.is_reachable() => self.undef(ty),
            Op::Output(_) | Op::Return if !self.frames.is_empty() => {
                self.fail(BuildError::Misuse("an output or a return stands inside a region"));
                self.undef(ty)
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.access(op, ty, operands),
            Op::LoadElement(_) | Op::StoreElement(_) => self.element_access(op, ty, operands),
            _ => self.simplify_other(op, ty, operands).unwrap_or_else(|| self.emit(op, ty, operands)),
        }
    }

    /// Arithmetic with a result of type `ty`, or of the type that follows from the operands.
    #[inline(always)]
    fn arithmetic(&mut self, alu: Alu, ty: Option<Type>, operands: &[Value]) -> Value {
        match *operands {
            [x] => self.arithmetic_on(alu, ty, [x]),
            [x, y] => self.arithmetic_on(alu, ty, [x, y]),
            [x, y, z] => self.arithmetic_on(alu, ty, [x, y, z]),
            _ => self.wrong_types(Op::Alu(alu), ty.unwrap_or_default(), &[]),
        }
    }

    /// Arithmetic on `N` operands. Most instructions pass through here, so each `N` has a copy without loops.
    #[inline(never)]
    pub fn arithmetic_on<const N: usize>(&mut self, alu: Alu, ty: Option<Type>, operands: [Value; N]) -> Value {
        let (mut values, mut types) = ([Value::NONE; N], [Type::VOID; N]);
        self.resolve_all(&operands, &mut values, &mut types);
        let implied = || alu.result_type(|index| types.get(index).copied().unwrap_or_default());
        let ty = ty.or_else(implied).unwrap_or_default();
        if !alu.accepts(ty, &types) {
            return self.wrong_types(Op::Alu(alu), ty, &types);
        }
        if !self.is_reachable() {
            return self.undef(ty);
        }
        if let Some(simpler) = self.simplify(alu, ty, &mut values) {
            return simpler;
        }
        let value = self.numbered(Op::Alu(alu), ty, &values, None, alu.cost());
        if self.precise {
            self.func.make_precise(value);
        }
        value
    }

    /// Stores a checked instruction other than arithmetic, or finds its equal.
    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let first = operands.first().map_or(Type::VOID, |&operand| self.func.ty(operand));
        let domain = op.depends_on(first);
        let weight = self.speculation_weight(op, ty, operands);
        if !op.has_side_effects() {
            let hidden = domain.map(|domain| self.state(domain));
            return self.numbered(op, ty, operands, hidden, weight);
        }
        let hidden = domain.and_then(|domain| self.states[domain as usize].some());
        let value = self.append(op, ty, operands, hidden);
        let changes = op.changes(first);
        self.summary.add(Summary { weight, changes });
        self.set_states(changes, value);
        value
    }

    /// What stands for the last change of a domain here, as a hidden operand.
    pub fn state(&mut self, domain: Domain) -> Value {
        if self.states[domain as usize] == Value::NONE {
            self.states[domain as usize] = self.append(Op::State, Type::VOID, &[], None);
        }
        self.states[domain as usize]
    }

    fn set_states(&mut self, domains: Domains, change: Value) {
        for domain in Domain::ALL {
            if domains.contains(domain.into()) {
                self.states[domain as usize] = change;
            }
        }
    }

    #[inline(always)]
    fn numbered(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>, weight: u32) -> Value {
        let entry = self.numbering.find(&self.func, op, ty, operands, hidden);
        if entry.value != Value::NONE && self.scopes.is_visible(entry.value) {
            return entry.value;
        }
        let value = self.append_inline(op, ty, operands, hidden);
        self.numbering.store(entry, value);
        self.summary.add(Summary { weight, changes: Domains::empty() });
        value
    }

    #[inline(always)]
    fn floating(&mut self, op: Op, ty: Type) -> Value {
        let entry = self.numbering.find(&self.func, op, ty, &[], None);
        if entry.value != Value::NONE {
            return entry.value;
        }
        let value = self.create_floating(op, ty);
        self.numbering.store(entry, value);
        value
    }

    fn create_floating(&mut self, op: Op, ty: Type) -> Value {
        self.create(op, ty, &[], None, Scope::ROOT)
    }

    #[inline(never)]
    fn append(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
        self.append_inline(op, ty, operands, hidden)
    }

    #[inline(always)]
    fn append_inline(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
        let value = self.create(op, ty, operands, hidden, self.scopes.current());
        self.func.set_location(value, self.location);
        self.func.insert_before(value, self.cursor);
        value
    }

    #[inline(always)]
    fn create(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>, scope: Scope) -> Value {
        if self.func.value_count() > MAX_VALUES {
            self.fail(BuildError::Limit("values in a function, after inlining and unrolling", MAX_VALUES));
        }
        self.scopes.place_next_value(scope);
        self.func.create(op, ty, operands, hidden)
    }

    #[cold]
    fn wrong_types(&mut self, op: Op, ty: Type, operands: &[Type]) -> Value {
        if self.error.is_none() {
            let name = if let Op::Alu(alu) = op { alu.name().to_owned() } else { format!("{op:?}") };
            let operands: Vec<String> = operands.iter().map(Type::to_string).collect();
            self.fail(BuildError::WrongTypes(format!("`{name}` cannot make {ty} from ({})", operands.join(", "))));
        }
        self.undef(ty)
    }
}
