//! The state of lowering, and the choice of what replaces each operation.

use super::products::is_nested_product;
use super::small_division::SmallDivisions;
use gcnc_ir::{Alu, Builder, FloatControls, Function, Op, Rewriter, Rewritten, Type, Value};
use gcnc_machine::target::{Feature, Target};

/// A value, or a number that stands for a constant.
pub trait Leaf {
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

pub struct Lower<'a> {
    pub builder: &'a mut Builder,
    pub target: Target,
    pub has_helper_lanes: bool,
    pub has_quads: bool,
    /// Whether an instruction that gives an f16 has been met.
    pub has_halves: bool,
    /// How many values there were before lowering.
    pub old_values: usize,
    pub controls: FloatControls,
    pub small_divisions: SmallDivisions,
}

impl Rewriter for Lower<'_> {
    #[inline]
    fn builder(&mut self) -> &mut Builder {
        self.builder
    }

    #[inline]
    fn may_rewrite(&self, op: Op, value: Value) -> bool {
        use Alu::*;
        let is_plain = |ty| matches!(ty, Type::F32 | Type::I32 | Type::BOOL);
        match op {
            Op::Alu(UDiv | SDiv | URem | SRem | SMod | FDiv | FSign | FSin | FCos | FMantissa | FExponent) => true,
            Op::Alu(FFract)
                if self.function().is_precise(value) || self.controls.contains(FloatControls::FUSE_ONLY) =>
            {
                true
            }
            Op::Alu(FRcp | FRsq | FSqrt | FLog2 | FExp2 | FMin | FMax | FSat) if !self.controls.is_empty() => true,
            Op::Alu(FMul) if self.ty(value) == Type::F32 => is_nested_product(self.function(), value),
            Op::Alu(ISub) if self.ty(value) == Type::I32 => self.undoes_sum(value),
            Op::Alu(_) => !is_plain(self.ty(value)) || !is_plain(self.function().first_type(value)),
            Op::Atomic(atomic, _) if atomic.float_arithmetic().is_some() => true,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                let moved = self.function().operands(value).get(2).map_or(self.ty(value), |&stored| self.ty(stored));
                moved.bits() < 32 || self.function().first_type(value) == Type::I64
            }
            Op::LoadElement(_) | Op::StoreElement(_) | Op::Texture(_) | Op::BufferSize | Op::Derivative(_) => true,
            Op::ReadFirst | Op::Shuffle | Op::QuadShuffle(_) | Op::Reduce(_) => true,
            _ => false,
        }
    }

    fn rewrite(&mut self, op: Op, value: Value) -> Rewritten {
        self.instruction(op, value).map_or(Rewritten::Kept, Rewritten::Replaced)
    }
}

impl Lower<'_> {
    #[inline]
    pub fn function(&self) -> &Function {
        self.builder.function()
    }

    pub fn has(&self, feature: impl Feature) -> bool {
        self.target.has(feature)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    /// Returns what replaces the instruction, unless it stays.
    fn instruction(&mut self, op: Op, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        self.has_halves |= ty == Type::F16;
        let operands: smallvec::SmallVec<[Value; 16]> = self.function().operands(value).into();
        match op {
            Op::Alu(alu @ (Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem | Alu::SMod)) => {
                self.small_division(alu, value).or_else(|| self.lowered(alu, ty, &operands))
            }
            Op::Alu(Alu::FMul) if ty == Type::F32 => self.scaled_once(value),
            Op::Alu(Alu::ISub) if ty == Type::I32 => Some(self.builder.alu(Alu::ISub, &operands)),
            Op::Alu(alu) => {
                self.lowered(alu, ty, &operands).or_else(|| self.through_lowered_operand(alu, ty, &operands))
            }
            Op::Atomic(atomic, _) if self.lacks_atomic(atomic, self.ty(operands[0]), ty) => self.atomic_by_loop(value),
            Op::Texture(texture) if self.lacks_texel_atomic(texture) => {
                self.texel_atomic_by_loop(value, texture, &operands)
            }
            Op::Texture(texture) => self.texture(value, texture, &operands),
            Op::BufferSize => {
                Some(self.descriptor_word(operands[0], self.target.descriptors().buffer.num_records.word))
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => self.access(value, op),
            Op::LoadElement(element) | Op::StoreElement(element) => self.element_access(value, element),
            _ => self.across_lanes(op, &operands),
        }
    }

    /// Whether a difference takes away what was just added. HLSL's vertex and instance ids do so once they are the
    /// hardware's.
    #[inline]
    fn undoes_sum(&self, difference: Value) -> bool {
        let [sum, term] = [0, 1].map(|index| self.function().operand(difference, index));
        self.function().matches::<2>(sum, Alu::IAdd).is_some_and(|terms| terms.contains(&term))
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
    pub fn alu(&mut self, alu: Alu, operands: &[Value]) -> Value {
        let ty = alu.result_type(|index| self.ty(operands[index])).unwrap_or(Type::VOID);
        self.lowered(alu, ty, operands).unwrap_or_else(|| self.builder.alu(alu, operands))
    }

    /// Builds a conversion, lowered.
    pub fn convert(&mut self, alu: Alu, ty: Type, operand: Value) -> Value {
        self.lowered(alu, ty, &[operand]).unwrap_or_else(|| self.builder.convert(alu, ty, operand))
    }

    /// Builds code whose rounding matters.
    pub fn precisely<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let was_precise = self.builder.set_precise(true);
        let result = build(self);
        self.builder.set_precise(was_precise);
        result
    }

    pub fn descriptor_word(&mut self, handle: Value, word: u8) -> Value {
        self.builder.instruction(Op::DescriptorWord(word), Type::I32, &[handle])
    }
}
