//! Parses one function, and derives what the text leaves out: types, hidden operands, and the facts about regions.

use super::operations::{self, Attributes};
use super::parser::{Global, ModuleParser};
use super::scanner::{Parsed, TextSymbol};
use super::words::Word;
use super::{ParseError, constants};
use crate::limits::{MAX_NESTING, MAX_VALUES};
use crate::{Function, FunctionId, Location, LocationId, Op, Parameter, Region, Type, Unrolling, Value};
use gcnc_entity::EntityMap;
use smallvec::SmallVec;
use std::collections::HashMap;

/// What the rest of the parser needs to know about a function's text.
#[derive(Default)]
pub(super) struct Body {
    /// Where each value stands. That of [`Value::NONE`] is the function's name.
    pub positions: EntityMap<Value, usize>,
    /// Calls go forward, so they are resolved last.
    pub calls: Vec<(Value, TextSymbol)>,
}

struct BodyParser<'p, 'a> {
    parser: &'p mut ModuleParser<'a>,
    function: Function,
    body: Body,
    /// Where the current line starts.
    start: usize,
    values: HashMap<TextSymbol, Value>,
    floating: HashMap<(Op, Type), Value>,
    /// The operands of phis that name a later value: the phi, the index, the name and its position.
    forward: Vec<(Value, usize, TextSymbol, usize)>,
    open: Vec<(Region, Option<TextSymbol>)>,
    labels: HashMap<TextSymbol, Region>,
    is_reachable: bool,
}

/// Reads from a function's parameters to its closing brace.
pub(super) fn read(parser: &mut ModuleParser<'_>, start: usize) -> Parsed<(Function, Body)> {
    let mut reader = BodyParser {
        parser,
        function: Function::default(),
        body: Body { positions: vec![start].into(), calls: Vec::new() },
        start,
        values: HashMap::new(),
        floating: HashMap::new(),
        forward: Vec::new(),
        open: Vec::new(),
        labels: HashMap::new(),
        is_reachable: true,
    };
    reader.signature()?;
    while reader.line()? {}
    for (phi, index, symbol, position) in std::mem::take(&mut reader.forward) {
        let operand = reader.defined(&symbol, position)?;
        reader.function.set_operand(phi, index, operand);
    }
    Ok((reader.function, reader.body))
}

impl BodyParser<'_, '_> {
    fn error(&self, message: impl Into<String>) -> ParseError {
        self.parser.scanner.error_at(self.start, message)
    }

    fn signature(&mut self) -> Parsed<()> {
        self.parser.scanner.expect("(")?;
        let mut has_more = !self.parser.scanner.is_at(")");
        while has_more {
            let scanner = &mut self.parser.scanner;
            self.start = scanner.position();
            let symbol = scanner.is_at("%").then(|| scanner.symbol('%')).transpose()?;
            if symbol.is_some() {
                scanner.expect(":")?;
            }
            let is_entry = self.parser.module.functions.is_empty();
            let is_address = is_entry && scanner.eat_word("address");
            let ty = if is_address { Type::I64 } else { Type::read(scanner)? };
            if is_entry {
                let name = symbol.as_ref().and_then(|symbol| symbol.name.clone()).unwrap_or_default();
                self.parser.module.parameters.push(Parameter { name, ty, is_address });
            }
            if let Some(symbol) = symbol {
                let parameter = self.append(Op::Param(self.function.parameters.len() as u32), ty, &[], None)?;
                self.define(symbol, parameter)?;
            }
            self.function.parameters.push(ty);
            has_more = self.parser.scanner.eat_comma();
        }
        let scanner = &mut self.parser.scanner;
        scanner.expect(")")?;
        if scanner.eat("->") {
            self.function.result = Type::read(scanner)?;
        }
        scanner.expect("{")?;
        scanner.end_line()
    }

    /// Returns whether the function goes on.
    fn line(&mut self) -> Parsed<bool> {
        let scanner = &mut self.parser.scanner;
        self.start = scanner.position();
        let mut goes_on = true;
        if scanner.eat("}") {
            match self.open.pop() {
                Some(open) if scanner.eat_word("else") => self.otherwise(open)?,
                Some(open) => self.end(open)?,
                None => goes_on = false,
            }
        } else if scanner.is_at_end() {
            return Err(scanner.expected("`}`"));
        } else if !self.is_reachable {
            return Err(self.error("control cannot get here"));
        } else if scanner.eat_word("if") {
            let condition = self.operand()?;
            self.begin(Op::If, &[condition], None)?;
        } else if scanner.eat_word("block") {
            self.begin_labelled(Op::Block)?;
        } else if scanner.eat_word("loop") {
            self.begin_labelled(Op::Loop)?;
        } else if scanner.eat_word("break") {
            self.leave()?;
        } else {
            self.instruction()?;
        }
        self.parser.scanner.end_line()?;
        Ok(goes_on)
    }

    fn begin_labelled(&mut self, marker: fn(Region) -> Op) -> Parsed<()> {
        let scanner = &mut self.parser.scanner;
        let label = scanner.is_at("^").then(|| scanner.symbol('^')).transpose()?;
        self.begin(marker, &[], label)
    }

    fn begin(&mut self, marker: fn(Region) -> Op, operands: &[Value], label: Option<TextSymbol>) -> Parsed<()> {
        if self.open.len() == MAX_NESTING {
            return Err(self.error(format!("past the limit of {MAX_NESTING} nested regions")));
        }
        let region = self.function.add_region();
        if let Some(label) = &label
            && self.labels.insert(label.clone(), region).is_some()
        {
            return Err(self.error(format!("^{label} already labels a region around this one")));
        }
        if let Op::Loop(_) = marker(region) {
            let hint = self.parser.scanner.try_word(|word| match word {
                "unroll" => Some(Unrolling::Wanted),
                "dont_unroll" => Some(Unrolling::Unwanted),
                _ => None,
            });
            self.function.region_mut(region).unrolling = hint.unwrap_or_default();
        }
        self.function.region_mut(region).begin = self.marker(marker(region), operands)?;
        self.open.push((region, label));
        self.parser.scanner.expect("{")
    }

    fn otherwise(&mut self, (region, label): (Region, Option<TextSymbol>)) -> Parsed<()> {
        self.function.region_mut(region).otherwise = Some(self.marker(Op::Else(region), &[])?);
        self.open.push((region, label));
        self.is_reachable = true;
        self.parser.scanner.expect("{")
    }

    fn end(&mut self, (region, label): (Region, Option<TextSymbol>)) -> Parsed<()> {
        if let Some(label) = label {
            self.labels.remove(&label);
        }
        let (end, opener) = (self.marker(Op::End(region), &[])?, self.function.op(self.function.region(region).begin));
        let data = self.function.region_mut(region);
        data.end = end;
        // Where a body must fall through, a last break counts as one on a condition that happens to hold.
        data.falls_through = self.is_reachable || data.otherwise.is_some() || matches!(opener, Op::Loop(_));
        self.is_reachable = match opener {
            Op::If(_) => true,
            Op::Block(_) => data.breaks > 0 || data.falls_through,
            _ => data.breaks > 0,
        };
        Ok(())
    }

    fn leave(&mut self) -> Parsed<()> {
        let scanner = &mut self.parser.scanner;
        let (position, label) = (scanner.position(), scanner.symbol('^')?);
        let Some(&region) = self.labels.get(&label) else {
            return Err(scanner.error_at(position, format!("^{label} labels no region around this break")));
        };
        let number = scanner.keyed("way")?.unwrap_or(self.function.region(region).breaks);
        self.function.region_mut(region).breaks += 1;
        self.is_reachable = scanner.eat_word("if");
        let condition = if self.is_reachable { self.operand()? } else { self.floating(Op::Const(1), Type::BOOL)? };
        self.marker(Op::Break(region, number), &[condition]).map(drop)
    }

    fn marker(&mut self, op: Op, operands: &[Value]) -> Parsed<Value> {
        let value = self.append(op, Type::VOID, operands, None)?;
        let location = self.location()?;
        self.function.set_location(value, location);
        Ok(value)
    }

    fn instruction(&mut self) -> Parsed<()> {
        let scanner = &mut self.parser.scanner;
        let (mut symbol, mut ty) = (None, None);
        if scanner.is_at("%") {
            symbol = Some(scanner.symbol('%')?);
            ty = scanner.eat(":").then(|| Type::read(scanner)).transpose()?;
            scanner.expect("=")?;
        }
        let is_precise = scanner.eat_word("precise");
        let (op, callee) = self.operation()?;
        let first_forward = self.forward.len();
        let operands = self.operands(op)?;
        let ty = match ty {
            Some(ty) => ty,
            None if symbol.is_none() && callee.is_some() => Type::VOID,
            None => self.derive_type(op, &operands)?,
        };
        let value = if op.is_floating() {
            if !operands.is_empty() || !op.accepts(ty, &[]) {
                return Err(self.error("an array has no operands, bools or numbers, and a length within the limit"));
            }
            self.create(op, ty, &[], None)?
        } else {
            let hidden = self.hidden_operand(op, &operands)?;
            let value = self.append(op, ty, &operands, hidden)?;
            let location = self.location()?;
            self.function.set_location(value, location);
            value
        };
        if is_precise {
            self.function.make_precise(value);
        }
        self.forward[first_forward..].iter_mut().for_each(|(phi, ..)| *phi = value);
        self.body.calls.extend(callee.map(|callee| (value, callee)));
        symbol.map_or(Ok(()), |symbol| self.define(symbol, value))
    }

    /// Also gives a call's function.
    fn operation(&mut self) -> Parsed<(Op, Option<TextSymbol>)> {
        let parser = &mut *self.parser;
        if parser.scanner.eat_word("call") {
            let callee = Attributes::read(&mut parser.scanner, |list| list.next()?.symbol('@'))?;
            return Ok((Op::Call(FunctionId::default()), Some(callee)));
        }
        if parser.scanner.eat_word("resource") {
            parser.scanner.expect("(")?;
            let id = parser.global("a resource", |it| if let Global::Resource(id) = it { Some(id) } else { None })?;
            parser.scanner.expect(")")?;
            return Ok((Op::Resource(id), None));
        }
        Ok((operations::read(&mut parser.scanner)?, None))
    }

    fn operands(&mut self, op: Op) -> Parsed<SmallVec<[Value; 4]>> {
        let mut operands = SmallVec::new();
        let scanner = &self.parser.scanner;
        let mut has_more = !scanner.is_at_line_end() && !matches!(scanner.peek_word(), "after" | "at");
        while has_more {
            let scanner = &mut self.parser.scanner;
            let operand = if op == Op::Phi && scanner.is_at("%") {
                let (position, symbol) = (scanner.position(), scanner.symbol('%')?);
                self.values.get(&symbol).copied().unwrap_or_else(|| {
                    self.forward.push((Value::NONE, operands.len(), symbol, position));
                    Value::NONE
                })
            } else {
                self.operand()?
            };
            operands.push(operand);
            has_more = self.parser.scanner.eat_comma();
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Parsed<Value> {
        let scanner = &mut self.parser.scanner;
        let (op, ty) = if scanner.is_at("%") {
            let (position, symbol) = (scanner.position(), scanner.symbol('%')?);
            return self.defined(&symbol, position);
        } else if scanner.is_at("$") {
            let table = |it| if let Global::Table { start, len } = it { Some(Op::Table { start, len }) } else { None };
            (self.parser.global("a table", table)?, Type::ARRAY)
        } else if scanner.eat_word("shared") {
            (Op::Shared, Type::SHARED)
        } else if scanner.eat_word("push_constants") {
            if self.parser.module.push_constant_bytes == 0 {
                return Err(self.error("`push_constant_bytes` must give the size of the push constants first"));
            }
            (Op::PushConstants, Type::CONSTANT_MEMORY)
        } else if scanner.eat_word("undef") {
            scanner.expect(":")?;
            (Op::Undef, Type::read(scanner)?)
        } else {
            constants::read(scanner).map(|(ty, bits)| (Op::Const(bits), ty))?
        };
        self.floating(op, ty)
    }

    /// The one type that the operation can make from these operands.
    fn derive_type(&self, op: Op, operands: &[Value]) -> Parsed<Type> {
        let types: SmallVec<[Type; 4]> = operands.iter().map(|&operand| self.function.ty(operand)).collect();
        match (op, types.first()) {
            (Op::Resource(id), _) => return Ok(self.parser.module.resources[id].kind.handle_type()),
            (Op::Param(index), _) if index < self.function.parameters.len() as u32 => {
                return Ok(self.function.parameters[index as usize]);
            }
            (Op::Phi, Some(&first)) => return Ok(first),
            _ => {}
        }
        let likely = match op {
            Op::Alu(alu) => alu.result_type(|index| types.get(index).copied().unwrap_or_default()),
            Op::LoadElement(_) => operands.first().and_then(|&array| self.function.op(array).element_type()),
            _ => None,
        };
        if let Some(ty) = likely.filter(|&ty| op.accepts(ty, &types)) {
            return Ok(ty);
        }
        let mut possible = (0..Type::FIXED).map(Type::new).filter(|&ty| op.accepts(ty, &types));
        match (possible.next(), possible.next()) {
            (Some(ty), None) => Ok(ty),
            (Some(_), Some(_)) => Err(self.error("the result needs a type, as in `%name: i32 = ...`")),
            (None, _) => Err(self.error(op.type_error(None, &types))),
        }
    }

    /// One that is needed but not given is a new `State`, which claims nothing about what came before.
    fn hidden_operand(&mut self, op: Op, operands: &[Value]) -> Parsed<Option<Value>> {
        if self.parser.scanner.eat_word("after") {
            return self.operand().map(Some);
        }
        let first = operands.first().copied().unwrap_or_default();
        let reads_table = matches!(self.function.op(first), Op::Table { .. });
        let is_needed = op.depends_on(self.function.ty(first)).is_some() && !op.has_side_effects() && !reads_table;
        is_needed.then(|| self.append(Op::State, Type::VOID, &[], None)).transpose()
    }

    fn location(&mut self) -> Parsed<LocationId> {
        let parser = &mut *self.parser;
        if !parser.scanner.eat_word("at") {
            return Ok(LocationId::default());
        }
        let file = parser.global("a file", |it| if let Global::File(file) = it { Some(file) } else { None })?;
        parser.scanner.expect(":")?;
        let line = parser.scanner.number()?;
        let column = if parser.scanner.eat(":") { parser.scanner.number()? } else { 0 };
        Ok(parser.module.add_location(Location { file, line, column }))
    }

    fn defined(&self, symbol: &TextSymbol, position: usize) -> Parsed<Value> {
        let unknown = || self.parser.scanner.error_at(position, format!("%{symbol} is not defined"));
        self.values.get(symbol).copied().ok_or_else(unknown)
    }

    fn define(&mut self, symbol: TextSymbol, value: Value) -> Parsed<()> {
        if self.values.contains_key(&symbol) {
            return Err(self.error(format!("%{symbol} is defined twice")));
        }
        if let Some(name) = &symbol.name {
            self.function.set_value_name(value, name);
        }
        self.values.insert(symbol, value);
        Ok(())
    }

    fn floating(&mut self, op: Op, ty: Type) -> Parsed<Value> {
        if let Some(&value) = self.floating.get(&(op, ty)) {
            return Ok(value);
        }
        let value = self.create(op, ty, &[], None)?;
        self.floating.insert((op, ty), value);
        Ok(value)
    }

    fn append(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Parsed<Value> {
        let value = self.create(op, ty, operands, hidden)?;
        self.function.insert_before(value, Value::NONE);
        Ok(value)
    }

    fn create(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Parsed<Value> {
        if self.function.value_count() > MAX_VALUES {
            return Err(self.error(format!("past the limit of {MAX_VALUES} values in a function")));
        }
        self.body.positions.push(self.start);
        Ok(self.function.create(op, ty, operands, hidden))
    }
}
