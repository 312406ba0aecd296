//! What is valid between the pipelines of a bundle, and almost surely a mistake.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::{Bundle, Share};
use crate::error::quoted;
use crate::hash::FastSet;
use crate::program::Warning;
use crate::program::blocks::is_padding;
use crate::program::warnings::kept;
use crate::reflect::Field;
use crate::reflect::block::leaf::{Differences, Leaf};
use crate::reflect::compilers::source_names;

/// The pointers of one pipeline that are looked behind.
const MOST_POINTERS: usize = 1024;

/// A [`Warning`] about one pipeline of a [`Bundle`], or about two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BundleWarning {
    pipelines: Vec<String>,
    warning: Warning,
}

impl BundleWarning {
    /// The names of the pipelines.
    pub fn pipelines(&self) -> &[String] {
        &self.pipelines
    }

    /// What is wrong with them.
    pub fn warning(&self) -> &Warning {
        &self.warning
    }
}

impl fmt::Display for BundleWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.pipelines.iter().map(|name| quoted(name)));
        write!(f, "in {}, {}", names.join(" and "), self.warning)
    }
}

pub(super) fn find(bundle: &Bundle) -> Vec<BundleWarning> {
    let programs = &bundle.0.programs;
    let about = |positions: &[usize], warning| BundleWarning {
        pipelines: positions.iter().map(|&at| programs[at].0.to_string()).collect(),
        warning,
    };
    let mut all = Vec::new();
    for (at, (_, program)) in programs.iter().enumerate() {
        all.extend(program.warnings().map(|warning| about(&[at], warning.clone())));
    }
    for (Share { set, members }, _) in &bundle.0.shares {
        let first = programs[members[0]].1.layout();
        let others = members
            .iter()
            .map(|&at| (at, programs[at].1.layout()))
            .filter(|&(_, it)| !std::ptr::eq(it, first));
        let mut compatible = others.map(|(at, layout)| (at, first.compatible_sets(layout) as u32));
        if let Some((at, lower_set)) = compatible.find(|(_, count)| count <= set) {
            all.push(about(&[members[0], at], Warning::DisturbedSet { set: *set, lower_set }));
        }
    }
    let mut settled = HashSet::<_>::from_iter(bundle.0.allowed_structs.iter().cloned());
    let mut layouts = HashMap::new();
    let pointers = programs.iter().map(|(_, program)| program.pointers().take(MOST_POINTERS));
    let pointers = Vec::from_iter(
        pointers.map(|all| Vec::from_iter(all.filter(|it| !it.access().is_empty()))),
    );
    for (at, own) in pointers.iter().enumerate() {
        let blocks = own.iter().flat_map(|pointer| pointer.blocks());
        for (whole, stride) in structs_in(blocks.map(|it| (it.root(), it.stride())).collect()) {
            let Some(name) =
                source_names::of_struct(whole.ty()).filter(|&it| !settled.contains(it))
            else {
                continue;
            };
            let known: &mut StructLayout<'_> = layouts.entry(name).or_default();
            if let Some((earlier, difference)) = known.add(at, whole, stride) {
                settled.insert(name.to_owned());
                all.push(about(
                    &[earlier, at],
                    Warning::StructLayouts { name: kept(name), difference },
                ));
            }
        }
    }
    all
}

/// The structs within some values at any depth, each with the stride at which it stands in a row.
fn structs_in(mut pending: Vec<(Field<'_>, Option<u32>)>) -> Vec<(Field<'_>, Option<u32>)> {
    let mut found = Vec::new();
    let mut seen = FastSet::default();
    while let Some((field, stride)) = pending.pop() {
        if field.is_array() {
            pending.extend(field.element(0).map(|element| (element, field.array_stride())));
        } else if field.is_struct() && seen.insert((field.type_key(), stride)) {
            let whole = Field::of_type(field.ty());
            pending.extend(whole.source_fields().map(|member| (member, None)));
            found.push((whole, stride));
        }
    }
    found
}

/// What the pipelines so far have said of the struct of one name, each with the first that did.
#[derive(Default)]
struct StructLayout<'p> {
    stride: Option<(usize, u32)>,
    by_name: HashMap<&'p str, (usize, Leaf, Field<'p>)>,
    by_offset: HashMap<u64, (usize, &'p str)>,
}

impl<'p> StructLayout<'p> {
    /// Takes in a pipeline's declaration, which may have only some members. Gives an earlier pipeline
    /// that disagrees, and in what.
    fn add(
        &mut self,
        pipeline: usize,
        whole: Field<'p>,
        stride: Option<u32>,
    ) -> Option<(usize, String)> {
        for member in whole.source_fields().filter(|&it| !is_padding(it)) {
            let Some((name, offset)) = member.name().zip(member.offset()) else { continue };
            let leaf = Leaf::of(member);
            let (earlier, known, field) =
                self.by_name.entry(name).or_insert((pipeline, leaf.clone(), member));
            if *earlier != pipeline
                && known
                    .differences(&leaf)
                    .intersects(Differences::FOR_LINKING | Differences::PLACE)
            {
                let [first, second] = [*field, member].map(|it| {
                    format!(
                        "a `{}` at byte {} with the strides {:?}",
                        it.type_name(),
                        it.offset().unwrap_or(0),
                        it.strides()
                    )
                });
                return Some((*earlier, format!("{} is {first}, and {second}", quoted(name))));
            }
            let &mut (earlier, other) = self.by_offset.entry(offset).or_insert((pipeline, name));
            if earlier != pipeline && other != name {
                return Some((
                    earlier,
                    format!("byte {offset} belongs to {}, and to {}", quoted(other), quoted(name)),
                ));
            }
        }
        let stride = stride?;
        let &mut (earlier, known) = self.stride.get_or_insert((pipeline, stride));
        (earlier != pipeline && known != stride)
            .then(|| (earlier, format!("its rows have {known} bytes, and {stride}")))
    }
}
