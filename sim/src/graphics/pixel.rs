//! Packs quads into pixel waves, runs those, and takes their exports through the depth test to the attachments.

use super::Vertex;
use super::pipeline::{ColorTarget, Pipeline};
use super::raster::{Fragment, Quad};
use crate::descriptor::{ImageDescriptor, field};
use crate::device::Device;
use crate::execute::DecodedShader;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::format::{NumberFormat, Texel};
use crate::memory::Memory;
use crate::state::PixelState;
use crate::trace::Trace;
use crate::wave::{Attribute, Interface, Wave, first_lanes, lanes};
use gcnc_machine::info::{DbShaderControl, ExportFormat, PsInputs, Stage};
use gcnc_machine::isa::ExportTarget;
use std::rc::Rc;

const ONE: u32 = 1f32.to_bits();

/// What all the pixels of a triangle share.
pub(super) struct Primitive {
    attributes: Vec<Attribute>,
    layer: u32,
}

pub(super) struct PixelStage<'a> {
    draw: &'a Pipeline,
    /// Whether depth is tested before the shader runs.
    tests_early: bool,
    code: DecodedShader<'a>,
    wave: Wave,
    waves_run: u64,
    /// The next wave's quads.
    quads: Vec<(Quad, Rc<Primitive>)>,
}

impl<'a> PixelStage<'a> {
    pub fn new(draw: &'a Pipeline) -> Self {
        let control = draw.pixel_state.db_shader_control;
        let needs_shader = DbShaderControl::Z_EXPORT | DbShaderControl::KILL_ENABLE | DbShaderControl::MASK_EXPORT;
        let tests_early = control.contains(DbShaderControl::DEPTH_BEFORE_SHADER)
            || control.contains(DbShaderControl::EARLY_Z_THEN_LATE_Z) && !control.intersects(needs_shader);
        Self {
            draw,
            tests_early,
            code: DecodedShader::new(&draw.pixel),
            wave: Wave::new(&draw.pixel),
            waves_run: 0,
            quads: Vec::new(),
        }
    }

    /// Sets up the attributes of a triangle whose first vertex provokes.
    pub fn primitive(&self, vertices: [&Vertex; 3]) -> Rc<Primitive> {
        let attribute = |&control: &u32| {
            let default = [[0; 4], [0, 0, 0, ONE], [ONE, ONE, ONE, 0], [ONE; 4]][field(control, 8, 2) as usize];
            let is_flat = control & PixelState::FLAT_SHADE != 0;
            // With FLAT_SHADE, the bit that asks for the default value passes each vertex's value through instead.
            let passes_through = is_flat && control & PixelState::NO_PARAMETER != 0;
            let parameter = field(control, 0, if passes_through { 5 } else { 6 }) as usize;
            let [p0, p1, p2] = vertices.map(|vertex| *vertex.parameters.get(parameter).unwrap_or(&default));
            if passes_through {
                return [0, 1, 2, 3].map(|at| [p1[at], p2[at], p0[at]]);
            }
            let slope = |to: u32, from: u32| if is_flat { 0.0 } else { f32::from_bits(to) - f32::from_bits(from) };
            [0, 1, 2, 3].map(|at| [slope(p1[at], p0[at]).to_bits(), slope(p2[at], p0[at]).to_bits(), p0[at]])
        };
        let attributes = self.draw.pixel_state.spi_ps_input_cntl.iter().map(attribute).collect();
        Rc::new(Primitive { attributes, layer: vertices[0].layer })
    }

    pub fn add(
        &mut self,
        device: &mut Device<'_>,
        mut quad: Quad,
        primitive: &Rc<Primitive>,
    ) -> Result<(), DeviceError> {
        for index in lanes(quad.covered.into()).filter(|_| self.tests_early) {
            if !self.test_depth(&mut device.memory, quad.pixel(index), quad.fragments[index].depth)? {
                quad.covered &= !(1 << index);
            }
        }
        if quad.covered != 0 {
            self.quads.push((quad, Rc::clone(primitive)));
        }
        if self.quads.len() == self.draw.pixel.lanes() / 4 { self.flush(device) } else { Ok(()) }
    }

    /// Runs the quads that have gathered: one wave for each invocation of a pixel.
    pub fn flush(&mut self, device: &mut Device<'_>) -> Result<(), DeviceError> {
        if !self.quads.is_empty() {
            (0..1 << self.draw.pixel_state.multisampling.log2_invocations)
                .try_for_each(|sample| self.run(device, sample))?;
            self.quads.clear();
        }
        Ok(())
    }

    fn run(&mut self, device: &mut Device<'_>, sample: u32) -> Result<(), DeviceError> {
        let covered = self.quads.iter().rev().fold(0, |mask, (quad, _)| mask << 4 | u64::from(quad.covered));
        // PRIM_MASK marks each quad after the first that starts another primitive, above the attributes' LDS address.
        let starts = self.quads.windows(2).rev().map(|pair| u32::from(!Rc::ptr_eq(&pair[0].1, &pair[1].1)));
        let prim_mask = starts.fold(0, |mask, start| mask << 1 | start) << 16 | 0x200;
        let id = WaveId { stage: Stage::Fragment, number: self.waves_run, group: None };
        self.waves_run += 1;
        self.wave.start(id, &self.draw.pixel, &[prim_mask], covered)?;
        self.fill_inputs(sample)?;
        if let Some((Trace::Pixel(pixel), _)) = device.trace {
            self.wave.traced_lane = lanes(covered).find(|lane| self.quads[lane / 4].0.pixel(lane % 4) == pixel);
        }

        let attributes =
            std::array::from_fn(|quad| self.quads.get(quad).map(|(_, primitive)| &primitive.attributes[..]));
        let interface = Interface::Pixel { state: &self.draw.pixel_state, prim_mask, attributes: &attributes };
        device.run_alone(&self.code, &mut self.wave, &interface)?;
        for lane in lanes(self.wave.exports.survivors & covered).filter(|_| sample == 0) {
            self.output(&mut device.memory, lane)?;
        }
        Ok(())
    }

    fn fill_inputs(&mut self, sample: u32) -> Result<(), LaunchError> {
        let PixelState { spi_ps_input_addr: addr, spi_ps_input_ena: ena, .. } = self.draw.pixel_state;
        self.wave.check_declares_vgprs(addr.vgprs().into())?;
        let all_samples = (1 << (1 << self.draw.pixel_state.multisampling.log2_samples)) - 1;
        let filled = first_lanes(4 * self.quads.len());
        for input in ena.iter() {
            for part in 0..usize::from(input.vgprs()) {
                self.wave.fill_vgpr(usize::from(addr.first_vgpr(input)) + part, filled, |lane| {
                    let (quad, primitive) = &self.quads[lane / 4];
                    match input {
                        PsInputs::ANCILLARY => primitive.layer << 16 | sample << 8,
                        PsInputs::SAMPLE_COVERAGE => all_samples * u32::from(quad.covered >> (lane % 4) & 1),
                        _ => input_value(input, part, quad, lane % 4),
                    }
                })?;
            }
        }
        Ok(())
    }

    fn output(&self, memory: &mut Memory, lane: usize) -> Result<(), LaunchError> {
        let (state, quad) = (&self.draw.pixel_state, &self.quads[lane / 4].0);
        let (pixel, exports) = (quad.pixel(lane % 4), &self.wave.exports);
        let [exported_depth, _, sample_mask, _] = exports.texel(ExportTarget::MRTZ, lane).unwrap_or_default();
        if state.db_shader_control.contains(DbShaderControl::MASK_EXPORT) && sample_mask & 1 == 0 {
            return Ok(());
        }
        let exports_depth = state.db_shader_control.contains(DbShaderControl::Z_EXPORT);
        let depth = if exports_depth { f32::from_bits(exported_depth) } else { quad.fragments[lane % 4].depth };
        if !self.tests_early && !self.test_depth(memory, pixel, depth)? {
            return Ok(());
        }
        for (target, buffer) in (0..).zip(&self.draw.colors) {
            let channels = state.color_channels(target);
            let (Some(ColorTarget { image, write_mask }), Some(exported), 1..) =
                (buffer, exports.texel(ExportTarget::mrt(target), lane), channels)
            else {
                continue;
            };
            let (given, default) = (widen(exported, state.color_format(target)), [0, 0, 0, image.format.one()]);
            let color = [0, 1, 2, 3].map(|at| if channels >> at & 1 != 0 { given[at] } else { default[at] });
            image.format.overwrite(texel_mut(memory, image, pixel)?, color, *write_mask);
        }
        Ok(())
    }

    fn test_depth(&self, memory: &mut Memory, pixel: [u32; 2], depth: f32) -> Result<bool, LaunchError> {
        let Some(target) = &self.draw.depth else { return Ok(true) };
        let (stored, format) = (texel_mut(memory, &target.image, pixel)?, target.image.format);
        let [near, far] = self.draw.viewport.depth_range;
        let depth = if depth > near { depth.min(far) } else { near };
        let passes = target.compare.holds(depth, f32::from_bits(format.decode(stored)[0]));
        if passes && target.write {
            stored.copy_from_slice(&format.encode([depth.to_bits(), 0, 0, 0])[..format.bytes()]);
        }
        Ok(passes)
    }
}

/// One VGPR of an input. Every sample, and so the centroid, lies at the pixel's centre.
fn input_value(input: PsInputs, part: usize, quad: &Quad, index: usize) -> u32 {
    let (Fragment { perspective, linear, depth, w }, [x, y]) = (quad.fragments[index], quad.pixel(index));
    let value = match input {
        PsInputs::PERSP_SAMPLE | PsInputs::PERSP_CENTER | PsInputs::PERSP_CENTROID => perspective[part],
        PsInputs::PERSP_PULL_MODEL => [perspective[0], perspective[1], 1.0][part] / w,
        PsInputs::LINEAR_SAMPLE | PsInputs::LINEAR_CENTER | PsInputs::LINEAR_CENTROID => linear[part],
        PsInputs::POS_X_FLOAT => x as f32 + 0.5,
        PsInputs::POS_Y_FLOAT => y as f32 + 0.5,
        PsInputs::POS_Z_FLOAT => depth,
        PsInputs::POS_W_FLOAT => w,
        PsInputs::FRONT_FACE if quad.front_facing => 1.0,
        PsInputs::FRONT_FACE => -1.0,
        PsInputs::POS_FIXED_PT => return x | y << 16,
        _ => 0.0,
    };
    value.to_bits()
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

fn texel_mut<'m>(
    memory: &'m mut Memory,
    image: &ImageDescriptor,
    [x, y]: [u32; 2],
) -> Result<&'m mut [u8], LaunchError> {
    let bytes = image.format.bytes();
    let address = image.address + (u64::from(y) * u64::from(image.size[0]) + u64::from(x)) * bytes as u64;
    memory.bytes_mut(address, bytes).ok_or(LaunchError::UnmappedAttachment(address))
}
