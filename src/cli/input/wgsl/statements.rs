//! Changes to the statements of naga's module.

use super::edits::Places;
use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, Literal, LocalVariable, Module, Span,
    Statement, TypeInner,
};

/// Puts each `discard` into an `if true` of its own. naga takes it for the end of the invocation, and would drop the
/// statements after it. Its `OpKill` can then become a demotion and a branch to the end of that `if`.
pub fn keep_code_after_discard(module: &mut Module) {
    for Function { body, expressions, result, .. } in functions(module) {
        let mut always = None;
        for_each_block(body, &mut |block| {
            for statement in block.iter_mut().filter(|statement| matches!(statement, Statement::Kill)) {
                let literal = Expression::Literal(Literal::Bool(true));
                let condition = *always.get_or_insert_with(|| expressions.append(literal, Span::UNDEFINED));
                *statement =
                    Statement::If { condition, accept: Block::from_vec(vec![Statement::Kill]), reject: Block::new() };
            }
        });
        // naga lets a path end with `discard` and no `return`.
        if always.is_some() {
            let value =
                result.as_ref().map(|result| expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED));
            body.push(Statement::Return { value }, Span::UNDEFINED);
        }
    }
}

/// Makes the spans from which naga takes line numbers point into the text as it was written.
pub fn restore_spans(module: &mut Module, places: &Places) {
    for function in functions(module) {
        for_each_block(&mut function.body, &mut |block| {
            block.span_iter_mut().filter_map(|(_, span)| span).for_each(|span| *span = places.original(*span));
        });
    }
}

/// Where a call is given a pointer to a part of a variable, which naga cannot write, gives it a copy of the part and stores
/// that back. WGSL forbids the aliasing that could tell the two apart.
pub fn pass_parts_by_copy(module: &mut Module) {
    let parameters = module.functions.iter().map(|(_, function)| function.arguments.iter().map(|it| it.ty).collect());
    let parameters: Vec<Vec<_>> = parameters.collect();
    let (types, mut globals) = (module.types.take(), module.global_variables.take());
    for Function { body, expressions, local_variables, .. } in functions(module) {
        for_each_block(body, &mut |block| {
            for (mut statement, span) in std::mem::take(block).span_into_iter() {
                let mut copies = Vec::new();
                if let Statement::Call { function, arguments, .. } = &mut statement {
                    for (argument, &parameter) in arguments.iter_mut().zip(&parameters[function.index()]) {
                        let TypeInner::Pointer { base: ty, space } = types[parameter].inner else { continue };
                        let variable = match (&expressions[*argument], space) {
                            (Expression::Access { .. } | Expression::AccessIndex { .. }, AddressSpace::Function) => {
                                Expression::LocalVariable(
                                    local_variables.append(LocalVariable { name: None, ty, init: None }, span),
                                )
                            }
                            (Expression::Access { .. } | Expression::AccessIndex { .. }, AddressSpace::Private) => {
                                let memory_decorations = Default::default();
                                let variable = GlobalVariable {
                                    name: None,
                                    space,
                                    binding: None,
                                    ty,
                                    init: None,
                                    memory_decorations,
                                };
                                Expression::GlobalVariable(globals.append(variable, span))
                            }
                            _ => continue,
                        };
                        let part = std::mem::replace(argument, expressions.append(variable, span));
                        copies.push((part, *argument));
                    }
                }
                copies.iter().for_each(|&(part, variable)| copy(block, expressions, part, variable, span));
                block.push(statement, span);
                copies.iter().for_each(|&(part, variable)| copy(block, expressions, variable, part, span));
            }
        });
    }
    (module.types, module.global_variables) = (types, globals);
}

fn copy(
    block: &mut Block,
    expressions: &mut Arena<Expression>,
    from: Handle<Expression>,
    to: Handle<Expression>,
    span: Span,
) {
    let value = expressions.append(Expression::Load { pointer: from }, span);
    block.push(Statement::Emit(naga::Range::new_from_bounds(value, value)), span);
    block.push(Statement::Store { pointer: to, value }, span);
}

fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}

/// Visits a block after those within it.
fn for_each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => for_each_block(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                for_each_block(first, visit);
                for_each_block(second, visit);
            }
            Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| for_each_block(&mut case.body, visit)),
            _ => {}
        }
    }
    visit(block);
}
