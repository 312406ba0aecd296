//! What one capability of a profile says, under whichever struct names it uses.

use serde_json::Value;

use super::file::{Capability, invalid};
use crate::error::{Result, excerpt};
use crate::requirements::ApiVersion;
use crate::requirements::support::Support;
use crate::requirements::table::{Extension, Kind, Member, Structure, named};

/// Names that the table lacks are passed over, since no need can be about them.
pub(super) fn read(capability: &Capability) -> Result<Support> {
    let mut support = Support::new(ApiVersion::V1_0);
    for extension in capability.extensions.keys().filter_map(|name| Extension::find(name)) {
        support.add_extension(extension);
    }
    for (name, members) in capability.features.iter().chain(&capability.properties) {
        let name = name.as_str();
        let inner = |value: &'_ Value, key| value.get(key).cloned();
        let nested = match name.strip_suffix("KHR").unwrap_or(name) {
            "VkPhysicalDeviceFeatures2" => {
                Some(("VkPhysicalDeviceFeatures", inner(members, "features")))
            }
            "VkPhysicalDeviceProperties" => {
                Some(("VkPhysicalDeviceLimits", inner(members, "limits")))
            }
            "VkPhysicalDeviceProperties2" => {
                Some(("VkPhysicalDeviceLimits", members.pointer("/properties/limits").cloned()))
            }
            _ => None,
        };
        match nested {
            Some(_) if !members.is_object() => return Err(not_an_object(name)),
            Some((name, members)) => {
                members.map_or(Ok(()), |it| add_struct(&mut support, name, &it))?
            }
            None => add_struct(&mut support, name, members)?,
        }
    }
    Ok(support)
}

fn not_an_object(name: &str) -> crate::Error {
    invalid(format!("{name} must be an object"))
}

fn add_struct(support: &mut Support, name: &str, members: &Value) -> Result<()> {
    let Some(structure) = Structure::find(name) else { return Ok(()) };
    let members = members.as_object().ok_or_else(|| not_an_object(name))?;
    // Only a device with the extension has this struct, and only there can its features be missing.
    if structure == named::tessellationIsolines.row().structure {
        support.add_extension(named::VK_KHR_portability_subset);
    }
    for (member, key) in structure.members() {
        let Some(json) = members.get(key) else { continue };
        let row = member.row();
        let own = row.element.map_or(Some(json), |at| json.get(usize::from(at)));
        let value = own.and_then(|json| value_of(row.kind, json)).ok_or_else(|| {
            let expected = match row.kind {
                Kind::Feature | Kind::Flag => "true or false",
                Kind::Stages | Kind::Operations => "a list of Vulkan's names for bits",
                Kind::Independence => "the name of a VkShaderFloatControlsIndependence",
                Kind::Max | Kind::Min if row.element.is_some() => "a list of three whole numbers",
                Kind::Max | Kind::Min => "a whole number",
            };
            invalid(format!(
                "{key} in {name} must be {expected}, and is {}",
                excerpt(&json.to_string())
            ))
        })?;
        raise(support, member, value);
    }
    Ok(())
}

fn value_of(kind: Kind, json: &Value) -> Option<i64> {
    let by_name = |name: &str| kind.names().iter().find(|it| it.0 == name).map(|it| it.1);
    match kind {
        Kind::Feature | Kind::Flag => json.as_bool().map(i64::from),
        Kind::Max | Kind::Min => json.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64),
        Kind::Independence => by_name(json.as_str()?),
        Kind::Stages | Kind::Operations => {
            let names = json.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
            let bits = names.iter().filter_map(|name| by_name(name)).fold(0, |all, bit| all | bit);
            // Some tools add these two names whenever any one of their bits is set.
            Some(match bits {
                0 if names.contains(&"VK_SHADER_STAGE_ALL") => crate::Stages::ALL.bits().into(),
                0 if names.contains(&"VK_SHADER_STAGE_ALL_GRAPHICS") => {
                    crate::Stages::ALL_GRAPHICS.bits().into()
                }
                _ => bits,
            })
        }
    }
}

/// A device that has two capabilities has the better of their values.
pub(super) fn raise(support: &mut Support, member: Member, value: i64) {
    let kind = member.row().kind;
    let better = match support.value(member) {
        Some(old) if matches!(kind, Kind::Stages | Kind::Operations) => old | value,
        Some(old) if kind.serves(old, value) => old,
        _ => value,
    };
    support.set(member, Some(better));
}
