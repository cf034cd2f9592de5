//! Array promotion: chooses what becomes of each private array, and builds the accesses to those that become
//! variables.

use crate::indices::{choice_count, unclamped};
use crate::views::MemoryView;
use gcnc_entity::{EntityMap, entity};
use gcnc_ir::{
    Alu, ArrayAccess, BuildError, Builder, Function, FunctionId, Module, Op, SlotRole, Type, Value, Variable,
};
use smallvec::SmallVec;

/// The most elements that one dynamic access may choose among with selects. Larger arrays live in scratch.
const MAX_CHOICES: u32 = 64;

/// The longest array that becomes selects: each choice may be a vector of four.
const MAX_SELECTED_WORDS: u32 = 4 * MAX_CHOICES;

/// An array of so many words costs waves. It lives in scratch if computed indices write it, and need so many selects.
const LARGE_ARRAY_WORDS: u32 = 48;
const MANY_SELECTS: u32 = 256;

/// A constant array with so few choices is cheaper as selects than as a load.
const MAX_CONSTANT_CHOICES: u32 = 4;

/// So is a copy of a buffer, whose elements are in SGPRs.
const MAX_SELECTS_OF_A_COPY: u32 = 8;

/// The most words in all constant tables.
const MAX_TABLE_WORDS: usize = 1 << 20;

entity! {
    /// An index into [`ArrayPromotions::views`].
    pub struct ViewId
}

/// What an array becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// One variable for each element.
    Variables,
    /// The table that starts at this word. Its stores are dropped.
    Table(u32),
    /// The memory that it is a copy of. Its stores are dropped.
    View(ViewId),
}

/// The arrays that change, in the order of their values.
#[derive(Debug, Default)]
pub struct ArrayPromotions {
    promotions: Vec<(Value, Promotion)>,
    pub views: EntityMap<ViewId, MemoryView>,
}

impl ArrayPromotions {
    pub fn clear(&mut self) {
        self.promotions.clear();
        self.views.clear();
    }

    /// Makes variables of an array that is newer than any so far, and whose indices are constant.
    pub fn promote(&mut self, array: Value) {
        self.promotions.push((array, Promotion::Variables));
    }

    pub fn of(&self, array: Value) -> Option<Promotion> {
        self.promotions.binary_search_by_key(&array, |entry| entry.0).ok().map(|index| self.promotions[index].1)
    }

    /// Returns whether any array changes. Selects are chosen only if the indices are `settled`.
    pub fn choose(&mut self, module: &mut Module, settled: bool) -> bool {
        let function = &module.functions[FunctionId::ENTRY];
        for array in (0..function.value_count()).map(Value::new) {
            let (Op::Array(len), true) = (function.op(array), function.is_used(array)) else { continue };
            let (mut choices, mut selects, mut is_read, mut is_scattered) = (1, 0u32, false, false);
            for found in function.uses(array) {
                if let Op::LoadElement(element) | Op::StoreElement(element) = function.op(found.user) {
                    let count = choice_count(function, element, function.operand(found.user, 1), len);
                    (choices, selects) = (choices.max(count), selects.saturating_add(count - 1));
                    is_scattered |= count > 1 && matches!(function.op(found.user), Op::StoreElement(_));
                }
                is_read |= function.role(found.user, found.index) == SlotRole::Read;
            }
            let is_costly = len >= LARGE_ARRAY_WORDS && is_scattered && selects >= MANY_SELECTS;
            let start = module.table_words.len();
            let promotion = if choices == 1 {
                Promotion::Variables
            } else if !is_read {
                // Nothing reads it, so any table will do: that drops the stores.
                Promotion::Table(0)
            } else if choices > MAX_CONSTANT_CHOICES && append_table(function, array, len, &mut module.table_words) {
                Promotion::Table(start as u32)
            } else if let Some(view) = MemoryView::find(function, array, len)
                .filter(|view| choices > MAX_SELECTS_OF_A_COPY || view.is_of_vertices())
            {
                Promotion::View(self.views.push(view))
            } else if settled && choices <= MAX_CHOICES && len <= MAX_SELECTED_WORDS && !is_costly {
                Promotion::Variables
            } else {
                continue;
            };
            self.promotions.push((array, promotion));
        }
        !self.promotions.is_empty()
    }
}

/// If each element only ever holds one constant, appends those to `words`. Reading before a store is undefined anyway.
fn append_table(function: &Function, array: Value, len: u32, words: &mut Vec<u32>) -> bool {
    let stores = function.users(array).filter_map(|user| match function.op(user) {
        Op::StoreElement(element) => Some((element, function.constant(function.operand(user, 2)))),
        _ => None,
    });
    let mut table: Vec<Option<u64>> = Vec::new();
    for (element, bits) in stores {
        table.resize(len as usize, None);
        match (element.stride, bits, table.get_mut(element.first as usize)) {
            (0, Some(bits), Some(word)) if word.is_none_or(|old| old == bits) => *word = Some(bits),
            _ => return false,
        }
    }
    table.resize(len as usize, None);
    let fits = words.len() + table.len() <= MAX_TABLE_WORDS;
    if fits {
        // An element that is never stored is undefined.
        words.extend(table.iter().map(|word| word.unwrap_or(0) as u32));
    }
    fits
}

/// An array that has become variables.
#[derive(Clone, Copy, Debug)]
pub struct PromotedArray {
    first: Variable,
    len: u32,
    /// Where the latest table of its constants starts.
    table: Option<usize>,
}

impl PromotedArray {
    pub fn new(builder: &mut Builder, len: u32) -> Self {
        Self { first: builder.declare_global(len), len, table: None }
    }

    /// Each index that an access may have, with its element.
    fn choices(self, builder: &Builder, element: ArrayAccess, index: Value) -> SmallVec<[(u32, u32); 8]> {
        let count = choice_count(builder.function(), element, index, self.len);
        let only = builder.as_constant(index).map(|bits| (bits as u32).min(count - 1));
        let choices = only.map_or(0..count, |choice| choice..choice + 1);
        choices.map(|choice| (choice, (element.first + choice * element.stride).min(self.len - 1))).collect()
    }

    pub fn load(&mut self, builder: &mut Builder, tables: &mut Vec<u32>, element: ArrayAccess, index: Value) -> Value {
        let choices = self.choices(builder, element, index);
        if choices.len() > MAX_CONSTANT_CHOICES as usize
            && let Some(start) = self.table_with(builder, tables, &choices)
        {
            let table = builder.instruction(Op::Table { start: start as u32, len: self.len }, Type::ARRAY, &[]);
            return builder.instruction(Op::LoadElement(element), Type::I32, &[table, index]);
        }
        // The last choice needs no test, so it takes the indices that a clamp would change.
        let (index, _) = unclamped(builder.function(), index);
        let mut result = None;
        for (choice, word) in choices.into_iter().rev() {
            let value = builder.read(self.first.offset(word), Type::I32);
            result = Some(result.map_or(value, |other| select_if_equal(builder, index, choice, value, other)));
        }
        result.unwrap_or_else(|| {
            builder.fail(BuildError::Internal("an access to an array can mean no element"));
            Value::NONE
        })
    }

    /// A table in which the chosen elements are as they are now, if all of them are constant.
    fn table_with(&mut self, builder: &mut Builder, tables: &mut Vec<u32>, choices: &[(u32, u32)]) -> Option<usize> {
        let first = self.first;
        let mut constant = |word: u32| {
            let value = builder.read(first.offset(word), Type::I32);
            builder.as_constant(value).map(|bits| bits as u32)
        };
        let wanted: SmallVec<[(u32, u32); 8]> =
            choices.iter().map(|&(_, word)| Some((word, constant(word)?))).collect::<Option<_>>()?;
        self.table =
            self.table.filter(|start| wanted.iter().all(|&(word, bits)| tables[start + word as usize] == bits));
        if self.table.is_none() && tables.len() + self.len as usize <= MAX_TABLE_WORDS {
            self.table = Some(tables.len());
            // No choice reads the elements that are not constant.
            tables.extend((0..self.len).map(|word| constant(word).unwrap_or(0)));
        }
        self.table
    }

    pub fn store(self, builder: &mut Builder, element: ArrayAccess, index: Value, value: Value) {
        let choices = self.choices(builder, element, index);
        for &(choice, word) in &choices {
            let mut new = value;
            if choices.len() > 1 {
                let old = builder.read(self.first.offset(word), Type::I32);
                new = select_if_equal(builder, index, choice, value, old);
            }
            builder.write(self.first.offset(word), new);
        }
    }
}

fn select_if_equal(builder: &mut Builder, index: Value, choice: u32, equal: Value, other: Value) -> Value {
    let choice = builder.i32(choice);
    let is_chosen = builder.alu(Alu::IEq, &[index, choice]);
    builder.alu(Alu::Select, &[is_chosen, equal, other])
}
