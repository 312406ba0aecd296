//! A module cut down to some variables, with their types, names and decorations.

use std::collections::BTreeSet;

use spirv::Capability;

use crate::binary::{HEADER_WORDS, Id, Instruction, TypeId};
use crate::grammar::Opcode;
use crate::index::Key;
use crate::module::Module;
use crate::reflect::decoration::Decorations;
use crate::sort::Sort;

/// Words that this crate reads, though no driver would. Reducing them again changes nothing.
pub(super) fn reduce(module: &Module<'_>, kept: &BTreeSet<Id>) -> Vec<u32> {
    let mut words = module.words()[..HEADER_WORDS].to_vec();
    emit_models(&mut words, module);
    if let Some(source) = module.sources().next() {
        emit(&mut words, Opcode::Source, &[source.language().as_raw(), source.version()], &[]);
    }
    // An empty name keeps a module that had names from counting as stripped.
    if let (true, Some(first)) = (module.has_names(), kept.first()) {
        emit(&mut words, Opcode::Name, &[first.0], &[0]);
    }
    for &id in kept {
        emit_annotations(&mut words, module, id);
    }
    // What an unknown opcode defines gets a stand-in that is just as opaque.
    for &id in kept.iter().filter(|&&id| declaration(module, id).is_none()) {
        match module.ty(TypeId(id.0)) {
            Some(_) => emit(&mut words, Opcode::TypeBufferEXT, &[id.0, 0], &[]),
            None => emit(&mut words, Opcode::ConstantSizeOfEXT, &[0, id.0, 0], &[]),
        }
    }
    for instruction in module.preamble() {
        let is_forward = instruction.opcode() == Opcode::TypeForwardPointer;
        let subject =
            if is_forward { Some(Id(instruction.word(1))) } else { instruction.result_id() };
        if subject.is_some_and(|id| kept.contains(&id)) {
            words.extend(instruction.words());
        }
    }
    words
}

/// The capabilities, and the models of addressing and memory.
fn emit_models(words: &mut Vec<u32>, module: &Module<'_>) {
    let mut capabilities = Vec::from_iter(module.capabilities().map(|it| it.as_raw()));
    // A module without entry points is whole only if it can be linked.
    capabilities.push(Capability::Linkage as u32);
    capabilities.order();
    capabilities.dedup();
    for capability in capabilities {
        emit(words, Opcode::Capability, &[capability], &[]);
    }
    let models = [module.addressing_model().as_raw(), module.memory_model().as_raw()];
    emit(words, Opcode::MemoryModel, &models, &[]);
}

/// The names and decorations of an id, and of its members.
fn emit_annotations(words: &mut Vec<u32>, module: &Module<'_>, id: Id) {
    if let Some(name) = module.name(id) {
        emit(words, Opcode::Name, &[id.0], &string(name));
    }
    annotate(words, module, Opcode::Decorate, &[id.0], module.decorations_of(id));
    for member in module.ty(TypeId(id.0)).into_iter().flat_map(|ty| ty.members()) {
        let target = [id.0, member.index()];
        if let Some(name) = member.name() {
            emit(words, Opcode::MemberName, &target, &string(name));
        }
        annotate(words, module, Opcode::MemberDecorate, &target, member.decorated());
    }
}

/// The instruction that defines an id, if that stands before the functions.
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
        // An opcode that is newer than this crate may define the id, which then has no instruction.
        let is_guessed = !index.is_defined(id)
            && (index.may_be_defined(id) || module.ty(TypeId(id.0)).is_some());
        let is_declared = definition.is_some() || is_guessed;
        if !is_declared || !kept.insert(id) {
            continue;
        }
        let Some(definition) = definition else { continue };
        pending.extend(definition.result_type().map(Id::from));
        // The operand of a plain constant is a number, whatever its width.
        if definition.opcode() != Opcode::Constant {
            definition.for_each_input(|id| pending.push(id));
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
    let with_strings = [UserSemantic, UserTypeGOOGLE].map(Key::of);
    for annotation in decorations.annotations().filter(|it| !with_strings.contains(&it.key)) {
        let Some(kind) = annotation.key.decoration() else { continue };
        let first_operand = annotation.parameters(module.words()).get(..1).unwrap_or_default();
        emit(words, opcode, &[target, &[kind]].concat(), first_operand);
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
