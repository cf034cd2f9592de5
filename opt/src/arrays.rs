//! Chooses what becomes of each private array, and builds the accesses to those that become variables.

use gcnc_ir::{Alu, Builder, Element, Function, Module, Op, SlotRole, Type, Value, Variable};

/// The most elements that one dynamic access may choose among with selects. Larger arrays live in scratch.
const MOST_CHOICES: u32 = 64;

/// A constant array with so few choices is cheaper as selects than as a load.
const MOST_CONSTANT_CHOICES: u32 = 4;

/// The most words in all constant tables.
const MOST_TABLE_WORDS: usize = 1 << 20;

/// What an array becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// One variable for each element.
    Variables,
    /// The table that starts at this word. Its stores are dropped.
    Table(u32),
}

/// The arrays that change, in the order of their values.
#[derive(Debug, Default)]
pub struct ArrayPlan(Vec<(Value, Fate)>);

impl ArrayPlan {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn fate(&self, array: Value) -> Option<Fate> {
        self.0.binary_search_by_key(&array, |entry| entry.0).ok().map(|index| self.0[index].1)
    }

    /// Returns whether any array changes. Selects are chosen only if the indices are `settled`.
    pub fn choose(&mut self, module: &mut Module, settled: bool) -> bool {
        let function = &module.functions[0];
        for array in (0..function.value_count()).map(Value::new) {
            let (Op::Array(len), true) = (function.op(array), function.is_used(array)) else { continue };
            let (mut choices, mut is_read) = (1, false);
            for found in function.uses(array) {
                if let Op::LoadElement(element) | Op::StoreElement(element) = function.op(found.user) {
                    choices = choices.max(choice_count(element, len));
                }
                is_read |= function.role(found.user, found.index) == SlotRole::Read;
            }
            let start = module.table_words.len();
            let fate = if choices == 1 {
                Fate::Variables
            } else if !is_read {
                Fate::Table(0)
            } else if choices > MOST_CONSTANT_CHOICES && append_table(function, array, len, &mut module.table_words) {
                Fate::Table(start as u32)
            } else if settled && choices <= MOST_CHOICES && len <= 4 * MOST_CHOICES {
                Fate::Variables
            } else {
                continue;
            };
            self.0.push((array, fate));
        }
        !self.0.is_empty()
    }
}

/// How many elements an access can mean.
pub fn choice_count(element: Element, len: u32) -> u32 {
    len.saturating_sub(element.first.saturating_add(1)).checked_div(element.stride).unwrap_or(0) + 1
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
    let fits = words.len() + table.len() <= MOST_TABLE_WORDS;
    if fits {
        words.extend(table.iter().map(|word| word.unwrap_or(0) as u32));
    }
    fits
}

/// An array that has become variables.
#[derive(Clone, Copy, Debug)]
pub struct Promoted {
    pub first: Variable,
    pub len: u32,
}

impl Promoted {
    /// Each index that an access may have, with its variable.
    fn choices(
        self,
        builder: &Builder,
        element: Element,
        index: Value,
    ) -> impl Iterator<Item = (u32, Variable)> + use<> {
        let count = choice_count(element, self.len);
        let only = builder.as_constant(index).map(|bits| (bits as u32).min(count - 1));
        let variable =
            move |choice: u32| self.first.offset((element.first + choice * element.stride).min(self.len - 1));
        only.map_or(0..count, |choice| choice..choice + 1).map(move |choice| (choice, variable(choice)))
    }

    pub fn load(self, builder: &mut Builder, element: Element, index: Value) -> Value {
        let mut result = None;
        for (choice, variable) in self.choices(builder, element, index) {
            let value = builder.read(variable, Type::I32);
            result = Some(result.map_or(value, |other| select_if_equal(builder, index, choice, value, other)));
        }
        result.unwrap_or_else(|| builder.undef(Type::I32))
    }

    pub fn store(self, builder: &mut Builder, element: Element, index: Value, value: Value) {
        for (choice, variable) in self.choices(builder, element, index) {
            let mut new = value;
            if element.stride != 0 {
                let old = builder.read(variable, Type::I32);
                new = select_if_equal(builder, index, choice, value, old);
            }
            builder.write(variable, new);
        }
    }
}

fn select_if_equal(builder: &mut Builder, index: Value, choice: u32, equal: Value, other: Value) -> Value {
    let choice = builder.i32(choice);
    let is_chosen = builder.alu(Alu::IEq, &[index, choice]);
    builder.alu(Alu::Select, &[is_chosen, equal, other])
}
