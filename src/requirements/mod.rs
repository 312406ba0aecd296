//! What a device must have to run a shader: a version, extensions, features, properties and limits.
//!
//! Start at `requirements()` of a [`Module`](crate::Module::requirements), an
//! [`EntryPoint`](crate::EntryPoint::requirements) or a
//! [`PipelineLayout`](crate::PipelineLayout::requirements), or at [`Requirements::of_pipeline`].
//!
//! The rules are those of the specification's
//! [Vulkan Environment for SPIR-V](https://docs.vulkan.org/spec/latest/appendices/spirvenv.html).
//! [The guide](crate::guide::requirements) lists the ones that a shader and a layout cannot decide.

// `rules` finds the needs of shaders and layouts, and `choose` says what to enable for them. A `support`
// is what a driver or a `profile` has. All name extensions, features and limits by their rows in `table`.
pub(crate) mod choose;
pub(crate) mod condition;
#[rustfmt::skip]
mod generated;
pub(crate) mod least;
pub(crate) mod need;
#[cfg(feature = "profiles")]
mod profile;
pub(crate) mod rules;
mod shorthand;
#[cfg(feature = "serde")]
mod stored;
#[cfg(any(feature = "ash-0-38", feature = "profiles"))]
pub(crate) mod support;
pub(crate) mod table;

use std::cmp::Ordering;

pub use self::choose::Enabled;
use self::condition::NEWEST;
pub use self::condition::{ApiVersion, Condition, ConditionKind};
use self::least::is_guaranteed;
pub use self::need::Need;
use self::need::topic;
#[cfg(feature = "profiles")]
pub use self::profile::Profile;
#[cfg(any(feature = "ash-0-38", feature = "profiles"))]
pub use self::support::Unmet;
use self::table::{Extension, Member, named};
use crate::error::{Result, bail, quoted};
use crate::sort::Sort;

/// What a device must have to take some shaders and layouts.
///
/// ```
/// use spirv_lens::Module;
/// use spirv_lens::requirements::ApiVersion;
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let needs = Module::from_bytes(&bytes)?.requirements();
/// for need in needs.needs() {
///     println!("{need}");
/// }
/// let enabled = needs.enable(ApiVersion::V1_2)?;
/// assert!(enabled.features().any(|(_, name)| name == "runtimeDescriptorArray"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias("capabilities", "features"))]
pub struct Requirements {
    /// Sorted by topic, with one need for each topic. Unknown needs come first, one for each reason.
    pub(crate) needs: Vec<Need>,
    /// The [`dormant`] needs that none of those has woken, likewise sorted and one for each topic.
    pub(crate) dormant: Vec<Need>,
}

impl Requirements {
    /// One need that cannot be judged, so that no device or profile is said to meet what it is joined with.
    pub fn unknown(reason: &str) -> Self {
        let need =
            Need { alternatives: Vec::new(), reason: reason.to_owned(), rule: None, advice: None };
        Self { needs: vec![need], dormant: Vec::new() }
    }

    /// Adds the needs of other shaders or layouts that the same device is to take. Where both have
    /// a limit, the more demanding value stays.
    ///
    /// ```
    /// # use spirv_lens::requirements::ApiVersion;
    #[doc = given!(module = "particles.comp", frag = "forward.frag")]
    /// let mut needs = module.requirements(); // compiled for Vulkan 1.1
    /// assert_eq!(needs.least_version(), ApiVersion::V1_1);
    ///
    /// needs.join(&frag.requirements()); // compiled for Vulkan 1.2
    /// assert_eq!(needs.least_version(), ApiVersion::V1_2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn join(&mut self, other: &Self) {
        let Self { mut needs, mut dormant } = std::mem::take(self);
        needs.extend_from_slice(&other.needs);
        dormant.extend_from_slice(&other.dormant);
        *self = Self::from_parts(needs, dormant);
    }

    /// Every need, once. Limits are listed even where all devices reach them.
    pub fn needs(&self) -> impl ExactSizeIterator<Item = &Need> + Clone {
        self.needs.iter()
    }

    /// Drops the needs for which `keep` is false, such as an unknown one that you see to yourself.
    pub fn retain(&mut self, keep: impl FnMut(&Need) -> bool) {
        self.needs.retain(keep);
    }

    /// Says that you see to a feature, a limit or an extension yourself, as you must for one that your
    /// binding of Vulkan lacks. It drops the needs which that meets.
    ///
    /// An extension stands for its features too. Either brings the limits that every device with the
    /// extension reaches; a need above those stays until you name its limit.
    ///
    /// # Errors
    ///
    /// If no shader can need anything of that name.
    pub fn assume(&mut self, name: &str) -> Result<()> {
        let is_named = |it: &Member| it.row().name == name || it.newest_name() == name;
        let members = Vec::from_iter(Member::all().filter(is_named));
        let extension = Extension::find(name);
        if members.is_empty() && extension.is_none() {
            let name = quoted(name);
            bail!(NotFound, "{name} is no feature, limit or extension that a shader can need");
        }
        let providers = |member: Member| member.row().structure.row().extensions;
        let mut present = Vec::from_iter(extension);
        present.extend(members.iter().flat_map(|&it| providers(it)));
        let is_assumed = |&condition: &Condition| {
            let Some(member) = condition.member() else { return condition.name() == name };
            let is_of_named_extension = extension.is_some_and(|it| providers(member).contains(&it));
            let is_provided = providers(member).iter().any(|it| present.contains(it));
            members.contains(&member)
                || (is_of_named_extension && condition.kind() == ConditionKind::Feature)
                || (is_provided && is_guaranteed(condition))
        };
        self.retain(|need| !need.alternatives().iter().any(is_assumed));
        Ok(())
    }

    /// The lowest version that takes the modules' SPIR-V without an extension, and under which
    /// every known need can be met. SPIR-V 1.4 gives Vulkan 1.2, though
    /// [`enable`](Self::enable) also takes 1.1 for it.
    pub fn least_version(&self) -> ApiVersion {
        let minor = self.needs.iter().filter_map(least_minor).max().unwrap_or(0);
        ApiVersion::of_minor(minor.min(NEWEST))
    }

    /// The least that `vkCreateDevice` must be given under a version. It prefers what is in that
    /// version to extensions, and does not know what your device has.
    ///
    /// ```
    /// # use spirv_lens::requirements::ApiVersion;
    #[doc = given!(frag = "forward.frag")]
    /// // The shader is SPIR-V 1.5, and has a runtime array of textures.
    /// let needs = frag.requirements();
    /// let feature = ("VkPhysicalDeviceVulkan12Features", "runtimeDescriptorArray");
    /// assert!(needs.enable(ApiVersion::V1_2)?.features().any(|it| it == feature));
    /// assert!(needs.enable(ApiVersion::V1_1).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a need cannot be met under that version, or it is [unknown](Need::alternatives) what
    /// enables it. Also if the needs exclude one another, as the two extensions for device
    /// addresses do.
    pub fn enable(&self, version: ApiVersion) -> Result<Enabled> {
        choose::least_set(self, version, None)
    }

    /// From needs in any order, and with repeats.
    pub(crate) fn from_parts(mut needs: Vec<Need>, dormant: Vec<Need>) -> Self {
        // No dormant need is the trigger of another, so one round wakes all that it should.
        let (woken, still_dormant): (Vec<_>, Vec<_>) =
            dormant.into_iter().partition(|need| need::is_woken_by(need, &needs));
        needs.extend(woken);
        Self { needs: one_for_each_topic(needs), dormant: one_for_each_topic(still_dormant) }
    }
}

fn one_for_each_topic(mut needs: Vec<Need>) -> Vec<Need> {
    needs.order_by(by_topic_and_weight);
    needs.dedup_by(|later, kept| stands_for(kept, later));
    needs
}

/// The N of the lowest Vulkan 1.N under which a need can be met without `VK_KHR_spirv_1_4`. `None`
/// for an unknown need.
fn least_minor(need: &Need) -> Option<u8> {
    let spirv_1_4 = named::VK_KHR_spirv_1_4.enabled();
    let counted = need.alternatives().iter().filter(|&&it| it != spirv_1_4);
    counted.map(|it| it.least_minor()).min()
}

/// Within a topic the weightiest need comes first. The reason breaks ties, so that the order of
/// joining makes no difference.
fn by_topic_and_weight(a: &Need, b: &Need) -> Ordering {
    let by_topic = topic(&a.alternatives).cmp(&topic(&b.alternatives));
    by_topic.then_with(|| b.weight().cmp(&a.weight())).then_with(|| a.reason.cmp(&b.reason))
}

/// Whether a need makes a later one of the sorted list superfluous.
fn stands_for(kept: &Need, later: &Need) -> bool {
    if topic(&kept.alternatives) != topic(&later.alternatives) {
        return false;
    }
    // All unknown needs have one topic, so only their reasons tell them apart.
    !kept.alternatives().is_empty() || kept.reason == later.reason
}
