//! A strict simulator for GCN code objects.
