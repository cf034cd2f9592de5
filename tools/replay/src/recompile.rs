//! Puts gcnc's code in ACO's place. The descriptor sets, the rings and the fixed-function state stay RADV's.
//!
//! The shaders are compiled through gcnc's public interface alone, for one pipeline layout that all launches share.

use crate::format::{Command, Launch};
use gcnc::{
    Compiler, DescriptorPlace, ExportFormat, Layout, Options, Shader, Source, Stage, Target, UserData, UserSgprs,
    WaveSize,
};
use gcnc_machine::target::{Capabilities, Generation};
use gcnc_sim::descriptor::BufferDescriptor;
use gcnc_sim::driver::SCRATCH_BASE;
use gcnc_sim::memory::pointer_to;
use gcnc_sim::{Device, JobError, PipelineState, Registers, Work};

/// The sets whose addresses lie in registers, and all that there may be.
const SETS_IN_REGISTERS: u8 = 4;
const MAX_SETS: u8 = 32;

/// RADV's combined image and sampler has the image, FMASK, a gap and the sampler.
const COMBINED_BYTES: u32 = 96;
const COMBINED_SAMPLER_OFFSET: u32 = 80;

/// The bit that asks for waves of 32 in a dispatch's initiator, and in SPI_PS_IN_CONTROL.
const W32_EN: u32 = 1 << 15;
/// Those for HS, GS and VS in VGT_SHADER_STAGES_EN.
const STAGES_W32_EN: u32 = 0b111 << 21;

/// The addresses of the registers that are read here.
struct Addresses {
    spi_ps_in_control: u32,
    vgt_shader_stages_en: u32,
    spi_shader_col_format: u32,
    cb_shader_mask: u32,
}

impl Addresses {
    fn of(target: Target) -> Self {
        let [spi_ps_in_control, vgt_shader_stages_en, spi_shader_col_format, cb_shader_mask] = match target.generation {
            Generation::Gfx12 => [0x28640, 0x28A98, 0x28654, 0x28854],
            _ => [0x286D8, 0x28B54, 0x28714, 0x2823C],
        };
        Self { spi_ps_in_control, vgt_shader_stages_en, spi_shader_col_format, cb_shader_mask }
    }
}

fn layout(target: Target) -> Layout {
    use UserData::*;
    let shared = [(2, UserTable), (3, PushConstants), (8, ViewIndex), (13, PushConstant(0)), (14, PushConstant(4))];
    let vertex = [(0, RingTable), (4, VertexBuffers), (5, BaseVertex), (6, BaseInstance), (7, DrawIndex)];
    let fragment = [(4, SamplePositions), (5, SampleShading)];
    let compute = [(0, ScratchWords), (4, GroupCount(0)), (5, GroupCount(1)), (6, GroupCount(2))];
    let sets = |range: std::ops::Range<u8>, first: u8| range.map(move |set| (first + set, DescriptorSet(set.into())));
    let place = |(first, content)| UserSgprs::new(first, content);
    let mut layout = Layout::default();
    layout.address_high = Some(if target.has(Capabilities::HIGH_ADDRESSES) { 0xFFFF_8000 } else { 0 });
    let fixed = [&shared[..], &vertex, &fragment, &compute].concat();
    layout.user_sgprs.extend(fixed.into_iter().chain(sets(0..SETS_IN_REGISTERS, 9)).map(place));
    let in_table = [(0, FeedbackCounters), (2, FeedbackBuffers)];
    layout.user_table.extend(in_table.into_iter().chain(sets(SETS_IN_REGISTERS..MAX_SETS, 0)).map(place));
    layout
}

/// The format in which RADV's state takes the colour at each location. Its exports go to the buffers that have a mask.
fn color_formats(registers: &Registers, addresses: &Addresses) -> [ExportFormat; 8] {
    use ExportFormat::*;
    let (mask, formats) = (registers.get(addresses.cb_shader_mask), registers.get(addresses.spi_shader_col_format));
    let mut exports = (0..8).map(|export| formats >> (4 * export) & 0xF);
    let format = |number: u32| {
        [Zero, R32, Gr32, Ar32, Fp16, Unorm16, Snorm16, Uint16, Sint16, Abgr32].get(number as usize).copied()
    };
    std::array::from_fn(|location| {
        (mask >> (4 * location) & 0xF != 0).then(|| format(exports.next()?)).flatten().unwrap_or(Zero)
    })
}

fn options(state: PipelineState, launch: &Launch, registers: &Registers, target: Target) -> Options {
    let (mut options, addresses) = (Options::new(target), Addresses::of(target));
    let narrow_bits = match (launch.command, state.stage) {
        (Command::DispatchDirect { initiator, .. }, _) => initiator.0 & W32_EN,
        (_, Stage::Fragment) => registers.get(addresses.spi_ps_in_control) & W32_EN,
        _ => registers.get(addresses.vgt_shader_stages_en) & STAGES_W32_EN,
    };
    let is_narrow = narrow_bits != 0 && target.has(Capabilities::WAVE32);
    options.wave_size = Some(if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 });
    options.layout = layout(target);
    options.descriptor_layout.extend(launch.bindings.iter().map(|it| {
        let mut place = DescriptorPlace::new(it.set, it.binding, it.offset, it.stride);
        place.sampler_offset = (it.stride == COMBINED_BYTES).then_some(COMBINED_SAMPLER_OFFSET);
        place
    }));
    options.color_formats = color_formats(registers, &addresses);
    options.specialization.extend(state.constants.iter().map(|&(id, bits)| (id, bits.into())));
    (options.stage, options.entry, options.vertex_attributes) = (Some(state.stage), state.entry, state.attributes);
    (options.topology, options.patch_control_points) = (state.topology, state.patch_control_points);
    (options.robust_buffer_access, options.multiview) = (state.robust_access, state.multiview);
    options
}

/// A register's address, and its value.
type RegisterValue = (u32, u32);

/// The programs for some `work`, and the registers that they decide.
fn compile(
    work: Work<'_>,
    launch: &Launch,
    registers: &Registers,
    target: Target,
) -> Result<(Vec<Shader>, Vec<RegisterValue>), JobError> {
    let (sources, states): (Vec<_>, Vec<_>) = work.shaders()?.into_iter().unzip();
    let options: Vec<_> = states.into_iter().map(|state| options(state, launch, registers, target)).collect();
    let stages: Vec<_> = sources.iter().map(Source::from).zip(&options).collect();
    let compiled = match stages[..] {
        [(source, options)] if options.stage == Some(Stage::Compute) => {
            gcnc::compile(source, options).map(|shader| (shader.register_list(), vec![shader]))
        }
        _ => Compiler::new().compile_pipeline(&stages).map(|pipeline| (pipeline.registers(), pipeline.into_shaders())),
    };
    compiled.map(|(list, shaders)| (shaders, list)).map_err(|error| JobError::Compile(error.to_string()))
}

/// Replaces the programs in the `registers` of launch number `view` of some `work`. `ring_table` is RADV's, if it has one.
pub(crate) fn replace_programs(
    work: Work<'_>,
    (view, launch): (usize, &Launch),
    ring_table: &[u8],
    registers: &mut Registers,
    device: &mut Device<'_>,
) -> Result<(), JobError> {
    let target = device.target;
    let (shaders, list) = compile(work, launch, registers, target)?;
    registers.extend(list);
    // RADV keeps each attachment at its location, and leaves gaps in the mask.
    if let Some(pixel) = shaders.iter().find_map(|shader| shader.info().pixel.as_ref()) {
        let at_location = |(export, color): (u32, &gcnc::ColorExport)| {
            (pixel.cb_shader_mask >> (4 * export) & 0xF) << (4 * (color.location + color.index))
        };
        registers.set(Addresses::of(target).cb_shader_mask, (0..).zip(&pixel.colors).map(at_location).sum());
    }
    // RADV has scratch only where ACO needed some, so its table is copied, with a ring that is sure to be there.
    let [low, high, ..] = BufferDescriptor::scratch(target, SCRATCH_BASE).0;
    let table = [&low.to_le_bytes(), &high.to_le_bytes(), ring_table.get(8..).unwrap_or_default()].concat();
    let table = pointer_to(device.memory.map(table)?);
    let given = |content| match content {
        UserData::RingTable => Some(vec![table as u32, (table >> 32) as u32]),
        UserData::DescriptorSet(set) => {
            launch.bindings.iter().find(|it| it.set == set).map(|it| vec![it.address.0 as u32])
        }
        _ => None,
    };
    work.bind(&Vec::from_iter(shaders.iter().map(Shader::object)), view, &given, registers, device)
}
