//! Prints a module. It also copes with one that does not verify, since that is when a listing is wanted most.

use super::scanner::{Quoted, TextSymbol};
use super::words::{Word, flag_words};
use super::{IMPLIED_SUBGROUP_SIZE, MAGIC, VERSION, constants, operations, stages};
use crate::{Function, FunctionId, Module, Op, Region, Resource, Stage, Type, Unrolling, Value, VaryingName};
use gcnc_entity::EntityMap;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// Deeper regions are not indented further, so that the text grows linearly.
const DEEPEST_INDENT: usize = 24;

const TABLE_WORDS_PER_LINE: usize = 8;

/// The text form of a module. Values, labels and tables are numbered in order of appearance.
pub fn print(module: &Module) -> String {
    let names = ModuleNames::new(module);
    let mut lines = vec![format!("{MAGIC} {VERSION}")];
    declare_properties(module, &mut lines);
    stages::declare(module, &mut lines);
    declare_names(&names, &mut lines);
    for id in module.functions.keys() {
        FunctionPrinter::new(&names, id).print(&mut lines);
    }
    lines.join("\n") + "\n"
}

/// The line that [`print()`] gives an instruction. It takes time in proportion to the module.
pub fn print_instruction(module: &Module, function: FunctionId, value: Value) -> String {
    FunctionPrinter::new(&ModuleNames::new(module), function).instruction(value)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn declare_properties(module: &Module, lines: &mut Vec<String>) {
    lines.push(format!("stage {}", module.stage.word()));
    if module.stage == Stage::Compute || module.workgroup_size != [0; 3] {
        lines.push(format!("workgroup_size {}", list(module.workgroup_size.iter().map(u32::to_string))));
    }
    if let Some(counts) = module.max_group_count {
        lines.push(format!("max_group_count {}", list(counts.iter().map(u32::to_string))));
    }
    match module.subgroup_size {
        Some(IMPLIED_SUBGROUP_SIZE) => {}
        Some(lanes) => lines.push(format!("subgroup_size {lanes}")),
        None => lines.push("subgroup_size any".to_owned()),
    }
    let sizes = [
        ("shared_bytes", module.shared_bytes),
        ("push_constant_bytes", module.push_constant_bytes),
        ("clip_distances", module.clip_distances.into()),
        ("cull_distances", module.cull_distances.into()),
    ];
    lines.extend(sizes.iter().filter(|(_, size)| *size != 0).map(|(word, size)| format!("{word} {size}")));
    for VaryingName { location, name, is_semantic, has_location, is_input } in &module.varying_names {
        let (kind, located) =
            (if *is_semantic { "semantic " } else { "" }, if *has_location { " located" } else { "" });
        let side = if *is_input { "input " } else { "" };
        lines.push(format!("varying {side}{location} = {kind}{}{located}", Quoted(name)));
    }
    let flags = [("modes", list(flag_words(&module.modes))), ("floats", list(flag_words(&module.float_controls)))];
    lines.extend(flags.iter().filter(|(_, flags)| !flags.is_empty()).map(|(word, flags)| format!("{word} {flags}")));
}

fn declare_names(ModuleNames { module, tables, .. }: &ModuleNames<'_>, lines: &mut Vec<String>) {
    for (index, &Resource { set, binding, kind, count }) in module.resources.values().iter().enumerate() {
        let count = if count == 1 { String::new() } else { format!(", count {count}") };
        lines.push(format!("resource $r{index} = {}(set {set}, binding {binding}{count})", kind.word()));
    }
    for (index, &(start, len)) in tables.iter().enumerate() {
        let words = module.table_words.get(start as usize..start as usize + len as usize).unwrap_or_default();
        let rows = words.chunks(TABLE_WORDS_PER_LINE).map(|row| list(row.iter().map(|word| format!("{word:#x}"))));
        lines.push(format!("table $t{index} = {}", rows.collect::<Vec<_>>().join(",\n    ")));
    }
    lines.extend(module.files.iter().enumerate().map(|(index, file)| format!("file $f{index} = {}", Quoted(file))));
}

/// The instructions, even of a list that runs in a circle.
fn listed(function: &Function) -> impl Iterator<Item = Value> {
    function.instructions().take(function.value_count())
}

fn all_operands(function: &Function) -> impl Iterator<Item = Value> {
    listed(function).flat_map(|value| function.operands(value).iter().copied())
}

/// Hands out symbols that differ from each other.
#[derive(Default)]
struct Namer<'a> {
    counts: FxHashMap<Option<&'a str>, u32>,
}

impl<'a> Namer<'a> {
    fn symbol(&mut self, name: Option<&'a str>) -> String {
        let count = self.counts.entry(name).or_default();
        let number = Some(*count).filter(|&count| count > 0 || name.is_none());
        *count += 1;
        TextSymbol { name: name.map(str::to_owned), number }.to_string()
    }
}

struct ModuleNames<'a> {
    module: &'a Module,
    functions: EntityMap<FunctionId, String>,
    /// The start and the length of each table in use.
    tables: IndexSet<(u32, u32)>,
}

impl<'a> ModuleNames<'a> {
    fn new(module: &'a Module) -> Self {
        let (mut namer, mut functions, mut tables) = (Namer::default(), EntityMap::default(), IndexSet::new());
        for function in module.functions.values() {
            functions.push(namer.symbol(Some(function.name.as_str()).filter(|name| !name.is_empty())));
            for operand in all_operands(function) {
                if let Op::Table { start, len } = function.op(operand) {
                    tables.insert((start, len));
                }
            }
        }
        Self { module, functions, tables }
    }
}

struct FunctionPrinter<'a> {
    names: &'a ModuleNames<'a>,
    id: FunctionId,
    function: &'a Function,
    /// The symbols of a kernel's parameters, which its signature defines.
    parameters: Vec<String>,
    arrays: Vec<Value>,
    /// Empty for a value that has no symbol.
    values: EntityMap<Value, String>,
    labels: EntityMap<Region, String>,
    /// Whether a break needs its number shown.
    shows_way: EntityMap<Value, bool>,
}

impl<'a> FunctionPrinter<'a> {
    fn new(names: &'a ModuleNames<'a>, id: FunctionId) -> Self {
        let function = &names.module.functions[id];
        let (mut namer, mut arrays) = (Namer::default(), Vec::new());
        let mut values = EntityMap::<Value, _>::filled(function.value_count(), String::new());
        let declared = names.module.parameters.iter().filter(|_| id == FunctionId::ENTRY);
        let parameters: Vec<String> =
            declared.map(|it| namer.symbol(Some(it.name.as_str()).filter(|name| !name.is_empty()))).collect();
        for operand in all_operands(function) {
            if matches!(function.op(operand), Op::Array(_) | Op::ArrayOf(..)) && values[operand].is_empty() {
                values[operand] = namer.symbol(function.value_name(operand));
                arrays.push(operand);
            }
        }

        let mut labels = EntityMap::<Region, _>::filled(function.region_count(), String::new());
        let mut breaks_seen = EntityMap::<Region, _>::filled(function.region_count(), 0);
        let mut shows_way = EntityMap::<Value, _>::filled(function.value_count(), false);
        let mut label_count = 0;
        for value in listed(function) {
            match function.op(value) {
                Op::Block(region) | Op::Loop(region) if labels.get(region).is_some() => {
                    labels[region] = label_count.to_string();
                    label_count += 1;
                }
                Op::Break(region, number) if labels.get(region).is_some() => {
                    let end = Some(function.region(region).end).filter(|end| end.index() < function.value_count());
                    let has_results = end.is_some_and(|end| function.phis(end).next().is_some());
                    shows_way[value] = has_results || number != breaks_seen[region];
                    breaks_seen[region] += 1;
                }
                op if op.is_control() => {}
                Op::Param(index) if (index as usize) < parameters.len() => {
                    values[value].clone_from(&parameters[index as usize]);
                }
                _ if function.ty(value) != Type::VOID || function.is_used(value) => {
                    values[value] = namer.symbol(function.value_name(value));
                }
                _ => {}
            }
        }
        Self { names, id, function, parameters, arrays, values, labels, shows_way }
    }

    fn print(&self, lines: &mut Vec<String>) {
        let Function { parameters, result, .. } = self.function;
        let named = self.parameters.iter().zip(&self.names.module.parameters).map(|(symbol, parameter)| {
            format!("%{symbol}: {}", if parameter.is_address { "address" } else { parameter.ty.word() })
        });
        let parameters =
            if self.parameters.is_empty() { list(parameters.iter().map(Type::to_string)) } else { list(named) };
        let result = if *result == Type::VOID { String::new() } else { format!(" -> {result}") };
        lines.push(format!("\nfn @{}({parameters}){result} {{", self.names.functions[self.id]));
        let mut depth = 1usize;
        for value in self.arrays.iter().copied().chain(listed(self.function)) {
            let op = self.function.op(value);
            if matches!(op, Op::Param(index) if (index as usize) < self.parameters.len()) {
                continue;
            }
            depth = depth.saturating_sub(matches!(op, Op::Else(_) | Op::End(_)).into());
            lines.push("    ".repeat(depth.min(DEEPEST_INDENT)) + &self.instruction(value));
            depth += usize::from(matches!(op, Op::If(_) | Op::Else(_) | Op::Block(_) | Op::Loop(_)));
        }
        lines.push("}".to_owned());
    }

    fn instruction(&self, value: Value) -> String {
        let operands = list(self.function.operands(value).iter().map(|&operand| self.operand(operand)));
        let at = match self.names.module.location(self.function.location(value)) {
            Some(location) => format!(" at $f{}:{}:{}", location.file, location.line, location.column),
            None => String::new(),
        };
        match self.function.op(value) {
            Op::If(_) => format!("if {operands}{at} {{"),
            Op::Else(_) => format!("}} else{at} {{"),
            Op::Block(region) => format!("block ^{}{at} {{", self.label(region)),
            Op::Loop(region) => format!("loop ^{}{}{at} {{", self.label(region), self.unrolling(region)),
            Op::End(_) => format!("}}{at}"),
            Op::Break(region, number) => {
                let way = if self.shows_way[value] { format!(" way {number}") } else { String::new() };
                let condition = if self.ends_body(value) { String::new() } else { format!(" if {operands}") };
                format!("break ^{}{way}{condition}{at}", self.label(region))
            }
            _ => self.operation(value, &operands) + &at,
        }
    }

    /// Whether a break is what keeps the body around it from falling through.
    fn ends_body(&self, leaver: Value) -> bool {
        let function = self.function;
        let Op::End(around) = function.op(function.next(leaver)) else { return false };
        let is_always = matches!(*function.operands(leaver), [condition] if function.constant(condition) == Some(1));
        is_always && around.index() < function.region_count() && !function.region(around).falls_through
    }

    fn operation(&self, value: Value, operands: &str) -> String {
        let (op, ty) = (self.function.op(value), self.function.ty(value));
        let mut line = match self.values[value].as_str() {
            "" => String::new(),
            name if matches!(ty, Type::VOID | Type::ARRAY) && !matches!(op, Op::Call(_)) => format!("%{name} = "),
            name => format!("%{name}: {ty} = "),
        };
        if self.function.is_precise(value) {
            line += "precise ";
        }
        line += &match op {
            Op::Call(callee) => format!("call(@{})", self.names.functions.get(callee).map_or("?", |name| name)),
            Op::Resource(resource) => format!("resource($r{})", resource.index()),
            _ => operations::spell(op),
        };
        if !operands.is_empty() {
            line = line + " " + operands;
        }
        if let Some(hidden) = self.function.hidden_operand(value) {
            line = line + " after " + &self.operand(hidden);
        }
        line
    }

    fn unrolling(&self, region: Region) -> &str {
        match (region.index() < self.function.region_count()).then(|| self.function.region(region).unrolling) {
            Some(Unrolling::Wanted) => " unroll",
            Some(Unrolling::Unwanted) => " dont_unroll",
            Some(Unrolling::IfShort) | None => "",
        }
    }

    fn label(&self, region: Region) -> &str {
        self.labels.get(region).filter(|label| !label.is_empty()).map_or("?", |label| label)
    }

    fn operand(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(bits) => constants::spell(ty, bits),
            Op::Undef => format!("undef:{ty}"),
            Op::Shared => "shared".to_owned(),
            Op::PushConstants => "push_constants".to_owned(),
            Op::Table { start, len } => match self.names.tables.get_index_of(&(start, len)) {
                Some(index) => format!("$t{index}"),
                None => "$?".to_owned(),
            },
            _ if self.values[value].is_empty() => "%?".to_owned(),
            _ => format!("%{}", self.values[value]),
        }
    }
}
