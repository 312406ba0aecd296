//! A vertex stage's inputs as owned data.

use std::sync::Arc;

use crate::error::quoted;
use crate::reflect::compilers::{dxc, slang};
use crate::reflect::interface::leaves::Leaf;
use crate::reflect::{InterfaceVariable, Member};
use crate::vulkan::Format;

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

/// Thousands of members may share one variable's name, so a longer one is not copied for each.
const LONGEST_PREFIX: usize = 256;

fn source_name(variable: InterfaceVariable<'_>, member: Option<Member<'_>>) -> Option<Arc<str>> {
    let is_wrapper = slang::wrapped(variable.ty().without_arrays()).is_some();
    let (Some(member), false) = (member, is_wrapper) else {
        return variable.name().map(Arc::from);
    };
    Some(match (variable.name(), member.name()?) {
        (Some(prefix), own) if prefix.len() <= LONGEST_PREFIX => format!("{prefix}.{own}").into(),
        (_, own) => own.into(),
    })
}
