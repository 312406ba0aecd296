//! The JSON reports, as docs/json.md describes them. Keys may be added, never changed.

/// A [`Json`] object with these keys, in this order.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        Json::Object(vec![$(($key, Json::from($value))),*])
    };
}

mod module;
mod pipeline;

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;
use spirv_lens::{DescriptorType, Stage, Stages};

pub use self::module::module;
pub use self::pipeline::{layout, link, requirements, sdl};

const FORMAT: u32 = 1;

/// Unlike a `Value`, it keeps the order of its keys, and makes the rows of a list while they are
/// written, so that a large report is never in memory.
pub enum Json<'r> {
    Plain(Value),
    Object(Vec<(&'static str, Json<'r>)>),
    Rows(RefCell<Box<dyn Iterator<Item = Json<'r>> + 'r>>),
}

impl<'r> Json<'r> {
    pub fn write_line(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }

    /// An object with the keys of another after its own.
    fn and(mut self, more: Self) -> Self {
        if let (Self::Object(own), Self::Object(more)) = (&mut self, more) {
            own.extend(more);
        }
        self
    }
}

impl<T: Into<Value>> From<T> for Json<'_> {
    fn from(value: T) -> Self {
        Self::Plain(value.into())
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(value) => value.serialize(serializer),
            Self::Object(keys) => serializer.collect_map(keys.iter().map(|(key, it)| (key, it))),
            Self::Rows(rows) => serializer.collect_seq(&mut *rows.borrow_mut()),
        }
    }
}

fn rows<'r, Row: Into<Json<'r>> + 'r>(rows: impl Iterator<Item = Row> + 'r) -> Json<'r> {
    Json::Rows(RefCell::new(Box::new(rows.map(Into::into))))
}

fn or_null(json: Option<Json<'_>>) -> Json<'_> {
    json.unwrap_or(Json::Plain(Value::Null))
}

fn flag_names<F: bitflags::Flags>(flags: F) -> Vec<String> {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The two kinds of acceleration structure have one name here; `descriptor_type_raw` tells them apart.
fn descriptor_name(descriptor_type: DescriptorType) -> &'static str {
    descriptor_type.name().trim_end_matches("_NV")
}

fn stage_names(stages: Stages) -> Vec<&'static str> {
    stages.each().map(Stage::name).collect()
}
