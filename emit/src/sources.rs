//! What the [`SourceLoc`]s of a shader stand for.

use gcnc_machine::code::SourceLoc;

/// A place in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePosition {
    /// An index into [`Sources::files`].
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column from 1, or 0 if it is not known.
    pub column: u32,
}

/// A shader's source files and locations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    /// The names of the files.
    pub files: Vec<String>,
    /// `SourceLoc(n)` is entry n - 1.
    pub positions: Vec<SourcePosition>,
}

impl Sources {
    /// The place that `location` stands for, if it has a file and a line.
    pub fn position(&self, location: SourceLoc) -> Option<SourcePosition> {
        let position = *self.positions.get(location.0.checked_sub(1)? as usize)?;
        (position.line != 0 && (position.file as usize) < self.files.len()).then_some(position)
    }
}
