//! A draw's colour and depth buffers, as their registers describe them.

use super::pipeline::{exported_buffers, require_support};
use crate::blend::Blend;
use crate::descriptor::Compare;
use crate::fault::LaunchError;
use crate::format::{DataFormat, Format, NumberFormat};
use crate::memory::{Memory, Usage};
use crate::registers::draw::{self as reg, ColorRegisters, DrawRegisters, MovedFields};
use crate::registers::{BaseRegisters, RegisterField};

/// The layers of an image that a draw may write. Each layer holds its samples one after another, as whole planes.
pub(super) struct Surface {
    address: u64,
    pub format: Format,
    size: [u32; 2],
    pub samples: u32,
    /// The first and the last layer.
    layers: [u32; 2],
}

/// A pixel of a layer, counted from the first that is attached.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pixel: [u32; 2],
    pub layer: u32,
}

impl Surface {
    /// A layer beyond the last means the last.
    pub fn texel_mut<'m>(
        &self,
        memory: &'m mut Memory,
        place: Place,
        sample: u32,
    ) -> Result<&'m mut [u8], LaunchError> {
        let plane = (self.layers[0] + place.layer).min(self.layers[1]) * self.samples + sample;
        let ([width, height], [x, y]) = (self.size.map(u64::from), place.pixel.map(u64::from));
        let address = self.address + ((u64::from(plane) * height + y) * width + x) * self.format.bytes() as u64;
        memory.bytes_mut(address, self.format.bytes()).ok_or(LaunchError::UnmappedAttachment(address))
    }
}

/// A colour buffer that is written.
pub(super) struct ColorBuffer {
    pub surface: Surface,
    /// Its nibble of CB_TARGET_MASK.
    pub write_mask: u8,
    pub blend: Option<Blend>,
}

/// A depth buffer that is tested.
pub(super) struct DepthBuffer {
    pub surface: Surface,
    pub compare: Compare,
    pub write: bool,
}

pub(super) struct Attachments {
    /// The colour buffer for each `mrt` target.
    pub colors: Vec<Option<ColorBuffer>>,
    pub depth: Option<DepthBuffer>,
}

impl Attachments {
    /// `area` is the width and height that the scissors leave.
    pub fn decode(registers: DrawRegisters<'_>, memory: &Memory, area: [u32; 2]) -> Result<Self, LaunchError> {
        let decoder = Decoder { registers, fields: MovedFields::of(registers.target), memory, area };
        let colors = exported_buffers(registers).map(|buffer| decoder.color(buffer));
        Ok(Self { colors: colors.collect::<Result<_, _>>()?, depth: decoder.depth()? })
    }

    pub fn blends_two_sources(&self) -> bool {
        self.colors.iter().flatten().any(|buffer| buffer.blend.is_some_and(Blend::reads_second_source))
    }
}

struct Decoder<'a> {
    registers: DrawRegisters<'a>,
    fields: MovedFields,
    memory: &'a Memory,
    area: [u32; 2],
}

impl Decoder<'_> {
    fn color(&self, buffer: u32) -> Result<Option<ColorBuffer>, LaunchError> {
        let (DrawRegisters { all, target }, fields) = (self.registers, self.fields);
        let own = ColorRegisters::of(buffer, target);
        let (info, control) = (all.get(own.info), self.registers.get(reg::CB_COLOR_CONTROL));
        let write_mask = self.registers.nibble(reg::CB_TARGET_MASK, buffer) as u8;
        if fields.color_format.get(info) == 0 || write_mask == 0 || reg::CB_MODE.get(control) == 0 {
            return Ok(None);
        }
        let copies = reg::CB_MODE.get(control) == reg::CB_NORMAL && reg::ROP3.get(control) == reg::ROP3_COPY;
        require_support(copies, "logic operations, and resolves by the colour block")?;
        require_support(reg::COMP_SWAP.get(info) == 0, "colour buffers with swapped channels")?;
        let number = match reg::NUMBER_TYPE.get(info) {
            reg::NUMBER_SRGB => NumberFormat::Srgb as u32,
            number => number,
        };
        let format = Format::from_codes(fields.color_format.get(info), number)
            .ok_or(LaunchError::Unsupported("this format of colour buffer"))?;
        // Integers bypass the blender.
        let blend = Blend::decode(all.get(own.blend), target)?.filter(|_| !format.is_integer());
        if buffer != 0 && blend.is_some_and(Blend::reads_second_source) {
            return Err(LaunchError::GraphicsState("only the first colour buffer can blend with a second source"));
        }
        let log2_samples = fields.num_fragments.get(all.get(own.attrib));
        let surface =
            self.surface(all.base(own.base), format, log2_samples, all.get(own.view), fields.color_slice_max)?;
        Ok(Some(ColorBuffer { surface, write_mask, blend }))
    }

    fn depth(&self) -> Result<Option<DepthBuffer>, LaunchError> {
        let registers = self.registers;
        let (control, info) = (registers.get(reg::DB_DEPTH_CONTROL), registers.get(reg::DB_Z_INFO));
        if reg::Z_ENABLE.get(control) == 0 || reg::Z_FORMAT.get(info) == 0 {
            return Ok(None);
        }
        let [read, written] = BaseRegisters::of_depth(registers.target).map(|base| registers.all.base(base));
        require_support(reg::Z_FORMAT.get(info) == reg::Z_32_FLOAT, "depth formats other than 32-bit float")?;
        require_support(read == written, "copies between depth buffers")?;
        let (format, view) =
            (Format { data: DataFormat::D32, number: NumberFormat::Float }, registers.get(reg::DB_DEPTH_VIEW));
        Ok(Some(DepthBuffer {
            surface: self.surface(read, format, reg::Z_NUM_SAMPLES.get(info), view, self.fields.depth_slice_max)?,
            compare: Compare::from_code(reg::ZFUNC.get(control)),
            write: reg::Z_WRITE_ENABLE.get(control) != 0,
        }))
    }

    fn surface(
        &self,
        address: u64,
        format: Format,
        log2_samples: u32,
        view: u32,
        slice_max: RegisterField,
    ) -> Result<Surface, LaunchError> {
        let layers = [reg::SLICE_START.get(view), slice_max.get(view)];
        match self.memory.mapping_at(address) {
            Some((start, &Usage::Surface(size))) if start == address => {
                if self.area[0] > size[0] || self.area[1] > size[1] {
                    return Err(LaunchError::GraphicsState("the scissors reach beyond an attachment"));
                } else if layers[0] > layers[1] {
                    return Err(LaunchError::GraphicsState("an attachment's SLICE_START is past its SLICE_MAX"));
                }
                Ok(Surface { address, format, size, samples: 1 << log2_samples, layers })
            }
            _ => Err(LaunchError::UnmappedAttachment(address)),
        }
    }
}
