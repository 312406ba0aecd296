//! The blocks of a module: buffers, push constants, shader records, and what device addresses point to.
//!
//! Addresses may form cycles, so a member that holds one does not lead to its pointee at once. It
//! waits in a queue, and each type of address is followed only the first time.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use spirv::{Decoration, StorageClass};

use super::lower::PendingAddress;
use super::{Reader, name_or, of_parameters};
use crate::binary::{TypeId, ValueId};
use crate::codegen::model::{Element, Named, RecordId};
use crate::codegen::names::{clipped, constant_case};
use crate::grammar::Opcode;
use crate::hash::{FastMap, FastSet};
use crate::module::Module;
use crate::reflect::compilers::{AsWritten, Holders, source_names};
use crate::reflect::{Block, Field, FieldKind, Type, Variable};
use crate::resource::Role;
use crate::types::TypeIndex;

/// A block that gets a struct.
struct Chosen<'m> {
    block: Block<'m>,
    name: String,
    origin: NameOrigin,
    is_push: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NameOrigin {
    Source,
    /// The block holds an entry point's parameters. Its struct gets this name too.
    EntryPoint,
    /// The module has no name for it.
    MadeUp,
}

impl<'m> Reader<'m, '_> {
    /// Adds every block, and the set and binding of every descriptor variable.
    pub(super) fn add_blocks(&mut self) {
        let mut wanted = self.blocks_of_variables();
        wanted.extend(self.heap_blocks());

        // The first block that leads to a struct may become part of its name. Going by the alphabet
        // keeps that the same when declarations trade places. Blocks without names keep their order.
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        order.sort_by_key(|&position| {
            let Chosen { name, origin, .. } = &wanted[position];
            (*origin != NameOrigin::MadeUp).then_some(name)
        });
        let mut ids = vec![None; wanted.len()];
        for position in order {
            ids[position] = self.add_block(&wanted[position]);
        }
        for (Chosen { name, .. }, id) in wanted.into_iter().zip(ids) {
            self.shader.blocks.push(Named { name, value: id });
        }
    }

    /// The blocks of the bindings, and then of the other variables. Notes where each binding is.
    fn blocks_of_variables(&mut self) -> Vec<Chosen<'m>> {
        let mut parameters = of_parameters(self.module);
        let shortened = shortened_names(self.module);
        let bindings = self.module.bindings().map(Variable::from);
        let others = self.module.variables().filter(|it| it.row().role != Role::Binding);

        let mut wanted = Vec::new();
        for variable in bindings.chain(others) {
            let Some(made_up) = made_up_name(variable) else { continue };
            let (name, origin) = if let Some(name) = parameters.remove(&variable.id()) {
                (name, NameOrigin::EntryPoint)
            } else if let Some(&name) = shortened.get(&variable.id()) {
                (clipped(name).to_owned(), NameOrigin::Source)
            } else if let Some(name) = self.name_of(variable) {
                (clipped(name).to_owned(), NameOrigin::Source)
            } else {
                (made_up, NameOrigin::MadeUp)
            };
            let row = variable.row();
            if row.role == Role::Binding {
                let value = (row.set, row.binding);
                self.shader.resources.push(Named { name: name.clone(), value });
            }
            if let Some(block) = variable.block() {
                let is_push = row.role == Role::PushConstants;
                wanted.push(Chosen { block, name, origin, is_push });
            }
        }
        wanted
    }

    /// The variable's name. An anonymous block goes by the name of its type.
    fn name_of(&self, variable: Variable<'m>) -> Option<&'m str> {
        variable.name().or_else(|| source_names::of_struct(variable.block()?.ty()))
    }

    /// The buffers that a shader takes from a descriptor heap. Such a buffer has a block type, but
    /// neither a variable nor a device address of that type.
    fn heap_blocks(&self) -> Vec<Chosen<'m>> {
        let mut reached_otherwise = FastSet::<TypeIndex>::default();
        for variable in self.module.variables() {
            reached_otherwise.insert(variable.ty().without_arrays().index);
        }
        reached_otherwise.extend(address_types(self.module).map(|(_, pointee)| pointee.index));
        let mut wanted = Vec::new();
        for ty in self.module.types() {
            if !is_buffer_block(ty) || reached_otherwise.contains(&ty.index) {
                continue;
            }
            let Some(block) = ty.block() else { continue };
            let name = source_names::of_struct(ty);
            let origin = if name.is_some() { NameOrigin::Source } else { NameOrigin::MadeUp };
            wanted.push(Chosen { block, name: name_or(name, "buffer"), origin, is_push: false });
        }
        wanted
    }

    /// `None` if the block is left out.
    fn add_block(&mut self, wanted: &Chosen<'m>) -> Option<RecordId> {
        let Chosen { block, ref name, origin, is_push } = *wanted;
        self.lowering.place = name.clone();
        let key = (block.ty().index, is_push);
        let value = *self.values.entry(key).or_insert_with(|| value_of(block, is_push));

        let result = if !value.is_struct() {
            self.lowering.record_around(value, &buffer_name(name))
        } else if origin == NameOrigin::EntryPoint && source_names::is_entry_parameters(value.ty())
        {
            self.lowering.record_called(name, value.ty())
        } else {
            self.lowering.record_of_struct(value.ty(), name)
        };
        let id = self.ok_or_omit(name, result)?;
        if is_push {
            let model = &mut *self.lowering.model;
            model.notes[id].push_range = model.records[id].push_range();
        }
        Some(id)
    }

    /// Adds the pointees of all addresses that wait in the queue, and of those within the pointees.
    pub(super) fn follow_addresses(&mut self) {
        while let Some(PendingAddress { ty, name, holder }) = self.lowering.addresses.pop_front() {
            let Some(pointee) = self.add_pointee(ty, &name) else { continue };
            if let Some((record, member)) = holder {
                self.lowering.model.notes[record].member_mut(member).pointees.insert(pointee);
            }
        }
    }

    /// Adds the structs behind addresses that no block holds.
    ///
    /// Most such address types only serve access chains, and point into a struct that is known
    /// already. Those that matter are made from a number, or point to a struct not seen so far.
    pub(super) fn add_other_addresses(&mut self) {
        let mut addresses = Vec::from_iter(address_types(self.module));
        addresses
            .retain(|&(_, pointee)| Field::pointee_of_type(pointee).kind() == FieldKind::Struct);
        let cast_types = result_types_of_casts(self.module);
        // Casts come first. Then a struct comes before those within it, which are declared earlier,
        // so that those count as seen when their turn comes.
        addresses.sort_by_key(|(address, pointee)| {
            Reverse((cast_types.contains(&address.id()), pointee.index))
        });
        for (address, pointee) in addresses {
            if cast_types.contains(&address.id()) || !self.lowering.has_seen(pointee) {
                self.add_pointee(address, "pointee");
                self.follow_addresses();
            }
        }
    }

    /// What an address points to; `None` if that is left out. `name` is the address's.
    fn add_pointee(&mut self, address: Type<'m>, name: &str) -> Option<Element> {
        if let Some(known) = self.pointees.get(&address.index) {
            return known.clone();
        }
        let block = address.block()?;
        self.lowering.place = name.to_owned();
        let result = self.lowering.pointee(block, name);
        let omitted_as = name_or(source_names::of_struct(block.ty()), name);
        let pointee = self.ok_or_omit(&omitted_as, result);
        if let Some(Element { form, stride: Some(stride) }) = &pointee {
            if let Some(id) = form.as_record() {
                self.lowering.model.notes[id].pointer_strides.insert(*stride);
            }
        }
        self.pointees.insert(address.index, pointee.clone());
        pointee
    }
}

/// The source's name for each variable to whose name a compiler has added, as in `globalParams.sky`.
/// A variable keeps its long name if the short one could be taken for that of another.
fn shortened_names<'m>(module: &'m Module<'m>) -> FastMap<ValueId, &'m str> {
    let holders = Holders::of([module]);
    let mut shortened = FastMap::default();
    // For each name as a constant spells it, the declared names of the variables that want it.
    let mut claims = HashMap::<String, HashSet<&str>>::new();
    for variable in module.variables().filter(|&it| made_up_name(it).is_some()) {
        let written = AsWritten::of(variable, &holders);
        let type_name = source_names::of_struct(variable.ty().without_arrays());
        let Some(name) = written.name.or(type_name) else { continue };
        claims.entry(constant_case(name)).or_default().insert(variable.name().unwrap_or(name));
        if written.name != variable.name() {
            shortened.insert(variable.id(), name);
        }
    }
    shortened.retain(|_, name| claims[&constant_case(name)].len() == 1);
    shortened
}

/// What a variable is called in a module without names; `None` if it is neither bound nor a buffer.
fn made_up_name(variable: Variable<'_>) -> Option<String> {
    let row = variable.row();
    if row.role == Role::Binding {
        return Some(format!("set{} binding{}", row.set, row.binding));
    }
    let name = match variable.storage_class().known()? {
        StorageClass::PushConstant => "push constants",
        StorageClass::ShaderRecordBufferKHR => "shader record",
        StorageClass::Uniform | StorageClass::StorageBuffer => "buffer",
        _ => return None,
    };
    Some(name.to_owned())
}

/// The name of the struct for a variable whose block has no type in the source.
fn buffer_name(variable: &str) -> String {
    if variable.to_ascii_lowercase().ends_with("buffer") {
        variable.to_owned()
    } else {
        format!("{variable} buffer")
    }
}

/// Whether a type is a block with a layout. The blocks of inputs and outputs have none.
fn is_buffer_block(ty: Type<'_>) -> bool {
    if !ty.is_struct() || !ty.module.decorations_of(ty.id().into()).has(Decoration::Block) {
        return false;
    }
    ty.members()
        .any(|member| member.offset().is_some() || member.decorated().has(Decoration::OffsetIdEXT))
}

/// What a block's Rust struct is made from: a struct of the source, or else the array, matrix or
/// number that the source declares without one.
fn value_of(block: Block<'_>, is_push: bool) -> Field<'_> {
    let root = block.root();
    // In a module without names, the compiler's struct serves as well as one that is made up here.
    if !root.module.has_names() {
        return root;
    }
    let mut value = block.contents();
    if !value.is_struct() {
        return value;
    }
    // A `cbuffer` is no type in the source, so a struct that is all it holds stands for it.
    if source_names::is_cbuffer(value.ty()) {
        value = value.sole_structs().nth(1).unwrap_or(value);
    }
    if can_stand_for_its_block(value, is_push) { value } else { root }
}

/// Whether a struct within a block has the same offsets and the same push range as the block.
fn can_stand_for_its_block(inner: Field<'_>, is_push: bool) -> bool {
    // A push range starts at the first member. For the block that is `inner` itself, at 0.
    let keeps_range = !is_push || inner.fields().any(|field| field.offset() == Some(0));
    inner.offset() == Some(0) && keeps_range
}

/// Every type of device address, with the type that it points to.
fn address_types<'m>(module: &'m Module<'m>) -> impl Iterator<Item = (Type<'m>, Type<'m>)> {
    let addresses = module.types().filter(|ty| ty.is_address());
    addresses.filter_map(|address| Some((address, address.block()?.ty())))
}

/// The result types of the instructions that can make an address from a number.
fn result_types_of_casts(module: &Module<'_>) -> FastSet<TypeId> {
    module
        .instructions()
        .filter(|found| matches!(found.opcode(), Opcode::ConvertUToPtr | Opcode::Bitcast))
        .filter_map(|cast| cast.result_type())
        .collect()
}
