//! Finds what a module has to generate: its blocks, its pointees, its vertices and its constants.

mod assemble;
mod blocks;
mod constants;
mod entry_names;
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
        values: FastMap::default(),
        pointees: FastMap::default(),
    };
    collector.add_blocks();
    collector.follow_addresses();
    collector.add_other_addresses();
    collector.add_vertices();
    collector.add_workgroup_sizes();
    collector.add_spec_constants();
    collector.add_named_constants();
    let shader = collector.shader;
    model.shaders.push(shader);
}

/// The state of reading one module. The other files here have more of its methods.
struct Collector<'m, 'a> {
    module: &'m Module<'m>,
    lowering: Lowering<'m, 'a>,
    shader: Shader,
    /// What a block's struct is made from, by the block's type and whether it is a push block.
    /// Remembered because many variables may share a deeply wrapped type.
    values: FastMap<(TypeIndex, bool), Field<'m>>,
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

    fn add_vertices(&mut self) {
        // Entry points may share their inputs, so one budget serves them all.
        let mut budget = Budget::for_analysis(self.module.words().len());
        for entry in self.module.entry_points().filter(|it| it.stage() == Some(Stage::Vertex)) {
            let name = clipped(entry.name()).to_owned();
            let result = vertex::record(self.lowering.model, &self.shader.name, entry, &mut budget);
            if let Some(record) = self.ok_or_omit(&name, result).flatten() {
                let id = self.lowering.model.intern(record, &name);
                self.shader.vertices.push(Named { name, value: id });
            }
        }
    }

    fn add_workgroup_sizes(&mut self) {
        let entries: Vec<EntryPoint<'m>> = self
            .module
            .entry_points()
            .filter(|entry| {
                entry.stage() != Some(Stage::Vertex) && entry.workgroup_size().is_some()
            })
            .collect();
        let names = entry_names::distinct(&entries);
        let sizes = entries.iter().filter_map(|entry| entry.workgroup_size());
        for (name, size) in names.into_iter().zip(sizes) {
            self.shader.workgroup_sizes.push(Named { name, value: size });
        }
    }
}

/// The part of a name that counts, or `made_up` if there is no name.
fn name_or(name: Option<&str>, made_up: &str) -> String {
    name.map_or(made_up, clipped).to_owned()
}
