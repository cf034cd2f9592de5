//! The types that each operation takes and gives. The builder and the verifier both ask here.

use super::{
    Access, AccessFlags, Alu, AtomicOp, Builtin, Channel, IoSlot, Op, ReducedLanes, TextureFlags, TextureMode,
};
use crate::limits::{MAX_ARRAY_ELEMENTS, MAX_LOCATIONS, MAX_STREAMS, MAX_SUBGROUP_SIZE};
use crate::{Stage, Type};

impl Builtin {
    /// The type of its value.
    pub fn ty(self) -> Type {
        match self {
            Self::FragCoord(_) | Self::FragW | Self::BarycentricI(_) | Self::BarycentricJ(_) => Type::F32,
            Self::PullModel(_) | Self::TessCoord(_) => Type::F32,
            Self::FrontFacing => Type::BOOL,
            _ => Type::I32,
        }
    }

    fn exists_in(self, stage: Stage) -> bool {
        use Builtin::*;
        match self {
            LaneId | SubgroupSize => true,
            VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => stage == Stage::Vertex,
            LocalId(_) | GroupId(_) | GroupCount(_) | SubgroupId => stage == Stage::Compute,
            ViewIndex => stage != Stage::Compute,
            PrimitiveId => stage.has_vertex_inputs(),
            InvocationId => matches!(stage, Stage::TessControl | Stage::Geometry),
            PatchVertices => matches!(stage, Stage::TessControl | Stage::TessEvaluation),
            TessCoord(_) => stage == Stage::TessEvaluation,
            _ => stage == Stage::Fragment,
        }
    }
}

impl Channel {
    pub(crate) fn is_in_range(self) -> bool {
        match self.slot {
            IoSlot::Location(MAX_LOCATIONS..) | IoSlot::Patch(MAX_LOCATIONS..) => false,
            IoSlot::Distances(2..) | IoSlot::CullDistances(2..) => false,
            IoSlot::InnerLevels => self.component < 2,
            _ => self.component < 4,
        }
    }

    /// Whether a vertex has it on its way from one stage to the next.
    fn is_of_vertex(self) -> bool {
        use IoSlot::*;
        matches!(self.slot, Location(_) | Position | PointSize | Distances(_) | CullDistances(_))
    }
}

impl Op {
    /// Whether it can make a `result` from such operands. A call's must also match its function's.
    pub fn accepts(self, result: Type, operands: &[Type]) -> bool {
        const I32: Type = Type::I32;
        const BOOL: Type = Type::BOOL;
        const VOID: Type = Type::VOID;
        let is = |wanted_result: Type, wanted: &[Type]| result == wanted_result && operands == wanted;
        let is_word = |ty: Type| ty == I32 || ty == Type::F32;
        let writable = |base: Type| matches!(base, Type::BUFFER | Type::SHARED | Type::I64);
        let takes_offset = |access: Access, base: Type, offset: Type| match base {
            Type::I64 => offset == I32 || offset == Type::I64,
            _ => offset == I32 && !access.flags.contains(AccessFlags::SIGNED),
        };
        match self {
            Self::Alu(alu) => alu.accepts(result, operands),
            Self::Nop => false,
            Self::Const(bits) => {
                (result.is_number() || result == BOOL) && bits & !result.mask() == 0 && operands.is_empty()
            }
            Self::Undef | Self::Param(_) => result.is_scalar() && operands.is_empty(),
            Self::Extract(index) => index < 4 && is_word(result) && operands == [Type::TUPLE],
            Self::If(_) | Self::Break(..) | Self::Discard | Self::Demote => is(VOID, &[BOOL]),
            Self::Else(_) | Self::Block(_) | Self::Loop(_) | Self::End(_) | Self::State | Self::Barrier(_) => {
                is(VOID, &[])
            }
            Self::Phi => result.is_scalar() && operands.iter().all(|&ty| ty == result),
            Self::Call(_) => (result == VOID || result.is_scalar()) && operands.iter().all(|ty| ty.is_scalar()),
            Self::Return => result == VOID && operands.len() < 2 && operands.iter().all(|ty| ty.is_scalar()),
            Self::Builtin(builtin) => is(builtin.ty(), &[]),
            Self::IsHelper => is(BOOL, &[]),
            Self::Clock => is(Type::I64, &[]),
            Self::QuadAny => is(BOOL, &[BOOL]),
            Self::InputAtVertex(channel, vertex) => vertex < 3 && Self::Input(channel).accepts(result, operands),
            Self::SamplePosition(axis) => axis != super::Axis::Z && is(Type::F32, &[I32]),
            Self::Input(channel) => channel.is_in_range() && is_word(result) && operands.is_empty(),
            Self::Interpolate(channel) => channel.is_in_range() && is(Type::F32, &[Type::F32; 2]),
            Self::Output(channel) => {
                channel.is_in_range() && result == VOID && matches!(*operands, [ty] if is_word(ty))
            }
            Self::VertexInput(channel) | Self::LoadOutput(channel) => {
                channel.is_in_range() && is_word(result) && operands == [I32]
            }
            Self::StoreOutput(channel) => {
                channel.is_in_range() && result == VOID && matches!(*operands, [I32, ty] if is_word(ty))
            }
            Self::EmitVertex(stream) | Self::EndPrimitive(stream) => stream < MAX_STREAMS && is(VOID, &[]),
            Self::Hardware(op) => op.accepts(result, operands),
            Self::Resource(_) => result.is_handle() && operands == [I32],
            Self::DescriptorWord(word) => {
                result == I32
                    && matches!(*operands, [ty] if ty.is_handle() && word < if ty == Type::IMAGE { 8 } else { 4 })
            }
            Self::BufferSize => is(I32, &[Type::BUFFER]),
            Self::Shared => is(Type::SHARED, &[]),
            Self::PushConstants => is(Type::CONSTANT_MEMORY, &[]),
            Self::Load(access) => {
                result.is_number()
                    && matches!(*operands, [base, offset]
                        if (writable(base) || base == Type::CONSTANT_MEMORY) && takes_offset(access, base, offset))
            }
            Self::Store(access) => {
                result == VOID
                    && matches!(*operands, [base, offset, value]
                        if writable(base) && takes_offset(access, base, offset) && value.is_number())
            }
            Self::Atomic(op, access) => {
                let fits = match op {
                    AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => result.is_float(),
                    AtomicOp::Exchange => matches!(result, Type::I16 | I32 | Type::I64),
                    _ => matches!(result, I32 | Type::I64),
                };
                fits && matches!(operands, [base, offset, values @ ..]
                        if writable(*base) && takes_offset(access, *base, *offset)
                            && values == &[result; 2][..op.operand_count()])
            }
            Self::Array(len) | Self::Table { len, .. } => {
                (1..=MAX_ARRAY_ELEMENTS).contains(&len) && is(Type::ARRAY, &[])
            }
            Self::ArrayOf(ty, len) => {
                ty.is_element() && Self::Array(len.saturating_mul(ty.words())).accepts(result, operands)
            }
            Self::LoadElement(_) => result.is_element() && operands == [Type::ARRAY, I32],
            Self::StoreElement(_) => result == VOID && matches!(*operands, [Type::ARRAY, I32, ty] if ty.is_element()),
            Self::Texture(texture) | Self::Image(texture) => {
                let operands_fit = if matches!(self, Self::Texture(_)) {
                    !texture.flags.contains(TextureFlags::LEVEL_ZERO)
                        && texture.operand_types().eq(operands.iter().copied())
                } else {
                    let handles = 1 + usize::from(texture.has_sampler());
                    texture.operand_types().take(handles).eq(operands.iter().copied().take(handles))
                        && (1..=16).contains(&operands.len().saturating_sub(handles + texture.data_words()))
                        && operands[handles..].iter().all(|&ty| is_word(ty))
                };
                let gives = if texture.mode == TextureMode::Store { VOID } else { Type::TUPLE };
                operands_fit && result == gives && texture.is_coherent_combination()
            }
            Self::Derivative(_) => is(Type::F32, &[Type::F32]),
            Self::Ballot => is(Type::I64, &[BOOL]),
            Self::InverseBallot => is(BOOL, &[Type::I64]),
            Self::CountBelow => is(I32, &[Type::I64]),
            Self::ReadFirst | Self::QuadShuffle(_) => result.is_scalar() && operands == [result],
            Self::Shuffle => result.is_scalar() && operands == [result, I32],
            Self::Reduce(reduction) => {
                use Alu::*;
                matches!(
                    reduction.op,
                    IAdd | IMul | UMin | UMax | SMin | SMax | And | Or | Xor | FAdd | FMul | FMin | FMax
                ) && reduction.op.accepts(result, &[result; 2])
                    && operands == [result]
                    && match reduction.lanes {
                        ReducedLanes::Cluster(size) => size.is_power_of_two() && u32::from(size) <= MAX_SUBGROUP_SIZE,
                        _ => true,
                    }
            }
        }
    }

    /// Whether a shader of this stage may contain it.
    pub fn exists_in(self, stage: Stage) -> bool {
        use IoSlot::*;
        match (self, stage) {
            (Self::Builtin(builtin), _) => builtin.exists_in(stage),
            (Self::InputAtVertex(channel, _), _) => {
                stage == Stage::Fragment && matches!(channel.slot, Location(_) | Position)
            }
            (Self::Input(Channel { slot: Position, .. }), Stage::Fragment) => true,
            (Self::Input(channel), Stage::Vertex) => matches!(channel.slot, Location(_)),
            (Self::Input(channel) | Self::Interpolate(channel), Stage::Fragment) => {
                matches!(
                    channel.slot,
                    Location(_) | Distances(_) | CullDistances(_) | Viewport | PrimitiveId | PointCoord
                )
            }
            (Self::Input(channel), Stage::TessEvaluation) => channel.slot.is_per_patch(),
            (Self::VertexInput(channel), _) => stage.has_vertex_inputs() && channel.is_of_vertex(),
            (Self::LoadOutput(channel) | Self::StoreOutput(channel), _) => {
                stage == Stage::TessControl && (channel.is_of_vertex() || channel.slot.is_per_patch())
            }
            (Self::EmitVertex(_) | Self::EndPrimitive(_), _) => stage == Stage::Geometry,
            (Self::Output(Channel { slot: PrimitiveId, .. }), _) => stage == Stage::Geometry,
            (Self::Output(channel), _) if stage.may_precede_rasterizer() => {
                channel.is_of_vertex() || matches!(channel.slot, Layer | Viewport)
            }
            (Self::Output(channel), Stage::Fragment) => {
                matches!(channel.slot, Location(0..8) | SecondColor | DepthStencilMask)
            }
            (Self::Input(_) | Self::Interpolate(_) | Self::Output(_), _) => false,
            (Self::Discard | Self::Demote | Self::IsHelper | Self::SamplePosition(_), _) => stage == Stage::Fragment,
            (Self::Shared, _) => stage == Stage::Compute,
            _ => true,
        }
    }
}
