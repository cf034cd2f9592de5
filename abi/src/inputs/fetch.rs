//! Fetches a vertex attribute with typed loads, whose format is in the code.

use crate::context::Context;
use gcnc_ir::{Alu, Builder, Fetch, Hardware, Op, Type, Value};
use gcnc_machine::info::VertexFormat;
use gcnc_machine::target::Errata;

const LOCATION_BYTES: u32 = 16;
const ALPHA: usize = 3;
const F32_EXPONENT_SHIFT: u32 = 23;

/// Where the lane's element of an attribute lies.
#[derive(Clone, Copy)]
pub struct Element {
    pub buffer: Value,
    pub index: Value,
    pub offset: u32,
}

/// Where a component of an attribute comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetched {
    /// The shader does not read it.
    Unread,
    /// The format lacks it, and it has these bits.
    Default(u32),
    /// A word of what a load gives.
    Word(Value, u8),
    Computed(Value),
}

impl Fetched {
    /// The component as a `ty`, if the shader reads it.
    pub fn value(self, cx: &mut Context, ty: Type) -> Option<Value> {
        Some(match self {
            Self::Unread => return None,
            Self::Default(bits) => cx.builder.constant(ty, bits.into()),
            Self::Word(tuple, word) => cx.builder.instruction(Op::Extract(word), ty, &[tuple]),
            Self::Computed(value) => cx.builder.bitcast(ty, value),
        })
    }
}

/// Fetches the components in the mask `read` of an attribute's first location, or with `part` 1 of its second.
pub fn location(cx: &mut Context, format: VertexFormat, element: Element, part: u32, read: u8) -> [Fetched; 4] {
    let (order, start) = (format.channel_order(), LOCATION_BYTES * part);
    // The bytes that fill one register, unless they are packed.
    let width = format.channel_bytes().map(|bytes| bytes.min(4));
    let present = width.map_or(format.channels().into(), |width| ((format.bytes() - start) / width).min(4) as usize);
    // From here on channels are numbered as they lie in memory.
    let is_read =
        |channel: &usize| (0..present).any(|component| order[component] == *channel && read >> component & 1 != 0);
    let one = if format.is_fetched_as_integers() { 1 } else { 1f32.to_bits() };
    let mut stored = [0, 0, 0, one].map(Fetched::Default);
    stored[..present].fill(Fetched::Unread);

    let is_narrow = width.is_some_and(|width| width < 4);
    // Vulkan aligns an attribute only to its channels.
    let must_split = is_narrow && cx.target.has(Errata::FETCH_ALIGNMENT);
    let mut first = 0;
    while let Some(last) = (first..present).rfind(is_read) {
        // The hardware has no format of three narrow channels, and must never take more than the element has.
        let taken = match last + 1 - first {
            _ if must_split => 1,
            3 if is_narrow && present == 3 => 2,
            3 if is_narrow => 4,
            wanted => wanted,
        };
        if (first..first + taken).any(|channel| is_read(&channel)) {
            let offset = (element.offset + start + width.map_or(0, |width| first as u32 * width)) as u16;
            let tuple = match format.hardware_formats(taken) {
                Some((data_format, number_format)) => cx.hardware(
                    Hardware::Fetch(Fetch { data_format, number_format, offset }),
                    Type::TUPLE,
                    &[element.buffer, element.index],
                ),
                None => cx.fail("a fetch has no format", Type::TUPLE),
            };
            for channel in (first..first + taken).filter(is_read) {
                stored[channel] = Fetched::Word(tuple, (channel - first) as u8);
            }
        }
        first += taken;
    }
    if format.has_signed_2_bit_alpha()
        && cx.target.has(Errata::SIGNED_ALPHA)
        && let Some(alpha) = stored[ALPHA].value(cx, Type::I32)
    {
        stored[ALPHA] = Fetched::Computed(sign_alpha(cx.builder, format, alpha));
    }
    order.map(|channel| stored[channel])
}

/// The signed value of a 2-bit alpha that the hardware has fetched as unsigned.
fn sign_alpha(b: &mut Builder, format: VertexFormat, mut bits: Value) -> Value {
    let is_normalized = !format.is_fetched_as_integers() && !format.is_scaled();
    if format.is_scaled() {
        let number = b.bitcast(Type::F32, bits);
        bits = b.convert(Alu::FToU, Type::I32, number);
    }
    // The exponents of 0, 1/3, 2/3 and 1 end in the bits 0, 1, 2 and 3.
    let operands = [bits, b.i32(if is_normalized { F32_EXPONENT_SHIFT } else { 0 }), b.i32(2)];
    let signed = b.alu(Alu::SBfe, &operands);
    if format.is_fetched_as_integers() {
        return signed;
    }
    let number = b.convert(Alu::SToF, Type::F32, signed);
    // Both -2 and -1 stand for -1.
    if is_normalized { b.with_number(Alu::FMax, number, -1.0) } else { number }
}
