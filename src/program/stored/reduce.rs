//! A module cut down to some variables, with their types, names and decorations.

use std::collections::BTreeSet;

use spirv::Capability;

use crate::binary::{HEADER_WORDS, Id, Instruction, TypeId};
use crate::grammar::Opcode;
use crate::index::Key;
use crate::module::Module;
use crate::reflect::decoration::Decorations;

/// Words that this crate reads, though no driver would. Reducing them again changes nothing.
pub(super) fn reduce(module: &Module<'_>, kept: &BTreeSet<Id>) -> Vec<u32> {
    let mut words = module.words()[..HEADER_WORDS].to_vec();
    // It makes a module without entry points a whole one.
    let linkage = Capability::Linkage as u32;
    let mut capabilities: Vec<u32> =
        module.capabilities().map(|it| it.as_raw()).chain([linkage]).collect();
    capabilities.sort_unstable();
    capabilities.dedup();
    capabilities
        .into_iter()
        .for_each(|capability| emit(&mut words, Opcode::Capability, &[capability], &[]));
    emit(
        &mut words,
        Opcode::MemoryModel,
        &[module.addressing_model().as_raw(), module.memory_model().as_raw()],
        &[],
    );
    // An empty name keeps a module that had names from counting as stripped.
    if let Some(first) = kept.first().filter(|_| module.has_names()) {
        emit(&mut words, Opcode::Name, &[first.0], &[0]);
    }
    for &id in kept {
        if let Some(name) = module.name(id) {
            emit(&mut words, Opcode::Name, &[id.0], &string(name));
        }
        annotate(&mut words, module, Opcode::Decorate, &[id.0], module.decorations_of(id));
        for member in module.ty(TypeId(id.0)).into_iter().flat_map(|ty| ty.members()) {
            if let Some(name) = member.name() {
                emit(&mut words, Opcode::MemberName, &[id.0, member.index()], &string(name));
            }
            annotate(
                &mut words,
                module,
                Opcode::MemberDecorate,
                &[id.0, member.index()],
                member.decorated(),
            );
        }
    }
    // What an unknown opcode defines gets a stand-in that is just as opaque.
    for &id in kept.iter().filter(|&&id| declaration(module, id).is_none()) {
        match module.ty(TypeId(id.0)) {
            Some(_) => emit(&mut words, Opcode::TypeBufferEXT, &[id.0, 0], &[]),
            None => emit(&mut words, Opcode::ConstantSizeOfEXT, &[0, id.0, 0], &[]),
        }
    }
    let subject = |it: Instruction<'_>| {
        if it.opcode() == Opcode::TypeForwardPointer {
            Some(Id(it.word(1)))
        } else {
            it.result_id()
        }
    };
    words.extend(
        module
            .preamble()
            .filter(|&it| subject(it).is_some_and(|id| kept.contains(&id)))
            .flat_map(Instruction::words),
    );
    words
}

fn declaration<'m>(module: &'m Module<'_>, id: Id) -> Option<Instruction<'m>> {
    let declarations = module.declarations();
    declarations
        .index
        .definition(module.words(), id)
        .filter(|it| it.word_offset() < declarations.end)
}

/// These declarations, and all that they are built from.
pub(super) fn reachable(module: &Module<'_>, mut pending: Vec<Id>) -> BTreeSet<Id> {
    let mut kept = BTreeSet::new();
    while let Some(id) = pending.pop() {
        let index = &module.declarations().index;
        let definition = declaration(module, id);
        let is_guessed = !index.is_defined(id)
            && (index.may_be_defined(id) || module.ty(TypeId(id.0)).is_some());
        if (definition.is_some() || is_guessed) && kept.insert(id) {
            pending.extend(definition.and_then(Instruction::result_type).map(Id::from));
            definition
                .into_iter()
                .filter(|it| it.opcode() != Opcode::Constant)
                .for_each(|it| it.for_each_input(|id| pending.push(id)));
        }
    }
    kept
}

/// Leaves out strings and every operand after the first, which say nothing about a layout.
fn annotate(
    words: &mut Vec<u32>,
    module: &Module<'_>,
    opcode: Opcode,
    target: &[u32],
    decorations: Decorations<'_>,
) {
    use spirv::Decoration::{UserSemantic, UserTypeGOOGLE};
    for annotation in decorations
        .annotations()
        .filter(|it| ![UserSemantic, UserTypeGOOGLE].map(Key::of).contains(&it.key))
    {
        if let Some(kind) = annotation.key.decoration() {
            let parameters = annotation.parameters(module.words());
            emit(
                words,
                opcode,
                &[target, &[kind]].concat(),
                parameters.get(..1).unwrap_or_default(),
            );
        }
    }
}

fn emit(words: &mut Vec<u32>, opcode: Opcode, operands: &[u32], more: &[u32]) {
    words.push(((1 + operands.len() + more.len()) as u32) << 16 | u32::from(opcode.as_raw()));
    words.extend(operands.iter().chain(more));
}

fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    bytemuck::cast_slice_mut(&mut words)[..text.len()].copy_from_slice(text.as_bytes());
    words
}
