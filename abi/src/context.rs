//! What every part of the rewrite works with.

use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use gcnc_ir::{BuildError, Builder, Hardware, LocationId, Module, Op, Type, Value};
use gcnc_machine::info::{MachineFunctionInfo, UserData};
use gcnc_machine::target::Target;

/// The builder that is editing the entry point, and the facts that are settled before that begins.
pub struct Context<'a> {
    pub builder: &'a mut Builder,
    /// The declarations of the shader whose outputs leave the function. Its entry point may be with the builder.
    pub module: &'a Module,
    pub usage: &'a Usage,
    pub pipeline: &'a Pipeline,
    pub target: Target,
    pub layout: &'a mut ArgumentLayout,
    pub info: &'a mut MachineFunctionInfo,
}

impl Context<'_> {
    /// Places the builder where its values are visible everywhere. No source line asks for the code there.
    pub fn move_to_start(&mut self) {
        self.builder.position_before(self.builder.function().next(Value::NONE));
        self.builder.set_location(LocationId::default());
    }

    pub fn hardware(&mut self, op: Hardware, ty: Type, operands: &[Value]) -> Value {
        self.builder.instruction(Op::Hardware(op), ty, operands)
    }

    /// The value of an argument that the layout declares, or will.
    pub fn argument(&mut self, arg: Arg, ty: Type) -> Value {
        if let Some(number) = self.layout.name(arg) {
            return self.hardware(Hardware::NamedArgument(number), ty, &[]);
        }
        match self.layout.find(arg) {
            Some(argument) => self.hardware(Hardware::Argument(argument), ty, &[]),
            None => self.fail("an argument was not declared", ty),
        }
    }

    /// A word that the driver puts in a user SGPR.
    pub fn user_word(&mut self, content: UserData) -> Value {
        self.argument(Arg::User(content), Type::I32)
    }

    /// A table whose address the driver puts in user SGPRs.
    pub fn user_table(&mut self, content: UserData) -> Value {
        self.argument(Arg::User(content), Type::CONSTANT_MEMORY)
    }

    /// Reports a broken invariant, and gives a value to go on with until the builder is finished.
    #[cold]
    pub fn fail(&mut self, problem: &'static str, ty: Type) -> Value {
        self.builder.fail(BuildError::Internal(problem));
        self.builder.undef(ty)
    }
}
