//! Waits, hazards, branch layout and code objects.
