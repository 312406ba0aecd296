//! The distinct things that a program's stages declare, and which of them are meant as one.
//!
//! Hundreds of hit shaders may declare one scene buffer, each in its own module. Declarations that
//! are alike in every name, type and offset make one root, so that later work is done once for all.
//! No answer depends on which declarations were joined, only the time that it takes.

use std::collections::HashMap;
use std::ops::Range;

use spirv::ImageFormat;

use super::Program;
use super::blocks::Shapes;
use crate::grammar::Enumerant;
use crate::reflect::compilers::{dxc, slang};
use crate::reflect::{Access, Binding, Site, Variable};
use crate::sort::Sort;
use crate::types::ScalarType;
use crate::vulkan::{Stages, ViewType};

/// One thing that is declared at a site, by any number of stages.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub(super) site: Site,
    /// The first of its declarations, which stands for all.
    pub(super) declaration: usize,
    /// Those of all its declarations.
    pub(super) uses: Uses,
}

impl Root {
    pub(super) fn is_used(&self) -> bool {
        !self.uses.stages.is_empty()
    }
}

/// Of the roots that a declaration equals by value, this many are tried for their pointees, so that
/// the work stays linear.
const MOST_TRIED: usize = 8;

pub(super) struct Roots {
    /// In the order of their first declarations: by site, and there the used ones first.
    pub(super) list: Vec<Root>,
    /// The index of each declaration's root.
    pub(super) of_declaration: Vec<usize>,
}

pub(super) fn of(program: &Program) -> Roots {
    let declarations = &program.0.declarations;
    let mut roots: Vec<Root> = Vec::with_capacity(declarations.len());
    let mut of_declaration = Vec::with_capacity(declarations.len());
    let mut shapes = Shapes::default();
    let mut by_value = HashMap::new();
    let contents = |index| Some(program.variable(index).block()?.contents());
    for (index, &Declaration { site, uses, .. }) in declarations.iter().enumerate() {
        let mut number = roots.len();
        if program.declared_at(site).len() > 1 {
            let variable = program.variable(index);
            let names = (variable.name(), variable.ty().without_arrays().name());
            let dimensions = Vec::from_iter(variable.ty().dimensions());
            let image = (View::of(variable), Binding { variable }.input_attachment_index());
            let descriptors = (variable.row().descriptor_type, dimensions, image);
            let own = contents(index);
            let key = (site, names, descriptors, own.map(|it| shapes.by_value(it)));
            let similar: &mut Vec<usize> = by_value.entry(key).or_default();
            let same = similar.iter().rev().take(MOST_TRIED).find(|&&root| {
                let mut pair = own.into_iter().zip(contents(roots[root].declaration));
                pair.all(|(own, other)| {
                    shapes.are_alike(own.without_arrays(), other.without_arrays())
                })
            });
            match same {
                Some(&root) => number = root,
                None => similar.push(number),
            }
        }
        of_declaration.push(number);
        match roots.get_mut(number) {
            Some(root) => root.uses = root.uses.union(uses),
            None => roots.push(Root { site, declaration: index, uses }),
        }
    }
    Roots { list: roots, of_declaration }
}

/// With which others at its site a variable must agree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Sharing {
    /// With all: it is the one buffer or image there.
    Whole,
    /// With those of its name: it is an array, whose elements may hold different blocks, or one of
    /// several views that a stage has of a buffer.
    ByName,
    /// With none: aliasing was allowed, it is a view of a bindless heap, or it is one group's shader record.
    Free,
}

/// A root, with the rule by which it is compared.
#[derive(Clone, Copy)]
pub(super) struct Claim<'p> {
    pub(super) program: &'p Program,
    pub(super) root: usize,
    pub(super) sharing: Sharing,
    /// What it counts as in a comparison.
    pub(super) owner: usize,
}

impl<'p> Claim<'p> {
    pub(super) fn variable(&self) -> Variable<'p> {
        self.program.variable(self.program.roots()[self.root].declaration)
    }

    pub(super) fn site(&self) -> Site {
        self.program.roots()[self.root].site
    }

    pub(super) fn name(&self) -> Option<&'p str> {
        self.program.name_of(self.root)
    }

    /// Whether both are views that Slang may have made of one byte-address buffer.
    pub(super) fn is_raw_view_like(&self, other: &Self) -> bool {
        self.name() == other.name()
            && [self, other].iter().all(|it| slang::may_be_byte_address_buffer(it.variable()))
    }
}

/// The groups among the claims at one site whose blocks are meant to be the same memory.
pub(super) fn groups<'p>(claims: &[Claim<'p>]) -> Vec<Vec<Claim<'p>>> {
    let is_whole = |claim: &Claim<'p>| claim.sharing == Sharing::Whole;
    let mut blocks = claims.to_vec();
    blocks.retain(|claim| claim.sharing != Sharing::Free && claim.variable().block().is_some());
    let mut groups = vec![Vec::from_iter(blocks.iter().copied().filter(is_whole))];
    if !blocks.iter().all(is_whole) {
        blocks.order_by_key(Claim::name);
        let by_name = blocks.chunk_by(|a, b| a.name() == b.name());
        groups.extend(by_name.filter(|it| !it.iter().all(is_whole)).map(<[_]>::to_vec));
    }
    groups.retain(|it| it.len() > 1 && !it.iter().all(|claim| claim.is_raw_view_like(&it[0])));
    groups
}

impl Program {
    /// The indices of the roots at a site.
    pub(super) fn roots_at(&self, site: Site) -> Range<usize> {
        let roots = self.roots();
        roots.partition_point(|it| it.site < site)..roots.partition_point(|it| it.site <= site)
    }

    /// All roots are listed but those that only repeat, unused, what another stage uses.
    pub(super) fn is_listed(&self, root: usize) -> bool {
        let all = self.roots();
        all[root].is_used() || !all[self.roots_at(all[root].site).start].is_used()
    }

    /// A claim for each listed root at a site. Its owner is the root.
    pub(super) fn claims_at(&self, site: Site) -> Vec<Claim<'_>> {
        let is_free = site == Site::Record || self.0.aliased.binary_search(&site).is_ok();
        let has_views = self.has_views(site);
        let mut claims = Vec::new();
        for root in self.roots_at(site).filter(|&root| self.is_listed(root)) {
            let variable = self.variable(self.roots()[root].declaration);
            let sharing = if is_free || slang::is_heap(variable) || dxc::is_heap(variable) {
                Sharing::Free
            } else if has_views || variable.ty().dimensions().next().is_some() {
                Sharing::ByName
            } else {
                Sharing::Whole
            };
            claims.push(Claim { program: self, root, sharing, owner: root });
        }
        claims
    }

    /// Whether one stage uses several variables at a binding, which it then means as views of one buffer.
    pub(super) fn has_views(&self, site: Site) -> bool {
        let declared = &self.0.declarations[self.declared_at(site)];
        for in_module in declared.chunk_by(|a, b| a.module == b.module) {
            let mut seen = Stages::empty();
            for declaration in in_module {
                if seen.intersects(declaration.uses.stages) {
                    return site != Site::Push;
                }
                seen |= declaration.uses.stages;
            }
        }
        false
    }
}

/// A variable of one of the program's modules, and what the stages do with it.
#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub(super) site: Site,
    /// Among the program's modules.
    pub(super) module: u32,
    /// The variable's row in that module.
    pub(super) variable: u32,
    pub(super) uses: Uses,
}

impl Declaration {
    pub(super) fn is_used(&self) -> bool {
        !self.uses.stages.is_empty()
    }

    /// The order of a program's declarations: by site, and there the used ones first.
    pub(super) fn key(&self) -> impl Ord + use<> {
        (self.site, !self.is_used(), self.module, self.variable)
    }
}

/// What the stages do with a variable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Uses {
    /// Those that statically use it.
    pub(super) stages: Stages,
    pub(super) reading: Stages,
    pub(super) writing: Stages,
    pub(super) atomic: Stages,
    pub(super) is_depth_compared: bool,
}

impl Uses {
    pub(super) fn new(stages: Stages, access: Access, is_depth_compared: bool) -> Self {
        let with = |kind| if access.contains(kind) { stages } else { Stages::empty() };
        Self {
            stages,
            reading: with(Access::READ),
            writing: with(Access::WRITE),
            atomic: with(Access::ATOMIC),
            is_depth_compared,
        }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            stages: self.stages | other.stages,
            reading: self.reading | other.reading,
            writing: self.writing | other.writing,
            atomic: self.atomic | other.atomic,
            is_depth_compared: self.is_depth_compared || other.is_depth_compared,
        }
    }

    pub(super) fn access_in(self, stages: Stages) -> Access {
        let mut access = Access::empty();
        access.set(Access::READ, self.reading.intersects(stages));
        access.set(Access::WRITE, self.writing.intersects(stages));
        access.set(Access::ATOMIC, self.atomic.intersects(stages));
        access
    }
}

/// All that a view must have to suit an image variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    view_type: Option<ViewType>,
    is_multisampled: bool,
    sampled_type: Option<ScalarType>,
    format: Enumerant<ImageFormat>,
}

impl View {
    /// `None` for a variable that is not an image or a texel buffer.
    pub(super) fn of(variable: Variable<'_>) -> Option<Self> {
        let image = Binding { variable }.image()?;
        Some(Self {
            view_type: image.view_type(),
            is_multisampled: image.is_multisampled(),
            sampled_type: image.sampled_type(),
            format: image.image_format(),
        })
    }

    /// Whether both have one dimension (07752), one numeric type (07753) and one sample count.
    pub(super) fn has_kind_of(self, other: Self) -> bool {
        // Floats of any width are read from the same formats.
        let numbers = |view: Self| view.sampled_type.filter(|it| !it.is_float());
        self.view_type == other.view_type
            && self.is_multisampled == other.is_multisampled
            && numbers(self) == numbers(other)
    }

    /// Whether one view can serve both. A shader that names no format takes any.
    pub(super) fn suits(self, other: Self) -> bool {
        let is_open = |view: Self| view.format == ImageFormat::Unknown;
        self.has_kind_of(other) && (self.format == other.format || is_open(self) || is_open(other))
    }

    /// The image that a variable is, with all that its view must have.
    pub(super) fn in_words(self, variable: Variable<'_>) -> String {
        let numbers = self.sampled_type.map(|scalar| format!("<{scalar}>")).unwrap_or_default();
        let mut text = format!("{}{numbers}", variable.ty().without_arrays());
        if self.format != ImageFormat::Unknown {
            text += &format!(" in the format {}", self.format);
        }
        text
    }
}
