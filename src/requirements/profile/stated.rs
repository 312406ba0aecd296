//! What one capability of a profile says, under whichever struct names it uses.

use serde_json::{Map, Value};

use super::file::{Capability, invalid};
use crate::error::{Error, Result, excerpt, nearest, quoted};
use crate::requirements::generated::{FEATURES_OF_1_0, LIMITS_OF_1_0};
use crate::requirements::support::Support;
use crate::requirements::table::{Extension, Kind, Member, Structure, named};
use crate::requirements::version::ApiVersion;
use crate::vulkan::Stages;

/// Names that the table lacks are passed over, since no need can be about them.
pub(super) fn read(capability: &Capability, version: ApiVersion) -> Result<Support> {
    let mut support = Support::new(version);
    for extension in capability.extensions.keys().filter_map(|name| Extension::find(name)) {
        support.add_extension(extension);
    }
    for (name, members) in capability.features.iter().chain(&capability.properties) {
        let Some((inner_name, pointer)) = wrapped_by(name) else {
            add_struct(&mut support, name, members)?;
            continue;
        };
        if !members.is_object() {
            return Err(not_an_object(name));
        }
        if let Some(inner_members) = members.pointer(pointer) {
            add_struct(&mut support, inner_name, inner_members)?;
        }
    }
    Ok(support)
}

/// The features and limits of Vulkan 1.0 are nested in other structs. For such an outer struct, this
/// gives the name of the inner one and the JSON pointer to it.
fn wrapped_by(outer: &str) -> Option<(&'static str, &'static str)> {
    match outer.strip_suffix("KHR").unwrap_or(outer) {
        "VkPhysicalDeviceFeatures2" => Some(("VkPhysicalDeviceFeatures", "/features")),
        "VkPhysicalDeviceProperties" => Some(("VkPhysicalDeviceLimits", "/limits")),
        "VkPhysicalDeviceProperties2" => Some(("VkPhysicalDeviceLimits", "/properties/limits")),
        _ => None,
    }
}

fn not_an_object(name: &str) -> Error {
    invalid(format!("{name} must be an object"))
}

fn add_struct(support: &mut Support, name: &str, members: &Value) -> Result<()> {
    let Some(structure) = Structure::find(name) else { return Ok(()) };
    let members = members.as_object().ok_or_else(|| not_an_object(name))?;
    check_spelling(structure, members)?;
    // The rules of the portability subset bind only a device with that extension. A profile that has
    // its struct but forgets to list the extension must still be held to them.
    if structure.row().extensions == [named::VK_KHR_portability_subset] {
        support.add_extension(named::VK_KHR_portability_subset);
    }
    for (member, key) in structure.members() {
        let Some(json) = members.get(key) else { continue };
        let Some(value) = value_of(member, json) else {
            let expected = expected_form(member);
            let found = excerpt(&json.to_string());
            return Err(invalid(format!("{key} in {name} must be {expected}, and is {found}")));
        };
        // One feature may be given under several struct names.
        support.improve(member, value);
    }
    Ok(())
}

/// The two structs of Vulkan 1.0 never gain members, so a name that they lack is a slip. Passing over it
/// would judge shaders by a guarantee, and not by the value that the author meant.
fn check_spelling(structure: Structure, members: &Map<String, Value>) -> Result<()> {
    let known = match structure.name() {
        "VkPhysicalDeviceFeatures" => FEATURES_OF_1_0,
        "VkPhysicalDeviceLimits" => LIMITS_OF_1_0,
        _ => return Ok(()),
    };
    let Some(slip) = members.keys().find(|key| !known.contains(&key.as_str())) else {
        return Ok(());
    };
    let known = Vec::from_iter(known.iter().map(|&name| name.to_owned()));
    let mut message = format!("{} has no member {}", structure.name(), quoted(slip));
    if let Some(near) = nearest(slip, &known).first() {
        message += &format!(": the nearest is `{near}`");
    }
    Err(invalid(message))
}

/// Vulkan's number for what the JSON gives a member; `None` if it is not in the [`expected_form`].
fn value_of(member: Member, json: &Value) -> Option<i64> {
    let row = member.row();
    let json = match row.element {
        Some(index) => json.get(usize::from(index))?,
        None => json,
    };
    match row.kind {
        Kind::Feature | Kind::Flag => json.as_bool().map(i64::from),
        Kind::Max | Kind::Min => json.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64),
        Kind::Independence => row.kind.value_named(json.as_str()?),
        Kind::Stages | Kind::Operations => bits_of(row.kind, json.as_array()?),
    }
}

/// Names of bits that are newer than the table are passed over.
fn bits_of(kind: Kind, names: &[Value]) -> Option<i64> {
    let mut single_bits = 0;
    let mut groups = Vec::new();
    for name in names {
        match name.as_str()? {
            "VK_SHADER_STAGE_ALL" => groups.push(i64::from(Stages::ALL.bits())),
            "VK_SHADER_STAGE_ALL_GRAPHICS" => groups.push(i64::from(Stages::ALL_GRAPHICS.bits())),
            name => single_bits |= kind.value_named(name).unwrap_or(0),
        }
    }
    // Some tools add a group's name whenever any one of its bits is set, so a group counts only
    // where none of its own bits is named.
    let whole_groups = groups.into_iter().filter(|&group| group & single_bits == 0);
    Some(whole_groups.fold(single_bits, |all, group| all | group))
}

fn expected_form(member: Member) -> &'static str {
    match member.row().kind {
        Kind::Feature | Kind::Flag => "true or false",
        Kind::Stages | Kind::Operations => "a list of Vulkan's names for bits",
        Kind::Independence => "the name of a VkShaderFloatControlsIndependence",
        Kind::Max | Kind::Min if member.row().element.is_some() => "a list of three whole numbers",
        Kind::Max | Kind::Min => "a whole number",
    }
}
