//! What a physical device has, read through query chains.

use std::collections::BTreeMap;

use ash::vk;

use super::Fields;
use super::generated::{new_features, new_properties};
use crate::error::{Error, ErrorKind, Result};
use crate::requirements::support::Support;
use crate::requirements::table::{Extension, Member, Structure};
use crate::requirements::{ApiVersion, Enabled, Requirements, Unmet, choose};

/// What a physical device has, as far as shaders and layouts can need it.
///
/// ```no_run
/// use ash::vk;
/// use spirv_lens::Requirements;
/// use spirv_lens::ash_0_38::DeviceSupport;
/// use spirv_lens::requirements::ApiVersion;
///
/// fn can_run(instance: &ash::Instance, gpu: vk::PhysicalDevice, needs: &Requirements) -> Result<bool, vk::Result> {
///     let support = DeviceSupport::query(
///         ApiVersion::V1_3,
///         &unsafe { instance.get_physical_device_properties(gpu) },
///         &unsafe { instance.enumerate_device_extension_properties(gpu) }?,
///         |features| unsafe { instance.get_physical_device_features2(gpu, features) },
///         |properties| unsafe { instance.get_physical_device_properties2(gpu, properties) },
///     );
///     Ok(support.unmet(needs).inspect(|unmet| eprintln!("{unmet}")).count() == 0)
/// }
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "VkPhysicalDeviceFeatures2", alias = "VkPhysicalDeviceProperties2")]
pub struct DeviceSupport(Support);

impl DeviceSupport {
    /// Prepares a chain for each of the two calls, has the closures make them, and reads the answers.
    /// The chains hold only structs that the device knows.
    ///
    /// `version` is the one that the instance was created with; the device's counts if it is lower.
    /// Under Vulkan 1.0, make the calls of `VK_KHR_get_physical_device_properties2`.
    pub fn query(
        version: ApiVersion,
        properties: &vk::PhysicalDeviceProperties,
        extensions: &[vk::ExtensionProperties],
        get_features2: impl FnOnce(&mut vk::PhysicalDeviceFeatures2<'_>),
        get_properties2: impl FnOnce(&mut vk::PhysicalDeviceProperties2<'_>),
    ) -> Self {
        let mut support = Support::new(version.min(ApiVersion::from_raw(properties.api_version)));
        for listed in extensions {
            let name = listed.extension_name_as_c_str().ok().and_then(|name| name.to_str().ok());
            if let Some(extension) = name.and_then(Extension::find) {
                support.add_extension(extension);
            }
        }
        read(&mut support, &properties.limits);
        let mut features = structs_known_to(&support, new_features);
        let root = vk::PhysicalDeviceFeatures2::default();
        let mut root = features.iter_mut().fold(root, |root, next| root.push_next(next.as_mut()));
        get_features2(&mut root);
        read(&mut support, &root.features);
        features.iter().for_each(|answer| read(&mut support, answer.as_ref()));

        let mut limits = structs_known_to(&support, new_properties);
        let root = vk::PhysicalDeviceProperties2::default();
        let mut root = limits.iter_mut().fold(root, |root, next| root.push_next(next.as_mut()));
        get_properties2(&mut root);
        limits.iter().for_each(|answer| read(&mut support, answer.as_ref()));
        Self(support)
    }

    /// Every need that the device does not meet, with what it has instead. A feature or a limit
    /// that ash 0.38 has no struct for counts as unmet. It cannot see the rules that
    /// the guide lists as [not covered](crate::guide::requirements#what-meets-does-not-cover).
    pub fn unmet(&self, requirements: &Requirements) -> impl Iterator<Item = Unmet> {
        let unmet = requirements.needs().filter(|need| !self.0.meets_need(need));
        unmet.map(|need| Unmet::new(need, &self.0, "cannot be asked through ash 0.38 for"))
    }

    /// The least to enable on this device: as [`Requirements::enable`], but from the alternatives
    /// that the device has.
    ///
    /// # Errors
    ///
    /// If any need is [unmet](Self::unmet). Name what you have checked yourself to
    /// [`Requirements::assume`].
    pub fn enable(&self, requirements: &Requirements) -> Result<Enabled> {
        let details: Vec<_> =
            self.unmet(requirements).map(|it| it.need().detail(it.to_string())).collect();
        if !details.is_empty() {
            let heading = "the device does not meet these needs";
            return Err(Error::with_details(ErrorKind::Unsupported, heading, details));
        }
        choose::least_set(requirements, self.0.version, Some(&|it| self.0.meets(it)))
    }
}

/// An empty struct that has a member under a version, with that struct's row. `new` makes either
/// structs of features or structs of properties, and a member of the other kind gives `None`.
///
/// This ash lacks the summary of Vulkan 1.4 but has most of the structs that it repeats, so the
/// member's own struct is tried second.
pub(super) fn struct_for<T: ?Sized>(
    member: Member,
    version: ApiVersion,
    new: fn(Structure) -> Option<Box<T>>,
) -> Option<(Structure, Box<T>)> {
    let candidates = [member.structure_under(version.known_minor()), member.row().structure];
    candidates.into_iter().find_map(|structure| Some((structure, new(structure)?)))
}

/// One empty struct of each type that the device can be asked about.
fn structs_known_to<T: ?Sized>(
    device: &Support,
    new: fn(Structure) -> Option<Box<T>>,
) -> Vec<Box<T>> {
    let members = Member::all().filter(|member| device.has_structure(member.row().structure));
    let by_row: BTreeMap<Structure, Box<T>> =
        members.filter_map(|member| struct_for(member, device.version, new)).collect();
    by_row.into_values().collect()
}

/// Takes over the values of all the members that a struct has.
fn read(support: &mut Support, answer: &(impl Fields + ?Sized)) {
    for member in Member::all() {
        if let Some(value) = answer.get(member) {
            support.set(member, value);
        }
    }
}
