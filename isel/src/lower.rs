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
        $crate::lower::Leaf::value(leaf, $lower.builder)
    }};
    ($lower:ident $leaf:expr) => { $crate::lower::Leaf::value($leaf, $lower.builder) };
}

mod atomic;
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
mod subgroup;
mod texture;

pub(crate) use gather::{DATA_FORMAT, FORMAT_8_8_8_8, has_integer_gather_bug};

use gcnc_ir::{Alu, BuildError, Builder, FloatControls, Function, Module, Op, Stage, Type, Value};
use gcnc_machine::target::{Feature, Target};

/// A value, or a number that stands for a constant.
trait Leaf {
    fn value(self, builder: &mut Builder) -> Value;
}

macro_rules! leaves {
    ($($leaf:ty: |$this:ident, $builder:ident| $value:expr;)*) => {$(
        impl Leaf for $leaf {
            fn value(self, $builder: &mut Builder) -> Value {
                let $this = self;
                $value
            }
        }
    )*};
}

leaves! {
    Value: |value, _builder| value;
    bool: |truth, builder| builder.bool(truth);
    i32: |number, builder| builder.i32(number as u32);
    u32: |number, builder| builder.i32(number);
    u64: |number, builder| builder.constant(Type::I64, number);
    f32: |number, builder| builder.f32(number);
    f64: |number, builder| builder.number(Type::F64, number);
}

struct Lower<'a> {
    builder: &'a mut Builder,
    target: Target,
    stage: Stage,
    controls: FloatControls,
    push_constant_bytes: u32,
}

/// Lowers the entry point, which calls nothing.
pub fn lower(module: &mut Module, builder: &mut Builder, target: Target) -> Result<(), BuildError> {
    builder.edit_entry(module);
    let Module { stage, float_controls: controls, push_constant_bytes, .. } = *module;
    let mut lower = Lower { builder, target, stage, controls, push_constant_bytes };
    let mut value = lower.function().next(Value::NONE);
    while value != Value::NONE && lower.builder.error().is_none() {
        let (op, next) = (lower.function().op(value), lower.function().next(value));
        if lower.may_change(op, value) {
            lower.builder.position_before(value);
            if let Some(replacement) = lower.instruction(op, value).filter(|&replacement| replacement != value) {
                let function = lower.builder.function_mut();
                function.replace_all_uses_with(value, replacement);
                function.remove(value);
            }
        }
        lower.builder.step_over(op);
        value = next;
    }
    builder.finish_entry(module)?;
    Ok(())
}

impl Lower<'_> {
    #[inline]
    fn function(&self) -> &Function {
        self.builder.function()
    }

    fn has(&self, feature: impl Feature) -> bool {
        self.target.has(feature)
    }

    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    /// A quick test that most instructions fail.
    #[inline]
    fn may_change(&self, op: Op, value: Value) -> bool {
        use Alu::*;
        let is_plain = |ty| matches!(ty, Type::F32 | Type::I32 | Type::BOOL);
        match op {
            Op::Alu(UDiv | SDiv | URem | SRem | SMod | FDiv | FSign | FSin | FCos | FMantissa | FExponent) => true,
            Op::Alu(FFract) if self.function().is_precise(value) => true,
            Op::Alu(FRcp | FRsq | FSqrt | FLog2 | FExp2 | FMin | FMax | FSat) if !self.controls.is_empty() => true,
            Op::Alu(_) => !is_plain(self.ty(value)) || !is_plain(self.function().first_type(value)),
            Op::Atomic(atomic, _) if atomic.float_arithmetic().is_some() => true,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                let moved = self.function().operands(value).get(2).map_or(self.ty(value), |&stored| self.ty(stored));
                moved.bits() < 32
                    || self.function().first_type(value) == Type::I64
                    || self.is_past_push_constants(value)
            }
            Op::LoadElement(_) | Op::StoreElement(_) | Op::Texture(_) | Op::BufferSize | Op::Derivative(_) => true,
            Op::ReadFirst | Op::Shuffle | Op::QuadShuffle(_) | Op::Reduce(_) => true,
            _ => false,
        }
    }

    /// Returns what replaces the instruction, unless it stays.
    fn instruction(&mut self, op: Op, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        let operands: smallvec::SmallVec<[Value; 16]> = self.function().operands(value).into();
        match op {
            Op::Alu(alu) => {
                self.lowered(alu, ty, &operands).or_else(|| self.through_lowered_operand(alu, ty, &operands))
            }
            Op::Atomic(atomic, _) if self.lacks_atomic(atomic, self.ty(operands[0]), ty) => self.atomic_by_loop(value),
            Op::Texture(texture) if self.lacks_texel_atomic(texture) => {
                self.texel_atomic_by_loop(value, texture, &operands)
            }
            Op::Texture(texture) => self.texture(value, texture, &operands),
            Op::BufferSize => Some(self.descriptor_word(operands[0], 2)),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.access(value, op),
            Op::LoadElement(element) | Op::StoreElement(element) => self.element_access(value, element),
            _ => self.across_lanes(op, &operands),
        }
    }

    /// Lets the builder fold a change of type into the replacement that its operand has become.
    fn through_lowered_operand(&mut self, alu: Alu, ty: Type, operands: &[Value]) -> Option<Value> {
        let is_repacking = |alu| matches!(alu, Alu::Low | Alu::High | Alu::Pack | Alu::Bitcast);
        let follows = matches!(self.function().op(operands[0]), Op::Alu(inner) if is_repacking(inner));
        (is_repacking(alu) && follows).then(|| self.builder.instruction(Op::Alu(alu), ty, operands))
    }

    /// What replaces arithmetic that the target lacks.
    fn lowered(&mut self, alu: Alu, ty: Type, operands: &[Value]) -> Option<Value> {
        use Alu::*;
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or_default());
        match (alu, self.ty(a)) {
            (Select | Bitcast | Pack | Low | High | FNeg | FAbs, _) => None,
            (FToU | FToS | UToF | SToF | FConvert | ZExt | SExt, from) => self.conversion(alu, ty, from, a),
            (_, Type::I8 | Type::I16) => Some(self.narrow(alu, ty, a, b)),
            (UDiv | SDiv | URem | SRem | SMod, _) => Some(self.divide(alu, a, b)),
            (_, Type::I64) => self.int64(alu, a, b),
            (_, Type::F16) => self.half(alu, ty, operands),
            (_, Type::F32) => self.single(alu, operands),
            (_, Type::F64) => self.double(alu, [a, b, c]),
            _ => None,
        }
    }

    /// Builds arithmetic, lowered.
    fn alu(&mut self, alu: Alu, operands: &[Value]) -> Value {
        let ty = alu.result_type(|index| self.ty(operands[index])).unwrap_or(Type::VOID);
        self.lowered(alu, ty, operands).unwrap_or_else(|| self.builder.alu(alu, operands))
    }

    /// Builds a conversion, lowered.
    fn convert(&mut self, alu: Alu, ty: Type, operand: Value) -> Value {
        self.lowered(alu, ty, &[operand]).unwrap_or_else(|| self.builder.convert(alu, ty, operand))
    }

    /// Builds code whose rounding matters.
    fn precisely<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let was_precise = self.builder.set_precise(true);
        let result = build(self);
        self.builder.set_precise(was_precise);
        result
    }

    fn descriptor_word(&mut self, handle: Value, word: u8) -> Value {
        self.builder.instruction(Op::DescriptorWord(word), Type::I32, &[handle])
    }
}
