//! Finds what a module has to generate: its blocks, its pointees, its vertices and its constants.

mod assemble;
mod blocks;
mod lower;
mod pointees;
mod vertex;

use self::lower::Lowering;
use super::model::Model;
use super::model::form::Element;
use super::model::shader::{Named, Shader};
use super::names::case::clipped;
use super::omission::{Omission, Refusal};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::{EntryPoint, Field};
use crate::types::TypeIndex;
use crate::vulkan::Stage;

/// Adds the records of a module to the model, and a [`Shader`] for the module itself.
pub(super) fn add_module<'m>(model: &mut Model, name: &str, module: &'m Module<'m>) {
    let mut collector = Collector {
        module,
        lowering: Lowering::new(model),
        shader: Shader { name: name.to_owned(), ..Shader::default() },
        roots: FastMap::default(),
        pointees: FastMap::default(),
    };
    collector.add_bindings();
    collector.add_unbound_variables();
    collector.add_heap_blocks();
    collector.follow_addresses();
    collector.add_other_addresses();
    collector.add_entry_points();
    collector.add_spec_constants();
    let shader = collector.shader;
    model.shaders.push(shader);
}

/// The state of reading one module. `blocks.rs` and `pointees.rs` have more of its methods.
struct Collector<'m, 'a> {
    module: &'m Module<'m>,
    lowering: Lowering<'m, 'a>,
    shader: Shader,
    /// The struct that stands for a block, by the block's type and whether it is a push block.
    /// Remembered because many variables may share a deeply wrapped type.
    roots: FastMap<(TypeIndex, bool), Field<'m>>,
    /// By the type of the device address. `None` for a pointee that is left out.
    pointees: FastMap<TypeIndex, Option<Element>>,
}

impl<'m> Collector<'m, '_> {
    /// The value of a result. A refusal is noted as the omission of `name`.
    fn ok_or_omit<T>(&mut self, name: &str, result: Result<T, Refusal>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(refusal) => {
                let module = self.shader.name.clone();
                let omission = Omission { module, name: name.to_owned(), refusal };
                self.lowering.model.omissions.push(omission);
                None
            }
        }
    }

    fn add_entry_points(&mut self) {
        // Entry points may share their inputs, so one budget serves them all.
        let mut budget = Budget::for_analysis(self.module.words().len());
        for entry in self.module.entry_points() {
            let name = clipped(entry.name()).to_owned();
            if entry.stage() == Some(Stage::Vertex) {
                self.add_vertex(entry, name, &mut budget);
            } else if let Some(size) = entry.workgroup_size() {
                self.shader.workgroup_sizes.push(Named { name, value: size });
            }
        }
    }

    fn add_vertex(&mut self, entry: EntryPoint<'m>, name: String, budget: &mut Budget) {
        let result = vertex::record(self.lowering.model, &self.shader.name, entry, budget);
        if let Some(record) = self.ok_or_omit(&name, result).flatten() {
            let id = self.lowering.model.intern(record, &name);
            self.shader.vertices.push(Named { name, value: id });
        }
    }

    fn add_spec_constants(&mut self) {
        for constant in self.module.spec_constants() {
            let id = constant.spec_id();
            let name = name_or(constant.name(), &format!("constant {id}"));
            self.shader.spec_ids.push(Named { name, value: id });
        }
    }
}

/// The part of a name that counts, or `made_up` if there is no name.
fn name_or(name: Option<&str>, made_up: &str) -> String {
    name.map_or(made_up, clipped).to_owned()
}
