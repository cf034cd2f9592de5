//! One walk that puts the instructions in an array, and notes which memory they reach.

use gcnc_entity::EntityMap;
use gcnc_ir::{Barrier, Function, Hardware, Op, Type, Value};

#[derive(Clone, Copy, Debug, Default)]
struct OrderEntry {
    position: u32,
    /// Counts the changes of the active lanes up to here. It is 0 for a constant, which stands nowhere.
    segment: u32,
}

/// The memory that a function reaches.
#[derive(Debug, Default)]
pub struct MemoryUse {
    /// Each array that lives in scratch, with its first element there; sorted.
    arrays: Vec<(Value, u32)>,
    pub array_elements: u32,
    pub has_tables: bool,
    pub has_shared: bool,
    /// The first instruction that changes a buffer, an image or global memory.
    pub first_device_write: Option<Value>,
    /// Whether it waits to see what other work groups wrote.
    pub acquires: bool,
}

/// The instructions of a function, in order.
#[derive(Debug, Default)]
pub struct LinearOrder {
    pub values: Vec<Value>,
    /// The loads and stores among them.
    pub accesses: Vec<Value>,
    /// The handles among them whose descriptors lie in a table.
    pub descriptors: Vec<Value>,
    pub memory: MemoryUse,
    pub has_loops: bool,
    entries: EntityMap<Value, OrderEntry>,
}

impl LinearOrder {
    #[inline]
    pub fn position(&self, value: Value) -> usize {
        self.entries[value].position as usize
    }

    /// Whether a value was made before the walk.
    pub fn knows(&self, value: Value) -> bool {
        value.index() < self.entries.len()
    }

    /// Instructions with the same segment run in the same lanes, with no control flow or barrier between them.
    #[inline]
    pub fn segment(&self, value: Value) -> u32 {
        self.entries[value].segment
    }

    /// Whether all of the function is one segment.
    pub fn is_straight(&self) -> bool {
        self.values.last().is_none_or(|&last| self.segment(last) == 1)
    }

    pub fn run(&mut self, function: &Function) {
        self.values.clear();
        self.accesses.clear();
        self.descriptors.clear();
        self.has_loops = false;
        self.entries.reset(function.value_count(), OrderEntry::default());
        let mut arrays = std::mem::take(&mut self.memory.arrays);
        arrays.clear();
        self.memory = MemoryUse { arrays, ..MemoryUse::default() };
        let mut segment = 1;
        for (position, value) in (0..).zip(function.instructions()) {
            let op = function.op(value);
            self.values.push(value);
            if !matches!(op, Op::Alu(_)) {
                segment += u32::from(op.is_control() || matches!(op, Op::Discard | Op::Demote | Op::Barrier(_)));
                self.note(function, op, value);
            }
            self.entries[value] = OrderEntry { position, segment };
        }
        self.memory.lay_out_arrays(function);
    }

    fn note(&mut self, function: &Function, op: Op, value: Value) {
        let memory = &mut self.memory;
        match op {
            Op::Hardware(Hardware::Descriptor(_)) => self.descriptors.push(value),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                self.accesses.push(value);
                let is_shared = function.first_type(value) == Type::SHARED;
                memory.has_shared |= is_shared;
                if !is_shared && !matches!(op, Op::Load(_)) {
                    memory.first_device_write.get_or_insert(value);
                }
            }
            Op::LoadElement(_) | Op::StoreElement(_) => {
                self.accesses.push(value);
                let array = function.operand(value, 0);
                match function.op(array) {
                    Op::Table { .. } => memory.has_tables = true,
                    _ => memory.arrays.push((array, 0)),
                }
            }
            Op::Loop(_) => self.has_loops = true,
            Op::Image(texture) if texture.writes() => _ = memory.first_device_write.get_or_insert(value),
            Op::Barrier(barrier) => memory.acquires |= barrier.contains(Barrier::ACQUIRE_OTHER_GROUPS),
            _ => {}
        }
    }
}

impl MemoryUse {
    pub fn writes_device(&self) -> bool {
        self.first_device_write.is_some()
    }

    fn lay_out_arrays(&mut self, function: &Function) {
        self.arrays.sort_unstable();
        self.arrays.dedup();
        for (array, first) in &mut self.arrays {
            *first = self.array_elements;
            if let Op::Array(len) = function.op(*array) {
                self.array_elements += len;
            }
        }
    }

    /// Where an array that is used starts in scratch, in elements.
    pub fn first_element(&self, array: Value) -> u32 {
        let (found, first) = self.arrays[self.arrays.partition_point(|&(other, _)| other < array)];
        debug_assert_eq!(found, array, "the array has no place in scratch");
        first
    }
}
