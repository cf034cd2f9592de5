//! A job as its JSON file describes it. `docs/jobs.md` gives the meaning of each key.

use crate::blend::Blend;
use crate::descriptor::{Compare, Filter, Wrap};
use crate::format::{DataFormat, Format, NumberFormat};
use gcnc_machine::info::{Topology, VertexFormat};
use gcnc_machine::names::HlslRegister;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    pub version: u32,
    /// A hint for whoever chooses the targets to run on.
    #[serde(default, rename = "targets")]
    _targets: Vec<String>,
    pub robust_access: Option<bool>,
    #[serde(default)]
    pub buffers: BTreeMap<String, Data>,
    #[serde(default)]
    pub images: BTreeMap<String, Image>,
    #[serde(default)]
    pub samplers: BTreeMap<String, Sampler>,
    pub steps: Vec<Step>,
}

/// A run of bytes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Data {
    File(String),
    Hex(String),
    U32(Vec<u32>),
    I32(Vec<i32>),
    F32(Vec<f32>),
    Zeros(u64),
    /// The address of a buffer. Among a kernel's arguments it is that buffer.
    #[serde(alias = "buffer")]
    Address(Address),
    Concat(Vec<Data>),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "an address is a buffer's name, or has `buffer` and `offset`")]
pub(super) enum Address {
    Start(String),
    Within { buffer: String, offset: u32 },
}

impl Address {
    pub fn buffer_and_offset(&self) -> (&str, u32) {
        match self {
            Self::Start(buffer) => (buffer, 0),
            Self::Within { buffer, offset } => (buffer, *offset),
        }
    }
}

/// The format of an image or of a texel buffer.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct TexelFormat {
    pub format: Format,
    pub is_depth: bool,
}

impl TryFrom<String> for TexelFormat {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let format = match name.as_str() {
            "d32_sfloat" => Some(Format { data: DataFormat::D32, number: NumberFormat::Float }),
            "r8g8b8a8_srgb" => Some(Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Srgb }),
            _ => VertexFormat::from_name(&name).and_then(Format::of_texels),
        };
        Ok(Self { is_depth: name == "d32_sfloat", format: format.ok_or(format!("unknown texel format {name:?}"))? })
    }
}

fn one() -> u32 {
    1
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Image {
    pub format: TexelFormat,
    #[serde(default)]
    pub kind: ImageKind,
    pub size: Vec<u32>,
    pub layers: Option<u32>,
    #[serde(default = "one")]
    pub levels: u32,
    #[serde(default = "one")]
    pub samples: u32,
    pub data: Option<Data>,
    pub clear: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) enum ImageKind {
    #[serde(rename = "1d")]
    D1,
    #[default]
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "3d")]
    D3,
    #[serde(rename = "cube")]
    Cube,
    #[serde(rename = "1d_array")]
    D1Array,
    #[serde(rename = "2d_array")]
    D2Array,
    #[serde(rename = "cube_array")]
    CubeArray,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Sampler {
    pub filter: Filter,
    pub min_filter: Option<Filter>,
    pub mag_filter: Option<Filter>,
    pub mipmap: Filter,
    pub address: Wrap,
    pub compare: Option<Compare>,
    pub unnormalized: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    Dispatch(Dispatch),
    Draw(Box<Draw>),
    Kernel(Kernel),
    Resolve(Resolve),
    Save(Save),
}

impl Step {
    /// How a message names the step with this index.
    pub fn describe(&self, index: usize) -> String {
        let kind = match self {
            Self::Dispatch(_) => "dispatch",
            Self::Draw(_) => "draw",
            Self::Kernel(_) => "kernel",
            Self::Resolve(_) => "resolve",
            Self::Save(_) => "save",
        };
        format!("step {} ({kind})", index + 1)
    }
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a shader is a path, or has `file` and perhaps `entry` and `constants`"
)]
pub(super) enum Shader {
    Path(String),
    Detailed {
        file: String,
        entry: Option<String>,
        #[serde(default)]
        constants: BTreeMap<String, u32>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dispatch {
    pub shader: Shader,
    pub groups: [u32; 3],
    pub push_constants: Option<Data>,
    #[serde(default)]
    pub bindings: Vec<BoundResource>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Draw {
    pub vertex: Shader,
    pub tess_control: Option<Shader>,
    pub tess_evaluation: Option<Shader>,
    pub geometry: Option<Shader>,
    pub fragment: Option<Shader>,
    #[serde(default = "triangle_list", deserialize_with = "topology")]
    pub topology: Topology,
    pub patch_control_points: Option<u8>,
    pub vertex_count: Option<u32>,
    #[serde(default = "one")]
    pub instance_count: u32,
    pub first_vertex: Option<u32>,
    #[serde(default)]
    pub first_instance: u32,
    pub indices: Option<Indices>,
    #[serde(default)]
    pub primitive_restart: bool,
    #[serde(default)]
    pub transform_feedback: Vec<Option<String>>,
    #[serde(default)]
    pub rasterizer_discard: bool,
    pub area: Option<[u32; 2]>,
    pub layers: Option<u32>,
    #[serde(default)]
    pub view_mask: u32,
    pub blend: Option<Blend>,
    pub samples: Option<u32>,
    #[serde(default)]
    pub sample_shading: bool,
    #[serde(default)]
    pub min_sample_shading: f32,
    #[serde(default)]
    pub attributes: Vec<Attribute>,
    #[serde(default)]
    pub color: Vec<Option<String>>,
    pub depth: Option<Depth>,
    pub push_constants: Option<Data>,
    #[serde(default)]
    pub bindings: Vec<BoundResource>,
}

fn triangle_list() -> Topology {
    Topology::TriangleList
}

fn topology<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Topology, D::Error> {
    let name = String::deserialize(deserializer)?;
    Topology::ALL.into_iter().find(|topology| topology.name() == name).ok_or_else(|| {
        let names = Topology::ALL.map(Topology::name).join(", ");
        serde::de::Error::custom(format_args!("unknown topology {name:?}, expected one of {names}"))
    })
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Indices {
    pub buffer: String,
    #[serde(default, rename = "type")]
    pub index_type: IndexType,
    pub count: u32,
    #[serde(default)]
    pub first: u32,
    #[serde(default)]
    pub vertex_offset: i32,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum IndexType {
    Uint16,
    #[default]
    Uint32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolve {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Attribute {
    pub location: u32,
    pub format: VertexFormat,
    pub buffer: String,
    #[serde(default)]
    pub offset: u32,
    pub stride: Option<u32>,
    #[serde(default)]
    pub per_instance: bool,
    pub binding: Option<u8>,
    pub divisor: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Depth {
    pub image: String,
    pub compare: Option<Compare>,
    pub write: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kernel {
    pub object: String,
    pub name: String,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    #[serde(default)]
    pub args: Vec<Data>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Save {
    pub resource: String,
    #[serde(rename = "as")]
    pub file: String,
}

/// Exactly one of the resources is given.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BoundResource {
    #[serde(default)]
    pub set: u32,
    pub binding: Option<u32>,
    pub register: Option<HlslRegister>,
    pub name: Option<String>,
    #[serde(default)]
    pub element: u32,
    pub uniform_buffer: Option<String>,
    pub storage_buffer: Option<String>,
    pub uniform_texel_buffer: Option<TexelBuffer>,
    pub storage_texel_buffer: Option<TexelBuffer>,
    pub sampled_image: Option<String>,
    pub storage_image: Option<String>,
    pub sampler: Option<String>,
    pub combined_image_sampler: Option<CombinedImageSampler>,
    pub input_attachment: Option<InputAttachment>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TexelBuffer {
    pub buffer: String,
    pub format: TexelFormat,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CombinedImageSampler {
    pub image: String,
    pub sampler: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InputAttachment {
    pub image: String,
    /// These chips read an attachment through its descriptor, and have no use for its index.
    #[serde(default, rename = "index")]
    _index: u32,
}
