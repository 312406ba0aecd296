//! What the device addresses of a module point to.
//!
//! Addresses may form cycles, so a member that holds one does not lead to its pointee at once. It
//! waits in a queue, and each type of address is followed only the first time.

use std::cmp::Reverse;

use super::lower::PendingAddress;
use super::{Collector, name_or};
use crate::binary::TypeId;
use crate::codegen::model::form::Element;
use crate::grammar::Opcode;
use crate::hash::FastSet;
use crate::module::Module;
use crate::reflect::compilers::source_names;
use crate::reflect::{Block, FieldKind, Type};

/// A type of device address, and what it points to.
pub(super) struct AddressType<'m> {
    ty: Type<'m>,
    pub(super) pointee: Block<'m>,
}

/// Every type of device address that has a pointee.
pub(super) fn address_types<'m>(module: &'m Module<'m>) -> impl Iterator<Item = AddressType<'m>> {
    let addresses = module.types().filter(|ty| ty.is_address());
    addresses.filter_map(|ty| Some(AddressType { ty, pointee: ty.block()? }))
}

impl<'m> Collector<'m, '_> {
    /// Adds the pointees of all addresses that wait in the queue, and of those within the pointees.
    pub(super) fn follow_addresses(&mut self) {
        while let Some(PendingAddress { ty, name, holder }) = self.lowering.addresses.pop_front() {
            let Some(pointee) = self.add_pointee(ty, &name) else { continue };
            if let Some(holder) = holder {
                let notes = &mut self.lowering.model.notes[holder.record];
                notes.member_mut(holder.member).pointees.insert(pointee);
            }
        }
    }

    /// Adds the structs behind addresses that no block holds.
    ///
    /// Most such address types only serve access chains, and point into a struct that is known
    /// already. Those that matter are made from a number, or point to a struct not seen so far.
    pub(super) fn add_other_addresses(&mut self) {
        let mut addresses: Vec<AddressType<'m>> = address_types(self.module)
            .filter(|address| address.pointee.root().kind() == FieldKind::Struct)
            .collect();
        // Most modules have no addresses, and their code need not be searched for casts.
        if addresses.is_empty() {
            return;
        }
        let cast_types = result_types_of_casts(self.module);
        // Casts come first. Then a struct comes before those within it, which are declared earlier,
        // so that those count as seen when their turn comes.
        addresses.sort_by_key(|address| {
            let is_cast = cast_types.contains(&address.ty.id());
            (Reverse(is_cast), Reverse(address.pointee.ty().index))
        });
        for address in addresses {
            let is_cast = cast_types.contains(&address.ty.id());
            if is_cast || !self.lowering.has_seen(address.pointee.ty()) {
                self.add_pointee(address.ty, "pointee");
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

/// The result types of the instructions that can make an address from a number.
fn result_types_of_casts(module: &Module<'_>) -> FastSet<TypeId> {
    module
        .instructions()
        .filter(|found| matches!(found.opcode(), Opcode::ConvertUToPtr | Opcode::Bitcast))
        .filter_map(|cast| cast.result_type())
        .collect()
}
