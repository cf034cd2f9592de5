//! A wave's registers. Beside each bit lies another that tells whether it stems from a never-written register.

use super::{AlignedRow, LANES, POISON, Row, first_lanes, lanes};
use crate::fault::{Cause, Flow};
use crate::memory::{PRIVATE_BASE, SHARED_BASE};
use gcnc_machine::isa::{Class, Operand, Reg, Special};
use gcnc_machine::target::WaveSize;

const LANE_BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// What [`expand`] makes of each byte of a mask.
static EXPANDED_BYTES: [[u32; 8]; 256] = {
    let (mut words, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        words[byte][bit] = if byte >> bit & 1 == 0 { 0 } else { u32::MAX };
        at += 1;
    }
    words
};

/// Sets `row` to all ones for the lanes in `mask`, and to 0 for the others.
#[inline]
pub(crate) fn expand(mask: u64, row: &mut Row) {
    for (lanes, byte) in row.as_chunks_mut().0.iter_mut().zip(mask.to_le_bytes()) {
        *lanes = EXPANDED_BYTES[usize::from(byte)];
    }
}

/// The opposite of [`expand`]: each word of `row` is all ones or 0. As a call, it knows its row to be aligned.
#[inline(never)]
pub(crate) fn pack(row: &AlignedRow) -> u64 {
    let word = |half: &[u32]| half.iter().zip(&LANE_BITS).fold(0, |word, (lane, bit)| word | lane & bit);
    u64::from(word(&row[..32])) | u64::from(word(&row[32..])) << 32
}

/// The bits of a scalar of this class.
#[inline]
pub(crate) fn width_mask(class: Class) -> u64 {
    if class.is_64_bit() { u64::MAX } else { u32::MAX.into() }
}

/// Up to 64 bits, and which of them are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tracked {
    pub bits: u64,
    pub undefined: u64,
}

impl Tracked {
    pub fn defined(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }

    /// Whether any bit is set. One defined bit settles it.
    pub fn is_nonzero(self) -> Self {
        Self {
            bits: (self.bits != 0).into(),
            undefined: (self.undefined != 0 && self.bits & !self.undefined == 0).into(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Vgpr {
    pub bits: Box<AlignedRow>,
    /// Meaningful only for the lanes in `tainted`.
    undefined: Row,
    /// The lanes with an undefined bit.
    pub tainted: u64,
    /// Lanes that are known not to hold an f32 denormal, which spares flushing them.
    pub flushed: u64,
}

impl Vgpr {
    fn unwritten() -> Self {
        Self {
            bits: Box::new(AlignedRow([POISON; LANES])),
            undefined: [u32::MAX; LANES],
            tainted: u64::MAX,
            flushed: 0,
        }
    }

    fn forget(&mut self) {
        (self.bits.0, self.undefined, self.tainted, self.flushed) = ([POISON; LANES], [u32::MAX; LANES], u64::MAX, 0);
    }

    #[inline]
    pub fn undefined(&self, lane: usize) -> u32 {
        if self.tainted >> lane & 1 == 0 { 0 } else { self.undefined[lane] }
    }

    pub fn undefined_row(&self) -> Row {
        std::array::from_fn(|lane| self.undefined(lane))
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bits: u32, undefined: u32) {
        (self.bits[lane], self.undefined[lane]) = (bits, undefined);
        self.flushed &= !(1 << lane);
        self.tainted = self.tainted & !(1 << lane) | u64::from(undefined != 0) << lane;
    }

    /// Writes the lanes in `mask`. Without `undefined`, all their bits are defined.
    #[inline]
    pub fn write(&mut self, mask: u64, bits: &Row, undefined: Option<&Row>) {
        self.tainted &= !mask;
        self.flushed &= !mask;
        if let Some(undefined) = undefined {
            lanes(mask).for_each(|lane| self.set(lane, bits[lane], undefined[lane]));
        } else if mask == u64::MAX {
            self.bits.0 = *bits;
        } else {
            let mut chosen = [0; LANES];
            expand(mask, &mut chosen);
            for ((old, new), chosen) in self.bits.iter_mut().zip(bits).zip(&chosen) {
                *old = *old & !chosen | new & chosen;
            }
        }
    }

    /// Writes defined bits to the lanes in `mask`, and may leave anything in `bits`.
    #[inline]
    pub fn take(&mut self, mask: u64, bits: &mut Box<AlignedRow>, is_flushed: bool) {
        let flushed = if is_flushed { mask } else { 0 };
        if mask == u64::MAX {
            std::mem::swap(&mut self.bits, bits);
            (self.tainted, self.flushed) = (0, flushed);
        } else {
            self.write(mask, bits, None);
            self.flushed |= flushed;
        }
    }
}

/// The SGPRs with VCC, M0 and EXEC.
const SCALARS: usize = 128;

#[cfg_attr(test, derive(Clone))]
pub(crate) struct RegisterFile {
    scalars: [u32; SCALARS],
    undefined: [u32; SCALARS],
    pub scc: Tracked,
    pub vgprs: Vec<Vgpr>,
    /// The lanes that the wave has. In a wave of 32 the high halves of EXEC and VCC are no part of the masks.
    pub all_lanes: u64,
}

impl RegisterFile {
    pub fn new(vgprs: usize, wave: WaveSize) -> Self {
        Self {
            scalars: [0; SCALARS],
            undefined: [0; SCALARS],
            scc: Tracked::default(),
            vgprs: vec![Vgpr::unwritten(); vgprs],
            all_lanes: first_lanes(wave.lanes() as usize),
        }
    }

    /// Makes every register unwritten.
    pub fn forget(&mut self) {
        (self.scalars, self.undefined) = ([POISON; SCALARS], [u32::MAX; SCALARS]);
        self.scc = Tracked { bits: 1, undefined: 1 };
        self.vgprs.iter_mut().for_each(Vgpr::forget);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Reg::EXEC).bits
    }

    /// What a pair holds for the wave's lanes.
    #[inline]
    pub fn mask(&self, pair: Reg) -> Tracked {
        let Tracked { bits, undefined } = self.scalar(pair);
        Tracked { bits: bits & self.all_lanes, undefined: undefined & self.all_lanes }
    }

    /// Writes as much of EXEC as the wave's lanes take.
    #[inline]
    pub fn set_exec(&mut self, mask: Tracked) {
        self.set_scalar(if self.all_lanes == u64::MAX { Reg::EXEC } else { Reg::EXEC.part(0, 1) }, mask);
    }

    /// One scalar register, or a pair.
    #[inline]
    pub fn scalar(&self, reg: Reg) -> Tracked {
        let index = usize::from(reg.index());
        let join = |words: &[u32; SCALARS]| {
            u64::from(words[index]) | if reg.dwords() > 1 { u64::from(words[index + 1]) << 32 } else { 0 }
        };
        Tracked { bits: join(&self.scalars), undefined: join(&self.undefined) }
    }

    #[inline]
    pub fn set_scalar(&mut self, reg: Reg, value: Tracked) {
        let index = usize::from(reg.index());
        (self.scalars[index], self.undefined[index]) = (value.bits as u32, value.undefined as u32);
        if reg.dwords() > 1 {
            (self.scalars[index + 1], self.undefined[index + 1]) =
                ((value.bits >> 32) as u32, (value.undefined >> 32) as u32);
        }
    }

    /// The value of any operand but a VGPR.
    #[inline]
    pub fn operand(&self, operand: Operand, class: Class) -> Tracked {
        let is_zero = |reg| {
            let is_nonzero = self.mask(reg).is_nonzero();
            Tracked { bits: is_nonzero.bits ^ 1, ..is_nonzero }
        };
        let window = |address: u64| Tracked::defined(address & width_mask(class));
        match operand {
            Operand::Reg(reg) => self.scalar(reg),
            Operand::Special(Special::Scc) => self.scc,
            Operand::Special(Special::Vccz) => is_zero(Reg::VCC),
            Operand::Special(Special::Execz) => is_zero(Reg::EXEC),
            Operand::Special(Special::SharedBase) => window(SHARED_BASE),
            Operand::Special(Special::SharedLimit) => window(SHARED_BASE | u64::from(u32::MAX)),
            Operand::Special(Special::PrivateBase) => window(PRIVATE_BASE),
            Operand::Special(Special::PrivateLimit) => window(PRIVATE_BASE | u64::from(u32::MAX)),
            constant => Tracked::defined(constant.constant_bits(class).unwrap_or(0)),
        }
    }

    /// The first `N` scalar registers of `reg`, which must be defined because they reach `sink`.
    pub fn defined_words<const N: usize>(&self, reg: Reg, sink: &'static str) -> Flow<[u32; N]> {
        let first = usize::from(reg.index());
        match (first..first + N).find(|&index| self.undefined[index] != 0) {
            Some(index) => Err(Cause::Undefined { register: Reg::new(index as u16, 1), sink }.into()),
            None => Ok(std::array::from_fn(|at| self.scalars[first + at])),
        }
    }

    /// The VGPR at `offset` within `reg`.
    #[inline]
    pub fn vgpr(&self, reg: Reg, offset: usize) -> &Vgpr {
        &self.vgprs[usize::from(reg.number()) + offset]
    }

    #[inline]
    pub fn vgpr_mut(&mut self, reg: Reg, offset: usize) -> &mut Vgpr {
        &mut self.vgprs[usize::from(reg.number()) + offset]
    }

    /// One lane of the first one or two VGPRs of `reg`.
    #[inline]
    pub fn lane(&self, reg: Reg, dwords: usize, lane: usize) -> u64 {
        (0..dwords).fold(0, |value, at| value | u64::from(self.vgpr(reg, at).bits[lane]) << (32 * at))
    }

    /// Checks that `bits` of each VGPR in `reg` are defined for the lanes in `mask`, because they reach `sink`.
    pub fn require_defined(&self, reg: Reg, mask: u64, bits: u32, sink: &'static str) -> Flow {
        for offset in 0..reg.dwords() {
            let vgpr = self.vgpr(reg, offset.into());
            if let Some(lane) = lanes(vgpr.tainted & mask).find(|&lane| vgpr.undefined[lane] & bits != 0) {
                return Err(Cause::Undefined { register: reg.part(offset, 1), sink }.in_lane(lane));
            }
        }
        Ok(())
    }

    /// Makes every register count as defined.
    pub fn accept_undefined(&mut self) {
        (self.undefined, self.scc.undefined) = ([0; SCALARS], 0);
        self.vgprs.iter_mut().for_each(|vgpr| vgpr.tainted = 0);
    }
}
