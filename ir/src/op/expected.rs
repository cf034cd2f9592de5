//! Says in words what an operation takes and gives, for the error when it gets something else.

use super::Op;
use crate::Type;

impl Op {
    /// The message for operands, or a result, that it does not [accept](Self::accepts). `result` may be unknown.
    #[cold]
    pub fn type_error(self, result: Option<Type>, operands: &[Type]) -> String {
        let (name, expected) = match self {
            Self::Alu(alu) => (alu.name(), alu.signature()),
            _ => {
                let (name, expected) = self.name_and_signature();
                (name, expected.to_owned())
            }
        };
        let result = result.map_or("anything".to_owned(), |ty| ty.to_string());
        let operands: Vec<String> = operands.iter().map(Type::to_string).collect();
        format!("`{name}` cannot make {result} from ({}): it {expected}", operands.join(", "))
    }

    fn name_and_signature(self) -> (&'static str, &'static str) {
        const CONDITION: &str = "takes (bool) and gives nothing";
        const NOTHING: &str = "takes nothing and gives nothing";
        const INPUT: &str = "takes nothing and gives an i32 or an f32, from a slot that exists";
        const OF_VERTEX: &str = "takes (i32) and gives an i32 or an f32, from a slot that exists";
        const SAME: &str = "takes (T) and gives T, where T is a scalar";
        const STREAM: &str = "takes nothing and gives nothing, on a stream below 4";
        match self {
            Self::Alu(_) | Self::Nop | Self::Hardware(_) => ("hardware", "is made only by gcnc's own passes"),
            Self::Const(_) => ("constant", "is a bool or a number"),
            Self::Undef => ("undef", "is a scalar"),
            Self::Extract(_) => ("extract", "takes (tuple) and gives word 0 to 3 as an i32 or an f32"),
            Self::If(_) => ("if", CONDITION),
            Self::Break(..) => ("break", CONDITION),
            Self::Discard => ("discard", CONDITION),
            Self::Demote => ("demote", CONDITION),
            Self::Else(_) => ("else", NOTHING),
            Self::Block(_) => ("block", NOTHING),
            Self::Loop(_) => ("loop", NOTHING),
            Self::End(_) => ("}", NOTHING),
            Self::State => ("state", NOTHING),
            Self::Barrier(_) => ("barrier", NOTHING),
            Self::Phi => ("phi", "takes (T, ...) and gives T, where T is a scalar"),
            Self::Param(_) => ("param", "takes nothing and gives a scalar"),
            Self::Call(_) => ("call", "takes scalars and gives a scalar or nothing"),
            Self::Return => ("return", "takes one scalar or nothing, and gives nothing"),
            Self::Builtin(builtin) => match builtin.ty() {
                Type::F32 => ("builtin", "takes nothing and gives an f32"),
                Type::BOOL => ("builtin", "takes nothing and gives a bool"),
                _ => ("builtin", "takes nothing and gives an i32"),
            },
            Self::IsHelper => ("is_helper", "takes nothing and gives a bool"),
            Self::Clock => ("clock", "takes nothing and gives an i64"),
            Self::SamplePosition(_) => ("sample_position", "takes (i32) and gives x or y as an f32"),
            Self::Input(_) => ("input", INPUT),
            Self::InputAtVertex(..) => ("input_at_vertex", INPUT),
            Self::Interpolate(_) => ("interpolate", "takes (f32, f32) and gives an f32, from a slot that exists"),
            Self::VertexInput(_) => ("vertex_input", OF_VERTEX),
            Self::LoadOutput(_) => ("load_output", OF_VERTEX),
            Self::Output(_) => ("output", "takes (an i32 or an f32) for a slot that exists, and gives nothing"),
            Self::StoreOutput(_) => {
                ("store_output", "takes (i32, an i32 or an f32) for a slot that exists, and gives nothing")
            }
            Self::EmitVertex(_) => ("emit_vertex", STREAM),
            Self::EndPrimitive(_) => ("end_primitive", STREAM),
            Self::Resource(_) => ("resource", "takes (i32) and gives a handle"),
            Self::DescriptorWord(_) => ("descriptor_word", "takes (a handle) and gives one of its words as an i32"),
            Self::BufferSize => ("buffer_size", "takes (buffer) and gives an i32"),
            Self::Shared => ("shared", "is of the type shared"),
            Self::PushConstants => ("push_constants", "is of the type constant_memory"),
            Self::Load(_) => (
                "load",
                "takes (a buffer, shared, push_constants or an i64 address; an i32 offset) and gives a number. Only \
                 an address takes a signed or an i64 offset",
            ),
            Self::Store(_) => (
                "store",
                "takes (a buffer, shared or an i64 address; an i32 offset; a number) and gives nothing. Only an \
                 address takes a signed or an i64 offset",
            ),
            Self::Atomic(..) => (
                "atomic",
                "takes (a buffer, shared or an i64 address; an offset; T; T again to compare with) and gives T, where \
                 T is an i32 or an i64, or a float for fadd, fmin and fmax",
            ),
            Self::Array(_) | Self::ArrayOf(..) => ("array", "holds bools or numbers, in 1 to 65,536 words"),
            Self::Table { .. } => ("table", "holds 1 to 65,536 words"),
            Self::LoadElement(_) => ("load_element", "takes (array, i32) and gives the array's type of element"),
            Self::StoreElement(_) => {
                ("store_element", "gives nothing, and takes an array, an i32 and the array's type of element")
            }
            Self::Texture(_) | Self::Image(_) => (
                "texture",
                "takes the operands that its mode, shape and flags call for, and gives a tuple unless it stores",
            ),
            Self::Derivative(_) => ("derivative", "takes (f32) and gives an f32"),
            Self::Ballot => ("ballot", "takes (bool) and gives an i64"),
            Self::InverseBallot => ("inverse_ballot", "takes (i64) and gives a bool"),
            Self::CountBelow => ("count_below", "takes (i64) and gives an i32"),
            Self::ReadFirst => ("read_first", SAME),
            Self::QuadShuffle(_) => ("quad_shuffle", SAME),
            Self::Shuffle => ("shuffle", "takes (T, i32) and gives T, where T is a scalar"),
            Self::QuadAny => ("quad_any", "takes (bool) and gives a bool"),
            Self::Reduce(_) => (
                "reduce",
                "takes (T) and gives T, by a sum, product, minimum, maximum or bitwise operation on T, in clusters \
                 whose size is a power of two",
            ),
        }
    }
}
