//! Two ways to turn the generator's choices into a function: as they are, and through the folding builder.

use gcnc_ir::{BuildError, Builder, FloatControls, Function, Label, Op, Region, Type, Value, Variable};

/// What a region is opened with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opener {
    If(Value),
    Block,
    Loop,
}

/// Variables and regions are both named by their position on a stack. A variable dies with its region or side.
pub(super) trait Writer {
    fn start(&mut self, controls: FloatControls);
    fn finish(&mut self) -> Result<Function, BuildError>;
    fn instruction(&mut self, op: Op, ty: Type, operands: &[Value], precise: bool) -> Value;
    fn declare(&mut self, ty: Type);
    fn read(&mut self, variable: usize) -> Value;
    fn write(&mut self, variable: usize, value: Value);
    /// A value from a region that has ended, defined on every way out, which was also written to `variable`.
    fn outliving(&mut self, value: Value, variable: usize) -> Value;
    fn begin(&mut self, opener: Opener);
    fn begin_else(&mut self);
    fn break_if(&mut self, condition: Value, region: usize);
    fn end(&mut self);
}

/// Stores every instruction as it comes, and every variable as a phi.
#[derive(Default)]
pub(super) struct Plain {
    function: Function,
    variables: Vec<Value>,
    open: Vec<WrittenRegion>,
}

struct WrittenRegion {
    region: Region,
    opener: Opener,
    /// The outer variables at the start of the body.
    before: Vec<Value>,
    /// The outer variables on each way out so far.
    ways: Vec<Vec<Value>>,
}

impl Plain {
    fn append(&mut self, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
        let value = self.function.create(op, ty, operands, hidden);
        if !op.is_floating() {
            self.function.insert_before(value, Value::NONE);
        }
        value
    }

    fn phi(&mut self, operands: &[Value]) -> Value {
        self.append(Op::Phi, self.function.ty(operands[0]), operands, None)
    }
}

impl Writer for Plain {
    fn start(&mut self, _: FloatControls) {
        *self = Self::default();
    }

    fn finish(&mut self) -> Result<Function, BuildError> {
        let mut function = std::mem::take(&mut self.function);
        for value in function.instructions().collect::<Vec<_>>().into_iter().rev() {
            if let (Op::Phi, &[on_entry, again]) = (function.op(value), function.operands(value))
                && again == value
            {
                function.replace_all_uses_with(value, on_entry);
                function.remove(value);
            }
        }
        Ok(function)
    }

    fn instruction(&mut self, op: Op, ty: Type, operands: &[Value], precise: bool) -> Value {
        let first = operands.first().copied().unwrap_or_default();
        let reads_table = matches!(self.function.op(first), Op::Table { .. });
        let needs_state = op.depends_on(self.function.ty(first)).is_some() && !op.has_side_effects() && !reads_table;
        let hidden = needs_state.then(|| self.append(Op::State, Type::VOID, &[], None));
        let value = self.append(op, ty, operands, hidden);
        if precise {
            self.function.make_precise(value);
        }
        value
    }

    fn declare(&mut self, ty: Type) {
        let undefined = self.append(Op::Undef, ty, &[], None);
        self.variables.push(undefined);
    }

    fn read(&mut self, variable: usize) -> Value {
        self.variables[variable]
    }

    fn write(&mut self, variable: usize, value: Value) {
        self.variables[variable] = value;
    }

    fn outliving(&mut self, _: Value, variable: usize) -> Value {
        self.read(variable)
    }

    fn begin(&mut self, opener: Opener) {
        let region = self.function.add_region();
        self.function.region_mut(region).begin = match opener {
            Opener::If(condition) => self.append(Op::If(region), Type::VOID, &[condition], None),
            Opener::Block => self.append(Op::Block(region), Type::VOID, &[], None),
            Opener::Loop => self.append(Op::Loop(region), Type::VOID, &[], None),
        };
        if opener == Opener::Loop {
            self.variables = self.variables.clone().into_iter().map(|value| self.phi(&[value, value])).collect();
        }
        self.open.push(WrittenRegion { region, opener, before: self.variables.clone(), ways: Vec::new() });
    }

    fn begin_else(&mut self) {
        let open = self.open.last_mut().expect("an `if` is open");
        open.ways.push(std::mem::replace(&mut self.variables, open.before.clone()));
        let region = open.region;
        self.function.region_mut(region).otherwise = Some(self.append(Op::Else(region), Type::VOID, &[], None));
    }

    fn break_if(&mut self, condition: Value, region: usize) {
        let open = &mut self.open[region];
        let op = Op::Break(open.region, open.ways.len() as u32);
        open.ways.push(self.variables.clone());
        self.function.region_mut(open.region).breaks += 1;
        self.append(op, Type::VOID, &[condition], None);
    }

    fn end(&mut self) {
        let WrittenRegion { region, opener, before, mut ways } = self.open.pop().expect("a region is open");
        let last = std::mem::take(&mut self.variables);
        match opener {
            Opener::Loop => before.iter().zip(last).for_each(|(&phi, again)| self.function.set_operand(phi, 1, again)),
            Opener::If(_) if ways.is_empty() => ways = vec![last, before.clone()],
            _ => ways.push(last),
        }
        self.function.region_mut(region).end = self.append(Op::End(region), Type::VOID, &[], None);
        self.function.region_mut(region).falls_through = true;
        for (variable, &before) in before.iter().enumerate() {
            let operands: Vec<Value> = ways.iter().map(|way| way[variable]).collect();
            let is_unchanged = opener != Opener::Loop && operands.iter().all(|&operand| operand == before);
            let after = if is_unchanged { before } else { self.phi(&operands) };
            self.variables.push(after);
        }
    }
}

/// Goes through the [`Builder`], as a front end does.
#[derive(Default)]
pub(super) struct Folding {
    builder: Builder,
    variables: Vec<(Variable, Type)>,
    /// Each open region's label, and how many variables there were before it.
    open: Vec<(Option<Label>, usize)>,
}

impl Writer for Folding {
    fn start(&mut self, controls: FloatControls) {
        self.builder.start(Function::default(), controls);
        self.variables.clear();
    }

    fn finish(&mut self) -> Result<Function, BuildError> {
        self.builder.finish()
    }

    fn instruction(&mut self, op: Op, ty: Type, operands: &[Value], precise: bool) -> Value {
        self.builder.set_precise(precise);
        self.builder.instruction(op, ty, operands)
    }

    fn declare(&mut self, ty: Type) {
        self.variables.push((self.builder.declare(1), ty));
    }

    fn read(&mut self, variable: usize) -> Value {
        let (variable, ty) = self.variables[variable];
        self.builder.read(variable, ty)
    }

    fn write(&mut self, variable: usize, value: Value) {
        self.builder.write(self.variables[variable].0, value);
    }

    fn outliving(&mut self, value: Value, _: usize) -> Value {
        value
    }

    fn begin(&mut self, opener: Opener) {
        let label = match opener {
            Opener::If(condition) => {
                self.builder.begin_if(condition);
                None
            }
            Opener::Block => Some(self.builder.begin_block()),
            Opener::Loop => Some(self.builder.begin_loop()),
        };
        self.open.push((label, self.variables.len()));
    }

    fn begin_else(&mut self) {
        self.variables.truncate(self.open.last().expect("an `if` is open").1);
        self.builder.begin_else();
    }

    fn break_if(&mut self, condition: Value, region: usize) {
        self.builder.break_if(condition, self.open[region].0.expect("it is a block or a loop"));
    }

    fn end(&mut self) {
        self.variables.truncate(self.open.pop().expect("a region is open").1);
        self.builder.end();
    }
}
