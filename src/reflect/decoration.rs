//! Decorations, and the memory qualifiers among them.

use std::fmt;

use super::view_traits;
use crate::binary::{read_string, text};
use crate::grammar::{Enumerant, OperandKind};
use crate::index::{Annotation, AnnotationList, Key};
use crate::module::Module;
use crate::sort::Sort;

/// One decoration of an id or a member, in whatever form it was applied: a group's counts too.
///
/// See [the list of decorations](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#Decoration).
#[derive(Clone, Copy)]
#[doc(alias("OpDecorate", "decoration_flags"))]
pub struct Decoration<'m> {
    kind: Enumerant<spirv::Decoration>,
    parameters: &'m [u32],
}

view_traits!(Decoration, identity: |this| (this.kind, this.parameters), debug: kind parameters);

impl<'m> Decoration<'m> {
    /// Which decoration it is.
    pub fn kind(self) -> Enumerant<spirv::Decoration> {
        self.kind
    }

    /// The words of its parameters: literals, ids or strings, as its kind has them.
    pub fn parameters(self) -> &'m [u32] {
        self.parameters
    }

    /// The strings that its parameters start with; one that is not UTF-8 comes as `""`.
    pub fn strings(self) -> impl Iterator<Item = &'m str> + Clone + use<'m> {
        let declared = OperandKind::Decoration.enumerant_parameters(self.kind.as_raw());
        let most = match declared.unwrap_or_default() {
            // A decoration that takes one string may be given several.
            [only] if only.kind() == OperandKind::LiteralString => usize::MAX,
            several => {
                several.iter().take_while(|spec| spec.kind() == OperandKind::LiteralString).count()
            }
        };
        std::iter::successors(read_string(self.parameters), |(_, rest)| read_string(rest))
            .take(most)
            .map(|(string, _)| string.to_str().unwrap_or_default())
    }
}

bitflags::bitflags! {
    /// What a shader declares about its use of memory. [`Access`](crate::Access) is what it does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u32 {
        /// `NonWritable`: `readonly` in GLSL.
        const READ_ONLY = 1;
        /// `NonReadable`: `writeonly` in GLSL.
        const WRITE_ONLY = 1 << 1;
        /// `Coherent`.
        const COHERENT = 1 << 2;
        /// `Volatile`.
        const VOLATILE = 1 << 3;
        /// `Restrict`.
        const RESTRICT = 1 << 4;
        /// `Aliased`.
        const ALIASED = 1 << 5;
    }
}

/// The decorations of one id or member.
#[derive(Clone, Copy)]
pub(crate) struct Decorations<'m> {
    module: &'m Module<'m>,
    list: AnnotationList,
}

impl<'m> Decorations<'m> {
    pub(crate) fn new(module: &'m Module<'m>, list: AnnotationList) -> Self {
        Self { module, list }
    }

    pub(crate) fn find(self, key: Key) -> Option<&'m Annotation> {
        self.module.declarations().index.find(self.list, key)
    }

    pub(crate) fn value(self, decoration: spirv::Decoration) -> Option<u32> {
        self.find(Key::of(decoration)).map(|found| found.value)
    }

    /// Each known decoration with its first parameter, in the order in which `find` searches.
    pub(crate) fn values(self) -> impl Iterator<Item = (spirv::Decoration, u32)> + use<'m> {
        self.module.declarations().index.walk(self.list).filter_map(|found| {
            let decoration = spirv::Decoration::from_u32(found.key.decoration()?)?;
            Some((decoration, found.value))
        })
    }

    pub(crate) fn has(self, decoration: spirv::Decoration) -> bool {
        self.value(decoration).is_some()
    }

    pub(crate) fn text(self, key: Key) -> Option<&'m str> {
        text(self.find(key)?.string(self.module.words())?)
    }

    pub(crate) fn qualifiers(self) -> Qualifiers {
        let qualifier = |(decoration, _)| match decoration {
            spirv::Decoration::NonWritable => Qualifiers::READ_ONLY,
            spirv::Decoration::NonReadable => Qualifiers::WRITE_ONLY,
            spirv::Decoration::Coherent => Qualifiers::COHERENT,
            spirv::Decoration::Volatile => Qualifiers::VOLATILE,
            spirv::Decoration::Restrict => Qualifiers::RESTRICT,
            spirv::Decoration::Aliased => Qualifiers::ALIASED,
            _ => Qualifiers::empty(),
        };
        self.values().map(qualifier).collect()
    }

    /// The annotations in the module's order.
    pub(crate) fn annotations(self) -> std::vec::IntoIter<&'m Annotation> {
        let mut all: Vec<&Annotation> = self.module.declarations().index.walk(self.list).collect();
        all.order_by_key(|annotation| annotation.offset);
        all.into_iter()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Decoration<'m>> + Clone + use<'m> {
        self.annotations().filter_map(move |annotation| {
            let kind = Enumerant::from_raw(annotation.key.decoration()?);
            Some(Decoration { kind, parameters: annotation.parameters(self.module.words()) })
        })
    }
}

/// The names in lower case, joined by `+`, as in `read_only+coherent`.
impl fmt::Display for Qualifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

pub(crate) fn write_names(
    f: &mut fmt::Formatter<'_>,
    names: impl Iterator<Item = &'static str>,
) -> fmt::Result {
    f.pad(&names.collect::<Vec<_>>().join("+").to_ascii_lowercase())
}
