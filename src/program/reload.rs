//! The differences between a program and the one that replaces it.

use std::collections::{HashMap, HashSet, VecDeque};

use super::compare::{Cause, Difference, differences};
use super::declaration::{Declaration, Site, Uses};
use super::{Change, ChangeKind as Kind, Invalidated, LinkedStage, Program};
use crate::error::quoted;
use crate::limits::Budget;
use crate::reflect::{Access, Binding, Block, Field, Image, compilers};
use crate::requirements::{ConditionKind, Need};
use crate::vulkan::Stages;

/// A declaration of one of the two programs.
#[derive(Clone, Copy)]
struct Side<'p> {
    binding: Binding<'p>,
    site: Site,
    uses: Uses,
}

impl<'p> Side<'p> {
    /// What no stage uses cannot go stale.
    fn all(program: &'p Program) -> Vec<Self> {
        let side = |(index, it): (usize, &Declaration)| Self {
            binding: Binding { variable: program.variable(index) },
            site: it.site,
            uses: it.uses,
        };
        program
            .0
            .declarations
            .iter()
            .enumerate()
            .map(side)
            .filter(|side| !side.uses.stages.is_empty())
            .collect()
    }

    fn name(self) -> String {
        let name =
            compilers::source_name(self.binding.variable).or_else(|| self.binding.lookup_name());
        name.map_or_else(|| self.site.to_string(), str::to_owned)
    }

    /// Only a binding can turn out to have moved.
    fn identity(self) -> (String, Option<Site>) {
        (self.name(), self.site.binding().is_none().then_some(self.site))
    }
}

#[derive(Default)]
struct Report {
    changes: Vec<Change>,
    seen: HashSet<Change>,
}

impl Report {
    fn add(&mut self, change: Change) {
        if self.seen.insert(change.clone()) {
            self.changes.push(change);
        }
    }

    fn general(&mut self, kind: Kind, invalidates: Invalidated, set: Option<u32>, text: String) {
        self.add(Change { kind, invalidates, set, binding: None, path: None, text });
    }

    /// `what` is the rest of a sentence that starts with the path.
    fn at(
        &mut self,
        side: Side<'_>,
        path: String,
        kind: Kind,
        mut invalidates: Invalidated,
        what: &str,
    ) {
        let (set, binding) = side.site.binding().unzip();
        if set.is_none() {
            invalidates -= Invalidated::DESCRIPTORS | Invalidated::BARRIERS;
        }
        if side.binding.variable.block().is_none() {
            invalidates -= Invalidated::CONTENTS;
        }
        self.add(Change {
            kind,
            invalidates,
            set,
            binding,
            text: format!("{} {what}", quoted(&path)),
            path: Some(path),
        });
    }
}

pub(super) fn changes(old: &Program, new: &Program) -> Vec<Change> {
    let mut report = Report::default();
    compare_layouts(old, new, &mut report);
    compare_declarations(old, new, &mut report);
    compare_stages(old, new, &mut report);
    let known: HashSet<_> = old.requirements().needs().map(|need| need.alternatives()).collect();
    let is_limit =
        |need: &Need| need.alternatives().iter().any(|it| it.kind() == ConditionKind::Limit);
    for need in new
        .requirements()
        .needs()
        .filter(|need| !is_limit(need) && !known.contains(need.alternatives()))
    {
        report.general(
            Kind::Requirement,
            Invalidated::REQUIREMENTS,
            None,
            format!("the device now needs {need}"),
        );
    }
    report.changes
}

fn compare_layouts(old: &Program, new: &Program, report: &mut Report) {
    let (old, new) = (old.layout(), new.layout());
    for set in (0..old.sets().len().max(new.sets().len()))
        .filter(|&set| old.sets().get(set) != new.sets().get(set))
    {
        let invalidates = Invalidated::LAYOUT | Invalidated::DESCRIPTORS;
        report.general(
            Kind::SetLayout,
            invalidates,
            Some(set as u32),
            format!("set {set} has another layout"),
        );
    }
    if old.push_ranges() != new.push_ranges() {
        report.general(
            Kind::PushRanges,
            Invalidated::LAYOUT,
            None,
            "the push ranges differ".to_owned(),
        );
    }
}

fn compare_stages(old: &Program, new: &Program, report: &mut Report) {
    if old.vertex_inputs() != new.vertex_inputs() {
        report.general(
            Kind::VertexInputs,
            Invalidated::VERTEX_INPUT,
            None,
            "the vertex stage has other inputs".to_owned(),
        );
    }
    let by_name: HashMap<_, _> =
        old.stages().iter().map(|it| ((it.stage(), it.name()), it)).collect();
    for stage in new.stages() {
        let before = by_name
            .get(&(stage.stage(), stage.name()))
            .copied()
            .or_else(|| old.stage(stage.stage()));
        let name =
            format!("{} {}", stage.stage().the_stage(), quoted(&stage.name().to_string_lossy()));
        let sizes = [before.and_then(LinkedStage::workgroup_size), stage.workgroup_size()];
        if sizes[0] != sizes[1] {
            let [from, to] = sizes
                .map(|size| size.map_or("none".to_owned(), |[x, y, z]| format!("{x} x {y} x {z}")));
            report.general(
                Kind::WorkgroupSize,
                Invalidated::DISPATCH,
                None,
                format!("the workgroup size of {name} was {from} and is {to}"),
            );
        }
        if before.map(LinkedStage::device_address_access).unwrap_or_default()
            != stage.device_address_access()
        {
            report.general(
                Kind::Access,
                Invalidated::BARRIERS,
                None,
                format!("{name} accesses memory behind device addresses in other ways"),
            );
        }
    }
}

/// Pairs the declarations by name: first those in the same place and stages, then the rest.
fn compare_declarations(old: &Program, new: &Program, report: &mut Report) {
    const EVERYTHING: Invalidated =
        Invalidated::DESCRIPTORS.union(Invalidated::CONTENTS).union(Invalidated::BARRIERS);
    let (before, after) = (Side::all(old), Side::all(new));
    let (mut exact, mut by_site, mut by_name) =
        (HashMap::<_, VecDeque<_>>::new(), HashMap::new(), HashMap::new());
    for &side in &before {
        exact.entry((side.name(), side.site, side.uses.stages)).or_default().push_back(side);
        by_site.entry((side.name(), side.site)).or_insert(side);
        by_name.entry(side.identity()).or_insert(side);
    }
    let uses_by_site = |sides: &[Side<'_>]| -> HashMap<Site, Uses> {
        sides
            .chunk_by(|a, b| a.site == b.site)
            .map(|all| {
                (all[0].site, all.iter().fold(Uses::default(), |uses, side| uses.union(side.uses)))
            })
            .collect()
    };
    let (old_uses, new_uses) = (uses_by_site(&before), uses_by_site(&after));
    let mut budget = Budget::for_analysis(16 * (old.weight() + new.weight()) + (1 << 16));
    for &side in &after {
        let same = exact
            .get_mut(&(side.name(), side.site, side.uses.stages))
            .and_then(VecDeque::pop_front);
        match same.or_else(|| {
            by_site
                .get(&(side.name(), side.site))
                .or_else(|| by_name.get(&side.identity()))
                .copied()
        }) {
            None => report.at(side, side.name(), Kind::ResourceAdded, EVERYTHING, "is new"),
            Some(old) => {
                compare_binding(old, side, [old_uses[&old.site], new_uses[&side.site]], report);
                if let (Some(from), Some(to)) =
                    (old.binding.variable.block(), side.binding.variable.block())
                {
                    compare_block(from, to, side, &mut budget, report);
                }
            }
        }
    }
    let kept: HashSet<_> = after.iter().map(|side| side.identity()).collect();
    for side in before.into_iter().filter(|side| !kept.contains(&side.identity())) {
        report.at(side, side.name(), Kind::ResourceRemoved, Invalidated::BARRIERS, "is gone");
    }
}

/// `uses` are those of all variables at each one's site.
fn compare_binding(old: Side<'_>, new: Side<'_>, uses: [Uses; 2], report: &mut Report) {
    let mut add =
        |kind, invalidates, what: String| report.at(new, new.name(), kind, invalidates, &what);
    if old.site != new.site {
        add(
            Kind::ResourceMoved,
            Invalidated::DESCRIPTORS,
            format!("has moved from {} to {}", old.site, new.site),
        );
    } else if !old.binding.ty().dimensions().eq(new.binding.ty().dimensions())
        || old.binding.descriptor_type() != new.binding.descriptor_type()
    {
        add(
            Kind::ResourceMoved,
            Invalidated::DESCRIPTORS | Invalidated::BARRIERS,
            format!("was a `{}` and is a `{}`", old.binding.ty(), new.binding.ty()),
        );
    }
    let view = |side: Side<'_>| {
        side.binding.image().map(|it: Image<'_>| {
            (it.view_type(), it.is_multisampled(), it.sampled_type(), it.image_format())
        })
    };
    if view(old) != view(new) {
        add(
            Kind::Image,
            Invalidated::DESCRIPTORS,
            format!(
                "needs another view: it was a `{}` and is a `{}`",
                old.binding.ty(),
                new.binding.ty()
            ),
        );
    }
    if uses[0].is_depth_compared != uses[1].is_depth_compared {
        add(
            Kind::Image,
            Invalidated::DESCRIPTORS,
            format!(
                "is {} sampled with a depth comparison",
                if uses[1].is_depth_compared { "now" } else { "no longer" }
            ),
        );
    }
    let [from, to] = uses.map(|uses| (uses.reading, uses.writing, uses.atomic));
    if from != to && new.site.binding().is_some() {
        let [from, to] = uses.map(|uses| match uses.access_in(Stages::ALL) {
            access if access == Access::empty() => "none".to_owned(),
            access => format!("{access} in {}", uses.reading | uses.writing),
        });
        add(Kind::Access, Invalidated::BARRIERS, format!("had the access {from} and has {to}"));
    }
}

fn compare_block(
    old: Block<'_>,
    new: Block<'_>,
    side: Side<'_>,
    budget: &mut Budget,
    report: &mut Report,
) {
    let bytes = |size: Option<u64>| {
        size.map_or("an unknown size".to_owned(), |size| format!("{size} bytes"))
    };
    if old.size() != new.size() {
        // The range of a descriptor that was written for the old size may be too short.
        let descriptors = if new.size().zip(old.size()).is_none_or(|(new, old)| new > old) {
            Invalidated::DESCRIPTORS
        } else {
            Invalidated::empty()
        };
        report.at(
            side,
            side.name(),
            Kind::BlockSize,
            Invalidated::CONTENTS | descriptors,
            &format!("had {} and has {}", bytes(old.size()), bytes(new.size())),
        );
    }
    let Ok(found) = differences(old.contents(), new.contents(), true, budget) else {
        return report.at(
            side,
            side.name(),
            Kind::ParameterType,
            Invalidated::CONTENTS,
            "is too large to compare",
        );
    };
    for Difference { path, one, other, cause } in found {
        let offset = |field: Field<'_>| {
            field.offset().map_or("an unknown byte".to_owned(), |offset| format!("byte {offset}"))
        };
        let (kind, what) = match (one, other, cause) {
            (Some(one), Some(other), Cause::Offset) => (
                Kind::ParameterMoved,
                format!("has moved from {} to {}", offset(one), offset(other)),
            ),
            (Some(_), Some(_), Cause::Stride) => {
                (Kind::ParameterMoved, "has another stride or order".to_owned())
            }
            (Some(one), Some(other), _) => (
                Kind::ParameterType,
                format!("was a `{}` and is a `{}`", one.type_name(), other.type_name()),
            ),
            (Some(_), None, _) => (Kind::ParameterRemoved, "is gone".to_owned()),
            _ => (Kind::ParameterAdded, "is new".to_owned()),
        };
        let global = path.strip_prefix('.').filter(|_| {
            compilers::has_global_members(side.binding.variable)
                && side.binding.lookup_name().is_some()
        });
        report.at(
            side,
            global.map_or_else(|| side.name() + &path, str::to_owned),
            kind,
            Invalidated::CONTENTS,
            &what,
        );
    }
}
