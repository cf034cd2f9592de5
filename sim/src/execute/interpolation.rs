//! How a pixel wave gets at its attributes: VINTRP, and from gfx11 on parameter loads.

use super::Execution;
use crate::alu::exact::Float;
use crate::fault::{Cause, Flow};
use crate::wave::{Interface, LANES, POISON, Queue, lanes, whole_quads};
use gcnc_machine::isa::{Class, Detail, Inst, Opcode, Operand, Reg};

/// For each quad that has a primitive: P10, P20 and P0 of one channel.
type Parameters = [Option<[u32; 3]>; LANES / 4];

impl Execution<'_, '_> {
    /// The parameters that `inst` names, and its result.
    fn parameters(&self, inst: &Inst) -> Flow<(Parameters, Reg)> {
        let (
            &Interface::Pixel { state, prim_mask, attributes },
            Detail::Attribute { attribute, channel },
            Some(result),
        ) = (self.interface, inst.modifiers.detail, inst.results[0].reg())
        else {
            return Err(Cause::Interpolation("only a pixel shader has attributes").into());
        };
        if self.defined_operand(Operand::M0, Class::B32, "an attribute's address")? != u64::from(prim_mask) {
            return Err(Cause::Interpolation("M0 does not hold PRIM_MASK").into());
        } else if usize::from(attribute) >= state.spi_ps_input_cntl.len() {
            return Err(Cause::Interpolation("the attribute is not among those declared").into());
        }
        Ok((attributes.map(|quad| Some(quad?[usize::from(attribute)][usize::from(channel)])), result))
    }

    /// Puts P0, P10 and P20 into the first three lanes of each quad that has a lane on.
    pub(super) fn load_parameters(&mut self, inst: &Inst) -> Flow {
        let (quads, result) = self.parameters(inst)?;
        for lane in lanes(whole_quads(self.wave.registers.exec())) {
            let (bits, undefined) = match quads[lane / 4] {
                Some([p10, p20, p0]) if lane % 4 < 3 => ([p0, p10, p20][lane % 4], 0),
                _ => (POISON, u32::MAX),
            };
            self.wave.registers.vgpr_mut(result, 0).set(lane, bits, undefined);
        }
        self.issue(inst, Queue::ParameterLoad);
        Ok(())
    }

    pub(super) fn interpolate(&mut self, inst: &Inst) -> Flow {
        let (quads, result) = self.parameters(inst)?;
        let (registers, flushes) = (&mut self.wave.registers, self.wave.mode.flushes_results(Class::F32));
        let weights = inst.operands[0].reg().unwrap_or(result);
        for lane in lanes(registers.exec()) {
            let Some(parameters @ [p10, p20, p0]) = quads[lane / 4] else {
                registers.vgpr_mut(result, 0).set(lane, 0, u32::MAX);
                continue;
            };
            let [weight, old] = [weights, result].map(|reg| registers.vgpr(reg, 0));
            let step = |slope: u32, start: u32, undefined: u32| {
                let [weight, slope, start] = [weight.bits[lane], slope, start].map(|bits| f32::from_bits(bits).wide());
                let value = (weight * slope + start) as f32;
                ((if flushes { value.flushed() } else { value }).to_bits(), if undefined == 0 { 0 } else { u32::MAX })
            };
            let (bits, undefined) = match inst.opcode {
                Opcode::v_interp_p1_f32 => step(p10, p0, weight.undefined(lane)),
                Opcode::v_interp_p2_f32 => step(p20, old.bits[lane], weight.undefined(lane) | old.undefined(lane)),
                _ => (parameters[inst.modifiers.immediate as usize], 0),
            };
            registers.vgpr_mut(result, 0).set(lane, bits, undefined);
        }
        Ok(())
    }
}
