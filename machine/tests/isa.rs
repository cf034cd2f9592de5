//! The encoder, the decoder, the printer and the instruction checks, against each other and on known instructions.

mod common;

use gcnc_machine::isa::{
    self, DecodeError, Detail, Flags, Inst, InstError, Modifiers, Opcode, Operand, OperandRef, Reg, WaitCounts,
};
use gcnc_machine::target::{Counter, Target, WaveSize};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use {Opcode::*, Operand as O};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn generations() -> [Target; 9] {
    let narrow = |name| target(name).with_wave(WaveSize::Wave32).unwrap();
    let [a, b, c, d, e, f] = ["gfx600", "gfx700", "gfx803", "gfx906", "gfx1013", "gfx1150"].map(target);
    [a, b, c, d, e, f, narrow("gfx1030"), narrow("gfx1100"), narrow("gfx1201")]
}

fn words(inst: &Inst, target: Target) -> Vec<u32> {
    let mut words = Vec::new();
    inst.encode(target, &mut words);
    words
}

#[test]
fn decoding_undoes_encoding() {
    for target in generations() {
        for mut inst in common::samples(target, 8) {
            let words = words(&inst, target);
            assert_eq!(words.len(), inst.words(target), "{}", inst.display(target));
            // GCN's encoding holds only the first register of an image address.
            if let (Detail::Dmask(_), Some(address)) = (inst.modifiers.detail, inst.operands[1].reg()) {
                inst.operands[1] = address.part(0, inst.opcode.min_image_address()).into();
            }
            assert_eq!(isa::decode(&words, target), Ok((inst, words.len())), "{target} {}", inst.display(target));
            assert_eq!(isa::decode(&words[..words.len() - 1], target), Err(DecodeError::Truncated));
        }
    }
}

#[test]
fn any_words_decode_or_fail_and_a_valid_result_encodes_as_itself() {
    let (mut rng, mut valid) = (SmallRng::seed_from_u64(1), 0);
    for target in generations() {
        for _ in 0..25_000 {
            // Sparse second words reach more of the valid instructions.
            let random =
                [rng.random(), rng.random::<u32>() & rng.random::<u32>(), rng.random(), rng.random(), rng.random()];
            let Ok((inst, _)) = isa::decode(&random, target) else { continue };
            let text = inst.display(target).to_string();
            if inst.validate(target).is_ok() {
                let again =
                    isa::decode(&words(&inst, target), target).map(|(inst, _)| inst.display(target).to_string());
                assert_eq!(again, Ok(text), "{target} {random:08x?}");
                valid += 1;
            }
        }
    }
    assert!(valid > 20_000, "{valid}");
}

#[test]
fn shortening_keeps_an_instruction_valid_and_never_lengthens_it() {
    for target in generations() {
        for inst in common::samples(target, 8) {
            let mut short = inst;
            short.shorten(target);
            assert_eq!(short.validate(target), Ok(()), "{} from {}", short.display(target), inst.display(target));
            assert!(short.words(target) <= inst.words(target), "{}", inst.display(target));
        }
    }
}

#[test]
fn shortening_picks_these_forms() {
    let (v0, v1, v2, s0) = (O::vgpr(0), O::vgpr(1), O::vgpr(2), O::sgpr(0));
    for (mut inst, expected) in [
        (Inst::new(v_sub_f32, &[v0], &[v1, s0]), "v_subrev_f32_e32 v0, s0, v1"),
        (Inst::new(v_add_f32, &[v0], &[s0, s0]), "v_add_f32_e64 v0, s0, s0"),
        (Inst::new(v_cmp_lt_f32, &[O::VCC], &[v1, s0]), "v_cmp_gt_f32_e32 vcc, s0, v1"),
        (Inst::new(v_cmp_lt_f32, &[O::sgprs(2, 2)], &[s0, v1]), "v_cmp_lt_f32_e64 s[2:3], s0, v1"),
        (Inst::new(v_mad_f32, &[v0], &[v1, v2, v0]), "v_mac_f32_e32 v0, v1, v2"),
        (Inst::new(v_mad_f32, &[v0], &[v0, v1, v2]), "v_mad_f32 v0, v0, v1, v2"),
        (Inst::new(v_mov_b32, &[v0], &[O::literal(1 << 31)]), "v_bfrev_b32_e32 v0, 1"),
        (Inst::new(s_mov_b32, &[s0], &[O::int(-1000)]), "s_movk_i32 s0, 0xfc18"),
        (Inst::new(s_mov_b32, &[s0], &[O::int(0x8000)]), "s_mov_b32 s0, 0x8000"),
        (Inst::new(s_add_i32, &[s0], &[O::int(100), s0]), "s_addk_i32 s0, 0x64"),
        (Inst::new(s_cmp_lt_u32, &[], &[O::int(0xFFFF), s0]), "s_cmpk_gt_u32 s0, 0xffff"),
        (Inst::new(s_cmp_lt_i32, &[], &[s0, O::int(0xFFFF)]), "s_cmp_lt_i32 s0, 0xffff"),
    ] {
        inst.shorten(target("gfx803"));
        assert_eq!(inst.display(target("gfx803")).to_string(), expected);
    }
}

#[test]
fn each_broken_rule_is_named() {
    let (v0, v1, s0, s1) = (O::vgpr(0), O::vgpr(1), O::sgpr(0), O::sgpr(1));
    let (first, long) = (OperandRef::Operand(0), Modifiers::NONE.with(Flags::VOP3));
    for (inst, expected) in [
        (Inst::new(v_add_u32, &[v0], &[v0, v1]), InstError::MissingOpcode),
        (Inst::new(s_mov_b32, &[s0], &[v0]), InstError::Kind(first)),
        (Inst::new(v_readfirstlane_b32, &[O::M0], &[v0]), InstError::Kind(OperandRef::Result(0))),
        (Inst::new(s_mov_b64, &[O::VCC], &[s0]), InstError::Width(first, 2)),
        (Inst::new(s_mov_b64, &[O::VCC], &[O::sgprs(1, 2)]), InstError::Alignment(first)),
        (Inst::new(s_mov_b32, &[s0], &[Reg::new(110, 1).into()]), InstError::NoSuchRegister(first)),
        (Inst::new(v_mac_f32, &[v0], &[v0, v0, v1]), InstError::Untied),
        (Inst::new(v_mad_f32, &[v0], &[s0, s1, v1]), InstError::ConstantBus),
        (Inst::new(s_add_u32, &[s0], &[O::int(100), O::int(200)]), InstError::Literal),
        (Inst::new(v_mov_b32, &[v0], &[O::int(100)]).with(long), InstError::Literal),
        (Inst::new(v_add_f32, &[v0], &[v1, s0]), InstError::NeedsVop3),
        (Inst::new(s_load_dword, &[s0], &[O::sgprs(2, 2)]).with(Modifiers::immediate(1024)), InstError::Immediate),
        (Inst::new(v_and_b32, &[v0], &[v0, v1]).with(Modifiers { neg: 1, ..long }), InstError::Modifier("neg or abs")),
    ] {
        assert_eq!(inst.validate(target("gfx600")), Err(expected), "{}", inst.display(target("gfx600")));
    }
}

#[test]
fn vmcnt_has_two_more_bits_on_gfx9() {
    let counts = WaitCounts::NONE.with(Counter::Vm, 33);
    let immediate = counts.modifiers(target("gfx900")).immediate;
    assert_eq!(immediate as u16, 0x8F71);
    assert_eq!(WaitCounts::from_immediate(immediate, target("gfx900")), counts);
    assert_eq!(counts.modifiers(target("gfx803")).immediate, 0x0F7F);
}

#[test]
fn a_special_register_has_its_family_s_number() {
    let read = Inst::new(s_mov_b64, &[O::VCC], &[Reg::FLAT_SCRATCH.into()]);
    for (name, field, top_sgprs) in [("gfx700", 104, 4), ("gfx803", 102, 6)] {
        assert_eq!(words(&read, target(name))[0] & 0xFF, field);
        assert_eq!(Reg::FLAT_SCRATCH.top_sgprs(target(name)), top_sgprs);
    }
    assert_eq!(read.validate(target("gfx600")), Err(InstError::NoSuchRegister(OperandRef::Operand(0))));
}

#[test]
fn each_compare_has_its_own_form_that_writes_exec() {
    for opcode in Opcode::ALL {
        let expected = opcode.name().strip_prefix("v_cmp_").map(|test| format!("v_cmpx_{test}"));
        assert_eq!(opcode.writing_exec().map(|found| found.name().to_owned()), expected);
    }
}
