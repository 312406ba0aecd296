//! All the needs of some shaders and layouts.

use std::cmp::Ordering;

use super::enabled::Enabled;
use super::need::Need;
use super::table::named;
use super::version::{ApiVersion, NEWEST};
use super::{choose, rules};
use crate::error::Result;
use crate::pipeline::PipelineLayout;
use crate::reflect::EntryPoint;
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
    /// A need that arises only once something else needs `vulkanMemoryModel` (06265).
    pub(crate) with_memory_model: Option<Need>,
}

impl Requirements {
    /// The needs of a whole pipeline: those of its entry points and its layout, and those that only
    /// a pair of stages shows. Each module is read once, however many entry points it gives.
    ///
    /// If a stage is given several times, every pair that fits together counts.
    pub fn of_pipeline<'m>(
        entry_points: impl IntoIterator<Item = EntryPoint<'m>>,
        layout: Option<&PipelineLayout>,
    ) -> Self {
        let entry_points: Vec<_> = entry_points.into_iter().collect();
        rules::of_pipeline(&entry_points, layout)
    }

    /// Adds the needs of other shaders or layouts that the same device is to take. Where both have
    /// a limit, the more demanding value stays.
    pub fn join(&mut self, other: &Self) {
        let mut needs = std::mem::take(&mut self.needs);
        needs.extend_from_slice(&other.needs);
        // Both are the same need. Choosing by the reason makes the order of joining irrelevant.
        let dormant = [self.with_memory_model.take(), other.with_memory_model.clone()];
        let dormant = dormant.into_iter().flatten().min_by_key(Need::reason);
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
    /// # Errors
    ///
    /// If a need cannot be met under that version, or it is [unknown](Need::alternatives) what
    /// enables it. Also if the needs exclude one another, as the two extensions for device
    /// addresses do.
    pub fn enable(&self, version: ApiVersion) -> Result<Enabled> {
        choose::least_set(self, version, None)
    }

    /// From needs in any order, and with repeats.
    pub(crate) fn from_parts(mut needs: Vec<Need>, mut with_memory_model: Option<Need>) -> Self {
        if needs.iter().any(is_memory_model) {
            needs.extend(with_memory_model.take());
        }
        needs.order_by(by_topic_and_weight);
        needs.dedup_by(|later, kept| stands_for(kept, later));
        Self { needs, with_memory_model }
    }
}

pub(super) fn is_memory_model(need: &Need) -> bool {
    need.alternatives().contains(&named::vulkanMemoryModel.is_true())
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
    let by_topic = a.topic().cmp(&b.topic());
    by_topic.then_with(|| b.weight().cmp(&a.weight())).then_with(|| a.reason().cmp(&b.reason()))
}

/// Whether a need makes a later one of the sorted list superfluous.
fn stands_for(kept: &Need, later: &Need) -> bool {
    if kept.topic() != later.topic() {
        return false;
    }
    // All unknown needs have one topic, so only their reasons tell them apart.
    !kept.alternatives().is_empty() || kept.reason == later.reason
}
