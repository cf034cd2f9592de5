//! The state of the pipeline that the code depends on.

use crate::caller::{DescriptorPlace, Layout};
use gcnc_ir::Channel;
use gcnc_machine::info::{Abi, ExportFormat, PsInputs, Topology, VertexAttribute};

/// What the caller says about the pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// The loader's conventions.
    pub abi: Abi,
    /// Whether a buffer access out of range must be harmless.
    pub robust_access: bool,
    /// The vertex attributes. One that is not listed has four 32-bit channels.
    pub attributes: Vec<VertexAttribute>,
    /// How the colour at each location is exported.
    pub color_formats: [ExportFormat; 8],
    /// The bits that SPI_PS_INPUT_ADDR has in any case.
    pub forced_ps_inputs: PsInputs,
    /// Whether a vertex shader passes on the primitive's id.
    pub exports_primitive_id: bool,
    /// Whether it passes on its position as a parameter too.
    pub exports_position: bool,
    /// Where the descriptors lie. The bindings of a set that is not mentioned are packed.
    pub descriptors: Vec<DescriptorPlace>,
    /// Where the rest lies that the driver hands over.
    pub layout: Layout,
    /// Whether a prolog fetches the vertex attributes.
    pub has_prolog: bool,
    /// Whether an epilog exports the colours.
    pub has_epilog: bool,
    /// What the vertices of a draw make up, if that is known.
    pub topology: Option<Topology>,
    /// The control points of each patch that is drawn, if that is known.
    pub patch_control_points: Option<u8>,
    /// Whether each view is drawn to the layer with its number.
    pub multiview: bool,
    /// Each output that pixels read, with the channel in which they read it, if the stages are linked.
    pub fragment_inputs: Option<Vec<(Channel, Channel)>>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            abi: Abi::default(),
            robust_access: false,
            attributes: Vec::new(),
            color_formats: [ExportFormat::Abgr32; 8],
            forced_ps_inputs: PsInputs::empty(),
            exports_primitive_id: false,
            exports_position: false,
            descriptors: Vec::new(),
            layout: Layout::default(),
            has_prolog: false,
            has_epilog: false,
            topology: None,
            patch_control_points: None,
            multiview: false,
            fragment_inputs: None,
        }
    }
}
