//! What each entry point does with each variable, over its call graph.
//!
//! 1. [`scan`] hops over the code once, and [`filter`] *selects* the instructions that may concern
//!    a resource. [`calls`] orders the functions, callees first.
//! 2. [`trace`] visits each function once. It follows each pointer and handle (an image, a sampler
//!    or the like) to its [origin](origins), which is a [place](places): a variable, or a path into
//!    one. What the code does there is an [effect](effects). Effects on a function's parameters
//!    wait in its [summary] until a call says what was passed.
//! 3. [`findings`] adds up the functions of an entry point when it is asked about.
//!
//! The one tracer runs at three [`Resolution`]s. Only the coarsest runs when a module is read, and
//! none depends on the values of specialization constants.
//!
//! A pointer or handle *escapes* when it goes where tracing cannot follow, such as into an unknown
//! instruction. Its place then counts as read and written, and is marked as inexact.
//!
//! Static use never rests on tracing. It is recorded from an instruction's operands before the
//! instruction is followed, and also in a function where tracing gives up.

mod calls;
mod dependence;
mod effects;
mod filter;
mod findings;
mod folding;
mod follow;
mod located;
mod origins;
mod places;
mod pointers;
mod reach;
mod recent;
mod regions;
mod rules;
mod scan;
mod summary;
mod trace;
mod value_types;
mod visit;

pub(crate) use dependence::Dependence;
pub(crate) use effects::{Flags, NO_RANK};
pub(crate) use findings::{Findings, List};
pub(crate) use folding::fold_code;
pub(crate) use places::{PlaceIndex, Places, Step};
pub(crate) use reach::{Pick, Reach, Region};
pub(crate) use recent::Recent;
pub(crate) use rules::effect_of;
pub(crate) use scan::{Code, scan};
pub(crate) use trace::{Resolution, Subject};
