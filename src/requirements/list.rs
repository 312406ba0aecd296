//! All the needs of some shaders and layouts.

use std::cmp::Reverse;

use super::enabled::Enabled;
use super::need::{Need, key, weight};
use super::table::named;
use super::version::{ApiVersion, NEWEST};
use super::{choose, rules};
use crate::error::Result;
use crate::sort::Sort;
use crate::{EntryPoint, PipelineLayout};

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
    /// Sorted, with one need for each subject.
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
        rules::of_pipeline(entry_points.into_iter().collect(), layout)
    }

    /// Adds the needs of other shaders or layouts that the same device is to take. Where both have
    /// a limit, the more demanding value stays.
    pub fn join(&mut self, other: &Self) {
        let mut needs = std::mem::take(&mut self.needs);
        needs.extend_from_slice(&other.needs);
        let dormant =
            self.with_memory_model.take().into_iter().chain(other.with_memory_model.clone());
        *self = Self::from_parts(needs, dormant.min_by_key(Need::reason));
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
        let least = |need: &Need| {
            let (spirv_1_4, alternatives) = (named::VK_KHR_spirv_1_4.into(), need.alternatives());
            let counted = alternatives.iter().filter(|&&it| it != spirv_1_4);
            counted.map(|it| choose::least_version(it.subject)).min()
        };
        ApiVersion::of_minor(self.needs.iter().filter_map(least).max().unwrap_or(0).min(NEWEST))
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
        needs.extend(with_memory_model.take_if(|_| needs.iter().any(is_memory_model)));
        // The reason breaks ties, so that the order of joining makes no difference.
        needs.order_by(|a, b| {
            let rank = |it: &Need| Reverse(weight(&it.alternatives, it.advice.is_some()));
            key(&a.alternatives)
                .cmp(&key(&b.alternatives))
                .then_with(|| rank(a).cmp(&rank(b)))
                .then_with(|| a.reason().cmp(&b.reason()))
        });
        needs.dedup_by(|later, first| {
            key(&later.alternatives) == key(&first.alternatives)
                && (!later.alternatives.is_empty() || later.reason == first.reason)
        });
        Self { needs, with_memory_model }
    }
}

pub(super) fn is_memory_model(need: &Need) -> bool {
    need.alternatives.contains(&named::vulkanMemoryModel.into())
}
