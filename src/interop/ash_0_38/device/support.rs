//! What a physical device has, read through query chains.

use std::collections::BTreeMap;

use ash::vk;

use super::generated::{new_features, new_properties};
use super::structures::Fields;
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
        let names =
            extensions.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok());
        names.filter_map(Extension::find).for_each(|extension| support.add_extension(extension));
        read(&mut support, &properties.limits);

        let mut parts = new_parts(&support, new_features);
        let mut root = vk::PhysicalDeviceFeatures2::default();
        for part in &mut parts {
            root = root.push_next(&mut **part);
        }
        get_features2(&mut root);
        read(&mut support, &root.features);
        parts.iter().for_each(|part| read(&mut support, &**part));

        let mut parts = new_parts(&support, new_properties);
        let mut root = vk::PhysicalDeviceProperties2::default();
        for part in &mut parts {
            root = root.push_next(&mut **part);
        }
        get_properties2(&mut root);
        parts.iter().for_each(|part| read(&mut support, &**part));
        Self(support)
    }

    /// Every need that the device does not meet, with what it has instead. A feature or a limit
    /// that ash 0.38 has no struct for counts as unmet. It cannot see the rules that
    /// `docs/requirements.md` lists as not covered.
    pub fn unmet(&self, requirements: &Requirements) -> impl Iterator<Item = Unmet> {
        let unmet = requirements.needs().filter(|need| !self.0.meets_need(need));
        unmet.map(|need| self.0.unmet(need, "cannot be asked through ash 0.38 for"))
    }

    /// The least to enable on this device: as [`Requirements::enable`], but from the alternatives
    /// that the device has.
    ///
    /// # Errors
    ///
    /// If any need is [unmet](Self::unmet). Drop one that you have checked yourself with
    /// [`Requirements::retain`].
    pub fn enable(&self, requirements: &Requirements) -> Result<Enabled> {
        let details: Vec<_> = self.unmet(requirements).map(|it| it.need().detail(&it)).collect();
        if !details.is_empty() {
            return Err(Error::with_details(
                ErrorKind::Unsupported,
                "the device does not meet these needs",
                details,
            ));
        }
        choose::least_set(requirements, self.0.version, Some(&|it| self.0.meets(it)))
    }
}

/// The struct for a member under a version. This ash lacks the summary of Vulkan 1.4, but has most
/// of the structs that it repeats.
pub(super) fn home_of<T: ?Sized>(
    member: Member,
    version: ApiVersion,
    new: fn(Structure) -> Option<Box<T>>,
) -> Option<(Structure, Box<T>)> {
    let homes = [member.structure_under(version.known_minor()), member.row().structure];
    homes.into_iter().find_map(|home| Some((home, new(home)?)))
}

fn new_parts<T: ?Sized>(support: &Support, new: fn(Structure) -> Option<Box<T>>) -> Vec<Box<T>> {
    let present = Member::all().filter(|member| support.has_structure(member.row().structure));
    let parts: BTreeMap<_, _> =
        present.filter_map(|it| home_of(it, support.version, new)).collect();
    parts.into_values().collect()
}

fn read(support: &mut Support, fields: &(impl Fields + ?Sized)) {
    for member in Member::all() {
        support.set(member, fields.get(member).or(support.value(member)));
    }
}
