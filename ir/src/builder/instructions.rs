//! The way of an instruction through the builder: it is checked, simplified, and only then stored.

use super::error::BuildError;
use super::state::Builder;
use super::{constants, emit, exports, memory, simplify};
use crate::{Alu, Builtin, Domain, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// Only a texture operation or a call has more operands than this.
const FEW_OPERANDS: usize = 4;

impl Builder {
    /// Arithmetic whose type follows from its operands: anything but a conversion.
    #[inline(always)]
    pub fn alu(&mut self, alu: Alu, operands: &[Value]) -> Value {
        arithmetic(self, alu, None, operands)
    }

    /// A conversion, or other arithmetic with one operand.
    #[inline]
    pub fn convert(&mut self, alu: Alu, ty: Type, operand: Value) -> Value {
        arithmetic(self, alu, Some(ty), &[operand])
    }

    /// Any instruction but control flow and phis. Its hidden operand is added here.
    pub fn instruction(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        if let Op::Alu(alu) = op {
            return arithmetic(self, alu, Some(ty), operands);
        }
        if operands.len() <= FEW_OPERANDS {
            let (mut values, mut types) = ([Value::NONE; FEW_OPERANDS], [Type::VOID; FEW_OPERANDS]);
            resolve_all(self, operands, &mut values, &mut types);
            return other(self, op, ty, &values[..operands.len()], &types[..operands.len()]);
        }
        let mut values: SmallVec<[Value; 20]> = smallvec![Value::NONE; operands.len()];
        let mut types: SmallVec<[Type; 20]> = smallvec![Type::VOID; operands.len()];
        resolve_all(self, operands, &mut values, &mut types);
        other(self, op, ty, &values, &types)
    }

    /// Arithmetic on `N` operands. Most instructions pass through here, so each `N` has a copy without loops.
    #[inline(never)]
    pub fn arithmetic_on<const N: usize>(&mut self, alu: Alu, ty: Option<Type>, operands: [Value; N]) -> Value {
        let (mut values, mut types) = ([Value::NONE; N], [Type::VOID; N]);
        resolve_all(self, &operands, &mut values, &mut types);
        // A missing operand, or a conversion without a type, gives void, which the check then refuses.
        let implied = || alu.result_type(|index| types.get(index).copied().unwrap_or_default());
        let ty = ty.or_else(implied).unwrap_or_default();
        if !alu.accepts(ty, &types) {
            return constants::wrong_types(self, Op::Alu(alu), ty, &types);
        }
        if !self.is_reachable() {
            return self.undef(ty);
        }
        if let Some(simpler) = simplify::arithmetic(self, alu, ty, &mut values) {
            return simpler;
        }
        let value = emit::numbered(self, Op::Alu(alu), ty, &values, None, alu.cost());
        if self.precise {
            self.func.make_precise(value);
        }
        value
    }

    /// What stands for the last change of a domain here, as a hidden operand.
    pub fn state(&mut self, domain: Domain) -> Value {
        emit::last_change(self, domain)
    }

    /// Names a value, unless it is a constant or has a name.
    pub fn set_name(&mut self, value: Value, name: &str) {
        let value = exports::resolve(self, value);
        if !self.func.op(value).is_floating() && self.func.value_name(value).is_none() {
            self.func.set_value_name(value, name);
        }
    }
}

#[inline(always)]
fn resolve_all(b: &mut Builder, operands: &[Value], values: &mut [Value], types: &mut [Type]) {
    for ((&operand, value), ty) in operands.iter().zip(values).zip(types) {
        *value = exports::resolve(b, operand);
        *ty = b.func.ty(*value);
    }
}

fn other(b: &mut Builder, op: Op, ty: Type, operands: &[Value], types: &[Type]) -> Value {
    if !op.accepts(ty, types) || op.is_control() || matches!(op, Op::Phi | Op::State) {
        return constants::wrong_types(b, op, ty, types);
    }
    match op {
        // Each array is distinct, so it is not numbered.
        Op::Array(_) => emit::create_floating(b, op, ty),
        Op::ArrayOf(element, len) => emit::create_floating(b, Op::Array(len * element.words()), ty),
        _ if op.is_floating() => emit::floating(b, op, ty),
        Op::Builtin(Builtin::SubgroupSize) => match b.subgroup_size {
            Some(lanes) => b.i32(lanes),
            None if b.is_reachable() => emit::instruction(b, op, ty, operands),
            None => b.undef(ty),
        },
        _ if !b.is_reachable() => b.undef(ty),
        Op::Return if !b.regions.frames.is_empty() => {
            b.fail(BuildError::Misuse("a return stands inside a region"));
            b.undef(ty)
        }
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) => memory::access(b, op, ty, operands),
        Op::LoadElement(_) | Op::StoreElement(_) => memory::element_access(b, op, ty, operands),
        Op::LoadOutput(_) => memory::load_past_stores(b, op, ty, operands, Domain::Shared),
        _ => simplify::other(b, op, ty, operands).unwrap_or_else(|| emit::instruction(b, op, ty, operands)),
    }
}

/// Arithmetic with a result of type `ty`, or of the type that follows from the operands.
#[inline(always)]
fn arithmetic(b: &mut Builder, alu: Alu, ty: Option<Type>, operands: &[Value]) -> Value {
    match *operands {
        [x] => b.arithmetic_on(alu, ty, [x]),
        [x, y] => b.arithmetic_on(alu, ty, [x, y]),
        [x, y, z] => b.arithmetic_on(alu, ty, [x, y, z]),
        _ => constants::wrong_types(b, Op::Alu(alu), ty.unwrap_or_default(), &[]),
    }
}
