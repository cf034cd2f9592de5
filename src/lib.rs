//! gcnc.
