//! Inlines calls, by reading the callee's words again with its parameters bound.

use super::Translator;
use super::control::{Frame, Next, Position};
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Activation, BlockId, Id, Marks, Meaning, Span};
use crate::words::Inst;
use gcnc_ir::{Label, LocationId, Type, Variable};
use smallvec::SmallVec;
use spirv::Op;

/// A function that is being read, and where its caller goes on.
#[derive(Debug)]
pub(super) struct Call {
    /// The offset of the `OpFunctionCall`; `None` for the entry point.
    site: Option<u32>,
    caller: Position,
    caller_activation: Activation,
    caller_location: LocationId,
    ty: Type,
    /// The block that a return leaves, and the variables of the result; `None` for a function of one block.
    exit: Option<(Label, Variable)>,
    outcome: Outcome,
}

/// How a function has returned so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    NotYet,
    /// Only at its very end, with this result.
    Directly(Meaning),
    ThroughVariables,
}

impl Translator<'_> {
    pub(super) fn call(&mut self, callee: Id, site: Option<Inst>) -> Result<Next> {
        let (Meaning::Function(index), _) = self.ids.get(callee)? else {
            return self.ids.mismatch(callee, "a function");
        };
        let (index, function) = (index as usize, &self.outline.functions[index as usize]);
        require!(!std::mem::replace(&mut self.tables.is_called[index], true), "{callee} is recursive");
        if function.blocks.is_empty() {
            unsupported!("calling {callee}, which is in another module");
        }
        let header = Inst::at(self.words, function.offset)?;
        let ty = self.result_type(header)?;
        let expected = site.map_or(Ok(Type::VOID), |site| self.result_type(site))?;
        require!(ty == expected, "{callee} returns another type");
        let mut arguments = SmallVec::<[_; 8]>::new();
        for argument in site.iter().flat_map(|site| site.ids(3)) {
            if let (Meaning::Refused(_), _) = self.ids.get(argument)? {
                return self.ids.mismatch(argument, "a value");
            }
            arguments.push((self.meaning(argument)?, self.ids.record(argument)?.marks & Marks::NON_UNIFORM));
        }

        self.activations += 1;
        let caller_activation = std::mem::replace(&mut self.ids.activation, Activation::new(self.activations));
        self.bind_parameters(header.end(), &arguments)?;
        let exit = (function.blocks.len() > 1).then(|| {
            let variables = self.b.declare(self.types.shape(ty).scalars());
            (self.b.begin_block(), variables)
        });
        let block = BlockId::new(function.blocks.start);
        let caller =
            std::mem::replace(&mut self.position, Position { function: index, call: self.tables.frames.len(), block });
        let (site, caller_location) = (site.map(|site| site.offset), self.location);
        self.push(Frame::Call(Call {
            site,
            caller,
            caller_activation,
            caller_location,
            ty,
            exit,
            outcome: Outcome::NotYet,
        }))?;
        self.enter(block)
    }

    fn bind_parameters(&mut self, mut offset: u32, arguments: &[((Meaning, Type), Marks)]) -> Result<()> {
        let mut arguments = arguments.iter();
        loop {
            let inst = Inst::at(self.words, offset)?;
            self.spend(1)?;
            match inst.op {
                Op::Label => break,
                Op::FunctionParameter => {
                    let Some(&((meaning, ty), marks)) = arguments.next() else {
                        invalid!("too few arguments are given")
                    };
                    require!(ty == self.result_type(inst)?, "the argument for {} has another type", inst.id(1)?);
                    self.ids.record_mut(inst.id(1)?)?.marks |= marks;
                    let meaning = self.qualified(inst.id(1)?, meaning)?;
                    self.alias(inst.id(1)?, meaning, ty)?;
                }
                _ => {}
            }
            offset = inst.end();
        }
        require!(arguments.next().is_none(), "too many arguments are given");
        Ok(())
    }

    /// An argument as its parameter sees it, which may be coherent, volatile or aliased where the argument is not.
    fn qualified(&mut self, parameter: Id, argument: Meaning) -> Result<Meaning> {
        let annotations = &self.outline.annotations;
        let (Meaning::Pointer(index), false) = (argument, annotations.memory_qualifiers.is_empty()) else {
            return Ok(argument);
        };
        self.spend(annotations.count(self.ids, parameter))?;
        let (mut pointer, own) =
            (self.tables.pointers[index as usize], annotations.of(self.words, self.ids, parameter)?);
        pointer.part.qualifiers |= own.common.qualifiers & annotations.memory_qualifiers;
        self.add_pointer(pointer)
    }

    pub(super) fn leave_function(&mut self, inst: Inst) -> Result<Next> {
        let Frame::Call(Call { ty, exit, outcome, .. }) = self.tables.frames[self.position.call] else {
            invalid!("the return is outside a function")
        };
        let value = if inst.op == Op::ReturnValue { Some(inst.id(0)?) } else { None };
        let nothing = (Meaning::Scalars(Span::default()), Type::VOID);
        let (meaning, found) = value.map_or(Ok(nothing), |value| self.meaning(value))?;
        if let (Meaning::Refused(_), Some(value)) = (meaning, value) {
            return self.ids.mismatch(value, "a value");
        }
        require!(found == ty, "the function returns another type");
        let is_only_return = outcome == Outcome::NotYet && self.tables.frames.len() == self.position.call + 1;
        let outcome = match exit {
            Some((label, variables)) if !is_only_return => {
                if let Some(value) = value {
                    let (span, _) = self.value(value)?;
                    self.write_variables(variables, span)?;
                }
                self.b.break_to(label);
                Outcome::ThroughVariables
            }
            _ => Outcome::Directly(meaning),
        };
        if let Frame::Call(call) = &mut self.tables.frames[self.position.call] {
            call.outcome = outcome;
        }
        Ok(Next::Stop)
    }

    pub(super) fn end_call(&mut self, call: Call) -> Result<Next> {
        if call.exit.is_some() {
            self.b.end();
        }
        self.tables.is_called[self.position.function] = false;
        (self.position, self.ids.activation) = (call.caller, call.caller_activation);
        let Some(site) = call.site else { return Ok(Next::Done) };
        let site = self.visit(site)?;
        self.set_location(call.caller_location);
        let meaning = match (call.outcome, call.exit) {
            (Outcome::Directly(meaning), _) => meaning,
            (Outcome::ThroughVariables, Some((_, variables))) => {
                Meaning::Scalars(self.read_variables(variables, call.ty)?)
            }
            // The function only discards, or never ends.
            _ => return Ok(Next::Stop),
        };
        self.alias(site.id(1)?, meaning, call.ty)?;
        Ok(Next::Run(site.end()))
    }
}
