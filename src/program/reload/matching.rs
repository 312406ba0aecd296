//! The resources and blocks of a program as a renderer knows them, and which is which after a reload.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use crate::hash::{FastSet, grouped};
use crate::program::Program;
use crate::reflect::compilers::glslang;
use crate::reflect::{Site, Variable};
use crate::vulkan::Stages;

/// A global variable as all stages declare it: one name at one site. A global that no stage uses counts too: the renderer still has its values.
pub(super) struct Global<'p> {
    pub(super) program: &'p Program,
    /// The source's, or that of an anonymous block's type.
    pub(super) name: Option<&'p str>,
    pub(super) site: Site,
    /// The ways in which stages declare it. Never empty.
    pub(super) roots: Vec<usize>,
    pub(super) has_block: bool,
    /// The stages that use it.
    pub(super) stages: Stages,
    /// The indices of the modules that declare it.
    pub(super) modules: Vec<u32>,
    /// Whether the program has its name at another site too.
    pub(super) has_namesakes: bool,
}

impl<'p> Global<'p> {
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
    pub(super) fn root_pairs(&self, old: &Self) -> Vec<(usize, usize)> {
        let [before, after] = [old, self].map(|global| {
            let ty = |root| global.variable(root).row().descriptor_type;
            let key = |&root: &usize| (ty(root), global.program.roots()[root].uses.stages);
            Vec::from_iter(global.roots.iter().map(key))
        });
        let first_of_type =
            HashMap::<_, _>::from_iter(before.iter().enumerate().rev().map(|(at, it)| (it.0, at)));
        let earlier = paired(&before, &after, &[()], |&key, ()| key);
        let old_root = |at: usize| {
            old.roots[earlier[at].or(first_of_type.get(&after[at].0).copied()).unwrap_or(0)]
        };
        self.roots.iter().enumerate().map(|(at, &root)| (old_root(at), root)).collect()
    }
}

/// The globals in the order of their sites.
pub(super) fn of(program: &Program) -> Vec<Global<'_>> {
    let name_of = |index: usize| program.name_of(program.root_of(index));
    let identity = |&index: &usize| {
        let site = program.declaration(index).site;
        // Each stage's shader record is memory of its own, even if another is declared just like it.
        (name_of(index), site, (site == Site::Record).then_some(index))
    };
    let groups = grouped(0..program.0.declarations.len(), identity);
    let mut count_by_name = HashMap::<_, usize>::new();
    groups.iter().for_each(|group| *count_by_name.entry(name_of(group[0])).or_default() += 1);
    let global = |group: &Vec<usize>| {
        let (name, site, record) = identity(&group[0]);
        let stands_for_root = |&&index: &&usize| {
            record.is_some() || program.roots()[program.root_of(index)].declaration == index
        };
        Global {
            program,
            name,
            site,
            roots: group.iter().filter(stands_for_root).map(|&it| program.root_of(it)).collect(),
            has_block: group.iter().any(|&it| program.variable(it).block().is_some()),
            stages: group.iter().map(|&it| program.declaration(it).uses.stages).collect(),
            modules: group.iter().map(|&it| program.declaration(it).module).collect(),
            has_namesakes: name.is_some() && count_by_name[&name] > 1,
        }
    };
    groups.iter().map(global).collect()
}

/// What two globals must share, beside their name, to be matched in one round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shared {
    /// The stages, the modules and the name of the block's type.
    Owners,
    Stages,
    Nothing,
}

/// Matches globals by name. Two stages may each have a `params` of their own, so among namesakes the
/// owners decide before the site does: the two may have traded bindings.
pub(super) fn matched<'p>(old: &[Global<'p>], new: &[Global<'p>]) -> Vec<Option<usize>> {
    let kinds = [Shared::Owners, Shared::Stages, Shared::Nothing];
    let rounds = kinds.map(|shared| [(shared, true), (shared, false)]);
    paired(old, new, rounds.as_flattened(), |global, (shared, needs_site)| {
        // Only a binding with a name can turn out to have moved.
        let is_fixed = needs_site || global.name.is_none() || global.site.binding().is_none();
        let type_name = glslang::block_name(global.variable(global.roots[0]));
        let site = is_fixed.then_some(global.site);
        let stages = (shared != Shared::Nothing).then_some(global.stages);
        let owners = (shared == Shared::Owners).then_some((&global.modules, type_name));
        (global.name, site, stages, owners)
    })
}

/// For each new item, the position of the old one that it was. Each round takes the items that are still
/// free, and pairs those that have one key in their order.
pub(super) fn paired<'t, Item, Round: Copy, Key: Eq + Hash>(
    old: &'t [Item],
    new: &'t [Item],
    rounds: &[Round],
    key: impl Fn(&'t Item, Round) -> Key,
) -> Vec<Option<usize>> {
    let mut earlier = vec![None; new.len()];
    for &round in rounds {
        let mut waiting = HashMap::<Key, VecDeque<usize>>::new();
        for at in unpaired(old.len(), &earlier) {
            waiting.entry(key(&old[at], round)).or_default().push_back(at);
        }
        for (item, earlier) in new.iter().zip(&mut earlier).filter(|(_, it)| it.is_none()) {
            *earlier = waiting.get_mut(&key(item, round)).and_then(VecDeque::pop_front);
        }
    }
    earlier
}

/// The positions of the `count` old items that no new one was.
pub(super) fn unpaired(count: usize, earlier: &[Option<usize>]) -> Vec<usize> {
    let taken = FastSet::from_iter(earlier.iter().flatten());
    (0..count).filter(|at| !taken.contains(at)).collect()
}
