//! What a shader is compiled for.

use crate::{
    Abi, BindingName, DescriptorPlace, Error, ErrorKind, ExportFormat, FloatMode, Layout, PsInputs, Stage, Target,
    Topology, VaryingName, VertexAttribute, WaveSize,
};
use gcnc_abi::Pipeline;
use gcnc_entity::sort_by_key;

/// The chip, the loader and the pipeline state that a shader is compiled for. Start with [`Options::new`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The chip.
    pub target: Target,
    /// How many lanes a wave, and so a subgroup, has. By default gcnc chooses for each shader: 64 on GCN and for a shader
    /// that uses subgroups, and otherwise what is likely to be faster.
    pub wave_size: Option<WaveSize>,
    /// The loader. The default is Mesa's.
    pub abi: Abi,
    /// The entry point's name. It may be left out if there is only one, or if one is called `main`.
    pub entry: Option<String>,
    /// The stage that the shader must be of. It also chooses among entry points with the same name.
    pub stage: Option<Stage>,
    /// The id and the bits of each specialisation constant that is not to keep its default.
    pub specialization: Vec<(u32, u64)>,
    /// Whether a buffer access out of range must be harmless. Off by default.
    pub robust_buffer_access: bool,
    /// What overrules the shader's own way of computing floats. By default nothing does.
    pub float_mode: FloatMode,
    /// How the vertex attributes are stored. One that is not listed has four 32-bit channels for each vertex.
    pub vertex_attributes: Vec<VertexAttribute>,
    /// How the colour at each location is exported. The default is four 32-bit channels.
    pub color_formats: [ExportFormat; 8],
    /// The bits that SPI_PS_INPUT_ADDR has even if the shader does not read their inputs.
    pub forced_ps_inputs: PsInputs,
    /// Whether a vertex shader passes on the primitive's id, as it must if the fragment shader reads that. Off by default;
    /// linking turns it on where it is needed.
    pub export_primitive_id: bool,
    /// Whether it passes on its position, as it must if the fragment shader has barycentrics or inputs per vertex. The
    /// same default holds.
    pub export_position: bool,
    /// What the vertices of a draw make up. Transform feedback from a vertex shader needs it from gfx11 on; elsewhere it
    /// is only checked against the shaders.
    pub topology: Option<Topology>,
    /// The control points of each patch that is drawn, from 1 to 32. A pipeline with tessellation needs it.
    pub patch_control_points: Option<u8>,
    /// Whether the pipeline has views, each of which is drawn to the layer with its number. Off by default.
    pub multiview: bool,
    /// Where the descriptors lie in their sets. The bindings of a set that is not mentioned are packed.
    pub descriptor_layout: Vec<DescriptorPlace>,
    /// Which user SGPR holds what, and the rest of the caller's binding model. By default gcnc chooses for each shader.
    pub layout: Layout,
    /// Whether a vertex shader takes its attributes in VGPRs from a [prolog](crate::Compiler::compile_prolog), and so
    /// does not depend on `vertex_attributes`. Off by default.
    pub vertex_prolog: bool,
    /// Whether a fragment shader leaves its colours in VGPRs for an [epilog](crate::Compiler::compile_epilog), and so
    /// does not depend on `color_formats`. Off by default.
    pub fragment_epilog: bool,
    /// What the source calls its bindings. It goes into the shader's info, and does not change the code.
    pub binding_names: Vec<BindingName>,
    /// What the source calls its varyings, in place of any names in IR text. Two stages are matched by these.
    pub varying_names: Vec<VaryingName>,
    /// Whether the object gets a DWARF line table. It does not change the code.
    pub debug_info: bool,
    /// Whether the optional passes run: unrolling, array promotion and scheduling. On by default.
    pub optimize: bool,
    /// Whether gcnc checks its own work after each pass, which is several times slower.
    pub verify: bool,
    /// Leaves the allocator so few registers that it spills. It is for tests, and may go in any release.
    #[doc(hidden)]
    pub tiny_register_budget: bool,
    /// The vertex shader's number of clip distances, if the cull distances are to be passed on behind them.
    pub(crate) vertex_clip_distances: Option<u8>,
}

impl Options {
    /// The defaults for `target`.
    pub fn new(target: Target) -> Self {
        let Pipeline {
            abi,
            robust_access,
            attributes,
            color_formats,
            forced_ps_inputs,
            exports_primitive_id,
            exports_position,
            descriptors,
            layout,
            has_prolog,
            has_epilog,
            topology,
            patch_control_points,
            multiview,
            fragment_inputs: _,
        } = Pipeline::default();
        Self {
            target,
            wave_size: None,
            abi,
            entry: None,
            stage: None,
            specialization: Vec::new(),
            robust_buffer_access: robust_access,
            float_mode: FloatMode::default(),
            vertex_attributes: attributes,
            color_formats,
            forced_ps_inputs,
            export_primitive_id: exports_primitive_id,
            export_position: exports_position,
            topology,
            patch_control_points,
            multiview,
            descriptor_layout: descriptors,
            layout,
            vertex_prolog: has_prolog,
            fragment_epilog: has_epilog,
            binding_names: Vec::new(),
            varying_names: Vec::new(),
            debug_info: false,
            optimize: true,
            verify: false,
            tiny_register_budget: false,
            vertex_clip_distances: None,
        }
    }

    /// Refuses what no shader could be compiled with.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Options, message));
        if let Some(wave) = self.wave_size {
            crate::waves::with_wave(self.target, wave)?;
        }
        if let Some(id) = repeated(self.specialization.iter().map(|&(id, _)| id)) {
            return refuse(format!("constant {id} is given twice"));
        }
        if let Some((set, binding)) = repeated(self.descriptor_layout.iter().map(|place| (place.set, place.binding))) {
            return refuse(format!("set {set}, binding {binding} is placed twice"));
        }
        self.layout.check(self.abi).map_err(Error::of_abi)?;
        let locations = self.vertex_attributes.iter().flat_map(|attribute| {
            (attribute.location..=attribute.location.saturating_add(1)).filter(|&location| attribute.covers(location))
        });
        if let Some(location) = repeated(locations) {
            return refuse(format!("attribute {location} is given twice"));
        }
        let limit = VertexAttribute::MAX_STRIDE;
        match self.vertex_attributes.iter().find(|attribute| attribute.stride > limit) {
            Some(VertexAttribute { location, stride, .. }) => {
                refuse(format!("attribute {location}: its stride of {stride} is past the limit of {limit}"))
            }
            None => Ok(()),
        }
    }

    /// The options of the shaders before the rasteriser, the vertex shader's first, as one.
    pub(crate) fn joined<'a>(all: impl Iterator<Item = &'a Self>, fragment: Option<&'a Self>) -> Result<Self, Error> {
        let mut all = all.map(|options| (options, true)).chain(fragment.map(|options| (options, false)));
        let mut joint = all.next().ok_or_else(|| Error::internal("a pipeline has no options"))?.0.clone();
        for (other, shares_programs) in all {
            agree("target", &mut Some(joint.target.name()), Some(other.target.name()))?;
            agree("ABI", &mut Some(joint.abi), Some(other.abi))?;
            agree("topology", &mut joint.topology, other.topology)?;
            agree("number of a patch's control points", &mut joint.patch_control_points, other.patch_control_points)?;
            joint.multiview |= other.multiview;
            if shares_programs {
                agree("size of waves before the rasteriser", &mut joint.wave_size, other.wave_size)?;
                joint.robust_buffer_access |= other.robust_buffer_access;
                (joint.debug_info, joint.verify) = (joint.debug_info | other.debug_info, joint.verify | other.verify);
                if joint.layout == Layout::default() {
                    joint.layout.clone_from(&other.layout);
                } else if ![&joint.layout, &Layout::default()].contains(&&other.layout) {
                    return Err(Error::new(
                        ErrorKind::Options,
                        "the stages before the rasteriser differ in their layouts",
                    ));
                }
                joint.descriptor_layout.extend(&other.descriptor_layout);
                joint.binding_names.extend_from_slice(&other.binding_names);
            }
        }
        sort_by_key(&mut joint.descriptor_layout, |place| (place.set, place.binding, place.offset, place.stride));
        joint.descriptor_layout.dedup();
        joint.check().map(|()| joint)
    }

    pub(crate) fn pipeline(&self) -> Pipeline {
        Pipeline {
            abi: self.abi,
            robust_access: self.robust_buffer_access,
            attributes: self.vertex_attributes.clone(),
            color_formats: self.color_formats,
            forced_ps_inputs: self.forced_ps_inputs,
            exports_primitive_id: self.export_primitive_id,
            exports_position: self.export_position,
            descriptors: self.descriptor_layout.clone(),
            layout: self.layout.clone(),
            has_prolog: self.vertex_prolog,
            has_epilog: self.fragment_epilog,
            topology: self.topology,
            patch_control_points: self.patch_control_points,
            multiview: self.multiview,
            fragment_inputs: None,
        }
    }
}

/// Gives `joint` what another stage's options say, unless it has said something else.
fn agree<T: Copy + std::fmt::Debug + PartialEq>(
    what: &str,
    joint: &mut Option<T>,
    other: Option<T>,
) -> Result<(), Error> {
    if let Some((first, second)) = joint.zip(other).filter(|(first, second)| first != second) {
        let problem = format_args!("the stages' options differ in the {what}: {first:?} and {second:?}");
        return Err(Error::new(ErrorKind::Options, problem));
    }
    *joint = joint.or(other);
    Ok(())
}

/// The least key that comes more than once.
fn repeated<K: Copy + Ord>(keys: impl Iterator<Item = K>) -> Option<K> {
    let mut keys: Vec<K> = keys.collect();
    keys.sort_unstable();
    keys.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
