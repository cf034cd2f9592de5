//! The descriptors that a shader reads, and where they lie.

use super::UserData;
use crate::names::HlslRegister;
use serde::{Deserialize, Serialize};

/// A descriptor, or an array of them. A combined image and sampler is two bindings with one number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
    /// What the descriptor describes.
    pub kind: DescriptorKind,
    /// The number of array elements that there is room for.
    pub count: u32,
    /// Where the first element lies in its home, in bytes.
    pub offset: u32,
    /// The distance between elements, in bytes.
    pub stride: u32,
    /// Whether the shader may write to the resource.
    pub written: bool,
    /// Whether it is a kernel's argument that the code never reads. It keeps its place, and may hold anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    /// What holds the descriptors.
    #[serde(default, skip_serializing_if = "DescriptorHome::is_set")]
    pub home: DescriptorHome,
    /// For an inline uniform block, the size of the data that lies there in place of a descriptor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inline_bytes: Option<u32>,
    /// For a dynamic buffer, the number of its first element's [offset](super::UserData::DynamicOffset).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dynamic_offset: Option<u32>,
    /// The byte offset of a push constant that is added to the index of each element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index_push_constant: Option<u32>,
    /// Its register, if it comes from HLSL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub register: Option<HlslRegister>,
    /// Its name, if the source leaves its number to the compiler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Binding {
    /// `count` descriptors that are only read, packed at the start of their set.
    #[doc(hidden)]
    pub fn new(set: u32, binding: u32, kind: DescriptorKind, count: u32) -> Self {
        Self {
            set,
            binding,
            kind,
            count,
            offset: 0,
            stride: kind.bytes(),
            written: false,
            unused: false,
            home: DescriptorHome::Set,
            inline_bytes: None,
            dynamic_offset: None,
            index_push_constant: None,
            register: None,
            name: None,
        }
    }

    /// What user data holds its descriptor, if that is its home.
    #[doc(hidden)]
    pub fn as_user_data(&self) -> UserData {
        let Self { set, binding, .. } = *self;
        match self.kind {
            DescriptorKind::SampledImage | DescriptorKind::StorageImage => UserData::Image { set, binding },
            DescriptorKind::Sampler => UserData::Sampler { set, binding },
            _ => UserData::Buffer { set, binding },
        }
    }

    /// The size of one element.
    pub fn element_bytes(&self) -> u32 {
        self.inline_bytes.unwrap_or(self.kind.bytes())
    }
}

/// What holds a binding's descriptors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DescriptorHome {
    /// The table of its own set.
    #[default]
    Set,
    /// The table of the push constants.
    PushConstants,
    /// The heap with this number. Any bindings may share its elements.
    Heap(u8),
    /// User SGPRs, or the user table.
    UserData,
    /// The code: it is an immutable sampler.
    Code,
}

impl DescriptorHome {
    fn is_set(&self) -> bool {
        *self == Self::Set
    }
}

/// The kinds of descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DescriptorKind {
    /// A buffer descriptor with stride 0. With amdhsa: a 64-bit address, then a 32-bit size in bytes.
    UniformBuffer,
    /// As a uniform buffer.
    StorageBuffer,
    /// A buffer descriptor with a format, whose stride is the texel's size.
    UniformTexelBuffer,
    /// As a uniform texel buffer.
    StorageTexelBuffer,
    /// An image descriptor.
    SampledImage,
    /// An image descriptor for one level. Cubes, and 3D images before gfx9, are described as 2D arrays.
    StorageImage,
    /// A sampler descriptor.
    Sampler,
}

impl DescriptorKind {
    /// The size of one descriptor.
    pub fn bytes(self) -> u32 {
        match self {
            Self::SampledImage | Self::StorageImage => 32,
            _ => 16,
        }
    }
}
