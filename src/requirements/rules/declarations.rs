//! What a module needs for its version, capabilities, extensions, types and global variables.

use spirv::{Capability, Decoration, Dim, ImageFormat, StorageClass};

use super::block_layout::{Layouts, Small};
use super::collector::{Collector, UNNUMBERED};
use super::float_controls;
use super::subject::{Declared, Subject, called, placed};
use crate::binary::{HEADER_WORDS, Instruction, instructions, read_string};
use crate::error::quoted;
use crate::grammar::{Enumerant, Opcode};
use crate::reflect::{Length, Qualifiers, ScalarType, Type, TypeKind, Variable};
use crate::requirements::condition::Condition;
use crate::requirements::reason::Reason;
use crate::requirements::table::{self, Member, named, v};
use crate::{Binding, DescriptorType};

/// Features that the specification ties to a capability, beside what `vk.xml` lists for it.
const CAPABILITY_FEATURES: [(Capability, Member, u32); 5] = [
    (Capability::Int64Atomics, named::shaderInt64, UNNUMBERED),
    (Capability::InterpolationFunction, named::shaderSampleRateInterpolationFunctions, 6325),
    (
        Capability::FragmentFullyCoveredEXT,
        named::fullyCoveredFragmentShaderInputVariable,
        UNNUMBERED,
    ),
    (Capability::ShaderInvocationReorderNV, named::rayTracingInvocationReorder_NV, UNNUMBERED),
    (Capability::ShaderInvocationReorderEXT, named::rayTracingInvocationReorder_EXT, UNNUMBERED),
];

/// Capabilities whose types a device lists through a call, and not in a struct of properties.
const LISTED_BY_CALLS: [(Capability, u32, &str); 3] = [
    (Capability::CooperativeMatrixKHR, 10163, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"),
    (Capability::CooperativeMatrixNV, 6316, "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV"),
    (Capability::CooperativeVectorNV, 10095, "vkGetPhysicalDeviceCooperativeVectorPropertiesNV"),
];

pub(super) fn add(needs: &mut Collector, subject: &mut Subject<'_>) {
    add_version(needs, subject);
    let module = subject.module;
    for instruction in instructions(module.words(), HEADER_WORDS as u32) {
        match instruction.opcode() {
            Opcode::Capability => add_capability(needs, subject, instruction.word(1)),
            Opcode::Extension => add_extension(needs, instruction),
            Opcode::Function => break,
            Opcode::Decorate if instruction.word(2) == Decoration::NonUniform as u32 => {
                subject.non_uniform.push(instruction.word(1));
            }
            Opcode::Decorate if subject.has(Declared::FLOAT_CONTROLS_2) => {
                float_controls::add_decoration(needs, subject, instruction);
            }
            Opcode::TypeInt if instruction.word(2) != 32 => {
                subject.declared |= Declared::OTHER_INTEGERS;
            }
            Opcode::TypeFloat if instruction.word(2) == 16 => subject.declared |= Declared::HALF,
            Opcode::TypeVector
            | Opcode::TypeVectorIdEXT
            | Opcode::TypeCooperativeMatrixKHR
            | Opcode::ExtInstWithForwardRefsKHR => add_rare(needs, subject, instruction),
            _ => {}
        }
    }
    let layouts = Layouts::new(module);
    for variable in module.variables() {
        add_variable(needs, subject, &layouts, variable);
    }
    for binding in module.bindings() {
        add_binding(needs, subject, binding);
    }
    for (pointee, class) in layouts.reached_by_address() {
        add_memory(needs, &layouts, pointee, class, &|| {
            format!("the type `{pointee}` behind a pointer")
        });
    }
}

fn add_version(needs: &mut Collector, subject: &Subject<'_>) {
    let version = subject.module.version();
    let alternatives: &[Condition] = match (version.major(), version.minor()) {
        (1, 0) => return,
        (1, 1..=3) => &[v(1)],
        (1, 4) => &[v(2), named::VK_KHR_spirv_1_4.into()],
        (1, 5) => &[v(2)],
        (1, 6) => &[v(3)],
        _ => return needs.unknown(format!("no known version of Vulkan takes SPIR-V {version}")),
    };
    let names = ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"];
    let reason = || Reason::Words(["module is SPIR-V", names[usize::from(version.minor())]], None);
    needs.any_of(alternatives, UNNUMBERED, None, &reason);
}

fn add_capability(needs: &mut Collector, subject: &mut Subject<'_>, number: u32) {
    let capability = Enumerant::<Capability>::from_raw(number);
    let reason = || match capability.name() {
        Some(name) => Reason::Words(["capability", name], None),
        None => format!("the capability {number}").into(),
    };
    match table::for_capability(number) {
        Some([only]) if *only == v(0) => return,
        Some(alternatives) => needs.any_of(alternatives, 8740, None, &reason),
        None => needs.unknown(format!("{}, which no known Vulkan feature enables", reason())),
    }
    subject.declared |= Declared::by_capability(number);
    for (_, rule, call) in LISTED_BY_CALLS.iter().filter(|it| capability == it.0) {
        needs.unchecked(
            *rule,
            format!("the types for {capability} must be among those that {call} lists"),
        );
    }
    for &(_, feature, rule) in CAPABILITY_FEATURES.iter().filter(|it| capability == it.0) {
        needs.add(feature, rule, &reason);
    }
}

fn add_extension(needs: &mut Collector, instruction: Instruction<'_>) {
    let name = read_string(instruction.words_from(1)).map_or(c"", |(name, _)| name);
    let reason = || format!("the extension {}", quoted(&name.to_string_lossy()));
    let Some(alternatives) = table::for_spirv_extension(name.to_bytes()) else {
        return needs.unknown(reason() + ", which no known Vulkan extension enables");
    };
    let advice = match name.to_bytes() {
        b"SPV_GOOGLE_hlsl_functionality1"
        | b"SPV_GOOGLE_user_type"
        | b"SPV_GOOGLE_decorate_string" => {
            Some("strip the reflection data from the shipped module")
        }
        b"SPV_KHR_non_semantic_info" | b"SPV_KHR_relaxed_extended_instruction" => Some(STRIP),
        b"SPV_KHR_terminate_invocation" => {
            needs.add(named::shaderTerminateInvocation, UNNUMBERED, &reason);
            None
        }
        _ => None,
    };
    needs.any_of(alternatives, 8742, advice, &reason);
}

const STRIP: &str = "leave debug information and debug printing out of the shipped module";

/// Instructions that few modules have in a form that matters here.
pub(super) fn add_rare(needs: &mut Collector, subject: &Subject<'_>, instruction: Instruction<'_>) {
    let reason = || placed(instruction);
    let length = match instruction.opcode() {
        Opcode::TypeVector if instruction.word(3) <= 4 => return,
        Opcode::TypeVector => Some(instruction.word(3)),
        Opcode::TypeVectorIdEXT => subject.unsigned(instruction.word(3)),
        Opcode::TypeCooperativeMatrixKHR => {
            if subject.unsigned(instruction.word(3)) == Some(spirv::Scope::Workgroup as u32) {
                needs.add(named::cooperativeMatrixWorkgroupScope, 10164, &reason);
            }
            return;
        }
        _ => {
            let feature = named::shaderRelaxedExtendedInstruction.into();
            return needs.any_of(&[feature], 10773, Some(STRIP), &reason);
        }
    };
    let length = length.map(u64::from);
    if subject.has(Declared::COOPERATIVE_VECTOR) && instruction.opcode() != Opcode::TypeVector {
        needs.limit(named::maxCooperativeVectorComponents, length, 10094, &reason);
    } else {
        needs.add(named::longVector, 12295, &reason);
    }
    if subject.has(Declared::LONG_VECTOR) {
        needs.limit(named::maxVectorComponents, length, 12296, &reason);
    }
}

fn add_variable(
    needs: &mut Collector,
    subject: &mut Subject<'_>,
    layouts: &Layouts<'_>,
    variable: Variable<'_>,
) {
    let Some(mut class) = variable.storage_class().known() else { return };
    let (ty, name) = (variable.ty().without_arrays(), || called(variable));
    let is = |decoration| subject.module.decorations_of(ty.id().into()).has(decoration);
    match class {
        StorageClass::UniformConstant | StorageClass::Private => return,
        StorageClass::Uniform if is(Decoration::BufferBlock) => class = StorageClass::StorageBuffer,
        StorageClass::Uniform => {
            let last =
                ty.member((ty.members().len() as u32).wrapping_sub(1)).map(|it| it.ty().kind());
            if matches!(last, Some(TypeKind::Array { length: Length::Runtime, .. })) {
                let reason = || format!("the uniform buffer {} ends in a runtime array", name());
                needs.add(named::shaderUniformBufferUnsizedArray, 11806, &reason);
            }
        }
        StorageClass::Workgroup => {
            let is_block = is(Decoration::Block);
            subject.declared |= Declared::WORKGROUP_MEMORY;
            let has_initializer = subject.declaration(variable.id().as_raw()).is_some_and(|it| {
                it.words().len() > 4 + usize::from(it.opcode() == Opcode::UntypedVariableKHR)
            });
            if has_initializer {
                let reason = || format!("the workgroup variable {} has an initializer", name());
                needs.add(named::shaderZeroInitializeWorkgroupMemory, 6372, &reason);
            }
            if !is_block {
                return;
            }
        }
        StorageClass::TaskPayloadWorkgroupEXT => subject.declared |= Declared::TASK_PAYLOAD,
        StorageClass::HitAttributeKHR => subject.declared |= Declared::HIT_ATTRIBUTES,
        _ => {}
    }
    add_memory(needs, layouts, ty, class, &name);
}

/// What it takes to keep a type in a storage class: narrow scalars, and the block's layout.
fn add_memory(
    needs: &mut Collector,
    layouts: &Layouts<'_>,
    ty: Type<'_>,
    class: StorageClass,
    name: &dyn Fn() -> String,
) {
    use StorageClass as C;
    let (for_8_bits, for_16_bits) = match class {
        C::StorageBuffer | C::ShaderRecordBufferKHR | C::PhysicalStorageBuffer => {
            (Some((named::storageBuffer8BitAccess, 6328)), (named::storageBuffer16BitAccess, 11161))
        }
        C::Uniform => (
            Some((named::uniformAndStorageBuffer8BitAccess, 6329)),
            (named::uniformAndStorageBuffer16BitAccess, 6332),
        ),
        C::PushConstant => {
            (Some((named::storagePushConstant8, 6330)), (named::storagePushConstant16, 6333))
        }
        C::Workgroup => (
            Some((named::workgroupMemoryExplicitLayout8BitAccess, 10756)),
            (named::workgroupMemoryExplicitLayout16BitAccess, 10757),
        ),
        C::Input | C::Output => (None, (named::storageInputOutput16, 11162)),
        _ => return,
    };
    let small = layouts.small(ty);
    for (width, bits, row) in
        [(Small::BITS_8, 8, for_8_bits), (Small::BITS_16, 16, Some(for_16_bits))]
    {
        if let Some((feature, rule)) = row.filter(|_| small.contains(width)) {
            needs.add(feature, rule, &|| format!("{} holds {bits}-bit values", name()));
        }
    }
    if !matches!(class, C::Input | C::Output) {
        layouts.add_needs(needs, ty, class, name);
    }
}

fn add_binding(needs: &mut Collector, subject: &mut Subject<'_>, binding: Binding<'_>) {
    if binding.ty() != binding.ty().without_arrays() {
        subject.declared |= Declared::DESCRIPTOR_ARRAYS;
    }
    let name = || called(binding.into());
    match binding.descriptor_type() {
        Some(DescriptorType::InputAttachment) if binding.input_attachment_index().is_none() => {
            let reason = || format!("the input attachment {} has no index", name());
            needs.add(named::dynamicRenderingLocalRead, 9558, &reason);
        }
        Some(DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer) => {
            let Some(image) = binding.image() else { return };
            if image.image_format() != ImageFormat::Unknown || image.dim() == Dim::DimSubpassData {
                return;
            }
            let rules = [
                (
                    Qualifiers::READ_ONLY,
                    named::shaderStorageImageWriteWithoutFormat,
                    7954,
                    "NonWritable",
                ),
                (
                    Qualifiers::WRITE_ONLY,
                    named::shaderStorageImageReadWithoutFormat,
                    7955,
                    "NonReadable",
                ),
            ];
            for (qualifier, feature, rule, decoration) in rules {
                if !binding.qualifiers().contains(qualifier) {
                    let alternatives =
                        [feature.into(), v(3), named::VK_KHR_format_feature_flags2.into()];
                    let reason =
                        || format!("{} has no format and is not marked {decoration}", name());
                    needs.any_of(&alternatives, rule, Some("declare the image's format"), &reason);
                }
            }
        }
        _ => {}
    }
}

/// Whether group operations take this type only with `shaderSubgroupExtendedTypes`.
pub(super) fn is_extended(scalar: ScalarType) -> bool {
    scalar == ScalarType::F16 || scalar.is_integer() && scalar.bits() != 32
}
