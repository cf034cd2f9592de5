//! Changes to the statements of naga's module.

use super::edits::Places;
use naga::{Block, Expression, Function, Literal, Module, Span, Statement};

/// Puts each `discard` into an `if true` of its own. naga takes it for the end of the invocation, and would drop the
/// statements after it. Its `OpKill` can then become a demotion and a branch to the end of that `if`.
pub fn keep_code_after_discard(module: &mut Module) {
    for Function { body, expressions, result, .. } in functions(module) {
        let mut always = None;
        for_each_statement(body, &mut |statement, span| {
            if matches!(statement, Statement::Kill) {
                let literal = Expression::Literal(Literal::Bool(true));
                let condition = *always.get_or_insert_with(|| expressions.append(literal, *span));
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
        for_each_statement(&mut function.body, &mut |_, span| *span = places.original(*span));
    }
}

fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}

/// Visits a statement after those within it.
fn for_each_statement(block: &mut Block, visit: &mut impl FnMut(&mut Statement, &mut Span)) {
    for (statement, span) in block.span_iter_mut() {
        match statement {
            Statement::Block(inner) => for_each_statement(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                for_each_statement(first, visit);
                for_each_statement(second, visit);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| for_each_statement(&mut case.body, visit))
            }
            _ => {}
        }
        visit(statement, span.unwrap_or(&mut Span::default()));
    }
}
