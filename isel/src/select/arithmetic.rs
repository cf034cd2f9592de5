//! Emits single instructions, with the moves that their encodings call for.
//!
//! A vector instruction reads at most one SGPR or literal, and a literal only in its short encoding.

use super::Selector;
use super::operands::{CopyKey, Location};
use crate::plan::{Recipe, Single, Source, Term};
use gcnc_ir::{Alu, Value};
use gcnc_machine::function::{Bank, Constraints, Element};
use gcnc_machine::isa::{
    Class, Detail, DppControl, Flags, Format, Inline, Modifiers, Opcode, Operand, Sdwa, Select, Unit,
};
use gcnc_machine::target::Capabilities;

/// How many uses of a scalar are counted to see whether its copy would be shared.
const MAX_USES_COUNTED: usize = 4;

/// How a vector instruction gets an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// A VGPR or an inline constant, or nothing.
    Free,
    Sgpr,
    Literal,
    Mask,
}

/// A vector instruction whose operands are being put in place.
struct Draft {
    opcode: Opcode,
    operands: [Location; 3],
    kinds: [Kind; 3],
    count: usize,
    modifiers: Modifiers,
    /// A bit for each pair that the allocator must bring into VGPRs.
    copied: u8,
}

impl Selector<'_> {
    #[inline]
    pub(super) fn arithmetic(&mut self, alu: Alu, value: Value, recipe: &Recipe) {
        match recipe {
            Recipe::Alias(same) => {
                let location = self.peek(*same);
                self.locations[value.index()] =
                    if self.function.ty(value).bits() == 64 { location } else { location.low().into() };
            }
            Recipe::Single(single) if self.facts.is_scalar(value) && single.opcode.unit() == Unit::Valu => {
                let in_lanes = self.vgpr();
                self.single(single, in_lanes.into());
                self.locations[value.index()] = self.in_sgpr(in_lanes).into();
            }
            Recipe::Single(single) => {
                let result = self.define(value);
                if single.opcode.results().is_empty() {
                    self.single(single, Location::NOWHERE);
                    self.scalar_into(Opcode::s_cselect_b64, result.low(), &[Element::ALL_LANES, Element::NO_LANES]);
                } else {
                    self.single(single, result);
                }
            }
            Recipe::Sequence => match self.sequence(alu, value) {
                Some(location) => self.locations[value.index()] = location,
                None => self.unselected = Some(value),
            },
        }
    }

    #[inline]
    fn source(&self, source: Source) -> Location {
        match source.term {
            Term::Value(value) => self.peek(value),
            Term::Bits(bits) => Element::Const(bits).into(),
        }
    }

    #[inline]
    pub(super) fn single(&mut self, single: &Single, result: Location) {
        let sources = single.sources();
        let mut operands = [Location::NOWHERE; 3];
        let mut modifiers = Modifiers { omod: single.omod, ..Modifiers::NONE };
        for (index, &source) in sources.iter().enumerate() {
            operands[index] = self.source(source);
            modifiers.neg |= u8::from(source.negate) << index;
            modifiers.abs |= u8::from(source.absolute) << index;
            if source.part != Select::Dword {
                let parts = [0, 1].map(|index| sources.get(index).map_or(Select::Dword, |source| source.part));
                modifiers.detail = Detail::Sdwa(Sdwa { sources: parts, ..Sdwa::default() });
            }
        }
        if single.opcode.unit() == Unit::Salu {
            return self.scalar_single(single.opcode, result, &operands[..sources.len()]);
        }
        modifiers.flags.set(Flags::CLAMP, single.clamp);
        if let Some([low, high]) = single.halves {
            // A packed instruction keeps the signs of its high halves where others keep `abs`.
            (modifiers.detail, modifiers.abs) = (Detail::OpSel { low, high }, modifiers.neg);
        }
        if let Some(lanes) = single.quad_lanes {
            modifiers =
                Modifiers { neg: modifiers.neg, abs: modifiers.abs, ..Modifiers::dpp(DppControl::QuadPerm(lanes)) };
        }
        self.draft(single.opcode, [result, Location::NOWHERE], &operands[..sources.len()], modifiers, sources);
    }

    fn scalar_single(&mut self, opcode: Opcode, result: Location, operands: &[Location]) {
        if result.parts().len() == 1 && operands.iter().all(|operand| operand.parts().len() == 1) {
            let parts = [operands[0].low(), operands[operands.len() - 1].low()];
            return self.scalar_into(opcode, result.low(), &parts[..operands.len()]);
        }
        let operands = [0, 1].map(|index| self.with_inline_pair(operands[index], opcode.operands()[index]));
        let mut inst = self.out.inst(opcode);
        if !result.is_nowhere() {
            inst.results(result.parts());
        }
        inst.operands(operands[0].parts()).operands(operands[1].parts());
    }

    fn with_inline_pair(&self, operand: Location, class: Class) -> Location {
        let inline = operand
            .constant()
            .filter(|_| class.dwords(self.target.wave()) == 2)
            .and_then(|bits| Inline::new(bits, class, self.target));
        inline.map_or(operand, |inline| Element::Const64(inline).into())
    }

    /// Emits a vector instruction on dwords and masks, and returns its first result.
    pub(super) fn vector(&mut self, opcode: Opcode, operands: &[Element]) -> Element {
        let result = if opcode.has_vector_result(0) { self.vgpr() } else { self.mask() };
        let locations = [0, 1, 2].map(|index| operands.get(index).map_or(Location::NOWHERE, |&part| part.into()));
        self.vector_into(opcode, [result.into(), Location::NOWHERE], &locations[..operands.len()], Modifiers::NONE);
        result
    }

    /// The 32-bit sum in each lane.
    pub(super) fn vector_sum(&mut self, a: Element, b: Element) -> Element {
        self.vector(
            if self.has(Capabilities::ADD_NO_CARRY) { Opcode::v_add_u32 } else { Opcode::v_add_co_u32 },
            &[a, b],
        )
    }

    /// Emits any vector instruction. Its second result, the carry, may be nowhere.
    pub(super) fn vector_into(
        &mut self,
        opcode: Opcode,
        results: [Location; 2],
        operands: &[Location],
        modifiers: Modifiers,
    ) {
        self.draft(opcode, results, operands, modifiers, &[]);
    }

    /// `sources` says where the operands come from, if that is known.
    fn draft(
        &mut self,
        opcode: Opcode,
        results: [Location; 2],
        operands: &[Location],
        modifiers: Modifiers,
        sources: &[Source],
    ) {
        let mut draft = Draft {
            opcode,
            operands: [Location::NOWHERE; 3],
            kinds: [Kind::Free; 3],
            count: operands.len(),
            modifiers,
            copied: 0,
        };
        let mut scalars = 0;
        for (index, (&operand, &class)) in operands.iter().zip(opcode.operands()).enumerate() {
            (draft.operands[index], draft.kinds[index]) = self.classify(operand, class);
            scalars += usize::from(draft.kinds[index] != Kind::Free);
        }
        let has_detail = !matches!(modifiers.detail, Detail::None);
        if has_detail || opcode == Opcode::v_cvt_f32_f16 {
            self.meet_special_needs(&mut draft);
        }
        let has_literal =
            (scalars > 1 || draft.kinds.contains(&Kind::Literal)) && self.share_the_bus(&mut draft, sources);
        let mask_constraints = if has_literal || has_detail { Constraints::IN_VCC } else { Constraints::empty() };
        let mut inst = self.out.inst(draft.opcode);
        for (result, &class) in results.iter().zip(draft.opcode.results()) {
            let result = if result.is_nowhere() { Element::Hole(2).into() } else { *result };
            inst.results_with(
                result.parts(),
                if class == Class::Mask { mask_constraints } else { Constraints::empty() },
            );
        }
        for (index, operand) in draft.operands[..draft.count].iter().enumerate() {
            let constraints = match draft.kinds[index] {
                Kind::Mask => Constraints::IN_SGPRS,
                _ if draft.copied >> index & 1 != 0 => Constraints::IN_VGPRS,
                _ => Constraints::empty(),
            };
            inst.operands_with(operand.parts(), constraints);
        }
        inst.modifiers(draft.modifiers);
    }

    #[inline]
    fn classify(&self, operand: Location, class: Class) -> (Location, Kind) {
        let kind = match *operand.parts() {
            _ if class == Class::Mask => Kind::Mask,
            [Element::Const(bits)] if Inline::new(bits.into(), class, self.target).is_none() => Kind::Literal,
            [part @ Element::Value(_)] if !self.is_vgpr(part) => Kind::Sgpr,
            [low, high] if !self.is_vgpr(low) && !self.is_vgpr(high) => {
                let inline = self.with_inline_pair(operand, class);
                return (inline, if inline == operand { Kind::Sgpr } else { Kind::Free });
            }
            _ => Kind::Free,
        };
        (operand, kind)
    }

    /// DPP and early SDWA read only VGPRs, and early chips convert no constant f16.
    fn meet_special_needs(&mut self, draft: &mut Draft) {
        let needs_vgprs = match draft.modifiers.detail {
            Detail::Sdwa(_) => !self.has(Capabilities::SDWA_SCALAR),
            Detail::None => draft.operands[0].constant().is_some(),
            detail => matches!(detail, Detail::Dpp(_)),
        };
        (0..draft.count).filter(|_| needs_vgprs).for_each(|index| self.move_to_vgprs(draft, index));
    }

    fn move_to_vgprs(&mut self, draft: &mut Draft, index: usize) {
        match *draft.operands[index].parts() {
            [part] => draft.operands[index] = self.in_vgpr(part).into(),
            _ => draft.copied |= 1 << index,
        }
        draft.kinds[index] = Kind::Free;
    }

    /// Leaves one SGPR or literal, and returns whether it is a literal.
    fn share_the_bus(&mut self, draft: &mut Draft, sources: &[Source]) -> bool {
        let is_scalar = |draft: &Draft, index: usize| matches!(draft.kinds[index], Kind::Sgpr | Kind::Literal);
        // What has been copied costs nothing to move, and what has many uses may share its copy. Otherwise the last
        // goes: an addend then becomes the result.
        let uses = |index: usize| {
            let value = sources.get(index).and_then(|source| source.value());
            value.map_or(1, |value| self.function.uses(value).take(MAX_USES_COUNTED).count())
        };
        let has_copy = |index: usize| {
            self.known_copy(CopyKey { original: draft.operands[index].low(), bank: Bank::Vgpr, shift: 0, addend: 0 })
                .is_some()
        };
        let needs_sgpr = |index: usize| draft.kinds[index] == Kind::Literal && !self.could_take_literal(draft, index);
        let candidates =
            (0..draft.count).filter(|&index| is_scalar(draft, index) && !draft.kinds.contains(&Kind::Mask));
        let kept = candidates.min_by_key(|&index| (has_copy(index), uses(index), needs_sgpr(index)));
        let kept_operand = kept.map(|index| draft.operands[index]);
        for index in 0..draft.count {
            // The allocator may build a pair twice, in different registers.
            let is_kept = Some(index) == kept
                || Some(draft.operands[index]) == kept_operand && draft.operands[index].parts().len() == 1;
            if is_scalar(draft, index) && !is_kept {
                self.move_to_vgprs(draft, index);
            }
        }
        let Some((index, Some(bits))) = kept
            .filter(|&index| draft.kinds[index] == Kind::Literal)
            .map(|index| (index, draft.operands[index].constant()))
        else {
            return false;
        };
        if self.place_literal(draft, index, bits as u32) {
            return true;
        }
        let (literal, register) = (draft.operands[index], self.constant_in_sgpr(bits as u32));
        for index in 0..draft.count {
            if draft.operands[index] == literal && draft.kinds[index] == Kind::Literal {
                draft.operands[index] = register.into();
            }
        }
        false
    }

    /// Whether operand `index` could be a literal if the others were VGPRs.
    fn could_take_literal(&self, draft: &Draft, index: usize) -> bool {
        let is_short = matches!(draft.opcode.format(self.target), Format::Vop1 | Format::Vop2 | Format::Vopc);
        draft.modifiers == Modifiers::NONE
            && draft.opcode.operands()[index].dwords(self.target.wave()) == 1
            && (draft.opcode == Opcode::v_mad_f32
                || is_short && (index == 0 || draft.opcode.commuted(self.target).is_some()))
    }

    /// Rearranges the instruction so that it takes the literal, if it can.
    fn place_literal(&self, draft: &mut Draft, index: usize, bits: u32) -> bool {
        let is_vgpr = |index: usize| self.is_vgpr(draft.operands[index].low());
        if !self.could_take_literal(draft, index)
            || draft.kinds.iter().filter(|&&kind| kind == Kind::Literal).count() > 1
        {
            return false;
        }
        let (opcode, swaps, place) = match (draft.opcode, index) {
            (Opcode::v_mad_f32, 2) if is_vgpr(0) || is_vgpr(1) => (Opcode::v_madak_f32, !is_vgpr(1), 2),
            (Opcode::v_mad_f32, 0 | 1) if is_vgpr(2) => (Opcode::v_madmk_f32, index == 0, 1),
            (Opcode::v_mad_f32, _) => return false,
            (opcode, 0) if draft.count == 1 || is_vgpr(1) => (opcode, false, 0),
            (opcode, 1) if is_vgpr(0) => (opcode.commuted(self.target).unwrap_or(opcode), true, 0),
            _ => return false,
        };
        if swaps {
            draft.operands.swap(0, 1);
        }
        if place > 0 {
            draft.operands[place] = Element::Fixed(Operand::literal(bits)).into();
        }
        draft.opcode = opcode;
        true
    }
}
