//! The quick way to run the common vector instructions, with all decided beforehand that the encoding and mode settle.
//!
//! It takes those with operands of up to 32 bits and masks, without DPP, and whose result needs no change but flushing.
//! The general way remains for undefined sources, and for a wave that has changed its mode.

use super::write_mask;
use crate::alu::exact::Float;
use crate::alu::{Context, Kernel, Mode, Wide};
use crate::execute::operation::{AluOperand, VectorOperation};
use crate::wave::{AlignedRow, Frame, RegisterFile, Tracked, expand, pack};
use gcnc_machine::isa::{Class, Detail, Flags, Inst, Omod, Operand, Reg, Select, Traits};
use gcnc_machine::target::WaveSize;

/// How a source reaches the kernel. With only three variants and a plain tag, telling them apart needs no jump table.
#[repr(u8)]
enum Source {
    /// It is read where it lies, unless a lane in `to_flush` may hold an f32 denormal. That mask is all lanes or none.
    Vgpr {
        number: usize,
        to_flush: u64,
    },
    /// Spread over the lanes and modified beforehand.
    Constant(Box<AlignedRow>),
    Built(Build),
}

/// How a source's row is made each time.
enum Build {
    Sgpr(Reg),
    Mask(Reg),
    General { source: AluOperand, flushes: bool },
}

impl Source {
    fn new(source: &AluOperand, flushes: bool) -> Self {
        let is_unchanged = !source.is_changed() && !flushes;
        match source.operand {
            Operand::Reg(reg) if source.is_plain && (!flushes || source.class == Class::F32) => {
                Self::Vgpr { number: reg.number().into(), to_flush: if flushes { u64::MAX } else { 0 } }
            }
            Operand::Reg(reg) if is_unchanged && source.class == Class::Mask => Self::Built(Build::Mask(reg)),
            Operand::Reg(reg) if is_unchanged && !reg.is_vector() => Self::Built(Build::Sgpr(reg)),
            Operand::Inline(_) | Operand::Literal(_) => {
                let mut rows = [AlignedRow::ZERO; 2];
                source.prepare(&RegisterFile::new(0, WaveSize::Wave64), None, flushes, &mut rows);
                Self::Constant(Box::new(rows[0]))
            }
            _ => Self::Built(Build::General { source: *source, flushes }),
        }
    }

    /// Its row, which is in `room` unless it lies ready elsewhere. Adds the lanes with undefined bits to `tainted`.
    #[inline(always)]
    fn fetch<'a>(
        &'a self,
        registers: &'a RegisterFile,
        exec: u64,
        room: &'a mut Wide,
        tainted: &mut u64,
    ) -> &'a AlignedRow {
        match self {
            Self::Vgpr { number, to_flush } => {
                let vgpr = &registers.vgprs[*number];
                *tainted |= vgpr.tainted;
                if exec & to_flush & !vgpr.flushed == 0 {
                    return &vgpr.bits;
                }
                std::hint::cold_path();
                room[0] = *vgpr.bits;
                flush(&mut room[0]);
            }
            Self::Constant(row) => return row,
            Self::Built(build) => *tainted |= build.fill(registers, room),
        }
        &room[0]
    }
}

impl Build {
    /// Returns the lanes with undefined bits.
    #[inline(always)]
    fn fill(&self, registers: &RegisterFile, rows: &mut Wide) -> u64 {
        match *self {
            Self::Sgpr(reg) => {
                let value = registers.scalar(reg);
                rows[0].fill(value.bits as u32);
                if value.undefined == 0 { 0 } else { u64::MAX }
            }
            Self::Mask(reg) => {
                let mask = registers.scalar(reg);
                expand(mask.bits, &mut rows[0]);
                mask.undefined
            }
            Self::General { ref source, flushes } => source.prepare(registers, None, flushes, rows),
        }
    }
}

/// As a call, it knows its row to be aligned.
#[inline(never)]
fn flush(row: &mut AlignedRow) {
    row.iter_mut().for_each(|word| *word = f32::from_bits(*word).flushed().to_bits());
}

/// One instruction, for one mode.
pub(in crate::execute) struct DirectOperation {
    kernel: Kernel,
    context: Context,
    sources: [Source; 3],
    /// The number of the VGPR that it writes, and whether that takes flushed f32s.
    vgpr: Option<usize>,
    flushes: bool,
    /// Where a compare's result or a carry goes, and whether to EXEC as well.
    mask: Option<Reg>,
    writes_exec: bool,
}

impl DirectOperation {
    /// The operation for waves in `mode`, if it is one of the common ones.
    pub fn new(inst: &Inst, operation: &VectorOperation, mode: Mode) -> Option<Self> {
        let ([pass], modifiers, class) = (&operation.passes[..], inst.modifiers, operation.class) else { return None };
        let is_narrow = |class: Class| class == Class::Mask || !class.is_64_bit();
        let flushes = operation.flushes_result(mode);
        let changes_result = pass.select != Select::Dword
            || operation.narrows
            || flushes && class != Class::F32
            || class.is_float() && (modifiers.omod != Omod::None || modifiers.has(Flags::CLAMP));
        let has_plain_shape = is_narrow(class)
            && pass.sources.len() <= 3
            && pass.sources.iter().all(|source| is_narrow(source.class))
            && !matches!(modifiers.detail, Detail::Dpp(_) | Detail::Dpp8(_));
        if changes_result || !has_plain_shape {
            return None;
        }
        let (vgpr, mask) = match inst.results.map(Operand::reg) {
            [Some(value), carry] if value.is_vector() => (Some(value.number().into()), carry),
            [mask @ Some(_), None] => (None, mask),
            _ => return None,
        };
        let source = |source: &AluOperand| Source::new(source, operation.flushes_source(source.class, mode));
        let absent = || Source::Constant(Box::new(AlignedRow::ZERO));
        Some(Self {
            kernel: operation.kernel(mode),
            context: operation.context(inst, mode),
            sources: std::array::from_fn(|index| pass.sources.get(index).map_or_else(absent, source)),
            vgpr,
            flushes,
            mask,
            writes_exec: inst.opcode.has(Traits::WRITES_EXEC),
        })
    }

    /// Tells whether it has run, which it does unless a source is undefined. The wave must be in the mode that this
    /// was made for.
    #[inline(always)]
    pub fn try_run(&self, registers: &mut RegisterFile, frame: &mut Frame, exec: u64) -> bool {
        // No such instruction has a fourth source, so its room is free.
        let ([room_a, room_b, room_c, extra_results], mut tainted) = (&mut frame.sources, 0);
        let a = self.sources[0].fetch(registers, exec, room_a, &mut tainted);
        let b = self.sources[1].fetch(registers, exec, room_b, &mut tainted);
        let c = self.sources[2].fetch(registers, exec, room_c, &mut tainted);
        if tainted & exec != 0 {
            return false;
        }
        let value = &mut frame.spare;
        (self.kernel)(&self.context, exec, value, a, b, c, &[&AlignedRow::ZERO; 4], extra_results);

        if let Some(number) = self.vgpr {
            if self.flushes {
                flush(value);
            }
            // Nothing reads the lanes that a wave of 32 lacks, so it too can trade whole rows.
            registers.vgprs[number].take(exec | !registers.all_lanes, value, self.flushes);
        }
        if let Some(reg) = self.mask {
            let mask = pack(if self.vgpr.is_some() { &extra_results[1] } else { value }) & exec;
            write_mask(registers, reg, Tracked::defined(mask), self.writes_exec);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alu::tests::telling_word;
    use crate::wave::LANES;
    use gcnc_machine::isa::{Opcode, Unit};
    use gcnc_machine::target::Target;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    const VGPRS: u8 = 4;
    const SGPRS: u8 = 4;

    fn random_inst(opcode: Opcode, target: Target, random: &mut SmallRng) -> Inst {
        let mut pick = |class: Class, kinds: u32| match (class, random.random_range(0..kinds)) {
            (Class::Mask, _) => [Operand::VCC, Operand::sgprs(2, 2)][random.random_range(0..2)],
            (_, 0..3) => Operand::vgprs(random.random_range(0..VGPRS), 1),
            (_, 3) => Operand::sgprs(random.random_range(0..SGPRS), 1),
            (_, 4) => Operand::constant32(random.random_range(0..64), target),
            _ => Operand::constant32(telling_word(random), target),
        };
        let results: Vec<_> = opcode.results().iter().map(|&class| pick(class, 1)).collect();
        let operands: Vec<_> = opcode.operands().iter().map(|&class| pick(class, 6)).collect();
        let mut inst = Inst::new(opcode, &results, &operands);
        if let Some(tied) = opcode.tied_operand() {
            inst.operands[tied] = inst.results[0];
        }
        if random.random() {
            inst.modifiers.flags |= Flags::VOP3;
            inst.modifiers.flags.set(Flags::CLAMP, random.random_ratio(1, 4));
            [inst.modifiers.neg, inst.modifiers.abs] =
                [(); 2].map(|()| random.random_range(0..16u8).saturating_sub(12));
        }
        inst
    }

    /// One lane of v0 is undefined.
    fn random_registers(random: &mut SmallRng) -> RegisterFile {
        let mut registers = RegisterFile::new(VGPRS.into(), WaveSize::Wave64);
        for vgpr in &mut registers.vgprs {
            let mut row = Box::new(AlignedRow(std::array::from_fn(|_| telling_word(random))));
            let is_flushed = random.random();
            if is_flushed {
                flush(&mut row);
            }
            vgpr.take(u64::MAX, &mut row, is_flushed);
        }
        registers.vgprs[0].set(random.random_range(0..LANES), 0, 1);
        for number in 0..SGPRS {
            registers.set_scalar(Reg::sgprs(number, 1), Tracked::defined(telling_word(random).into()));
        }
        let exec = [u64::MAX, random.random(), 0xFFFF_0000_00F0, 0][random.random_range(0..4)];
        registers.set_scalar(Reg::EXEC, Tracked::defined(exec));
        registers.set_scalar(Reg::VCC, Tracked::defined(random.random()));
        registers
    }

    fn contents(registers: &RegisterFile) -> impl PartialEq + std::fmt::Debug {
        let vgprs = registers.vgprs.iter().map(|vgpr| (vgpr.bits.0, vgpr.tainted, vgpr.flushed));
        let scalars = [Reg::sgprs(0, 2), Reg::sgprs(2, 2), Reg::VCC, Reg::EXEC].map(|reg| registers.scalar(reg));
        (vgprs.collect::<Vec<_>>(), scalars)
    }

    #[test]
    fn it_gives_what_the_general_way_gives() {
        let (random, frame, mut compared) = (&mut SmallRng::seed_from_u64(1), &mut Frame::new(), 0);
        for target in ["gfx600", "gfx803", "gfx906"].map(|name| name.parse::<Target>().unwrap()) {
            let opcodes = Opcode::ALL.iter().filter(|opcode| opcode.is_on(target) && opcode.unit() == Unit::Valu);
            for &opcode in opcodes.flat_map(|opcode| [opcode; 12]) {
                let (inst, mode) = (random_inst(opcode, target, random), Mode { bits: random.random(), target });
                let Some(operation) = inst.validate(target).ok().and_then(|()| VectorOperation::new(&inst, target))
                else {
                    continue;
                };
                let Some(direct) = DirectOperation::new(&inst, &operation, mode) else { continue };
                let mut expected = random_registers(random);
                let (mut registers, exec) = (expected.clone(), expected.exec());
                if direct.try_run(&mut registers, frame, exec) {
                    super::super::run(&inst, &operation, mode, &mut expected, frame);
                    compared += 1;
                }
                assert_eq!(contents(&registers), contents(&expected), "{} in {mode:?}", inst.display(target));
            }
        }
        assert!(compared > 2000, "{compared}");
    }
}
