//! Global variables and entry points, and the one pass over a module's declarations.

mod declarations;
mod descriptor;
mod entry;
mod variable;
mod whole;

pub(crate) use declarations::Declarations;
pub use descriptor::DescriptorCount;
pub(crate) use entry::EntryRow;
pub(crate) use variable::{Role, VariableRow};
pub(crate) use whole::check_whole;
