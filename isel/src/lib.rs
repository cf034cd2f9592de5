//! Instruction selection.
