//! Finds an opcode by its number.

use crate::chip::{Generation, Target};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{VOP1_NUMBERS, VOP2_IN_VOP3, VOP2_IN_VOP3_END};
use crate::isa::table::ABSENT;
use crate::isa::{Format, Opcode, Traits};
use std::sync::OnceLock;

/// The opcode that has `number` in an instruction of `format`.
pub(super) fn find(format: Format, number: u16, target: Target) -> Option<Opcode> {
    let vop1 = FamilyRules::of(target).vop1_in_vop3;
    // The opcodes of the short formats have their ranges among VOP3's numbers.
    let (own_format, number) = match (format, number) {
        (Format::Vop3, ..VOP2_IN_VOP3) => (Format::Vopc, number),
        (Format::Vop3, ..VOP2_IN_VOP3_END) => (Format::Vop2, number - VOP2_IN_VOP3),
        (Format::Vop3, _) if (vop1..vop1 + VOP1_NUMBERS).contains(&number) => (Format::Vop1, number - vop1),
        _ => (format, number),
    };
    let key = (own_format as u8, number);
    let index = opcodes_by_number(target.generation);
    // Chips of one generation may give a number to different opcodes.
    let candidates = index[index.partition_point(|entry| entry.0 < key)..].iter().take_while(|entry| entry.0 == key);
    let opcode = candidates.map(|entry| entry.1).find(|opcode| opcode.is_on(target))?;
    (format == own_format || !opcode.has(Traits::ONE_FORM | Traits::NO_VOP3)).then_some(opcode)
}

/// An opcode under its format and number.
type Numbered = ((u8, u16), Opcode);

fn opcodes_by_number(generation: Generation) -> &'static [Numbered] {
    static SORTED: [OnceLock<Vec<Numbered>>; Generation::COUNT] = [const { OnceLock::new() }; Generation::COUNT];
    SORTED[generation as usize].get_or_init(|| {
        let entry = |&opcode: &Opcode| {
            let (format, number) = opcode.encoding(generation);
            (number != ABSENT).then_some(((format as u8, number), opcode))
        };
        let mut entries: Vec<_> = Opcode::ALL.iter().filter_map(entry).collect();
        entries.sort_unstable();
        entries
    })
}
