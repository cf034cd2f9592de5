//! A function: instructions in a flat array, linked into their order.

use crate::{Alu, Domain, LocationId, Op, OpKinds, Region, Type, Value};
use gcnc_entity::EntityMap;
use std::collections::BTreeMap;

/// The markers of a region, and its ways out.
///
/// The results of an `if` have two operands, one for each side. Those of a block or a loop have one for each break,
/// and a block's a last one if it falls through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegionData {
    /// Its `If`, `Block` or `Loop`.
    pub begin: Value,
    /// Its `Else`, if it has one.
    pub otherwise: Option<Value>,
    /// Its `End`.
    pub end: Value,
    /// How many breaks leave it.
    pub breaks: u32,
    /// Whether control reaches the end of its body. A loop's does, and so does an `else` side. An `if` whose first
    /// side does not has neither an `else` nor results.
    pub falls_through: bool,
    /// What the source asks for, if it is a loop.
    pub unrolling: Unrolling,
}

/// Whether a counted loop should be unrolled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unrolling {
    /// If it is short.
    #[default]
    IfShort,
    /// Even if it is long.
    Wanted,
    /// No.
    Unwanted,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub op: Op,
    pub ty: Type,
    pub first_operand: u32,
    pub operand_count: u32,
    pub first_use: u32,
    pub previous: Value,
    pub next: Value,
    pub location: LocationId,
    pub has_hidden: bool,
    pub precise: bool,
}

/// Ends a use list. It is past the end of every table.
pub(crate) const NO_USE: u32 = u32::MAX;

/// One link of a use list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UseLink {
    pub user: Value,
    pub previous: u32,
    pub next: u32,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// The types of its parameters.
    pub parameters: Vec<Type>,
    /// The type of its result.
    pub result: Type,
    pub(crate) insts: EntityMap<Value, InstData>,
    /// Each instruction's operands, then its hidden one.
    pub(crate) operands: Vec<Value>,
    /// The use lists; parallel to `operands`.
    pub(crate) links: Vec<UseLink>,
    regions: EntityMap<Region, RegionData>,
    /// The kinds of all operations that it has ever had.
    kinds: OpKinds,
    /// Few values have names.
    names: BTreeMap<Value, String>,
}

impl Default for Function {
    fn default() -> Self {
        let mut function = Self {
            name: String::new(),
            parameters: Vec::new(),
            result: Type::VOID,
            insts: EntityMap::default(),
            operands: Vec::new(),
            links: Vec::new(),
            regions: EntityMap::default(),
            kinds: OpKinds::empty(),
            names: BTreeMap::new(),
        };
        function.clear();
        function
    }
}

impl Function {
    /// Empties it, and keeps its buffers.
    pub fn clear(&mut self) {
        self.name.clear();
        self.parameters.clear();
        self.result = Type::VOID;
        self.insts.clear();
        self.operands.clear();
        self.links.clear();
        self.regions.clear();
        self.kinds = OpKinds::empty();
        self.names.clear();
        self.create(Op::Nop, Type::VOID, &[], None);
    }

    /// The length that a side table of values needs.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The length that a side table of regions needs.
    #[inline]
    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// What a value does.
    #[inline(always)]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    /// What every value does, whether it stands in the list or not.
    pub fn all_ops(&self) -> impl Iterator<Item = Op> {
        self.insts.values().iter().map(|inst| inst.op)
    }

    /// Whether some value is of one of `kinds`. If none ever was, that is known without a search.
    #[inline]
    pub fn has(&self, kinds: OpKinds) -> bool {
        self.kinds.intersects(kinds) && self.all_ops().any(|op| op.kinds().intersects(kinds))
    }

    /// Whether a value is [`Op::Undef`].
    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Undef)
    }

    /// Whether a value is [`Op::Phi`].
    #[inline]
    pub fn is_phi(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Phi)
    }

    /// Changes what a value does, and keeps its operands.
    pub fn set_op(&mut self, value: Value, op: Op) {
        self.kinds |= op.kinds();
        self.insts[value].op = op;
    }

    /// A value's type.
    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// A value's ordinary operands.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        &self.operands[inst.first_operand as usize..][..inst.operand_count as usize]
    }

    /// A value's operands, then its hidden one.
    #[inline]
    pub fn all_operands(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        &self.operands[inst.first_operand as usize..][..inst.operand_count as usize + usize::from(inst.has_hidden)]
    }

    /// One of a value's ordinary operands.
    #[inline(always)]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        debug_assert!(index < self.operands(value).len());
        self.operands[self.insts[value].first_operand as usize + index]
    }

    /// The last change of the memory, or of the active lanes, that a value depends on.
    #[inline]
    pub fn hidden_operand(&self, value: Value) -> Option<Value> {
        let inst = &self.insts[value];
        inst.has_hidden.then(|| self.operands[(inst.first_operand + inst.operand_count) as usize])
    }

    /// The domain that a value's hidden operand tracks.
    pub fn domain(&self, value: Value) -> Option<Domain> {
        let reads_table = self.operands(value).first().is_some_and(|&first| matches!(self.op(first), Op::Table { .. }));
        self.op(value).depends_on(self.first_type(value)).filter(|_| !reads_table)
    }

    /// The type of a value's first operand; void if it has none.
    #[inline]
    pub fn first_type(&self, value: Value) -> Type {
        self.operands(value).first().map_or(Type::VOID, |&first| self.ty(first))
    }

    /// A constant's bits.
    #[inline(always)]
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    /// A value's operands, if it is `alu`, which takes `N`.
    #[inline]
    pub fn matches<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        let inst = &self.insts[value];
        if !matches!(inst.op, Op::Alu(found) if found == alu) {
            return None;
        }
        self.operands[inst.first_operand as usize..].first_chunk().copied()
    }

    /// Whether a value must be computed exactly as written.
    #[inline]
    pub fn is_precise(&self, value: Value) -> bool {
        self.insts[value].precise
    }

    /// Demands that a value be computed exactly as written.
    #[inline]
    pub fn make_precise(&mut self, value: Value) {
        self.insts[value].precise = true;
    }

    /// Where in the source a value comes from.
    #[inline]
    pub fn location(&self, value: Value) -> LocationId {
        self.insts[value].location
    }

    /// Says where in the source a value comes from.
    #[inline]
    pub fn set_location(&mut self, value: Value, location: LocationId) {
        self.insts[value].location = location;
    }

    /// A value's name.
    #[inline]
    pub fn value_name(&self, value: Value) -> Option<&str> {
        self.names.get(&value).map(String::as_str)
    }

    /// Names a value. Names need not be unique.
    pub fn set_value_name(&mut self, value: Value, name: &str) {
        self.names.insert(value, name.to_owned());
    }

    /// A region's markers.
    #[inline]
    pub fn region(&self, region: Region) -> &RegionData {
        &self.regions[region]
    }

    /// A region's markers, to change.
    #[inline]
    pub fn region_mut(&mut self, region: Region) -> &mut RegionData {
        &mut self.regions[region]
    }

    /// Adds a region that has no markers yet.
    pub fn add_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// The instruction after `value`. The first follows [`Value::NONE`], which follows the last.
    #[inline]
    pub fn next(&self, value: Value) -> Value {
        self.insts[value].next
    }

    /// The instruction before `value`.
    #[inline]
    pub fn previous(&self, value: Value) -> Value {
        self.insts[value].previous
    }

    /// The instructions, in order.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.instructions_after(Value::NONE)
    }

    /// The instructions that follow `value`.
    #[inline]
    pub fn instructions_after(&self, mut value: Value) -> impl Iterator<Item = Value> + '_ {
        std::iter::from_fn(move || {
            value = self.next(value);
            value.some()
        })
    }

    /// The phis that follow a `Loop` or an `End`.
    #[inline]
    pub fn phis(&self, marker: Value) -> impl Iterator<Item = Value> + '_ {
        self.instructions_after(marker).take_while(|&value| self.is_phi(value))
    }

    /// Makes an instruction that stands in no list yet. Nothing is checked or folded.
    #[inline(always)]
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
        self.kinds |= op.kinds();
        let value = self.insts.push(InstData {
            op,
            ty,
            first_operand: self.operands.len() as u32,
            operand_count: operands.len() as u32,
            first_use: NO_USE,
            previous: Value::NONE,
            next: Value::NONE,
            location: LocationId::default(),
            has_hidden: hidden.is_some(),
            precise: false,
        });
        for &operand in operands {
            self.push_use(value, operand);
        }
        if let Some(hidden) = hidden {
            self.push_use(value, hidden);
        }
        value
    }

    /// Puts an instruction that stands in no list before `position`; at the end, for [`Value::NONE`].
    #[inline(always)]
    pub fn insert_before(&mut self, value: Value, position: Value) {
        self.join(self.previous(position), value);
        self.join(value, position);
    }

    /// Moves the instructions from `first` to `last` before `position`, which is not among them.
    pub fn move_before(&mut self, first: Value, last: Value, position: Value) {
        self.join(self.previous(first), self.next(last));
        self.join(self.previous(position), first);
        self.join(last, position);
    }

    /// Takes an instruction out of the list, and out of its operands' use lists. Its own users must go too.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        self.join(self.previous(value), self.next(value));
        self.drop_operands(value);
        self.insts[value].op = Op::Nop;
    }

    #[inline(always)]
    fn join(&mut self, first: Value, second: Value) {
        self.insts[first].next = second;
        self.insts[second].previous = first;
    }
}
