//! Building one instruction: its tuples, their constraints, and the flags that follow from them.

use super::{
    body::MachineFunction,
    class::{Bank, RegClass},
    ids::{InstId, VReg},
    inst::{Constraints, Element, InstFlags, MachineInst, Op, Slot, SlotFlags},
};
use crate::isa::{Class, Modifiers, Opcode, Operand, Reg, Unit};

/// Adds results and operands to an instruction, which is complete when this is dropped.
#[derive(Debug)]
pub struct InstBuilder<'a> {
    function: &'a mut MachineFunction,
    inst: MachineInst,
    results: u8,
    operands: u8,
}

impl<'a> InstBuilder<'a> {
    #[inline]
    pub(super) fn new(function: &'a mut MachineFunction, inst: MachineInst) -> Self {
        Self { function, inst, results: 0, operands: 0 }
    }

    /// The id that the instruction gets.
    pub fn id(&self) -> InstId {
        self.function.insts.next_key()
    }

    /// Adds a result of one element.
    #[inline]
    pub fn result(&mut self, element: impl Into<Element>) -> &mut Self {
        self.results(&[element.into()])
    }

    /// Adds one result of several elements.
    #[inline]
    pub fn results(&mut self, elements: &[Element]) -> &mut Self {
        self.results_with(elements, Constraints::empty())
    }

    /// Adds one result with constraints.
    #[inline]
    pub fn results_with(&mut self, elements: &[Element], mut constraints: Constraints) -> &mut Self {
        debug_assert_eq!(self.operands, 0, "results come before operands");
        match elements {
            [Element::Hole(_), ..] if self.result_is_vector() => constraints |= Constraints::IN_VGPRS,
            // Any other fixed result belongs to the function's last copy, which nothing may pass either.
            [Element::Fixed(Operand::Reg(reg)), ..] => {
                self.inst.flags |= InstFlags::SIDE_EFFECTS;
                self.inst.flags |= if *reg == Reg::M0 { InstFlags::WRITES_M0 } else { InstFlags::WRITES_EXEC };
            }
            [Element::Linear(_), ..] => self.inst.flags |= InstFlags::SIDE_EFFECTS,
            _ => {}
        }
        if self.inst.opcode().is_some_and(|opcode| matches!(opcode.unit(), Unit::Smem | Unit::Lds | Unit::Vmem)) {
            self.inst.flags |= InstFlags::LATE;
        }
        self.push_tuple(elements, constraints, false);
        self.inst.result_slots += elements.len() as u8;
        self.results += 1;
        self
    }

    /// Adds what a memory access returns, a dword an element, if it returns anything. A compare-and-swap in a buffer or
    /// an image also claims the registers of its comparator.
    pub fn returned(&mut self, elements: &[Element]) -> &mut Self {
        match elements.len() {
            0 => self,
            dwords if self.inst.opcode().is_some_and(Opcode::is_tied_compare_and_swap) => {
                self.results(&[elements, &[Element::Hole(dwords as u8)]].concat())
            }
            _ => self.results(elements),
        }
    }

    /// Adds an operand of one element.
    #[inline]
    pub fn operand(&mut self, element: impl Into<Element>) -> &mut Self {
        self.operands(&[element.into()])
    }

    /// Adds one operand of several elements.
    #[inline]
    pub fn operands(&mut self, elements: &[Element]) -> &mut Self {
        self.operands_with(elements, Constraints::empty())
    }

    /// Adds one operand that must lie in VGPRs.
    #[inline]
    pub fn vector_operands(&mut self, elements: &[Element]) -> &mut Self {
        self.operands_with(elements, Constraints::IN_VGPRS)
    }

    /// Adds an image's address in up to `parts` tuples of VGPRs. All but the last have one element.
    pub fn address(&mut self, elements: &[Element], parts: usize) -> &mut Self {
        let (singles, last) = elements.split_at(parts.min(elements.len()).saturating_sub(1));
        let mut tuples = singles.chunks(1).chain([last]);
        self.vector_operands(tuples.next().unwrap_or(last));
        for tuple in tuples {
            self.push_tuple(tuple, Constraints::IN_VGPRS | Constraints::ADDRESS_PART, true);
            self.inst.operand_slots += tuple.len() as u8;
            self.inst.flags |= InstFlags::SCATTERED;
        }
        self
    }

    /// Adds one operand with constraints. Without elements, it is `Off`.
    #[inline]
    pub fn operands_with(&mut self, elements: &[Element], mut constraints: Constraints) -> &mut Self {
        let elements = if elements.is_empty() { &[Element::OFF] } else { elements };
        if self.results > 0 && self.inst.opcode().and_then(Opcode::tied_operand) == Some(self.operands.into()) {
            constraints |= Constraints::TIED;
        }
        if constraints.contains(Constraints::TIED) {
            // A tied operand lies in the bank of its result.
            constraints |= self.function.slots[self.inst.first_slot as usize].constraints & Constraints::IN_VGPRS;
        }
        self.push_tuple(elements, constraints, true);
        self.inst.operand_slots += elements.len() as u8;
        self.operands += 1;
        self
    }

    /// Sets the modifiers.
    #[inline]
    pub fn modifiers(&mut self, modifiers: Modifiers) -> &mut Self {
        self.inst.modifiers = modifiers;
        self
    }

    /// Adds [`InstFlags::VOLATILE`], [`InstFlags::REORDERABLE`] or neither.
    #[inline]
    pub fn flags(&mut self, flags: InstFlags) -> &mut Self {
        self.inst.flags |= flags;
        if flags.contains(InstFlags::VOLATILE) {
            self.inst.flags |= InstFlags::SIDE_EFFECTS;
        }
        self
    }

    /// Makes it run only in the lanes of `live`; see [`InstFlags::EXACT`]. Call it after the last operand.
    pub fn exact(&mut self, live: VReg) -> &mut Self {
        // Narrowing EXEC around it overwrites SCC.
        self.inst.flags |= InstFlags::EXACT | InstFlags::WRITES_SCC;
        self.push_tuple(&[live.into()], Constraints::empty(), true);
        self.inst.operand_slots += 1;
        self
    }

    /// Whether the table makes the next result a lane mask.
    fn result_is_lane_mask(&self) -> bool {
        self.inst.opcode().is_some_and(|opcode| opcode.results().get(usize::from(self.results)) == Some(&Class::Mask))
    }

    /// Whether the table puts the next result in VGPRs.
    fn result_is_vector(&self) -> bool {
        self.inst.opcode().is_some_and(|opcode| opcode.has_vector_result(self.results.into()))
    }

    #[inline]
    fn push_tuple(&mut self, elements: &[Element], constraints: Constraints, is_operand: bool) {
        // Nearly every tuple is one value or constant that may lie anywhere.
        let (element, class) = match *elements {
            [element @ Element::Value(value)] if constraints.is_empty() => (element, self.function.class(value)),
            [element @ Element::Const(_)] if constraints.is_empty() => (element, RegClass::SGPR),
            _ => return self.push_any_tuple(elements, constraints, is_operand),
        };
        let (constraints, flags, own) = match class.bank {
            Bank::Vgpr => (Constraints::IN_VGPRS, SlotFlags::FIRST | SlotFlags::VGPR, InstFlags::VECTOR),
            Bank::Sgpr if class.is_lane_mask() => {
                (constraints, SlotFlags::FIRST | SlotFlags::LANE_MASK, InstFlags::empty())
            }
            Bank::Sgpr => (constraints, SlotFlags::FIRST, InstFlags::empty()),
        };
        self.inst.flags |= own;
        self.function.slots.push(Slot { element, dwords: class.dwords(), offset: 0, constraints, flags });
    }

    fn push_any_tuple(&mut self, elements: &[Element], mut constraints: Constraints, is_operand: bool) {
        let is_mask_result = !is_operand && self.result_is_lane_mask();
        let MachineFunction { classes, slots, linear_vgprs, .. } = &mut *self.function;
        let is_vgpr = |element: &Element| element.value().is_some_and(|value| classes[value].bank == Bank::Vgpr);
        let has_vgpr = elements.iter().any(is_vgpr);
        let is_constrained = match elements {
            _ if self.inst.op == Op::Copy => false,
            [] | [Element::Fixed(_) | Element::Linear(_), ..] => false,
            [Element::Value(_)] if has_vgpr => constraints.intersects(Constraints::TIED | Constraints::EARLY_CLOBBER),
            [Element::Value(_)] => !(constraints - Constraints::IN_SGPRS).is_empty(),
            [Element::Const(_) | Element::Const64(_)] => !constraints.is_empty(),
            [Element::Hole(_)] => !is_operand || !constraints.is_empty(),
            _ => true,
        };
        let mut tuple_flags = SlotFlags::FIRST;
        if is_constrained {
            tuple_flags |= SlotFlags::CONSTRAINED;
            self.inst.flags |= InstFlags::CONSTRAINED;
        }
        if has_vgpr {
            constraints |= Constraints::IN_VGPRS;
        }
        if has_vgpr || is_constrained && constraints.contains(Constraints::IN_VGPRS) {
            self.inst.flags |= InstFlags::VECTOR;
        }
        let mut offset = 0;
        for element in elements {
            let dwords = match *element {
                Element::Value(value) => classes[value].dwords(),
                Element::Const(_) => 1,
                Element::Const64(_) => 2,
                Element::Hole(dwords) => dwords,
                Element::Fixed(Operand::Reg(reg)) => {
                    self.inst.flags |= InstFlags::PINNED;
                    reg.dwords()
                }
                Element::Fixed(Operand::ConstantData(_) | Operand::Special(_)) => {
                    self.inst.flags |= InstFlags::PINNED;
                    1
                }
                Element::Fixed(_) => 1,
                Element::Linear(number) => {
                    self.inst.flags |= InstFlags::PINNED;
                    *linear_vgprs = (*linear_vgprs).max(number + 1);
                    1
                }
            };
            let is_lane_mask = match *element {
                Element::Value(value) => classes[value].is_lane_mask(),
                // An unused carry has no class to say so.
                _ => is_mask_result && elements.len() == 1,
            };
            let mut flags = tuple_flags;
            flags.set(SlotFlags::VGPR, is_vgpr(element));
            flags.set(SlotFlags::LANE_MASK, is_lane_mask);
            slots.push(Slot { element: *element, dwords, offset, constraints, flags });
            tuple_flags -= SlotFlags::FIRST;
            offset += dwords;
        }
    }
}

impl Drop for InstBuilder<'_> {
    #[inline]
    fn drop(&mut self) {
        self.function.insts.push(self.inst);
    }
}
