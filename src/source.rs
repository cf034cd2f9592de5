//! What can be compiled.

use crate::builder::Module;

/// What can be compiled. Pass a reference to either of these, and it converts by itself:
///
/// - bytes, which are SPIR-V in either byte order, or IR text;
/// - a [`Module`] from the builder.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a>(pub(crate) Form<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Bytes(&'a [u8]),
    Built(&'a gcnc_ir::Module),
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Source<'a> {
    fn from(bytes: &'a T) -> Self {
        Self(Form::Bytes(bytes.as_ref()))
    }
}

impl<'a> From<&'a Module> for Source<'a> {
    fn from(module: &'a Module) -> Self {
        Self(Form::Built(&module.0))
    }
}
