//! Finds the size of the waves that an object's code is for, which the instructions do not state.

use super::hsa::KernelProperties;
use super::{CodeObject, registers as reg};
use crate::isa::{Inst, Operand, Reg, Traits, decode};
use crate::target::{Capabilities, Target, WaveSize};

impl CodeObject<'_> {
    /// The chip, with the size of the waves of the code at `address`. The programs of a pipeline may differ in that.
    pub fn target_at(&self, address: u64) -> Target {
        let earlier = &self.wave_sizes[..self.wave_sizes.partition_point(|&(start, _)| start <= address)];
        earlier.last().and_then(|&(_, wave)| self.target.with_wave(wave)).unwrap_or(self.target)
    }

    pub(super) fn find_wave_sizes(&mut self) {
        if !self.target.has(Capabilities::WAVE32) {
            return;
        }
        let of_kernels = self.kernels.iter().map(|kernel| {
            (kernel.entry, size(kernel.descriptor.properties.contains(KernelProperties::WAVEFRONT_SIZE32)))
        });
        let of_stages = self.pal_stages.iter().take(MAX_PAL_STAGES).filter_map(|(name, stage)| {
            let function = self.functions.iter().find(|function| function.name == stage.entry_point);
            let address = function.map_or(self.text_address, |function| function.address);
            Some((address, stage.wavefront_size.and_then(WaveSize::of_lanes).or_else(|| self.enabled_size(name))?))
        });
        let of_programs = self.programs.iter().map(|(address, info)| (*address, info.wave_size));
        let own = self.info.iter().map(|info| (self.text_address, info.wave_size));
        let mut sizes: Vec<_> = of_kernels.chain(of_stages).chain(of_programs).chain(own).collect();
        sizes.sort_by_key(|&(address, _)| address);
        let first = sizes.first().map_or_else(|| self.guessed_size(), |&(_, wave)| wave);
        (self.target, self.wave_sizes) = (self.target.with_wave(first).unwrap_or(self.target), sizes);
    }

    /// The size that PAL's registers give the stage with this name, if they have a say.
    fn enabled_size(&self, stage: &str) -> Option<WaveSize> {
        let stages = super::stages::shader_stages_en(self.target);
        let (address, field) = match stage {
            ".ps" => (reg::address_on(self.target, reg::SPI_PS_IN_CONTROL), reg::PS_W32_EN),
            ".vs" => (stages, reg::VS_W32_EN),
            ".gs" => (stages, reg::GS_W32_EN),
            ".hs" => (stages, reg::HS_W32_EN),
            _ => return None,
        };
        Some(size(field.get(self.register(address)?) != 0))
    }

    /// A Mesa object cannot state the size. Only a wave of 64 has a use for all of EXEC, and LLVM's default is 32.
    fn guessed_size(&self) -> WaveSize {
        let (words, mut next) = (self.words(), 0);
        let narrow = self.target.with_wave(WaveSize::Wave32).unwrap_or(self.target);
        let is_wide = |inst: &Inst| {
            let saves_pair = inst.opcode.has(Traits::WRITES_EXEC) && inst.written().any(|reg| reg.dwords() == 2);
            let names_pair = |&operand: &Operand| [Reg::EXEC, Reg::VCC].map(Operand::Reg).contains(&operand);
            saves_pair
                || inst.results.contains(&Operand::EXEC)
                || inst.opcode.has(Traits::WRITES_SCC) && inst.operands.iter().any(names_pair)
        };
        while let Ok((inst, length)) = decode(&words[next..], narrow) {
            if is_wide(&inst) {
                return WaveSize::Wave64;
            }
            next += length;
        }
        WaveSize::Wave32
    }
}

/// As many as the hardware has, which keeps the search for their functions linear.
const MAX_PAL_STAGES: usize = 7;

fn size(is_narrow: bool) -> WaveSize {
    if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 }
}
