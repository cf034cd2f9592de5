//! Types, values, builder, rewriter, verifier and text form of the IR.
