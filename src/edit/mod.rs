//! Renumbering in the binary: bindings, sets, locations, and the defaults of specialization constants.

mod bindings;
mod editor;
mod locations;
mod overlaps;
mod rewrite;

pub use editor::Editor;
