//! A stage's program as its registers start it: the code that they point to, its resources and its user SGPRs.

use crate::alu::Mode;
use crate::descriptor::field;
use crate::fault::{Cause, LaunchError};
use crate::memory::{CodeInfo, Memory, Usage, address_in, pointer_to};
use crate::origin::{Caution, Origin};
use crate::registers::program::{ProgramRegisters, user_sgpr_msb};
use crate::registers::{self as reg, Registers};
use gcnc_machine::info::{HardwareStage, MAX_USER_SGPRS};
use gcnc_machine::isa::{Reg, decode};
use gcnc_machine::target::{Capabilities, Generation, Target, WaveSize};
use std::rc::Rc;

/// The registers that say what each wave of a stage gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProgramResources {
    /// PGM_RSRC1.
    pub rsrc1: u32,
    /// PGM_RSRC2.
    pub rsrc2: u32,
    /// TMPRING_SIZE.
    pub tmpring_size: u32,
}

impl ProgramResources {
    /// Those of `stage`, from the value at each address.
    pub(crate) fn read(stage: HardwareStage, target: Target, value: impl Fn(u32) -> u32) -> Self {
        let ProgramRegisters { rsrc1, rsrc2, tmpring_size, .. } = ProgramRegisters::of(stage, target);
        Self { rsrc1: value(rsrc1), rsrc2: value(rsrc2), tmpring_size: value(tmpring_size) }
    }

    pub(crate) fn vgprs(self, target: Target) -> usize {
        ((reg::VGPRS.get(self.rsrc1) + 1) * target.vgpr_count_unit()).min(target.limits.addressable_vgprs) as usize
    }

    /// VCC and its neighbours are among them.
    pub(crate) fn sgprs(self, target: Target) -> usize {
        let is_fixed = target.has(Capabilities::FIXED_SGPRS);
        if is_fixed { target.limits.sgpr_granule as usize } else { (reg::SGPRS.get(self.rsrc1) as usize + 1) * 8 }
    }

    /// How many user SGPRs are loaded, if the stage has so many.
    pub(crate) fn user_sgprs(self, stage: HardwareStage, target: Target) -> Result<u32, LaunchError> {
        let available = ProgramRegisters::of(stage, target).user_data_count;
        let high_bit = if available > MAX_USER_SGPRS.into() { user_sgpr_msb(target).get(self.rsrc2) } else { 0 };
        let asked = reg::USER_SGPR.get(self.rsrc2) + high_bit * (reg::USER_SGPR.max() + 1);
        if asked > available { Err(LaunchError::TooManyUserSgprs { asked, available }) } else { Ok(asked) }
    }

    /// The scratch of one wave.
    pub(crate) fn scratch_bytes(self, target: Target) -> usize {
        let granules = reg::SCRATCH_EN.get(self.rsrc2) * scratch_size_field(target).get(self.tmpring_size);
        granules as usize * target.limits.scratch_granule as usize
    }
}

/// WAVESIZE in TMPRING_SIZE, which later chips widen.
pub(crate) fn scratch_size_field(target: Target) -> reg::RegisterField {
    match target.generation {
        Generation::Gfx12 => reg::RegisterField::new("WAVESIZE", 29, 12),
        Generation::Gfx11 | Generation::Gfx11_5 => reg::RegisterField::new("WAVESIZE", 26, 12),
        _ => reg::WAVESIZE,
    }
}

fn shared_vgprs(stage: HardwareStage, resources: ProgramResources, registers: &Registers, target: Target) -> usize {
    const COMPUTE_PGM_RSRC3: u32 = 0xB8A0;
    const GRANULE: usize = 8;
    let is_gfx10 = matches!(target.generation, Generation::Gfx10 | Generation::Gfx10_3);
    let granules = match stage {
        _ if !is_gfx10 || target.wave() != WaveSize::Wave64 => 0,
        HardwareStage::Cs => field(registers.get(COMPUTE_PGM_RSRC3), 0, 4),
        _ => field(resources.rsrc2, 28, 4),
    };
    granules as usize * GRANULE
}

/// A program that is ready to start waves.
pub(crate) struct Shader {
    /// The chip, with the size of this stage's waves.
    pub target: Target,
    pub stage: HardwareStage,
    pub resources: ProgramResources,
    /// The mode that its waves start in.
    pub initial_mode: Mode,
    /// A value for each SGPR up to the last user SGPR; `None` leaves one unwritten.
    pub user_sgprs: Vec<Option<u32>>,
    pub info: Rc<CodeInfo>,
    /// Whether its memory accesses may be replayed.
    pub xnack: bool,
    /// WGP_MODE: whether the waves of a group spread over two compute units.
    pub is_wgp_mode: bool,
    /// How many VGPRs follow the others that the two halves of a wave of 64 share, on gfx10.
    pub shared_vgprs: usize,
    /// Where the first word lies in memory, and where in a listing.
    start: u64,
    listed_start: usize,
    pub words: Vec<u32>,
    /// The index of the first word to run.
    pub entry: usize,
}

impl Shader {
    pub fn decode(
        stage: HardwareStage,
        registers: &Registers,
        memory: &Memory,
        target: Target,
    ) -> Result<Self, LaunchError> {
        let resources = ProgramResources::read(stage, target, |address| registers.get(address));
        let addresses = ProgramRegisters::of(stage, target);
        let mut user_sgprs: Vec<_> = addresses
            .table_pointer
            .iter()
            .flat_map(|&low| [low, low + 4].map(|half| registers.written(half)))
            .collect();
        user_sgprs.resize(stage.first_user_sgpr().into(), None);
        let user_data = |number| registers.written(addresses.user_data + 4 * number);
        user_sgprs.extend((0..resources.user_sgprs(stage, target)?).map(user_data));

        let entry = registers.base(addresses.code);
        let (region, usage) = memory.mapping_at(entry).ok_or(LaunchError::UnmappedProgram(entry))?;
        let info = if let Usage::Code(info) = usage { Rc::clone(info) } else { Rc::default() };
        let (start, code) = match &info.text {
            Some(text) => {
                let start = region.saturating_add(text.bytes.start);
                (start, memory.bytes(start, text.bytes.end.saturating_sub(text.bytes.start) as usize))
            }
            None => (entry, memory.bytes_from(entry)),
        };
        let code = code.filter(|_| entry >= start).ok_or(LaunchError::UnmappedProgram(entry))?;
        let words: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        Ok(Self {
            target,
            stage,
            resources,
            initial_mode: Mode::new(resources.rsrc1, target),
            user_sgprs,
            xnack: info.xnack || target.has(Capabilities::XNACK_ON),
            is_wgp_mode: target.has(Capabilities::WGP)
                && stage == HardwareStage::Cs
                && reg::WGP_MODE.get(resources.rsrc1) != 0,
            shared_vgprs: shared_vgprs(stage, resources, registers, target),
            start,
            listed_start: info.text.as_ref().map_or(0, |text| text.listed_address as usize),
            entry: ((entry - start) / 4) as usize,
            words,
            info,
        })
    }

    /// Whether it is an error for this code to do what `caution` describes.
    #[inline]
    pub fn avoids(&self, _caution: Caution) -> bool {
        self.info.origin.is_cautious()
    }

    #[inline]
    pub fn is_rdna(&self) -> bool {
        self.target.generation >= Generation::Gfx10
    }

    pub fn is_outdated(&self) -> bool {
        self.info.origin == Origin::FirstRelease
    }

    /// Scratch gets a quarter of the device's memory, since each of its bytes is tracked by two more.
    pub fn check_scratch_fits(&self, waves: usize, memory: &Memory) -> Result<(), LaunchError> {
        let asked = waves as u64 * self.resources.scratch_bytes(self.target) as u64;
        let available = memory.capacity() as u64 / 4;
        if asked > available { Err(LaunchError::TooMuchScratch { asked, available }) } else { Ok(()) }
    }

    /// How many lanes its waves have.
    #[inline]
    pub fn lanes(&self) -> usize {
        self.target.wave().lanes() as usize
    }

    /// How many VGPRs it declares.
    pub fn vgprs(&self) -> usize {
        self.resources.vgprs(self.target)
    }

    /// Whether `reg` is among the [shared VGPRs](Self::shared_vgprs).
    pub fn is_shared(&self, reg: Reg) -> bool {
        reg.is_vector() && usize::from(reg.number()) >= self.vgprs()
    }

    /// How many SGPRs it declares.
    pub fn sgprs(&self) -> usize {
        self.resources.sgprs(self.target)
    }

    /// The LDS of a work group.
    pub fn lds_bytes(&self) -> u32 {
        reg::LDS_SIZE.get(self.resources.rsrc2) * self.target.limits.lds_granule
    }

    /// Fails unless these VGPRs are among those declared.
    pub fn check_declares(&self, vgprs: Reg) -> Result<(), Cause> {
        let (needed, declared) =
            (usize::from(vgprs.number()) + usize::from(vgprs.dwords()), self.vgprs() + self.shared_vgprs);
        if needed > declared { Err(Cause::UndeclaredRegister { file: "VGPRs", needed, declared }) } else { Ok(()) }
    }

    /// Where word `index` lies within the object, as a disassembler counts.
    pub fn listed_address(&self, index: usize) -> usize {
        self.listed_start.wrapping_add(index.wrapping_mul(4))
    }

    /// The PC of word `index`.
    pub fn pc(&self, index: usize) -> u64 {
        pointer_to(self.start + 4 * index as u64)
    }

    /// The opposite of [`pc`](Self::pc).
    pub fn index_at(&self, pc: u64) -> Option<usize> {
        let index = (address_in(pc).checked_sub(self.start)? / 4) as usize;
        (index < self.words.len() && pc.is_multiple_of(4)).then_some(index)
    }

    pub fn disassemble(&self, index: usize) -> String {
        let words = self.words.get(index..).unwrap_or_default();
        decode(words, self.target).map_or("?".to_owned(), |(inst, _)| inst.display(self.target).to_string())
    }

    pub fn source_line(&self, index: usize) -> Option<String> {
        self.info.text.as_ref()?.lines.at(self.listed_address(index) as u64).map(|line| line.to_string())
    }
}
