//! Takes the address of an image instruction apart.

use super::{ImageOperation, Task};
use crate::descriptor::ImageType;
use crate::execute::Execution;
use crate::fault::{Cause, Flow};
use crate::format::NumberFormat;
use gcnc_machine::isa::{Dim, Flags, Inst, Reg};
use gcnc_machine::target::Generation;

/// Where a value lies among the registers of an address.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// How many halves of a register come before it.
    pub first_half: usize,
    /// How it is stored, if in half a register.
    narrow: Option<NumberFormat>,
}

impl Part {
    fn halves(self) -> usize {
        if self.narrow.is_some() { 1 } else { 2 }
    }

    /// The value of the same kind that lies `count` places on.
    pub fn later(self, count: usize) -> Self {
        Self { first_half: self.first_half + count * self.halves(), ..self }
    }
}

/// Where each part of an address lies among its registers.
pub(super) struct Layout {
    /// Each of its VGPRs.
    pub address: Vec<Reg>,
    /// A bit for each half of those registers that is read.
    used_halves: u32,
    pub dimensions: usize,
    pub offset: Option<Part>,
    pub bias: Option<Part>,
    pub reference: Option<Part>,
    /// Those to the right, and those downwards.
    pub gradients: Option<[Part; 2]>,
    pub coordinates: Part,
    pub layer: Option<Part>,
    pub level: Option<Part>,
    pub clamp: Option<Part>,
}

impl Layout {
    fn new(operation: ImageOperation, kind: ImageType, is_array: bool, inst: &Inst) -> Result<Self, Cause> {
        let dimensions = if operation.task == Task::Size { 0 } else { kind.dimensions() };
        let has_layer = match operation.task {
            Task::Size => false,
            Task::QueryLod => kind == ImageType::Cube,
            _ => is_array && kind != ImageType::D3,
        };
        let has_sampler = matches!(operation.task, Task::Sample | Task::Gather | Task::QueryLod);
        let narrow = operation.is_narrow.then_some(if has_sampler { NumberFormat::Float } else { NumberFormat::Uint });
        let (mut dwords, mut used_halves) = (0, 0);
        // Each group of values starts a register.
        let mut take = |count: usize, narrow| {
            let part = Part { first_half: 2 * dwords, narrow };
            used_halves |= ((1 << (count * part.halves())) - 1) << part.first_half;
            dwords = part.later(count).first_half.div_ceil(2);
            part
        };
        let offset = operation.has_offset.then(|| take(1, None));
        let bias = operation.has_bias.then(|| take(1, narrow));
        let reference = operation.has_reference.then(|| take(1, None));
        let slopes = operation.has_narrow_gradients.then_some(NumberFormat::Float);
        let gradients = operation.has_gradients.then(|| [take(dimensions, slopes), take(dimensions, slopes)]);
        // A sample's number takes the place of the level.
        let last_parts = [has_layer, operation.has_level || kind.is_multisampled(), operation.has_clamp];
        let before = |end: usize| dimensions + last_parts[..end].iter().filter(|&&is_present| is_present).count();
        let coordinates = take(before(last_parts.len()), narrow);
        let [layer, level, clamp] = [0, 1, 2].map(|at| last_parts[at].then(|| coordinates.later(before(at))));
        // GCN's encoding gives only the first register.
        let stretched = |part: Reg| if operation.dim.is_some() { part } else { part.part(0, dwords as u8) };
        let registers =
            inst.address().map(stretched).flat_map(|part| (0..part.dwords()).map(move |at| part.part(at, 1)));
        let address: Vec<Reg> = registers.take(dwords).collect();
        if address.len() < dwords {
            return Err(Cause::Image("dim does not suit the descriptor"));
        }
        Ok(Self {
            address,
            used_halves,
            dimensions,
            offset,
            bias,
            reference,
            gradients,
            coordinates,
            layer,
            level,
            clamp,
        })
    }

    /// The bits of the register at `offset` that are read.
    pub fn used_bits(&self, offset: usize) -> u32 {
        if self.used_halves >> (2 * offset + 1) & 1 == 0 { 0xFFFF } else { u32::MAX }
    }
}

impl Execution<'_, '_> {
    /// Finds the parts of the address, once it has checked that the instruction suits the image.
    pub(super) fn layout(&mut self, inst: &Inst, operation: ImageOperation, kind: ImageType) -> Flow<Layout> {
        let is_query = matches!(operation.task, Task::Size | Task::QueryLod);
        let (dimensions, is_array) = match operation.dim {
            None => (kind.dimensions(), inst.modifiers.has(Flags::DA)),
            Some(Dim::D1) => (1, false),
            Some(Dim::D1Array) => (1, true),
            Some(Dim::D2 | Dim::D2Msaa) => (2, false),
            Some(Dim::D2Array | Dim::D2MsaaArray | Dim::Cube) => (2, true),
            Some(Dim::D3) => (3, false),
        };
        let needs_unorm = matches!(operation.task, Task::Load | Task::Store | Task::Atomic(_))
            && self.target().generation < Generation::Gfx12;
        if kind.has_layers() && !is_array && !is_query {
            let rule = if operation.dim.is_some() {
                "an array or a cube needs a dim with layers"
            } else {
                "an array or a cube needs da"
            };
            return Err(Cause::Image(rule).into());
        } else if dimensions != kind.dimensions() && operation.task != Task::Size {
            return Err(Cause::Image("dim does not suit the descriptor").into());
        } else if needs_unorm && !inst.modifiers.has(Flags::UNORM) {
            return Err(Cause::Image("a load, a store or an atomic needs unorm").into());
        }
        let takes_samples = operation.task == Task::Size || !operation.has_level && !inst.opcode.takes_sampler();
        if kind.is_multisampled() && !takes_samples {
            return Err(Cause::Image("a multisampled image has no levels, and takes no sampler").into());
        }
        let layout = Layout::new(operation, kind, is_array, inst)?;
        if let (None, Some(first)) = (operation.dim, layout.address.first()) {
            let address = first.part(0, layout.address.len() as u8);
            self.shader.check_declares(address)?;
            self.wave.waits.check_read(address, self.read_lanes(inst))?;
            if self.shader.xnack {
                self.wave.hazards.add_clause_address(address).or_else(|cause| self.fault_unless_outdated(cause))?;
                self.check_replay(inst, address)?;
            }
        }
        Ok(layout)
    }

    /// A lane's value of a part of the address in 32 bits, or 0 if there is no such part.
    pub(super) fn part(&self, layout: &Layout, part: Option<Part>, lane: usize) -> u32 {
        let Some(Part { first_half, narrow }) = part else { return 0 };
        let word = self.wave.registers.vgpr(layout.address[first_half / 2], 0).bits[lane];
        narrow.map_or(word, |number| number.decode(word >> (first_half % 2 * 16) & 0xFFFF, 16))
    }

    /// A part with a value for each axis.
    pub(super) fn vector_part(&self, layout: &Layout, first: Part, lane: usize) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.part(layout, (axis < layout.dimensions).then_some(first.later(axis)), lane))
    }
}
