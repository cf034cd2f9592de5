//! `s_sendmsg`: what geometry, primitive and control shaders tell the fixed-function units.

use super::Execution;
use crate::descriptor::field;
use crate::fault::{Cause, Flow};
use crate::races::Epoch;
use crate::rings::RingKind;
use crate::wave::messages::{Allocation, GeometryMessage, Turn, geometry_wave_id};
use crate::wave::{Interface, first_lanes, lanes};
use gcnc_machine::isa::{Class, Inst, Operand};
use gcnc_machine::target::{Errata, Generation};

const MSG_GS: u32 = 2;
const MSG_GS_DONE: u32 = 3;
const MSG_GS_ALLOC_REQ: u32 = 9;
/// It has the number of [`MSG_GS`], which gfx11 lacks.
const MSG_HS_TESSFACTOR: u32 = 2;

const GS_OP_CUT: u32 = 1;
const GS_OP_EMIT: u32 = 2;

fn require(condition: bool, rule: &'static str) -> Result<(), Cause> {
    if condition { Ok(()) } else { Err(Cause::Message(rule)) }
}

impl Execution<'_, '_> {
    pub(super) fn send_message(&mut self, inst: &Inst) -> Flow {
        let (immediate, is_gfx11) = (inst.modifiers.immediate as u32, self.target().generation >= Generation::Gfx11);
        match field(immediate, 0, if is_gfx11 { 8 } else { 4 }) {
            MSG_HS_TESSFACTOR if is_gfx11 => self.send_common_factor(),
            id @ (MSG_GS | MSG_GS_DONE) if !is_gfx11 => self.send_geometry_message(immediate, id == MSG_GS_DONE),
            MSG_GS_ALLOC_REQ => self.request_allocation(),
            // The others change nothing that the simulator models.
            _ => Ok(()),
        }
    }

    fn payload(&self) -> Flow<u32> {
        Ok(self.defined_operand(Operand::M0, Class::B32, "a message")? as u32)
    }

    fn place_in_group(&self) -> usize {
        (self.wave.id.number - self.group.first_wave) as usize
    }

    /// The lanes of this wave that run a geometry shader, if its group has so many `invocations`.
    fn geometry_lanes(&self, invocations: usize) -> u64 {
        let lanes = self.shader.lanes();
        first_lanes(invocations.saturating_sub(self.place_in_group() * lanes).min(lanes))
    }

    fn send_geometry_message(&mut self, immediate: u32, is_done: bool) -> Flow {
        let &Interface::Geometry { invocations, max_vertices } = self.interface else {
            return Err(Cause::Message("only a geometry shader with a copy shader sends GS and GS_DONE").into());
        };
        let (operation, stream) = (field(immediate, 4, 2), field(immediate, 8, 2) as usize);
        let (own, exec) = (self.geometry_lanes(invocations), self.wave.registers.exec());
        require(own != 0, "a wave without primitives sends a geometry message")?;
        require(self.payload()? == geometry_wave_id(self.wave.id.number), "M0 does not hold the wave's id")?;
        require(!self.wave.exports.messages.is_geometry_done, "a message follows GS_DONE")?;
        require(is_done || operation != 0, "a GS message neither emits nor cuts")?;
        require(operation == 0 || exec & !own == 0, "a lane without a primitive emits or cuts")?;
        require(
            !is_done || !self.has_outstanding_store(RingKind::GsVs),
            "a store of a vertex is still outstanding at GS_DONE",
        )?;

        let messages = &mut self.wave.exports.messages;
        let (emits, cuts) = (operation & GS_OP_EMIT != 0, operation & GS_OP_CUT != 0);
        for lane in lanes(exec).filter(|_| emits) {
            if messages.count_vertex(lane, stream) > max_vertices {
                return Err(Cause::Message("more vertices are emitted than VGT_GS_MAX_VERT_OUT allows").in_lane(lane));
            }
        }
        if operation != 0 && exec != 0 {
            messages.geometry.push(GeometryMessage { stream, lanes: exec, emits, cuts });
        }
        messages.is_geometry_done = is_done;
        Ok(())
    }

    fn request_allocation(&mut self) -> Flow {
        let &Interface::Primitive { requests_allocation, max_vertices, .. } = self.interface else {
            return Err(Cause::Message("only a primitive shader sends GS_ALLOC_REQ").into());
        };
        require(requests_allocation, "GS_ALLOC_REQ is sent although PRIMGEN_PASSTHRU_NO_MSG is set")?;
        require(self.place_in_group() == 0, "only the first wave of a group sends GS_ALLOC_REQ")?;
        require(self.wave.exports.messages.allocation.is_none(), "GS_ALLOC_REQ is sent twice")?;
        let payload = self.payload()?;
        let [vertices, primitives] = [0, 12].map(|low| field(payload, low, 11) as usize);
        require(vertices <= max_vertices, "more vertices are asked for than GE_MAX_OUTPUT_PER_SUBGROUP allows")?;
        require(
            vertices.max(primitives) <= self.group.waves * self.shader.lanes(),
            "more vertices or primitives are asked for than the group has lanes",
        )?;
        if self.target().has(Errata::NGG_ALLOCATION) {
            if self.group.has_several_waves() && self.group.last_barrier == Epoch::default() {
                return Err(Cause::HardwareBug("GS_ALLOC_REQ needs a barrier before it").into());
            } else if primitives == 0 {
                return Err(Cause::HardwareBug("a group that exports no primitive hangs").into());
            }
        }
        self.wave.exports.messages.allocation = Some(Allocation { vertices, primitives });
        Ok(())
    }

    /// Says that every factor of the group is 0, or that every one is 1, in place of storing them.
    fn send_common_factor(&mut self) -> Flow {
        require(matches!(self.interface, Interface::Hull), "only a control shader sends HS_TESSFACTOR")?;
        require(self.place_in_group() == 0, "only the first wave of a group sends HS_TESSFACTOR")?;
        require(self.wave.exports.messages.common_factor.is_none(), "HS_TESSFACTOR is sent twice")?;
        self.wave.exports.messages.common_factor = Some((self.payload()? & 1) as f32);
        Ok(())
    }

    /// Comes before a primitive shader's export of a position or a primitive.
    pub(super) fn check_allocated(&self, requests_allocation: bool) -> Result<(), Cause> {
        let must_have_asked = requests_allocation && self.place_in_group() == 0;
        require(!must_have_asked || self.wave.exports.messages.allocation.is_some(), "an export precedes GS_ALLOC_REQ")
    }

    pub(super) fn check_messages_at_end(&self) -> Result<(), Cause> {
        let messages = &self.wave.exports.messages;
        require(messages.turn != Turn::Taken, "the wave ends without passing its turn on")?;
        match *self.interface {
            Interface::Geometry { invocations, .. } if self.geometry_lanes(invocations) != 0 => {
                require(messages.is_geometry_done, "the wave ends without GS_DONE")
            }
            Interface::Primitive { requests_allocation: true, .. } if self.place_in_group() == 0 => {
                require(messages.allocation.is_some(), "the first wave ends without GS_ALLOC_REQ")
            }
            _ => Ok(()),
        }
    }
}
