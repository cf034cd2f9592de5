//! Builds what a shader's user SGPRs hold or point to: descriptor tables, push constants and the like.

use super::bindings::{Bindings, describe};
use super::description::{self, TexelBuffer};
use super::kernel::hidden_arguments;
use super::layouts::dynamic_offset;
use super::load::Loaded;
use super::pal::OwnValues;
use super::resources::{Buffer, Resources};
use super::{JobError, invalid};
use crate::descriptor::{BufferDescriptor, ImageDescriptor, ImageType, Selects};
use crate::driver::{Grid, OVERREAD_BYTES, ring_table};
use crate::format::{DataFormat, Format, NumberFormat};
use crate::memory::{Half, Memory, Usage, bytes_of, pointer_to};
use crate::registers::draw::STREAMS;
use crate::state::Multisampling;
use gcnc_machine::info::{Abi, Binding, DescriptorHome, DescriptorKind, ShaderInfo, UserData};
use gcnc_machine::target::{Capabilities, Target};

/// The most bytes of a descriptor set, of push constants, and of kernel arguments.
pub(super) const MAX_TABLE_BYTES: u64 = 1 << 22;
const MAX_SETS: u32 = 256;

/// What a dispatch or a draw gives its shaders.
pub(super) struct Inputs<'a> {
    pub target: Target,
    pub resources: &'a Resources<'a>,
    bindings: Bindings<'a>,
    pub push_constants: Vec<u8>,
    pub grid: Grid,
    pub vertex_buffers: Vec<u32>,
    pub first_vertex: u32,
    pub first_instance: u32,
    pub multisampling: Multisampling,
    pub view_index: u32,
    pub feedback_buffers: [Option<Buffer>; STREAMS],
    /// What another driver provides in the job's place.
    pub given: Option<&'a dyn Fn(UserData) -> Option<Vec<u32>>>,
}

/// A table, with room after it for loads that are wider than they need be.
fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len() + OVERREAD_BYTES, 0);
    bytes
}

/// Maps a table where an HSA runtime would.
pub(super) fn map_table(memory: &mut Memory, bytes: Vec<u8>) -> Result<Vec<u32>, JobError> {
    Ok(halves(memory.map_in(Half::Lower, padded(bytes), Usage::Data)?))
}

/// Maps a table where the shader's short addresses reach, or else in the half of the address space that its loader uses.
fn map_for(loaded: &Loaded, memory: &mut Memory, bytes: Vec<u8>) -> Result<Vec<u32>, JobError> {
    let address = match loaded.info.address_high {
        Some(high) => memory.map_with_high_half(high, padded(bytes), Usage::Data),
        None => memory.map_in(loaded.program.half, padded(bytes), Usage::Data),
    };
    Ok(halves(pointer_to(address?)))
}

pub(super) fn halves(address: u64) -> Vec<u32> {
    vec![address as u32, (address >> 32) as u32]
}

/// Writes `bytes` at `offset`, and makes `table` long enough for that.
pub(super) fn place(table: &mut Vec<u8>, offset: u64, bytes: &[u8]) -> Result<(), JobError> {
    let end = offset.saturating_add(bytes.len() as u64);
    if end > MAX_TABLE_BYTES {
        return Err(invalid!("a table of descriptors or arguments is past the limit of {MAX_TABLE_BYTES} bytes"));
    }
    table.resize(table.len().max(end as usize), 0);
    table[offset as usize..end as usize].copy_from_slice(bytes);
    Ok(())
}

impl<'a> Inputs<'a> {
    pub fn new(
        target: Target,
        resources: &'a Resources<'a>,
        bindings: Bindings<'a>,
        push_constants: Option<&description::Data>,
    ) -> Result<Self, JobError> {
        Ok(Self {
            target,
            resources,
            bindings,
            push_constants: push_constants.map_or(Ok(Vec::new()), |data| resources.bytes(data))?,
            grid: Grid::of_groups([1; 3], [1; 3]),
            vertex_buffers: Vec::new(),
            first_vertex: 0,
            first_instance: 0,
            multisampling: Multisampling::default(),
            view_index: 0,
            feedback_buffers: [None; STREAMS],
            given: None,
        })
    }

    pub fn user_sgprs(&self, loaded: &Loaded, memory: &mut Memory) -> Result<Vec<Option<u32>>, JobError> {
        let mut sgprs = Vec::new();
        for user in &loaded.info.user_sgprs {
            sgprs.resize(user.first.into(), None);
            sgprs.extend(self.user_words(user.content, loaded, memory)?.into_iter().map(Some));
        }
        if let Some(pal) = &loaded.pal {
            let Self { first_vertex, first_instance, .. } = *self;
            pal.apply(
                &OwnValues { global_table: loaded.program.global_table(), first_vertex, first_instance },
                &mut sgprs,
            );
        }
        Ok(sgprs)
    }

    /// The words that the shader takes of `content`.
    pub fn user_words(&self, content: UserData, loaded: &Loaded, memory: &mut Memory) -> Result<Vec<u32>, JobError> {
        let given = self.given.and_then(|given| given(content));
        let mut words = given.map_or_else(|| self.user_data(content, loaded, memory), Ok)?;
        words.truncate(loaded.info.dwords_of(content).into());
        Ok(words)
    }

    pub fn push_constant(&self, offset: u32) -> u32 {
        u32::from_le_bytes([0, 1, 2, 3].map(|at| self.push_constants.get(offset as usize + at).copied().unwrap_or(0)))
    }

    fn user_data(&self, content: UserData, loaded: &Loaded, memory: &mut Memory) -> Result<Vec<u32>, JobError> {
        let info = &loaded.info;
        let scratch = loaded.program.scratch_descriptor();
        Ok(match content {
            UserData::ScratchWords => scratch[..2].to_vec(),
            UserData::ScratchPointer => map_for(loaded, memory, bytes_of(&scratch[..2]))?,
            UserData::ScratchDescriptor => scratch.to_vec(),
            UserData::GlobalTable => vec![loaded.program.global_table()],
            UserData::KernelArguments { push_constants, hidden } => {
                let mut arguments = self.table(info.bindings.iter(), Vec::new(), true, memory)?;
                place(&mut arguments, push_constants.into(), &self.all_push_constants(info)?)?;
                if let Some(hidden) = hidden {
                    place(&mut arguments, hidden.into(), &hidden_arguments(self.grid))?;
                }
                match loaded.kernarg_bytes {
                    Some(declared) => {
                        place(&mut arguments, declared.into(), &[])?;
                        arguments.truncate(declared as usize);
                        halves(memory.map(arguments)?)
                    }
                    None => map_table(memory, arguments)?,
                }
            }
            UserData::DescriptorSet(set) => self.map_set(loaded, set, memory)?,
            UserData::DescriptorSetTable => {
                let last = info.bindings.iter().map(|binding| binding.set).max().unwrap_or(0);
                if last >= MAX_SETS {
                    return Err(invalid!("set {last} is past the limit of {MAX_SETS} sets"));
                }
                let sets = (0..=last).map(|set| self.user_words(UserData::DescriptorSet(set), loaded, memory));
                let sets: Vec<_> = sets.collect::<Result<_, _>>()?;
                map_for(loaded, memory, bytes_of(&sets.concat()))?
            }
            UserData::PushConstants => {
                let table =
                    self.in_home(loaded, DescriptorHome::PushConstants, self.all_push_constants(info)?, memory)?;
                map_for(loaded, memory, table)?
            }
            UserData::PushConstant(offset) => vec![self.push_constant(offset)],
            UserData::Heap(number) => {
                let table = self.in_home(loaded, DescriptorHome::Heap(number), Vec::new(), memory)?;
                map_for(loaded, memory, table)?
            }
            UserData::UserTable => {
                let table = self.user_table(loaded, memory)?;
                map_for(loaded, memory, table)?
            }
            UserData::DynamicOffset(number) => vec![dynamic_offset(number)],
            UserData::Buffer { .. } | UserData::Image { .. } | UserData::Sampler { .. } => {
                self.own_descriptor(content, loaded, memory)?
            }
            UserData::NextPart if let Some(address) = loaded.next_part => halves(pointer_to(address)),
            UserData::VertexBuffers => map_for(loaded, memory, bytes_of(&self.vertex_buffers))?,
            UserData::BaseVertex => vec![self.first_vertex],
            UserData::BaseInstance => vec![self.first_instance],
            UserData::DrawIndex => vec![0],
            UserData::GroupCount(axis @ 0..3) => {
                let axis = usize::from(axis);
                vec![(self.grid.lanes[axis] / u64::from(self.grid.group_size[axis].max(1))) as u32]
            }
            UserData::SamplePositions => {
                let offsets = self.multisampling.offsets.as_flattened().iter();
                map_for(
                    loaded,
                    memory,
                    offsets.flat_map(|&offset| (0.5 + f32::from(offset) / 16.0).to_le_bytes()).collect(),
                )?
            }
            UserData::ViewIndex => vec![self.view_index],
            UserData::RingTable => map_for(loaded, memory, ring_table(self.target, Abi::Mesa3d))?,
            UserData::FeedbackBuffers => {
                let describe = |Buffer { address, bytes }| BufferDescriptor::raw(self.target, address, bytes).0;
                let descriptors = self.feedback_buffers.map(|buffer| buffer.map(describe).unwrap_or_default());
                map_for(loaded, memory, bytes_of(descriptors.as_flattened()))?
            }
            // Each buffer has the number of the group whose turn it is, and its bytes so far.
            UserData::FeedbackCounters => map_for(loaded, memory, bytes_of(&[0; 2 * STREAMS]))?,
            UserData::SampleShading => vec![(!self.multisampling.samples_of_first_invocation()).into()],
            other => return Err(invalid!("the shader asks for {other:?} in its user SGPRs, which a job cannot give")),
        })
    }

    /// As many bytes as the shader may read.
    fn all_push_constants(&self, info: &ShaderInfo) -> Result<Vec<u8>, JobError> {
        let mut bytes = self.push_constants.clone();
        place(&mut bytes, info.push_constant_bytes.into(), &[])?;
        bytes.truncate(info.push_constant_bytes as usize);
        Ok(bytes)
    }

    fn map_set(&self, loaded: &Loaded, set: u32, memory: &mut Memory) -> Result<Vec<u32>, JobError> {
        let wanted = loaded.info.bindings.iter().filter(|it| (it.set, it.home) == (set, DescriptorHome::Set));
        let table = self.table(wanted, Vec::new(), false, memory)?;
        map_for(loaded, memory, table)
    }

    /// Lays out the descriptors for `wanted` in `table`. What the job does not bind stays zero.
    pub fn table<'b>(
        &self,
        wanted: impl Iterator<Item = &'b Binding>,
        mut table: Vec<u8>,
        as_arguments: bool,
        memory: &mut Memory,
    ) -> Result<Vec<u8>, JobError> {
        for wanted in wanted {
            let within = |error: JobError| error.within(format!("set {}, {}", wanted.set, describe(wanted)));
            let offset = |element: u32| self.element_offset(wanted, element);
            place(&mut table, offset(wanted.count.saturating_sub(1)) + u64::from(wanted.element_bytes()), &[])?;
            let given = self.bindings.elements(wanted);
            let mut is_bound = false;
            for given in given.filter(|given| given.element < wanted.count) {
                if let Some(words) = self.descriptor(wanted.kind, given, as_arguments, memory).map_err(within)? {
                    let contents = Self::element_contents(wanted, given.element, words, memory).map_err(within)?;
                    place(&mut table, offset(given.element), &contents)?;
                    is_bound = true;
                }
            }
            if !is_bound && !wanted.unused {
                return Err(within(invalid!(
                    "the shader needs a descriptor of kind {:?}, and the job binds none",
                    wanted.kind
                )));
            }
        }
        Ok(table)
    }

    /// The descriptor of this kind that a binding gives, if any.
    fn descriptor(
        &self,
        kind: DescriptorKind,
        given: &description::BoundResource,
        as_argument: bool,
        memory: &mut Memory,
    ) -> Result<Option<Vec<u32>>, JobError> {
        let combined = given.combined_image_sampler.as_ref();
        let buffer = |name: &String| {
            let buffer = self.resources.buffer(name)?;
            Ok(if as_argument {
                [halves(buffer.address), vec![buffer.bytes]].concat()
            } else {
                BufferDescriptor::raw(self.target, buffer.address, buffer.bytes).0.to_vec()
            })
        };
        let texels = |view: &TexelBuffer| self.texel_descriptor(view, kind, memory);
        let sampled = |name: &String| Ok(self.resources.image(name)?.view.pack(self.target).to_vec());
        let storage =
            |name: &String| Ok(self.storage_view(self.resources.image(name)?.view).pack(self.target).to_vec());
        let sampler = |name: &String| Ok(self.resources.sampler(name)?.pack(self.target).to_vec());
        match kind {
            DescriptorKind::UniformBuffer => given.uniform_buffer.as_ref().map(buffer),
            DescriptorKind::StorageBuffer => given.storage_buffer.as_ref().map(buffer),
            DescriptorKind::UniformTexelBuffer => given.uniform_texel_buffer.as_ref().map(texels),
            DescriptorKind::StorageTexelBuffer => given.storage_texel_buffer.as_ref().map(texels),
            DescriptorKind::SampledImage => {
                let attachment = given.input_attachment.as_ref().map(|attachment| &attachment.image);
                given.sampled_image.as_ref().or(attachment).or(combined.map(|both| &both.image)).map(sampled)
            }
            DescriptorKind::StorageImage => given.storage_image.as_ref().map(storage),
            DescriptorKind::Sampler => given.sampler.as_ref().or(combined.map(|both| &both.sampler)).map(sampler),
            _ => None,
        }
        .transpose()
    }

    /// No buffer format is sRGB, so such texels are read from a copy in floats.
    fn texel_descriptor(
        &self,
        view: &TexelBuffer,
        kind: DescriptorKind,
        memory: &mut Memory,
    ) -> Result<Vec<u32>, JobError> {
        let (Buffer { mut address, mut bytes }, mut format) =
            (self.resources.buffer(&view.buffer)?, view.format.format);
        if format.number == NumberFormat::Srgb {
            if kind == DescriptorKind::StorageTexelBuffer {
                return Err(invalid!("a storage texel buffer cannot be sRGB"));
            }
            let texels = self.resources.contents(&view.buffer, memory)?.chunks_exact(format.bytes());
            let floats: Vec<u8> = texels.flat_map(|texel| format.decode(texel)).flat_map(u32::to_le_bytes).collect();
            format = Format { data: DataFormat::D32_32_32_32, number: NumberFormat::Float };
            (bytes, address) = (floats.len() as u32, memory.map(floats)?);
        }
        Ok(BufferDescriptor::typed(self.target, address, bytes, format.bytes() as u32, format, Selects::of(format))
            .0
            .to_vec())
    }

    fn storage_view(&self, whole: ImageDescriptor) -> ImageDescriptor {
        let kind = match whole.kind {
            ImageType::Cube => ImageType::D2Array,
            // The levels of an array would all have the depth of the first.
            ImageType::D3 if self.target.has(Capabilities::STORAGE_3D_AS_ARRAY) && whole.levels[1] == 0 => {
                ImageType::D2Array
            }
            kind => kind,
        };
        ImageDescriptor::new(whole.address, whole.format, kind, whole.size, whole.levels[1] + 1)
    }
}
