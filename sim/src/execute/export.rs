//! Where a wave meets the fixed-function units: interpolation and exports.

use super::Execution;
use crate::alu::exact::Float;
use crate::fault::{Cause, Flow};
use crate::origin::Caution;
use crate::state::{PixelState, VertexState};
use crate::wave::{Interface, Queue, lanes};
use gcnc_machine::info::{DbShaderControl, ExportFormat};
use gcnc_machine::isa::{Class, Detail, ExportTarget, Flags, Inst, Opcode, Operand, Reg};
use gcnc_machine::target::Errata;

const FIRST_POSITION: u8 = ExportTarget::position(0).0;
const FIRST_PARAMETER: u8 = ExportTarget::parameter(0).0;

fn require(condition: bool, rule: &'static str) -> Result<(), Cause> {
    if condition { Ok(()) } else { Err(Cause::Export(rule)) }
}

fn is_packed(format: ExportFormat) -> bool {
    use ExportFormat::*;
    matches!(format, Fp16 | Unorm16 | Snorm16 | Uint16 | Sint16)
}

impl Execution<'_, '_> {
    pub(super) fn interpolate(&mut self, inst: &Inst) -> Flow {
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
        let (registers, flushes) = (&mut self.wave.registers, self.wave.mode.flushes_results(Class::F32));
        let weights = inst.operands[0].reg().unwrap_or(result);
        for lane in lanes(registers.exec()) {
            let Some(attributes) = attributes[lane / 4] else {
                registers.vgpr_mut(result, 0).set(lane, 0, u32::MAX);
                continue;
            };
            let parameters @ [p10, p20, p0] = attributes[usize::from(attribute)][usize::from(channel)];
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

    pub(super) fn export(&mut self, inst: &Inst) -> Flow {
        let Detail::Export { target, enable } = inst.modifiers.detail else { return Ok(()) };
        let used = match self.interface {
            Interface::Compute => return Err(Cause::Export("a compute shader cannot export").into()),
            Interface::Vertex(state) => self.check_vertex_export(inst, target, *state).map(|()| enable)?,
            Interface::Pixel { state, .. } => self.check_pixel_export(inst, target, enable, state)?,
        };
        let is_compressed = inst.modifiers.has(Flags::COMPR);
        let (exec, mut channels) = (self.wave.registers.exec(), [None; 4]);
        for channel in lanes(used.into()) {
            let (source, low, bits) =
                if is_compressed { (channel / 2, channel % 2 * 16, 0xFFFF) } else { (channel, 0, u32::MAX) };
            if let Some(reg) = inst.operands[source].reg() {
                match self.wave.registers.require_defined(reg, exec & self.wave.live, bits << low, "an export") {
                    Err(stop)
                        if !self.shader.avoids(Caution::UndefinedExport) && self.wave.undefined_source.is_none() =>
                    {
                        self.warn(stop)?
                    }
                    checked => checked?,
                }
                channels[channel] = Some(self.wave.registers.vgpr(reg, 0).bits.map(|word| word >> low & bits));
            }
        }

        let (address, read_lanes, wave) = (self.address(), self.read_lanes(inst), &mut *self.wave);
        wave.exports.record(target, exec, channels);
        wave.exports.is_done |= inst.modifiers.has(Flags::DONE);
        if inst.modifiers.has(Flags::VM) {
            (wave.exports.survivors, wave.exports.has_valid_mask) = (exec, true);
        }
        let queue = match target.0 {
            FIRST_PARAMETER.. => Queue::Parameter,
            FIRST_POSITION.. => Queue::Position,
            _ => Queue::Color,
        };
        let ticket = wave.waits.issue(queue, address);
        inst.read().chain([Reg::EXEC]).for_each(|reg| wave.waits.mark_read_late(reg, read_lanes, ticket));
        Ok(())
    }

    fn check_vertex_export(&self, inst: &Inst, target: ExportTarget, state: VertexState) -> Result<(), Cause> {
        let (exports, is_done) = (&self.wave.exports, inst.modifiers.has(Flags::DONE));
        require(!inst.modifiers.has(Flags::COMPR), "a vertex shader's exports cannot be compressed")?;
        if let Some(parameter) = target.0.checked_sub(FIRST_PARAMETER) {
            require(!is_done, "a parameter export must not have done")?;
            return require(parameter < state.parameter_exports.max(1), "the parameter is not among those declared");
        }
        let is_position = (FIRST_POSITION..FIRST_POSITION + state.position_exports).contains(&target.0);
        require(is_position, "the target is not among the positions declared")?;
        require(!exports.is_done, "a position is exported after the one with done")?;
        require(
            self.wave.registers.exec() & self.wave.live == self.wave.live,
            "a position export leaves out a vertex",
        )?;
        let mut positions = (0..state.position_exports).map(ExportTarget::position);
        require(
            !is_done || positions.all(|other| other == target || exports.contains(other)),
            "done comes before every position is exported",
        )
    }

    /// Returns the channels that the attachment takes.
    fn check_pixel_export(
        &self,
        inst: &Inst,
        target: ExportTarget,
        enable: u8,
        state: &PixelState,
    ) -> Result<u8, Cause> {
        let (exports, exec, live) = (&self.wave.exports, self.wave.registers.exec(), self.wave.live);
        require(!exports.is_done, "an export follows the one with done")?;
        if inst.modifiers.has(Flags::VM) {
            let avoids_helpers = self.shader.avoids(Caution::HelperLaneExported);
            require(exec & !live == 0 || !avoids_helpers, "a helper lane is on in the export with vm")?;
            let keeps_all = exec & live == live;
            let may_kill = state.db_shader_control.contains(DbShaderControl::KILL_ENABLE);
            require(keeps_all || may_kill, "pixels are discarded without KILL_ENABLE")?;
            let has_format = state.spi_shader_col_format != 0 || state.spi_shader_z_format != ExportFormat::Zero;
            require(keeps_all || has_format, "discards are ignored when every export format is ZERO")?;
        }
        let (format, channels) = match target {
            ExportTarget::NULL => return Ok(0),
            ExportTarget::MRTZ if enable & 1 == 0 && self.target().has(Errata::MRTZ_ENABLE) => {
                return Err(Cause::HardwareBug("the depth export heeds only enable bit 0"));
            }
            ExportTarget::MRTZ => {
                let flags = [DbShaderControl::Z_EXPORT, DbShaderControl::STENCIL_EXPORT, DbShaderControl::MASK_EXPORT];
                let channels =
                    (0..).zip(flags).map(|(channel, flag)| u8::from(state.db_shader_control.contains(flag)) << channel);
                (state.spi_shader_z_format, channels.sum::<u8>() & state.spi_shader_z_format.channels())
            }
            ExportTarget(color @ 0..8) => (state.color_format(color), state.color_channels(color)),
            _ => return Err(Cause::Export("a pixel shader cannot export to this target")),
        };
        require(format != ExportFormat::Zero || enable == 0, "the target's export format is ZERO")?;
        require(
            enable == 0 || is_packed(format) == inst.modifiers.has(Flags::COMPR),
            "compr does not suit the target's export format",
        )?;
        Ok(enable & channels)
    }

    pub(super) fn check_exports_at_end(&self) -> Result<(), Cause> {
        let exports = &self.wave.exports;
        match self.interface {
            Interface::Compute => Ok(()),
            Interface::Vertex(_) => require(exports.is_done, "the wave ends without a position export with done"),
            Interface::Pixel { .. } => {
                require(exports.is_done && exports.has_valid_mask, "the wave ends without an export with done and vm")
            }
        }
    }
}
