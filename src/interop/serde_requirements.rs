//! The stored form of [`Requirements`]. It uses Vulkan's names, since rows move when the table grows.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, ErrorKind, Result, escaped, quoted};
use crate::limits::exceeded;
use crate::requirements::need::MOST_ALTERNATIVES;
use crate::requirements::table::{Extension, Kind, Structure, v};
use crate::requirements::version::NEWEST;
use crate::requirements::{Condition, Need, Requirements};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Requirements", deny_unknown_fields)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    #[serde(deserialize_with = "known_format")]
    format: u32,
    needs: Vec<StoredNeed>,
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

impl StoredNeed {
    fn of(need: &Need) -> Self {
        let condition = |it: &Condition| StoredCondition {
            structure: it.structure().map(str::to_owned),
            name: it.name().to_owned(),
            element: it.element().map(|at| at as u8),
            value: it.value(),
        };
        Self {
            alternatives: need.alternatives().iter().map(condition).collect(),
            reason: need.reason(),
            rule: need.rule(),
            advice: need.advice().map(str::to_owned),
        }
    }

    fn load(&self) -> Result<Need> {
        if self.alternatives.len() > MOST_ALTERNATIVES {
            return Err(exceeded("the number of a need's alternatives", MOST_ALTERNATIVES));
        }
        let alternatives =
            self.alternatives.iter().map(StoredCondition::load).collect::<Result<Vec<_>>>()?;
        let advice = self.advice.as_deref().map(|advice| escaped(advice).into_owned().into());
        Ok(Need::new(&alternatives, escaped(&self.reason).into_owned(), self.rule, advice))
    }
}

impl StoredCondition {
    fn load(&self) -> Result<Condition> {
        let found = match &self.structure {
            None => (Extension::find(&self.name).map(Condition::from))
                .or_else(|| (0..=NEWEST).map(v).find(|it| it.name() == self.name)),
            Some(structure) => (Structure::find(structure)
                .into_iter()
                .flat_map(Structure::members))
            .find(|&(member, name)| name == self.name && member.row().element == self.element)
            .map(|(member, _)| member.at(self.value)),
        };
        let fault = |cause| {
            Error::new(
                ErrorKind::InvalidArgument,
                format!("the need for {} {cause}", quoted(&self.name)),
            )
        };
        let found = found.ok_or_else(|| {
            fault("is unknown to this spirv-lens: update it, or compute the requirements again")
        })?;
        let is_possible = match found.member_kind() {
            None => self.value == found.value() && self.element.is_none(),
            Some(Kind::Feature | Kind::Flag) => self.value == 1,
            Some(Kind::Max) => self.value > 0,
            Some(Kind::Min) => self.value < 0,
            Some(kind) => kind.names().iter().any(|name| name.1 == self.value),
        };
        if is_possible { Ok(found) } else { Err(fault("has a value that no need can have")) }
    }
}

/// Writes a format version, and Vulkan's names and numbers.
impl Serialize for Requirements {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let needs = self.needs().map(StoredNeed::of).collect();
        let with_memory_model = self.with_memory_model.as_ref().map(StoredNeed::of);
        Stored { format: FORMAT, needs, with_memory_model }.serialize(serializer)
    }
}

/// Refuses a name or a value that this release does not know, so that no need is lost.
impl<'de> Deserialize<'de> for Requirements {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let load = || {
            let needs = stored.needs.iter().map(StoredNeed::load).collect::<Result<_>>()?;
            let dormant = stored.with_memory_model.as_ref().map(StoredNeed::load).transpose()?;
            Ok::<_, Error>(Self::from_parts(needs, dormant))
        };
        load().map_err(D::Error::custom)
    }
}
