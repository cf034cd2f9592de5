//! Passes and analyses on the IR.
