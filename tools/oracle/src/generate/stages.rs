//! What a program does as a stage of a [chain](crate::chain): its number, its varyings and the vertices that it emits.

use super::{CHECKSUM, Generator, Term, TermDivergence::Varying as Divergent};
use crate::chain::{NUMBER, StagePlan, Varying, corners};
use crate::world::CHAIN_SCREEN;
use gcnc_ir::Alu::*;
use gcnc_ir::{Axis, Barrier, Builtin, Channel, Interpolation, IoSlot, Op, Stage, Type};

/// The variable in which a geometry shader counts its vertices.
const EMITTED: usize = CHECKSUM + 1;

impl Generator<'_> {
    fn provided(&mut self, builtin: Builtin) -> Term {
        self.source(Op::Builtin(builtin), builtin.ty(), Divergent)
    }

    /// `outer * count + inner`.
    fn combined(&mut self, outer: Term, count: u32, inner: Term) -> Term {
        let first = self.alu_by(IMul, outer, count.into());
        self.alu(IAdd, &[first, inner])
    }

    /// The invocation's number.
    pub(super) fn number_in_chain(&mut self, plan: &StagePlan) -> Term {
        let mut whole = |builtin| {
            let coordinate = self.provided(builtin);
            self.convert(FToU, Type::I32, coordinate)
        };
        let (outer, count, inner) = match (plan.declared.stage, plan.domain) {
            (Stage::Fragment, _) => {
                (whole(Builtin::FragCoord(Axis::Y)), CHAIN_SCREEN, whole(Builtin::FragCoord(Axis::X)))
            }
            (Stage::TessEvaluation, Some(domain)) => {
                let [u, v] = [Axis::X, Axis::Y].map(Builtin::TessCoord).map(whole);
                (self.provided(Builtin::PrimitiveId), corners(domain), self.combined(v, 2, u))
            }
            (Stage::TessControl, _) => {
                (self.provided(Builtin::PrimitiveId), self.control_points(), self.provided(Builtin::InvocationId))
            }
            (Stage::Geometry, domain) => {
                let primitive = match domain {
                    Some(_) => {
                        let first = self.word(0);
                        self.read_varying(Op::VertexInput(NUMBER), Type::I32, &[first])
                    }
                    None => self.provided(Builtin::PrimitiveId),
                };
                (primitive, self.module.geometry.invocations.into(), self.provided(Builtin::InvocationId))
            }
            _ => return self.provided(Builtin::VertexIndex),
        };
        self.combined(outer, count, inner)
    }

    fn control_points(&self) -> u32 {
        self.module.tessellation.output_vertices.map_or(0, u32::from)
    }

    /// A varying as an `i32`.
    fn read_varying(&mut self, op: Op, ty: Type, operands: &[Term]) -> Term {
        let read = Term { divergence: Divergent, ..self.emit(op, ty, operands) };
        if ty == Type::I32 {
            return read;
        }
        let whole = if matches!(op, Op::Interpolate(_)) { self.alu(FRound, &[read]) } else { read };
        self.convert(FToU, Type::I32, whole)
    }

    /// A vertex below `count`: a constant, the same in all invocations, or any.
    fn vertex_below(&mut self, count: u32) -> Term {
        if self.random.percent(50) {
            let vertex = self.random.below(count);
            return self.word(vertex);
        }
        let any = match self.random.below(3) {
            0 => self.local_index(),
            1 => self.read(CHECKSUM),
            _ => self.identity(super::TermDivergence::Uniform),
        };
        self.alu_by(URem, any, count.into())
    }

    /// A word from the stage before.
    pub(super) fn input_in_chain(&mut self, plan: &StagePlan) -> Term {
        let (Varying { channel, ty }, stage) = (self.random.pick(&plan.inputs), self.module.stage);
        match stage {
            Stage::TessControl | Stage::TessEvaluation if self.random.percent(5) => {
                self.provided(Builtin::PatchVertices)
            }
            Stage::TessEvaluation if self.random.percent(5) => {
                self.read_varying(Op::Builtin(Builtin::TessCoord(Axis::Z)), Type::F32, &[])
            }
            Stage::TessEvaluation if self.random.percent(5) => {
                self.read_varying(Op::Input(IoSlot::OuterLevels.channel(1)), Type::F32, &[])
            }
            Stage::Fragment if ty == Type::F32 => {
                let how = Interpolation { linear: self.random.percent(30), ..Interpolation::default() };
                let weights = [Builtin::BarycentricI(how), Builtin::BarycentricJ(how)].map(|it| self.provided(it));
                self.read_varying(Op::Interpolate(channel), ty, &weights)
            }
            _ if stage.has_vertex_inputs() && !channel.slot.is_per_patch() => {
                let vertex = self.vertex_below(plan.input_vertices);
                self.read_varying(Op::VertexInput(channel), ty, &[vertex])
            }
            _ => self.read_varying(Op::Input(channel), ty, &[]),
        }
    }

    /// A value for an output. Constants, copies and repeats are what linking looks for.
    fn output_value(&mut self, plan: &StagePlan, ty: Type) -> Term {
        let word = match self.random.below(10) {
            0 => self.any_constant(Type::I32),
            1..4 => self.input_in_chain(plan),
            4..7 => self.read(CHECKSUM),
            _ => self.any_expression(Type::I32),
        };
        if ty == Type::I32 {
            return word;
        }
        let small = self.alu_by(And, word, 0xFF);
        self.convert(UToF, ty, small)
    }

    /// Sets all the outputs of the vertex with this number.
    fn write_vertex(&mut self, plan: &StagePlan, number: Term) {
        let mut values: Vec<(Channel, Term)> =
            plan.outputs.iter().map(|it| (it.channel, self.output_value(plan, it.ty))).collect();
        if plan.precedes_rasterizer {
            for (component, alu) in [(0, URem), (1, UDiv)] {
                let pixel = self.alu_by(alu, number, CHAIN_SCREEN.into());
                let size = 2.0 / f64::from(CHAIN_SCREEN);
                let scaled = [self.convert(UToF, Type::F32, pixel), self.number(Type::F32, size)];
                let moved = [self.alu(FMul, &scaled), self.number(Type::F32, size / 2.0 - 1.0)];
                values.push((IoSlot::Position.channel(component), self.alu(FAdd, &moved)));
            }
            let fixed = [
                (IoSlot::Position.channel(2), 0.0),
                (IoSlot::Position.channel(3), 1.0),
                (IoSlot::PointSize.channel(0), 1.0),
            ];
            values.extend(fixed.map(|(channel, number)| (channel, self.number(Type::F32, number))));
        } else if self.module.stage == Stage::TessEvaluation {
            values.push((NUMBER, number));
        }
        for (channel, value) in values {
            self.emit(Op::Output(channel), Type::VOID, &[value]);
        }
    }

    /// Emits a point, if there is room for one more.
    fn emit_point(&mut self, plan: &StagePlan) {
        let (emitted, room) = (self.read(EMITTED), self.module.geometry.max_vertices);
        let has_room = self.alu_by(ULt, emitted, room.into());
        self.when(has_room, |this| {
            let invocation = this.number_in_chain(plan);
            let number = this.combined(invocation, room.into(), emitted);
            this.write_vertex(plan, number);
            this.emit(Op::EmitVertex(0), Type::VOID, &[]);
            if this.random.percent(40) {
                this.emit(Op::EndPrimitive(0), Type::VOID, &[]);
            }
            let more = this.alu_by(IAdd, emitted, 1);
            this.writer.write(EMITTED, more.value);
        });
    }

    fn store_output(&mut self, channel: Channel, value: Term) {
        let vertex = if channel.slot.is_per_patch() { self.word(0) } else { self.provided(Builtin::InvocationId) };
        self.emit(Op::StoreOutput(channel), Type::VOID, &[vertex, value]);
    }

    /// Stores those of a control shader's outputs that `is_chosen`.
    fn store_outputs(&mut self, plan: &StagePlan, mut is_chosen: impl FnMut(&mut Self, IoSlot) -> bool) {
        for &Varying { channel, ty } in &plan.outputs {
            if is_chosen(self, channel.slot) {
                let value = self.output_value(plan, ty);
                self.store_output(channel, value);
            }
        }
    }

    /// Lets one invocation of the patch do something.
    fn in_one_invocation(&mut self, body: impl FnOnce(&mut Self)) {
        let (own, chosen) = (self.provided(Builtin::InvocationId), self.random.below(self.control_points()));
        let chosen = self.random.pick(&[0, chosen]);
        let is_chosen = self.alu_by(IEq, own, chosen.into());
        self.when(is_chosen, body);
    }

    fn load_output(&mut self, Varying { channel, ty }: Varying, vertex: Term) {
        let vertex = if channel.slot.is_per_patch() { self.word(0) } else { vertex };
        let word = self.read_varying(Op::LoadOutput(channel), ty, &[vertex]);
        self.scope.values.push(word);
    }

    fn wait_for_patch(&mut self) {
        self.emit(Op::Barrier(Barrier::EXECUTION | Barrier::SHARED), Type::VOID, &[]);
    }

    /// Comes right after the checksum's declaration.
    pub(super) fn begin_stage(&mut self, plan: &StagePlan) {
        let zero = self.word(0);
        let emitted = self.declare_with(zero, Divergent, false);
        debug_assert_eq!(emitted, EMITTED);
        if self.module.stage == Stage::TessControl {
            self.store_outputs(plan, |_, slot| !slot.is_per_patch());
            self.in_one_invocation(|this| this.store_outputs(plan, |_, slot| slot.is_per_patch()));
        }
    }

    /// A statement that only this stage has.
    pub(super) fn stage_statement(&mut self) {
        let Some(plan) = self.plan else { return };
        if self.module.stage == Stage::Geometry {
            return self.emit_point(plan);
        }
        let varying = self.random.pick(&plan.outputs);
        if self.is_converged() && self.random.percent(50) {
            self.wait_for_patch();
            let vertex = self.vertex_below(self.control_points());
            self.load_output(varying, vertex);
            self.wait_for_patch();
            if self.random.percent(40) {
                self.in_one_invocation(|this| {
                    this.store_outputs(plan, |this, slot| slot.is_per_patch() && this.random.percent(50))
                });
            }
        } else if !varying.channel.slot.is_per_patch() && self.random.percent(50) {
            let own = self.provided(Builtin::InvocationId);
            self.load_output(varying, own);
        } else {
            self.store_outputs(plan, |this, slot| !slot.is_per_patch() && this.random.percent(20));
        }
    }

    pub(super) fn end_stage(&mut self, plan: &StagePlan) {
        match self.module.stage {
            Stage::Geometry => self.emit_point(plan),
            Stage::TessControl => {
                self.store_outputs(plan, |this, slot| !slot.is_per_patch() && this.random.percent(50));
                self.in_one_invocation(Self::store_levels);
            }
            Stage::Fragment => {}
            _ => {
                let number = self.number_in_chain(plan);
                self.write_vertex(plan, number);
            }
        }
    }

    /// All are 1, but for a first level of 0 that may cull the patch.
    fn store_levels(&mut self) {
        let one = self.number(Type::F32, 1.0);
        let mut first = one;
        if self.random.percent(30) {
            let checksum = self.read(CHECKSUM);
            let rest = self.alu_by(URem, checksum, 5);
            let choice = [self.alu_by(IEq, rest, 3), self.number(Type::F32, 0.0), one];
            first = self.alu(Select, &choice);
        }
        self.store_output(IoSlot::OuterLevels.channel(0), first);
        let others = [1, 2, 3].map(|it| IoSlot::OuterLevels.channel(it)).into_iter();
        others
            .chain([0, 1].map(|it| IoSlot::InnerLevels.channel(it)))
            .for_each(|channel| self.store_output(channel, one));
    }
}
