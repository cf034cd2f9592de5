//! The rings between the stages of a draw: their addresses, descriptors and registers, as RADV sets them up.

use super::SCRATCH_BASE;
use super::draw::Writer;
use crate::descriptor::{BufferDescriptor, Selects};
use crate::memory::{Memory, bytes_of};
use crate::registers::BaseRegisters;
use crate::registers::draw::{self as reg, MovedFields};
use crate::rings::RingKind;
use gcnc_machine::info::{Abi, Ring, RingUse};
use gcnc_machine::target::{Capabilities, Generation, Target};

/// The addresses that each ring has to itself.
const RING_BYTES: u32 = 1 << 26;
const FACTOR_RING_BYTES: u32 = 48 << 10;
const OFF_CHIP_BUFFERS: u32 = 3;
const ATTRIBUTE_RING_UNITS: u32 = 8;
/// The descriptors of a table.
const TABLE_ENTRIES: usize = 12;

/// The first lies just below a multiple of 4 GiB, which exposes address arithmetic that drops a carry.
fn address(ring: RingKind) -> u64 {
    if ring == RingKind::GsVs { (2 << 32) - 256 } else { (2 << 32) + (1 + ring as u64) * 2 * u64::from(RING_BYTES) }
}

fn descriptor(ring: Ring, target: Target) -> [u32; 4] {
    const ADD_TID: u32 = 1 << 23;
    const INDEX_STRIDE_SHIFT: u32 = 21;
    const ELEMENT_OF_4_BYTES: u32 = 1 << 19;
    const DATA_FORMAT: u32 = 0xF << 15;
    const OOB_SELECT: u32 = 3 << 28;
    const OOB_SELECT_DISABLED: u32 = 2 << 28;
    const GFX11_FORMAT_32_32_32_32_FLOAT: u32 = 63 << 12;
    let kind = match ring {
        Ring::EsGsWrite | Ring::EsGsRead => RingKind::EsGs,
        Ring::GsVsWrite | Ring::GsVsRead => RingKind::GsVs,
        Ring::Factors => RingKind::Factors,
        Ring::OffChip => RingKind::OffChip,
        _ => RingKind::Attributes,
    };
    let [low, high, records, word] = BufferDescriptor::raw(target, address(kind), RING_BYTES).0;
    let index_stride = |lanes: u32| (lanes / 8).ilog2() << INDEX_STRIDE_SHIFT;
    let interleaved = |lanes, records| {
        let word = match target.generation {
            Generation::Gfx6 | Generation::Gfx7 => word | ELEMENT_OF_4_BYTES,
            // With ADD_TID, the data format holds the high bits of the stride.
            Generation::Gfx8 | Generation::Gfx9 => word & !DATA_FORMAT | ELEMENT_OF_4_BYTES,
            _ => word & !OOB_SELECT | OOB_SELECT_DISABLED,
        };
        [low, high | 1 << 31, records, word | ADD_TID | index_stride(lanes)]
    };
    match ring {
        Ring::EsGsWrite => interleaved(64, records),
        // The shader adds the stride and the number of records.
        Ring::GsVsWrite => interleaved(16, 0),
        Ring::Attributes => {
            [low, high | 3 << 30, records, Selects::IDENTITY.0 | GFX11_FORMAT_32_32_32_32_FLOAT | index_stride(32)]
        }
        _ => [low, high, records, word],
    }
}

/// The table of rings: RADV's, or the start of PAL's global table.
pub fn ring_table(target: Target, abi: Abi) -> Vec<u8> {
    use Ring::*;
    let mut table = [[0; 4]; TABLE_ENTRIES];
    // Under PAL, graphics shaders find the scratch descriptor first, and compute shaders second.
    let scratch = BufferDescriptor::scratch(target, SCRATCH_BASE).0;
    table[..2].fill(scratch);
    for ring in [EsGsWrite, EsGsRead, GsVsWrite, GsVsRead, Factors, OffChip, Attributes] {
        let mut words = descriptor(ring, target);
        // PAL sets a stride of its own there, which a shader must replace.
        if abi == Abi::AmdPal && matches!(ring, GsVsWrite | Attributes) {
            words[1] |= BufferDescriptor::MAX_STRIDE << 16;
        }
        table[ring.offset(abi) as usize / size_of_val(&words)] = words;
    }
    bytes_of(table.as_flattened())
}

/// Maps the rings, and gives those of a geometry shader the sizes that its programs ask for.
pub(super) fn write(used: RingUse, writer: &mut Writer, memory: &mut Memory) {
    use RingKind::*;
    for ring in [EsGs, GsVs, Factors, OffChip, Attributes] {
        memory.map_ring(ring, address(ring)..address(ring) + u64::from(RING_BYTES));
    }
    let (target, fields) = (writer.target, MovedFields::of(writer.target));
    writer.set(reg::VGT_ESGS_RING_SIZE, (used.es_gs_ring_bytes(1) / reg::RING_SIZE_UNIT) as u32);
    writer.set(reg::VGT_GSVS_RING_SIZE, (used.gs_vs_ring_bytes(1) / reg::RING_SIZE_UNIT) as u32);
    writer.set(reg::VGT_TF_RING_SIZE, FACTOR_RING_BYTES / 4);
    writer.registers.set_base(BaseRegisters::of_factors(target), address(Factors));
    let buffers = OFF_CHIP_BUFFERS - u32::from(target.generation >= Generation::Gfx8);
    writer.set(reg::VGT_HS_OFFCHIP_PARAM, fields.offchip_buffering.put(buffers));
    if target.has(Capabilities::ATTRIBUTE_RING) {
        writer.set(reg::SPI_ATTRIBUTE_RING_BASE, (address(Attributes) / reg::ATTRIBUTE_RING_UNIT) as u32);
        writer.set(reg::SPI_ATTRIBUTE_RING_SIZE, reg::MEM_SIZE.put(ATTRIBUTE_RING_UNITS - 1));
    }
}
