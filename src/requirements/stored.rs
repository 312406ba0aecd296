//! The stored form of [`Requirements`]. It uses Vulkan's names, since rows move when the table grows.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::condition::{Condition, NEWEST};
use super::need::trigger;
use super::table::{Extension, Kind, Structure, named};
use super::{Need, Requirements};
use crate::error::{Result, bail, escaped, quoted};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Requirements", deny_unknown_fields)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    #[serde(deserialize_with = "known_format")]
    format: u32,
    /// Also the dormant needs that have no field of their own. Their rules tell them apart, and a release
    /// that does not know those rules errs towards needing more.
    needs: Vec<StoredNeed>,
    /// The dormant need that `vulkanMemoryModel` wakes.
    with_memory_model: Option<StoredNeed>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredNeed {
    alternatives: Vec<StoredCondition>,
    reason: String,
    rule: Option<u32>,
    advice: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCondition {
    /// `None` for a version or an extension.
    structure: Option<String>,
    name: String,
    element: Option<u8>,
    value: i64,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        FORMAT => Ok(FORMAT),
        other => Err(D::Error::custom(format_args!(
            "the requirements are in format {other}, and this spirv-lens reads format {FORMAT}: update it, or compute them again"
        ))),
    }
}

impl Stored {
    fn of(requirements: &Requirements) -> Self {
        let mut needs: Vec<_> = requirements.needs().map(StoredNeed::of).collect();
        let mut with_memory_model = None;
        for need in &requirements.dormant {
            if waits_for_memory_model(need) {
                with_memory_model = Some(StoredNeed::of(need));
            } else {
                needs.push(StoredNeed::of(need));
            }
        }
        Self { format: FORMAT, needs, with_memory_model }
    }

    fn load(&self) -> Result<Requirements> {
        let mut needs = Vec::new();
        let mut dormant = Vec::new();
        for stored in &self.needs {
            let need = stored.load()?;
            // One that was awake when it was stored is woken again by its trigger.
            if trigger(&need).is_some() && !waits_for_memory_model(&need) {
                dormant.push(need);
            } else {
                needs.push(need);
            }
        }
        if let Some(stored) = &self.with_memory_model {
            dormant.push(stored.load()?);
        }
        Ok(Requirements::from_parts(needs, dormant))
    }
}

fn waits_for_memory_model(need: &Need) -> bool {
    trigger(need) == Some(named::vulkanMemoryModel)
}

impl StoredNeed {
    fn of(need: &Need) -> Self {
        Self {
            alternatives: need.alternatives().iter().map(|&it| StoredCondition::of(it)).collect(),
            reason: need.reason(),
            rule: need.rule(),
            advice: need.advice().map(str::to_owned),
        }
    }

    fn load(&self) -> Result<Need> {
        let alternatives =
            self.alternatives.iter().map(StoredCondition::load).collect::<Result<Vec<_>>>()?;
        // The texts come from a file, and a `Need` must be safe to print.
        let safe = |text: &String| escaped(text).into_owned();
        let advice = self.advice.as_ref().map(safe);
        Ok(Need { alternatives, reason: safe(&self.reason), rule: self.rule, advice })
    }
}

impl StoredCondition {
    fn of(condition: Condition) -> Self {
        Self {
            structure: condition.structure().map(str::to_owned),
            name: condition.name().to_owned(),
            element: condition.element().map(|index| index as u8),
            value: condition.value(),
        }
    }

    fn load(&self) -> Result<Condition> {
        let found = match &self.structure {
            Some(structure) => self.find_member(structure),
            None => self.find_version_or_extension(),
        };
        let cause = match found {
            Some(condition) if self.has_possible_value(condition) => return Ok(condition),
            Some(_) => "has a value that no need can have",
            None => "is unknown to this spirv-lens: update it, or compute the requirements again",
        };
        bail!(InvalidArgument, "the need for {} {cause}", quoted(&self.name))
    }

    fn find_version_or_extension(&self) -> Option<Condition> {
        let mut versions = (0..=NEWEST).map(Condition::version);
        let version = versions.find(|version| version.name() == self.name);
        version.or(Extension::find(&self.name).map(Extension::enabled))
    }

    fn find_member(&self, structure: &str) -> Option<Condition> {
        let (member, _) = Structure::find(structure)?
            .members()
            .find(|&(member, name)| name == self.name && member.row().element == self.element)?;
        Some(member.at(self.value))
    }

    /// A value such as 0 would make a need that every device meets.
    fn has_possible_value(&self, condition: Condition) -> bool {
        let is_alignment = condition.member() == Some(named::minVertexInputBindingStrideAlignment);
        match condition.member_kind() {
            None => self.value == condition.value() && self.element.is_none(),
            Some(Kind::Feature | Kind::Flag) => self.value == 1,
            Some(Kind::Max) => self.value > 0,
            Some(Kind::Min) if is_alignment => self.value >= 0,
            Some(Kind::Min) => self.value < 0,
            Some(kind) => kind.name_of(self.value).is_some(),
        }
    }
}

/// Writes a format version, and Vulkan's names and numbers.
impl Serialize for Requirements {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self).serialize(serializer)
    }
}

/// Refuses a name or a value that this release does not know, so that no need is lost.
impl<'de> Deserialize<'de> for Requirements {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.load().map_err(D::Error::custom)
    }
}
