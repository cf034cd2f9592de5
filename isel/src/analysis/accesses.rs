//! Merges neighbouring loads and stores, and decides which constants may go into an instruction's offset field.
//!
//! An address is a *root* value plus a constant. Accesses that share a base and a root, with no control flow and no
//! conflicting access between them, form a *cluster*, which is cut into the widest *groups* that the target has.
//! Not every kind of access wraps when it adds the offset field, so the register holds an offset that is not negative:
//! the root if that is known, or else the root plus the *anchor*, the constant of an access that is really made. A
//! buffer's VGPR does wrap with the field, so it needs no anchor while the constants fit there.
//! An access by address has no range to stay within, so there the root and the anchor wrap just as the source's sum does,
//! and the constant counts from their sum.

use super::facts::Facts;
use super::widths::{self, AccessForm, Span};
use gcnc_entity::EntityMap;
use gcnc_ir::{AccessFlags, Alu, Hardware, Op, Type, Value};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;
use std::ops::Range;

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
    /// A table of the driver's.
    Constant(Value),
    /// The constant data behind the code.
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
    /// For an access by address, the anchor.
    bias: u32,
    /// Accesses that differ in this have their own anchors. It is [`Member::side`], or less exact where the field wraps.
    anchor_side: i32,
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
    /// Under robust access, accesses that differ in this may lie on the two sides of offset 0.
    side: i32,
}

/// The accesses that one instruction makes.
#[derive(Clone, Debug)]
pub struct Group {
    pub space: Space,
    /// None if the address is constant.
    pub root: Option<Value>,
    /// How far the root is shifted left to count bytes.
    pub shift: u32,
    pub anchor: i64,
    pub offset: i64,
    pub form: AccessForm,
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
    leaders: EntityMap<Value, u32>,
}

impl Accesses {
    /// The group that is emitted at `value`: its first load, or its last store.
    pub fn led_by(&self, value: Value) -> Option<&Group> {
        self.groups.get((self.leaders[value] as usize).checked_sub(1)?)
    }

    pub fn members(&self, group: &Group) -> &[Member] {
        &self.members[group.members.clone()]
    }

    pub fn run(&mut self, facts: Facts, is_robust: bool) {
        self.members.clear();
        self.groups.clear();
        self.leaders.reset(facts.function.value_count(), 0);
        // Where the latest run of stores to LDS, and to other memory, starts.
        let mut runs = [0; 2];
        for mut member in facts.order.accesses.iter().filter_map(|&value| describe(facts, value, is_robust)) {
            if matches!(facts.function.op(member.value), Op::Store(access) if !access.flags.contains(AccessFlags::VOLATILE))
            {
                let run = &mut runs[usize::from(member.key.space == Space::Shared)];
                match self.run_joined_by(facts, &member, *run) {
                    Some(first) => member.key.state = first,
                    None => *run = self.members.len(),
                }
            }
            self.members.push(member);
        }
        debug_assert_eq!(self.members.len(), facts.order.accesses.len());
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
            self.cut_cluster(facts, start..end);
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

    fn cut_cluster(&mut self, facts: Facts, cluster: Range<usize>) {
        let Member { key, offset: least, .. } = self.members[cluster.start];
        let wraps = wraps_with_field(facts, key.space, key.root)
            && self.members[cluster.end - 1].offset <= facts.target.limits.max_buffer_offset.into();
        let is_rooted = wraps || self.members[cluster.clone()].iter().any(|member| member.is_rooted);
        let spans =
            self.members[cluster.clone()].iter().map(|member| Span { offset: member.offset, bytes: member.bytes });
        let spans: SmallVec<[Span; 32]> = spans.collect();
        let anchor = match key.space {
            Space::Global(_) => key.bias.into(),
            _ if is_rooted && least >= 0 => 0,
            _ => least,
        };
        let (root, shift) = unshifted_root(facts, key).filter(|_| anchor != 0).unwrap_or((key.root, key.shift.into()));
        let (mut start, mut end) = (cluster.start, cluster.start);
        while start < cluster.end {
            if start == end {
                let rest = &self.members[start..cluster.end];
                end += rest.iter().take_while(|member| member.side == rest[0].side).count();
            }
            let (rest, spans) = (&self.members[start..end], &spans[start - cluster.start..end - cluster.start]);
            let (form, count) = match key.space {
                _ if rest[0].bytes < 4 || rest.len() == 1 && key.space != Space::Shared => {
                    (AccessForm::Run(rest[0].bytes), 1)
                }
                Space::Scratch if facts.target.has(Capabilities::ARCHITECTED_SCRATCH) => {
                    widths::vector(spans, false, facts.target)
                }
                // A lane's dwords are not neighbours in a buffer that interleaves the lanes.
                Space::Scratch => (AccessForm::Run(4), 1),
                Space::Shared => widths::shared(
                    spans,
                    key.root.some().map_or(u32::BITS, |root| facts.range(root).zeros),
                    facts.target,
                ),
                _ if key.is_scalar => widths::scalar(spans, may_read_more(facts, key)),
                _ => widths::vector(spans, key.is_load && may_read_more(facts, key), facts.target),
            };
            let leads = |a: &Member, b: &Member| (a.position < b.position) == key.is_load;
            let leader =
                rest[..count].iter().fold(&rest[0], |best, other| if leads(other, best) { other } else { best }).value;
            self.groups.push(Group {
                space: key.space,
                root: root.some(),
                shift,
                anchor,
                offset: rest[0].offset,
                form,
                flags: AccessFlags::from_bits_retain(key.flags),
                is_scalar: key.is_scalar,
                members: start..start + count,
            });
            self.leaders[leader] = self.groups.len() as u32;
            start += count;
        }
    }
}

/// Whether the root is a buffer's VGPR, whose sum with the offset field wraps.
fn wraps_with_field(facts: Facts, space: Space, root: Value) -> bool {
    matches!(space, Space::Buffer(_)) && root.some().is_some_and(|root| !facts.is_scalar(root))
}

/// The index and the count of a buffer's root, if that is a shift which one instruction can do as it adds the anchor.
fn unshifted_root(facts: Facts, key: Key) -> Option<(Value, u32)> {
    let [index, count] = facts.function.matches(key.root, Alu::Shl)?;
    // A sum takes the shift along already.
    let saves = matches!(key.space, Space::Buffer(_))
        && facts.target.has(Capabilities::VOP3_LITERAL)
        && !facts.is_scalar(key.root)
        && facts.function.matches::<2>(index, Alu::IAdd).is_none();
    Some((index, facts.function.constant(count).filter(|&count| saves && count < u32::BITS.into())? as u32))
}

/// The memory that an access reaches, the constant bytes that it adds to its offset, and its flags.
fn space_of(facts: Facts, op: Op, base: Value) -> Option<(Space, i64, AccessFlags)> {
    Some(match (op, facts.function.op(base)) {
        (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access), _) => {
            let space = match facts.function.ty(base) {
                Type::SHARED => Space::Shared,
                Type::CONSTANT_MEMORY => Space::Constant(base),
                Type::I64 => Space::Global(base),
                _ => Space::Buffer(base),
            };
            (space, access.offset.into(), access.flags)
        }
        (Op::LoadElement(element), Op::Table { start, .. }) => {
            (Space::Tables, 4 * i64::from(start + element.first), AccessFlags::READ_ONLY)
        }
        (Op::LoadElement(element) | Op::StoreElement(element), _) => (
            Space::Scratch,
            4 * i64::from(facts.order.memory.first_element(base) + element.first),
            AccessFlags::empty(),
        ),
        _ => return None,
    })
}

/// Writes the offset from an address as the unsigned 32-bit sum of a root and an anchor, plus a constant.
fn part_offset(facts: Facts, offset: Value, is_signed: bool) -> (Value, u32, i64) {
    /// Added to a signed number, it gives an unsigned one in the same order.
    const SIGN: u32 = 1 << 31;
    let function = facts.function;
    let number = |bits: u64| if is_signed { i64::from(bits as i32) } else { bits as i64 };
    if function.op(offset).is_floating() {
        return (Value::NONE, 0, number(function.constant(offset).unwrap_or(0)));
    }
    let sum = function.matches(offset, Alu::IAdd).and_then(|[rest, last]| Some((rest, function.constant(last)?)));
    let (root, constant) = sum.unwrap_or((offset, 0));
    let (max, limit) = (i64::from(facts.range(root).max), if is_signed { i32::MAX.into() } else { u32::MAX.into() });
    if max + number(constant).max(0) <= limit {
        (root, 0, number(constant))
    } else if is_signed {
        (root, constant as u32 ^ SIGN, -i64::from(SIGN))
    } else {
        (offset, 0, 0)
    }
}

/// Parts the address of an access into a root and a constant.
fn describe(facts: Facts, value: Value, is_robust: bool) -> Option<Member> {
    let function = facts.function;
    let (op, operands) = (function.op(value), function.operands(value));
    let (mut root, (space, mut offset, mut flags)) = (operands[1], space_of(facts, op, operands[0])?);
    let (mut is_rooted, mut bias, mut side) = (true, 0, 0);
    let counts_bytes = matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    if let Space::Global(_) = space {
        let constant;
        (root, bias, constant) = part_offset(facts, root, flags.contains(AccessFlags::SIGNED));
        (offset, flags) = (offset + constant, flags - AccessFlags::SIGNED);
    } else if let Some(bits) =
        function.constant(root).or((function.is_undefined(root)).then_some(0)).filter(|&bits| counts_bytes || bits == 0)
    {
        (root, offset) = (Value::NONE, offset + bits as i64);
    } else if let Some([rest, constant]) = function.matches(root, Alu::IAdd).filter(|_| counts_bytes)
        && let Some(constant) = function.constant(constant).map(|bits| bits as i32)
    {
        let wraps = space == Space::Shared && !facts.target.has(Errata::DS_NEGATIVE_BASE);
        let cannot_wrap = wraps || constant >= 0 && facts.range(rest).is_not_negative();
        // An anchor that is out of range would take the accesses within the range along. Offset 0 lies at a multiple of
        // the root's alignment, so it parts no two constants that lie between the same two multiples.
        if !cannot_wrap && is_robust && space != Space::Shared {
            side = constant >> facts.range(rest).zeros.min(31);
        }
        (root, offset, is_rooted) = (rest, offset + i64::from(constant), cannot_wrap);
    }
    // An array's index counts dwords.
    let mut shift = if counts_bytes { 0 } else { 2 };
    if let Some([index, count]) = function.matches(root, Alu::Shl).filter(|_| !counts_bytes)
        && let Some(count @ ..16) = function.constant(count)
    {
        (root, shift) = (index, shift + count as u8);
    }
    let is_load = matches!(op, Op::Load(_) | Op::LoadElement(_));
    let state =
        if is_load && !op.has_side_effects() { function.hidden_operand(value).unwrap_or_default() } else { value };
    let is_scalar = is_load && facts.is_scalar(value);
    let key = Key {
        segment: facts.order.segment(value),
        space,
        root,
        shift,
        bias,
        anchor_side: if side < 0 && wraps_with_field(facts, space, root) { -1 } else { side },
        state,
        is_load,
        is_scalar,
        flags: flags.bits(),
    };
    let bytes = function.ty(if is_load { value } else { operands[2] }).bits() / 8;
    Some(Member { value, offset, bytes, key, position: facts.order.position(value), is_rooted, side })
}

/// Whether a load may take in bytes that nobody asked for.
fn may_read_more(facts: Facts, key: Key) -> bool {
    match key.space {
        // The scalar cache would keep the old bytes of a neighbour that the shader stores to.
        Space::Buffer(handle) => {
            let is_constant = matches!(facts.function.op(handle), Op::Hardware(Hardware::Descriptor(array)) if array.is_constant_buffer);
            !key.is_scalar || !facts.order.memory.writes_device() || is_constant
        }
        space => !matches!(space, Space::Global(_)),
    }
}
