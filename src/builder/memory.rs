//! Buffers, push constants, shared memory, and memory at an address.

use super::{Builder, Owner, Result, Scalar, Type, Value, require};
use gcnc_ir::{self as ir, Access, AccessFlags, AtomicOp, Barrier, ResourceKind, expand::Components};

/// The most bytes of push constants, and of shared memory, on any chip.
const MAX_BYTES: usize = 65_536;

/// Where a descriptor is bound.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    set: u32,
    binding: u32,
    element: Option<(Value, u32)>,
}

impl Slot {
    /// The single descriptor at this binding of this set.
    pub fn new(set: u32, binding: u32) -> Self {
        Self { set, binding, element: None }
    }

    /// An element of the binding, which is an array of `count`. All invocations that get to a use must have the same
    /// index, and it must be below `count`.
    #[must_use]
    pub fn element(self, index: Value, count: u32) -> Self {
        Self { element: Some((index, count)), ..self }
    }
}

/// Memory that is addressed in bytes: a buffer, the push constants, an area that a work group shares, or all
/// that lies round an address.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    owner: Owner,
    base: ir::Value,
    /// Where it lies from `base`.
    start: u32,
    /// Its size, if the shader decides that.
    bytes: Option<u32>,
    is_writable: bool,
}

/// How [`Builder::atomic`] changes a number. A float can take `Add`, `Min`, `Max` and `Exchange`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Atomic {
    /// Adds the value.
    Add,
    /// Keeps the lesser of the two.
    Min,
    /// Keeps the greater of the two.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Stores the value.
    Exchange,
    /// Stores the value if the integer equals this one.
    CompareExchange(Value),
}

impl Builder {
    /// A uniform buffer, which nothing writes while the shader runs.
    pub fn uniform_buffer(&mut self, slot: Slot) -> Result<Memory> {
        let base = self.descriptor(slot, ResourceKind::UniformBuffer)?;
        Ok(Memory { owner: self.here(), base, start: 0, bytes: None, is_writable: false })
    }

    /// A storage buffer, which may be written.
    pub fn storage_buffer(&mut self, slot: Slot) -> Result<Memory> {
        let base = self.descriptor(slot, ResourceKind::StorageBuffer)?;
        Ok(Memory { owner: self.here(), base, start: 0, bytes: None, is_writable: true })
    }

    /// The first `bytes` of the push constants.
    pub fn push_constants(&mut self, bytes: u32) -> Result<Memory> {
        self.check_limit(bytes.into(), MAX_BYTES, "bytes of push constants")?;
        self.module.push_constant_bytes = self.module.push_constant_bytes.max(bytes.next_multiple_of(4));
        let base = self.inner.instruction(ir::Op::PushConstants, ir::Type::CONSTANT_MEMORY, &[]);
        Ok(Memory { owner: self.here(), base, start: 0, bytes: Some(bytes), is_writable: false })
    }

    /// A new area that the work group of a compute shader shares. It holds anything until it is written.
    pub fn shared_memory(&mut self, bytes: u32) -> Result<Memory> {
        self.require_stage(ir::Stage::Compute, "shared memory")?;
        let start = self.module.shared_bytes.next_multiple_of(16);
        self.check_limit(u64::from(start) + u64::from(bytes), MAX_BYTES, "bytes of shared memory")?;
        self.module.shared_bytes = start + bytes;
        let base = self.inner.instruction(ir::Op::Shared, ir::Type::SHARED, &[]);
        Ok(Memory { owner: self.here(), base, start, bytes: Some(bytes), is_writable: true })
    }

    /// The memory at a `u64` address. It takes offsets of any integer type, and signed ones may be negative.
    pub fn memory_at(&mut self, address: Value) -> Result<Memory> {
        let base = self.typed_parts(address, Scalar::U64.into(), "an address")?[0];
        Ok(Memory { owner: self.here(), base, start: 0, bytes: None, is_writable: true })
    }

    /// The same for memory that nothing writes while the shader runs, which the scalar unit can read.
    pub fn read_only_memory_at(&mut self, address: Value) -> Result<Memory> {
        Ok(Memory { is_writable: false, ..self.memory_at(address)? })
    }

    /// The size of a memory in bytes, a `u32`.
    pub fn size(&mut self, memory: Memory) -> Result<Value> {
        self.check_owner(memory.owner, "a memory")?;
        require!(self, self.inner.ty(memory.base) != ir::Type::I64, "the memory at an address has no size");
        let size = match memory.bytes {
            Some(bytes) => self.inner.i32(bytes),
            None => self.inner.instruction(ir::Op::BufferSize, ir::Type::I32, &[memory.base]),
        };
        self.value(Type::U32, &[size])
    }

    /// Reads the components of a `ty`, which lie from the byte `offset` on without gaps. The offset must be a multiple
    /// of a component's size.
    pub fn load(&mut self, memory: Memory, offset: Value, ty: Type) -> Result<Value> {
        let (offset, accesses) = self.accesses(memory, offset, ty)?;
        let load = |access| self.inner.load(ty.scalar().stored(), memory.base, offset, access);
        let components: Components = accesses.map(load).collect();
        self.value(ty, &components)
    }

    /// Writes a value as [`Self::load`] reads it.
    pub fn store(&mut self, memory: Memory, offset: Value, value: Value) -> Result<()> {
        require!(self, memory.is_writable, "uniform buffers, push constants and read-only memory cannot be written");
        let (offset, accesses) = self.accesses(memory, offset, value.ty)?;
        for (access, component) in accesses.zip(self.parts(value)?) {
            self.inner.store(memory.base, offset, access, component);
        }
        self.check()
    }

    /// Changes a number of `value`'s type in one step that no other invocation can split, and gives its old value.
    pub fn atomic(&mut self, how: Atomic, memory: Memory, offset: Value, value: Value) -> Result<Value> {
        let (ty, is_signed) = (value.ty, value.ty.scalar().is_signed());
        require!(self, memory.is_writable, "uniform buffers, push constants and read-only memory cannot be written");
        let is_float = ty.scalar().stored().is_float();
        let takes_floats = matches!(how, Atomic::Add | Atomic::Min | Atomic::Max | Atomic::Exchange);
        let fits = ty.rows() == 1 && (ty.scalar().is_integer() || is_float && takes_floats);
        let wanted = if takes_floats { "number" } else { "integer" };
        require!(self, fits, "this atomic operation takes one {wanted}, not {ty}");
        let (offset, accesses) = self.accesses(memory, offset, ty)?;
        let mut operands = Components::from_slice(&[memory.base, offset, self.parts(value)?[0]]);
        let op = match how {
            Atomic::Add if is_float => AtomicOp::FAdd,
            Atomic::Min if is_float => AtomicOp::FMin,
            Atomic::Max if is_float => AtomicOp::FMax,
            Atomic::Add => AtomicOp::Add,
            Atomic::Min if is_signed => AtomicOp::SMin,
            Atomic::Min => AtomicOp::UMin,
            Atomic::Max if is_signed => AtomicOp::SMax,
            Atomic::Max => AtomicOp::UMax,
            Atomic::And => AtomicOp::And,
            Atomic::Or => AtomicOp::Or,
            Atomic::Xor => AtomicOp::Xor,
            Atomic::Exchange => AtomicOp::Exchange,
            Atomic::CompareExchange(expected) => {
                operands.extend(self.typed_parts(expected, ty, "the value to compare with")?);
                AtomicOp::CompareExchange
            }
        };
        // An exchange moves a float as its bits.
        let stored = ty.scalar().stored();
        let moved = ir::Type::int(stored.bits()).filter(|_| op == AtomicOp::Exchange).unwrap_or(stored);
        operands[2] = self.inner.bitcast(moved, operands[2]);
        let change = |access| {
            let old = self.inner.instruction(ir::Op::Atomic(op, access), moved, &operands);
            self.inner.bitcast(stored, old)
        };
        let old: Components = accesses.map(change).collect();
        self.value(ty, &old)
    }

    /// Waits until the whole work group gets here, or in a control shader the whole patch. Afterwards each invocation sees
    /// all that the others wrote before.
    pub fn barrier(&mut self) -> Result<()> {
        let has_group = matches!(self.module.stage, ir::Stage::Compute | ir::Stage::TessControl);
        require!(self, has_group, "only a compute shader or a tessellation control shader has barriers");
        self.is_fresh = false;
        let barrier = Barrier::EXECUTION | Barrier::SHARED | Barrier::DEVICE;
        self.inner.instruction(ir::Op::Barrier(barrier), ir::Type::VOID, &[]);
        self.check()
    }

    /// Checks what can be known of an access now, and gives its offset and the constant part for each component.
    fn accesses(
        &self,
        memory: Memory,
        offset: Value,
        ty: Type,
    ) -> Result<(ir::Value, impl Iterator<Item = Access> + use<>)> {
        self.check_owner(memory.owner, "a memory")?;
        require!(self, ty.scalar() != Scalar::Bool, "memory cannot hold {ty}");
        let mut flags = if memory.is_writable { AccessFlags::empty() } else { AccessFlags::READ_ONLY };
        let is_address = self.inner.ty(memory.base) == ir::Type::I64;
        let offset = if is_address {
            let is_integer = offset.ty.components() == 1 && offset.ty.scalar().is_integer();
            require!(self, is_integer, "an offset must be an integer, not {}", offset.ty);
            flags.set(AccessFlags::SIGNED, offset.ty == Type::I32);
            self.parts(offset)?[0]
        } else {
            self.integers(offset, 1, "an offset")?[0]
        };
        let (count, size) = (ty.components() as u32, ty.scalar().bits() / 8);
        if let Some(offset) = self.inner.as_constant(offset).filter(|_| !is_address) {
            let (end, bytes) = (offset + u64::from(count * size), memory.bytes.unwrap_or(u32::MAX));
            require!(self, offset.is_multiple_of(size.into()), "{ty} at offset {offset} is not aligned");
            require!(self, end <= bytes.into(), "{ty} at offset {offset} does not fit in {bytes} bytes");
        }
        Ok((offset, (0..count).map(move |position| Access { offset: memory.start + position * size, flags })))
    }

    /// The handle of the descriptor in `slot`.
    pub(super) fn descriptor(&mut self, slot: Slot, kind: ResourceKind) -> Result<ir::Value> {
        let (index, count) = match slot.element {
            Some((index, count)) => (self.integers(index, 1, "a descriptor's index")?[0], count),
            None => (self.inner.i32(0), 1),
        };
        let least = self.inner.as_constant(index).unwrap_or(0);
        require!(self, least < count.into(), "an array of {count} descriptors has no element {least}");
        let (Slot { set, binding, .. }, resources) = (slot, &mut self.module.resources);
        let id = *self
            .resources
            .entry((set, binding, kind as u8, count))
            .or_insert_with(|| resources.push(ir::Resource { set, binding, kind, count }));
        let handle = self.inner.instruction(ir::Op::Resource(id), kind.handle_type(), &[index]);
        self.check().map(|()| handle)
    }
}
