//! A job's buffers, images and samplers, once they lie in the device's memory.

use super::description::{self, Data, ImageKind};
use super::{Job, JobError, MAX_BYTES, invalid};
use crate::descriptor::{Filter, ImageDescriptor, ImageType, SamplerDescriptor};
use crate::format::NumberFormat;
use crate::memory::{Half, Memory, Usage};
use crate::state::MAX_VIEWPORT;
use std::collections::BTreeMap;

const MAX_LAYERS: u32 = 2048;

/// Where a driver has put a buffer or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// Its address.
    pub address: u64,
    /// How many bytes to map there. Those after the contents are 0.
    pub bytes: u64,
}

/// Finds the allocation that a driver has made for a name. Without it, the memory chooses the addresses.
type Placement<'a> = Option<&'a dyn Fn(&str) -> Option<Allocation>>;

fn map(
    name: &str,
    mut bytes: Vec<u8>,
    usage: Usage,
    memory: &mut Memory,
    placement: Placement<'_>,
) -> Result<u64, JobError> {
    let Some(find) = placement else { return Ok(memory.map_in(Half::Lower, bytes, usage)?) };
    let allocation = find(name).ok_or_else(|| invalid!("the driver has no place for it"))?;
    if allocation.bytes < bytes.len() as u64 {
        return Err(invalid!("it has {} bytes, and the driver has room for {}", bytes.len(), allocation.bytes));
    }
    memory.check_room(allocation.bytes)?;
    bytes.resize(allocation.bytes as usize, 0);
    memory.map_at(allocation.address, bytes, usage)?;
    Ok(allocation.address)
}

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub address: u64,
    pub bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub view: ImageDescriptor,
    pub is_depth: bool,
}

pub(super) struct Resources<'a> {
    job: &'a Job,
    /// The most bytes of one piece of data.
    max_bytes: u64,
    buffers: BTreeMap<&'a str, Buffer>,
    images: BTreeMap<&'a str, Image>,
}

/// Bytes in which the addresses of buffers have yet to be filled in.
#[derive(Default)]
struct Unlinked<'a> {
    bytes: Vec<u8>,
    addresses: Vec<(usize, &'a description::Address)>,
}

impl<'a> Resources<'a> {
    pub fn new(job: &'a Job, memory: &mut Memory, placement: Placement<'_>) -> Result<Self, JobError> {
        let max_bytes = MAX_BYTES.min(memory.capacity() as u64);
        let mut resources = Self { job, max_bytes, buffers: BTreeMap::new(), images: BTreeMap::new() };
        let mut links = Vec::new();
        for (name, data) in &job.description.buffers {
            let place = |error: JobError| error.within(format!("buffer {name:?}"));
            let Unlinked { bytes, addresses } = resources.unlinked(data).map_err(place)?;
            if bytes.is_empty() {
                return Err(place(invalid!("it is empty")));
            }
            let buffer = Buffer {
                bytes: bytes.len() as u32,
                address: map(name, bytes, Usage::Data, memory, placement).map_err(place)?,
            };
            links.extend(addresses.into_iter().map(|(at, to)| (buffer.address + at as u64, to)));
            resources.buffers.insert(name, buffer);
        }
        for (at, to) in links {
            memory.store(at, &resources.address(to)?.to_le_bytes());
        }
        for (name, image) in &job.description.images {
            if resources.buffers.contains_key(name.as_str()) {
                return Err(invalid!("{name:?} names both a buffer and an image"));
            }
            let image = resources
                .map_image(name, image, memory, placement)
                .map_err(|error| error.within(format!("image {name:?}")))?;
            resources.images.insert(name, image);
        }
        Ok(resources)
    }

    pub fn buffer(&self, name: &str) -> Result<Buffer, JobError> {
        self.buffers.get(name).copied().ok_or_else(|| invalid!("there is no buffer {name:?}"))
    }

    pub fn image(&self, name: &str) -> Result<Image, JobError> {
        self.images.get(name).copied().ok_or_else(|| invalid!("there is no image {name:?}"))
    }

    pub fn sampler(&self, name: &str) -> Result<SamplerDescriptor, JobError> {
        let sampler =
            self.job.description.samplers.get(name).ok_or_else(|| invalid!("there is no sampler {name:?}"))?;
        let [mag_filter, min_filter] =
            [sampler.mag_filter, sampler.min_filter].map(|filter| filter.unwrap_or(sampler.filter));
        Ok(SamplerDescriptor {
            wrap: [sampler.address; 3],
            compare: sampler.compare.unwrap_or_default(),
            unnormalized: sampler.unnormalized,
            // As RADV does.
            truncates: [mag_filter, min_filter] == [Filter::Nearest; 2],
            mag_filter,
            min_filter,
            mip_filter: Some(sampler.mipmap),
            ..Default::default()
        })
    }

    /// All the bytes of a buffer or an image.
    pub fn contents<'m>(&self, name: &str, memory: &'m Memory) -> Result<&'m [u8], JobError> {
        let buffer = self.buffers.get(name).map(|buffer| (buffer.address, u64::from(buffer.bytes)));
        let image =
            self.images.get(name).map(|Image { view, .. }| (view.address, view.level_offset(view.level_count())));
        let bytes = buffer.or(image).and_then(|(address, len)| memory.bytes(address, len as usize));
        bytes.ok_or_else(|| invalid!("there is no buffer or image {name:?}"))
    }

    /// The bytes that `data` stands for.
    pub fn bytes(&self, data: &Data) -> Result<Vec<u8>, JobError> {
        let Unlinked { mut bytes, addresses } = self.unlinked(data)?;
        for (at, to) in addresses {
            bytes[at..at + 8].copy_from_slice(&self.address(to)?.to_le_bytes());
        }
        Ok(bytes)
    }

    fn address(&self, address: &description::Address) -> Result<u64, JobError> {
        let (buffer, offset) = address.buffer_and_offset();
        Ok(self.buffer(buffer)?.address + u64::from(offset))
    }

    fn unlinked<'d>(&self, data: &'d Data) -> Result<Unlinked<'d>, JobError> {
        let too_large = || invalid!("the data is past the limit of {} bytes", self.max_bytes);
        let Unlinked { mut bytes, mut addresses } = Unlinked::default();
        let mut pending = vec![data];
        while let Some(data) = pending.pop() {
            match data {
                Data::File(name) => bytes.extend(self.job.read(name)?),
                Data::Hex(digits) => {
                    bytes.extend(hex::decode(digits).map_err(|error| invalid!("bad hex data: {error}"))?)
                }
                Data::U32(numbers) => bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes())),
                Data::I32(numbers) => bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes())),
                Data::F32(numbers) => bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes())),
                Data::Zeros(count) if *count > self.max_bytes => return Err(too_large()),
                Data::Zeros(count) => bytes.resize(bytes.len() + *count as usize, 0),
                Data::Address(address) => {
                    addresses.push((bytes.len(), address));
                    bytes.extend([0; 8]);
                }
                Data::Concat(parts) => pending.extend(parts.iter().rev()),
            }
            if bytes.len() as u64 > self.max_bytes {
                return Err(too_large());
            }
        }
        Ok(Unlinked { bytes, addresses })
    }

    fn map_image(
        &self,
        name: &str,
        image: &description::Image,
        memory: &mut Memory,
        placement: Placement<'_>,
    ) -> Result<Image, JobError> {
        let (kind, size) = shape(image)?;
        let mut view = ImageDescriptor::new(0, image.format.format, kind, size, image.levels);
        match (image.samples, kind, image.levels, &image.data) {
            (1, ..) => {}
            (4, ImageType::D2, 1, None) => (view.kind, view.levels[1]) = (ImageType::D2Msaa, 2),
            (4, ImageType::D2Array, 1, None) => (view.kind, view.levels[1]) = (ImageType::D2MsaaArray, 2),
            _ => {
                return Err(invalid!("`samples` must be 1, or 4 for a 2D image or array with one level and no `data`"));
            }
        }
        let len = view.level_offset(image.levels);
        if len > self.max_bytes {
            return Err(invalid!("its {len} bytes are past the limit of {}", self.max_bytes));
        }
        let bytes = match (&image.data, &image.clear) {
            (Some(_), Some(_)) => return Err(invalid!("it has both `data` and `clear`")),
            (Some(data), None) => self.bytes(data)?,
            (None, Some(clear)) if !(1..=4).contains(&clear.len()) => {
                return Err(invalid!("`clear` takes 1 to 4 numbers"));
            }
            (None, clear) => {
                let register = |&value: &f64| match view.format.number {
                    NumberFormat::Uint | NumberFormat::Sint => value as i64 as u32,
                    _ => (value as f32).to_bits(),
                };
                let texel = [0, 1, 2, 3].map(|at| clear.as_ref().and_then(|clear| clear.get(at)).map_or(0, register));
                view.format.encode(texel)[..view.format.bytes()].repeat(len as usize / view.format.bytes())
            }
        };
        if bytes.len() as u64 != len {
            return Err(invalid!("its data has {} bytes, but its texels take {len}", bytes.len()));
        }
        view.address = map(name, bytes, Usage::Surface([size[0], size[1]]), memory, placement)?;
        Ok(Image { view, is_depth: image.format.is_depth })
    }
}

/// An image's type, and its width, height, and depth or layers.
fn shape(image: &description::Image) -> Result<(ImageType, [u32; 3]), JobError> {
    let layers = image.layers.unwrap_or(if image.kind == ImageKind::Cube { 6 } else { 1 });
    let (kind, layers_suit) = match image.kind {
        ImageKind::D1 => (ImageType::D1, layers == 1),
        ImageKind::D2 => (ImageType::D2, layers == 1),
        ImageKind::D3 => (ImageType::D3, layers == 1),
        ImageKind::Cube => (ImageType::Cube, layers == 6),
        ImageKind::CubeArray => (ImageType::Cube, layers.is_multiple_of(6)),
        ImageKind::D1Array => (ImageType::D1Array, true),
        ImageKind::D2Array => (ImageType::D2Array, true),
    };
    if !layers_suit || !(1..=MAX_LAYERS).contains(&layers) {
        return Err(invalid!("{layers} layers do not suit its kind, or are not within 1 to {MAX_LAYERS}"));
    }
    let limit = if kind == ImageType::D3 { MAX_LAYERS } else { MAX_VIEWPORT };
    if image.size.iter().any(|extent| !(1..=limit).contains(extent)) {
        return Err(invalid!("its size is not within 1 to {limit}"));
    }
    let [width, height, depth] = [0, 1, 2].map(|axis| image.size.get(axis).copied().unwrap_or(1));
    if !(1..=3).contains(&image.size.len())
        || image.size.iter().skip(kind.dimensions()).any(|&extent| extent != 1)
        || kind == ImageType::Cube && width != height
    {
        return Err(invalid!("its size does not suit its kind"));
    }
    let max_levels = width.max(height).max(depth).ilog2() + 1;
    if !(1..=max_levels).contains(&image.levels) {
        return Err(invalid!("its size allows 1 to {max_levels} levels, not {}", image.levels));
    }
    Ok((kind, [width, height, depth * layers]))
}
