//! A small assembler for tests and benchmarks.
//!
//! A line is an opcode, then its results and operands in the order of [`Inst`], then flags and `key=value` modifiers.

use gcnc_machine::isa::{
    Detail, Dim, DppControl, DualHalf, ExportTarget, Flags, Inst, InstError, Modifiers, Opcode, Operand, Reg, Special,
    WaitCounts,
};
use gcnc_machine::target::{Counter, Target};

const DIMS: [Dim; 6] = [Dim::D1, Dim::D2, Dim::D3, Dim::Cube, Dim::D1Array, Dim::D2Array];
const SCOPES: [Flags; 4] = [Flags::empty(), Flags::SCOPE_SE, Flags::SCOPE_DEV, Flags::SCOPE_SYS];

pub fn number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or_else(|| Some(text.parse::<f32>().ok()?.to_bits().into())),
    }
}

fn operand(text: &str, target: Target) -> Option<Operand> {
    let range = |text: &str| match text.trim_matches(['[', ']']).split_once(':') {
        Some((first, last)) => Some((first.parse::<u8>().ok()?, last.parse::<u8>().ok()?)),
        None => text.parse().ok().map(|only| (only, only)),
    };
    Some(match (text, text.split_at(1)) {
        ("off", _) => Operand::Off,
        ("vcc", _) => Operand::VCC,
        ("vcc_lo", _) => Reg::VCC.part(0, 1).into(),
        ("vccz", _) => Operand::Special(Special::Vccz),
        ("exec", _) => Operand::EXEC,
        ("exec_lo", _) => Reg::EXEC.part(0, 1).into(),
        ("null", _) => Operand::NULL,
        ("m0", _) => Operand::M0,
        (_, ("s", rest)) => range(rest).map(|(first, last)| Operand::sgprs(first, last - first + 1))?,
        (_, ("v", rest)) => range(rest).map(|(first, last)| Operand::vgprs(first, last - first + 1))?,
        _ => Operand::constant32(number(text)? as u32, target),
    })
}

fn instruction(line: &str, target: Target) -> Inst {
    if let Some((first, second)) = line.split_once("::") {
        let [first, second] = [first, second].map(|half| DualHalf::of(&instruction(half, target)).unwrap());
        return first.join(&second, target).unwrap();
    }
    let mut words = line.split([' ', ',']).filter(|word| !word.is_empty());
    let opcode = words.next().and_then(Opcode::from_name).unwrap_or_else(|| panic!("unknown opcode in {line:?}"));
    let (mut operands, mut modifiers, mut counts) = (Vec::new(), Modifiers::NONE, WaitCounts::NONE);
    let mut address = Vec::new();
    for word in words {
        match word.split_once('=').map(|(key, value)| (key, number(value).unwrap())) {
            Some(("imm", value)) => modifiers.immediate = value as i32,
            Some(("vmcnt", count)) => counts[Counter::Vm] = count as u8,
            Some(("expcnt", count)) => counts[Counter::Exp] = count as u8,
            Some(("lgkmcnt", count)) => counts[Counter::Lgkm] = count as u8,
            Some(("dmask", dmask)) => modifiers.detail = Detail::Dmask(dmask as u8),
            Some(("dim", dim)) => {
                modifiers.detail = Detail::Image { dmask: modifiers.dmask(), dim: DIMS[dim as usize] }
            }
            Some(("scope", scope)) => modifiers.flags |= SCOPES[scope as usize],
            Some(("op_sel", low)) => modifiers.detail = Detail::OpSel { low: low as u8, high: 0 },
            Some(("neg", bits)) => modifiers.neg = bits as u8,
            Some(("row_xmask", mask)) => modifiers = Modifiers::dpp(DppControl::RowXmask(mask as u8)),
            Some(("row_share", lane)) => modifiers = Modifiers::dpp(DppControl::RowShare(lane as u8)),
            // Each decimal digit is the VGPR of one part of the address.
            Some(("nsa", digits)) => {
                address = digits.to_string().bytes().map(|digit| Reg::vgprs(digit - b'0', 1)).collect()
            }
            Some(("attr", attribute)) => {
                modifiers.detail = Detail::Attribute { attribute: attribute as u8, channel: 0 }
            }
            Some(("quad_perm", pattern)) => modifiers = Modifiers::dpp(DppControl::QuadPerm(pattern as u8)),
            Some(("format", code)) => {
                modifiers.detail = Detail::Format { data: code as u8 & 15, number: code as u8 >> 4 }
            }
            Some(("target", to)) => {
                let enable = (0..).zip(&operands).map(|(at, &source)| u8::from(source != Operand::Off) << at).sum();
                modifiers.detail = Detail::Export { target: ExportTarget(to as u8), enable };
            }
            Some(_) => panic!("unknown modifier in {line:?}"),
            None => match Flags::from_name(&word.to_uppercase()) {
                Some(flag) => modifiers.flags |= flag,
                None => operands.push(operand(word, target).unwrap_or_else(|| panic!("bad operand in {line:?}"))),
            },
        }
    }
    let (results, operands) = operands.split_at(opcode.results().len());
    let mut inst = Inst::new(opcode, results, operands).with(if opcode == Opcode::s_waitcnt {
        counts.modifiers(target)
    } else {
        modifiers
    });
    if !address.is_empty() {
        inst.set_address(&address);
    }
    if inst.validate(target) == Err(InstError::NeedsVop3) {
        inst.modifiers.flags |= Flags::VOP3;
    }
    inst
}

/// The words of `lines`. A line that is just a number is that word.
pub fn assemble<'a>(lines: impl IntoIterator<Item = &'a str>, target: Target) -> Vec<u32> {
    let mut words = Vec::new();
    for line in lines {
        match number(line) {
            Some(word) => words.push(word as u32),
            None => instruction(line, target).encode(target, &mut words),
        }
    }
    words
}
