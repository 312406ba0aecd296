//! The variable that an error is about.

use std::fmt;

use crate::vulkan::Stage;

/// A variable of one stage, as an error names it. It borrows nothing from the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageVariable {
    stage: Stage,
    id: u32,
    name: Option<String>,
    /// The name, id and type for a message, escaped.
    description: String,
}

impl StageVariable {
    pub(crate) fn new(stage: Stage, id: u32, name: Option<&str>, description: String) -> Self {
        // One long name may stand in thousands of findings.
        let name = name.map(|name| name.chars().take(256).collect());
        Self { stage, id, name, description }
    }

    /// The stage that has the variable.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The variable's result id in that stage's module.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The variable's debug name, or its type's for an anonymous block. It is cut after 256
    /// characters, and may have control characters.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

impl fmt::Display for StageVariable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.description, self.stage)
    }
}
