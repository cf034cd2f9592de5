//! The operations that stand for a shader's contact with the hardware around it. Only `abi` and lowering make them.

use crate::{Alu, Type};

/// An operation in the hardware's terms. Its operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hardware {
    /// A word, or the address of a table, that lies in a register when the wave starts.
    Argument(Argument),
    /// The same while it has no register yet, by its place in a list that the `abi` step keeps.
    NamedArgument(u8),
    /// \[word\] The table whose address has this low half, and the high half of the code's.
    TableNearCode,
    /// A word that lies in the `ttmp` register with this number when the wave starts.
    TrapTemporary(u8),
    /// \[table\] The table whose address lies at this byte offset in another.
    TableAt(u32),
    /// \[table, index\] The handle of a descriptor in a table. All active lanes have the same index.
    Descriptor(DescriptorArray),
    /// \[low half, high half\] The table at this address, which is uniform.
    TableOf,
    /// \[four or eight words\] The handle of this descriptor, which has no address. All active lanes have the same words.
    DescriptorOf,
    /// \[low half, high half, words\] Goes on to the code at this address. So many of the words lie in the first SGPRs
    /// then, and the rest in the first VGPRs. It ends the function.
    HandOver(u8),
    /// \[buffer, offset or index, scalar offset, one to four words\] Writes to a swizzled ring, for a later stage.
    RingStore(RingStore),
    /// \[two or three words, or `f16`\] Arithmetic that gives two `f16`, in the halves of a word.
    Packed(Packed),
    /// \[word\] Whether the lane's number is below bits 22-16 of the word, which is uniform and has bits 5-0 clear.
    FirstLanes,
    /// \[word\] Sets the uniform word that later messages carry.
    MessageData,
    /// Tells the fixed hardware something about the active lanes.
    Message(Message),
    /// \[number\] Waits until the groups with lower numbers have ended their turn, or ends this group's.
    OrderedTurn {
        /// Whether it ends the turn.
        ends: bool,
    },
    /// \[bytes\] Adds to the register that counts for this feedback buffer, once for the wave. Gives its old value.
    AddToFeedbackRegister(u8),
    /// \[address, offset, number, bytes\] A tuple of the two words in memory there. If the first is `number`, it
    /// steps on to the next group's, and `bytes` are added to the second.
    OrderedAdd,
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

/// Where a store to a ring goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RingStore {
    /// The bytes that are added within the lane's element.
    pub offset: u16,
    /// Whether the second operand chooses the element. Otherwise the lane's number does, and it is an offset within that.
    pub is_indexed: bool,
}

/// What a wave tells the fixed hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    /// Each active lane has written a vertex of this stream.
    Emit(u8),
    /// Each active lane ends its strip in this stream.
    Cut(u8),
    /// The geometry shader's wave has written all that it will.
    Done,
    /// The primitive shader's group needs room for its exports.
    Allocate,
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
    /// The primitive assembler: the numbers of a primitive's vertices.
    Primitive,
    /// The parameter cache, from which pixels get their attributes.
    Parameter(u8),
}

/// What a packed instruction does. Each mask has a bit for each operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packed {
    /// The operation.
    pub alu: Alu,
    /// For the low and for the high half of the result, the operands whose high half goes into it.
    pub high_halves: [u8; 2],
    /// The operands that are negated.
    pub negated: u8,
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
            Self::NamedArgument(_) => operands.is_empty() && (is_word(result) || matches!(result, TABLE | Type::I64)),
            Self::TableNearCode => result == TABLE && operands == [Type::I32],
            Self::TableOf => result == TABLE && operands == [Type::I32; 2],
            Self::DescriptorOf if result == Type::IMAGE => operands == [Type::I32; 8],
            Self::DescriptorOf => result.is_handle() && operands == [Type::I32; 4],
            Self::HandOver(scalars) => {
                result == Type::VOID
                    && operands.len() >= 2 + usize::from(scalars)
                    && operands.iter().all(|&it| is_word(it))
            }
            Self::RingStore(_) => {
                result == Type::VOID
                    && matches!(operands, [Type::BUFFER, Type::I32, Type::I32, words @ ..]
                        if (1..=4).contains(&words.len()) && words.iter().all(|&ty| is_word(ty)))
            }
            Self::Packed(packed) => {
                result == Type::I32
                    && operands.len() == packed.alu.arity()
                    && operands.iter().all(|&ty| matches!(ty, Type::I32 | Type::F16))
            }
            Self::FirstLanes => result == Type::BOOL && operands == [Type::I32],
            Self::MessageData | Self::OrderedTurn { .. } => result == Type::VOID && operands == [Type::I32],
            Self::Message(_) => result == Type::VOID && operands.is_empty(),
            Self::AddToFeedbackRegister(buffer) => buffer < 4 && result == Type::I32 && operands == [Type::I32],
            Self::OrderedAdd => result == Type::TUPLE && operands == [Type::I64, Type::I32, Type::I32, Type::I32],
            Self::TrapTemporary(_) => result == Type::I32 && operands.is_empty(),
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

    /// Whether it must stay even if its result is not used.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        matches!(self, Self::Export(_) | Self::RingStore(_) | Self::MessageData | Self::Message(_) | Self::HandOver(_))
            || matches!(self, Self::OrderedTurn { .. } | Self::AddToFeedbackRegister(_) | Self::OrderedAdd)
    }

    /// Its word and its attributes in a listing. They cannot be read back, and are no part of the stored text form.
    pub(crate) fn spelling(self) -> (&'static str, Vec<String>) {
        let attribute = |Attribute { number, component }| vec![number.to_string(), component.to_string()];
        match self {
            Self::Argument(Argument { is_per_lane, register, .. }) => {
                ("argument", vec![format!("{}{register}", if is_per_lane { 'v' } else { 's' })])
            }
            Self::NamedArgument(number) => ("named_argument", vec![number.to_string()]),
            Self::TableNearCode => ("table_near_code", Vec::new()),
            Self::TableOf => ("table_of", Vec::new()),
            Self::DescriptorOf => ("descriptor_of", Vec::new()),
            Self::HandOver(scalars) => ("hand_over", vec![format!("sgprs {scalars}")]),
            Self::RingStore(RingStore { offset, is_indexed }) => (
                "ring_store",
                [format!("offset {offset}")].into_iter().chain(is_indexed.then(|| "indexed".into())).collect(),
            ),
            Self::Packed(Packed { alu, high_halves: [low, high], negated }) => {
                let masks = format!("high_halves {low:#05b} {high:#05b}, negated {negated:#05b}");
                ("packed", vec![format!("{alu:?}").to_lowercase(), masks])
            }
            Self::FirstLanes => ("first_lanes", Vec::new()),
            Self::MessageData => ("message_data", Vec::new()),
            Self::Message(message) => ("message", vec![format!("{message:?}").to_lowercase()]),
            Self::OrderedTurn { ends } => (if ends { "end_turn" } else { "wait_for_turn" }, Vec::new()),
            Self::AddToFeedbackRegister(buffer) => ("add_to_feedback_register", vec![buffer.to_string()]),
            Self::OrderedAdd => ("ordered_add", Vec::new()),
            Self::TrapTemporary(number) => ("argument", vec![format!("ttmp{number}")]),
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
