//! The state of a program that is being composed, and the pieces that all programs are made of.

use super::Plan;
use crate::context::Context;
use crate::layout::Arg;
use gcnc_ir::{Access, Alu, Barrier, Builtin, Hardware, LocationId, Module, Op, Type, Value};
use gcnc_machine::info::ProgramInfo;
use gcnc_opt::Splicer;

/// A program that is being composed.
pub struct Composer<'a> {
    pub cx: Context<'a>,
    pub plan: &'a Plan<'a>,
    pub splicer: &'a mut Splicer,
    pub table_words: &'a mut Vec<u32>,
    pub program: ProgramInfo,
    /// The vertex or evaluation shader, if the program has one.
    pub first: Option<&'a Module>,
    /// The control or geometry shader, likewise.
    pub second: Option<&'a Module>,
}

/// Whether an operation reads or writes what passes between stages.
fn is_interface(op: Op) -> bool {
    match op {
        Op::Builtin(builtin) => !matches!(builtin, Builtin::LaneId | Builtin::SubgroupSize | Builtin::ViewIndex),
        Op::Input(_) | Op::VertexInput(_) | Op::Output(_) | Op::LoadOutput(_) | Op::StoreOutput(_) => true,
        _ => matches!(op, Op::EmitVertex(_) | Op::EndPrimitive(_)),
    }
}

impl<'a> Composer<'a> {
    /// Copies a shader to the builder's place. `lower` builds what stands for each operation of its interface, given
    /// its type and its operands, and gives [`Value::NONE`] for one without a result.
    pub fn splice(
        &mut self,
        shader: &'a Module,
        mut lower: impl FnMut(&mut Context, Op, Type, &[Value]) -> Option<Value>,
    ) {
        let (cx, source) = (&mut self.cx, shader.entry());
        let stops = |op| is_interface(op) || matches!(op, Op::Return | Op::Barrier(_));
        self.splicer.start(shader);
        while let Some((value, operands)) = self.splicer.copy_until(shader, self.table_words, cx.builder, stops) {
            let ty = source.ty(value);
            let result = match source.op(value) {
                Op::Return => Value::NONE,
                // All that a shader's barrier can wait for, a patch, lies in one wave.
                Op::Barrier(barrier) => cx.barrier((barrier - Barrier::EXECUTION) | Barrier::SHARED),
                op => lower(cx, op, ty, &operands).unwrap_or_else(|| cx.fail("the stage has no such operation", ty)),
            };
            self.splicer.define(result);
        }
        cx.builder.set_precise(false);
        cx.builder.set_location(LocationId::default());
    }

    /// Says how many lanes a group has at most, and how much LDS.
    pub fn describe_group(&mut self, lanes: u32, lds_bytes: u32) {
        (self.cx.info.shader.workgroup_size[0], self.cx.info.shader.lds_bytes) = (lanes, lds_bytes);
    }
}

/// Some bits of an argument: the lowest, and how many.
#[derive(Clone, Copy)]
pub struct Field(pub Arg, pub u32, pub u32);

/// The lanes of a merged wave that run its first shader, and those that run its second.
pub const FIRST_LANES: Field = Field(Arg::WaveInfo, 0, 8);
pub const SECOND_LANES: Field = Field(Arg::WaveInfo, 8, 8);
/// The wave's number within its group, and the group's number of waves.
pub const WAVE_NUMBER: Field = Field(Arg::WaveInfo, 24, 4);
pub const WAVE_COUNT: Field = Field(Arg::WaveInfo, 28, 4);

/// Where [`Hardware::FirstLanes`] finds its count.
const LANE_COUNT_SHIFT: u32 = 16;

impl Context<'_> {
    pub fn word(&mut self, arg: Arg) -> Value {
        self.argument(arg, Type::I32)
    }

    pub fn field(&mut self, Field(arg, low, bits): Field) -> Value {
        let word = self.word(arg);
        match low {
            0 => self.builder.with_i32(Alu::And, word, (1 << bits) - 1),
            _ if low + bits == u32::BITS => self.builder.with_i32(Alu::LShr, word, low),
            _ => {
                let operands = [word, self.builder.i32(low), self.builder.i32(bits)];
                self.builder.alu(Alu::UBfe, &operands)
            }
        }
    }

    pub fn times(&mut self, value: Value, factor: u32) -> Value {
        self.builder.with_i32(Alu::IMul, value, factor)
    }

    /// `index * stride + base`
    pub fn indexed(&mut self, base: Value, index: Value, stride: u32) -> Value {
        let offset = self.times(index, stride);
        self.builder.iadd(offset, base)
    }

    /// Opens an `if` for as many of the wave's first lanes as a field says.
    pub fn begin_first_lanes(&mut self, Field(arg, low, _): Field) {
        const COUNT_MASK: u32 = 0x7F << LANE_COUNT_SHIFT;
        let word = self.word(arg);
        let count = match LANE_COUNT_SHIFT - low {
            0 => self.builder.with_i32(Alu::And, word, COUNT_MASK),
            shift => self.builder.with_i32(Alu::Shl, word, shift),
        };
        let is_among = self.hardware(Hardware::FirstLanes, Type::BOOL, &[count]);
        self.builder.begin_if(is_among);
    }

    /// Opens an `if` for the lanes where `value` is below `limit`.
    pub fn begin_if_below(&mut self, value: Value, limit: u32) {
        let is_below = self.builder.with_i32(Alu::ULt, value, limit);
        self.builder.begin_if(is_below);
    }

    /// The lane's number within the group of a merged geometry or primitive shader.
    pub fn lane_in_group(&mut self) -> Value {
        let (lanes, lane) = (self.target.wave().lanes(), self.builder.builtin(Builtin::LaneId));
        if self.info.shader.workgroup_size[0] <= lanes {
            return lane;
        }
        let wave = self.field(WAVE_NUMBER);
        self.indexed(lane, wave, lanes)
    }

    pub fn barrier(&mut self, barrier: Barrier) -> Value {
        self.builder.instruction(Op::Barrier(barrier), Type::VOID, &[])
    }

    /// Lets the group's lanes see what the others have written to LDS.
    pub fn share_lds(&mut self) {
        self.barrier(Barrier::EXECUTION | Barrier::SHARED);
    }

    pub fn load_lds(&mut self, ty: Type, address: Value, offset: u32) -> Value {
        let lds = self.builder.instruction(Op::Shared, Type::SHARED, &[]);
        self.builder.load(ty, lds, address, Access { offset, ..Access::default() })
    }

    pub fn store_lds(&mut self, address: Value, offset: u32, value: Value) {
        let lds = self.builder.instruction(Op::Shared, Type::SHARED, &[]);
        self.builder.store(lds, address, Access { offset, ..Access::default() }, value);
    }
}
