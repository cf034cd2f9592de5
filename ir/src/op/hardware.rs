//! The operations that stand for a shader's contact with the hardware around it. Only the `abi` step makes them.

use crate::Type;

/// An operation in the hardware's terms. Its operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hardware {
    /// A word, or the address of a table, that lies in a register when the wave starts.
    Argument(Argument),
    /// \[table\] The table whose address lies at this byte offset in another.
    TableAt(u32),
    /// \[table, index\] The handle of a descriptor in a table. All active lanes have the same index.
    Descriptor(DescriptorArray),
    /// \[buffer, index\] A tuple of up to four channels of an element, converted from the format that the code gives.
    Fetch(Fetch),
    /// \[i, j\] A pixel's attribute at barycentric coordinates.
    Interpolate(Attribute),
    /// A pixel's attribute as the primitive's vertex 0, 1 or 2 has it. Unless it is flat, only vertex 0 can be read.
    AttributeAt(Attribute, u8),
    /// \[low, high\] Two integers, each clamped to 16 bits, in one word.
    PackIntegers {
        /// Whether they are signed.
        is_signed: bool,
    },
    /// \[a word for each channel that is written\] Hands words to the next part of the pipeline.
    Export(Export),
}

/// A register that is filled when a wave starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// Whether it is a VGPR, with a word for each lane, or else an SGPR.
    pub is_per_lane: bool,
    /// The register's number. An address takes the next one too.
    pub register: u8,
    /// The largest value that it can hold.
    pub max: u32,
}

/// Where descriptors lie in a table: at `offset + index * stride` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorArray {
    /// The first one's place.
    pub offset: u32,
    /// The distance between them.
    pub stride: u32,
    /// Whether the table is known to reach as far as the index, so that the descriptor can be loaded on any path.
    pub is_in_table: bool,
    /// Whether nothing can write to the buffer that it describes.
    pub is_constant_buffer: bool,
}

/// The format and the place of a typed load, in the hardware's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fetch {
    /// How many channels there are, and how wide.
    pub data_format: u8,
    /// What their bits mean.
    pub number_format: u8,
    /// The bytes from the start of the element.
    pub offset: u16,
}

/// A component of what the rasteriser leaves for a pixel wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// The attribute's number.
    pub number: u8,
    /// The component, below 4.
    pub component: u8,
}

/// Where an export goes, and what it carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// Where it goes.
    pub destination: ExportDestination,
    /// A bit for each channel that is written.
    pub channels: u8,
    /// Whether the first two channels each hold two numbers of 16 bits.
    pub is_packed: bool,
    /// Whether it is the last of its kind: of the positions, or of all that a pixel exports.
    pub is_last: bool,
}

/// What receives an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExportDestination {
    /// The colour buffer with this number.
    Color(u8),
    /// The depth, the stencil reference and the sample mask.
    Depth,
    /// Nothing. It only tells which pixels survive.
    Null,
    /// The primitive assembler: the position, then the vectors that go with it.
    Position(u8),
    /// The parameter cache, from which pixels get their attributes.
    Parameter(u8),
}

impl Hardware {
    /// Whether it can make a `result` from such operands.
    pub fn accepts(self, result: Type, operands: &[Type]) -> bool {
        const TABLE: Type = Type::CONSTANT_MEMORY;
        let is_word = |ty: Type| ty == Type::I32 || ty == Type::F32;
        match self {
            Self::Argument(argument) => {
                operands.is_empty() && (is_word(result) || result == TABLE && !argument.is_per_lane)
            }
            Self::TableAt(_) => result == TABLE && operands == [TABLE],
            Self::Descriptor(_) => result.is_handle() && operands == [TABLE, Type::I32],
            Self::Fetch(_) => result == Type::TUPLE && operands == [Type::BUFFER, Type::I32],
            Self::Interpolate(_) => result == Type::F32 && operands == [Type::F32; 2],
            Self::AttributeAt(_, vertex) => vertex < 3 && is_word(result) && operands.is_empty(),
            Self::PackIntegers { .. } => result == Type::I32 && operands == [Type::I32; 2],
            Self::Export(export) => {
                result == Type::VOID
                    && operands.len() == export.channels.count_ones() as usize
                    && operands.iter().all(|&ty| is_word(ty))
            }
        }
    }

    /// Its word and its attributes in a listing. They cannot be read back, and are no part of the stored text form.
    pub(crate) fn spelling(self) -> (&'static str, Vec<String>) {
        let attribute = |Attribute { number, component }| vec![number.to_string(), component.to_string()];
        match self {
            Self::Argument(Argument { is_per_lane, register, .. }) => {
                ("argument", vec![format!("{}{register}", if is_per_lane { 'v' } else { 's' })])
            }
            Self::TableAt(offset) => ("table_at", vec![format!("offset {offset}")]),
            Self::Descriptor(DescriptorArray { offset, stride, .. }) => {
                ("descriptor", vec![format!("offset {offset}"), format!("stride {stride}")])
            }
            Self::Fetch(Fetch { data_format, number_format, offset }) => {
                ("fetch", vec![format!("format {data_format}/{number_format}"), format!("offset {offset}")])
            }
            Self::Interpolate(which) => ("interpolate_attribute", attribute(which)),
            Self::AttributeAt(which, vertex) => {
                ("attribute", [attribute(which), vec![format!("vertex {vertex}")]].concat())
            }
            Self::PackIntegers { is_signed } => (if is_signed { "pack_i16" } else { "pack_u16" }, Vec::new()),
            Self::Export(Export { destination, channels, is_packed, is_last }) => {
                let flags = [(is_packed, "packed"), (is_last, "last")].into_iter().filter(|flag| flag.0);
                let words = [format!("{destination:?}").to_lowercase(), format!("channels {channels:#06b}")];
                ("export", words.into_iter().chain(flags.map(|flag| flag.1.to_owned())).collect())
            }
        }
    }
}
