//! A shader: its functions, and what it declares apart from them.

use crate::{
    Feedback, Function, FunctionId, Geometry, Interface, LocationId, Parameter, ResourceId, Stage, Tessellation, Type,
};
use gcnc_entity::EntityMap;

/// A shader.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The stage that it runs in.
    pub stage: Stage,
    /// The entry point, then the functions that it calls. A function calls only later ones.
    pub functions: EntityMap<FunctionId, Function>,
    /// The descriptors that it may use.
    pub resources: EntityMap<ResourceId, Resource>,
    /// The size of a compute shader's work group.
    pub workgroup_size: [u32; 3],
    /// The most work groups that it is ever launched with, along each axis.
    pub max_group_count: Option<[u32; 3]>,
    /// The parameters of a compute shader's entry point.
    pub parameters: Vec<Parameter>,
    /// How many lanes it assumes a subgroup to have; `None` if it is right for any number.
    pub subgroup_size: Option<u32>,
    /// The size of a compute shader's shared memory.
    pub shared_bytes: u32,
    /// The size of the push constants.
    pub push_constant_bytes: u32,
    /// What a tessellation shader says of the tessellator.
    pub tessellation: Tessellation,
    /// What a geometry shader takes and emits.
    pub geometry: Geometry,
    /// The outputs that transform feedback captures.
    pub feedback: Feedback,
    /// The varyings that the source declares. The text form declares none.
    pub interface: Option<Interface>,
    /// How many of the distances clip: a fragment shader's inputs, or any other's outputs. Cull distances follow them.
    pub clip_distances: u8,
    /// How many of the distances cull.
    pub cull_distances: u8,
    /// What the source calls the varyings, by ascending location.
    pub varying_names: Vec<VaryingName>,
    /// How it is run.
    pub modes: Modes,
    /// How it treats floats.
    pub float_controls: FloatControls,
    /// The words of all [`Op::Table`](crate::Op::Table)s.
    pub table_words: Vec<u32>,
    /// The names of its source files.
    pub files: Vec<String>,
    /// The places in those files that instructions come from.
    pub locations: Vec<Location>,
}

impl Module {
    /// The entry point's function.
    #[inline]
    pub fn entry(&self) -> &Function {
        &self.functions[FunctionId::ENTRY]
    }

    /// The same, to change.
    #[inline]
    pub fn entry_mut(&mut self) -> &mut Function {
        &mut self.functions[FunctionId::ENTRY]
    }

    /// Whether its lanes come in quads. Without them, a sample that names no level takes level 0.
    pub fn has_quads(&self) -> bool {
        self.stage == Stage::Fragment || self.stage == Stage::Compute && self.modes.contains(Modes::QUADS)
    }

    /// Adds a location.
    pub fn add_location(&mut self, location: Location) -> LocationId {
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
        }
        LocationId::new(self.locations.len())
    }

    /// The location with this id, if it stands for one.
    pub fn location(&self, id: LocationId) -> Option<Location> {
        self.locations.get(id.index().checked_sub(1)?).copied()
    }
}

/// The name by which the varying at a location is matched with the other stage's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VaryingName {
    /// The location that it has in this shader.
    pub location: u8,
    /// It differs for each location.
    pub name: String,
    /// Whether the name is a semantic of HLSL.
    pub is_semantic: bool,
    /// Whether the source gives the location.
    pub has_location: bool,
    /// Whether it is an input of a tessellation or geometry shader. Those come after the outputs.
    pub is_input: bool,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// An index into [`Module::files`].
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
}

/// A descriptor, or an array of them. Several resources may share a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// What it describes.
    pub kind: ResourceKind,
    /// The number of array elements: 1 if it is no array, 0 if the shader does not say.
    pub count: u32,
}

/// The kinds of resource. A combined image and sampler is two resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// A buffer that is only read.
    UniformBuffer,
    /// A buffer that may be written.
    StorageBuffer,
    /// A formatted buffer that is only read.
    UniformTexelBuffer,
    /// A formatted buffer that may be written.
    StorageTexelBuffer,
    /// An image that is sampled or fetched.
    SampledImage,
    /// An image that is loaded and stored.
    StorageImage,
    /// A sampler.
    Sampler,
}

impl ResourceKind {
    /// Whether a shader may write to it.
    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::StorageTexelBuffer | Self::StorageImage)
    }

    /// The type of its handles.
    pub fn handle_type(self) -> Type {
        match self {
            Self::SampledImage | Self::StorageImage => Type::IMAGE,
            Self::Sampler => Type::SAMPLER,
            _ => Type::BUFFER,
        }
    }
}

bitflags::bitflags! {
    /// How a shader is run.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u8 {
        /// Depth and stencil are tested before the fragment shader.
        const EARLY_FRAGMENT_TESTS = 1;
        /// The fragment shader runs once for each sample.
        const PER_SAMPLE = 1 << 1;
        /// Helper invocations take part in every subgroup operation.
        const HELPERS_VOTE = 1 << 2;
        /// In a compute shader, each four lanes are a quad, which gives a sample its level of detail.
        const QUADS = 1 << 3;
    }
}

bitflags::bitflags! {
    /// How a shader treats floats. By default f32 denormals are flushed, others are kept, and results round to nearest.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FloatControls: u8 {
        /// f32 denormals are kept.
        const KEEP_DENORMALS_32 = 1;
        /// f16 and f64 denormals are flushed.
        const FLUSH_DENORMALS_16_64 = 1 << 1;
        /// f32 results round toward zero.
        const ROUND_TO_ZERO_32 = 1 << 2;
        /// f16 and f64 results round toward zero.
        const ROUND_TO_ZERO_16_64 = 1 << 3;
        /// f32 denormals must be flushed, where by default they merely may be.
        const FLUSH_DENORMALS_32 = 1 << 4;
        /// Every operation is precise: signed zeros, infinities and NaN are kept.
        const PRECISE = 1 << 5;
        /// Every operation is computed as written, except that a product and a sum may fuse unless either is precise.
        const FUSE_ONLY = 1 << 6;
    }
}

impl FloatControls {
    /// Whether results of this type round toward zero.
    pub fn rounds_to_zero(self, ty: Type) -> bool {
        ty.is_float() && self.contains(if ty == Type::F32 { Self::ROUND_TO_ZERO_32 } else { Self::ROUND_TO_ZERO_16_64 })
    }

    /// Whether no arithmetic on this type may let a denormal through.
    pub fn must_flush(self, ty: Type) -> bool {
        self.contains(if ty == Type::F32 { Self::FLUSH_DENORMALS_32 } else { Self::FLUSH_DENORMALS_16_64 })
    }
}
