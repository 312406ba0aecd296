//! The report of what a device needs.

use std::collections::BTreeMap;

use serde::Serialize;
use spirv_lens::requirements::{Condition, ConditionKind, Enabled, Need, Unmet};

use super::FORMAT;
use crate::requires::{Report, Verdict};

#[derive(Serialize)]
pub struct RequirementsReport<'r> {
    format: u32,
    vulkan: String,
    enable: Enable,
    limits: BTreeMap<&'static str, Limit>,
    unknown: Vec<String>,
    layout_error: Option<&'r str>,
    needs: Vec<NeedRow<'r>>,
    profiles: Vec<ProfileRow<'r>>,
}

#[derive(Serialize)]
struct Enable {
    extensions: Vec<&'static str>,
    features: BTreeMap<&'static str, Vec<&'static str>>,
    instance_extensions: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Limit {
    Single(i64),
    /// 0 for an axis that nothing is needed of.
    Axes([i64; 3]),
}

#[derive(Serialize)]
struct NeedRow<'r> {
    alternatives: Vec<ConditionRow>,
    reason: String,
    rule: Option<String>,
    advice: Option<&'r str>,
    file: Option<&'r str>,
}

#[derive(Serialize)]
struct ConditionRow {
    kind: String,
    name: &'static str,
    #[serde(rename = "struct")]
    structure: Option<&'static str>,
    element: Option<usize>,
    value: i64,
    text: String,
}

#[derive(Serialize)]
struct ProfileRow<'r> {
    name: &'r str,
    file: &'r str,
    vulkan: String,
    unmet: Vec<UnmetRow<'r>>,
}

#[derive(Serialize)]
struct UnmetRow<'r> {
    #[serde(flatten)]
    need: NeedRow<'r>,
    device_values: &'r [Option<i64>],
    text: String,
}

impl<'r> RequirementsReport<'r> {
    pub fn new(report: &'r Report) -> Self {
        let needs = report.needs.needs();
        let unknown = needs.clone().filter(|need| need.alternatives().is_empty());
        Self {
            format: FORMAT,
            vulkan: report.enabled.version().to_string(),
            enable: Enable::new(&report.enabled),
            limits: limits(needs.clone().filter_map(|need| need.alternatives().first())),
            unknown: unknown.map(Need::reason).collect(),
            layout_error: report.layout_error.as_deref(),
            needs: needs.map(|need| NeedRow::new(report, need)).collect(),
            profiles: report.verdicts.iter().map(|it| ProfileRow::new(report, it)).collect(),
        }
    }
}

impl Enable {
    fn new(enabled: &Enabled) -> Self {
        let mut features = BTreeMap::<_, Vec<_>>::new();
        for (structure, name) in enabled.features() {
            features.entry(structure).or_default().push(name);
        }
        Self {
            extensions: enabled.extensions().collect(),
            features,
            instance_extensions: enabled.instance_extensions().collect(),
        }
    }
}

/// Takes each need's first alternative, since a second limit would only do in place of the first.
/// An NV limit and its successor may share a name, and then the larger value stands for both.
fn limits<'c>(conditions: impl Iterator<Item = &'c Condition>) -> BTreeMap<&'static str, Limit> {
    let mut limits = BTreeMap::new();
    for condition in conditions.filter(|it| it.kind() == ConditionKind::Limit) {
        let if_new = match condition.element() {
            Some(_) => Limit::Axes([0; 3]),
            None => Limit::Single(condition.value()),
        };
        let value = match limits.entry(condition.name()).or_insert(if_new) {
            Limit::Single(value) => value,
            Limit::Axes(axes) => &mut axes[condition.element().unwrap_or(0)],
        };
        *value = condition.value().max(*value);
    }
    limits
}

impl<'r> ProfileRow<'r> {
    fn new(report: &'r Report, verdict: &'r Verdict) -> Self {
        Self {
            name: verdict.profile.name(),
            file: &verdict.file,
            vulkan: verdict.profile.version().to_string(),
            unmet: verdict.unmet.iter().map(|unmet| UnmetRow::new(report, unmet)).collect(),
        }
    }
}

impl<'r> UnmetRow<'r> {
    fn new(report: &'r Report, unmet: &'r Unmet) -> Self {
        Self {
            need: NeedRow::new(report, unmet.need()),
            device_values: unmet.device_values(),
            text: unmet.to_string(),
        }
    }
}

impl ConditionRow {
    fn new(condition: Condition) -> Self {
        Self {
            kind: format!("{:?}", condition.kind()).to_lowercase(),
            name: condition.name(),
            structure: condition.structure(),
            element: condition.element(),
            value: condition.value(),
            text: condition.to_string(),
        }
    }
}

impl<'r> NeedRow<'r> {
    fn new(report: &'r Report, need: &'r Need) -> Self {
        Self {
            alternatives: need.alternatives().iter().map(|&it| ConditionRow::new(it)).collect(),
            reason: need.reason(),
            rule: need.rule().map(|rule| format!("{rule:05}")),
            advice: need.advice(),
            file: report.file_of(need),
        }
    }
}
