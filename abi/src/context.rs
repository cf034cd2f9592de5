//! What every part of the rewrite works with.

use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use gcnc_ir::{Access, AccessFlags, Alu, Argument, BuildError, Builder, Hardware, LocationId, Module, Op, Type, Value};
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

    /// A word that the driver provides.
    pub fn user_word(&mut self, content: UserData) -> Value {
        self.user_value(content, Type::I32)
    }

    /// A table whose address the driver provides.
    pub fn user_table(&mut self, content: UserData) -> Value {
        self.user_value(content, Type::CONSTANT_MEMORY)
    }

    /// What the driver provides, as a word, a table or a 64-bit address.
    pub fn user_value(&mut self, content: UserData, ty: Type) -> Value {
        let arg = Arg::User(content);
        let is_whole = match ty {
            Type::I64 => false,
            Type::CONSTANT_MEMORY => {
                content.describes_scratch() || self.info.shader.dwords_of(content) == 2 && !self.layout.splits_addresses
            }
            _ => true,
        };
        if self.layout.name(arg).is_some() || is_whole && self.layout.find(arg).is_some() {
            return self.argument(arg, ty);
        }
        match ty {
            Type::I64 | Type::CONSTANT_MEMORY => {
                let halves = self.user_address(content);
                if ty == Type::I64 { self.builder.alu(Alu::Pack, &halves) } else { self.table_of(halves) }
            }
            _ => {
                let word = self.user_part(content, 0);
                self.builder.bitcast(ty, word)
            }
        }
    }

    /// Whether the shader is given `content`, in registers or in the user table.
    pub fn has_user_data(&self, content: UserData) -> bool {
        let shader = &self.info.shader;
        shader.user_sgprs.iter().chain(&shader.user_table).any(|place| place.content == content)
    }

    /// One of the words of `content`.
    pub fn user_part(&mut self, content: UserData, word: u8) -> Value {
        if let Some(first) = self.layout.find(Arg::User(content)) {
            return self.hardware(
                Hardware::Argument(Argument { register: first.register + word, ..first }),
                Type::I32,
                &[],
            );
        }
        let place = self.info.shader.user_table.iter().find(|place| place.content == content);
        let Some(first) = place.map(|place| place.first).filter(|_| content != UserData::UserTable) else {
            return self.fail("user data was not declared", Type::I32);
        };
        let table = self.user_table(UserData::UserTable);
        self.table_word(table, 4 * (u32::from(first) + u32::from(word)))
    }

    /// The halves of an address that the driver provides.
    pub fn user_address(&mut self, content: UserData) -> [Value; 2] {
        let high = self.info.shader.address_high.filter(|_| self.info.shader.dwords_of(content) == 1);
        let low = self.user_part(content, 0);
        [low, if let Some(high) = high { self.builder.i32(high) } else { self.user_part(content, 1) }]
    }

    pub fn table_of(&mut self, halves: [Value; 2]) -> Value {
        self.hardware(Hardware::TableOf, Type::CONSTANT_MEMORY, &halves)
    }

    pub fn table_word(&mut self, table: Value, offset: u32) -> Value {
        let zero = self.builder.i32(0);
        self.builder.load(Type::I32, table, zero, Access { offset, flags: AccessFlags::READ_ONLY })
    }

    /// The `width` bits of `word` from bit `first` up, as a shift and a mask.
    pub fn bit_field(&mut self, word: Value, first: u32, width: u32) -> Value {
        let lowered = self.builder.with_i32(Alu::LShr, word, first);
        self.builder.with_i32(Alu::And, lowered, (1 << width) - 1)
    }

    /// The one of `count` words that has the number `index`. Out of range, a constant gives the last and any other
    /// index the first.
    pub fn choose(&mut self, index: Value, count: u32, word: impl Fn(&mut Context, u32) -> Value) -> Value {
        if let Some(constant) = self.builder.as_constant(index) {
            return word(self, (constant as u32).min(count - 1));
        }
        (1..count).fold(word(self, 0), |earlier, number| {
            let (is_wanted, own) = (self.builder.with_i32(Alu::IEq, index, number), word(self, number));
            self.builder.select(is_wanted, own, earlier)
        })
    }

    /// Reports a broken invariant, and gives a value to go on with until the builder is finished.
    #[cold]
    pub fn fail(&mut self, problem: &'static str, ty: Type) -> Value {
        self.builder.fail(BuildError::Internal(problem));
        self.builder.undef(ty)
    }
}
