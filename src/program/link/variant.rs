//! One way in which stages declare a block.

use std::cell::OnceCell;

use crate::error::StageVariable;
use crate::limits::{Budget, Exhausted};
use crate::program::Program;
use crate::reflect::{EntryPoint, Field, Variable};
use crate::vulkan::Stage;

/// The declarations at one site whose blocks are alike in every name, type and offset.
pub(super) struct Variant<'p> {
    program: &'p Program,
    /// Never empty.
    pub(super) declarations: Vec<usize>,
    pub(super) contents: Field<'p>,
    users: OnceCell<Vec<User<'p>>>,
}

/// An entry point whose code names a block, and its own variable for it.
pub(super) type User<'p> = (EntryPoint<'p>, Variable<'p>);

impl<'p> Variant<'p> {
    pub(super) fn new(program: &'p Program, declaration: usize, contents: Field<'p>) -> Self {
        Self { program, declarations: vec![declaration], contents, users: OnceCell::new() }
    }

    pub(super) fn variable(&self) -> Variable<'p> {
        self.program.variable(self.declarations[0])
    }

    /// The set and binding; `None` for push constants.
    pub(super) fn binding(&self) -> Option<(u32, u32)> {
        self.program.declaration(self.declarations[0]).site.binding()
    }

    pub(super) fn users(&self, budget: &mut Budget) -> Result<&[User<'p>], Exhausted> {
        if let Some(known) = self.users.get() {
            return Ok(known);
        }
        let module_of = |index: usize| self.program.declaration(index).module;
        // The used declarations of a site are in the order of their modules.
        debug_assert!(self.declarations.is_sorted_by_key(|&index| module_of(index)));
        budget.spend(self.program.stages().len() / 16)?;
        let mut users = Vec::new();
        for stage in self.program.stages() {
            let Some(entry) = stage.entry() else { continue };
            let start = self.declarations.partition_point(|&it| module_of(it) < stage.module_index);
            let own = self.declarations[start..].iter();
            for &index in own.take_while(|&&it| module_of(it) == stage.module_index) {
                budget.spend(1)?;
                let variable = self.program.variable(index);
                if entry.usage(variable).is_named() {
                    users.push((entry, variable));
                }
            }
        }
        Ok(self.users.get_or_init(|| users))
    }

    /// The variable for a finding.
    pub(super) fn in_stage(&self) -> StageVariable {
        let stage = self.program.declaration(self.declarations[0]).uses.stages.each().next();
        self.variable().in_stage(stage.unwrap_or(Stage::Vertex), self.variable().describe())
    }
}
