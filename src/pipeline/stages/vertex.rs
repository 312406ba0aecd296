//! The two ends of a graphics pipeline: vertex attributes and color outputs.

use std::sync::Arc;

use spirv::StorageClass;

use super::VertexLayout;
use crate::error::{Result, bail, error_of, quoted};
use crate::reflect::compilers::{dxc, slang};
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::reflect::{EntryPoint, InterfaceVariable, Member, vector_format};
use crate::sort::Sort;
use crate::types::ScalarType;
use crate::vulkan::{Format, Stage};

fn vertex_leaves(entry: EntryPoint<'_>) -> Result<Vec<Leaf<'_>>> {
    entry.require_stage(&[Stage::Vertex])?;
    leaves(entry, StorageClass::Input)
}

/// The leaves that one attribute feeds: those of a location, and of the next one too where a
/// 64-bit vector reaches into it.
fn by_attribute<'l, 'm>(mut leaves: &'l [Leaf<'m>]) -> impl Iterator<Item = &'l [Leaf<'m>]> {
    std::iter::from_fn(move || {
        let mut end = leaves.first()?.cells().end;
        let sharing = leaves.iter().take_while(|leaf| {
            let is_shared = leaf.cells().start < end.next_multiple_of(4);
            end = end.max(leaf.cells().end);
            is_shared
        });
        let (attribute, rest) = leaves.split_at(sharing.count());
        leaves = rest;
        Some(attribute)
    })
}

fn format_of(sharing: &[Leaf<'_>]) -> Result<Format> {
    let format = vector_format(sharing[0].scalar, components(sharing)?);
    format
        .ok_or_else(|| error_of!(Indeterminate, "no vertex format holds {}", sharing[0].describe()))
}

/// The components that the leaves of one attribute or attachment need together.
fn components(sharing: &[Leaf<'_>]) -> Result<u32> {
    let first = &sharing[0];
    if let Some(other) = sharing.iter().find(|leaf| leaf.scalar != first.scalar) {
        let both = format!("{} and {}", first.describe(), other.describe());
        bail!(Conflict, "location {} holds both {both}", other.location);
    }
    // Cells are the 32-bit components of all locations, four to each.
    let end = sharing.iter().map(|leaf| leaf.cells().end).fold(0, u64::max);
    Ok((end - 4 * u64::from(first.location)) as u32 / first.width())
}

impl<'m> EntryPoint<'m> {
    /// A vertex stage's attributes in one buffer: by location, tightly packed, and in the shader's own
    /// types. Without attributes there is no buffer.
    ///
    /// # Errors
    ///
    /// For another stage, or an input that no format can hold.
    pub fn vertex_input(self) -> Result<VertexLayout> {
        let inputs = vertex_leaves(self)?;
        VertexLayout::packed(by_attribute(&inputs).map(|it| Ok((it[0].location, format_of(it)?))))
    }

    /// A vertex stage's attributes as owned data, by location, for a
    /// [`VertexLayout`](crate::pipeline::VertexLayout) of several streams or other formats.
    ///
    /// # Errors
    ///
    /// For another stage, or an input that no format can hold.
    pub fn shader_inputs(self) -> Result<Vec<ShaderInput>> {
        let leaves = vertex_leaves(self)?;
        let mut inputs = Vec::with_capacity(leaves.len());
        let mut previous = None;
        for sharing in by_attribute(&leaves) {
            let owner = Some((sharing[0].variable, sharing[0].member));
            let earlier = if previous == owner { inputs.last() } else { None };
            inputs.push(ShaderInput::new(&sharing[0], format_of(sharing)?, earlier));
            previous = owner;
        }
        Ok(inputs)
    }

    /// A fragment stage's color outputs, by location and index.
    ///
    /// # Errors
    ///
    /// For another stage, or outputs of different types in one location.
    pub fn color_outputs(self) -> Result<Vec<ShaderOutput>> {
        self.require_stage(&[Stage::Fragment])?;
        let mut leaves = leaves(self, StorageClass::Output)?;
        let attachment = |leaf: &Leaf<'m>| (leaf.location, leaf.variable.index());
        leaves.order_by_key(attachment);
        let mut outputs = Vec::new();
        for sharing in leaves.chunk_by(|a, b| attachment(a) == attachment(b)) {
            let Leaf { variable, location, scalar: scalar_type, .. } = sharing[0];
            let name =
                variable.name().map(|it| String::from_iter(it.chars().take(LONGEST_NAME)).into());
            let components = components(sharing)?;
            let index = variable.index();
            outputs.push(ShaderOutput { name, location, index, scalar_type, components });
        }
        Ok(outputs)
    }
}

/// What a vertex stage reads from one attribute. A matrix or an array has one for each column or
/// element, all with one name. It borrows nothing, and a [`VertexLayout`](super::VertexLayout) is
/// made from a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderInput {
    pub(crate) name: Option<Arc<str>>,
    pub(crate) semantic: Option<Arc<str>>,
    pub(crate) location: u32,
    pub(crate) format: Format,
    /// Whether it is a further column or element of the input before it in the list.
    pub(crate) continues: bool,
}

impl ShaderInput {
    /// `earlier` is the attribute before it, if that is part of the same value.
    pub(super) fn new(leaf: &Leaf<'_>, format: Format, earlier: Option<&Self>) -> Self {
        let location = leaf.location;
        if let Some(earlier) = earlier {
            return Self { location, format, continues: true, ..earlier.clone() };
        }
        let member = leaf.declared_member();
        let name = source_name(leaf.variable, member);
        let semantic = member.map_or_else(|| dxc::semantic(leaf.variable), dxc::member_semantic);
        Self { name, semantic: semantic.map(Arc::from), location, format, continues: false }
    }

    /// The variable's debug name, followed by `.member` in a struct.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The HLSL semantic, if the compiler recorded it.
    pub fn semantic(&self) -> Option<&str> {
        self.semantic.as_deref()
    }

    /// The attribute's location.
    pub fn location(&self) -> u32 {
        self.location
    }

    /// The format that holds the shader's type as it is, such as `R32G32B32Sfloat` for a `vec3`.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether it goes by a name when that is no input's whole name or semantic.
    ///
    /// Slang calls a struct's field `input.position`, where GLSL has `position`.
    pub(super) fn is_also_called(&self, other: &str) -> bool {
        let Some(name) = self.name() else { return false };
        name.strip_suffix(other).is_some_and(|start| start.ends_with('.'))
    }

    pub(super) fn describe(&self) -> String {
        let name = self.name().map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        format!("the input{name} at location {}", self.location)
    }
}

/// Thousands of members or locations may share one variable's name, so a longer one is not copied for each.
const LONGEST_NAME: usize = 256;

fn source_name(variable: InterfaceVariable<'_>, member: Option<Member<'_>>) -> Option<Arc<str>> {
    let is_wrapper = slang::wrapped(variable.ty().without_arrays()).is_some();
    let Some(member) = member.filter(|_| !is_wrapper) else {
        return variable.name().map(Arc::from);
    };
    Some(match (variable.name(), member.name()?) {
        (Some(prefix), own) if prefix.len() <= LONGEST_NAME => format!("{prefix}.{own}").into(),
        (_, own) => own.into(),
    })
}

/// What a fragment stage writes to one color attachment. It borrows nothing.
///
/// See [the fragment output interface](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-fragmentoutput).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "SV_Target")]
pub struct ShaderOutput {
    pub(crate) name: Option<Arc<str>>,
    pub(crate) location: u32,
    pub(crate) index: u32,
    pub(crate) scalar_type: ScalarType,
    pub(crate) components: u32,
}

impl ShaderOutput {
    /// The variable's debug name, cut after 256 characters; the first, if several share the location.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The number of the color attachment.
    pub fn location(&self) -> u32 {
        self.location
    }

    /// Which source of dual-source blending it is; 0 otherwise.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The type of its components. The attachment's format must be of the same numeric kind.
    pub fn scalar_type(&self) -> ScalarType {
        self.scalar_type
    }

    /// The number of components, up to the last that it has.
    pub fn components(&self) -> u32 {
        self.components
    }
}
