//! Prints what an instruction leaves in the registers of the lane that is followed.

use super::{Execution, Step};
use gcnc_machine::isa::{Reg, Traits};
use std::io;

impl Execution<'_, '_> {
    /// Prints the instruction that has just run. A value with undefined bits is followed by a question mark.
    #[cold]
    pub(super) fn trace(&mut self, step: &Step, lane: usize) -> io::Result<()> {
        let Some((_, sink)) = &mut self.device.trace else { return Ok(()) };
        let (wave, opcode) = (&*self.wave, step.inst.opcode);
        if wave.instructions == 1 {
            writeln!(sink, "{}, lane {lane}:", wave.id)?;
        }
        let doubt = |undefined: u64| if undefined == 0 { "" } else { "?" };
        let hidden = [(Traits::WRITES_EXEC, self.shader.target.wave().exec()), (Traits::WRITES_M0, Reg::M0)];
        let hidden = hidden.into_iter().filter(|&(traits, reg)| opcode.has(traits) && !step.writes.contains(&reg));
        let ignores_lane = opcode.has(Traits::READS_EXEC) && wave.registers.exec() >> lane & 1 == 0;
        let mut changes = Vec::new();
        for reg in step.writes.iter().copied().chain(hidden.map(|(_, reg)| reg)) {
            if !reg.is_vector() && reg.dwords() == 2 {
                let value = wave.registers.scalar(reg);
                changes.push(format!("{reg:?}={:#018x}{}", value.bits, doubt(value.undefined)));
            } else if reg.is_vector() && ignores_lane {
                changes.push("(lane off)".to_owned());
            } else {
                changes.extend((0..reg.dwords()).map(|offset| reg.part(offset, 1)).map(|reg| {
                    if reg.is_vector() {
                        let vgpr = wave.registers.vgpr(reg, 0);
                        let (bits, undefined) = (vgpr.bits[lane], vgpr.undefined(lane).into());
                        let float = Some(f32::from_bits(bits)).filter(|float| float.is_normal());
                        let float = float.map_or(String::new(), |float| format!(" ({float:?})"));
                        format!("{reg:?}={bits:#010x}{}{float}", doubt(undefined))
                    } else {
                        let value = wave.registers.scalar(reg);
                        format!("{reg:?}={:#010x}{}", value.bits, doubt(value.undefined))
                    }
                }));
            }
        }
        if opcode.has(Traits::WRITES_SCC) {
            changes.push(format!("scc={}{}", wave.registers.scc.bits, doubt(wave.registers.scc.undefined)));
        }
        let (address, text) = (self.shader.listed_address(wave.pc), self.shader.disassemble(wave.pc));
        writeln!(sink, "{}", format!("{address:6x}  {text:<56} {}", changes.join(" ")).trim_end())
    }
}
