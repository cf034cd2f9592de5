//! Names, and places in the source.

use super::Translator;
use crate::error::Result;
use crate::ids::{Id, Meaning, Span};
use crate::words::Inst;
use gcnc_ir::{Location, LocationId, Type};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

/// The longest name that a value gets, in characters.
const LONGEST_NAME: usize = 64;

impl Translator<'_> {
    /// Gives the scalars of a value the name of `id`, if that has one.
    #[cold]
    pub(super) fn name(&mut self, id: Id, span: Span) {
        self.steps += self.outline.annotations.count(self.ids, id);
        let Some(name) = self.outline.annotations.name(self.words, self.ids, id) else { return };
        self.steps += name.len() + span.len as usize;
        let name: String = name.chars().take(LONGEST_NAME).collect();
        for (index, &scalar) in self.tables.scalars[span.range()].iter().enumerate() {
            match span.len {
                1 => self.b.set_name(scalar, &name),
                2..=4 => self.b.set_name(scalar, &format!("{name}.{}", &"xyzw"[index..=index])),
                _ => self.b.set_name(scalar, &format!("{name}.{index}")),
            }
        }
    }

    #[inline]
    pub(super) fn set_location(&mut self, location: LocationId) {
        self.location = location;
        self.b.set_location(location);
    }

    /// `OpLine` and `OpNoLine`.
    pub(super) fn line(&mut self, inst: Inst) -> Result<()> {
        match inst.op {
            Op::Line if self.options.locations => return self.locate(inst.id(0)?, inst.word(1)?, inst.word(2)?),
            _ => self.set_location(LocationId::default()),
        }
        Ok(())
    }

    pub(super) fn debug_info(&mut self, inst: Inst) -> Result<()> {
        match DebugOp::from_u32(inst.word(3)?) {
            Some(DebugOp::DebugLine) => {
                let (Meaning::Deferred(source), _) = self.ids.get(inst.id(4)?)? else {
                    return self.ids.mismatch(inst.id(4)?, "a DebugSource");
                };
                let file = Inst::at(self.words, source)?.id(4)?;
                let (line, column) = (self.constant(inst.id(5)?)?, self.constant(inst.id(7)?)?);
                self.locate(file, line, column)?;
            }
            Some(DebugOp::DebugNoLine) => self.set_location(LocationId::default()),
            _ => {}
        }
        Ok(())
    }

    fn locate(&mut self, file: Id, line: u32, column: u32) -> Result<()> {
        let location = Location { file: self.file(file)?, line, column };
        let location = if line == 0 { LocationId::default() } else { self.module.add_location(location) };
        self.set_location(location);
        Ok(())
    }

    /// The number of the file that an `OpString` names.
    fn file(&mut self, id: Id) -> Result<u32> {
        let string = match self.ids.get(id)?.0 {
            Meaning::File(file) => return Ok(file),
            Meaning::Deferred(offset) => Some(Inst::at(self.words, offset)?).filter(|inst| inst.op == Op::String),
            _ => None,
        };
        let Some(string) = string else { return self.ids.mismatch(id, "a string") };
        let file = self.module.files.len() as u32;
        self.module.files.push(string.string(1)?.0);
        self.ids.settle(id, Meaning::File(file), Type::VOID)?;
        Ok(file)
    }
}
