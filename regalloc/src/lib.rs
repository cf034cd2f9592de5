//! Register allocation and scheduling.
