//! Chooses among each need's alternatives, so that little has to be enabled.
//!
//! The choice is greedy. Needs with the fewest alternatives are settled first, and each takes the
//! alternative that adds least to what has been chosen so far. A chosen feature brings the extension
//! that provides its struct, and a chosen extension brings those that it depends on.

use super::Requirements;
use super::condition::{ApiVersion, Condition, Subject};
use super::need::Need;
use super::table::{Dependency, Extension, Kind, Member, Structure, named};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::sort::Sort;

/// Whether a device meets a condition.
pub(crate) type Meets<'d> = &'d dyn Fn(Condition) -> bool;

/// The first feature of each pair may be enabled only together with the second (01431, 07033).
const COMPANIONS: [(Member, Member); 2] = [
    (named::variablePointers, named::variablePointersStorageBuffer),
    (named::primitiveFragmentShadingRateMeshShader, named::primitiveFragmentShadingRate),
];

/// Pairs that one device cannot be created with, each with the rule that says so.
#[rustfmt::skip]
const EXCLUSIVE: [(Condition, Condition, u32); 6] = [
    (named::VK_EXT_buffer_device_address.enabled(), named::VK_KHR_buffer_device_address.enabled(), 3328),
    (named::VK_EXT_buffer_device_address.enabled(), named::bufferDeviceAddress.is_true(), 4748),
    (named::shadingRateImage.is_true(), named::pipelineFragmentShadingRate.is_true(), 4478),
    (named::shadingRateImage.is_true(), named::primitiveFragmentShadingRate.is_true(), 4479),
    (named::fragmentDensityMap.is_true(), named::pipelineFragmentShadingRate.is_true(), 4481),
    (named::fragmentDensityMap.is_true(), named::primitiveFragmentShadingRate.is_true(), 4482),
];

/// What to enable under a version. With a device, only alternatives that it meets are chosen.
pub(crate) fn least_set(
    requirements: &Requirements,
    version: ApiVersion,
    device: Option<Meets<'_>>,
) -> Result<Enabled> {
    let chosen = Enabled { version, extensions: Vec::new(), features: Vec::new() };
    let mut chooser = Chooser { minor: version.known_minor(), device, chosen };

    // For each need, the alternatives that the version and the device allow.
    let mut choices: Vec<Vec<Condition>> = Vec::new();
    let mut impossible = Vec::new();
    for need in requirements.needs().filter(|need| !need.is_only_unchecked()) {
        let mut possible = need.alternatives().to_vec();
        possible.retain(|&condition| chooser.is_possible(condition));
        if possible.is_empty() {
            impossible.push(need);
        } else {
            choices.push(possible);
        }
    }
    if !impossible.is_empty() {
        return Err(cannot_meet(&impossible, version));
    }

    // What leaves no choice goes first, since it may meet later needs as well. Extensions go before
    // features, so that a feature can take its struct from an extension that is enabled anyway.
    choices.order_by_key(|possible| (possible.len(), possible[0].member().is_some()));
    for possible in choices {
        if let Some(cheapest) = possible.into_iter().min_by_key(|&it| chooser.cost(it)) {
            chooser.add(cheapest);
        }
    }
    let chosen = chooser.finish();
    check_exclusive(&chosen)?;
    Ok(chosen)
}

#[cold]
fn cannot_meet(needs: &[&Need], version: ApiVersion) -> Error {
    let details = needs.iter().map(|need| need.detail(need.to_string())).collect();
    let are_all_unknown = needs.iter().all(|need| need.alternatives().is_empty());
    let kind = if are_all_unknown { ErrorKind::Indeterminate } else { ErrorKind::Unsupported };
    Error::with_details(kind, format!("these needs cannot be met under Vulkan {version}"), details)
}

fn check_exclusive(chosen: &Enabled) -> Result<()> {
    for (one, other, rule) in EXCLUSIVE {
        if chosen.contains(one) && chosen.contains(other) {
            bail!(
                Conflict,
                "the shaders need both {one} and {other}, and no device may be created with both ({rule:05})"
            );
        }
    }
    Ok(())
}

/// What an alternative would add to the choice. The fields are compared from the top.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    adds_extension: bool,
    adds_feature: bool,
    /// On a tie, the feature of an extension that is enabled anyway wins over its counterpart in the
    /// core, because Vulkan may forbid the core's feature beside that extension (04748).
    is_core_member: bool,
}

struct Chooser<'d> {
    /// The N of the Vulkan 1.N that the device is created under.
    minor: u8,
    device: Option<Meets<'d>>,
    chosen: Enabled,
}

impl Chooser<'_> {
    fn is_possible(&self, condition: Condition) -> bool {
        condition.least_minor() <= self.minor && self.device.is_none_or(|meets| meets(condition))
    }

    fn has_chosen(&self, extension: Extension) -> bool {
        self.chosen.extensions.contains(&extension)
    }

    /// The extension to get a struct from, if possible one that is chosen already. `None` if the
    /// version has the struct, or no extension can provide it.
    fn provider(&self, structure: Structure) -> Option<Extension> {
        if structure.is_core_in(self.minor) {
            return None;
        }
        let extensions = structure.row().extensions.iter().copied();
        let mut possible = extensions.filter(|it| self.is_possible(it.enabled()));
        let already_chosen = possible.clone().find(|&it| self.has_chosen(it));
        already_chosen.or(possible.next())
    }

    fn cost(&self, condition: Condition) -> Cost {
        match condition.subject {
            Subject::Version(_) => Cost::default(),
            Subject::Extension(extension) if self.has_chosen(extension) => Cost::default(),
            // Counting a feature too makes a new extension cost as much as a feature that needs one.
            Subject::Extension(_) => {
                Cost { adds_extension: true, adds_feature: true, is_core_member: false }
            }
            Subject::Member(member) => {
                let provider = self.provider(member.row().structure);
                let is_feature = member.row().kind == Kind::Feature;
                Cost {
                    adds_extension: provider.is_some_and(|it| !self.has_chosen(it)),
                    adds_feature: is_feature && !self.chosen.features.contains(&member),
                    is_core_member: provider.is_none(),
                }
            }
        }
    }

    fn add(&mut self, condition: Condition) {
        match condition.subject {
            Subject::Version(_) => {}
            Subject::Extension(extension) => self.add_extension(extension),
            Subject::Member(member) => self.add_member(member),
        }
    }

    /// A feature is enabled. A property or a limit only needs the extension that it belongs to.
    fn add_member(&mut self, member: Member) {
        let provider = self.provider(member.row().structure);
        // Such a member is no reason to ask for an extension that the device is not known to have.
        let is_known_to_be_there = self.device.is_some() && provider.is_some();
        if member.binds_only_where_present() && !is_known_to_be_there {
            return;
        }
        if let Some(extension) = provider {
            self.add_extension(extension);
        }
        if member.row().kind != Kind::Feature {
            return;
        }
        self.chosen.features.push(member);
        for (feature, companion) in COMPANIONS {
            if feature == member {
                self.add_member(companion);
            }
        }
    }

    /// Adds it with all that it depends on. The table's dependencies have no cycle.
    fn add_extension(&mut self, extension: Extension) {
        if self.has_chosen(extension) {
            return;
        }
        self.chosen.extensions.push(extension);
        let Some(dependency) = self.cheapest_dependency(extension) else { return };
        for &other in dependency.extensions {
            self.add_extension(other);
        }
    }

    /// Of the ways to satisfy an extension's dependencies under this version, one that the device
    /// has, and among those the one that adds the fewest extensions.
    fn cheapest_dependency(&self, extension: Extension) -> Option<&'static Dependency> {
        let ways = extension.row().dependencies.iter();
        ways.filter(|way| way.least_minor <= self.minor).min_by_key(|way| {
            let added = way.extensions.iter().filter(|&&it| !self.has_chosen(it));
            let is_impossible = added.clone().any(|it| !self.is_possible(it.enabled()));
            (is_impossible, added.count())
        })
    }

    /// Adds what `vkCreateDevice` itself demands, and puts the lists in order.
    fn finish(mut self) -> Enabled {
        // A device that has this extension must be created with it (04451).
        let portability = named::VK_KHR_portability_subset;
        if self.device.is_some_and(|meets| meets(portability.enabled())) {
            self.add_extension(portability);
        }

        // Beside `VkPhysicalDeviceVulkan12Features`, this extension demands the two features of that
        // struct which replace it (02835).
        let minor = self.minor;
        let vulkan_1_2 = named::shaderOutputLayer.row().structure;
        let chains_vulkan_1_2 =
            self.chosen.features.iter().any(|it| it.structure_under(minor) == vulkan_1_2);
        if chains_vulkan_1_2 && self.has_chosen(named::VK_EXT_shader_viewport_index_layer) {
            self.add_member(named::shaderOutputLayer);
            self.add_member(named::shaderOutputViewportIndex);
        }

        let mut chosen = self.chosen;
        chosen.extensions.order();
        chosen.features.order_by_key(|it| (it.structure_under(minor), it.row().name));
        chosen.features.dedup();
        chosen
    }
}

/// The extensions and features to create a device with, as plain data.
#[derive(Clone, PartialEq, Eq, Hash)]
#[doc(alias = "VkDeviceCreateInfo")]
pub struct Enabled {
    pub(crate) version: ApiVersion,
    /// Sorted.
    pub(crate) extensions: Vec<Extension>,
    /// Sorted by their structs under this version.
    pub(crate) features: Vec<Member>,
}

impl Enabled {
    /// The version that the application and the device must both have.
    pub fn version(&self) -> ApiVersion {
        self.version
    }

    /// The device extensions, with those that they depend on, by name.
    #[doc(alias = "ppEnabledExtensionNames")]
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.extensions.iter().map(|it| it.row()).filter(|it| !it.is_instance).map(|it| it.name)
    }

    /// The instance extensions that the device extensions depend on. Only Vulkan 1.0 has any.
    pub fn instance_extensions(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.extensions.iter().map(|it| it.row()).filter(|it| it.is_instance).map(|it| it.name)
    }

    /// Each feature as its struct and its member, such as
    /// `("VkPhysicalDeviceVulkan12Features", "scalarBlockLayout")`. The features of one struct
    /// follow one another, and all the structs may be chained together.
    pub fn features(&self) -> impl ExactSizeIterator<Item = (&'static str, &'static str)> + Clone {
        let minor = self.version.known_minor();
        self.features.iter().map(move |it| (it.structure_under(minor).name(), it.row().name))
    }

    /// Whether the condition's extension or feature is among these.
    pub(super) fn contains(&self, condition: Condition) -> bool {
        match condition.subject {
            Subject::Version(_) => false,
            Subject::Extension(extension) => self.extensions.contains(&extension),
            Subject::Member(member) => self.features.contains(&member),
        }
    }
}

impl std::fmt::Debug for Enabled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Enabled")
            .field("version", &self.version)
            .field("instance_extensions", &self.instance_extensions().collect::<Vec<_>>())
            .field("extensions", &self.extensions().collect::<Vec<_>>())
            .field("features", &self.features().collect::<Vec<_>>())
            .finish()
    }
}
