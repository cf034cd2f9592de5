//! The state of control flow: the open regions, the lane masks that they keep, and the edges of the linear CFG.

use crate::select::context::Context;
use crate::select::phi_constants::PhiConstants;
use gcnc_entity::EntityMap;
use gcnc_ir::{Region, Value};
use gcnc_machine::code::Condition;
use gcnc_machine::function::{BlockId, Edge, Element, Exit, RegClass, VReg};
use gcnc_machine::target::MaskOp;
use smallvec::SmallVec;

/// The lane masks that change as the wave goes: the live pixels, if there are helpers, then the lanes that have left each
/// open region that gathers them. They are in SSA form, so a join needs phis for them.
pub type Masks = SmallVec<[Element; 4]>;

/// A block that is yet to begin, and the edges to it so far.
#[derive(Debug)]
pub struct Join {
    pub block: BlockId,
    edges: SmallVec<[(BlockId, Masks); 2]>,
}

impl Join {
    pub fn new(cx: &mut Context) -> Self {
        Self { block: cx.mir.out.new_block(), edges: SmallVec::new() }
    }
}

/// A region that is open.
#[derive(Debug)]
pub struct OpenRegion {
    pub region: Region,
    pub end: Join,
    /// Where the wave goes after the first side of an `if`, while that is open.
    pub otherwise: Option<Join>,
    /// Where the lanes of the second side of a divergent `if` start. Without an `else` that is the end.
    pub second_side: BlockId,
    /// EXEC on entry; with escapes, the lanes of an `if` that are waiting. Off where EXEC is not restored from it.
    pub saved: Element,
    /// How many masks there are outside it. The next is its own, if it gathers lanes.
    pub outer_masks: usize,
    /// A loop's first block, and the phis of the masks there.
    pub header: Option<(BlockId, SmallVec<[VReg; 4]>)>,
    /// The depth of the innermost divergent region up to this one.
    pub divergent: Option<usize>,
    /// Whether no helper is active from here to the end of this side of it.
    pub lacks_helpers: bool,
}

/// Where the wave can be sent. A region is named by its depth.
#[derive(Clone, Copy)]
pub enum Goal {
    End(usize),
    /// The second side of an `if`, or its end if it has none.
    Otherwise(usize),
    /// The end of a wave whose pixels are all discarded.
    EarlyExit,
}

/// What control flow keeps between shaders.
#[derive(Debug, Default)]
pub struct ControlBuffers {
    open: Vec<OpenRegion>,
    depths: EntityMap<Region, usize>,
}

/// Where the walk is in the function's control flow.
pub struct ControlFlow<'a> {
    pub(super) open: &'a mut Vec<OpenRegion>,
    /// Each open region's place in `open`.
    pub(super) depths: &'a mut EntityMap<Region, usize>,
    pub(super) masks: Masks,
    /// Whether the wave can get here.
    pub(super) is_reachable: bool,
    pub(super) early_exit: Option<Join>,
    pub(super) phi_constants: PhiConstants,
}

impl<'a> ControlFlow<'a> {
    /// Turns the helper lanes on, if the function needs them. They start off, but have valid inputs.
    pub fn start(cx: &mut Context, ControlBuffers { open, depths }: &'a mut ControlBuffers) -> Self {
        open.clear();
        depths.reset(cx.facts.function.region_count(), 0);
        let (mut masks, exec) = (Masks::new(), cx.mir.exec());
        if cx.facts.whole_quads().end > 0 {
            masks.push(cx.mir.mask_op(MaskOp::Move, &[exec]));
            cx.mir.set_exec(MaskOp::WholeQuads, &[exec]);
        }
        Self { open, depths, masks, is_reachable: true, early_exit: None, phi_constants: PhiConstants::default() }
    }

    /// Notes that the current block may go to `goal`. A logical edge takes the active lanes there, and not only the wave.
    pub(super) fn edge_to(&mut self, cx: &mut Context, goal: Goal, is_logical: bool) -> Edge {
        let edge = (cx.mir.out.current_block(), self.masks.clone());
        let join = match goal {
            Goal::Otherwise(depth) | Goal::End(depth) => match (&mut self.open[depth], goal) {
                (OpenRegion { otherwise: Some(otherwise), .. }, Goal::Otherwise(_)) => otherwise,
                (open, _) => &mut open.end,
            },
            Goal::EarlyExit => self.early_exit.get_or_insert_with(|| Join::new(cx)),
        };
        join.edges.push(edge);
        Edge { target: join.block, is_logical }
    }

    pub(super) fn jump(&mut self, cx: &mut Context, goal: Goal, is_logical: bool) {
        let edge = self.edge_to(cx, goal, is_logical);
        cx.mir.out.set_exit(Exit::Jump(edge));
        self.is_reachable = false;
    }

    /// Goes to `goal` if `condition` holds, and otherwise on in a new block.
    pub(super) fn branch(&mut self, cx: &mut Context, condition: Condition, goal: Goal, is_logical: bool) {
        let (taken, next) = (self.edge_to(cx, goal, is_logical), cx.mir.out.new_block());
        cx.mir.out.set_exit(Exit::Branch { condition, taken, otherwise: Edge::logical(next) });
        cx.mir.out.begin_block(next);
    }

    /// Begins a join's block, with phis for those of the first `masks` masks that differ.
    pub(super) fn arrive(&mut self, cx: &mut Context, join: &Join, masks: usize) {
        self.masks.resize(masks, cx.mir.no_lanes());
        self.is_reachable = !join.edges.is_empty();
        let Some((_, first)) = join.edges.first() else { return };
        let (class, out) = (RegClass::lane_mask(cx.mir.wave()), &mut *cx.mir.out);
        out.begin_block(join.block);
        for (index, mask) in self.masks.iter_mut().enumerate() {
            *mask = first[index];
            if join.edges.iter().any(|(_, masks)| masks[index] != first[index]) {
                let phi = out.phi(join.block, class);
                join.edges.iter().for_each(|(from, masks)| out.phi_input(phi, *from, join.block, masks[index]));
                *mask = phi.into();
            }
        }
    }

    pub fn is_in_divergent_region(&self) -> bool {
        self.open.last().is_some_and(|open| open.divergent.is_some())
    }

    /// The marker that ends the outermost open loop, if there is one.
    pub fn end_of_outermost_loop(&self, cx: &Context) -> Option<Value> {
        self.open.iter().find(|open| open.header.is_some()).map(|open| cx.facts.function.region(open.region).end)
    }

    /// Where lanes next come back, and the marker that stands there.
    pub(super) fn resume_point(&self, cx: &Context) -> (Goal, Option<Value>) {
        let Some(depth) = self.open.last().and_then(|open| open.divergent) else { return (Goal::EarlyExit, None) };
        let (open, data) = (&self.open[depth], cx.facts.function.region(self.open[depth].region));
        if open.otherwise.is_some() {
            (Goal::Otherwise(depth), data.otherwise)
        } else {
            (Goal::End(depth), Some(data.end))
        }
    }

    /// Follows a change of EXEC that may have left no lane. After a lane exit the block must end in any case.
    pub(super) fn skip_if_empty(&mut self, cx: &mut Context, ends_block: bool) {
        let (goal, marker) = self.resume_point(cx);
        if is_heavy(cx, marker) {
            self.branch(cx, Condition::ExecZero, goal, false);
        } else if ends_block {
            let next = cx.mir.out.new_block();
            fall_into(cx, next);
        }
    }
}

/// Whether the code from here up to `marker`, or to the function's end, should be skipped if no lane is active.
pub fn is_heavy(cx: &Context, marker: Option<Value>) -> bool {
    cx.facts.regions().is_heavy(cx.position(), marker.map(|marker| cx.facts.order.position(marker)))
}

pub fn fall_into(cx: &mut Context, next: BlockId) {
    cx.mir.out.set_exit(Exit::Jump(Edge::logical(next)));
    cx.mir.out.begin_block(next);
}

/// How some lanes part from the others: the mask of a condition, and the operations that apply it to a set of lanes.
pub struct Parting {
    pub mask: Element,
    /// The bit of the mask that the lanes have which leave.
    pub leaves_if: bool,
    pub leaving: MaskOp,
    pub staying: MaskOp,
}

impl Parting {
    /// The lanes where `condition` holds leave. Its negation costs no instruction.
    pub fn on(cx: &Context, condition: Value) -> Self {
        let (tested, is_opposite) = cx.facts.without_not(condition);
        let [leaving, staying] =
            if is_opposite { [MaskOp::AndNot, MaskOp::And] } else { [MaskOp::And, MaskOp::AndNot] };
        Self { mask: cx.values.element(tested), leaves_if: !is_opposite, leaving, staying }
    }
}
