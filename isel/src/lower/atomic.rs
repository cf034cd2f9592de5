//! Makes loops of compare-and-swap from the atomic operations that the target has no instruction for.

use super::context::Lower;
use crate::opcodes::{self, Path, buffer_atomic, shared_atomic};
use gcnc_ir::{Access, AccessFlags, Alu, AtomicOp, BuildError, Dim, Domain, FloatControls, Op, SlotRole};
use gcnc_ir::{Texture, TextureMode, Type, Value};
use gcnc_machine::isa::Opcode;
use smallvec::SmallVec;

impl Lower<'_> {
    /// Whether an operation on a `ty` in the memory of `base` needs a loop.
    pub(super) fn lacks_atomic(&self, op: AtomicOp, base: Type, ty: Type) -> bool {
        let is_wide = ty.bits() == 64;
        let opcode = match base {
            Type::SHARED => shared_atomic(op, is_wide, true),
            Type::I64 => opcodes::atomic(op, Path::of_addresses(self.target), is_wide),
            _ => buffer_atomic(op, is_wide),
        };
        ty.bits() == 16 || ty.is_float() && !self.suits(opcode, op, ty)
    }

    pub(super) fn lacks_texel_atomic(&self, texture: Texture) -> bool {
        let TextureMode::Atomic(op) = texture.mode else { return false };
        let opcode = if texture.dim == Dim::Buffer { buffer_atomic(op, false) } else { opcodes::image(texture) };
        op.float_arithmetic().is_some() && !self.suits(opcode, op, Type::F32)
    }

    /// The memory's own arithmetic is not relied on to follow the modes that a shader asks for.
    fn suits(&self, opcode: Option<Opcode>, op: AtomicOp, ty: Type) -> bool {
        let denormals = match ty {
            Type::F32 => FloatControls::KEEP_DENORMALS_32 | FloatControls::FLUSH_DENORMALS_32,
            _ => FloatControls::FLUSH_DENORMALS_16_64,
        };
        let has_demands =
            self.controls.intersects(denormals) || op == AtomicOp::FAdd && self.controls.rounds_to_zero(ty);
        !has_demands && opcode.is_some_and(|opcode| opcode.is_on(self.target))
    }

    pub(super) fn atomic_by_loop(&mut self, value: Value) -> Option<Value> {
        let (ty, is_address) = (self.ty(value), self.function().first_type(value) == Type::I64);
        if is_address {
            self.access(value, self.function().op(value));
        }
        let (Op::Atomic(op, mut access), &[mut base, mut offset, given]) =
            (self.function().op(value), self.function().operands(value))
        else {
            return None;
        };
        // A 16-bit number is changed within its dword, in which it starts at this bit.
        let mut shift = None;
        if ty.bits() == 16 {
            let byte;
            if is_address {
                let address = ir!(self (IAdd base {u64::from(access.offset)}));
                byte = ir!(self (Low address));
                base = ir!(self (And address {!3u64}));
            } else {
                byte = ir!(self (IAdd offset {access.offset}));
                offset = ir!(self (And byte {!3u32}));
            }
            access = Access { offset: 0, flags: access.flags | AccessFlags::PADDED };
            shift = Some(ir!(self (Shl (And byte 2) 3)));
        }
        let stored = if ty.bits() == 64 { Type::I64 } else { Type::I32 };
        let number_in = |lower: &mut Self, word: Value| {
            let bits = shift.map_or(word, |shift| ir!(lower (ZExt:I16 (LShr word shift))));
            lower.builder.bitcast(ty, bits)
        };
        let old = self.until_swapped(stored, |lower, expected| {
            let number = number_in(lower, expected);
            let changed = op.float_arithmetic().map_or(given, |alu| lower.float_change(alu, number, given));
            let new = match shift {
                Some(shift) => {
                    let bits = lower.builder.bitcast(Type::I16, changed);
                    ir!(lower (Bfi (Shl 0xFFFF shift) (Shl (ZExt:I32 bits) shift) expected))
                }
                None => lower.builder.bitcast(stored, changed),
            };
            lower.builder.instruction(
                Op::Atomic(AtomicOp::CompareExchange, access),
                stored,
                &[base, offset, new, expected],
            )
        });
        self.hand_over_state(value, Domain::of_base(self.ty(base)));
        Some(number_in(self, old))
    }

    pub(super) fn texel_atomic_by_loop(&mut self, value: Value, texture: Texture, operands: &[Value]) -> Option<Value> {
        let (TextureMode::Atomic(op), (&given, texel)) = (texture.mode, operands.split_last()?) else { return None };
        let (alu, given) = (op.float_arithmetic()?, self.builder.bitcast(Type::F32, given));
        let swap = Texture { mode: TextureMode::Atomic(AtomicOp::CompareExchange), ..texture };
        let old = self.until_swapped(Type::I32, |lower, expected| {
            let number = lower.builder.bitcast(Type::F32, expected);
            let changed = lower.float_change(alu, number, given);
            let new = lower.builder.bitcast(Type::I32, changed);
            let tuple = lower.texture(value, swap, &[texel, &[new, expected]].concat());
            let tuple = tuple.unwrap_or_else(|| {
                lower.builder.fail(BuildError::Internal("a texel's compare-and-swap gives no result"));
                lower.builder.undef(Type::TUPLE)
            });
            lower.builder.instruction(Op::Extract(0), Type::I32, &[tuple])
        });
        self.hand_over_state(value, Domain::Device);
        for user in self.function().users(value).collect::<SmallVec<[Value; 4]>>() {
            let word = if self.function().op(user) == Op::Extract(0) { old } else { ir!(self 0) };
            let word = self.builder.bitcast(self.ty(user), word);
            self.builder.function_mut().replace_all_uses_with(user, word);
        }
        Some(self.builder.undef(Type::TUPLE))
    }

    fn float_change(&mut self, alu: Alu, old: Value, given: Value) -> Value {
        self.precisely(|lower| lower.alu(alu, &[old, given]))
    }

    /// Repeats `swap`, which takes the bits that memory should hold and gives those that it did hold, until they agree.
    ///
    /// The first guess is zero, which is what an access out of range finds, so that ends the loop at once. Helpers
    /// leave first, since their atomics are never made.
    fn until_swapped(&mut self, ty: Type, swap: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let (guess, zero) = (self.builder.declare(1), self.builder.constant(ty, 0));
        self.builder.write(guess, zero);
        let rounds = self.builder.begin_loop();
        let expected = self.builder.read(guess, ty);
        if self.has_helper_lanes {
            let is_helper = self.builder.instruction(Op::IsHelper, Type::BOOL, &[]);
            self.builder.break_if(is_helper, rounds);
        }
        let found = swap(self, expected);
        self.builder.write(guess, found);
        let is_done = ir!(self (IEq found expected));
        self.builder.break_if(is_done, rounds);
        self.builder.end();
        self.builder.read(guess, ty)
    }

    /// Makes the accesses that follow an atomic operation follow its loop.
    fn hand_over_state(&mut self, atomic: Value, domain: Domain) {
        let (state, function) = (self.builder.state(domain), self.builder.function_mut());
        let hidden = function.uses(atomic).filter(|found| function.role(found.user, found.index) == SlotRole::Hidden);
        for found in hidden.collect::<SmallVec<[_; 4]>>() {
            function.set_operand(found.user, found.index, state);
        }
    }
}
