//! Inlines calls, by reading the callee's words again with its parameters bound.

use super::context::Translator;
use super::flow::ControlFlow;
use super::frames::{CallFrame, ConstructFrame, Next, ReturnKind, WalkPosition};
use super::{blocks, memory};
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Activation, Id, LabelId, Marks, Meaning, Span};
use crate::words::RawInst;
use gcnc_ir::Type;
use smallvec::SmallVec;
use spirv::Op;

pub(super) fn call(t: &mut Translator, flow: &mut ControlFlow, callee: Id, site: Option<RawInst>) -> Result<Next> {
    let (Meaning::Function(index), _) = t.ids.get(callee)? else {
        return t.ids.mismatch(callee, "a function");
    };
    let function = &t.directory.functions[index];
    require!(!std::mem::replace(&mut flow.is_called[index], true), "{callee} is recursive");
    if function.blocks.is_empty() {
        unsupported!("calling {callee}, which is in another module");
    }
    let header = RawInst::at(t.words, function.offset)?;
    let ty = t.result_type(header)?;
    let expected = site.map_or(Ok(Type::VOID), |site| t.result_type(site))?;
    require!(ty == expected, "{callee} returns another type");
    let mut arguments = SmallVec::<[_; 8]>::new();
    for argument in site.iter().flat_map(|site| site.ids(3)) {
        if let (Meaning::Refused(_), _) = t.ids.get(argument)? {
            return t.ids.mismatch(argument, "a value");
        }
        arguments.push((t.meaning(argument)?, t.ids.record(argument)?.marks & Marks::NON_UNIFORM));
    }

    flow.activations += 1;
    let caller_activation = std::mem::replace(&mut t.ids.activation, Activation::new(flow.activations));
    bind_parameters(t, header.end(), &arguments)?;
    let exit = (function.blocks.len() > 1).then(|| {
        let variables = t.b.declare(t.types.shape(ty).scalars());
        (t.b.begin_block(), variables)
    });
    let block = LabelId::new(function.blocks.start);
    let caller =
        std::mem::replace(&mut flow.position, WalkPosition { function: index, call: flow.frames.len(), block });
    let (site, caller_location) = (site.map(|site| site.offset), t.location);
    flow.push(ConstructFrame::Call(CallFrame {
        site,
        caller,
        caller_activation,
        caller_location,
        ty,
        exit,
        outcome: ReturnKind::NotYet,
    }))?;
    blocks::enter(t, flow, block)
}

fn bind_parameters(t: &mut Translator, mut offset: u32, arguments: &[((Meaning, Type), Marks)]) -> Result<()> {
    let mut arguments = arguments.iter();
    loop {
        let inst = RawInst::at(t.words, offset)?;
        t.spend(1)?;
        match inst.op {
            Op::Label => break,
            Op::FunctionParameter => {
                let Some(&((meaning, ty), marks)) = arguments.next() else { invalid!("too few arguments are given") };
                require!(ty == t.result_type(inst)?, "the argument for {} has another type", inst.id(1)?);
                t.ids.record_mut(inst.id(1)?)?.marks |= marks;
                let meaning = qualified(t, inst.id(1)?, meaning)?;
                t.alias(inst.id(1)?, meaning, ty)?;
            }
            _ => {}
        }
        offset = inst.end();
    }
    require!(arguments.next().is_none(), "too many arguments are given");
    Ok(())
}

/// An argument as its parameter sees it, which may be coherent, volatile or aliased where the argument is not.
fn qualified(t: &mut Translator, parameter: Id, argument: Meaning) -> Result<Meaning> {
    let annotations = &t.directory.annotations;
    let (Meaning::Pointer(index), false) = (argument, annotations.memory_qualifiers.is_empty()) else {
        return Ok(argument);
    };
    t.spend(annotations.count(t.ids, parameter))?;
    let (mut pointer, own) = (t.store.pointers[index], annotations.of(t.words, t.ids, parameter)?);
    pointer.part.qualifiers |= own.common.qualifiers & annotations.memory_qualifiers;
    t.add_pointer(pointer)
}

pub(super) fn leave_function(t: &mut Translator, flow: &mut ControlFlow, inst: RawInst) -> Result<Next> {
    let ConstructFrame::Call(CallFrame { ty, exit, outcome, .. }) = flow.frames[flow.position.call] else {
        invalid!("the return is outside a function")
    };
    let value = if inst.op == Op::ReturnValue { Some(inst.id(0)?) } else { None };
    let nothing = (Meaning::Scalars(Span::default()), Type::VOID);
    let (meaning, found) = value.map_or(Ok(nothing), |value| t.meaning(value))?;
    if let (Meaning::Refused(_), Some(value)) = (meaning, value) {
        return t.ids.mismatch(value, "a value");
    }
    require!(found == ty, "the function returns another type");
    let is_only_return = outcome == ReturnKind::NotYet && flow.frames.len() == flow.position.call + 1;
    let outcome = match exit {
        Some((label, variables)) if !is_only_return => {
            if let Some(value) = value {
                let (span, _) = t.value(value)?;
                memory::write_variables(t, variables, span)?;
            }
            t.b.break_to(label);
            ReturnKind::ThroughVariables
        }
        _ => ReturnKind::Directly(meaning),
    };
    if let ConstructFrame::Call(call) = &mut flow.frames[flow.position.call] {
        call.outcome = outcome;
    }
    Ok(Next::Stop)
}

pub(super) fn end_call(t: &mut Translator, flow: &mut ControlFlow, call: CallFrame) -> Result<Next> {
    if call.exit.is_some() {
        t.b.end();
    }
    flow.is_called[flow.position.function] = false;
    (flow.position, t.ids.activation) = (call.caller, call.caller_activation);
    let Some(site) = call.site else { return Ok(Next::Done) };
    let site = t.visit(site)?;
    t.set_location(call.caller_location);
    let meaning = match (call.outcome, call.exit) {
        (ReturnKind::Directly(meaning), _) => meaning,
        (ReturnKind::ThroughVariables, Some((_, variables))) => {
            Meaning::Scalars(memory::read_variables(t, variables, call.ty)?)
        }
        // The function only discards, or never ends.
        _ => return Ok(Next::Stop),
    };
    t.alias(site.id(1)?, meaning, call.ty)?;
    Ok(Next::Run(site.end()))
}
