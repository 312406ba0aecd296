//! The code of a program's modules, without source text and debug information. It is what is stored,
//! and what tells two programs apart.

use crate::binary::{HEADER_WORDS, Id, Instruction};
use crate::grammar::Opcode;
use crate::hash::{FastSet, fingerprint};
use crate::module::Module;
use crate::op;

/// The words that a driver and this crate need. Names, the language and `debugPrintf` stay. Doing it
/// again changes nothing.
pub(super) fn essential(module: &Module<'_>) -> Vec<u32> {
    let mut removed = FastSet::<Id>::default();
    let mut has_non_semantic = false;
    for op::ExtInstImport { result, name } in module.declared() {
        let name = name.to_bytes();
        let is_older = name == b"OpenCL.DebugInfo.100" || name == b"DebugInfo";
        if is_older || name.starts_with(b"NonSemantic.Shader.DebugInfo") {
            removed.insert(result);
        } else {
            has_non_semantic |= name.starts_with(b"NonSemantic.");
        }
    }
    let mut kept = Vec::new();
    let mut strings = FastSet::default();
    let mut has_forward_references = false;
    for instruction in module.instructions() {
        if is_debug_information(instruction, &removed) {
            removed.extend(instruction.result_id());
            continue;
        }
        has_forward_references |= instruction.opcode() == Opcode::ExtInstWithForwardRefsKHR;
        match instruction.opcode() {
            Opcode::String => strings.extend(instruction.result_id()),
            Opcode::Name | Opcode::Source => {}
            // A string that anything else names is needed, as the format of a `debugPrintf` is.
            _ if !strings.is_empty() => instruction.for_each_input(|id| _ = strings.remove(&id)),
            _ => {}
        }
        kept.push(instruction);
    }
    removed.extend(strings);

    let mut words = module.words()[..HEADER_WORDS].to_vec();
    for instruction in kept {
        let extension = instruction.decode().map(|it: op::Extension<'_>| it.name.to_bytes());
        let is_needless = match instruction.opcode() {
            Opcode::String => instruction.result_id().is_some_and(|id| removed.contains(&id)),
            Opcode::Name => instruction.inputs().any(|id| removed.contains(&id.into())),
            _ if extension == Some(b"SPV_KHR_non_semantic_info") => !has_non_semantic,
            _ if extension == Some(b"SPV_KHR_relaxed_extended_instruction") => {
                !has_forward_references
            }
            _ => false,
        };
        if let Some(op::Source { language, version, .. }) = instruction.decode() {
            let header = 3 << 16 | u32::from(Opcode::Source.as_raw());
            words.extend([header, language.as_raw(), version]);
        } else if !is_needless {
            words.extend(instruction.words());
        }
    }
    words
}

/// `removed` has the imports of the instruction sets for debug information.
fn is_debug_information(instruction: Instruction<'_>, removed: &FastSet<Id>) -> bool {
    match instruction.opcode() {
        Opcode::Line
        | Opcode::NoLine
        | Opcode::SourceContinued
        | Opcode::SourceExtension
        | Opcode::ModuleProcessed => true,
        Opcode::ExtInstImport => instruction.result_id().is_some_and(|id| removed.contains(&id)),
        _ => instruction.decode().is_some_and(|it: op::ExtInst<'_>| removed.contains(&it.set)),
    }
}

/// The type id and index of each member that debug information says is a `bool`.
pub(super) fn booleans(module: &Module<'_>) -> Vec<(u32, u32)> {
    let rows = &module.type_table().rows;
    let members = module.boolean_members().iter();
    members.map(|&(row, member)| (rows[row as usize].id.0, member)).collect()
}

/// Each given `SpecId`, with the bytes of its value; sorted.
pub(super) fn specialization(module: &Module<'_>) -> Vec<(u32, Vec<u8>)> {
    let mut values = Vec::new();
    for &(spec_id, value) in module.constants().overrides.iter() {
        let size = value.ty().bits() as usize / 8;
        values.push((spec_id, value.to_bits().to_le_bytes()[..size].to_vec()));
    }
    values
}

/// Equal for modules whose stored code is.
pub(super) fn digest(module: &Module<'_>) -> [u64; 2] {
    let digest = &module.parsed.on_request().code_digest;
    *digest.get_or_init(|| fingerprint(&(essential(module), booleans(module))))
}
