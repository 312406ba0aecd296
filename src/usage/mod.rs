//! What each entry point does with each variable, over its call graph.
//!
//! [`scan`] hops over the code once, and [`filter`] keeps the instructions that may concern a resource.
//! [`calls`] orders the functions, callees first. [`trace`] visits each function once and records
//! its effects on [`places`], in terms of its parameters where need be. [`gather`] adds up the
//! functions for each entry point.
//!
//! The same tracer runs at two [`Resolution`]s: for whole resources when a module is read, and
//! for paths into every variable when one of those facts is first asked for.

mod calls;
mod dependence;
mod detail;
mod effects;
mod filter;
mod follow;
mod gather;
mod origins;
mod places;
mod pointers;
mod rules;
mod scan;
mod summary;
mod trace;

pub(crate) use effects::{Effect, Flags};
pub(crate) use gather::{Findings, analyze};
pub(crate) use places::{PlaceIndex, Step};
pub(crate) use scan::{Code, scan};
pub(crate) use trace::Resolution;
