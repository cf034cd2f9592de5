//! The stages of a pipeline.

/// A pipeline stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each pixel or sample.
    Fragment,
    /// Runs in work groups.
    #[default]
    Compute,
}
