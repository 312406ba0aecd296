//! *Twins* are two items of one type without names. If their code has changed, they may have traded
//! places, and nothing shows it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::matching::Global;
use super::{ChangeKind, Changes, Invalidated};
use crate::hash::FastSet;
use crate::program::Program;
use crate::program::blocks::Shapes;
use crate::program::roots::View;
use crate::reflect::Field;
use crate::vulkan::Stage;

const CAUSE: &str = "of one type without names, which may have traded places";

/// Reports the twins in changed modules as unknown. `globals` are those of the new program.
pub(super) fn report<'p>(
    old: &Program,
    new: &'p Program,
    globals: &[Global<'p>],
    report: &mut Changes,
) {
    let known = HashSet::<_>::from_iter(old.code_digests());
    let is_changed =
        Vec::from_iter(new.code_digests().map(|it| it.is_none() || !known.contains(&it)));
    // Programs that were stored without code can be told apart only by what they declare.
    let lacks_code = !old.has_code() || !new.has_code();
    if !is_changed.contains(&true) || (lacks_code && old == new) {
        return;
    }
    let mut shapes = Shapes::default();
    let mut verdicts = HashMap::new();
    let mut resources = HashMap::<_, Vec<_>>::new();
    for global in globals.iter().filter(|it| it.modules.iter().any(|&at| is_changed[at as usize])) {
        let variable = global.variable(global.roots[0]);
        let contents = Vec::from_iter(global.roots.iter().filter_map(|&root| new.contents(root)));
        let mut verdict = |it: &Field<'p>| {
            *verdicts.entry(it.type_key()).or_insert_with(|| holds_twins(*it, &mut shapes))
        };
        if contents.iter().any(&mut verdict) {
            let what = format!("has members {CAUSE}");
            report.about(global, ChangeKind::Unknown, Invalidated::CONTENTS, &what);
        }
        if global.name.is_none() && global.site.binding().is_some() {
            let descriptors =
                (variable.row().descriptor_type, Vec::from_iter(variable.ty().dimensions()));
            let block = contents.first().map(|&it| shapes.by_value(it));
            resources.entry((descriptors, View::of(variable), block)).or_default().push(global);
        }
    }
    let mut twins = Vec::from_iter(resources.into_values().filter(|it| it.len() > 1).flatten());
    twins.sort_by_key(|global| global.site);
    for global in twins {
        let what = format!("is one of several resources {CAUSE}");
        report.about(global, ChangeKind::Unknown, Invalidated::DESCRIPTORS, &what);
    }

    // Where a module has names, what has none is its compiler's own, as the constant of a workgroup size is.
    let is_suspect = |at: usize| is_changed[at] && !new.0.modules[at].has_names();
    let has_suspect = |stage| new.stage(stage).is_some_and(|it| is_suspect(it.module_index()));
    let inputs = new.vertex_inputs().iter().filter(|it| it.name().or(it.semantic()).is_none());
    let outputs = new.color_outputs().unwrap_or_default().iter().filter(|it| it.name().is_none());
    let mut suspects = (0..is_changed.len()).filter(|&at| is_suspect(at));
    let has_twin_constants =
        suspects.any(|at| has_twins(new.0.modules[at].spec_constants().map(|it| it.scalar_type())));
    let has_twin_inputs = has_suspect(Stage::Vertex) && has_twins(inputs.map(|it| it.format()));
    let has_twin_outputs = has_suspect(Stage::Fragment)
        && has_twins(outputs.map(|it| (it.scalar_type(), it.components())));
    for (applies, invalidates, what) in [
        (has_twin_inputs, Invalidated::VERTEX_INPUT, "vertex inputs"),
        (has_twin_outputs, Invalidated::ATTACHMENTS, "color outputs"),
        (has_twin_constants, Invalidated::SPECIALIZATION, "specialization constants"),
    ] {
        if applies {
            report.general(ChangeKind::Unknown, invalidates, format!("there are {what} {CAUSE}"));
        }
    }
}

fn has_twins(mut types: impl Iterator<Item = impl Eq + Hash>) -> bool {
    let mut seen = HashSet::new();
    types.any(|ty| !seen.insert(ty))
}

/// Whether a struct in a block, or behind one of its addresses, has two nameless members of one type.
fn holds_twins<'p>(block: Field<'p>, shapes: &mut Shapes<'p>) -> bool {
    let mut seen = FastSet::default();
    let parts = block.parts(true, &mut FastSet::default()).into_iter().map(Field::without_arrays);
    parts.filter(|it| seen.insert(it.type_key())).any(|whole| {
        let nameless = whole.source_fields().filter(|member| member.name().is_none());
        has_twins(nameless.map(|member| shapes.by_value(member.starting_at(0))))
    })
}
