//! Runs a job's draw.

use super::bind::Inputs;
use super::bindings::Bindings;
use super::description::{self, IndexType};
use super::load::Loaded;
use super::resources::Resources;
use super::runner::{Runner, repeated};
use super::shaders::Programs;
use super::vertices::{vertex_attribute, vertex_buffers};
use super::{Compiler, JobError, PipelineState, attachments, invalid, link};
use crate::driver::{self, BoundProgram, Draw, Framebuffer};
use crate::launch::IndexBuffer;
use crate::registers::draw::STREAMS;
use crate::state::{PixelState, VertexState};
use crate::wave::lanes;
use gcnc_machine::info::{ShaderInfo, Stage, Topology, Varying};
use gcnc_machine::target::{Capabilities, Target};

const MAX_CONTROL_POINTS: u8 = 32;

/// Refuses keys that do not go together.
fn check(step: &description::Draw) -> Result<(), JobError> {
    use Topology::*;
    let of_patches = [step.tess_control.is_some(), step.tess_evaluation.is_some(), step.patch_control_points.is_some()];
    let is_list = matches!(
        step.topology,
        PointList | LineList | TriangleList | LineListWithAdjacency | TriangleListWithAdjacency | PatchList
    );
    let problem = if let Some(location) = repeated(step.attributes.iter().map(|attribute| attribute.location)) {
        &format!("attribute {location} is given twice")
    } else if of_patches != [step.topology == PatchList; 3] {
        "`tess_control`, `tess_evaluation`, `patch_control_points` and `patch_list` come together"
    } else if step.patch_control_points.is_some_and(|points| !(1..=MAX_CONTROL_POINTS).contains(&points)) {
        &format!("`patch_control_points` is not within 1 to {MAX_CONTROL_POINTS}")
    } else if step.indices.is_some() == step.vertex_count.is_some() {
        "a draw has exactly one of `vertex_count` and `indices`"
    } else if step.indices.is_some() && step.first_vertex.is_some() {
        "`indices` has `vertex_offset` in place of `first_vertex`"
    } else if step.primitive_restart && is_list {
        "`primitive_restart` is only for strips and fans"
    } else if step.fragment.is_none() && step.color.iter().any(Option::is_some) {
        "`color` needs `fragment`"
    } else if step.transform_feedback.len() > STREAMS {
        &format!("`transform_feedback` has more than {STREAMS} buffers")
    } else if !step.transform_feedback.is_empty() && step.view_mask != 0 {
        "a draw cannot have both `transform_feedback` and `view_mask`"
    } else {
        return Ok(());
    };
    Err(invalid!("{problem}"))
}

impl<'a> Runner<'a, '_> {
    pub fn draw(&mut self, step: &'a description::Draw, compiler: &mut Compiler<'_>) -> Result<(), JobError> {
        check(step)?;
        let framebuffer = attachments::framebuffer(step, &self.resources)?;
        let programs = self.load_programs(step, &framebuffer, compiler)?;
        let infos: Vec<&ShaderInfo> = programs.iter().map(|loaded| &loaded.info).collect();
        let (pixel, before_pixel) = match programs.split_last() {
            Some((last, others)) if last.info.stage == Stage::Fragment => (Some(&**last), others),
            _ => (None, &programs[..]),
        };
        let lacks_state = || invalid!("a shader's .gcnc.info lacks the state of its stage");
        let (first, last) = before_pixel.first().zip(before_pixel.last()).ok_or_else(lacks_state)?;
        let exported = first.info.vertex.as_ref().and(last.info.vertex.as_ref()).ok_or_else(lacks_state)?;
        let pixel_info = pixel.map(|pixel| pixel.info.pixel.as_ref().ok_or_else(lacks_state)).transpose()?;

        let mut inputs = draw_inputs(step, &infos, &framebuffer, &self.resources, self.device.target)?;
        let count = step.indices.as_ref().map(|indices| indices.count).or(step.vertex_count);
        let mut draw = Draw::new(step.topology, count.unwrap_or(0));
        for program in infos.iter().filter_map(|info| info.program.as_ref()) {
            if program.patch_control_points.is_some_and(|points| Some(points) != step.patch_control_points) {
                return Err(invalid!("the object was compiled for patches of another size"));
            }
            draw.rings = draw.rings.max(program.rings);
        }
        if let Some(registers) = &first.pipeline_registers {
            (draw.registers, draw.vertex_state) = (registers.to_vec(), VertexState::default());
            draw.has_all_registers = true;
        } else {
            draw.registers.extend(infos.iter().flat_map(|info| &info.program).flat_map(|program| &program.registers));
            draw.vertex_state = VertexState {
                position_exports: exported.position_exports,
                parameter_exports: exported.parameters.len().min(u8::MAX.into()) as u8,
                pa_cl_vs_out_cntl: exported.pa_cl_vs_out_cntl,
                has_primitive_id: last.info.program.is_none() && exported.parameters.contains(&Varying::PrimitiveId),
            };
            if let Some(pixel) = pixel {
                draw.pixel_state = pixel_state(&last.info, pixel)?;
                self.remarks.extend(link::warning(&last.info, &pixel.info));
            }
        }
        draw.pixel_state.multisampling = inputs.multisampling;
        (draw.instance_count, draw.restarts) = (step.instance_count, step.primitive_restart);
        draw.patch_control_points = step.patch_control_points.unwrap_or(0).into();
        draw.indices = step.indices.as_ref().map(|indices| index_buffer(indices, &self.resources)).transpose()?;
        draw.feedback_bytes = inputs.feedback_buffers.map(|buffer| buffer.map(|buffer| buffer.bytes));
        let colors = pixel_info.iter().flat_map(|info| &info.colors).map(|color| {
            framebuffer.colors.get(color.location as usize).copied().flatten().filter(|_| color.index == 0)
        });
        let colors = colors.collect();
        draw.framebuffer = (!step.rasterizer_discard).then_some(Framebuffer { colors, ..framebuffer });

        for view in lanes(step.view_mask.max(1).into()) {
            inputs.view_index = view as u32;
            let mark = self.device.memory.mark();
            let sgprs = programs.iter().map(|loaded| inputs.user_sgprs(loaded, &mut self.device.memory));
            let sgprs: Vec<_> = sgprs.collect::<Result<_, _>>()?;
            let bound = programs.iter().zip(&sgprs).map(|(loaded, user_sgprs)| {
                (loaded.info.hardware_stage(), BoundProgram { program: &loaded.program, user_sgprs })
            });
            driver::draw(&mut self.device, &Vec::from_iter(bound), &draw)?;
            self.device.memory.unmap_since(mark);
        }
        Ok(())
    }

    /// A vertex and a fragment shader are compiled apart, unless the draw needs more than that gives.
    fn load_programs(
        &mut self,
        step: &'a description::Draw,
        framebuffer: &Framebuffer,
        compiler: &mut Compiler<'_>,
    ) -> Result<Programs, JobError> {
        let (shaders, device, stages) = (&mut self.shaders, &mut self.device, stage_states(step, framebuffer));
        let is_plain = !shaders.are_linked && step.transform_feedback.is_empty() && step.view_mask == 0;
        let (vertex_state, fragment, fragment_state) = match (&stages[..], &step.fragment) {
            ([(_, first), (_, second)], Some(fragment))
                if is_plain && !shaders.share_object([&step.vertex, fragment], device) =>
            {
                let [first, second] = [first, second].map(|state| PipelineState { topology: None, ..state.clone() });
                (first, fragment, second)
            }
            _ => return shaders.together(stages, compiler, device),
        };
        let mut pixel = shaders.alone(fragment, fragment_state.clone(), compiler, device)?;
        let (exports_primitive_id, exports_position) = (pixel.info.reads_primitive_id(), pixel.info.reads_position());
        // A primitive shader that passes the id on names each vertex of the primitive, so it is told how many there are.
        let has_few_vertices = step.topology.vertices().is_some_and(|[_, corners]| corners < 3);
        if exports_primitive_id && has_few_vertices && device.target.has(Capabilities::NGG) {
            return shaders.together(stages, compiler, device);
        }
        let vertex_state = PipelineState { exports_primitive_id, exports_position, ..vertex_state };
        let vertex = shaders.alone(&step.vertex, vertex_state, compiler, device)?;
        if link::misses_cull_distances(&vertex.info, &pixel.info) {
            let vertex_clip_distances = vertex.info.clip_distances_before_culls();
            pixel =
                shaders.alone(fragment, PipelineState { vertex_clip_distances, ..fragment_state }, compiler, device)?;
        }
        let lacks = |varying| vertex.info.vertex.as_ref().is_some_and(|info| !info.parameters.contains(&varying));
        let asked = [
            (exports_primitive_id, Varying::PrimitiveId, "the primitive's id"),
            (exports_position, Varying::Position, "the vertices' positions"),
        ];
        if let Some((.., what)) = asked.into_iter().find(|&(is_read, varying, _)| is_read && lacks(varying)) {
            return Err(invalid!("the fragment shader reads {what}, and the vertex shader does not export it"));
        }
        Ok(vec![vertex, pixel])
    }
}

/// The shaders of a draw in the pipeline's order, each with its state as part of a whole pipeline.
pub(super) fn stage_states<'a>(
    step: &'a description::Draw,
    framebuffer: &Framebuffer,
) -> Vec<(&'a description::Shader, PipelineState)> {
    let (topology, patch_control_points, multiview) =
        (Some(step.topology), step.patch_control_points, step.view_mask != 0);
    let of_stage = |stage| PipelineState { stage, topology, patch_control_points, multiview, ..Default::default() };
    let color_formats = framebuffer.colors.iter().map(|color| color.map(|image| image.format)).collect();
    let attributes = step.attributes.iter().map(vertex_attribute).collect();
    let stages = [
        (Some(&step.vertex), PipelineState { attributes, ..of_stage(Stage::Vertex) }),
        (step.tess_control.as_ref(), of_stage(Stage::TessControl)),
        (step.tess_evaluation.as_ref(), of_stage(Stage::TessEvaluation)),
        (step.geometry.as_ref(), of_stage(Stage::Geometry)),
        (step.fragment.as_ref(), PipelineState { color_formats, ..of_stage(Stage::Fragment) }),
    ];
    stages.into_iter().filter_map(|(shader, state)| Some((shader?, state))).collect()
}

/// What a draw gives the programs with these `infos`.
pub(super) fn draw_inputs<'a>(
    step: &'a description::Draw,
    infos: &[&'a ShaderInfo],
    framebuffer: &Framebuffer,
    resources: &'a Resources<'a>,
    target: Target,
) -> Result<Inputs<'a>, JobError> {
    let mut inputs =
        Inputs::new(target, resources, Bindings::new(&step.bindings, infos)?, step.push_constants.as_ref())?;
    let first_vertex = step.indices.as_ref().map(|indices| indices.vertex_offset as u32).or(step.first_vertex);
    (inputs.first_vertex, inputs.first_instance) = (first_vertex.unwrap_or(0), step.first_instance);
    let is_per_sample = infos.iter().flat_map(|info| &info.pixel).any(|pixel| pixel.per_sample);
    inputs.multisampling = attachments::multisampling(step, framebuffer, is_per_sample)?;
    let fetched = infos.first().and_then(|info| info.vertex.as_ref()).map_or(&[][..], |vertex| &vertex.attributes);
    inputs.vertex_buffers = vertex_buffers(fetched, &step.attributes, resources, target)?;
    for (buffer, name) in inputs.feedback_buffers.iter_mut().zip(&step.transform_feedback) {
        *buffer = name.as_ref().map(|name| resources.buffer(name)).transpose()?;
    }
    Ok(inputs)
}

/// The state of a pixel shader behind the program that feeds the rasteriser.
fn pixel_state(before: &ShaderInfo, pixel: &Loaded) -> Result<PixelState, JobError> {
    let info = pixel.info.pixel.clone().unwrap_or_default();
    Ok(PixelState {
        spi_ps_input_addr: pixel.spi_ps_input_addr,
        spi_ps_input_ena: pixel.spi_ps_input_ena,
        spi_ps_input_cntl: link::input_controls(before, &pixel.info)?,
        spi_shader_col_format: info.spi_shader_col_format,
        cb_shader_mask: info.cb_shader_mask,
        spi_shader_z_format: info.spi_shader_z_format,
        db_shader_control: info.db_shader_control,
        multisampling: Default::default(),
    })
}

fn index_buffer(given: &description::Indices, resources: &Resources<'_>) -> Result<IndexBuffer, JobError> {
    let (index_type, size) = match given.index_type {
        IndexType::Uint16 => (IndexBuffer::TYPE_16, 2),
        IndexType::Uint32 => (IndexBuffer::TYPE_32, 4),
    };
    let buffer = resources.buffer(&given.buffer)?;
    match (buffer.bytes / size).checked_sub(given.first) {
        Some(limit) if limit >= given.count => {
            Ok(IndexBuffer { address: buffer.address + u64::from(given.first * size), limit, index_type })
        }
        _ => Err(invalid!("the indices reach past the end of {:?}", given.buffer)),
    }
}
