//! Chooses among each need's alternatives, so that little has to be enabled.

use super::condition::{Condition, Subject};
use super::enabled::Enabled;
use super::list::Requirements;
use super::need::Need;
use super::table::{Extension, Kind, Member, Structure, e, named};
use super::version::ApiVersion;
use crate::error::{Error, ErrorKind, Result};
use crate::sort::Sort;

/// Whether a device meets a condition.
pub(crate) type Meets<'d> = &'d dyn Fn(Condition) -> bool;

/// Features that may be enabled only together with another (01431, 07033).
const COMPANIONS: [(Member, Member); 2] = [
    (named::variablePointers, named::variablePointersStorageBuffer),
    (named::primitiveFragmentShadingRateMeshShader, named::primitiveFragmentShadingRate),
];

/// What one device cannot have together.
#[rustfmt::skip]
const EXCLUSIVE: [(Condition, Condition, u32); 6] = [
    (e(named::VK_EXT_buffer_device_address.0), e(named::VK_KHR_buffer_device_address.0), 3328),
    (e(named::VK_EXT_buffer_device_address.0), named::bufferDeviceAddress.at(1), 4748),
    (named::shadingRateImage.at(1), named::pipelineFragmentShadingRate.at(1), 4478),
    (named::shadingRateImage.at(1), named::primitiveFragmentShadingRate.at(1), 4479),
    (named::fragmentDensityMap.at(1), named::pipelineFragmentShadingRate.at(1), 4481),
    (named::fragmentDensityMap.at(1), named::primitiveFragmentShadingRate.at(1), 4482),
];

/// The lowest version under which any device can meet a condition.
pub(super) fn least_version(subject: Subject) -> u8 {
    match subject {
        Subject::Version(version) => version,
        Subject::Extension(extension) => extension.row().least_version,
        Subject::Member(member) if member.binds_only_where_present() => 0,
        Subject::Member(member) => {
            let row = member.row().structure.row();
            let extensions = row.extensions.iter().map(|it| it.row().least_version);
            extensions.chain(row.core_since).min().unwrap_or(u8::MAX)
        }
    }
}

/// With a device, only what it has is chosen.
pub(crate) fn least_set(
    requirements: &Requirements,
    version: ApiVersion,
    device: Option<Meets<'_>>,
) -> Result<Enabled> {
    let mut chooser = Chooser {
        version: version.known_minor(),
        device,
        chosen: Enabled { version, extensions: Vec::new(), features: Vec::new() },
    };
    let usable = |need: &Need| -> Vec<Condition> {
        need.alternatives.iter().copied().filter(|&it| chooser.is_possible(it)).collect()
    };
    let relevant = requirements.needs().filter(|need| !need.is_only_unchecked());
    let mut open: Vec<_> = relevant.map(|need| (usable(need), need)).collect();
    let impossible = open.iter().filter(|(usable, _)| usable.is_empty()).map(|&(_, need)| need);
    if impossible.clone().next().is_some() {
        return Err(cannot_meet(impossible, version));
    }
    // What leaves no choice goes first, since it may settle the rest.
    open.order_by_key(|(usable, _)| (usable.len(), usable[0].member().is_some()));
    for (usable, _) in open {
        if let Some(cheapest) = usable.into_iter().min_by_key(|&it| chooser.cost(it)) {
            chooser.add(cheapest);
        }
    }
    let chosen = chooser.finish();
    let has = |it: Condition| match it.subject {
        Subject::Extension(extension) => chosen.extensions.contains(&extension),
        _ => it.member().is_some_and(|member| chosen.features.contains(&member)),
    };
    match EXCLUSIVE.iter().find(|it| has(it.0) && has(it.1)) {
        None => Ok(chosen),
        Some((one, other, rule)) => Err(Error::new(
            ErrorKind::Conflict,
            format!(
                "the shaders need both {one} and {other}, and no device may be created with both ({rule:05})"
            ),
        )),
    }
}

#[cold]
fn cannot_meet<'n>(needs: impl Iterator<Item = &'n Need> + Clone, version: ApiVersion) -> Error {
    let details = needs.clone().map(|need| need.detail(need)).collect();
    let is_known = needs.into_iter().any(|need| !need.alternatives.is_empty());
    let kind = if is_known { ErrorKind::Unsupported } else { ErrorKind::Indeterminate };
    Error::with_details(kind, format!("these needs cannot be met under Vulkan {version}"), details)
}

struct Chooser<'d> {
    version: u8,
    device: Option<Meets<'d>>,
    chosen: Enabled,
}

impl Chooser<'_> {
    fn is_possible(&self, condition: Condition) -> bool {
        least_version(condition.subject) <= self.version
            && self.device.is_none_or(|meets| meets(condition))
    }

    /// The extension to get a struct from, unless the version has it.
    fn provider(&self, structure: Structure) -> Option<Extension> {
        let row = structure.row();
        if row.core_since.is_some_and(|since| since <= self.version) {
            return None;
        }
        let possible = row.extensions.iter().copied().filter(|&it| self.is_possible(it.into()));
        possible.min_by_key(|it| !self.chosen.extensions.contains(it))
    }

    /// Whether it takes another extension, and whether another feature. On a tie, a feature of an
    /// extension that is enabled anyway wins, since its counterpart in the core may exclude that.
    fn cost(&self, condition: Condition) -> (bool, bool, bool) {
        let is_new = |extension| !self.chosen.extensions.contains(&extension);
        match condition.subject {
            Subject::Version(_) => (false, false, false),
            Subject::Extension(extension) => (is_new(extension), is_new(extension), false),
            Subject::Member(member) => {
                let provider = self.provider(member.row().structure);
                let is_feature = member.row().kind == Kind::Feature;
                let is_new_feature = is_feature && !self.chosen.features.contains(&member);
                (provider.is_some_and(is_new), is_new_feature, provider.is_none())
            }
        }
    }

    fn add(&mut self, condition: Condition) {
        match condition.subject {
            Subject::Version(_) => {}
            Subject::Extension(extension) => self.add_extension(extension),
            Subject::Member(member) => {
                let provider = self.provider(member.row().structure);
                if member.binds_only_where_present()
                    && (self.device.is_none() || provider.is_none())
                {
                    return;
                }
                provider.into_iter().for_each(|extension| self.add_extension(extension));
                if member.row().kind == Kind::Feature {
                    self.chosen.features.push(member);
                    let companions = COMPANIONS.iter().filter(|pair| pair.0 == member);
                    companions.for_each(|pair| self.add(pair.1.into()));
                }
            }
        }
    }

    fn add_extension(&mut self, extension: Extension) {
        if self.chosen.extensions.contains(&extension) {
            return;
        }
        self.chosen.extensions.push(extension);
        let ways = extension.row().dependencies.iter().filter(|way| way.0 <= self.version);
        let best = ways.map(|way| way.1).min_by_key(|others| {
            let new = others.iter().filter(|it| !self.chosen.extensions.contains(it));
            (new.clone().any(|&it| !self.is_possible(it.into())), new.count())
        });
        best.unwrap_or_default().iter().for_each(|&other| self.add_extension(other));
    }

    fn finish(mut self) -> Enabled {
        // A device that has this extension must be created with it (04451).
        if self.device.is_some_and(|meets| meets(named::VK_KHR_portability_subset.into())) {
            self.add_extension(named::VK_KHR_portability_subset);
        }
        let Self { version, mut chosen, .. } = self;
        // Beside the struct of Vulkan 1.2, this extension demands the features that replace it (02835).
        let replacements = [named::shaderOutputLayer, named::shaderOutputViewportIndex];
        if chosen.extensions.contains(&named::VK_EXT_shader_viewport_index_layer)
            && (chosen.features.iter())
                .any(|it| it.structure_under(version) == replacements[0].row().structure)
        {
            chosen.features.extend(replacements);
        }
        chosen.extensions.order_by(Ord::cmp);
        chosen.features.order_by_key(|it| (it.structure_under(version), it.row().name));
        chosen.features.dedup();
        chosen
    }
}
