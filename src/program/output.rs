//! A fragment stage's outputs as owned data.

use std::sync::Arc;

use crate::reflect::EntryPoint;
use crate::types::ScalarType;
use crate::vulkan::Stage;

/// What a program writes to one color attachment. It borrows nothing, unlike a
/// [`ColorOutput`](crate::pipeline::ColorOutput).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "SV_Target")]
pub struct ShaderOutput {
    pub(super) name: Option<Arc<str>>,
    pub(super) location: u32,
    pub(super) index: u32,
    pub(super) scalar_type: ScalarType,
    pub(super) components: u32,
}

/// Thousands of locations may belong to one variable, so a longer name is cut.
const LONGEST_NAME: usize = 256;

impl ShaderOutput {
    /// None for any but a fragment stage, and `None` if the outputs conflict.
    pub(super) fn all_of(entry: EntryPoint<'_>) -> Option<Vec<Self>> {
        let mut all = Vec::new();
        if entry.stage() != Some(Stage::Fragment) {
            return Some(all);
        }
        for output in entry.color_outputs().ok()? {
            let name = output.variable().name();
            all.push(Self {
                name: name.map(|name| String::from_iter(name.chars().take(LONGEST_NAME)).into()),
                location: output.location(),
                index: output.index(),
                scalar_type: output.scalar_type(),
                components: output.components(),
            });
        }
        Some(all)
    }

    /// The variable's debug name, cut after 256 characters.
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
