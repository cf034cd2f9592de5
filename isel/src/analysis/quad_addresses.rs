//! Computes what a derivative or an implicit level of detail needs before the branch that splits its quad.
//!
//! Vulkan leaves both undefined in such a branch, but games sample varyings there. A sample reads its neighbours'
//! coordinates from their VGPRs whether they are active or not. So the coordinates are computed at the *anchor*, the last
//! place where quads are whole, and kept in linear VGPRs, which no other lane's code reuses.
//! A derivative is moved there whole. Only arithmetic on inputs and on earlier values can move.

use super::order::LinearOrder;
use super::regions::RegionShapes;
use super::whole_quads::{WholeQuads, has_shuffled_operand};
use gcnc_entity::sort_by_key;
use gcnc_ir::{Alu, Dim, Function, Hardware, Op, Texture, TextureFlags, TextureMode, Type, Value};
use gcnc_opt::{Divergence, Uniformity};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// The most instructions that move for one sample or derivative.
const MAX_MOVED: usize = 48;

/// The most VGPRs for the samples within one outermost region, and the most up to which computed coordinates get any.
/// The many taps of a filter would cost waves.
const MAX_VGPRS: u8 = 48;
const MAX_VGPRS_IF_COMPUTED: u8 = 8;

/// The address of one or more samples, in linear VGPRs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuadAddress {
    /// The instruction before which the coordinates are written.
    pub anchor: Value,
    pub coordinates: SmallVec<[Value; 3]>,
    /// Which words of the address they are. The others are written at each sample, by its own lanes.
    pub words: Range<u8>,
    pub len: u8,
    pub first_vgpr: u8,
}

/// The samples whose quads may be split.
#[derive(Debug, Default)]
pub struct QuadAddresses {
    addresses: Vec<QuadAddress>,
    /// Each sample's place in `addresses`.
    samples: FxHashMap<Value, usize>,
    at_anchors: FxHashMap<Value, SmallVec<[usize; 2]>>,
    /// The position of the anchor that each instruction was moved to.
    moved: FxHashMap<Value, usize>,
    vgprs: u8,
}

impl QuadAddresses {
    pub fn of_sample(&self, sample: Value) -> Option<&QuadAddress> {
        self.samples.get(&sample).map(|&index| &self.addresses[index])
    }

    /// How many linear VGPRs the addresses take.
    pub fn vgprs(&self) -> u8 {
        self.vgprs
    }

    pub fn at_anchor(&self, anchor: Value) -> impl Iterator<Item = &QuadAddress> {
        self.at_anchors.get(&anchor).into_iter().flatten().map(|&index| &self.addresses[index])
    }

    /// Returns whether any instruction moved, which leaves the analyses stale.
    pub fn run(
        &mut self,
        function: &mut Function,
        order: &LinearOrder,
        whole_quads: &WholeQuads,
        uniformity: &Uniformity,
        regions: &RegionShapes,
    ) -> bool {
        self.addresses.clear();
        self.samples.clear();
        self.at_anchors.clear();
        self.moved.clear();
        self.vgprs = 0;
        if whole_quads.end == 0 || function.region_count() == 0 {
            return false;
        }
        // The markers of the open regions; the anchor, and how many regions are open once its lanes have met again.
        let mut open: SmallVec<[Value; 16]> = SmallVec::new();
        let (mut anchor, mut first_address): (Option<(Value, usize)>, _) = (None, 0);
        for &value in &order.values[..whole_quads.end] {
            match (function.op(value), anchor) {
                (op @ (Op::If(region) | Op::Block(region) | Op::Loop(region)), _) => {
                    let loses_lanes = op == Op::Loop(region) && regions.shape(region).has_escapes;
                    if loses_lanes || op != Op::Block(region) && uniformity.is_divergent(region) {
                        anchor = anchor.or(Some((value, open.len())));
                    }
                    open.push(value);
                }
                (Op::Break(target, _), _) if uniformity.divergence(value) == Divergence::Divergent => {
                    let depth = regions.shape(target).depth - 1;
                    let within_target = open.get(depth + 1).copied().unwrap_or(value);
                    anchor = anchor.filter(|&(_, until)| until <= depth).or(Some((within_target, depth)));
                }
                (Op::End(_), _) => {
                    open.pop();
                    anchor = anchor.filter(|&(_, until)| until < open.len());
                    if open.is_empty() {
                        first_address = self.addresses.len();
                    }
                }
                (Op::Image(texture), Some((anchor, _))) if texture.has_implicit_derivatives() => {
                    self.anchor_sample(function, order, texture, value, anchor, first_address)
                }
                (op, Some((anchor, _))) if reads_neighbour(function, op, value) => {
                    self.move_to(anchor, &[value], function, order);
                }
                _ => {}
            }
        }
        !self.moved.is_empty()
    }

    /// The addresses from `first_live` on may hold their VGPRs at the same time as this one.
    fn anchor_sample(
        &mut self,
        function: &mut Function,
        order: &LinearOrder,
        texture: Texture,
        sample: Value,
        anchor: Value,
        first_live: usize,
    ) {
        let address = &function.operands(sample)[2..];
        let (words, len) = (coordinate_words(texture, address.len() as u8), address.len() as u8);
        let coordinates: SmallVec<[Value; 3]> = address[words.start.into()..words.end.into()].into();
        let live = &self.addresses[first_live..];
        let is_same =
            |it: &QuadAddress| (it.anchor, &it.coordinates, &it.words, it.len) == (anchor, &coordinates, &words, len);
        let index = first_live + live.iter().position(is_same).unwrap_or(live.len());
        if index == self.addresses.len() {
            let first_vgpr = live.last().map_or(0, |last| last.first_vgpr + last.len);
            // Lowering has projected a cube's coordinates, so they never look like plain varyings.
            let is_computed =
                texture.dim != Dim::Cube && coordinates.iter().any(|&it| matches!(function.op(it), Op::Alu(_)));
            let limit = if is_computed { MAX_VGPRS_IF_COMPUTED } else { MAX_VGPRS };
            if first_vgpr + len > limit || !self.move_to(anchor, &coordinates, function, order) {
                return;
            }
            self.addresses.push(QuadAddress { anchor, coordinates, words, len, first_vgpr });
            self.vgprs = self.vgprs.max(first_vgpr + len);
            self.at_anchors.entry(anchor).or_default().push(index);
        }
        self.samples.insert(sample, index);
    }

    /// Makes `roots` be computed before `anchor`, if that can be done for all of them.
    fn move_to(&mut self, anchor: Value, roots: &[Value], function: &mut Function, order: &LinearOrder) -> bool {
        let goal = order.position(anchor);
        let mut moving: SmallVec<[Value; 16]> = SmallVec::new();
        let mut pending: SmallVec<[Value; 16]> = roots.into();
        while let Some(value) = pending.pop() {
            let is_there = function.op(value).is_floating()
                || self.moved.get(&value).map_or(order.position(value) < goal, |&position| position <= goal);
            if is_there || moving.contains(&value) {
                continue;
            }
            if moving.len() == MAX_MOVED || !may_move(function, value) {
                return false;
            }
            moving.push(value);
            pending.extend_from_slice(function.operands(value));
        }
        sort_by_key(&mut moving, |&value| order.position(value));
        let mut lanes = None;
        for value in moving {
            if function.hidden_operand(value).is_some() {
                let state = *lanes.get_or_insert_with(|| {
                    let state = function.create(Op::State, Type::VOID, &[], None);
                    function.insert_before(state, anchor);
                    state
                });
                function.set_operand(value, function.operands(value).len(), state);
            }
            function.move_before(value, value, anchor);
            self.moved.insert(value, goal);
        }
        true
    }
}

/// Whether it is a move within the quad, or the difference of a derivative, which DPP joins with one.
fn reads_neighbour(function: &Function, op: Op, value: Value) -> bool {
    matches!(op, Op::QuadShuffle(_)) || op == Op::Alu(Alu::FAdd) && has_shuffled_operand(function, value)
}

/// Whether an instruction is harmless in lanes that did not ask for it.
fn may_move(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Alu(_) => !function.ty(value).is_handle(),
        Op::Builtin(_) | Op::QuadShuffle(_) => true,
        Op::Hardware(op) => matches!(op, Hardware::Argument(_) | Hardware::Interpolate(_) | Hardware::AttributeAt(..)),
        op @ Op::Load(_) => {
            function.first_type(value) == Type::CONSTANT_MEMORY
                && function.constant(function.operand(value, 1)).is_some()
                && !op.has_side_effects()
        }
        _ => false,
    }
}

/// The words of a sample's address that the level of detail is derived from.
fn coordinate_words(texture: Texture, len: u8) -> Range<u8> {
    let has = |flag| u8::from(texture.flags.contains(flag));
    let before = has(TextureFlags::OFFSET)
        + u8::from(texture.mode == TextureMode::Bias)
        + has(TextureFlags::BIAS)
        + has(TextureFlags::REFERENCE);
    // A cube's layer shares a word with its face.
    let has_layer = texture.dim != Dim::Cube && texture.mode != TextureMode::QueryLod;
    before..len - has(TextureFlags::MIN_LOD) - has(TextureFlags::ARRAYED) * u8::from(has_layer)
}
