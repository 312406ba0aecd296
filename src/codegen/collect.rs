//! Finds what a module has to generate: its blocks, its pointees, its vertices and its constants.

use spirv::{Decoration, StorageClass};

use super::lower::{Address, Lowering};
use super::model::{Core, Element, Model, RecordId, Shader};
use super::names::clipped;
use super::omission::{Omission, Refusal};
use super::vertex;
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::compilers::{self, source_names};
use crate::reflect::{Block, Field, FieldKind, Type, Variable};
use crate::resource::Role;
use crate::types::TypeIndex;
use crate::vulkan::Stage;

pub(super) fn module<'m>(model: &mut Model, name: &str, module: &'m Module<'m>) {
    let mut collector = Collector {
        lowering: Lowering::new(model),
        shader: Shader { name: name.to_owned(), ..Shader::default() },
        roots: FastMap::default(),
        pointees: FastMap::default(),
    };
    collector.variables(module);
    collector.blocks_without_variables(module);
    collector.follow_addresses();
    collector.other_addresses(module);
    collector.entry_points(module);
    let Collector { mut shader, .. } = collector;
    for constant in module.spec_constants() {
        let id = constant.spec_id();
        shader.spec_ids.push((named(constant.name(), || format!("constant {id}")), id));
    }
    model.shaders.push(shader);
}

fn named(name: Option<&str>, otherwise: impl FnOnce() -> String) -> String {
    name.map_or_else(otherwise, |name| clipped(name).to_owned())
}

struct Collector<'m, 'a> {
    lowering: Lowering<'m, 'a>,
    shader: Shader,
    /// What stands for a block's type, in push constants or elsewhere. Many variables may share it.
    roots: FastMap<(TypeIndex, bool), Field<'m>>,
    /// By the type of the device address.
    pointees: FastMap<TypeIndex, Option<Element>>,
}

impl<'m> Collector<'m, '_> {
    /// The value, or `None` after the omission is noted.
    fn accept<T>(&mut self, name: &str, result: Result<T, Refusal>) -> Option<T> {
        let omit = |refusal| {
            let (module, name) = (self.shader.name.clone(), name.to_owned());
            self.lowering.model.omissions.push(Omission { module, name, refusal });
        };
        result.map_err(omit).ok()
    }

    fn variables(&mut self, module: &'m Module<'m>) {
        let name_of = |variable: Variable<'m>| {
            variable.name().or_else(|| source_names::of_struct(variable.block()?.ty()))
        };
        for binding in module.bindings() {
            let (set, number) = (binding.set(), binding.binding());
            let name = named(name_of(binding.variable), || format!("set{set} binding{number}"));
            self.variable(binding.variable, &name);
            self.shader.resources.push((name, set, number));
        }
        for variable in module.variables().filter(|it| it.row().role != Role::Binding) {
            let otherwise = match variable.storage_class().known() {
                Some(StorageClass::PushConstant) => "push constants",
                Some(StorageClass::ShaderRecordBufferKHR) => "shader record",
                Some(StorageClass::Uniform | StorageClass::StorageBuffer) => "buffer",
                _ => continue,
            };
            self.variable(variable, &named(name_of(variable), || otherwise.to_owned()));
        }
    }

    fn variable(&mut self, variable: Variable<'m>, name: &str) {
        let Some(block) = variable.block() else { return };
        let is_push = variable.row().role == Role::PushConstants;
        let Some(id) = self.block(block, name, is_push) else { return };
        let record = &self.lowering.model.records[id];
        if let Some(first) = record.members.first().filter(|_| is_push && record.declared_end > 0) {
            let range = first.offset / 4 * 4..record.declared_end.next_multiple_of(4);
            self.lowering.model.notes[id].push_range = Some(range);
        }
    }

    fn block(&mut self, block: Block<'m>, name: &str, is_push: bool) -> Option<RecordId> {
        name.clone_into(&mut self.lowering.place);
        let field = *self.roots.entry((block.ty().index, is_push)).or_insert_with(|| {
            let levels = std::iter::successors(Some(block.root()), |&it| unwrapped(it, is_push));
            levels.last().unwrap_or(block.root())
        });
        let contents = field
            .only_field()
            .filter(|&only| only.module.has_names() && compilers::is_wrapped(only));
        let record = match contents.filter(|only| only.kind() != FieldKind::Struct) {
            Some(contents) => {
                let is_said = name.to_ascii_lowercase().ends_with("buffer");
                self.lowering
                    .wrapper(&format!("{name}{}", if is_said { "" } else { " buffer" }), contents)
            }
            None => self.lowering.structure(field.ty(), name),
        };
        let id = self.accept(name, record)?;
        self.shader.blocks.push((name.to_owned(), id));
        Some(id)
    }

    /// The buffers in a descriptor heap have a type, but no variable.
    fn blocks_without_variables(&mut self, module: &'m Module<'m>) {
        let declared: FastMap<TypeIndex, ()> =
            module.variables().map(|variable| (variable.ty().without_arrays().index, ())).collect();
        let pointees: FastMap<TypeIndex, ()> =
            addresses(module).map(|(_, block)| (block.ty().index, ())).collect();
        for ty in module.types().filter(|ty| ty.is_struct()) {
            let is_block = module.decorations_of(ty.id().into()).has(Decoration::Block);
            let is_placed = ty.members().any(|member| {
                member.offset().is_some() || member.decorated().has(Decoration::OffsetIdEXT)
            });
            let is_new = !declared.contains_key(&ty.index) && !pointees.contains_key(&ty.index);
            if let Some(block) = ty.block().filter(|_| is_block && is_placed && is_new) {
                self.block(
                    block,
                    &named(source_names::of_struct(ty), || "buffer".to_owned()),
                    false,
                );
            }
        }
    }

    fn follow_addresses(&mut self) {
        while let Some(Address { ty, name, holder }) = self.lowering.addresses.pop_front() {
            if let (Some(element), Some((id, index))) = (self.pointee(ty, name), holder) {
                let notes = self.lowering.model.notes[id].members.entry(index).or_default();
                notes.pointees.insert(element);
            }
        }
    }

    /// The addresses that no block holds. Most of their types serve only access chains, and say
    /// nothing new: the ones that matter are made from numbers, or point to a struct not seen so far.
    fn other_addresses(&mut self, module: &'m Module<'m>) {
        let mut all = Vec::from_iter(
            addresses(module).filter(|(_, block)| block.root().kind() == FieldKind::Struct),
        );
        if all.is_empty() {
            return;
        }
        let casts = module
            .instructions()
            .filter(|it| matches!(it.opcode(), Opcode::ConvertUToPtr | Opcode::Bitcast));
        let cast: FastMap<u32, ()> =
            casts.filter_map(|it| Some((it.result_type()?.0, ()))).collect();
        // Casts first, and then outer structs before the ones within them.
        all.sort_by_key(|(ty, block)| {
            (!cast.contains_key(&ty.id().0), std::cmp::Reverse(block.ty().index))
        });
        for (ty, block) in all {
            if cast.contains_key(&ty.id().0) || !self.lowering.has_seen(block.ty()) {
                self.pointee(ty, "pointee".to_owned());
                self.follow_addresses();
            }
        }
    }

    fn pointee(&mut self, address: Type<'m>, name: String) -> Option<Element> {
        if let Some(known) = self.pointees.get(&address.index) {
            return known.clone();
        }
        let block = address.block()?;
        self.lowering.place.clone_from(&name);
        let element = self.lowering.pointee(block.root(), block.stride(), &name);
        let element = self.accept(&named(source_names::of_struct(block.ty()), || name), element);
        if let Some(Element { form, stride: Some(stride) }) = &element {
            if let (Core::Record(id), true) = (form.core, form.axes.is_empty()) {
                self.lowering.model.notes[id].pointer_strides.insert(*stride);
            }
        }
        self.pointees.insert(address.index, element.clone());
        element
    }

    fn entry_points(&mut self, module: &'m Module<'m>) {
        let mut budget = Budget::for_analysis(module.words().len());
        for entry in module.entry_points() {
            let name = clipped(entry.name()).to_owned();
            if entry.stage() == Some(Stage::Vertex) {
                let record =
                    vertex::record(self.lowering.model, &self.shader.name, entry, &mut budget);
                if let Some(record) = self.accept(&name, record).flatten() {
                    let id = self.lowering.model.intern(record, &name);
                    self.shader.vertices.push((name, id));
                }
            } else if let Some(size) = entry.workgroup_size() {
                self.shader.workgroup_sizes.push((name, size));
            }
        }
    }
}

/// The struct that a compiler's wrapper or a `cbuffer` holds, if that is all it holds.
fn unwrapped(outer: Field<'_>, is_push: bool) -> Option<Field<'_>> {
    let only = outer
        .only_field()
        .filter(|only| only.kind() == FieldKind::Struct && only.offset() == Some(0))?;
    // A push range starts at the block's first member, which must not move.
    let keeps_range = !is_push || only.fields().any(|field| field.offset() == Some(0));
    (keeps_range && (compilers::is_wrapped(only) || source_names::is_cbuffer(outer.ty())))
        .then_some(only)
}

/// Every type of device address that has a pointee.
fn addresses<'m>(module: &'m Module<'m>) -> impl Iterator<Item = (Type<'m>, Block<'m>)> {
    module.types().filter(|ty| ty.is_address()).filter_map(|ty| Some((ty, ty.block()?)))
}
