//! What has changed about the alignment that device addresses must have.

use super::Report;
use super::{Change, ChangeKind, Invalidated};
use crate::error::quoted;
use crate::program::alignments::{Alignment, pointee_name};
use crate::program::{LinkedStage, Place, Program, names};

/// The parameters among which the addresses of a type are looked for, to give a change their paths.
const SEARCHED_PARAMETERS: usize = 1024;

/// Beyond this many changed alignments in a module, they get no paths.
const MOST_WITH_PATHS: usize = 16;

/// `old` has the alignments of the module that the stage had before.
pub(super) fn compare(old: &[Alignment], new: &Program, stage: &LinkedStage, report: &mut Report) {
    let demands = new.alignments(stage.module_index()).iter();
    for (number, demand) in demands.filter(|it| old.binary_search(it).is_err()).enumerate() {
        let before = old[..old.partition_point(|it| it.pointee <= demand.pointee)].last();
        let before = before.filter(|it| it.pointee == demand.pointee);
        let in_place_of = before.map(|it| format!(" in place of {}", it.bytes)).unwrap_or_default();
        let demand_in_words = format!("must be a multiple of {}{in_place_of}", demand.bytes);
        let mut change = Change {
            kind: ChangeKind::AddressAlignment,
            invalidates: Invalidated::CONTENTS,
            set: None,
            binding: None,
            path: None,
            text: format!("an address of a {} {demand_in_words}", quoted(&demand.pointee)),
        };
        let searched = if number < MOST_WITH_PATHS { SEARCHED_PARAMETERS } else { 0 };
        let parameters = names::first_fields(new, searched);
        let mut holders = parameters
            .filter(|it| {
                let ty = it.as_field().without_arrays().ty();
                ty.is_address() && pointee_name(ty) == demand.pointee
            })
            .peekable();
        if holders.peek().is_none() {
            report.add(change);
            continue;
        }
        for holder in holders {
            (change.set, change.binding) = match holder.place() {
                Place::Buffer { set, binding, .. } => (Some(set), Some(binding)),
                _ => (None, None),
            };
            change.path = Some(holder.path().to_owned());
            change.text = format!("the address in {} {demand_in_words}", quoted(holder.path()));
            report.add(change.clone());
        }
    }
}
