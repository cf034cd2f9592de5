//! Replaces the instructions that naga uses for operations which WGSL defines differently from SPIR-V.

use super::binary::{BinaryEditor, Instruction, ResultId};
use spirv::{Capability, GlslStd450Op, ImageOperands, Op};

/// The range to which `textureSampleBias` clamps its bias.
const BIAS_RANGE: [f32; 2] = [-16.0, 15.99];

pub fn mend(editor: &mut BinaryEditor) {
    let mut merge_block = 0;
    editor.rewrite(|editor, instruction| match (instruction.op, &mut instruction.operands[..]) {
        (Op::SelectionMerge, &mut [block, ..]) => merge_block = block,
        // Each `discard` has an `if` to itself.
        (Op::Kill, _) => {
            editor.require(Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation");
            editor.add(Instruction::new(Op::DemoteToHelperInvocation, []));
            *instruction = Instruction::new(Op::Branch, [merge_block]);
        }
        // A NaN differs from everything.
        (Op::FOrdNotEqual, _) => instruction.op = Op::FUnordNotEqual,
        (Op::ImageSampleImplicitLod, [_, _, _, _, mask, bias, ..]) if *mask & ImageOperands::BIAS.bits() != 0 => {
            *bias = clamp(editor, *bias, BIAS_RANGE);
        }
        (Op::ExtInst, &mut [ty, result, ..]) => {
            let word = match editor.as_glsl(instruction) {
                Some((GlslStd450Op::PackUnorm4x8, &[vector])) => pack_normalized(editor, vector, 8, false),
                Some((GlslStd450Op::PackSnorm4x8, &[vector])) => pack_normalized(editor, vector, 8, true),
                Some((GlslStd450Op::PackUnorm2x16, &[vector])) => pack_normalized(editor, vector, 16, false),
                Some((GlslStd450Op::PackSnorm2x16, &[vector])) => pack_normalized(editor, vector, 16, true),
                _ => return,
            };
            *instruction = Instruction::new(Op::CopyObject, [ty, result, word]);
        }
        // naga places the code that it makes up at the file's first character, where no statement can stand.
        (Op::Line, [_, line @ 1, 1]) => *line = 0,
        _ => {}
    });
}

fn clamp(editor: &mut BinaryEditor, value: ResultId, range: [f32; 2]) -> ResultId {
    let (float, [low, high]) = (editor.f32_type(), range.map(|bound| editor.f32(bound)));
    editor.glsl_value(GlslStd450Op::FClamp, float, &[value, low, high])
}

/// Packs a vector into fields of `bits` bits. WGSL rounds a half upward, where SPIR-V leaves the direction open.
fn pack_normalized(editor: &mut BinaryEditor, vector: ResultId, bits: u32, is_signed: bool) -> ResultId {
    let (float, word, ones) = (editor.f32_type(), editor.u32_type(), u32::MAX >> (u32::BITS - bits));
    let (scale, half) = (editor.f32((ones >> u32::from(is_signed)) as f32), editor.f32(0.5));
    let (mask, mut packed) = (editor.u32(ones), editor.u32(0));
    for component in 0..u32::BITS / bits {
        let value = editor.value(Op::CompositeExtract, float, &[vector, component]);
        let clamped = clamp(editor, value, [if is_signed { -1.0 } else { 0.0 }, 1.0]);
        let scaled = editor.value(Op::FMul, float, &[clamped, scale]);
        let raised = editor.value(Op::FAdd, float, &[scaled, half]);
        let field = if is_signed {
            let whole = editor.glsl_value(GlslStd450Op::Floor, float, &[raised]);
            let integer = editor.value(Op::ConvertFToS, word, &[whole]);
            editor.value(Op::BitwiseAnd, word, &[integer, mask])
        } else {
            editor.value(Op::ConvertFToU, word, &[raised])
        };
        let shift = editor.u32(component * bits);
        let placed = editor.value(Op::ShiftLeftLogical, word, &[field, shift]);
        packed = editor.value(Op::BitwiseOr, word, &[packed, placed]);
    }
    packed
}
