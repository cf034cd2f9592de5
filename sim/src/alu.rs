//! What the ALU opcodes compute, apart from where their operands lie.
//!
//! A vector opcode is a [`Kernel`]: a loop over the lanes. Modifiers, denormals and the lane mask are
//! dealt with round it, in `execute::vector`.

pub(crate) mod atomic;
mod compare;
mod division;
pub(crate) mod exact;
pub(crate) mod float;
mod integer;
pub(crate) mod scalar;

use crate::descriptor::field;
use crate::lanes::{AlignedRow, LANES};
use exact::{Float, Rounding};
use gcnc_machine::isa::{Class, Opcode};
use gcnc_machine::object::registers as reg;
use gcnc_machine::target::{Capabilities, Target};
use half::f16;

/// The MODE register, and the rest that decides how an opcode computes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    /// The value of `hwreg(HW_REG_MODE)`.
    pub bits: u32,
    pub target: Target,
}

impl Mode {
    const DX10_CLAMP: u32 = 8;
    const IEEE: u32 = 9;

    pub fn new(rsrc1: u32, target: Target) -> Self {
        let flags = reg::DX10_CLAMP.get(rsrc1) << Self::DX10_CLAMP | reg::IEEE_MODE.get(rsrc1) << Self::IEEE;
        Self { bits: reg::FLOAT_MODE.get(rsrc1) | if target.has(Capabilities::IEEE_MODE) { flags } else { 0 }, target }
    }

    /// f32 has fields of its own; f16 and f64 share theirs.
    #[inline]
    fn float_field(self, low: u32, class: Class) -> u32 {
        field(self.bits, if class == Class::F32 { low } else { low + 2 }, 2)
    }

    #[inline]
    pub fn rounding<F: Float>(self) -> Rounding {
        [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero]
            [self.float_field(0, F::CLASS) as usize]
    }

    #[inline]
    pub fn rounds_to_nearest(self, class: Class) -> bool {
        self.float_field(0, class) == 0
    }

    #[inline]
    pub fn flushes_sources(self, class: Class) -> bool {
        self.float_field(4, class) & 1 == 0
    }

    #[inline]
    pub fn flushes_results(self, class: Class) -> bool {
        self.float_field(4, class) & 2 == 0
    }

    pub fn clamps_nan(self) -> bool {
        field(self.bits, Self::DX10_CLAMP, 1) != 0 || !self.target.has(Capabilities::IEEE_MODE)
    }

    /// gfx12 lacks the bit: there omod works, and a signalling NaN loses to a number in min and max.
    #[inline]
    pub fn is_ieee(self) -> bool {
        field(self.bits, Self::IEEE, 1) != 0
    }
}

/// The low and the high word of each lane. A narrow value leaves the high one meaningless, and a mask is all ones or 0.
pub(crate) type Wide = [AlignedRow; 2];

/// The rows of each operand.
pub(crate) type Sources<'a> = [[&'a AlignedRow; 2]; 4];

/// Kernels work on this many lanes at a time, which lets the host use its vector instructions.
const BATCH: usize = 16;

/// What a kernel needs beside its operands.
pub(crate) struct Context {
    pub mode: Mode,
    /// Whether an integer result saturates.
    pub saturates: bool,
    /// The orders for which a compare holds: bits for less, equal, greater and unordered. For a dot product of
    /// mixed signs, the operands that are signed.
    pub condition: u32,
}

/// Computes at least the `active` lanes.
///
/// The rows that nearly all opcodes use are arguments of their own. Only so does the compiler know that they are aligned
/// and that the result overlaps no source, which it needs to use the host's vector instructions well.
pub(crate) type Kernel = fn(
    &Context,
    active: u64,
    result: &mut AlignedRow,
    first: &AlignedRow,
    second: &AlignedRow,
    third: &AlignedRow,
    extra_sources: &ExtraSources<'_>,
    high_and_carry: &mut [AlignedRow; 2],
);

/// The high rows of three sources, and then the mask that `v_div_fmas` takes as a fourth.
pub(crate) type ExtraSources<'a> = [&'a AlignedRow; 4];

/// A type that a lane's operand is read as, or its result written as.
pub(crate) trait Lane: Copy {
    fn get(rows: [&AlignedRow; 2], lane: usize) -> Self;
    fn put(self, rows: [&mut AlignedRow; 2], lane: usize);
}

macro_rules! narrow_lanes {
    ($($type:ty: $get:expr, $put:expr;)*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn get(rows: [&AlignedRow; 2], lane: usize) -> Self {
                $get(rows[0].0[lane])
            }

            #[inline(always)]
            fn put(self, rows: [&mut AlignedRow; 2], lane: usize) {
                rows[0].0[lane] = $put(self);
            }
        }
    )*};
}

narrow_lanes! {
    u32: |bits| bits, |value| value;
    i32: u32::cast_signed, i32::cast_unsigned;
    u16: |bits| bits as u16, u32::from;
    i16: |bits| bits as i16, |value| u32::from(value as u16);
    f32: f32::from_bits, f32::to_bits;
    f16: |bits| f16::from_bits(bits as u16), |value| u32::from(f16::to_bits(value));
    bool: |bits| bits != 0, |value| u32::from(value).wrapping_neg();
}

macro_rules! wide_lanes {
    ($($type:ty: $get:expr, $put:expr;)*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn get(rows: [&AlignedRow; 2], lane: usize) -> Self {
                $get(u64::from(rows[0].0[lane]) | u64::from(rows[1].0[lane]) << 32)
            }

            #[inline(always)]
            fn put(self, rows: [&mut AlignedRow; 2], lane: usize) {
                let bits: u64 = $put(self);
                (rows[0].0[lane], rows[1].0[lane]) = (bits as u32, (bits >> 32) as u32);
            }
        }
    )*};
}

wide_lanes! {
    u64: |bits| bits, |value| value;
    i64: u64::cast_signed, i64::cast_unsigned;
    f64: f64::from_bits, f64::to_bits;
}

/// One result, or a value and a carry.
pub(crate) trait Results {
    fn store(self, value: [&mut AlignedRow; 2], carry: &mut AlignedRow, lane: usize);
}

impl<T: Lane> Results for T {
    #[inline(always)]
    fn store(self, value: [&mut AlignedRow; 2], _: &mut AlignedRow, lane: usize) {
        self.put(value, lane);
    }
}

impl<T: Lane> Results for (T, bool) {
    #[inline(always)]
    fn store(self, value: [&mut AlignedRow; 2], carry: &mut AlignedRow, lane: usize) {
        self.0.put(value, lane);
        carry.0[lane] = u32::from(self.1).wrapping_neg();
    }
}

/// Calls `action` for each lane of each batch that has one in `active`.
#[inline(always)]
fn for_each_lane(active: u64, mut action: impl FnMut(usize)) {
    for batch in 0..LANES / BATCH {
        if active & ((1 << BATCH) - 1) << (batch * BATCH) != 0 {
            for place in 0..BATCH {
                action(batch * BATCH + place);
            }
        }
    }
}

/// Makes a [`Kernel`] of what one lane computes. The names in brackets are fields of the [`Context`] that it needs.
macro_rules! kernel {
    ($([$($field:ident),*])? |$($source:ident: $type:ty),*| $body:expr) => {{
        let kernel: $crate::alu::Kernel = |context, active, low, first, second, third, extra, [high, carry]| {
            let $crate::alu::Context { $($($field,)*)? .. } = *context;
            let [$($source,)* ..] = [[first, extra[0]], [second, extra[1]], [third, extra[2]], [extra[3]; 2]];
            $crate::alu::for_each_lane(active, #[inline(always)] |lane| {
                $(let $source = <$type as $crate::alu::Lane>::get($source, lane);)*
                $crate::alu::Results::store($body, [low, high], carry, lane);
            });
        };
        kernel
    }};
}
use kernel;

/// The kernel of a vector opcode that is not packed, and its [`Context::condition`]. `is_first_uniform` promises
/// that all lanes have the same first source.
pub(crate) fn vector_kernel(opcode: Opcode, is_first_uniform: bool) -> Option<(Kernel, u32)> {
    let arithmetic = || integer::kernel(opcode, is_first_uniform).or_else(|| float::kernel(opcode));
    compare::kernel(opcode).or_else(|| Some((arithmetic()?, 0)))
}

/// Which bits of a result an undefined bit of an operand reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaintRule {
    /// Those that change with it.
    Bitwise,
    /// Those that change with it, and all above them.
    Upward,
    /// All.
    Everywhere,
}

impl TaintRule {
    pub fn of(opcode: Opcode) -> Self {
        let mut parts = opcode.name().split('_').skip(1);
        match parts.next().unwrap_or_default() {
            "mov" | "movrels" | "movreld" | "movrelsd" | "cmov" | "cmovk" | "cndmask" | "cselect" | "not" | "and"
            | "or" | "or3" | "xor" | "xor3" | "andn1" | "andn2" | "orn1" | "orn2" | "nand" | "nor" | "xnor" | "bfe"
            | "bfi" | "bfrev" | "brev" | "perm" | "pack" | "alignbit" | "alignbyte" | "lshr" | "lshrrev" | "ashr"
            | "ashrrev" | "lshlrev" | "sext" | "wqm" | "quadmask" | "bitset0" | "bitset1" | "bitcmp0" | "bitcmp1" => {
                Self::Bitwise
            }
            "lshl" if parts.next() != Some("add") => Self::Bitwise,
            "cvt" if matches!(opcode, Opcode::v_cvt_i32_i16 | Opcode::v_cvt_u32_u16) => Self::Bitwise,
            "cvt" if opcode.name().contains("ubyte") => Self::Upward,
            _ if opcode.operands().iter().any(|class| class.is_float()) => Self::Everywhere,
            "lshl" | "add" | "add3" | "addc" | "sub" | "subrev" | "mul" | "mad" | "mbcnt" => Self::Upward,
            _ => Self::Everywhere,
        }
    }

    /// The undefined bits of a result, given those that were seen to change.
    pub fn widen(self, changed: u64) -> u64 {
        if self == Self::Upward { changed | changed.wrapping_neg() } else { changed }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    /// Often a zero, a denormal, a least normal value, an infinity or a NaN.
    pub fn telling_word(random: &mut SmallRng) -> u32 {
        let magnitudes = [0, 1, 0x007F_FFFF, 0x0080_0000, 0x3F00_0000, 0x7F80_0000, 0x7FC0_0000, random.random()];
        magnitudes[random.random_range(0..12).min(7)] | u32::from(random.random::<bool>()) << 31
    }

    /// Checks that two kernels give rows that are the same after `normalise`.
    pub fn assert_agree(
        name: &str,
        kernels: [Kernel; 2],
        condition: u32,
        is_first_uniform: bool,
        normalise: fn(u32) -> u32,
    ) {
        let random = &mut SmallRng::seed_from_u64(1);
        let context = Context { mode: Mode::new(0, "gfx900".parse().unwrap()), saturates: false, condition };
        for _ in 0..20 {
            let [mut a, b, c] = [(); 3].map(|()| AlignedRow(std::array::from_fn(|_| telling_word(random))));
            if is_first_uniform {
                a = AlignedRow([a[0]; LANES]);
            }
            let [first, second] = kernels.map(|kernel| {
                let mut result = AlignedRow::ZERO;
                kernel(&context, u64::MAX, &mut result, &a, &b, &c, &[&c; 4], &mut [AlignedRow::ZERO; 2]);
                result.map(normalise)
            });
            assert_eq!(first, second, "{name}");
        }
    }

    #[test]
    fn the_quicker_kernels_agree_with_the_general_ones() {
        let one_nan = |word| if f32::from_bits(word).is_nan() { u32::MAX } else { word };
        for &opcode in Opcode::ALL {
            let Some((general, condition)) = vector_kernel(opcode, false) else { continue };
            if opcode.name().contains("rev_") {
                let uniform = vector_kernel(opcode, true).unwrap().0;
                assert_agree(opcode.name(), [general, uniform], condition, true, |word| word);
            }
            if let Some(nearest) = float::nearest_kernel(opcode) {
                assert_agree(opcode.name(), [general, nearest], condition, false, one_nan);
            }
        }
    }
}
