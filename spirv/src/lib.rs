//! Reads SPIR-V into IR.
