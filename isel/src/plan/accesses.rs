//! Merges neighbouring loads and stores, and decides which constants may go into an instruction's offset field.
//!
//! An address is a *root* value plus a constant. Accesses that share a base and a root, with no control flow and no
//! conflicting access between them, form a *cluster*, which is cut into the widest *groups* that the target has.
//! The hardware does not wrap when it adds the offset field, so the register must hold an offset that is not negative:
//! the root if that is known, or else the root plus the *anchor*, the constant of an access that is really made.

use super::Facts;
use crate::{Pipeline, interface::Interface};
use gcnc_ir::{AccessFlags, Alu, Module, Op, ResourceKind, Type, Value};
use gcnc_machine::target::{Capabilities, Errata};
use gcnc_opt::reset;
use std::ops::Range;

/// The largest constant that an access by address keeps beside the address. It is a mask.
pub const MAX_GLOBAL_OFFSET: u32 = 0xFF;

/// How many instructions early a scalar load, and a vector load, may be issued to join another.
const SCALAR_WINDOW: usize = 192;
const VECTOR_WINDOW: usize = 96;

/// How many stores in a row are considered together.
const MAX_STORES: usize = 64;

/// The memory that an access reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Buffer(Value),
    Global(Value),
    Shared,
    PushConstants,
    SamplePositions,
    Tables,
    Scratch,
}

/// What accesses must share to be merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    segment: u32,
    space: Space,
    root: Value,
    shift: u8,
    /// For a load, the last change of its memory; for a store, the first of its run; otherwise the access itself.
    state: Value,
    is_load: bool,
    is_scalar: bool,
    flags: u8,
}

/// One access.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub value: Value,
    /// What is added to the root.
    pub offset: i64,
    pub bytes: u32,
    key: Key,
    position: usize,
    /// Whether the root alone is a valid offset.
    is_rooted: bool,
}

/// The instruction that a group needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// This many consecutive bytes.
    Run(u32),
    /// Two LDS elements of `bytes` each, the second `gap` bytes after the first.
    Pair { bytes: u32, gap: u32 },
}

/// The accesses that one instruction makes.
#[derive(Clone, Debug)]
pub struct Group {
    pub space: Space,
    /// [`Value::NONE`] if the address is constant.
    pub root: Value,
    /// How far the root is shifted left to count bytes.
    pub shift: u32,
    pub anchor: i64,
    pub offset: i64,
    pub form: Form,
    pub flags: AccessFlags,
    pub is_scalar: bool,
    members: Range<usize>,
}

/// The groups of a function.
#[derive(Debug, Default)]
pub struct Accesses {
    members: Vec<Member>,
    groups: Vec<Group>,
    /// For the access at which a group is emitted, one more than the group's number.
    leaders: Vec<u32>,
}

impl Accesses {
    /// The group that is emitted at `value`: its first load, or its last store.
    pub fn led_by(&self, value: Value) -> Option<&Group> {
        self.groups.get((self.leaders[value.index()] as usize).checked_sub(1)?)
    }

    pub fn members(&self, group: &Group) -> &[Member] {
        &self.members[group.members.clone()]
    }

    pub fn run(&mut self, facts: Facts, module: &Module, pipeline: &Pipeline, interface: &Interface) {
        self.members.clear();
        self.groups.clear();
        reset(&mut self.leaders, facts.function.value_count(), 0);
        // Where the latest run of stores to LDS, and to other memory, starts.
        let mut runs = [0; 2];
        for &value in &facts.outline.accesses {
            let mut member = describe(facts, value, pipeline.robust_access);
            if member.key.space == Space::PushConstants && !interface.inline_push_constants.is_empty() {
                continue;
            }
            if matches!(facts.function.op(value), Op::Store(access) if !access.flags.contains(AccessFlags::VOLATILE)) {
                let run = &mut runs[usize::from(member.key.space == Space::Shared)];
                match self.run_joined_by(facts, &member, *run) {
                    Some(first) => member.key.state = first,
                    None => *run = self.members.len(),
                }
            }
            self.members.push(member);
        }
        self.members.sort_unstable_by_key(|member| (member.key, member.position));
        let mut start = 0;
        while let Some(&first) = self.members.get(start) {
            let window = match first.key {
                Key { is_load: false, .. } => usize::MAX,
                Key { is_scalar: true, .. } => SCALAR_WINDOW,
                _ => VECTOR_WINDOW,
            };
            let joins = |member: &&Member| member.key == first.key && member.position - first.position <= window;
            let end = start + self.members[start..].iter().take_while(joins).count();
            self.members[start..end].sort_unstable_by_key(|member| (member.offset, member.position));
            self.cut_cluster(facts, module, start..end);
            start = end;
        }
    }

    /// A store may be put off until the next if nothing looks at the memory between them, and they do not overlap.
    fn run_joined_by(&self, facts: Facts, store: &Member, start: usize) -> Option<Value> {
        let (first, previous) = (self.members.get(start)?, facts.function.hidden_operand(store.value)?);
        let run = self
            .members
            .get(start..)
            .filter(|run| run.len() < MAX_STORES)?
            .iter()
            .filter(|member| member.key == first.key);
        let is_apart = |other: &Member| {
            other.offset + i64::from(other.bytes) <= store.offset
                || store.offset + i64::from(store.bytes) <= other.offset
        };
        let follows = run.clone().next_back()?.value == previous && facts.function.only_user(previous).is_some();
        (follows && first.key == Key { state: first.value, ..store.key } && run.clone().all(is_apart))
            .then_some(first.value)
    }

    fn cut_cluster(&mut self, facts: Facts, module: &Module, cluster: Range<usize>) {
        let Member { key, offset: least, .. } = self.members[cluster.start];
        let is_rooted = self.members[cluster.clone()].iter().any(|member| member.is_rooted);

        let mut start = cluster.start;
        while start < cluster.end {
            let rest = &self.members[start..cluster.end];
            let (form, count) = match key.space {
                _ if rest[0].bytes < 4 || rest.len() == 1 && key.space != Space::Shared => {
                    (Form::Run(rest[0].bytes), 1)
                }
                Space::Scratch => (Form::Run(4), 1),
                Space::Shared => shared_group(facts, rest),
                _ if key.is_scalar => scalar_group(rest, may_read_more(facts, module, key)),
                _ => vector_group(facts, rest, key.is_load && may_read_more(facts, module, key)),
            };
            let members = rest[..count].iter().map(|member| (member.position, member.value));
            let (_, leader) = if key.is_load { members.min() } else { members.max() }.unwrap_or_default();
            self.groups.push(Group {
                space: key.space,
                root: key.root,
                shift: key.shift.into(),
                anchor: if is_rooted && least >= 0 { 0 } else { least },
                offset: rest[0].offset,
                form,
                flags: AccessFlags::from_bits_retain(key.flags),
                is_scalar: key.is_scalar,
                members: start..start + count,
            });
            self.leaders[leader.index()] = self.groups.len() as u32;
            start += count;
        }
    }
}

fn describe(facts: Facts, value: Value, is_robust: bool) -> Member {
    let function = facts.function;
    let (op, operands) = (function.op(value), function.operands(value));
    let (space, mut root, mut offset, flags) = match (op, function.op(operands[0])) {
        (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access), base) => {
            let space = match base {
                Op::Shared => Space::Shared,
                Op::PushConstants => Space::PushConstants,
                _ if function.ty(operands[0]) == Type::I64 => Space::Global(operands[0]),
                _ => Space::Buffer(operands[0]),
            };
            (space, operands[1], i64::from(access.offset), access.flags)
        }
        (Op::LoadElement(element), Op::Table { start, .. }) => {
            (Space::Tables, operands[1], 4 * i64::from(start + element.first), AccessFlags::READ_ONLY)
        }
        (Op::LoadElement(element) | Op::StoreElement(element), _) => {
            let arrays = &facts.outline.needs.arrays;
            let first = arrays[arrays.partition_point(|&(array, _)| array < operands[0])].1;
            (Space::Scratch, operands[1], 4 * i64::from(first + element.first), AccessFlags::empty())
        }
        (op, _) => {
            let offset = if op == Op::SamplePosition(gcnc_ir::Axis::X) { 0 } else { 4 };
            (Space::SamplePositions, operands[0], offset, AccessFlags::READ_ONLY)
        }
    };
    let mut is_rooted = true;
    let counts_bytes = matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    if let Some(bits) = function
        .constant(root)
        .or((function.op(root) == Op::Undef).then_some(0))
        .filter(|&bits| counts_bytes || bits == 0)
    {
        (root, offset) = (Value::NONE, offset + bits as i64);
    } else if let Some([rest, constant]) = function.matches(root, Alu::IAdd).filter(|_| counts_bytes)
        && let Some(constant) = function.constant(constant).map(|bits| bits as i32)
    {
        let wraps = space == Space::Shared && !facts.target.has(Errata::DS_NEGATIVE_BASE);
        let cannot_wrap = wraps || constant >= 0 && facts.range(rest).is_not_negative();
        // An anchor that is out of range would take the accesses within the range along.
        if cannot_wrap || !is_robust || space == Space::Shared {
            (root, offset, is_rooted) = (rest, offset + i64::from(constant), cannot_wrap);
        }
    }
    let mut shift = match space {
        Space::Tables | Space::Scratch => 2,
        Space::SamplePositions => 3,
        _ => 0,
    };
    if let Some([index, count]) = function.matches(root, Alu::Shl).filter(|_| !counts_bytes)
        && let Some(count @ ..16) = function.constant(count)
    {
        (root, shift) = (index, shift + count as u8);
    }
    let is_load = matches!(op, Op::Load(_) | Op::LoadElement(_) | Op::SamplePosition(_));
    let state =
        if is_load && !op.has_side_effects() { function.hidden_operand(value).unwrap_or_default() } else { value };
    let is_scalar = is_load && facts.is_scalar(value);
    let key = Key {
        segment: facts.outline.segment(value),
        space,
        root,
        shift,
        state,
        is_load,
        is_scalar,
        flags: flags.bits(),
    };
    let bytes = function.ty(if is_load { value } else { operands[2] }).bits() / 8;
    Member { value, offset, bytes, key, position: facts.outline.position(value), is_rooted }
}

/// Whether a load may take in bytes that nobody asked for.
fn may_read_more(facts: Facts, module: &Module, key: Key) -> bool {
    match key.space {
        Space::Buffer(handle) => {
            let is_uniform =
                |resource: gcnc_ir::ResourceId| module.resources[resource].kind == ResourceKind::UniformBuffer;
            !key.is_scalar
                || !facts.outline.needs.writes_device
                || matches!(facts.function.op(handle), Op::Resource(resource) if is_uniform(resource))
        }
        space => !matches!(space, Space::Global(_)),
    }
}

/// How many of the members lie within `bytes` from the first, and a bit for each dword that they cover.
fn within(members: &[Member], bytes: u32) -> (usize, u32) {
    let (mut count, mut covered) = (0, 0);
    for member in members {
        let start = member.offset - members[0].offset;
        if member.bytes < 4 || start % 4 != 0 || start + i64::from(member.bytes) > bytes.into() {
            break;
        }
        count += 1;
        covered |= ((1 << (member.bytes / 4)) - 1) << (start / 4);
    }
    (count, covered)
}

/// The widest of `sizes` for which `accepts` holds, given the size and the dwords that are covered.
fn widest(members: &[Member], sizes: &[u32], accepts: impl Fn(u32, u32) -> bool) -> (Form, usize) {
    let fitting = sizes.iter().map(|&dwords| (dwords, within(members, 4 * dwords)));
    let mut accepted = fitting.filter(|&(dwords, (count, covered))| count > 0 && accepts(dwords, covered));
    accepted.next().map_or((Form::Run(members[0].bytes), 1), |(dwords, (count, _))| (Form::Run(4 * dwords), count))
}

fn scalar_group(members: &[Member], may_read_more: bool) -> (Form, usize) {
    widest(members, &[16, 8, 4, 2, 1], |dwords, covered| {
        let needs_all = covered >> (dwords / 2) != 0;
        covered.count_ones() == dwords
            || may_read_more && needs_all && covered.count_ones() * 8 >= dwords * 3 - 8 * u32::from(dwords == 8)
    })
}

fn vector_group(facts: Facts, members: &[Member], may_read_more: bool) -> (Form, usize) {
    let has_three = facts.target.has(Capabilities::DWORDX3);
    widest(members, &[4, 3, 2, 1], |dwords, covered| {
        let needs_all = covered >> (dwords - 1) != 0 || dwords == 4 && !has_three && covered >> 2 != 0;
        (dwords != 3 || has_three) && (covered.count_ones() == dwords || may_read_more && needs_all)
    })
}

fn shared_group(facts: Facts, members: &[Member]) -> (Form, usize) {
    let first = members[0];
    let root_zeros = first.key.root.some().map_or(32, |root| facts.range(root).zeros);
    let alignment = 1u32 << root_zeros.min(first.offset.trailing_zeros()).min(4);
    let has_wide = facts.target.has(Capabilities::DS_B96_B128) && alignment == 16;
    // An aligned run is not broken up for the sake of the dwords before it.
    let starts_run = |&index: &usize| members[index].offset % 16 == 0 && within(&members[index..], 16).1 == 0b1111;
    let before_run = (1..members.len().min(4)).filter(|_| root_zeros >= 3).find(starts_run);
    let members = &members[..before_run.unwrap_or(members.len())];
    let (form, count) = widest(members, &[4, 3, 2, 1], |dwords, covered| {
        covered.count_ones() == dwords && (dwords < 3 || has_wide || dwords == 4 && alignment >= 8)
    });
    match form {
        Form::Run(16) if !has_wide => (Form::Pair { bytes: 8, gap: 8 }, count),
        // A 64-bit access is aligned by the rules of the language.
        Form::Run(8) if alignment < 8 && first.bytes < 8 => (Form::Pair { bytes: 4, gap: 4 }, count),
        Form::Run(bytes @ (4 | 8)) if count < members.len() => {
            let gap = members[count].offset - first.offset;
            let (more, covered) = within(&members[count..], bytes);
            let unit = i64::from(if gap % i64::from(64 * bytes) == 0 && gap > i64::from(255 * bytes) {
                64 * bytes
            } else {
                bytes
            });
            let is_pair = covered.count_ones() * 4 == bytes && gap > 0 && gap % unit == 0 && gap / unit <= 255;
            if is_pair { (Form::Pair { bytes, gap: gap as u32 }, count + more) } else { (form, count) }
        }
        _ => (form, count),
    }
}
