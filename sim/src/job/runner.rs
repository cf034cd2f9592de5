//! Runs a job's steps.

use super::bind::Inputs;
use super::bindings::Bindings;
use super::description::{self, Step};
use super::link;
use super::load::Loaded;
use super::outputs::Saver;
use super::resources::{Image, Resources};
use super::{Compiler, Job, JobError, Outputs, PipelineState, RunOptions, ShaderRequest, invalid, kernel};
use crate::descriptor::{BufferDescriptor, Compare};
use crate::device::Device;
use crate::driver::{self, BoundProgram, Draw, Grid};
use crate::fault::stage_name;
use crate::state::{DepthTarget, Multisampling, PixelState, VertexState};
use crate::trace::Trace;
use gcnc_machine::info::{InputRate, Stage, Varying, VertexAttribute};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::rc::Rc;

struct Runner<'a, 't> {
    job: &'a Job,
    device: Device<'t>,
    resources: Resources<'a>,
    robust_access: bool,
    /// The shaders loaded so far, by file.
    shaders: BTreeMap<&'a str, Vec<(PipelineState, Rc<Loaded>)>>,
    remarks: BTreeSet<&'static str>,
}

pub(super) fn run(
    job: &Job,
    options: RunOptions,
    compiler: &mut Compiler<'_>,
    trace: Option<(Trace, &mut dyn Write)>,
) -> Result<Outputs, JobError> {
    let mut device = Device::new(options.target, options.limits);
    device.trace = trace.map(|(trace, sink)| (trace, sink as &mut dyn Write));
    device.is_strict = options.is_strict;
    device.profiler = options.profile.then(Default::default);
    let resources = Resources::new(job, &mut device.memory, None)?;
    let robust_access = options.robust_access && job.description.robust_access != Some(false);
    let mut runner =
        Runner { job, device, resources, robust_access, shaders: BTreeMap::new(), remarks: BTreeSet::new() };
    let mut saver = Saver::default();
    for (index, step) in job.description.steps.iter().enumerate() {
        let result = match step {
            Step::Dispatch(dispatch) => runner.dispatch(dispatch, compiler),
            Step::Draw(draw) => runner.draw(draw, compiler),
            Step::Kernel(step) => kernel::run(job, step, &runner.resources, &mut runner.device),
            Step::Save(save) => saver.save(save, &runner.resources, &runner.device),
        };
        result.map_err(|error| error.within(step.describe(index)))?;
    }
    let remarks = runner.remarks.into_iter().map(str::to_owned).collect();
    Ok(Outputs { remarks, ..saver.finish(runner.device) })
}

impl<'a> Runner<'a, '_> {
    fn load(
        &mut self,
        shader: &'a description::Shader,
        mut state: PipelineState,
        compiler: &mut Compiler<'_>,
    ) -> Result<Rc<Loaded>, JobError> {
        state.robust_access = self.robust_access;
        let file = match shader {
            description::Shader::Path(file) => file,
            description::Shader::Detailed { file, entry, constants } => {
                state.entry.clone_from(entry);
                for (id, &bits) in constants {
                    let id = id.parse().map_err(|_| invalid!("{id:?} is not the id of a constant"))?;
                    state.constants.push((id, bits));
                }
                if let Some(id) = repeated(state.constants.iter().map(|&(id, _)| id)) {
                    return Err(invalid!("constant {id} is given twice"));
                }
                file
            }
        };
        let variants = self.shaders.entry(file).or_default();
        if let Some((_, loaded)) = variants.iter().find(|(known, _)| *known == state) {
            return Ok(Rc::clone(loaded));
        }
        let name = file.replace("{target}", self.device.target.name());
        let (path, mut bytes) = (self.job.path(&name), self.job.read(&name)?);
        if !bytes.starts_with(b"\x7FELF") {
            bytes = compiler(ShaderRequest { path: &path, bytes: &bytes, state: &state }).map_err(JobError::Compile)?;
        }
        let loaded = Rc::new(Loaded::new(&bytes, &mut self.device).map_err(|error| error.within(name.clone()))?);
        if loaded.info.stage != state.stage {
            return Err(invalid!(
                "{name} is a {} shader, not a {} shader",
                stage_name(loaded.info.stage),
                stage_name(state.stage)
            ));
        }
        variants.push((state, Rc::clone(&loaded)));
        Ok(loaded)
    }

    fn dispatch(&mut self, step: &'a description::Dispatch, compiler: &mut Compiler<'_>) -> Result<(), JobError> {
        let loaded =
            self.load(&step.shader, PipelineState { stage: Stage::Compute, ..Default::default() }, compiler)?;
        let bindings = Bindings::new(&step.bindings, &[&loaded.info])?;
        let mut inputs = Inputs::new(self.device.target, &self.resources, bindings, step.push_constants.as_ref())?;
        inputs.grid = Grid::of_groups(step.groups, loaded.info.workgroup_size);
        let mark = self.device.memory.mark();
        let user_sgprs = inputs.user_sgprs(&loaded, &mut self.device.memory)?;
        driver::dispatch(
            &mut self.device,
            BoundProgram { program: &loaded.program, user_sgprs: &user_sgprs },
            inputs.grid,
        )?;
        self.device.memory.unmap_since(mark);
        Ok(())
    }

    fn draw(&mut self, step: &'a description::Draw, compiler: &mut Compiler<'_>) -> Result<(), JobError> {
        if let Some(location) = repeated(step.attributes.iter().map(|attribute| attribute.location)) {
            return Err(invalid!("attribute {location} is given twice"));
        }
        let (colors, depth, viewport) = self.attachments(step)?;
        let color_formats = colors.iter().map(|color| color.map(|image| image.view.format)).collect();
        let pixel_state = PipelineState { stage: Stage::Fragment, color_formats, ..Default::default() };
        let mut pixel = self.load(&step.fragment, pixel_state.clone(), compiler)?;
        let attributes = step.attributes.iter().map(vertex_attribute).collect();
        let exports_primitive_id = pixel.info.reads_primitive_id();
        let vertex = self.load(
            &step.vertex,
            PipelineState { stage: Stage::Vertex, attributes, exports_primitive_id, ..Default::default() },
            compiler,
        )?;
        if link::misses_cull_distances(&vertex.info, &pixel.info) {
            let vertex_clip_distances = vertex.info.clip_distances_before_culls();
            pixel = self.load(&step.fragment, PipelineState { vertex_clip_distances, ..pixel_state }, compiler)?;
        }
        let spi_ps_input_cntl = link::input_controls(&vertex.info, &pixel.info)?;
        self.remarks.extend(link::warning(&vertex.info, &pixel.info));
        let (Some(vertex_info), Some(pixel_info)) = (&vertex.info.vertex, &pixel.info.pixel) else {
            return Err(invalid!("a shader's .gcnc.info lacks the state of its stage"));
        };
        if exports_primitive_id && !vertex_info.parameters.contains(&Varying::PrimitiveId) {
            return Err(invalid!(
                "the fragment shader reads the primitive's id, and the vertex shader does not export it"
            ));
        }

        let bindings = Bindings::new(&step.bindings, &[&vertex.info, &pixel.info])?;
        let mut inputs = Inputs::new(self.device.target, &self.resources, bindings, step.push_constants.as_ref())?;
        (inputs.first_vertex, inputs.first_instance) = (step.first_vertex, step.first_instance);
        inputs.multisampling = multisampling(step, pixel_info.per_sample)?;
        for wanted in &vertex_info.attributes {
            let descriptor = self.vertex_buffer(wanted, &step.attributes);
            inputs
                .vertex_buffers
                .extend(descriptor.map_err(|error| error.within(format!("attribute {}", wanted.location)))?.0);
        }
        let mark = self.device.memory.mark();
        let vertex_sgprs = inputs.user_sgprs(&vertex, &mut self.device.memory)?;
        let pixel_sgprs = inputs.user_sgprs(&pixel, &mut self.device.memory)?;
        let attachment = |location: u32| colors.get(location as usize).copied().flatten().map(|image| image.view);
        let draw = Draw {
            vertex: BoundProgram { program: &vertex.program, user_sgprs: &vertex_sgprs },
            vertex_state: VertexState {
                position_exports: vertex_info.position_exports,
                parameter_exports: vertex_info.parameters.len().min(u8::MAX.into()) as u8,
                pa_cl_vs_out_cntl: vertex_info.pa_cl_vs_out_cntl,
                has_primitive_id: vertex_info.parameters.contains(&Varying::PrimitiveId),
            },
            pixel: BoundProgram { program: &pixel.program, user_sgprs: &pixel_sgprs },
            pixel_state: PixelState {
                spi_ps_input_addr: pixel.spi_ps_input_addr,
                spi_ps_input_ena: pixel.spi_ps_input_ena,
                spi_ps_input_cntl,
                spi_shader_col_format: pixel_info.spi_shader_col_format,
                cb_shader_mask: pixel_info.cb_shader_mask,
                spi_shader_z_format: pixel_info.spi_shader_z_format,
                db_shader_control: pixel_info.db_shader_control,
                multisampling: inputs.multisampling,
            },
            topology: step.topology,
            vertex_count: step.vertex_count,
            instance_count: step.instance_count,
            viewport,
            colors: pixel_info
                .colors
                .iter()
                .map(|color| attachment(color.location).filter(|_| color.index == 0))
                .collect(),
            depth,
        };
        driver::draw(&mut self.device, &draw)?;
        self.device.memory.unmap_since(mark);
        Ok(())
    }

    fn attachments(&self, step: &description::Draw) -> Result<Attachments, JobError> {
        let mut size = None;
        let mut attach = |name: &str, as_depth: bool| {
            let image = self.resources.image(name)?;
            let [width, height, _] = image.view.size;
            if image.is_depth != as_depth {
                Err(invalid!(
                    "the format of {name:?} does not suit a {} attachment",
                    if as_depth { "depth" } else { "colour" }
                ))
            } else if *size.get_or_insert([width, height]) != [width, height] {
                Err(invalid!("{name:?} differs in size from the other attachments"))
            } else {
                Ok(image)
            }
        };
        let colors = step.color.iter().map(|name| name.as_ref().map(|name| attach(name, false)).transpose());
        let colors = colors.collect::<Result<_, _>>()?;
        let depth = step.depth.as_ref().map(|depth| {
            let (compare, write) = (depth.compare.unwrap_or(Compare::Less), depth.write.unwrap_or(true));
            attach(&depth.image, true).map(|image| DepthTarget { image: image.view, compare, write })
        });
        Ok((colors, depth.transpose()?, size.ok_or_else(|| invalid!("the draw has no attachment"))?))
    }

    fn vertex_buffer(
        &self,
        wanted: &VertexAttribute,
        given: &[description::Attribute],
    ) -> Result<BufferDescriptor, JobError> {
        let given = given.iter().find(|given| given.location == wanted.location);
        let given = given.ok_or_else(|| invalid!("the shader reads it, and the job does not give it"))?;
        let VertexAttribute { format, stride, rate, .. } = vertex_attribute(given);
        if rate != wanted.rate || !format.starts_with(wanted.format) {
            return Err(invalid!("the object was compiled for {} by {:?}", wanted.format.name(), wanted.rate));
        }
        if stride > BufferDescriptor::MAX_STRIDE {
            return Err(invalid!("its stride is past the limit of {}", BufferDescriptor::MAX_STRIDE));
        }
        let buffer = self.resources.buffer(&given.buffer)?;
        let (address, bytes) = (buffer.address + u64::from(given.offset), buffer.bytes.saturating_sub(given.offset));
        Ok(BufferDescriptor::vertices(self.device.target, address, bytes, stride, format.bytes()))
    }
}

/// Rounds the invocations for a pixel up to a power of two. A shader may ask for one for each sample.
fn multisampling(step: &description::Draw, per_sample: bool) -> Result<Multisampling, JobError> {
    if ![1, 2, 4, 8, 16].contains(&step.samples) || !(0.0..=1.0).contains(&step.min_sample_shading) {
        return Err(invalid!("`samples` must be 1, 2, 4, 8 or 16, and `min_sample_shading` within 0 to 1"));
    }
    let invocations =
        if per_sample { step.samples } else { (step.min_sample_shading * step.samples as f32).ceil() as u32 };
    Ok(Multisampling { log2_samples: step.samples.ilog2(), log2_invocations: invocations.next_power_of_two().ilog2() })
}

/// The colour attachments by location, the depth attachment, and the size that they share.
type Attachments = (Vec<Option<Image>>, Option<DepthTarget>, [u32; 2]);

fn repeated(mut numbers: impl Iterator<Item = u32>) -> Option<u32> {
    let mut seen = BTreeSet::new();
    numbers.find(|&number| !seen.insert(number))
}

fn vertex_attribute(given: &description::Attribute) -> VertexAttribute {
    let mut attribute = VertexAttribute::new(given.location, given.format);
    attribute.stride = given.stride.unwrap_or(attribute.stride);
    attribute.rate = if given.per_instance { InputRate::Instance } else { InputRate::Vertex };
    attribute
}
