//! Descriptor bindings and sets.

use std::fmt;

use spirv::Decoration;

use super::block::Block;
use super::decoration::Qualifiers;
use super::ty::{Image, TypeKind};
use super::variable::{Variable, variable_view};
use super::view_traits;
use crate::error::{Error, ErrorKind, Result, listed, not_found, quoted};
use crate::module::Module;
use crate::resource::DescriptorCount;
use crate::vulkan::DescriptorType;

/// A variable that is bound through a descriptor set. Several may share one set and number.
///
/// ```
/// use spirv_lens::{DescriptorType, Module};
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let lighting = module.binding("lighting")?;
/// assert_eq!((lighting.set(), lighting.binding()), (0, 1));
/// assert_eq!(lighting.descriptor_type(), Some(DescriptorType::UniformBuffer));
/// assert_eq!(lighting.block()?.field("lights[2].color")?.offset(), Some(96));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Binding<'m> {
    pub(crate) variable: Variable<'m>,
}

variable_view!(Binding, debug: set binding descriptor_type count);

impl<'m> Binding<'m> {
    /// Its descriptor set; 0 if the shader gives none.
    #[inline]
    pub fn set(self) -> u32 {
        self.variable.row().set
    }

    /// Its number within the set.
    #[inline]
    pub fn binding(self) -> u32 {
        self.variable.row().binding
    }

    /// Its descriptor type; `None` if Vulkan has none for it that this crate knows.
    #[inline]
    pub fn descriptor_type(self) -> Option<DescriptorType> {
        self.variable.row().descriptor_type
    }

    /// How many descriptors it declares.
    #[inline]
    pub fn count(self) -> DescriptorCount {
        self.variable.row().count
    }

    /// For an input attachment, its index in the subpass.
    pub fn input_attachment_index(self) -> Option<u32> {
        self.variable.decorated().value(Decoration::InputAttachmentIndex)
    }

    /// The qualifiers of the variable, and those that all members of its block share.
    pub fn qualifiers(self) -> Qualifiers {
        self.variable.qualifiers()
    }

    /// The layout of a uniform or storage buffer.
    ///
    /// # Errors
    ///
    /// If it is no buffer.
    pub fn block(self) -> Result<Block<'m>> {
        self.variable.block().ok_or_else(|| {
            let message = format!("{} is a {}, not a block", self.variable.describe(), self.ty());
            Error::new(ErrorKind::InvalidArgument, message)
        })
    }

    /// The image's type, for any kind of image or texel buffer.
    pub fn image(self) -> Option<Image<'m>> {
        match self.ty().without_arrays().kind() {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// The name of its block's type, which stands in for the name of an anonymous block.
    pub(crate) fn block_name(self) -> Option<&'m str> {
        Some(self.ty().without_arrays()).filter(|ty| ty.is_struct())?.name()
    }

    pub(crate) fn lookup_name(self) -> Option<&'m str> {
        self.name().or_else(|| self.block_name())
    }
}

/// Says which binding is meant: a name, or a `(set, binding)` pair.
///
/// A name is the variable's. Where no variable has it, it may be the name of a block's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKey {
    /// By name.
    Name(String),
    /// By set and number.
    Number(u32, u32),
}

impl BindingKey {
    /// The bindings among `candidates` that are meant; at least one.
    pub(crate) fn select<'m>(
        &self,
        candidates: impl Iterator<Item = Binding<'m>> + Clone,
    ) -> Result<Vec<Binding<'m>>> {
        let matching = |is_meant: &dyn Fn(Binding<'m>) -> bool| {
            Some(candidates.clone().filter(|&binding| is_meant(binding)).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        match self {
            Self::Number(set, number) => matching(&|it| {
                (it.set(), it.binding()) == (*set, *number)
            })
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is nothing at {self}"))),
            Self::Name(name) => matching(&|it| it.name() == Some(name))
                .or_else(|| matching(&|it| it.block_name() == Some(name)))
                .ok_or_else(|| {
                    not_found("binding", name, candidates.clone().filter_map(Binding::lookup_name))
                }),
        }
    }
}

impl From<&str> for BindingKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for BindingKey {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<(u32, u32)> for BindingKey {
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Number(set, binding)
    }
}

impl From<Binding<'_>> for BindingKey {
    fn from(binding: Binding<'_>) -> Self {
        Self::Number(binding.set(), binding.binding())
    }
}

impl fmt::Display for BindingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Number(set, binding) => write!(f, "set {set}, binding {binding}"),
        }
    }
}

/// The bindings that a module declares in one set.
#[derive(Clone, Copy)]
pub struct DescriptorSet<'m> {
    module: &'m Module<'m>,
    set: u32,
    rows: &'m [u32],
}

view_traits!(DescriptorSet, identity: |this| (this.module.address(), this.set), debug: set);

impl<'m> DescriptorSet<'m> {
    /// The set's number.
    pub fn set(self) -> u32 {
        self.set
    }

    /// Its bindings by number, aliases included.
    pub fn bindings(self) -> impl ExactSizeIterator<Item = Binding<'m>> + Clone + use<'m> {
        self.rows.iter().map(move |&row| self.module.binding_at(row))
    }
}

/// # Bindings
impl Module<'_> {
    /// All declared bindings, used or not, by set and number.
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = Binding<'_>> + Clone {
        self.declarations().bindings.iter().map(|&row| self.binding_at(row))
    }

    /// The binding with a name, or at a `(set, binding)`.
    ///
    /// # Errors
    ///
    /// If there is none, or there are several; [`descriptor_set`](Self::descriptor_set) lists aliases.
    pub fn binding(&self, key: impl Into<BindingKey>) -> Result<Binding<'_>> {
        let key = key.into();
        match key.select(self.bindings())?[..] {
            [only] => Ok(only),
            ref several => {
                let all = listed(several.iter().map(|binding| binding.variable.describe()));
                Err(Error::new(
                    ErrorKind::Ambiguous,
                    format!("{key} stands for several variables: {all}"),
                ))
            }
        }
    }

    /// The sets that have bindings, by number.
    pub fn descriptor_sets(&self) -> impl Iterator<Item = DescriptorSet<'_>> + Clone {
        let set_of = |row: u32| self.binding_at(row).set();
        let sets = self.declarations().bindings.chunk_by(move |&a, &b| set_of(a) == set_of(b));
        let sets: Vec<_> =
            sets.map(|rows| DescriptorSet { module: self, set: set_of(rows[0]), rows }).collect();
        sets.into_iter()
    }

    /// The set with this number, if it has bindings.
    pub fn descriptor_set(&self, set: u32) -> Option<DescriptorSet<'_>> {
        self.descriptor_sets().find(|found| found.set == set)
    }

    #[inline]
    pub(crate) fn binding_at(&self, row: u32) -> Binding<'_> {
        Binding { variable: self.variable_at(row) }
    }
}
