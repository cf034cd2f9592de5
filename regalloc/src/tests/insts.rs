//! Makes random instructions, with every kind of tuple and constraint.

use super::{WAVE, generate::Generator};
use gcnc_machine::{
    function::{Bank, Constraints, Element, InstFlags, RegClass, VReg},
    isa::{ExportTarget, Flags, Modifiers, Opcode},
    target::MaskOp,
};

const VGPR: RegClass = RegClass::VGPR;
const SGPR: RegClass = RegClass::SGPR;
const MASK: RegClass = RegClass::lane_mask(WAVE);
const ZERO: Element = Element::Const(0);

impl Generator {
    pub fn constant(&mut self) -> Element {
        Element::Const([0, 1, !0, 1000, 0x8000_0000, 0x3F80_0000, 0x1234_5678][self.below(7)])
    }

    /// Defines a value of `class` from nothing but constants.
    pub fn make(&mut self, class: RegClass) -> VReg {
        let elements: Vec<Element> = (0..class.dwords()).map(|_| self.constant()).collect();
        let value = self.define(class);
        match class {
            _ if self.one_in(2) => self.function.copy(&[value.into()], &elements),
            VGPR => _ = self.function.inst(Opcode::v_mov_b32).result(value).operands(&elements),
            SGPR => _ = self.function.inst(Opcode::s_mov_b32).result(value).operands(&elements),
            _ => self.function.copy(&[value.into()], &elements),
        }
        value
    }

    /// Makes `value` needed.
    pub fn consume(&mut self, value: VReg) {
        let (vgpr, zero) = (self.function.class(value).bank == Bank::Vgpr, [ZERO]);
        match self.function.class(value).dwords() {
            1 if vgpr => _ = self.function.inst(Opcode::ds_write_b32).operand(value).operand(value),
            1 => self.function.copy(&[Element::M0], &[value.into()]),
            2 => _ = self.function.inst(Opcode::ds_write_b64).vector_operands(&zero).vector_operands(&[value.into()]),
            4 => {
                let mut store = self.function.inst(Opcode::buffer_store_dword);
                store.operand(value).operand(Element::OFF).operand(ZERO).vector_operands(&zero);
            }
            _ => {
                let mut store = self.function.inst(Opcode::image_store);
                store
                    .operand(value)
                    .vector_operands(&zero)
                    .operand(Element::OFF)
                    .vector_operands(&zero)
                    .modifiers(Modifiers::image(1));
            }
        }
    }

    pub fn set_scc(&mut self) {
        let (value, constant) = (self.pick(SGPR), self.constant());
        self.function.inst(Opcode::s_cmp_lt_u32).operand(value).operand(constant);
    }

    fn vector_tuple(&mut self, dwords: usize) -> Vec<Element> {
        let mut elements = Vec::new();
        if dwords >= 2 && self.one_in(12) {
            elements.push(self.pick(RegClass::sgprs(2)).into());
        }
        for _ in 2 * elements.len()..dwords {
            elements.push(match self.below(12) {
                0 => self.constant(),
                1 => self.pick(SGPR).into(),
                2 => Element::Hole(1),
                _ => self.pick(VGPR).into(),
            });
        }
        elements
    }

    fn vector_results(&mut self, dwords: usize) -> Vec<Element> {
        (0..dwords)
            .map(|index| if index > 0 && self.one_in(6) { Element::Hole(1) } else { self.define(VGPR).into() })
            .collect()
    }

    /// The sizes of aligned pieces that make up `dwords`.
    fn pieces(&mut self, dwords: u8) -> Vec<u8> {
        if dwords <= 8 && (dwords == 1 || !self.one_in(3)) {
            return vec![dwords];
        }
        [self.pieces(dwords / 2), self.pieces(dwords / 2)].concat()
    }

    fn scalar_tuple(&mut self, dwords: u8) -> Vec<Element> {
        let pieces = self.pieces(dwords).into_iter();
        pieces
            .map(
                |piece| {
                    if piece == 1 && self.one_in(3) {
                        self.constant()
                    } else {
                        self.pick(RegClass::sgprs(piece)).into()
                    }
                },
            )
            .collect()
    }

    fn scalar_results(&mut self, dwords: u8) -> Vec<Element> {
        let pieces = self.pieces(dwords).into_iter();
        pieces
            .map(|piece| {
                if piece < dwords && self.one_in(5) {
                    Element::Hole(piece)
                } else {
                    self.define(RegClass::sgprs(piece)).into()
                }
            })
            .collect()
    }

    pub fn instruction(&mut self) {
        match self.below(10) {
            0..3 => self.vector_arithmetic(),
            3 | 4 => self.scalar_arithmetic(),
            5 | 6 => self.load(),
            7 => self.store(),
            8 => self.copy(),
            _ => self.mask_arithmetic(),
        }
    }

    fn vector_arithmetic(&mut self) {
        let (first_class, kind) = (if self.one_in(3) { SGPR } else { VGPR }, self.below(8));
        let (a, b, c) = (self.pick(first_class), self.pick(VGPR), self.pick(VGPR));
        if kind == 0 {
            let (low, high, result) = (self.vector_tuple(2), self.vector_tuple(2), self.vector_results(2));
            let constraints = if self.one_in(2) { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
            let mut inst = self.function.inst(Opcode::v_add_f64);
            inst.results_with(&result, constraints).vector_operands(&low).vector_operands(&high);
            return;
        }
        let result = self.define(VGPR);
        match kind {
            1 => _ = self.function.inst(Opcode::v_mac_f32).result(result).operand(b).operand(c).operand(a),
            2 | 3 => _ = self.function.inst(Opcode::v_mad_f32).result(result).operand(a).operand(b).operand(c),
            4 => {
                _ = self
                    .function
                    .inst(Opcode::v_interp_p1_f32)
                    .result(result)
                    .operand(b)
                    .modifiers(Modifiers::attribute(0, 0))
            }
            5 => {
                self.function.copy(&[Element::Linear(1)], &[b.into()]);
                self.function.inst(Opcode::v_xor_b32).result(result).operand(a).operand(Element::Linear(1));
            }
            _ => _ = self.function.inst(Opcode::v_sub_f32).result(result).operand(b).operand(a),
        }
    }

    fn mask_arithmetic(&mut self) {
        let (a, b, mask, kind) = (self.pick(VGPR), self.pick(VGPR), self.pick(MASK), self.below(6));
        let result = self.define(if kind < 2 { MASK } else { VGPR });
        let in_vcc = Constraints::IN_VCC;
        match kind {
            0 => _ = self.function.inst(Opcode::v_cmp_lt_f32).result(result).operand(a).operand(b),
            1 => {
                let mut inst = self.function.inst(Opcode::v_cmp_lt_u32);
                inst.results_with(&[result.into()], in_vcc).operand(Element::Const(999)).operand(b);
            }
            2 => _ = self.function.inst(Opcode::v_cndmask_b32).result(result).operand(a).operand(b).operand(mask),
            3 => {
                let mut inst = self.function.inst(Opcode::v_div_fmas_f32);
                inst.result(result).operand(a).operand(b).operand(a).operands_with(&[mask.into()], in_vcc);
            }
            _ => {
                let carry = if self.one_in(2) { Element::Hole(WAVE.mask_dwords()) } else { self.define(MASK).into() };
                let constraints = if self.one_in(2) { in_vcc } else { Constraints::empty() };
                self.function
                    .inst(Opcode::v_add_co_u32)
                    .result(result)
                    .results_with(&[carry], constraints)
                    .operand(a)
                    .operand(b);
            }
        }
    }

    fn scalar_arithmetic(&mut self) {
        let (a, constant) = (self.pick(SGPR), self.constant());
        match self.below(5) {
            0 => {
                let (masks, b) = (self.scalar_tuple(WAVE.mask_dwords()), self.pick(MASK));
                self.set_scc();
                let result = self.scalar_results(WAVE.mask_dwords());
                self.function.inst(WAVE.opcode(MaskOp::Select)).results(&result).operands(&masks).operand(b);
            }
            1 => {
                let (low, high) = (self.define(SGPR), self.define(SGPR));
                self.function.inst(Opcode::s_add_u32).result(low).operand(a).operand(constant);
                self.function.inst(Opcode::s_addc_u32).result(high).operand(a).operand(ZERO);
            }
            2 => {
                let (source, result) = (self.pick(VGPR), self.define(SGPR));
                self.function.inst(Opcode::v_readfirstlane_b32).result(result).operand(source);
            }
            _ => {
                let result = self.define(SGPR);
                self.function.inst(Opcode::s_add_i32).result(result).operand(a).operand(constant);
            }
        }
    }

    fn load(&mut self) {
        let flags = if self.one_in(2) { InstFlags::REORDERABLE } else { InstFlags::empty() };
        match self.below(5) {
            0 | 1 => {
                let opcodes = [
                    Opcode::s_load_dword,
                    Opcode::s_load_dwordx2,
                    Opcode::s_load_dwordx4,
                    Opcode::s_load_dwordx8,
                    Opcode::s_load_dwordx16,
                ];
                let (size, base) = (self.below(5), self.scalar_tuple(2));
                let results = self.scalar_results(1 << size);
                self.function.inst(opcodes[size]).results(&results).operands(&base).operand(Element::OFF).flags(flags);
            }
            2 => {
                let (address, results) = (self.vector_tuple(1), self.vector_results(2));
                self.function.inst(Opcode::ds_read_b64).results(&results).vector_operands(&address);
            }
            _ => {
                let (channels, dimensions) = (1 + self.below(4), 1 + self.below(8));
                let (image, address, sampler) =
                    (self.scalar_tuple(8), self.vector_tuple(dimensions), self.scalar_tuple(4));
                let results = self.vector_results(channels);
                let mut inst = self.function.inst(Opcode::image_sample);
                inst.results(&results).operands(&image).vector_operands(&address).operands(&sampler);
                inst.modifiers(Modifiers::image((1 << channels) - 1)).flags(flags);
            }
        }
    }

    fn store(&mut self) {
        let kind = self.below(5);
        if kind == 0 {
            let channels = [(); 4].map(|()| self.vector_tuple(1));
            let mut inst = self.function.inst(Opcode::exp);
            channels.iter().for_each(|channel| _ = inst.vector_operands(channel));
            inst.modifiers(Modifiers::export(ExportTarget::parameter(0), 15));
            return;
        }
        let (descriptor, live, is_exact) = (self.scalar_tuple(4), self.pick(MASK), self.one_in(3));
        let (opcode, dwords) =
            if kind == 1 { (Opcode::buffer_atomic_cmpswap, 2) } else { (Opcode::buffer_store_dwordx4, 4) };
        for _ in 0..=self.below(2) {
            let (address, data) = (self.vector_tuple(1), self.vector_tuple(dwords));
            let old = (kind == 1).then(|| self.define(VGPR));
            let mut inst = self.function.inst(opcode);
            old.into_iter().for_each(|old| _ = inst.returned(&[old.into()]));
            inst.operands(&descriptor).vector_operands(&address).operand(ZERO).vector_operands(&data);
            inst.modifiers(Modifiers::NONE.with(Flags::OFFEN | Flags::GLC));
            if is_exact {
                inst.exact(live);
            }
        }
    }

    fn copy(&mut self) {
        match self.below(5) {
            0 => {
                let (sources, results) = (self.vector_tuple(3), self.vector_results(3));
                self.function.copy(&results, &sources);
            }
            1 => {
                let results = self.scalar_results(WAVE.mask_dwords());
                self.function.copy(&results, &[Element::exec(WAVE)]);
            }
            2 => {
                let class = self.class();
                let value = self.pick(class);
                self.consume(value);
            }
            _ => {
                let dwords = 1 << self.below(4);
                let (sources, results) = (self.scalar_tuple(dwords), self.scalar_results(dwords));
                self.function.copy(&results, &sources);
            }
        }
    }
}
