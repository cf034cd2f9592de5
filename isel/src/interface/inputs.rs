//! The inputs of each stage: the VGPRs that the hardware fills, vertex attributes and interpolants.

use super::{Interface, Pipeline};
use crate::{Error, plan::Needs};
use gcnc_ir::{Axis, Builtin, Interpolation, IoSlot, Modes, Module, SamplePoint, Shading, Stage};
use gcnc_machine::function::MachineFunction;
use gcnc_machine::info::{
    Abi, InputRate, Interpolant, PixelInfo, PsInputs, UserData, Varying, VertexAttribute, VertexFormat, VertexInfo,
};
use gcnc_machine::isa::Reg;

const PRIMITIVE_ID_VGPR: u8 = 2;
const MAX_INTERPOLANTS: u32 = 32;

/// Unlike v1, this is not divided by a step rate that the driver would have to set.
const INSTANCE_ID_VGPR: u8 = 3;

pub(super) fn vertex_info(needs: &Needs, pipeline: &Pipeline) -> Result<VertexInfo, Error> {
    let mut info = VertexInfo::default();
    for &((slot, _), _) in &needs.inputs {
        let IoSlot::Location(location) = slot else { continue };
        let is_integer = needs.integer_inputs.contains(&slot);
        let given = pipeline.attributes.iter().find(|attribute| attribute.covers(location.into()));
        let format = if is_integer { VertexFormat::Rgba32Uint } else { VertexFormat::Rgba32Float };
        let attribute = given.copied().unwrap_or(VertexAttribute::new(location.into(), format));
        if attribute.format.is_fetched_as_integers() != is_integer {
            let read = if is_integer { "integers or 64-bit numbers" } else { "floats of up to 32 bits" };
            let name = attribute.format.name();
            return Err(Error::Options(format!(
                "attribute {location}: the shader reads {read}, which {name} does not give"
            )));
        }
        if info.attributes.last() != Some(&attribute) {
            info.attributes.push(attribute);
        }
    }
    Ok(info)
}

/// Whether the shader needs the vertex index, and whether the instance index.
fn indices(needs: &Needs, vertex: Option<&VertexInfo>) -> [bool; 2] {
    let has_rate = |rate| vertex.is_some_and(|vertex| vertex.attributes.iter().any(|attribute| attribute.rate == rate));
    [
        needs.has(Builtin::VertexIndex) || has_rate(InputRate::Vertex),
        needs.has(Builtin::InstanceIndex) || has_rate(InputRate::Instance),
    ]
}

/// What the inputs need in user SGPRs.
pub(super) fn user_data(
    module: &Module,
    needs: &Needs,
    abi: Abi,
    vertex: Option<&VertexInfo>,
) -> impl Iterator<Item = UserData> + use<> {
    let [vertex_index, instance_index] = indices(needs, vertex);
    // PAL writes both bases at each draw, side by side, even if the shader reads one or neither.
    let has_both_bases = abi == Abi::AmdPal && module.stage == Stage::Vertex;
    let wanted = [
        (UserData::VertexBuffers, module.stage == Stage::Vertex && !needs.inputs.is_empty()),
        (UserData::SamplePositions, needs.has_sample_positions),
        (UserData::SampleShading, needs.has(Builtin::SampleMask) && !runs_per_sample(module, needs)),
        (UserData::BaseVertex, has_both_bases || vertex_index || needs.has(Builtin::BaseVertex)),
        (UserData::BaseInstance, has_both_bases || instance_index || needs.has(Builtin::BaseInstance)),
        (UserData::DrawIndex, needs.has(Builtin::DrawIndex)),
    ];
    wanted.into_iter().filter_map(|(content, is_wanted)| is_wanted.then_some(content))
}

/// Whether the shader itself asks to run once for each sample.
fn runs_per_sample(module: &Module, needs: &Needs) -> bool {
    let at_sample = PsInputs::PERSP_SAMPLE | PsInputs::LINEAR_SAMPLE;
    module.modes.contains(Modes::PER_SAMPLE)
        || needs.has(Builtin::SampleId)
        || needs.builtins.iter().filter_map(|&builtin| pixel_input(builtin)).any(|input| input.0.intersects(at_sample))
}

/// The pixel input that holds a built-in, and which of its VGPRs.
fn pixel_input(builtin: Builtin) -> Option<(PsInputs, u8)> {
    let weights = |Interpolation { linear, at }| {
        let perspective = match at {
            SamplePoint::Sample => PsInputs::PERSP_SAMPLE,
            SamplePoint::Center => PsInputs::PERSP_CENTER,
            SamplePoint::Centroid => PsInputs::PERSP_CENTROID,
        };
        PsInputs::from_bits_retain(perspective.bits() << (4 * u32::from(linear)))
    };
    Some(match builtin {
        Builtin::BarycentricI(interpolation) => (weights(interpolation), 0),
        Builtin::BarycentricJ(interpolation) => (weights(interpolation), 1),
        Builtin::PullModel(axis) => (PsInputs::PERSP_PULL_MODEL, axis as u8),
        Builtin::FragCoord(Axis::X) => (PsInputs::POS_X_FLOAT, 0),
        Builtin::FragCoord(Axis::Y) => (PsInputs::POS_Y_FLOAT, 0),
        Builtin::FragCoord(Axis::Z) => (PsInputs::POS_Z_FLOAT, 0),
        Builtin::FragW => (PsInputs::POS_W_FLOAT, 0),
        Builtin::FrontFacing => (PsInputs::FRONT_FACE, 0),
        Builtin::SampleId | Builtin::Layer => (PsInputs::ANCILLARY, 0),
        Builtin::SampleCoverage => (PsInputs::SAMPLE_COVERAGE, 0),
        _ => return None,
    })
}

/// The weight at the pixel's centre that goes with one at its centroid.
pub fn center_for(builtin: Builtin) -> Option<Builtin> {
    let center = |linear| Interpolation { linear, at: SamplePoint::Center };
    match builtin {
        Builtin::BarycentricI(Interpolation { linear, at: SamplePoint::Centroid }) => {
            Some(Builtin::BarycentricI(center(linear)))
        }
        Builtin::BarycentricJ(Interpolation { linear, at: SamplePoint::Centroid }) => {
            Some(Builtin::BarycentricJ(center(linear)))
        }
        _ => None,
    }
}

/// What a vertex shader's output, or a fragment shader's input, is called outside.
pub fn varying(slot: IoSlot) -> Option<Varying> {
    Some(match slot {
        IoSlot::Location(location) => Varying::Location(location.into()),
        IoSlot::Distances(half) => Varying::Distances(half),
        IoSlot::CullDistances(half) => Varying::CullDistances(half),
        IoSlot::Layer => Varying::Layer,
        IoSlot::Viewport => Varying::Viewport,
        IoSlot::PrimitiveId => Varying::PrimitiveId,
        IoSlot::PointCoord => Varying::PointCoord,
        _ => return None,
    })
}

impl Interface {
    pub(super) fn lay_out_vgprs(
        &mut self,
        module: &Module,
        needs: &Needs,
        pipeline: &Pipeline,
        output: &mut MachineFunction,
    ) -> Result<(), Error> {
        let [vertex_index, instance_index] = indices(needs, output.info.shader.vertex.as_ref());
        let local_ids = Axis::ALL.map(|axis| (Builtin::LocalId(axis), axis as u8, needs.has(Builtin::LocalId(axis))));
        let ids = [(Builtin::VertexIndex, 0, vertex_index), (Builtin::InstanceIndex, INSTANCE_ID_VGPR, instance_index)];
        for (builtin, vgpr, _) in ids.into_iter().chain(local_ids).filter(|id| id.2) {
            self.builtins.push((builtin, output.argument(Reg::vgprs(vgpr, 1))));
            output.info.last_id_vgpr = vgpr;
        }
        if module.stage == Stage::Vertex && pipeline.exports_primitive_id {
            self.primitive_id = Some(output.argument(Reg::vgprs(PRIMITIVE_ID_VGPR, 1)));
            output.info.last_id_vgpr = output.info.last_id_vgpr.max(PRIMITIVE_ID_VGPR);
        }
        output.info.input_vgprs = output.info.last_id_vgpr + 1;
        if module.stage == Stage::Fragment {
            Error::check_limit("interpolants", needs.inputs.len() as u64, MAX_INTERPOLANTS)?;
            self.lay_out_pixel_inputs(module, needs, pipeline.forced_ps_inputs, output);
        }
        Ok(())
    }

    fn lay_out_pixel_inputs(&mut self, module: &Module, needs: &Needs, forced: PsInputs, output: &mut MachineFunction) {
        let for_mask = [Builtin::SampleCoverage, Builtin::SampleId].iter().filter(|_| needs.has(Builtin::SampleMask));
        let inputs =
            needs.builtins.iter().chain(for_mask).filter_map(|&builtin| Some((builtin, pixel_input(builtin)?)));
        let read: PsInputs = inputs.clone().map(|(_, (input, _))| input).collect();
        let enabled = read.made_safe(forced);
        let layout = enabled | forced;
        let centers = needs.builtins.iter().filter_map(|&builtin| center_for(builtin));
        let centers = centers.filter_map(|center| Some((center, pixel_input(center)?)));
        for (builtin, (input, offset)) in inputs.chain(centers.filter(|(_, (input, _))| enabled.contains(*input))) {
            let reg = Reg::vgprs(layout.first_vgpr(input) + offset, 1);
            let shared = output.arguments.iter().find(|argument| argument.reg == reg).map(|argument| argument.value);
            self.builtins.push((builtin, shared.unwrap_or_else(|| output.argument(reg))));
        }
        let mut pixel = PixelInfo::default();
        pixel.interpolants.extend(needs.inputs.iter().filter_map(|&((slot, shading), _)| {
            let mut interpolant = Interpolant::new(varying(slot)?, shading != Shading::Smooth);
            interpolant.per_vertex = shading == Shading::PerVertex;
            Some(interpolant)
        }));
        pixel.per_sample = runs_per_sample(module, needs);
        let info = &mut output.info;
        (info.spi_ps_input_addr, info.spi_ps_input_ena, info.input_vgprs) = (layout, enabled, layout.vgprs());
        info.shader.pixel = Some(pixel);
    }
}
