//! New registers, moves between the banks, and the instructions of the scalar unit.

use super::copies::{CopyCache, CopyKey};
use super::regs::ValueRegs;
use gcnc_machine::function::{Bank, Constraints, Element, MachineFunction, RegClass, VReg};
use gcnc_machine::isa::{Class, Inline, Opcode, Operand, Reg};
use gcnc_machine::target::{Errata, MaskOp, Target, WaveSize};

/// Appends to a machine function.
pub struct MirBuilder<'a> {
    pub out: &'a mut MachineFunction,
    pub target: Target,
    pub copies: CopyCache,
    /// The mask that EXEC has been restored from, until EXEC changes or control flow comes.
    pub copy_of_exec: Option<Element>,
}

impl<'a> MirBuilder<'a> {
    pub fn new(out: &'a mut MachineFunction, target: Target) -> Self {
        Self { out, target, copies: CopyCache::default(), copy_of_exec: None }
    }

    #[inline]
    pub fn wave(&self) -> WaveSize {
        self.target.wave()
    }

    #[inline]
    pub fn register(&mut self, class: RegClass) -> Element {
        self.out.new_value(class).into()
    }

    #[inline]
    pub fn vgpr(&mut self) -> Element {
        self.register(RegClass::VGPR)
    }

    #[inline]
    pub fn sgpr(&mut self) -> Element {
        self.register(RegClass::SGPR)
    }

    /// Two single SGPRs, for a 64-bit number.
    pub fn sgpr_halves(&mut self) -> ValueRegs {
        ValueRegs::from_fn(2, |_| self.sgpr())
    }

    #[inline]
    pub fn mask(&mut self) -> Element {
        self.register(RegClass::lane_mask(self.wave()))
    }

    /// The value that is in `reg` when the wave starts.
    pub fn argument(&mut self, reg: Reg) -> VReg {
        let info = &self.out.info;
        let filled = if reg.is_vector() { info.input_vgprs } else { info.input_sgprs };
        debug_assert!(reg.number() + reg.dwords() <= filled, "the hardware does not fill {reg:?}");
        let known = self.out.arguments.iter().find(|argument| argument.reg == reg).map(|argument| argument.value);
        known.unwrap_or_else(|| self.out.argument(reg))
    }

    #[inline]
    pub fn is_vgpr(&self, element: Element) -> bool {
        element.value().is_some_and(|value| self.out.class(value).bank == Bank::Vgpr)
    }

    pub fn is_inline(&self, bits: u32) -> bool {
        Inline::new(bits.into(), Class::B32, self.target).is_some()
    }

    /// A 64-bit operand as one inline constant, if it is one in an operand of `class`.
    pub fn with_inline_pair(&self, operand: ValueRegs, class: Class) -> ValueRegs {
        let constant = operand.constant().filter(|_| operand.elements().len() == 2);
        let inline = constant.and_then(|bits| Inline::new(bits, class, self.target));
        inline.map_or(operand, |inline| Element::Const64(inline).into())
    }

    /// The register for `key`, which `make` fills unless a recent one holds it.
    pub fn shared_copy(&mut self, key: CopyKey, make: impl FnOnce(&mut Self) -> Element) -> Element {
        self.copies.reuse(key).unwrap_or_else(|| {
            let copy = make(self);
            self.copies.insert(key, copy);
            copy
        })
    }

    fn copy_to(&mut self, class: RegClass, original: Element) -> Element {
        self.shared_copy(CopyKey::plain(original, class.bank), |mir| {
            let copy = mir.register(class);
            mir.out.copy(&[copy], &[original]);
            copy
        })
    }

    /// A VGPR that holds a dword.
    pub fn in_vgpr(&mut self, original: Element) -> Element {
        if self.is_vgpr(original) { original } else { self.copy_to(RegClass::VGPR, original) }
    }

    /// An SGPR that holds a constant.
    pub fn constant_in_sgpr(&mut self, bits: u32) -> Element {
        self.copy_to(RegClass::SGPR, Element::Const(bits))
    }

    /// A dword as the first active lane has it, in an SGPR or as a constant.
    pub fn in_sgpr(&mut self, element: Element) -> Element {
        if !self.is_vgpr(element) {
            return element;
        }
        let first = self.sgpr();
        self.out.inst(Opcode::v_readfirstlane_b32).result(first).operand(element);
        first
    }

    pub fn in_sgprs(&mut self, regs: ValueRegs) -> ValueRegs {
        ValueRegs::from_fn(regs.elements().len(), |half| self.in_sgpr(regs.elements()[half]))
    }

    /// The dwords of a pair of SGPRs.
    pub fn split(&mut self, pair: Element) -> ValueRegs {
        let halves = self.sgpr_halves();
        self.out.copy(halves.elements(), &[pair]);
        halves
    }

    /// One value of `class` that holds all of `elements`.
    pub fn join(&mut self, class: RegClass, elements: &[Element]) -> VReg {
        let whole = self.out.new_value(class);
        self.out.copy(&[whole.into()], elements);
        whole
    }

    /// Emits a scalar instruction whose operands are one element each. `result` is off if it has none.
    pub fn scalar_into(&mut self, opcode: Opcode, result: Element, operands: &[Element]) {
        // An instruction has room for one literal, which both operands may name.
        let has_two_literals =
            matches!(*operands, [a, b, ..] if a != b && self.literal(a).is_some() && self.literal(b).is_some());
        let mut inst = self.out.inst(opcode);
        if result != Element::OFF {
            inst.result(result);
        }
        for (index, &operand) in operands.iter().enumerate() {
            let constraints = if has_two_literals && index == 0 { Constraints::IN_SGPRS } else { Constraints::empty() };
            inst.operands_with(&[operand], constraints);
        }
    }

    /// The bits of a constant that needs a word of its own.
    fn literal(&self, element: Element) -> Option<u32> {
        if let Element::Const(bits) = element { Some(bits).filter(|&bits| !self.is_inline(bits)) } else { None }
    }

    /// Emits `a * b + c` on scalar floats. Only the forms with a literal leave `c` as it is.
    pub fn scalar_fma_into(&mut self, result: Element, [a, b, c]: [Element; 3]) {
        let word = |bits| Element::Fixed(Operand::literal(bits));
        let (opcode, operands) = match (self.literal(a), self.literal(b), c) {
            (None, None, Element::Const(bits)) => (Opcode::s_fmaak_f32, [a, b, word(bits)]),
            (None, Some(bits), _) if self.literal(c).is_none() => (Opcode::s_fmamk_f32, [a, word(bits), c]),
            _ => (Opcode::s_fmac_f32, [a, b, c]),
        };
        self.scalar_into(opcode, result, &operands);
    }

    /// Emits a scalar instruction on dwords, and returns its result.
    pub fn scalar(&mut self, opcode: Opcode, operands: &[Element]) -> Element {
        let result = self.sgpr();
        self.scalar_into(opcode, result, operands);
        result
    }

    /// The high half of the code's own address.
    pub fn high_half_of_pc(&mut self) -> Element {
        let high = self.sgpr();
        self.out.inst(Opcode::s_getpc_b64).results(&[Element::Hole(1), high]);
        if self.target.has(Errata::GETPC_ZERO_EXTENDS) { self.scalar(Opcode::s_sext_i32_i16, &[high]) } else { high }
    }

    /// The 64-bit sum of scalars.
    pub fn scalar_sum(&mut self, a: ValueRegs, b: ValueRegs) -> ValueRegs {
        let low = self.scalar(Opcode::s_add_u32, &[a.low(), b.low()]);
        ValueRegs::pair(low, self.scalar(Opcode::s_addc_u32, &[a.high(), b.high()]))
    }

    #[inline]
    pub fn exec(&self) -> Element {
        Element::exec(self.wave())
    }

    #[inline]
    pub fn no_lanes(&self) -> Element {
        Element::uniform_mask(self.wave(), false)
    }

    #[inline]
    pub fn all_lanes(&self) -> Element {
        Element::uniform_mask(self.wave(), true)
    }

    /// Takes a result that is a lane mask, and that nothing reads.
    #[inline]
    pub fn unused_mask(&self) -> Element {
        Element::Hole(self.wave().mask_dwords())
    }

    pub fn mask_op_into(&mut self, op: MaskOp, result: Element, operands: &[Element]) {
        self.scalar_into(self.wave().opcode(op), result, operands);
    }

    /// Emits an operation on lane masks, and returns its result.
    pub fn mask_op(&mut self, op: MaskOp, operands: &[Element]) -> Element {
        let result = self.mask();
        self.mask_op_into(op, result, operands);
        result
    }

    /// Makes EXEC the result of an operation on lane masks.
    pub fn set_exec(&mut self, op: MaskOp, operands: &[Element]) {
        self.copy_of_exec = None;
        self.mask_op_into(op, self.exec(), operands);
    }
}
