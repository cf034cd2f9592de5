//! Finds what a shader takes from the hardware and the driver, in one scan.

use gcnc_entity::{EntityMap, sort_by_key};
use gcnc_ir::{
    Access, Alu, Axis, Builtin, Function, Hardware, IoSlot, Module, Op, ResourceId, Shading, SlotRole, Type, Value,
};
use smallvec::SmallVec;

/// How a resource is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceUse {
    #[default]
    Unused,
    Read,
    Written,
}

/// An input that the shader reads.
#[derive(Clone, Copy, Debug)]
pub struct InputUse {
    pub slot: IoSlot,
    pub shading: Shading,
    /// A bit for each component that is read.
    pub components: u8,
    /// Whether any is read as an integer.
    pub is_integer: bool,
}

/// All that a shader takes from outside.
#[derive(Debug, Default)]
pub struct Usage {
    pub resources: EntityMap<ResourceId, ResourceUse>,
    /// The resources whose handles pass through a select, a phi or another lane.
    pub chosen: Vec<ResourceId>,
    builtins: SmallVec<[Builtin; 16]>,
    /// The numbers of the arguments that a composed program reads.
    pub named_arguments: SmallVec<[u8; 16]>,
    /// By slot, and then by shading.
    pub inputs: SmallVec<[InputUse; 16]>,
    /// The dwords of the push constants that are read at constant offsets, in order.
    pub push_dwords: SmallVec<[u32; 32]>,
    pub indexes_push_constants: bool,
    /// The size of the private arrays, which live in scratch.
    pub array_bytes: u64,
    pub has_shared: bool,
    pub has_sample_positions: bool,
    /// Whether x or y of a fragment's position is used other than as a whole number.
    pub reads_fractions: bool,
    pub has_discards: bool,
    pub writes_device: bool,
}

/// Where a load from the push constants reads.
pub enum PushOffset {
    /// At this many bytes. It lies within one dword, or is aligned to one.
    Constant(u32),
    /// Past their end. Such a load is never meant to run, but a constant offset lets it leave the branch that guards it.
    PastEnd,
    Computed,
}

impl PushOffset {
    pub fn of(function: &Function, load: Value, access: Access, size: u32) -> Self {
        let Some(operand) = function.constant(function.operand(load, 1)) else { return Self::Computed };
        let (offset, bytes) = (access.offset.wrapping_add(operand as u32), function.ty(load).bits() / 8);
        if u64::from(offset) + u64::from(bytes) > u64::from(size).next_multiple_of(4) {
            Self::PastEnd
        } else if bytes < 4 || offset.is_multiple_of(4) {
            Self::Constant(offset)
        } else {
            Self::Computed
        }
    }
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let function = module.entry();
        let mut usage = Self::default();
        usage.resources.reset(module.resources.len(), ResourceUse::Unused);
        // The order does not matter, so the array is scanned and the list is not followed.
        for (index, op) in function.all_ops().enumerate().filter(|(_, op)| !matches!(op, Op::Alu(_) | Op::Nop)) {
            usage.note(module, op, Value::new(index));
        }
        sort_by_key(&mut usage.inputs, |input| (input.slot, input.shading));
        usage.chosen.sort_unstable();
        usage.push_dwords.sort_unstable();
        usage.push_dwords.dedup();
        usage
    }

    pub fn has(&self, builtin: Builtin) -> bool {
        self.builtins.contains(&builtin)
    }

    pub fn builtins(&self) -> impl Iterator<Item = Builtin> + Clone {
        self.builtins.iter().copied()
    }

    /// The place of an input in [`Self::inputs`].
    pub fn input_number(&self, slot: IoSlot, shading: Shading) -> Option<usize> {
        self.inputs.iter().position(|input| (input.slot, input.shading) == (slot, shading))
    }

    fn note(&mut self, module: &Module, op: Op, value: Value) {
        let function = module.entry();
        match op {
            Op::Builtin(builtin) => {
                let truncates = |user| {
                    matches!(function.op(user), Op::Alu(Alu::FToU | Alu::FToS)) && function.ty(user) == Type::I32
                };
                self.reads_fractions |=
                    matches!(builtin, Builtin::FragCoord(Axis::X | Axis::Y)) && !function.users(value).all(truncates);
                if !self.has(builtin) {
                    self.builtins.push(builtin);
                }
            }
            Op::Hardware(Hardware::NamedArgument(number)) if !self.named_arguments.contains(&number) => {
                self.named_arguments.push(number)
            }
            Op::Resource(resource) => {
                // A handle that is passed on may be written through.
                let is_written = function.uses(value).any(|found| {
                    function.role(found.user, found.index) == SlotRole::Assigned || function.ty(found.user).is_handle()
                });
                if is_written && function.users(value).any(|user| function.ty(user).is_handle()) {
                    self.chosen.push(resource);
                }
                let own = if is_written { ResourceUse::Written } else { ResourceUse::Read };
                self.resources[resource] = own.max(self.resources[resource]);
            }
            Op::Load(access) if function.first_type(value) == Type::CONSTANT_MEMORY => {
                match PushOffset::of(function, value, access, module.push_constant_bytes) {
                    PushOffset::Constant(offset) => {
                        self.push_dwords.extend((offset / 4..).take(function.ty(value).bits().div_ceil(32) as usize))
                    }
                    PushOffset::Computed => self.indexes_push_constants = true,
                    PushOffset::PastEnd => {}
                }
            }
            Op::Store(_) | Op::Atomic(..) => self.writes_device |= function.first_type(value) != Type::SHARED,
            Op::Texture(texture) | Op::Image(texture) => self.writes_device |= texture.writes(),
            Op::Shared => self.has_shared |= function.is_used(value),
            Op::Array(words) if function.is_used(value) => self.array_bytes += 4 * u64::from(words),
            Op::SamplePosition(_) => self.has_sample_positions = true,
            Op::Discard | Op::Demote => self.has_discards = true,
            _ => {
                let Some((channel, shading)) = op.input() else { return };
                let number = self.input_number(channel.slot, shading).unwrap_or_else(|| {
                    self.inputs.push(InputUse { slot: channel.slot, shading, components: 0, is_integer: false });
                    self.inputs.len() - 1
                });
                self.inputs[number].components |= 1 << channel.component;
                self.inputs[number].is_integer |= function.ty(value) == Type::I32;
            }
        }
    }
}
