//! Exports, by which a wave gives its results to the fixed-function units.

use super::Execution;
use crate::fault::{Cause, Flow};
use crate::origin::Caution;
use crate::rings::RingKind;
use crate::state::{PixelState, VertexState};
use crate::wave::{DUAL_SOURCE_TARGETS, Interface, Queue};
use gcnc_machine::info::{DbShaderControl, ExportFormat};
use gcnc_machine::isa::{Detail, ExportTarget, Flags, Inst, Reg};
use gcnc_machine::target::{Capabilities, Errata, Generation};

const FIRST_POSITION: u8 = ExportTarget::position(0).0;
const FIRST_PARAMETER: u8 = ExportTarget::parameter(0).0;
const EVEN_LANES: u64 = 0x5555_5555_5555_5555;

/// Where a channel lies among an export's operands.
#[derive(Clone, Copy)]
struct Source {
    operand: usize,
    low: u32,
    /// A mask of its width.
    bits: u32,
}

impl Source {
    fn whole(operand: usize) -> Self {
        Self { operand, low: 0, bits: u32::MAX }
    }
}

/// The source of each channel that is taken.
type Sources = [Option<Source>; 4];

fn whole_registers(enable: u8) -> Sources {
    [0, 1, 2, 3].map(|channel| (enable >> channel & 1 != 0).then_some(Source::whole(channel)))
}

fn require(condition: bool, rule: &'static str) -> Result<(), Cause> {
    if condition { Ok(()) } else { Err(Cause::Export(rule)) }
}

fn is_packed(format: ExportFormat) -> bool {
    use ExportFormat::*;
    matches!(format, Fp16 | Unorm16 | Snorm16 | Uint16 | Sint16)
}

impl Execution<'_, '_> {
    pub(super) fn export(&mut self, inst: &Inst) -> Flow {
        let Detail::Export { target, enable } = inst.modifiers.detail else { return Ok(()) };
        let sources = match *self.interface {
            Interface::Vertex(state) => {
                let is_whole = self.wave.registers.exec() & self.wave.live == self.wave.live;
                self.check_vertex_export(inst, target, state)?;
                require(is_whole || target.is_parameter(), "a position export leaves out a vertex")?;
                whole_registers(enable)
            }
            Interface::Primitive { exports, requests_allocation, .. } => {
                self.check_primitive_shader_export(inst, target, exports, requests_allocation)?;
                whole_registers(enable)
            }
            Interface::Pixel { state, .. } => self.check_pixel_export(inst, target, enable, state)?,
            Interface::Compute => return Err(Cause::Export("a compute shader cannot export").into()),
            _ => return Err(Cause::Export("this wave does not feed the rasteriser, and cannot export").into()),
        };
        let exec = self.wave.registers.exec();
        let (taken, used) = match DUAL_SOURCE_TARGETS.iter().position(|&shuffled| shuffled == target) {
            // Each pixel has its two colours in a pair of lanes.
            Some(parity) => [exec, exec & self.wave.live].map(|pixels| (pixels >> parity & EVEN_LANES) * 0b11).into(),
            None => (exec, exec & self.wave.live),
        };
        let may_go_unused = matches!(self.interface, Interface::Primitive { .. }) && target != ExportTarget::PRIMITIVE;
        let mut channels = [None; 4];
        for (channel, source) in channels.iter_mut().zip(sources) {
            if let Some(Source { operand, low, bits }) = source
                && let Some(reg) = inst.operands[operand].reg()
            {
                match self.wave.registers.require_defined(reg, used, bits << low, "an export") {
                    Err(_) if may_go_unused && self.wave.undefined_source.is_some() => self.doubt_vertices(reg),
                    Err(stop)
                        if !self.shader.avoids(Caution::UndefinedExport) && self.wave.undefined_source.is_none() =>
                    {
                        self.warn(stop)?
                    }
                    checked => checked?,
                }
                *channel = Some(self.wave.registers.vgpr(reg, 0).bits.map(|word| word >> low & bits));
            }
        }

        let (address, read_lanes, has_valid_mask) = (self.address(), self.read_lanes(inst), self.has_valid_mask(inst));
        let wave = &mut *self.wave;
        wave.exports.record(target, taken, channels);
        wave.exports.is_done |= inst.modifiers.has(Flags::DONE) && target != ExportTarget::PRIMITIVE;
        if has_valid_mask {
            (wave.exports.survivors, wave.exports.has_valid_mask) = (exec, true);
        }
        let queue = match self.interface {
            Interface::Pixel { .. } => Queue::Color,
            _ if target.is_parameter() => Queue::Parameter,
            _ => Queue::Position,
        };
        let ticket = wave.waits.issue(queue, address);
        inst.read().chain([Reg::EXEC]).for_each(|reg| wave.waits.mark_read_late(reg, read_lanes, ticket));
        Ok(())
    }

    /// Whether EXEC says which pixels survive. The chips without `vm` take it from the export with `done`.
    fn has_valid_mask(&self, inst: &Inst) -> bool {
        inst.modifiers.has(if self.target().has(Capabilities::COMPRESSED_EXPORTS) { Flags::VM } else { Flags::DONE })
    }

    fn check_vertex_export(&self, inst: &Inst, target: ExportTarget, state: VertexState) -> Result<(), Cause> {
        let (exports, is_done) = (&self.wave.exports, inst.modifiers.has(Flags::DONE));
        require(!inst.modifiers.has(Flags::COMPR), "a vertex shader's exports cannot be compressed")?;
        if let Some(parameter) = target.0.checked_sub(FIRST_PARAMETER) {
            require(!self.target().has(Capabilities::ATTRIBUTE_RING), "parameters go through the attribute ring")?;
            require(!is_done, "a parameter export must not have done")?;
            return require(parameter < state.parameter_exports.max(1), "the parameter is not among those declared");
        }
        let is_position = (FIRST_POSITION..FIRST_POSITION + state.position_exports).contains(&target.0);
        require(is_position, "the target is not among the positions declared")?;
        require(!exports.is_done, "a position is exported after the one with done")?;
        let mut positions = (0..state.position_exports).map(ExportTarget::position);
        require(
            !is_done || positions.all(|other| other == target || exports.contains(other)),
            "done comes before every position is exported",
        )
    }

    /// Which lanes must export is checked once the whole group has ended.
    fn check_primitive_shader_export(
        &self,
        inst: &Inst,
        target: ExportTarget,
        state: VertexState,
        requests_allocation: bool,
    ) -> Result<(), Cause> {
        let is_done = inst.modifiers.has(Flags::DONE);
        self.check_allocated(requests_allocation)?;
        if target == ExportTarget::PRIMITIVE {
            require(!self.wave.exports.contains(target), "primitives are exported twice")?;
            return require(is_done, "the export of primitives lacks done");
        }
        self.check_vertex_export(inst, target, state)?;
        let is_skipped = target == ExportTarget::position(0)
            && self.wave.registers.exec() == 0
            && !inst.modifiers.has(Flags::DONE | Flags::VM);
        if is_skipped && self.target().generation == Generation::Gfx10 {
            return Err(Cause::HardwareBug("a first position export with no lane hangs, unless it has done or vm"));
        }
        if is_done
            && self.must_await_attributes(RingKind::Attributes)
            && self.has_outstanding_store(RingKind::Attributes)
        {
            return Err(Cause::HardwareBug("the parameters must be stored before the last position export"));
        }
        Ok(())
    }

    /// Returns the channels that the attachment takes.
    fn check_pixel_export(
        &self,
        inst: &Inst,
        target: ExportTarget,
        enable: u8,
        state: &PixelState,
    ) -> Result<Sources, Cause> {
        let (exports, exec, live) = (&self.wave.exports, self.wave.registers.exec(), self.wave.live);
        let has_compr = self.target().has(Capabilities::COMPRESSED_EXPORTS);
        require(!exports.is_done, "an export follows the one with done")?;
        if self.has_valid_mask(inst) {
            let may_kill = state.db_shader_control.contains(DbShaderControl::KILL_ENABLE);
            let avoids_helpers = may_kill && self.shader.avoids(Caution::HelperLaneExported);
            require(exec & !live == 0 || !avoids_helpers, "a helper lane is on in the export with vm")?;
            let keeps_all = exec & live == live;
            require(keeps_all || may_kill, "pixels are discarded without KILL_ENABLE")?;
            require(keeps_all || state.has_exports(), "discards are ignored when every export format is ZERO")?;
        }
        let (format, channels) = match target {
            ExportTarget::NULL if has_compr => return Ok([None; 4]),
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
            _ if DUAL_SOURCE_TARGETS.contains(&target) && !has_compr => {
                (state.color_format(0), state.color_channels(0))
            }
            _ => return Err(Cause::Export("a pixel shader cannot export to this target")),
        };
        require(format != ExportFormat::Zero || enable == 0, "the target's export format is ZERO")?;
        require(
            enable == 0 || !has_compr || is_packed(format) == inst.modifiers.has(Flags::COMPR),
            "compr does not suit the target's export format",
        )?;
        let source = |channel: usize| {
            let source = match format {
                _ if is_packed(format) => Source { operand: channel / 2, low: channel as u32 % 2 * 16, bits: 0xFFFF },
                ExportFormat::Ar32 if self.target().generation >= Generation::Gfx10 => Source::whole(channel.min(1)),
                _ => Source::whole(channel),
            };
            // With `compr` there is an enable bit for each half of a register.
            let enable_bit = if inst.modifiers.has(Flags::COMPR) { channel } else { source.operand };
            (channels >> channel & enable >> enable_bit & 1 != 0).then_some(source)
        };
        Ok([0, 1, 2, 3].map(source))
    }

    pub(super) fn check_exports_at_end(&self) -> Result<(), Cause> {
        let exports = &self.wave.exports;
        let lacks_done = "the wave ends without a position export with done";
        match self.interface {
            Interface::Vertex(_) => require(exports.is_done, lacks_done),
            Interface::Primitive { .. } => {
                require(exports.is_done || !exports.contains(ExportTarget::position(0)), lacks_done)
            }
            Interface::Pixel { state, .. } if !state.needs_export(self.target()) => Ok(()),
            Interface::Pixel { .. } => {
                require(exports.is_done && exports.has_valid_mask, "the wave ends without an export with done and vm")
            }
            _ => Ok(()),
        }
    }
}
