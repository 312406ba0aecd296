//! The resources and blocks of a program as a renderer knows them, and which is which after a reload.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::{ChangeKind, Invalidated, Report};
use crate::hash::FastSet;
use crate::program::Program;
use crate::program::blocks::Shapes;
use crate::program::roots::View;
use crate::reflect::compilers::glslang;
use crate::reflect::names::Site;
use crate::reflect::{Field, Variable};
use crate::vulkan::{Stage, Stages};

/// One name at one site. A thing that no stage uses counts too: the renderer still has its values.
pub(super) struct Thing<'p> {
    pub(super) program: &'p Program,
    /// The source's, or that of an anonymous block's type.
    pub(super) name: Option<&'p str>,
    pub(super) site: Site,
    /// The ways in which stages declare it. Never empty.
    pub(super) roots: Vec<usize>,
    pub(super) has_block: bool,
    /// Those that use it.
    pub(super) stages: Stages,
    /// Those that declare it, in their order.
    pub(super) modules: Vec<u32>,
    /// Whether the program has its name at another site too.
    pub(super) has_namesakes: bool,
}

impl<'p> Thing<'p> {
    /// The start of its paths.
    pub(super) fn label(&self) -> String {
        self.name.map_or_else(|| self.site.to_string(), str::to_owned)
    }

    pub(super) fn declaration(&self, root: usize) -> usize {
        self.program.roots()[root].declaration
    }

    pub(super) fn variable(&self, root: usize) -> Variable<'p> {
        self.program.variable(self.declaration(root))
    }

    /// Each root of this version, after the root of an `old` one that it most likely was: one that
    /// has the same type of descriptor and the same stages, or else at least the type.
    pub(super) fn root_pairs(&self, old: &Thing<'_>) -> Vec<(usize, usize)> {
        let ty = |thing: &Thing<'_>, root| thing.variable(root).row().descriptor_type;
        let stages = |thing: &Thing<'_>, root: usize| thing.program.roots()[root].uses.stages;
        let mut alike = queues(old.roots.iter().map(|&it| ((ty(old, it), stages(old, it)), it)));
        let of_type = queues(old.roots.iter().map(|&it| (ty(old, it), it)));
        let mut pairs = Vec::new();
        for &root in &self.roots {
            let key = (ty(self, root), stages(self, root));
            let earlier = alike.get_mut(&key).and_then(VecDeque::pop_front);
            let earlier = earlier.or_else(|| of_type.get(&key.0)?.front().copied());
            pairs.push((earlier.unwrap_or(old.roots[0]), root));
        }
        pairs
    }
}

/// The things in the order of their sites.
pub(super) fn of(program: &Program) -> Vec<Thing<'_>> {
    let mut things: Vec<Thing<'_>> = Vec::new();
    let mut numbers = HashMap::new();
    let mut count_by_name = HashMap::<_, usize>::new();
    for (index, declaration) in program.0.declarations.iter().enumerate() {
        let root = program.root_of(index);
        let variable = program.variable(index);
        let name = program.name_of(root);
        let site = declaration.site;
        // Each stage's shader record is memory of its own, even if another is declared just like it.
        let record = (site == Site::Record).then_some(index);
        let number = *numbers.entry((name, site, record)).or_insert(things.len());
        if number == things.len() {
            *count_by_name.entry(name).or_default() += 1;
            things.push(Thing {
                program,
                name,
                site,
                roots: Vec::new(),
                has_block: false,
                stages: Stages::empty(),
                modules: Vec::new(),
                has_namesakes: false,
            });
        }
        let thing = &mut things[number];
        if record.is_some() || program.roots()[root].declaration == index {
            thing.roots.push(root);
        }
        thing.has_block |= variable.block().is_some();
        thing.stages |= declaration.uses.stages;
        thing.modules.push(declaration.module);
    }
    for thing in &mut things {
        debug_assert!(!thing.roots.is_empty());
        thing.has_namesakes = thing.name.is_some() && count_by_name[&thing.name] > 1;
    }
    things
}

pub(super) struct Matched {
    /// For each new thing, the old one that it was.
    pub(super) earlier: Vec<Option<usize>>,
    /// The old things that no new one was.
    pub(super) gone: Vec<usize>,
}

/// What two things must share, beside their name, to be matched in one round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shared {
    /// The stages, the modules and the name of the block's type.
    Owners,
    Stages,
    Nothing,
}

/// Matches things by name. Two stages may each have a `params` of their own, so among namesakes the
/// owners decide before the site does: the two may have traded bindings.
pub(super) fn matched<'p>(old: &[Thing<'p>], new: &[Thing<'p>]) -> Matched {
    let mut earlier = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for shared in [Shared::Owners, Shared::Stages, Shared::Nothing] {
        for needs_site in [true, false] {
            let free = (0..old.len()).filter(|&at| !is_taken[at]);
            let mut waiting = queues(free.map(|at| (key(&old[at], shared, needs_site), at)));
            for (thing, earlier) in new.iter().zip(&mut earlier).filter(|(_, it)| it.is_none()) {
                let queue = waiting.get_mut(&key(thing, shared, needs_site));
                *earlier = queue.and_then(VecDeque::pop_front);
            }
            earlier.iter().flatten().for_each(|&at| is_taken[at] = true);
        }
    }
    Matched { earlier, gone: (0..old.len()).filter(|&at| !is_taken[at]).collect() }
}

fn key<'t>(thing: &'t Thing<'_>, shared: Shared, needs_site: bool) -> impl Eq + Hash + use<'t> {
    // Only a binding with a name can turn out to have moved.
    let is_fixed = needs_site || thing.name.is_none() || thing.site.binding().is_none();
    let name: Option<&'t str> = thing.name;
    let type_name: Option<&'t str> = glslang::block_name(thing.variable(thing.roots[0]));
    let site = is_fixed.then_some(thing.site);
    let stages = (shared != Shared::Nothing).then_some(thing.stages);
    let owners = (shared == Shared::Owners).then_some((&thing.modules[..], type_name));
    (name, site, stages, owners)
}

/// The numbers under each key, in their order.
pub(super) fn queues<Key: Eq + Hash>(
    numbers: impl Iterator<Item = (Key, usize)>,
) -> HashMap<Key, VecDeque<usize>> {
    let mut queues = HashMap::<Key, VecDeque<usize>>::new();
    for (key, number) in numbers {
        queues.entry(key).or_default().push_back(number);
    }
    queues
}

const CAUSE: &str = "of one type without names, which may have traded places";

/// `things` are those of the new program.
pub(super) fn report<'p>(
    old: &Program,
    new: &'p Program,
    things: &[Thing<'p>],
    report: &mut Report,
) {
    let known = HashSet::<_>::from_iter(old.code_digests());
    let is_changed =
        Vec::from_iter(new.code_digests().map(|it| it.is_none() || !known.contains(&it)));
    // Programs that were stored without code can be told apart only by what they declare.
    if !is_changed.contains(&true)
        || old == new && old.code_digests().chain(new.code_digests()).any(|it| it.is_none())
    {
        return;
    }
    let mut shapes = Shapes::default();
    let mut verdicts = HashMap::new();
    let mut resources = HashMap::<_, Vec<_>>::new();
    for thing in things.iter().filter(|it| it.modules.iter().any(|&at| is_changed[at as usize])) {
        let variable = thing.variable(thing.roots[0]);
        let contents = Vec::from_iter(thing.roots.iter().filter_map(|&root| new.contents(root)));
        if contents.iter().any(|&it| {
            *verdicts.entry(it.type_key()).or_insert_with(|| holds_twins(it, &mut shapes))
        }) {
            report.about(
                thing,
                ChangeKind::Unknown,
                Invalidated::CONTENTS,
                &format!("has members {CAUSE}"),
            );
        }
        if thing.name.is_none() && thing.site.binding().is_some() {
            let descriptors =
                (variable.row().descriptor_type, Vec::from_iter(variable.ty().dimensions()));
            let block = contents.first().map(|&it| shapes.by_value(it));
            resources.entry((descriptors, View::of(variable), block)).or_default().push(thing);
        }
    }
    let mut twins = Vec::from_iter(resources.into_values().filter(|it| it.len() > 1).flatten());
    twins.sort_by_key(|thing| thing.site);
    for thing in twins {
        let what = format!("is one of several resources {CAUSE}");
        report.about(thing, ChangeKind::Unknown, Invalidated::DESCRIPTORS, &what);
    }

    // Where a module has names, what has none is its compiler's own, as the constant of a workgroup size is.
    let is_suspect = |at: usize| is_changed[at] && !new.0.modules[at].has_names();
    let is_new = |stage| new.stage(stage).is_some_and(|it| is_suspect(it.module_index()));
    let inputs = new.vertex_inputs().iter().filter(|it| it.name().or(it.semantic()).is_none());
    let outputs = new.color_outputs().unwrap_or_default().iter().filter(|it| it.name().is_none());
    let mut suspects = (0..is_changed.len()).filter(|&at| is_suspect(at));
    let has_twin_constants =
        suspects.any(|at| has_twins(new.0.modules[at].spec_constants().map(|it| it.scalar_type())));
    let has_twin_inputs = is_new(Stage::Vertex) && has_twins(inputs.map(|it| it.format()));
    let has_twin_outputs =
        is_new(Stage::Fragment) && has_twins(outputs.map(|it| (it.scalar_type(), it.components())));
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
    let mut pending = vec![block];
    let mut seen = FastSet::default();
    while let Some(field) = pending.pop().map(Field::without_arrays) {
        if !seen.insert(field.type_key()) {
            continue;
        }
        let nameless = field.source_fields().filter(|member| member.name().is_none());
        if has_twins(nameless.map(|member| shapes.by_value(member.starting_at(0)))) {
            return true;
        }
        pending.extend(field.source_fields().chain(field.pointee().map(|it| it.root())));
    }
    false
}
