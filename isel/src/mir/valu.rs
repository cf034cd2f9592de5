//! Vector arithmetic, legalised for the constant bus.
//!
//! A VALU instruction reads its SGPRs and its literal over one bus, which carries only as many as the target says. The
//! others are moved to VGPRs first. On GCN a literal also needs the short encoding, and there the first operand. On
//! RDNA any operand may be the literal, unless DPP or SDWA takes its word.

use super::builder::MirBuilder;
use super::copies::CopyKey;
use super::regs::ValueRegs;
use gcnc_machine::function::{Bank, Constraints, Element};
use gcnc_machine::isa::{Class, Detail, Format, Inline, Modifiers, Opcode, Operand};
use gcnc_machine::target::Capabilities;

/// How a vector instruction gets an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    /// A VGPR or an inline constant, or nothing.
    Free,
    Sgpr,
    Literal,
    /// A lane mask, which cannot move to VGPRs.
    Mask,
}

/// A vector instruction whose operands are being put in place.
struct Draft {
    opcode: Opcode,
    operands: [ValueRegs; 3],
    routes: [Route; 3],
    count: usize,
    modifiers: Modifiers,
    /// Whether the allocator must bring each pair into VGPRs.
    is_copied: [bool; 3],
}

/// Emits an instruction on dwords and masks, and returns its first result.
pub fn op(mir: &mut MirBuilder, opcode: Opcode, operands: &[Element]) -> Element {
    let result = if opcode.has_vector_result(0) { mir.vgpr() } else { mir.mask() };
    let regs = [0, 1, 2].map(|index| operands.get(index).map_or(ValueRegs::NONE, |&element| element.into()));
    op_into(mir, opcode, [result.into(), ValueRegs::NONE], &regs[..operands.len()], Modifiers::NONE);
    result
}

/// The 32-bit sum in each lane.
pub fn sum(mir: &mut MirBuilder, a: Element, b: Element) -> Element {
    op(mir, mir.target.vector_add(), &[a, b])
}

/// The 32-bit difference in each lane.
pub fn difference(mir: &mut MirBuilder, a: Element, b: Element) -> Element {
    op(mir, mir.target.vector_sub(), &[a, b])
}

/// Emits any vector instruction. Its second result, the carry, may be none.
pub fn op_into(
    mir: &mut MirBuilder,
    opcode: Opcode,
    results: [ValueRegs; 2],
    operands: &[ValueRegs],
    modifiers: Modifiers,
) {
    legalise(mir, opcode, results, operands, modifiers, &|_| 1);
}

/// The same, where `uses` says how many instructions read each operand: one with many may share its copy.
pub fn legalise(
    mir: &mut MirBuilder,
    opcode: Opcode,
    results: [ValueRegs; 2],
    operands: &[ValueRegs],
    modifiers: Modifiers,
    uses: &dyn Fn(usize) -> usize,
) {
    let (count, routes) = (operands.len(), [Route::Free; 3]);
    let mut draft = Draft { opcode, operands: [ValueRegs::NONE; 3], routes, count, modifiers, is_copied: [false; 3] };
    let mut scalars = 0;
    for (index, (&operand, &class)) in operands.iter().zip(opcode.operands()).enumerate() {
        (draft.operands[index], draft.routes[index]) = classify(mir, operand, class);
        scalars += usize::from(draft.routes[index] != Route::Free);
    }
    let has_detail = !matches!(modifiers.detail, Detail::None);
    if (has_detail || opcode == Opcode::v_cvt_f32_f16) && draft.reads_only_vgprs(mir) {
        (0..count).for_each(|index| draft.move_to_vgprs(mir, index));
    }
    let is_crowded = scalars > mir.target.constant_bus_limit_of(opcode) || draft.routes.contains(&Route::Literal);
    let has_literal = is_crowded && draft.legalise_constant_bus(mir, uses);

    // The short encoding, DPP and SDWA have no field for a mask, and mean VCC.
    let is_short = has_literal && !mir.target.has(Capabilities::VOP3_LITERAL);
    let is_extended = matches!(modifiers.detail, Detail::Dpp(_) | Detail::Sdwa(_));
    let mask_constraints = if is_short || is_extended { Constraints::IN_VCC } else { Constraints::empty() };
    let unused = mir.unused_mask();
    let mut inst = mir.out.inst(draft.opcode);
    for (result, &class) in results.iter().zip(draft.opcode.results()) {
        let result = if result.is_none() { unused.into() } else { *result };
        inst.results_with(
            result.elements(),
            if class == Class::Mask { mask_constraints } else { Constraints::empty() },
        );
    }
    for (index, operand) in draft.operands[..count].iter().enumerate() {
        let constraints = match draft.routes[index] {
            Route::Mask => Constraints::IN_SGPRS,
            _ if draft.is_copied[index] => Constraints::IN_VGPRS,
            _ => Constraints::empty(),
        };
        inst.operands_with(operand.elements(), constraints);
    }
    inst.modifiers(draft.modifiers);
}

#[inline]
fn classify(mir: &MirBuilder, operand: ValueRegs, class: Class) -> (ValueRegs, Route) {
    let route = match *operand.elements() {
        _ if class == Class::Mask => Route::Mask,
        [Element::Const(bits)] if Inline::new(bits.into(), class, mir.target).is_none() => Route::Literal,
        [element @ Element::Value(_)] if !mir.is_vgpr(element) => Route::Sgpr,
        [low, high] if !mir.is_vgpr(low) && !mir.is_vgpr(high) => {
            let inline = mir.with_inline_pair(operand, class);
            return (inline, if inline == operand { Route::Sgpr } else { Route::Free });
        }
        _ => Route::Free,
    };
    (operand, route)
}

impl Draft {
    fn reads_only_vgprs(&self, mir: &MirBuilder) -> bool {
        match self.modifiers.detail {
            Detail::Sdwa(_) => !mir.target.sdwa_reads_scalars(),
            Detail::Dpp(_) => !mir.target.dpp_reads_scalars(),
            // Early chips convert no constant f16.
            Detail::None => self.operands[0].constant().is_some(),
            _ => false,
        }
    }

    fn move_to_vgprs(&mut self, mir: &mut MirBuilder, index: usize) {
        match *self.operands[index].elements() {
            [element] => self.operands[index] = mir.in_vgpr(element).into(),
            _ => self.is_copied[index] = true,
        }
        self.routes[index] = Route::Free;
    }

    /// Leaves as many SGPRs and literals as the bus carries, and returns whether a literal is among them.
    fn legalise_constant_bus(&mut self, mir: &mut MirBuilder, uses: &dyn Fn(usize) -> usize) -> bool {
        let is_scalar = |draft: &Self, index: usize| matches!(draft.routes[index], Route::Sgpr | Route::Literal);
        let has_copy = |index: usize| mir.copies.contains(CopyKey::plain(self.operands[index].low(), Bank::Vgpr));
        let needs_sgpr = |index: usize| self.routes[index] == Route::Literal && !self.could_take_literal(mir, index);
        let (mut is_kept, mut literal) = ([false; 3], None);
        for _ in usize::from(self.routes.contains(&Route::Mask))..mir.target.constant_bus_limit_of(self.opcode) {
            let may_stay = |&index: &usize| {
                is_scalar(self, index) && !is_kept[index] && (literal.is_none() || self.routes[index] != Route::Literal)
            };
            // What has been copied costs nothing to move, and what has many uses may share its copy. Otherwise the last
            // goes: an addend then becomes the result.
            let candidates = (0..self.count).filter(may_stay);
            let Some(kept) = candidates.min_by_key(|&index| (has_copy(index), uses(index), needs_sgpr(index))) else {
                break;
            };
            // One register counts once. The allocator may build a pair twice, though, in different registers.
            let is_single = self.operands[kept].elements().len() == 1;
            (0..self.count).for_each(|index| {
                is_kept[index] |= index == kept || is_single && self.operands[index] == self.operands[kept]
            });
            literal = literal.or((self.routes[kept] == Route::Literal).then_some(kept));
        }
        for index in (0..self.count).filter(|&index| !is_kept[index]) {
            if is_scalar(self, index) {
                self.move_to_vgprs(mir, index);
            }
        }
        let Some((index, Element::Const(bits))) = literal.map(|index| (index, self.operands[index].low())) else {
            return false;
        };
        if self.place_literal(mir, index, bits) {
            return true;
        }
        let register = mir.constant_in_sgpr(bits);
        for index in (0..self.count).filter(|&index| self.routes[index] == Route::Literal) {
            self.operands[index] = register.into();
        }
        false
    }

    /// Whether operand `index` could be a literal if the others were VGPRs.
    fn could_take_literal(&self, mir: &MirBuilder, index: usize) -> bool {
        let (target, format) = (mir.target, self.opcode.format(mir.target));
        if target.has(Capabilities::VOP3_LITERAL) {
            let has_word = matches!(self.modifiers.detail, Detail::None | Detail::OpSel { .. });
            return has_word && self.operands[index].elements().len() == 1;
        }
        let is_multiply_add = target.multiply_add_forms(self.opcode).is_some();
        let has_room = target.takes_literal(format, index)
            || format != Format::Vop3 && target.takes_literal(format, 0) && self.opcode.commuted(target).is_some();
        self.modifiers == Modifiers::NONE && self.operands[index].elements().len() == 1 && (is_multiply_add || has_room)
    }

    /// Rearranges the instruction so that it takes the literal, if it can.
    fn place_literal(&mut self, mir: &MirBuilder, index: usize, bits: u32) -> bool {
        let is_vgpr = |index: usize| mir.is_vgpr(self.operands[index].low());
        let literals = self.routes.iter().filter(|&&route| route == Route::Literal).count();
        let fits_as_it_is = mir.target.has(Capabilities::VOP3_LITERAL);
        if !self.could_take_literal(mir, index) {
            return false;
        } else if literals > 1 || self.modifiers != Modifiers::NONE {
            return fits_as_it_is;
        }
        // The short encoding's second operand is a VGPR. A multiply-add has forms with a word for its literal alone.
        let multiply_add = mir.target.multiply_add_forms(self.opcode);
        let (opcode, swaps, own_word) = match (multiply_add, index, self.opcode.commuted(mir.target)) {
            (Some(forms), 2, _) if is_vgpr(0) || is_vgpr(1) => (forms.literal_addend, !is_vgpr(1), Some(2)),
            (Some(forms), 0 | 1, _) if is_vgpr(2) => (forms.literal_factor, index == 0, Some(1)),
            _ if fits_as_it_is => return true,
            (None, 0, _) if self.count == 1 || is_vgpr(1) => (self.opcode, false, None),
            (None, 1, Some(commuted)) if is_vgpr(0) => (commuted, true, None),
            _ => return false,
        };
        if swaps {
            self.operands.swap(0, 1);
        }
        if let Some(index) = own_word {
            self.operands[index] = Element::Fixed(Operand::literal(bits)).into();
        }
        self.opcode = opcode;
        true
    }
}
