//! Random valid instructions of any opcode, with every kind of operand and modifier that it takes.

use gcnc_machine::isa::{
    Accepts, Class, Detail, Dim, Dpp, Dpp8, DppControl, DualHalf, ExportTarget, Flags, Format, Inline, Inst, Modifiers,
    Omod, Opcode, Operand, Reg, Sdwa, Select, Special, Traits, Unit, Unused, WaitCounts,
};
use gcnc_machine::target::{Capabilities, Target, WaveSize};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

/// `count` instructions for each opcode that `target` has.
pub fn samples(target: Target, count: usize) -> Vec<Inst> {
    let mut sampler = Sampler {
        rng: SmallRng::seed_from_u64(u64::from(target.elf_machine) * u64::from(target.wave().lanes())),
        target,
    };
    let mut found = Vec::new();
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_on(target)) {
        let count = match opcode {
            Opcode::v_dual if target.wave() == WaveSize::Wave64 => continue,
            Opcode::v_dual => 20 * count,
            _ => count,
        };
        let before = found.len();
        let attempts = (0..2000 * count).map(|_| sampler.inst(opcode));
        found.extend(attempts.filter(|inst| inst.validate(target).is_ok() && llvm_can_spell(inst, target)).take(count));
        assert_eq!(found.len() - before, count, "{target} has too few valid forms of {}", opcode.name());
    }
    found
}

/// The hardware takes some forms that LLVM's assembler does not.
fn llvm_can_spell(inst: &Inst, target: Target) -> bool {
    let (opcode, signs) = (inst.opcode, inst.modifiers.neg | inst.modifiers.abs);
    opcode.operands().iter().zip(inst.operands).enumerate().all(|(index, (&class, operand))| {
        let is_half = opcode.op_sel_bits(target) >> index & 1 != 0 && class == Class::B32;
        match operand {
            _ if operand.is_vgpr() => true,
            Operand::Literal(_) if is_half || class == Class::F64 && signs >> index & 1 != 0 => false,
            _ if opcode == Opcode::v_cndmask_b16 => inst.op_sel().0 >> index & 1 == 0,
            Operand::Inline(inline) if opcode == Opcode::v_pk_fmac_f16 => inline.as_int().is_some(),
            _ => !(index == 1 && opcode.has(Traits::MIX) && inst.modifiers.is_dpp()),
        }
    })
}

struct Sampler {
    rng: SmallRng,
    target: Target,
}

impl Sampler {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn below(&mut self, end: u8) -> u8 {
        self.rng.random_range(0..end)
    }

    fn rarely_below(&mut self, end: u8) -> u8 {
        if self.below(3) == 0 { self.below(end) } else { 0 }
    }

    fn inst(&mut self, opcode: Opcode) -> Inst {
        if opcode == Opcode::v_dual {
            return self.pair().unwrap_or(Inst::new(opcode, &[], &[]));
        }
        let mut inst = Inst::new(opcode, &[], &[]).with(self.modifiers(opcode));
        if opcode.unit() == Unit::Valu && !matches!(inst.modifiers.detail, Detail::Sdwa(_) | Detail::Attribute { .. }) {
            self.select_halves(&mut inst);
        }
        for index in 0..opcode.results().len() {
            let bank = if opcode.has_vector_result(index) { Accepts::VGPR } else { Accepts::SGPR };
            inst.results[index] = self.operand(bank, opcode.results()[index], inst.result_dwords(index, self.target));
        }
        // Backwards, since the width of a global address depends on the operand after it.
        for (index, &class) in opcode.operands().iter().enumerate().rev() {
            let is_image_address =
                opcode.format(self.target) == Format::Mimg && index == 1 && inst.modifiers.dim().is_none();
            let dwords = inst.operand_dwords(index, self.target) + if is_image_address { self.below(3) } else { 0 };
            inst.operands[index] = match inst.results[0].reg() {
                Some(result) if opcode.tied_operand() == Some(index) => Reg::new(result.index(), dwords).into(),
                _ => self.operand(opcode.accepts(index, self.target), class, dwords),
            };
        }
        if matches!(opcode, Opcode::v_swap_b32 | Opcode::v_swap_b16) {
            inst.results[1] = inst.operands[0];
        }
        if opcode.format(self.target) == Format::Scratch && self.below(3) == 0 {
            inst.operands[0] = Operand::Off;
        }
        if inst.modifiers.dim().is_some() && self.below(2) == 0 {
            let (dwords, singles, rest) = (inst.address_dwords(), self.below(12), self.below(200));
            let parts: Vec<_> =
                (0..dwords).map(|at| Reg::vgprs(if at < singles { self.below(255) } else { rest + at }, 1)).collect();
            inst.set_address(&parts);
        }
        inst
    }

    fn pair(&mut self) -> Option<Inst> {
        let opcodes: Vec<_> = Opcode::ALL.iter().copied().filter(|it| it.can_pair() && it.is_on(self.target)).collect();
        let [x, y] = [(); 2].map(|()| {
            let opcode = self.pick(&opcodes);
            Some(self.inst(opcode).with(Modifiers::NONE)).filter(|half| half.validate(self.target).is_ok())
        });
        DualHalf::of(&x?)?.join(&DualHalf::of(&y?)?, self.target)
    }

    fn select_halves(&mut self, inst: &mut Inst) {
        let sources = (1 << inst.opcode.operands().len().min(3)) - 1;
        if self.below(3) != 0 {
            return;
        }
        if inst.opcode.format(self.target) == Format::Vop3p {
            inst.set_op_sel(self.below(8) & sources, self.below(8) | 7 & !sources);
        } else {
            inst.set_op_sel(self.below(16) & (sources | 8) & inst.opcode.op_sel_bits(self.target), 0);
        }
    }

    fn operand(&mut self, accepts: Accepts, class: Class, dwords: u8) -> Operand {
        if dwords == 0 {
            return Operand::Off;
        }
        let kinds: Vec<_> = accepts.iter().collect();
        let kind =
            if accepts.contains(Accepts::VGPR) && self.below(2) == 0 { Accepts::VGPR } else { self.pick(&kinds) };
        match kind {
            Accepts::VGPR => Operand::vgprs(self.rng.random_range(0..=255 - (dwords - 1)), dwords),
            Accepts::SGPR if class == Class::Mask && self.below(2) == 0 => self.target.wave().vcc().into(),
            Accepts::SGPR if dwords <= 2 && self.below(6) == 0 => {
                let named = self.pick(&[Reg::VCC, Reg::EXEC, Reg::M0, Reg::FLAT_SCRATCH, Reg::ttmp(8)]);
                named.part(self.below(3 - dwords), dwords).into()
            }
            Accepts::SGPR => Operand::sgprs(self.below(102) / dwords.min(4) * dwords.min(4), dwords),
            Accepts::INLINE => self.inline(class),
            Accepts::LITERAL => Operand::literal(match class {
                Class::B16 | Class::F16 => self.rng.random_range(0x100..0x3000),
                _ => self.rng.random_range(0x1_0000..0x3000_0000),
            }),
            _ => Operand::Off,
        }
    }

    fn inline(&mut self, class: Class) -> Operand {
        if self.below(8) == 0 && class == Class::B32 {
            return Operand::Special(self.pick(&[
                Special::Scc,
                Special::Vccz,
                Special::Execz,
                Special::SharedBase,
                Special::Null,
            ]));
        }
        let float = self.pick(&[0.5f32, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94]);
        let float = Inline::new(float.to_bits().into(), Class::F32, self.target).filter(|inline| {
            Inline::new(inline.bits(class), class, self.target) == Some(*inline) && self.below(2) == 0
        });
        Operand::Inline(float.or(Inline::int(self.rng.random_range(-16..=64))).unwrap())
    }

    fn flags(&mut self, choices: Flags) -> Flags {
        choices.iter().filter(|_| self.below(4) == 0).collect()
    }

    /// Flags that only RDNA has.
    fn later(&self, flags: Flags) -> Flags {
        if self.target.has(Capabilities::WAVE32) { flags } else { Flags::empty() }
    }

    fn modifiers(&mut self, opcode: Opcode) -> Modifiers {
        let (format, caching) =
            (opcode.format(self.target), Flags::GLC | Flags::SLC | self.later(Flags::DLC | Flags::SCOPE_SYS));
        let buffer = caching | Flags::OFFEN | Flags::IDXEN | Flags::ADDR64;
        let (flags, detail) = match format {
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => return self.alu(opcode),
            Format::Smem => (caching | Flags::ZERO_OFFSET, Detail::None),
            Format::Vinterp => {
                return Modifiers {
                    neg: self.below(8),
                    immediate: self.below(8).into(),
                    flags: self.flags(Flags::CLAMP),
                    ..Modifiers::NONE
                };
            }
            Format::Ldsdir if opcode == Opcode::lds_direct_load => (Flags::empty(), Detail::None),
            Format::Vintrp | Format::Ldsdir => {
                (Flags::empty(), Detail::Attribute { attribute: self.below(32), channel: self.below(4) })
            }
            Format::Ds if opcode.has(Traits::PAIR) => {
                (Flags::GDS, Detail::OffsetPair(self.rng.random(), self.rng.random()))
            }
            Format::Ds => (Flags::GDS, Detail::None),
            Format::Mubuf => (buffer | Flags::TFE | Flags::LDS, Detail::None),
            Format::Mtbuf => (buffer, Detail::Format { data: self.below(16), number: self.below(8) }),
            Format::Mimg => {
                let flags = caching | Flags::UNORM | Flags::DA | Flags::R128 | Flags::TFE | Flags::LWE | Flags::D16;
                match self.target.has(Capabilities::IMAGE_DIM) {
                    true => (
                        flags ^ Flags::DA | Flags::A16,
                        Detail::Image { dmask: self.below(16), dim: self.pick(&Dim::ALL) },
                    ),
                    false => (flags, Detail::Dmask(self.below(16))),
                }
            }
            Format::Flat | Format::Global | Format::Scratch => (caching, Detail::None),
            Format::Exp => {
                let detail = Detail::Export { target: ExportTarget(self.below(64)), enable: self.below(16) };
                (Flags::DONE | Flags::COMPR | Flags::VM | Flags::ROW_EN, detail)
            }
            _ => (Flags::empty(), Detail::None),
        };
        Modifiers { flags: self.flags(flags), immediate: self.immediate(opcode), detail, ..Modifiers::NONE }
    }

    fn immediate(&mut self, opcode: Opcode) -> i32 {
        let range = opcode.immediate_range(self.target);
        let value = if self.below(4) == 0 { 0 } else { self.rng.random_range(range) };
        match opcode.format(self.target) {
            _ if opcode == Opcode::s_waitcnt => {
                WaitCounts::from_immediate(value, self.target).modifiers(self.target).immediate
            }
            _ if opcode == Opcode::s_delay_alu => {
                i32::from(self.below(12)) | i32::from(self.below(6)) << 4 | i32::from(self.below(12)) << 7
            }
            _ if opcode == Opcode::s_waitcnt_depctr => (value as i16 & !0x60).into(),
            // LLVM's names for a swizzle lose the bits that have no effect.
            _ if opcode == Opcode::ds_swizzle_b32 && value < 0x8000 => {
                let and = value & 31;
                value & !(and << 5 | (31 - and) << 10)
            }
            _ if opcode == Opcode::ds_swizzle_b32 => value & 0x80FF,
            _ if opcode == Opcode::s_set_gpr_idx_mode => value & 15,
            _ if matches!(opcode, Opcode::s_sendmsg | Opcode::s_sendmsghalt) => {
                self.pick(&[1, 2, 3, 4, 5, 6, 7, 9, 0x12, 0x22, 0x132, 0x233])
            }
            Format::Sopk | Format::Sopp => (value as i16).into(),
            Format::Smem => value & !3,
            _ => value,
        }
    }

    fn alu(&mut self, opcode: Opcode) -> Modifiers {
        let is_long = matches!(opcode.format(self.target), Format::Vop3 | Format::Vop3p);
        let (flags, detail) = match self.below(4) {
            0 => return Modifiers::NONE,
            1 if self.target.has(Capabilities::DPP) => {
                let flags =
                    self.flags(self.later(Flags::FI) | if is_long { Flags::empty() } else { self.later(Flags::VOP3) });
                match self.below(3) {
                    0 => (flags, Detail::Dpp8(Dpp8::from_bits(self.rng.random()))),
                    _ => (flags | self.flags(Flags::BOUND_CTRL), Detail::Dpp(self.dpp())),
                }
            }
            _ if opcode.has(Traits::PERMUTES) => (self.flags(Flags::FI | Flags::BOUND_CTRL), Detail::None),
            2 if self.target.has(Capabilities::SDWA) && !is_long => {
                (self.flags(Flags::SEXT0 | Flags::SEXT1), Detail::Sdwa(self.sdwa(opcode)))
            }
            _ => (if is_long { Flags::empty() } else { Flags::VOP3 }, Detail::None),
        };
        let omod = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2][usize::from(self.rarely_below(4))];
        let (neg, abs) = (self.rarely_below(8), self.rarely_below(8));
        Modifiers { flags: flags | self.flags(Flags::CLAMP), immediate: 0, neg, abs, omod, detail }
    }

    fn dpp(&mut self) -> Dpp {
        use DppControl::*;
        let (lanes, count) = (self.rng.random(), self.below(16));
        let shifts = [QuadPerm(lanes), RowShl(count), RowShr(count), RowRor(count), WaveShl, WaveRol, WaveShr, WaveRor];
        let control = self.pick(
            &[&shifts[..], &[RowMirror, RowHalfMirror, RowBcast15, RowBcast31, RowShare(count), RowXmask(count)]]
                .concat(),
        );
        Dpp { control, row_mask: self.below(16), bank_mask: self.below(16) }
    }

    fn sdwa(&mut self, opcode: Opcode) -> Sdwa {
        use Select::*;
        let [result, first, second] = [(); 3].map(|()| self.pick(&[Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword]));
        let unused = self.pick(&[Unused::Pad, Unused::Sext, Unused::Preserve]);
        match opcode.format(self.target) {
            Format::Vopc => Sdwa { sources: [first, second], ..Sdwa::default() },
            Format::Vop1 => Sdwa { result, unused, sources: [first, Dword] },
            _ => Sdwa { result, unused, sources: [first, second] },
        }
    }
}
