//! Puts what the verifier finds into the words of the text form.

use crate::verify::{self, Malformed};
use crate::{FunctionId, Module, Value, text};

/// What is wrong with a module, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct VerifyError {
    /// What is wrong.
    pub problem: String,
    /// The function at fault, if it is one, and its instruction or [`Value::NONE`].
    pub at: Option<(FunctionId, Value)>,
    /// The same place in the words of the text form.
    pub place: String,
}

/// Checks that a module is well formed, and gives the first problem if it is not.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    verify::check(module).map_err(|Malformed { problem, at }| {
        let place = match at {
            None => "the module".to_owned(),
            Some((id, Value::NONE)) => format!("function {:?}", module.functions[id].name),
            Some((id, value)) => {
                format!("function {:?}, `{}`", module.functions[id].name, text::print_instruction(module, id, value))
            }
        };
        VerifyError { problem, at, place }
    })
}
