//! Small shaders at the level of physical instructions.
#![allow(dead_code, reason = "each test program uses a part")]

use gcnc_emit::{SourcePosition, Sources};
use gcnc_machine::code::{Code, Condition, Label, SourceLoc, Terminator};
use gcnc_machine::info::{
    Abi, Binding, DescriptorKind, MachineFunctionInfo, PixelInfo, PsInputs, Stage, SystemSgprs, UserData, UserSgprs,
    VertexInfo,
};
use gcnc_machine::isa::{ExportTarget, Inst, Modifiers, Opcode, Opcode::*, Operand};
use gcnc_machine::target::{Target, WaveSize};

pub const ABIS: [Abi; 3] = [Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa];
pub const BUFFER: Operand = Operand::sgprs(4, 4);

/// A chip's name, and `/32` for waves of that size.
pub fn target(name: &str) -> Target {
    match name.strip_suffix("/32") {
        Some(chip) => target(chip).with_wave(WaveSize::Wave32).unwrap(),
        None => name.parse().unwrap(),
    }
}

pub fn s(number: u8) -> Operand {
    Operand::sgpr(number)
}

pub fn v(number: u8) -> Operand {
    Operand::vgpr(number)
}

pub fn plain(opcode: Opcode) -> Inst {
    Inst::new(opcode, &[], &[])
}

pub fn mov(to: Operand, from: Operand) -> Inst {
    Inst::new(if to.is_vgpr() { v_mov_b32 } else { s_mov_b32 }, &[to], &[from])
}

pub fn load(to: u8) -> Inst {
    Inst::new(buffer_load_dword, &[v(to)], &[BUFFER, Operand::Off, Operand::ZERO])
}

pub fn store(from: u8) -> Inst {
    Inst::new(buffer_store_dword, &[], &[BUFFER, Operand::Off, Operand::ZERO, v(from)])
}

pub fn scalar_load(to: u8) -> Inst {
    Inst::new(s_load_dword, &[s(to)], &[Operand::sgprs(0, 2)])
}

pub fn lds_read(to: u8) -> Inst {
    Inst::new(ds_read_b32, &[v(to)], &[v(0)])
}

pub fn lds_write(from: u8) -> Inst {
    Inst::new(ds_write_b32, &[], &[v(0), v(from)])
}

pub fn export(target: ExportTarget, from: u8) -> Inst {
    Inst::new(exp, &[], &[v(from)]).with(Modifiers::export(target, 1))
}

pub fn jump(to: u32) -> Terminator {
    Terminator::Jump(Label(to))
}

pub fn branch(condition: Condition, taken: u32, otherwise: u32) -> Terminator {
    Terminator::Branch { condition, taken: Label(taken), otherwise: Label(otherwise) }
}

/// The Nth instruction gets location N, counted from 1.
pub fn code(blocks: &[(&[Inst], Terminator)]) -> Code {
    let mut code = Code::default();
    for &(insts, exit) in blocks {
        for &inst in insts {
            code.push(inst, SourceLoc(code.insts.len() as u32 + 1));
        }
        code.end_block(exit);
    }
    code
}

/// A loop that stores a constant from behind the code.
pub fn sample() -> Code {
    let address = [
        Inst::new(s_getpc_b64, &[Operand::sgprs(0, 2)], &[]),
        Inst::new(s_add_u32, &[s(0)], &[s(0), Operand::constant_data(4)]),
        Inst::new(s_addc_u32, &[s(1)], &[s(1), Operand::ZERO]),
        scalar_load(8),
    ];
    let body = [mov(v(5), s(8)), store(5), Inst::new(v_cmp_lt_u32, &[Operand::VCC], &[v(0), v(5)])];
    let mut code = code(&[(&address, jump(1)), (&body, branch(Condition::VccNonZero, 1, 2)), (&[], Terminator::End)]);
    code.constant_data = (1..=10).collect();
    code
}

/// The same as the allocator would give it for `target`.
pub fn sample_for(target: Target) -> Code {
    let mut code = sample();
    code.insts.iter_mut().for_each(|inst| inst.shorten(target));
    code
}

/// Lines 10, 20, .. 70 for the instructions of [`sample`]; the fifth comes from a second file.
pub fn sources() -> Sources {
    let position = |n| SourcePosition { file: u32::from(n == 5), line: 10 * n, column: n };
    Sources { files: vec!["main.comp".into(), "lib/util.glsl".into()], positions: (1..=7).map(position).collect() }
}

/// State with something in every part that `stage` has.
pub fn info(stage: Stage, abi: Abi) -> MachineFunctionInfo {
    let mut info = MachineFunctionInfo { abi, float_mode: 0xC0, input_sgprs: 4, input_vgprs: 2, ..Default::default() };
    let shader = &mut info.shader;
    (shader.stage, shader.entry, shader.workgroup_size) = (stage, "main".into(), [1; 3]);
    shader.bindings = vec![Binding::new(0, 3, DescriptorKind::StorageBuffer, 2)];
    shader.push_constant_bytes = 8;
    let arguments = UserData::KernelArguments { push_constants: 32, hidden: Some(40) };
    shader.user_sgprs =
        vec![UserSgprs::new(0, if abi == Abi::AmdHsa { arguments } else { UserData::DescriptorSet(0) })];
    match stage {
        Stage::Vertex => shader.vertex.insert(VertexInfo::default()).position_exports = 2,
        Stage::Fragment => {
            shader.pixel.insert(PixelInfo::default()).spi_shader_col_format = 9;
            info.spi_ps_input_ena = PsInputs::PERSP_CENTER;
            info.spi_ps_input_addr = PsInputs::PERSP_CENTER | PsInputs::POS_X_FLOAT;
        }
        _ => {
            (shader.workgroup_size, shader.lds_bytes, shader.scratch_bytes) = ([8, 8, 2], 1000, 20);
            info.system_sgprs = SystemSgprs::GROUP_ID_X | SystemSgprs::SCRATCH_WAVE_OFFSET;
            info.last_id_vgpr = 1;
        }
    }
    info
}
