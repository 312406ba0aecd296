//! What a module needs for its version, capabilities, extensions, decorations and types.

use spirv::{Capability, Decoration, Scope};

use super::collector::{Collector, UNNUMBERED, placed};
use super::survey::{Contents, Survey, scalar_of};
use super::{float_controls, interface};
use crate::binary::{HEADER_WORDS, Instruction, ValueId, instructions};
use crate::error::quoted;
use crate::grammar::Opcode;
use crate::op;
use crate::reflect::{Type, Version};
use crate::requirements::condition::Condition;
use crate::requirements::table::{self, Member, named};

/// Features that the specification ties to a capability, beside what `vk.xml` lists for it.
#[rustfmt::skip]
const CAPABILITY_FEATURES: [(Capability, Member, u32); 5] = [
    (Capability::Int64Atomics, named::shaderInt64, UNNUMBERED),
    (Capability::InterpolationFunction, named::shaderSampleRateInterpolationFunctions, 6325),
    (Capability::FragmentFullyCoveredEXT, named::fullyCoveredFragmentShaderInputVariable, UNNUMBERED),
    (Capability::ShaderInvocationReorderNV, named::rayTracingInvocationReorder_NV, UNNUMBERED),
    (Capability::ShaderInvocationReorderEXT, named::rayTracingInvocationReorder_EXT, UNNUMBERED),
];

/// Capabilities whose types a device lists through a call, and not in a struct of properties.
const LISTED_BY_CALLS: [(Capability, u32, &str); 3] = [
    (Capability::CooperativeMatrixKHR, 10163, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"),
    (Capability::CooperativeMatrixNV, 6316, "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV"),
    (Capability::CooperativeVectorNV, 10095, "vkGetPhysicalDeviceCooperativeVectorPropertiesNV"),
];

const STRIP_DEBUG: &str = "leave debug information and debug printing out of the shipped module";
const STRIP_REFLECTION: &str = "strip the reflection data from the shipped module";

/// Goes through all that comes before the first function.
pub(super) fn add(needs: &mut Collector, survey: &mut Survey<'_>) {
    add_version(needs, survey.module.version());
    let all = instructions(survey.module.words(), HEADER_WORDS as u32);
    for instruction in all.take_while(|it| it.opcode() != Opcode::Function) {
        add_declaration(needs, survey, instruction);
    }
}

/// `None` for an instruction that cannot be decoded, which reading has ruled out.
fn add_declaration(
    needs: &mut Collector,
    survey: &mut Survey<'_>,
    found: Instruction<'_>,
) -> Option<()> {
    match found.opcode() {
        Opcode::Capability => add_capability(needs, found.decode()?),
        Opcode::Extension => add_extension(needs, found.decode()?),
        Opcode::Decorate => {
            let op::Decorate { target, decoration, parameters } = found.decode()?;
            if decoration == Decoration::NonUniform {
                survey.non_uniform.push(ValueId(target.0));
            } else if decoration == Decoration::FPFastMathMode {
                float_controls::add_fast_math(needs, survey, target, parameters);
            }
            interface::add_feedback_decoration(needs, found, decoration, parameters);
        }
        Opcode::MemberDecorate => {
            let op::MemberDecorate { decoration, parameters, .. } = found.decode()?;
            interface::add_feedback_decoration(needs, found, decoration, parameters);
        }
        Opcode::TypeVector => {
            let op::TypeVector { count, .. } = found.decode()?;
            if count > 4 {
                add_long_vector(needs, survey, found, Some(count));
            }
        }
        Opcode::TypeVectorIdEXT => {
            let op::TypeVectorIdEXT { count, .. } = found.decode()?;
            add_long_vector(needs, survey, found, survey.unsigned(count));
        }
        Opcode::TypeCooperativeMatrixKHR => {
            survey.contents |= Contents::COOPERATIVE_MATRIX_TYPE;
            let op::TypeCooperativeMatrixKHR { scope, .. } = found.decode()?;
            if survey.scope(scope) == Some(Scope::Workgroup) {
                needs.add(named::cooperativeMatrixWorkgroupScope, 10164, &|| placed(found));
            }
        }
        Opcode::TypeCooperativeMatrixNV => survey.contents |= Contents::COOPERATIVE_MATRIX_NV_TYPE,
        Opcode::TypeTensorARM => survey.contents |= Contents::TENSOR_TYPE,
        Opcode::ConstantSizeOfEXT => add_wide_index(needs, found, survey.result_type(found), 11475),
        Opcode::ExtInstWithForwardRefsKHR => add_forward_reference(needs, found),
        _ => {}
    }
    Some(())
}

fn add_version(needs: &mut Collector, version: Version) {
    let alternatives: &[Condition] = match (version.major(), version.minor()) {
        (1, 0) => return,
        (1, 1..=3) => &[Condition::version(1)],
        (1, 4) => &[Condition::version(2), named::VK_KHR_spirv_1_4.enabled()],
        (1, 5) => &[Condition::version(2)],
        (1, 6) => &[Condition::version(3)],
        _ => {
            needs.unknown(format!("no known version of Vulkan takes SPIR-V {version}"));
            return;
        }
    };
    needs.any_of(alternatives, UNNUMBERED, &|| format!("the module is SPIR-V {version}"));
}

fn add_capability(needs: &mut Collector, op::Capability { capability }: op::Capability) {
    let number = capability.as_raw();
    let reason = || format!("the capability {}", capability.name().unwrap_or(&number.to_string()));
    match table::for_capability(number) {
        // Vulkan 1.0 alone allows this capability, so every device has it and nothing is needed.
        Some([only]) if *only == Condition::version(0) => return,
        // Under Vulkan 1.2, two features together stand for this capability's extension. "The extension,
        // or both features" is the same as two needs: "the extension or the one", and "or the other".
        Some(extensions) if capability == Capability::ShaderViewportIndexLayerEXT => {
            for feature in [named::shaderOutputLayer, named::shaderOutputViewportIndex] {
                needs.any_of(&[extensions, &[feature.is_true()]].concat(), 8740, &reason);
            }
        }
        Some(alternatives) => needs.any_of(alternatives, 8740, &reason),
        None => needs.unknown(format!("{}, which no known Vulkan feature enables", reason())),
    }
    for (listed, rule, call) in LISTED_BY_CALLS {
        if capability == listed {
            let reason =
                format!("the types for {capability} must be among those that {call} lists");
            needs.unchecked(rule, reason);
        }
    }
    for (tied, feature, rule) in CAPABILITY_FEATURES {
        if capability == tied {
            needs.add(feature, rule, &reason);
        }
    }
}

fn add_extension(needs: &mut Collector, op::Extension { name }: op::Extension<'_>) {
    let reason = || format!("the extension {}", quoted(&name.to_string_lossy()));
    let Some(alternatives) = table::for_spirv_extension(name.to_bytes()) else {
        needs.unknown(reason() + ", which no known Vulkan extension enables");
        return;
    };
    match name.to_bytes() {
        b"SPV_GOOGLE_hlsl_functionality1"
        | b"SPV_GOOGLE_user_type"
        | b"SPV_GOOGLE_decorate_string" => {
            needs.avoidable(alternatives, 8742, STRIP_REFLECTION, &reason);
        }
        b"SPV_KHR_non_semantic_info" | b"SPV_KHR_relaxed_extended_instruction" => {
            needs.avoidable(alternatives, 8742, STRIP_DEBUG, &reason);
        }
        _ => needs.any_of(alternatives, 8742, &reason),
    }
    // This extension has no capability, so `vk.xml` has nowhere to name its feature.
    if name == c"SPV_KHR_terminate_invocation" {
        needs.add(named::shaderTerminateInvocation, UNNUMBERED, &reason);
    }
}

/// For a vector of more than four components, or one whose length is given by an id. `length` is
/// `None` if that id cannot be evaluated.
fn add_long_vector(
    needs: &mut Collector,
    survey: &mut Survey<'_>,
    instruction: Instruction<'_>,
    length: Option<u32>,
) {
    let reason = || placed(instruction);
    let length = length.map(u64::from);
    // Cooperative vectors and long vectors share an opcode, so the capability tells them apart.
    if instruction.opcode() == Opcode::TypeVectorIdEXT
        && survey.has_capability(Capability::CooperativeVectorNV)
    {
        survey.contents |= Contents::COOPERATIVE_VECTOR_TYPE;
        needs.limit(named::maxCooperativeVectorComponents, length, 10094, &reason);
    } else {
        needs.add(named::longVector, 12295, &reason);
    }
    if survey.has_capability(Capability::LongVectorEXT) {
        needs.limit(named::maxVectorComponents, length, 12296, &reason);
    }
}

/// For `OpExtInstWithForwardRefsKHR`, which debug information uses both here and in functions.
pub(super) fn add_forward_reference(needs: &mut Collector, instruction: Instruction<'_>) {
    let feature = named::shaderRelaxedExtendedInstruction.is_true();
    needs.avoidable(&[feature], 10773, STRIP_DEBUG, &|| placed(instruction));
}

/// For a size, a length or an offset of type `ty`, which has 32 bits unless the pipeline asks for 64.
pub(super) fn add_wide_index(
    needs: &mut Collector,
    instruction: Instruction<'_>,
    ty: Option<Type<'_>>,
    rule: u32,
) {
    if ty.and_then(scalar_of).is_some_and(|scalar| scalar.bits() == 64) {
        let remedy = "so the stage needs the execution mode Shader64BitIndexingEXT, or its pipeline the flag VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT";
        let reason = || format!("{} counts in 64 bits, {remedy}", placed(instruction));
        needs.add(named::shader64BitIndexing, rule, &reason);
    }
}
