//! What a stage exchanges with its neighbours and with the fixed functions.

pub(crate) mod feedback;
pub(crate) mod leaves;
pub(crate) mod listing;
pub(crate) mod memory;
mod placement;
mod variable;

pub use feedback::{FeedbackBuffer, FeedbackOutput};
pub(crate) use variable::vector_format;
pub use variable::{InterfaceMember, InterfaceVariable, Interpolation};
