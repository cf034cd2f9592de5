//! The rings in memory through which one stage hands its outputs to the next.

use super::packing::WORD_BYTES;
use crate::context::Context;
use crate::layout::Arg;
use crate::outputs::Channels;
use crate::resources::add_to_address;
use gcnc_ir::{Access, AccessFlags, Alu, DescriptorArray, Hardware, Op, RingStore, Type, Value};
use gcnc_machine::info::{Abi, DescriptorKind, Ring, UserData};
use smallvec::SmallVec;

/// A parameter takes this much of its vertex's element in the attribute ring.
const PARAMETER_BYTES: u32 = 16;

/// The unit in which a wave is told its place in the attribute ring, and the bits that say it.
const ATTRIBUTE_OFFSET_UNIT: u32 = 512;
const ATTRIBUTE_OFFSET_MASK: u32 = 0x7FFF;

/// The offsets that a store to a ring has room for, on every chip.
const NEAR_OFFSETS: u32 = 0xFFF;

impl Context<'_> {
    /// The buffer whose descriptor lies at `offset` in a table of the driver's.
    pub fn buffer_in(&mut self, table: Value, offset: u32) -> Value {
        let stride = DescriptorKind::StorageBuffer.bytes();
        let array = DescriptorArray { offset, stride, is_in_table: true, is_constant_buffer: false };
        let first = self.builder.i32(0);
        self.hardware(Hardware::Descriptor(array), Type::BUFFER, &[table, first])
    }

    pub fn ring(&mut self, ring: Ring) -> Value {
        let table = if self.pipeline.abi == Abi::AmdPal {
            let low_half = self.user_word(UserData::GlobalTable);
            self.hardware(Hardware::TableNearCode, Type::CONSTANT_MEMORY, &[low_half])
        } else {
            self.user_table(UserData::RingTable)
        };
        self.buffer_in(table, ring.offset(self.pipeline.abi))
    }

    /// A ring from `start` bytes on, whose elements lie `stride` bytes apart, and are limited to `count` if that is given.
    pub fn ring_of_elements(&mut self, ring: Ring, start: u32, stride: u32, count: Option<u32>) -> Value {
        let (handle, layout) = (self.ring(ring), &self.target.descriptors().buffer);
        let mut words =
            [0, 1, 2, 3].map(|word| self.builder.instruction(Op::DescriptorWord(word), Type::I32, &[handle]));
        if start != 0 {
            let start = self.builder.i32(start);
            add_to_address(self, &mut words, start);
        }
        let b = &mut *self.builder;
        let with_stride = &mut words[usize::from(layout.stride.word)];
        // PAL leaves a stride of its own there.
        if self.pipeline.abi == Abi::AmdPal {
            *with_stride = b.with_i32(Alu::And, *with_stride, !layout.stride.mask());
        }
        *with_stride = b.with_i32(Alu::Or, *with_stride, layout.stride.put(stride));
        if let Some(count) = count {
            words[usize::from(layout.num_records.word)] = b.i32(count);
        }
        self.hardware(Hardware::DescriptorOf, Type::BUFFER, &words)
    }

    /// Reads what an earlier stage has written to a ring.
    pub fn load_ring(&mut self, ty: Type, ring: Value, address: Value, offset: u32) -> Value {
        self.builder.load(ty, ring, address, Access { offset, flags: AccessFlags::READ_ONLY | AccessFlags::COHERENT })
    }

    /// Writes to a ring that is not swizzled.
    pub fn store_ring(&mut self, ring: Value, address: Value, offset: u32, value: Value) {
        self.builder.store(ring, address, Access { offset, flags: AccessFlags::COHERENT }, value);
    }

    /// Writes word number `index + word` of the lane's element, in a ring that interleaves the lanes of a wave.
    pub fn store_lane_word(&mut self, [ring, wave_offset]: [Value; 2], index: Value, word: u32, value: Value) {
        let (mut address, mut offset) = (self.times(index, WORD_BYTES), WORD_BYTES * word);
        if let Some(constant) = self.builder.as_constant(address) {
            (address, offset) = (self.builder.i32(0), offset + constant as u32);
        }
        let address = self.builder.with_i32(Alu::IAdd, address, offset & !NEAR_OFFSETS);
        let store = RingStore { offset: (offset & NEAR_OFFSETS) as u16, is_indexed: false };
        self.hardware(Hardware::RingStore(store), Type::VOID, &[ring, address, wave_offset, value]);
    }
}

/// The bytes of a vertex in the attribute ring.
pub fn attribute_stride(parameters: usize) -> u32 {
    PARAMETER_BYTES * parameters as u32
}

/// Writes a vertex's parameters to the attribute ring. Whole parameters let the hardware write whole lines.
pub fn store_attributes(cx: &mut Context, parameters: &[Channels]) {
    let ring = cx.ring_of_elements(Ring::Attributes, 0, attribute_stride(parameters.len()), None);
    let (vertex, place, unwritten) = (cx.lane_in_group(), cx.word(Arg::AttributeOffset), cx.builder.undef(Type::F32));
    let place = cx.builder.with_i32(Alu::And, place, ATTRIBUTE_OFFSET_MASK);
    let wave_offset = cx.times(place, ATTRIBUTE_OFFSET_UNIT);
    for (offset, channels) in (0..).step_by(PARAMETER_BYTES as usize).zip(parameters) {
        let words = channels.map(|channel| channel.unwrap_or(unwritten));
        let operands: SmallVec<[Value; 7]> = [ring, vertex, wave_offset].into_iter().chain(words).collect();
        cx.hardware(Hardware::RingStore(RingStore { offset, is_indexed: true }), Type::VOID, &operands);
    }
}
