//! Images and samplers as values. One stays a resource and an index until it is stored, chosen or put in a composite.

use super::pointer::DescriptorRef;
use crate::types::HANDLE_SCALARS;
use gcnc_ir::types::{ImageType, Qualifiers};
use gcnc_ir::{Dim, ResourceId, Texture, TextureFlags, TextureMode, TextureOperands, Value};

/// Where the descriptor of an image or a sampler lies.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Bound(DescriptorRef),
    /// The shader has chosen among resources: these are the [`HANDLE_SCALARS`].
    Chosen([Value; HANDLE_SCALARS as usize]),
    Undefined,
}

/// An image, a sampler, an image with a sampler, or an array of such. It is turned into handles where it is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Descriptor {
    pub main: Origin,
    pub sampler: Option<Origin>,
    pub qualifiers: Qualifiers,
}

impl Descriptor {
    pub fn bound(main: DescriptorRef, sampler: Option<ResourceId>, qualifiers: Qualifiers) -> Self {
        let sampler = sampler.map(|resource| Origin::Bound(DescriptorRef { resource, ..main }));
        Self { main: Origin::Bound(main), sampler, qualifiers }
    }

    pub fn bindings(&mut self) -> impl Iterator<Item = &mut DescriptorRef> {
        let origins = self.sampler.iter_mut().chain([&mut self.main]);
        origins.filter_map(|origin| if let Origin::Bound(binding) = origin { Some(binding) } else { None })
    }
}

/// An image operation that is being put together.
#[derive(Clone, Debug)]
pub(super) struct TextureRequest {
    pub texture: Texture,
    pub operands: TextureOperands,
    pub descriptor: Descriptor,
    pub image: ImageType,
}

impl TextureRequest {
    pub fn new(mode: TextureMode, descriptor: Descriptor, image: ImageType) -> Self {
        let mut flags = TextureFlags::empty();
        flags.set(TextureFlags::ARRAYED, image.arrayed || image.attachment);
        flags.set(TextureFlags::MULTISAMPLED, image.multisampled);
        flags.set(TextureFlags::INTEGER, image.component.is_int());
        flags.set(TextureFlags::STORAGE, image.storage);
        if matches!(mode, TextureMode::Load | TextureMode::Store) {
            flags.set(
                TextureFlags::COHERENT,
                descriptor.qualifiers.intersects(Qualifiers::COHERENT | Qualifiers::VOLATILE),
            );
            flags.set(TextureFlags::VOLATILE, descriptor.qualifiers.contains(Qualifiers::VOLATILE));
        }
        Self {
            texture: Texture { mode, dim: image.dim, flags },
            operands: TextureOperands::default(),
            descriptor,
            image,
        }
    }

    pub fn coordinate_count(&self) -> usize {
        let has_layer = self.image.arrayed && self.texture.mode != TextureMode::QueryLod;
        let is_storage_cube = self.image.dim == Dim::Cube && !self.texture.has_sampler();
        self.texture.axes() + usize::from(has_layer && !is_storage_cube)
    }
}
