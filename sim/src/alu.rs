//! What the ALU opcodes compute, apart from where their operands lie.
//!
//! A vector opcode is a [`Kernel`]: a loop over the lanes. Modifiers, denormals and the lane mask are
//! dealt with round it, in `execute/vector.rs`.

pub(crate) mod atomic;
mod compare;
mod division;
pub(crate) mod exact;
pub(crate) mod float;
mod integer;
pub(crate) mod scalar;

use crate::descriptor::field;
use crate::lanes::Row;
use exact::{Float, Rounding};
use gcnc_machine::isa::{Class, Opcode};
use gcnc_machine::object::registers as reg;
use gcnc_machine::target::Target;
use half::f16;
use std::ops::Range;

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
        Self { bits: reg::FLOAT_MODE.get(rsrc1) | flags, target }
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
    pub fn flushes_sources(self, class: Class) -> bool {
        self.float_field(4, class) & 1 == 0
    }

    #[inline]
    pub fn flushes_results(self, class: Class) -> bool {
        self.float_field(4, class) & 2 == 0
    }

    pub fn clamps_nan(self) -> bool {
        field(self.bits, Self::DX10_CLAMP, 1) != 0
    }

    #[inline]
    pub fn is_ieee(self) -> bool {
        field(self.bits, Self::IEEE, 1) != 0
    }
}

/// The low and the high word of each lane. A narrow value leaves the high one meaningless, and a mask is all ones or 0.
pub(crate) type Wide = [Row; 2];

/// The rows of each operand.
pub(crate) type Sources<'a> = [[&'a Row; 2]; 4];

/// Kernels work on this many lanes at a time, which lets the host use its vector instructions.
pub(crate) const BATCH: usize = 16;

/// What a kernel needs beside its operands.
pub(crate) struct Context {
    /// From the first batch with an active lane to the last.
    pub batches: Range<usize>,
    pub mode: Mode,
    /// Whether an integer result saturates.
    pub saturates: bool,
    /// The orders for which a compare holds: bits for less, equal, greater and unordered.
    pub condition: u32,
}

pub(crate) type Kernel = fn(&Context, &Sources<'_>, &mut [Wide; 2]);

/// A type that a lane's operand is read as, or its result written as.
pub(crate) trait Lane: Copy {
    fn get(rows: [&Row; 2], lane: usize) -> Self;
    fn put(self, rows: &mut Wide, lane: usize);
}

macro_rules! narrow_lanes {
    ($($type:ty: $get:expr, $put:expr;)*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn get(rows: [&Row; 2], lane: usize) -> Self {
                $get(rows[0][lane])
            }

            #[inline(always)]
            fn put(self, rows: &mut Wide, lane: usize) {
                rows[0][lane] = $put(self);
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
            fn get(rows: [&Row; 2], lane: usize) -> Self {
                $get(u64::from(rows[0][lane]) | u64::from(rows[1][lane]) << 32)
            }

            #[inline(always)]
            fn put(self, rows: &mut Wide, lane: usize) {
                let bits: u64 = $put(self);
                (rows[0][lane], rows[1][lane]) = (bits as u32, (bits >> 32) as u32);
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
    fn store(self, results: &mut [Wide; 2], lane: usize);
}

impl<T: Lane> Results for T {
    #[inline(always)]
    fn store(self, results: &mut [Wide; 2], lane: usize) {
        self.put(&mut results[0], lane);
    }
}

impl<T: Lane> Results for (T, bool) {
    #[inline(always)]
    fn store(self, results: &mut [Wide; 2], lane: usize) {
        self.0.put(&mut results[0], lane);
        self.1.put(&mut results[1], lane);
    }
}

/// Makes a [`Kernel`] of what one lane computes. The names in brackets are fields of the [`Context`] that it needs.
macro_rules! kernel {
    ($([$($field:ident),*])? |$($source:ident: $type:ty),*| $body:expr) => {
        (|context: &$crate::alu::Context, sources: &$crate::alu::Sources<'_>, results: &mut [$crate::alu::Wide; 2]| {
            $($(let $field = context.$field;)*)?
            let [$($source,)* ..] = *sources;
            for batch in context.batches.start..context.batches.end.min($crate::wave::LANES / $crate::alu::BATCH) {
                for lane in (0..$crate::alu::BATCH).map(|place| batch * $crate::alu::BATCH + place) {
                    $(let $source = <$type as $crate::alu::Lane>::get($source, lane);)*
                    $crate::alu::Results::store($body, results, lane);
                }
            }
        }) as $crate::alu::Kernel
    };
}
use kernel;

/// The kernel of a vector opcode that is not packed, and its [`Context::condition`].
pub(crate) fn vector_kernel(opcode: Opcode) -> Option<(Kernel, u32)> {
    compare::kernel(opcode).or_else(|| Some((integer::kernel(opcode).or_else(|| float::kernel(opcode))?, 0)))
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
            | "or" | "or3" | "xor" | "andn1" | "andn2" | "orn1" | "orn2" | "nand" | "nor" | "xnor" | "bfe" | "bfi"
            | "bfrev" | "brev" | "perm" | "pack" | "alignbit" | "alignbyte" | "lshr" | "lshrrev" | "ashr"
            | "ashrrev" | "lshlrev" | "sext" | "wqm" | "quadmask" | "bitset0" | "bitset1" | "bitcmp0" | "bitcmp1" => {
                Self::Bitwise
            }
            "lshl" if parts.next() != Some("add") => Self::Bitwise,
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
