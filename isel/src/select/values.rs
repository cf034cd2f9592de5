//! The map from the IR's values to virtual registers and constants.

use crate::mir::ValueRegs;
use gcnc_entity::EntityMap;
use gcnc_ir::{Function, Op, Type, Value};
use gcnc_machine::function::Element;
use gcnc_machine::target::WaveSize;
use std::cell::Cell;

/// Where each value that has been selected lies.
pub struct ValueMap<'a> {
    function: &'a Function,
    wave: WaveSize,
    regs: &'a mut EntityMap<Value, ValueRegs>,
    /// A value that was asked for before it had any.
    missing: Cell<Option<Value>>,
}

impl<'a> ValueMap<'a> {
    pub fn new(function: &'a Function, wave: WaveSize, regs: &'a mut EntityMap<Value, ValueRegs>) -> Self {
        regs.reset(function.value_count(), ValueRegs::NONE);
        Self { function, wave, regs, missing: Cell::new(None) }
    }

    #[inline]
    pub fn set(&mut self, value: Value, regs: ValueRegs) {
        self.regs[value] = regs;
    }

    pub fn contains(&self, value: Value) -> bool {
        !self.regs[value].is_none()
    }

    /// Where a value lies. For a handle straight from a table, that is its descriptor.
    #[inline]
    pub fn regs(&self, value: Value) -> ValueRegs {
        let regs = self.regs[value];
        if regs.is_none() { self.constant(value) } else { regs }
    }

    /// The same for a value of one element, or the low half of another.
    #[inline]
    pub fn element(&self, value: Value) -> Element {
        self.regs(value).low()
    }

    #[inline]
    fn constant(&self, value: Value) -> ValueRegs {
        let bits = match self.function.op(value) {
            Op::Const(bits) => bits,
            Op::Undef => 0,
            _ => {
                self.missing.set(Some(value));
                0
            }
        };
        match self.function.ty(value) {
            Type::BOOL => Element::uniform_mask(self.wave, bits != 0).into(),
            ty => ValueRegs::from_fn(1 + usize::from(ty.bits() == 64), |half| {
                Element::Const((bits >> (32 * half)) as u32)
            }),
        }
    }

    pub fn missing(&self) -> Option<Value> {
        self.missing.get()
    }
}
