//! Packs quads into pixel waves, runs those, and takes their exports to the attachments.

use super::attachments::Place;
use super::merger::{test_depth, write_color};
use super::pipeline::{Location, RasterState};
use super::raster::{CENTER, Fragment, Plane, Quad, SUBPIXELS, sample_offset};
use crate::device::Device;
use crate::execute::DecodedShader;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::format::{NumberFormat, Texel};
use crate::memory::Memory;
use crate::registers::draw::PRE_SHADER_DEPTH_COVERAGE_ENABLE;
use crate::registers::program::LOAD_PROVOKING_VTX;
use crate::state::PixelState;
use crate::trace::Trace;
use crate::wave::{Attribute, DUAL_SOURCE_TARGETS, Exports, Interface, Wave, first_lanes, lanes};
use gcnc_machine::info::{DbShaderControl, ExportFormat, HardwareStage, PsInputs, Stage};
use gcnc_machine::isa::ExportTarget;
use gcnc_machine::target::{Capabilities, Generation};
use std::rc::Rc;

/// Where PRIM_MASK says that a wave's attributes lie in LDS.
const ATTRIBUTE_ADDRESS: u32 = 0x200;

/// What all the pixels of a primitive share.
pub(super) struct Primitive {
    pub attributes: Vec<Attribute>,
    pub layer: u32,
}

/// Four lanes of a wave: one invocation of each pixel of a quad.
struct Invocations {
    quad: Quad,
    /// Which of a pixel's invocations they are.
    number: u32,
    /// The samples that each shades.
    shaded: [u16; 4],
    plane: Rc<Plane>,
    primitive: Rc<Primitive>,
}

impl Invocations {
    fn place(&self, index: usize) -> Place {
        Place { pixel: self.quad.pixel(index), layer: self.primitive.layer }
    }

    fn depth_at(&self, state: &RasterState, index: usize, sample: usize) -> f32 {
        self.plane.fragment(self.quad.pixel(index), sample_offset(&state.pixel_state.multisampling, sample)).depth
    }

    /// Where a location lies within a pixel. A centroid lies at the centre if all samples are covered, or none.
    fn offset(&self, state: &RasterState, index: usize, location: Location) -> [i64; 2] {
        let (multisampling, covered) = (&state.pixel_state.multisampling, self.quad.covered[index]);
        let sample = match location {
            Location::Sample => Some(self.number as usize),
            Location::Centroid if covered != multisampling.all_samples() => {
                let by_priority =
                    multisampling.centroid_order.map(usize::from).into_iter().chain(lanes(covered.into()));
                by_priority.into_iter().find(|sample| covered >> sample & 1 != 0)
            }
            _ => None,
        };
        sample.map_or(CENTER, |sample| sample_offset(multisampling, sample))
    }

    /// The VGPRs of an input, for one pixel.
    fn input(&self, state: &RasterState, input: PsInputs, index: usize) -> [u32; 3] {
        let pixel @ [x, y] = self.quad.pixel(index);
        let at = |location| self.plane.fragment(pixel, self.offset(state, index, location));
        let position = |axis: usize| {
            pixel[axis] as f32 + self.offset(state, index, state.position_location)[axis] as f32 / SUBPIXELS as f32
        };
        let pair = |[i, j]: [f32; 2]| [i, j, 0.0];
        let values = match input {
            PsInputs::PERSP_SAMPLE => pair(at(Location::Sample).perspective),
            PsInputs::PERSP_CENTER => pair(at(Location::Center).perspective),
            PsInputs::PERSP_CENTROID => pair(at(Location::Centroid).perspective),
            PsInputs::PERSP_PULL_MODEL => {
                let Fragment { perspective: [i, j], w, .. } = at(Location::Center);
                [i / w, j / w, 1.0 / w]
            }
            PsInputs::LINEAR_SAMPLE => pair(at(Location::Sample).linear),
            PsInputs::LINEAR_CENTER => pair(at(Location::Center).linear),
            PsInputs::LINEAR_CENTROID => pair(at(Location::Centroid).linear),
            PsInputs::POS_X_FLOAT => [position(0); 3],
            PsInputs::POS_Y_FLOAT => [position(1); 3],
            PsInputs::POS_Z_FLOAT => [at(state.position_location).depth; 3],
            PsInputs::POS_W_FLOAT => [at(state.position_location).w; 3],
            PsInputs::FRONT_FACE => [if self.plane.is_front_facing { 1.0 } else { -1.0 }; 3],
            PsInputs::ANCILLARY => return [self.primitive.layer << 16 | self.number << 8; 3],
            // It is the whole pixel's, whichever samples the invocation shades.
            PsInputs::SAMPLE_COVERAGE => return [self.quad.covered[index].into(); 3],
            PsInputs::POS_FIXED_PT => return [x | y << 16; 3],
            _ => [0.0; 3],
        };
        values.map(f32::to_bits)
    }
}

pub(super) struct PixelStage<'a> {
    state: &'a RasterState,
    /// Whether depth is tested before the shader runs.
    tests_early: bool,
    program: Option<(DecodedShader<'a>, Wave)>,
    waves_run: u64,
    /// The next wave's quads.
    quads: Vec<Invocations>,
}

impl<'a> PixelStage<'a> {
    pub fn new(state: &'a RasterState) -> Self {
        let control = state.pixel_state.db_shader_control;
        let needs_shader = DbShaderControl::Z_EXPORT | DbShaderControl::KILL_ENABLE | DbShaderControl::MASK_EXPORT;
        let tests_early = state.pixel.is_none()
            || control.contains(DbShaderControl::DEPTH_BEFORE_SHADER)
            || control.contains(DbShaderControl::EARLY_Z_THEN_LATE_Z) && !control.intersects(needs_shader);
        let program = state.pixel.as_ref().map(|shader| (DecodedShader::new(shader), Wave::new(shader)));
        Self { state, tests_early, program, waves_run: 0, quads: Vec::new() }
    }

    pub fn add(
        &mut self,
        device: &mut Device<'_>,
        mut quad: Quad,
        plane: &Rc<Plane>,
        primitive: &Rc<Primitive>,
    ) -> Result<(), DeviceError> {
        let (PixelState { multisampling, db_shader_control, .. }, mut passed) = (&self.state.pixel_state, quad.covered);
        for (index, passed) in passed.iter_mut().enumerate().filter(|_| self.tests_early) {
            let (pixel, layer) = (quad.pixel(index), primitive.layer);
            let depth = |sample| plane.fragment(pixel, sample_offset(multisampling, sample)).depth;
            *passed = test_depth(self.state, &mut device.memory, Place { pixel, layer }, *passed, depth)?;
        }
        if PRE_SHADER_DEPTH_COVERAGE_ENABLE.get(db_shader_control.bits()) != 0 {
            quad.covered = passed;
        }
        let Some(shader) = &self.state.pixel else { return Ok(()) };
        for number in 0..1 << multisampling.log2_invocations {
            let shaded = passed.map(|passed| passed & multisampling.samples_of_first_invocation() << number);
            if shaded != [0; 4] {
                self.quads.push(Invocations {
                    quad,
                    number,
                    shaded,
                    plane: Rc::clone(plane),
                    primitive: Rc::clone(primitive),
                });
            }
            if 4 * self.quads.len() == shader.lanes() {
                self.flush(device)?;
            }
        }
        Ok(())
    }

    /// Runs the quads that have gathered.
    pub fn flush(&mut self, device: &mut Device<'_>) -> Result<(), DeviceError> {
        let (state, quads) = (self.state, &self.quads);
        let Some((code, wave)) = self.program.as_mut().filter(|_| !quads.is_empty()) else { return Ok(()) };
        let shaded = quads.iter().flat_map(|quad| quad.shaded);
        let live = shaded.rfold(0, |mask, samples| mask << 1 | u64::from(samples != 0));
        // PRIM_MASK marks each quad after the first that starts another primitive, above the attributes' LDS address.
        let starts = quads.windows(2).map(|pair| u32::from(!Rc::ptr_eq(&pair[0].primitive, &pair[1].primitive)));
        let prim_mask = starts.rfold(0, |mask, start| mask << 1 | start) << 16 | ATTRIBUTE_ADDRESS;
        // Two bits for each quad name its provoking vertex, which is always the first.
        let loads_provoking = code.shader.target.generation >= Generation::Gfx10_3
            && LOAD_PROVOKING_VTX.get(code.shader.resources.rsrc1) != 0;
        let id =
            WaveId { stage: Stage::Fragment, hardware_stage: HardwareStage::Ps, number: self.waves_run, group: None };
        self.waves_run += 1;
        wave.start(id, code.shader, &[prim_mask, 0][..1 + usize::from(loads_provoking)], live)?;
        fill_inputs(state, quads, wave)?;
        if let Some((Trace::Pixel(pixel), _)) = device.trace {
            wave.traced_lane = lanes(live).find(|lane| quads[lane / 4].quad.pixel(lane % 4) == pixel);
        }

        let attributes = std::array::from_fn(|quad| quads.get(quad).map(|quad| &quad.primitive.attributes[..]));
        let interface = Interface::Pixel { state: &state.pixel_state, prim_mask, attributes: &attributes };
        device.run_alone(code, wave, &interface)?;
        let takes_shuffled =
            !code.shader.target.has(Capabilities::COMPRESSED_EXPORTS) && state.attachments.blends_two_sources();
        if takes_shuffled && wave.exports.contains(ExportTarget::mrt(1)) {
            let problem = "on this chip, the colours for dual-source blending go to targets 21 and 22".to_owned();
            return Err(DeviceError::Group { wave: id, problem });
        }
        for lane in lanes(if wave.exports.has_valid_mask { wave.exports.survivors & live } else { live }) {
            output(state, self.tests_early, &quads[lane / 4], &wave.exports, lane, &mut device.memory)?;
        }
        self.quads.clear();
        Ok(())
    }
}

fn fill_inputs(state: &RasterState, quads: &[Invocations], wave: &mut Wave) -> Result<(), LaunchError> {
    let PixelState { spi_ps_input_addr: addr, spi_ps_input_ena: ena, .. } = state.pixel_state;
    wave.check_declares_vgprs(addr.vgprs().into())?;
    for input in ena.iter() {
        let values: Vec<_> = (0..4 * quads.len()).map(|lane| quads[lane / 4].input(state, input, lane % 4)).collect();
        for part in 0..usize::from(input.vgprs()) {
            let vgpr = usize::from(addr.first_vgpr(input)) + part;
            wave.fill_vgpr(vgpr, first_lanes(values.len()), |lane| values[lane][part])?;
        }
    }
    Ok(())
}

/// Takes what a lane has exported through the late depth test to the colour buffers.
fn output(
    state: &RasterState,
    is_tested: bool,
    quad: &Invocations,
    exports: &Exports,
    lane: usize,
    memory: &mut Memory,
) -> Result<(), LaunchError> {
    let (control, index) = (state.pixel_state.db_shader_control, lane % 4);
    let [exported_depth, _, sample_mask, _] = exports.texel(ExportTarget::MRTZ, lane).unwrap_or_default();
    let mut covered = quad.shaded[index];
    if control.contains(DbShaderControl::MASK_EXPORT) {
        covered &= sample_mask as u16;
    }
    if !is_tested {
        let depth = |sample| match control.contains(DbShaderControl::Z_EXPORT) {
            true => f32::from_bits(exported_depth),
            false => quad.depth_at(state, index, sample),
        };
        covered = test_depth(state, memory, quad.place(index), covered, depth)?;
    }
    for (target, buffer) in (0..).zip(&state.attachments.colors) {
        let Some(buffer) = buffer else { continue };
        let color = |target| exported_color(&state.pixel_state, exports, target, lane, buffer.surface.format.one());
        let second = if buffer.blend.is_some() && target == 0 { color(1) } else { None };
        if let Some(first) = color(target) {
            write_color(buffer, memory, quad.place(index), covered, [first, second.unwrap_or_default()])?;
        }
    }
    Ok(())
}

/// A lane's colour for a target. The channels that are not given are 0, and an alpha of `one`.
fn exported_color(state: &PixelState, exports: &Exports, target: u8, lane: usize, one: u32) -> Option<Texel> {
    // From gfx11 on, one export has both colours of each even lane side by side, and another those of each odd lane.
    let shuffled =
        || exports.texel(DUAL_SOURCE_TARGETS[lane % 2], lane & !1 | usize::from(target)).filter(|_| target < 2);
    let channels = state.color_channels(target);
    let exported = exports.texel(ExportTarget::mrt(target), lane).or_else(shuffled).filter(|_| channels != 0)?;
    let (given, default) = (widen(exported, state.color_format(target)), [0, 0, 0, one]);
    Some([0, 1, 2, 3].map(|at| if channels >> at & 1 != 0 { given[at] } else { default[at] }))
}

/// The 32-bit values that an export's channels stand for.
fn widen(exported: Texel, format: ExportFormat) -> Texel {
    let number = match format {
        ExportFormat::Fp16 => NumberFormat::Float,
        ExportFormat::Unorm16 => NumberFormat::Unorm,
        ExportFormat::Snorm16 => NumberFormat::Snorm,
        ExportFormat::Sint16 => NumberFormat::Sint,
        _ => return exported,
    };
    exported.map(|half| number.decode(half, 16))
}
