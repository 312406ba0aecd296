//! The report of what a device needs.

use std::collections::BTreeMap;

use serde::Serialize;
use spirv_lens::requirements::{Condition, ConditionKind, Need};

use super::FORMAT;
use crate::requires::Report;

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
        let (enabled, needs) = (&report.enabled, report.needs.needs());
        let mut features = BTreeMap::<_, Vec<_>>::new();
        enabled
            .features()
            .for_each(|(structure, name)| features.entry(structure).or_default().push(name));
        let profiles = report.verdicts.iter().map(|verdict| ProfileRow {
            name: verdict.profile.name(),
            file: &verdict.file,
            vulkan: verdict.profile.version().to_string(),
            unmet: Vec::from_iter(verdict.unmet.iter().map(|unmet| UnmetRow {
                need: NeedRow::new(report, unmet.need()),
                device_values: unmet.device_values(),
                text: unmet.to_string(),
            })),
        });
        Self {
            format: FORMAT,
            vulkan: enabled.version().to_string(),
            enable: Enable {
                extensions: enabled.extensions().collect(),
                features,
                instance_extensions: enabled.instance_extensions().collect(),
            },
            limits: limits(needs.clone().flat_map(Need::alternatives)),
            unknown: needs
                .clone()
                .filter(|it| it.alternatives().is_empty())
                .map(Need::reason)
                .collect(),
            layout_error: report.layout_error.as_deref(),
            needs: needs.map(|need| NeedRow::new(report, need)).collect(),
            profiles: profiles.collect(),
        }
    }
}

/// An NV limit and its successor may share a name, and then the larger value stands for both.
fn limits<'c>(conditions: impl Iterator<Item = &'c Condition>) -> BTreeMap<&'static str, Limit> {
    let mut limits = BTreeMap::new();
    for condition in conditions.filter(|it| it.kind() == ConditionKind::Limit) {
        let first =
            condition.element().map_or(Limit::Single(condition.value()), |_| Limit::Axes([0; 3]));
        let value = match limits.entry(condition.name()).or_insert(first) {
            Limit::Single(value) => value,
            Limit::Axes(axes) => &mut axes[condition.element().unwrap_or(0)],
        };
        *value = condition.value().max(*value);
    }
    limits
}

impl<'r> NeedRow<'r> {
    fn new(report: &'r Report, need: &'r Need) -> Self {
        let condition = |it: &Condition| ConditionRow {
            kind: format!("{:?}", it.kind()).to_lowercase(),
            name: it.name(),
            structure: it.structure(),
            element: it.element(),
            value: it.value(),
            text: it.to_string(),
        };
        Self {
            alternatives: need.alternatives().iter().map(condition).collect(),
            reason: need.reason(),
            rule: need.rule().map(|rule| format!("{rule:05}")),
            advice: need.advice(),
            file: report.file_of(need),
        }
    }
}
