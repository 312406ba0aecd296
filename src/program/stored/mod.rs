//! The stored forms of a [`Program`] and a [`Bundle`]. They are kept apart from the types in memory, so
//! that those can change while stored data keeps opening.
//!
//! Both are [`Contents`]: the code, and what linking has decided. Loading reflects the code again, and
//! repeats none of linking's checks, so that a later and stricter release still opens it.

mod earlier;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(super) use self::earlier::Earlier;
use self::earlier::{Additions, StoredModule, StoredStage, StoredVariable};
use super::bundle::Share;
use super::link::unchecked;
use super::{Bundle, Linked, Program, code};
use crate::binary::TypeId;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Budget, LOADED_DECLARATIONS, exceeded};
use crate::module::Module;
use crate::pipeline::PipelineLayout;
use crate::reflect::{EntryPoint, Site};
use crate::requirements::Requirements;
use crate::sort::Sort;
use crate::types::{Scalar, ScalarType};

const PROGRAM_FORMAT: u32 = 3;
const BUNDLE_FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    /// Each once, however many programs and specializations have it.
    code: Vec<Code>,
    layouts: Vec<PipelineLayout>,
    programs: Vec<StoredProgram>,
    /// Each shared set's number, and the positions of its programs.
    shares: Vec<(u32, Vec<u32>)>,
    allowed_structs: Vec<String>,
    checksum: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Code {
    /// Without source text and debug information.
    words: Vec<u32>,
    /// The type id and member index of each member that is a `bool` in the source.
    booleans: Vec<(u32, u32)>,
}

/// Each given `SpecId`, with the bytes of its value; sorted.
type Values = Vec<(u32, Vec<u8>)>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredProgram {
    /// Empty outside a bundle.
    name: String,
    layout: u32,
    /// The position of each one's code, and what it is specialized with.
    modules: Vec<(u32, Values)>,
    /// The position of each one's module, and its own among the entry points there.
    stages: Vec<(u32, u32)>,
    aliased_bindings: Vec<(u32, u32)>,
    aliases_push_constants: bool,
    pruned_sets: Vec<u32>,
}

impl Contents {
    fn of<'p>(programs: impl Iterator<Item = (&'p str, &'p Program)>) -> Self {
        let mut contents = Self::default();
        let mut known_code = HashMap::new();
        let mut known_layouts = HashMap::new();
        for (name, Program(linked)) in programs {
            let mut modules = Vec::new();
            for module in &linked.modules {
                let position = *known_code.entry(code::digest(module)).or_insert_with(|| {
                    let words = code::essential(module);
                    contents.code.push(Code { words, booleans: code::booleans(module) });
                    contents.code.len() as u32 - 1
                });
                modules.push((position, code::specialization(module)));
            }
            let layout = *known_layouts.entry(Arc::as_ptr(&linked.layout)).or_insert_with(|| {
                contents.layouts.push(PipelineLayout::clone(&linked.layout));
                contents.layouts.len() as u32 - 1
            });
            let stages = linked.stages.iter().map(|it| (it.module_index, it.entry.unwrap_or(0)));
            contents.programs.push(StoredProgram {
                name: name.to_owned(),
                layout,
                modules,
                stages: stages.collect(),
                aliased_bindings: linked.aliased.iter().filter_map(|site| site.binding()).collect(),
                aliases_push_constants: linked.aliased.contains(&Site::Push),
                pruned_sets: linked.pruned_sets.clone(),
            });
        }
        contents
    }

    fn sealed(self) -> Self {
        Self { checksum: self.checksum().0, ..self }
    }

    /// It covers every field. Each list starts with its length, so that no item can pass for another's.
    fn checksum(&self) -> Checksum {
        let mut sum = Checksum::default();
        sum.list(&self.code, |sum, code| {
            sum.word_list(&code.words);
            sum.pairs(&code.booleans);
        });
        sum.list(&self.layouts, Checksum::layout);
        sum.list(&self.programs, |sum, program| {
            sum.word_list(program.name.as_bytes());
            sum.words([program.layout, program.aliases_push_constants.into()]);
            sum.list(&program.modules, |sum, (code, values)| {
                sum.words([*code]);
                sum.list(values, |sum, (spec_id, bytes)| {
                    sum.words([*spec_id]);
                    sum.word_list(bytes);
                });
            });
            sum.pairs(&program.stages);
            sum.pairs(&program.aliased_bindings);
            sum.word_list(&program.pruned_sets);
        });
        sum.list(&self.shares, |sum, (set, programs)| {
            sum.words([*set]);
            sum.word_list(programs);
        });
        sum.list(&self.allowed_structs, |sum, name| sum.word_list(name.as_bytes()));
        sum
    }

    fn load(self) -> Result<Bundle> {
        self.checksum().require(self.checksum)?;
        let code = self.code.into_iter().map(|it| with_booleans(it.words, &it.booleans));
        let code = code.collect::<Result<Vec<_>>>()?;
        let layouts = Vec::from_iter(self.layouts.into_iter().map(Arc::new));
        let budget = Budget::of(LOADED_DECLARATIONS);
        let mut loader = Loader { code, layouts, specialized: HashMap::new(), budget };

        let mut programs = Vec::new();
        for stored in self.programs {
            programs.push((stored.name.as_str().into(), loader.program(stored)?));
        }
        let mut shares = Vec::new();
        for (set, members) in self.shares {
            let members = Vec::from_iter(members.into_iter().map(|it| it as usize));
            let set_count = |at: usize| {
                programs.get(at).map_or(0, |(_, it): &(_, Program)| it.layout().sets().len())
            };
            let is_sorted = !members.is_empty() && members.is_sorted_by(|a, b| a < b);
            let fits = is_sorted && members.iter().all(|&at| set_count(at) > set as usize);
            require(fits, "a shared set does not fit its programs")?;
            for &at in &members {
                loader.spend(1 + 4 * programs[at].1.stages().len())?;
            }
            shares.push(Share { set, members });
        }
        Bundle::of_linked(programs, shares, self.allowed_structs)
    }
}

struct Loader {
    code: Vec<Module<'static>>,
    layouts: Vec<Arc<PipelineLayout>>,
    /// By the code, its values, and how many such modules the program has before this one.
    specialized: HashMap<((u32, Values), usize), Module<'static>>,
    /// A few stored bytes can make one more program of a large module, so their size bounds nothing.
    budget: Budget,
}

impl Loader {
    fn spend(&mut self, declarations: usize) -> Result<()> {
        self.budget.spend(declarations).map_err(|_| {
            exceeded("the number of declarations in all programs", LOADED_DECLARATIONS)
        })
    }

    fn program(&mut self, stored: StoredProgram) -> Result<Program> {
        let mut modules = Vec::new();
        let mut counts = HashMap::new();
        for module in stored.modules {
            let count = counts.entry(module.clone()).or_insert(0);
            let key = (module, std::mem::replace(count, *count + 1));
            if !self.specialized.contains_key(&key) {
                let ((position, values), earlier) = &key;
                let mut code =
                    required(self.code.get(*position as usize), "a module has no code")?.clone();
                self.spend(code.declarations().end / 8)?;
                // Two modules of one program stay two, though their code is the same.
                if *earlier > 0 {
                    self.spend(code.words().len())?;
                    code = with_booleans(code.words().to_vec(), &code::booleans(&code))?;
                }
                self.specialized.insert(key.clone(), specialized(&code, values)?);
            }
            modules.push(self.specialized[&key].clone());
        }
        let mut entries = Vec::new();
        for &(module, index) in &stored.stages {
            let module =
                modules.get(module as usize).filter(|it| it.entry_points().len() > index as usize);
            let module = required(module, "a stage has no code")?;
            self.spend(8 + module.variables().count())?;
            entries.push(EntryPoint { module, index });
        }
        let layout = required(self.layouts.get(stored.layout as usize), "a program has no layout")?;
        let linked = unchecked(&entries, layout.clone(), stored.pruned_sets)?;
        self.spend(linked.stages.iter().map(|it| it.inputs.len()).sum())?;
        let mut aliased =
            Vec::from_iter(stored.aliased_bindings.iter().map(|&(set, it)| Site::Binding(set, it)));
        aliased.extend(stored.aliases_push_constants.then_some(Site::Push));
        aliased.order();
        Ok(Program::new(Linked { aliased, ..linked }))
    }
}

fn with_booleans(words: Vec<u32>, stored: &[(u32, u32)]) -> Result<Module<'static>> {
    let module = Module::from_vec(words)?;
    let mut booleans = Vec::new();
    for &(id, index) in stored {
        let member = module.ty(TypeId(id)).and_then(|ty| ty.member(index));
        let member = required(member, "a boolean member does not exist")?;
        booleans.push((member.parent.index.0, index));
    }
    booleans.order();
    module.parsed.on_request().boolean_members.get_or_init(|| booleans);
    Ok(module)
}

fn specialized(module: &Module<'static>, stored: &Values) -> Result<Module<'static>> {
    require(stored.is_sorted_by(|a, b| a.0 < b.0), "the specialization is invalid")?;
    let mut values = Vec::new();
    for (spec_id, bytes) in stored {
        // Only the bits are stored. The constant's declaration gives them their type.
        let widths = [ScalarType::U8, ScalarType::U16, ScalarType::U32, ScalarType::U64];
        let ty = widths.into_iter().find(|ty| ty.bits() as usize / 8 == bytes.len());
        let ty = required(ty, "the specialization is invalid")?;
        values.push((*spec_id, Scalar::from_le_bytes(ty, bytes)));
    }
    module.with_values(values)
}

fn damaged(fault: &str) -> Error {
    Error::new(ErrorKind::Malformed, fault)
}

fn required<T>(value: Option<T>, fault: &str) -> Result<T> {
    value.ok_or_else(|| damaged(fault))
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(fault)) }
}

/// From 0, each word gives `h = (h.rotate_left(5) ^ word) * 0x2722_0a95`, wrapping. The factor is odd,
/// so any one changed word changes the result. Users' files hold it, so neither the formula nor the
/// order of the words may ever change.
#[derive(Default)]
struct Checksum(u32);

impl Checksum {
    /// It only detects damage: anyone can recompute it, so no other check may rely on it. Fuzz builds
    /// skip it, so that mutated input can load and be used.
    fn require(&self, stored: u32) -> Result<()> {
        require(self.0 == stored || cfg!(fuzzing), "the checksum does not match")
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        for word in words {
            self.0 = (self.0.rotate_left(5) ^ word).wrapping_mul(0x2722_0a95);
        }
    }

    /// Each byte counts as a word.
    fn bytes(&mut self, bytes: &[u8]) {
        self.words(bytes.iter().map(|&byte| byte.into()));
    }

    fn list<T>(&mut self, items: &[T], add: impl Fn(&mut Self, &T)) {
        self.words([items.len() as u32]);
        items.iter().for_each(|item| add(self, item));
    }

    fn word_list(&mut self, words: &[impl Copy + Into<u32>]) {
        self.list(words, |sum, &word| sum.words([word.into()]));
    }

    fn pairs(&mut self, pairs: &[(u32, u32)]) {
        self.list(pairs, |sum, &pair| sum.words(<[u32; 2]>::from(pair)));
    }

    /// By what it says, so that the sum stays when a layout gets another stored form.
    fn layout(&mut self, layout: &PipelineLayout) {
        self.list(layout.sets(), |sum, set| {
            sum.words([set.is_push().into()]);
            sum.list(set.bindings(), |sum, slot| {
                let ty = slot.descriptor_type().as_raw() as u32;
                sum.words([slot.binding(), ty, slot.count()]);
                sum.words([slot.stages().as_raw(), slot.flags().bits()]);
                sum.word_list(&Vec::from_iter(slot.mutable_types().map(|it| it.as_raw() as u32)));
                sum.list(slot.immutable_samplers().as_slice(), |sum, key| {
                    sum.bytes(&key.to_le_bytes())
                });
            });
        });
        self.list(layout.push_ranges(), |sum, it| {
            sum.words([it.stages().as_raw(), it.offset(), it.size()])
        });
    }
}

/// A program in format 3, or a bundle. Some serde formats hold the name of this struct, so it must stay.
#[derive(Serialize)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    format: u32,
    contents: Contents,
}

/// The fields of every format, for serde formats that name them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named<const NEWEST: u32> {
    format: Format<NEWEST>,
    #[serde(default, deserialize_with = "present")]
    contents: Option<Contents>,
    #[serde(default, deserialize_with = "present")]
    layout: Option<PipelineLayout>,
    #[serde(default, deserialize_with = "present")]
    requirements: Option<Requirements>,
    #[serde(default)]
    modules: Vec<StoredModule>,
    #[serde(default)]
    stages: Vec<StoredStage>,
    #[serde(default)]
    variables: Vec<StoredVariable>,
    #[serde(default)]
    checksum: u32,
    #[serde(default)]
    additions: Option<Additions>,
}

const FIELDS: &[&str] = &[
    "format",
    "layout",
    "requirements",
    "modules",
    "stages",
    "variables",
    "checksum",
    "additions",
    "contents",
];

/// For a field that only some formats have, and that is not stored as an option.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

struct Format<const NEWEST: u32>(u32);

impl<'de, const NEWEST: u32> Deserialize<'de> for Format<NEWEST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            known if (1..=NEWEST).contains(&known) => Ok(Self(known)),
            other => Err(D::Error::custom(format_args!(
                "it is stored in format {other}, and this spirv-lens reads formats 1 to {NEWEST}: update it, or link again"
            ))),
        }
    }
}

enum Loaded {
    Newest(Contents),
    Earlier(Earlier),
}

/// Without field names, only the format tells which fields follow.
struct ByFormat<const NEWEST: u32>;

impl<'de, const NEWEST: u32> Visitor<'de> for ByFormat<NEWEST> {
    type Value = Loaded;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a program or a bundle")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Loaded, A::Error> {
        let named = Named::<NEWEST>::deserialize(MapAccessDeserializer::new(fields))?;
        let missing = A::Error::missing_field;
        if named.format.0 == NEWEST {
            return named.contents.map(Loaded::Newest).ok_or_else(|| missing("contents"));
        }
        Ok(Loaded::Earlier(Earlier {
            format: named.format.0,
            layout: named.layout.ok_or_else(|| missing("layout"))?,
            requirements: named.requirements.ok_or_else(|| missing("requirements"))?,
            modules: named.modules,
            stages: named.stages,
            variables: named.variables,
            checksum: named.checksum,
            additions: named.additions,
        }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Loaded, A::Error> {
        let Format::<NEWEST>(format) = next(&mut fields, "format")?;
        if format == NEWEST {
            return next(&mut fields, "contents").map(Loaded::Newest);
        }
        Ok(Loaded::Earlier(Earlier {
            format,
            layout: next(&mut fields, "layout")?,
            requirements: next(&mut fields, "requirements")?,
            modules: next(&mut fields, "modules")?,
            stages: next(&mut fields, "stages")?,
            variables: next(&mut fields, "variables")?,
            checksum: next(&mut fields, "checksum")?,
            additions: if format == 1 { None } else { next(&mut fields, "additions")? },
        }))
    }
}

fn next<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(
    fields: &mut A,
    name: &'static str,
) -> Result<T, A::Error> {
    fields.next_element()?.ok_or_else(|| A::Error::missing_field(name))
}

/// Writes a format version, the layout, and the code without source text and debug information.
impl Serialize for Program {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(earlier) = &self.0.earlier {
            return earlier.serialize(serializer);
        }
        let contents = Contents::of([("", self)].into_iter()).sealed();
        Stored { format: PROGRAM_FORMAT, contents }.serialize(serializer)
    }
}

/// Refuses a newer format, and damage to any part.
impl<'de> Deserialize<'de> for Program {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let loaded =
            deserializer.deserialize_struct("Stored", FIELDS, ByFormat::<PROGRAM_FORMAT>)?;
        let program = match loaded {
            Loaded::Newest(contents) if contents.programs.len() == 1 => {
                contents.load().and_then(|it| it.program("").cloned())
            }
            Loaded::Newest(_) => Err(damaged("it does not have one program")),
            Loaded::Earlier(earlier) => earlier.load(),
        };
        program.map_err(|it| D::Error::custom(format!("the stored program is damaged: {it}")))
    }
}

/// As a [`Program`] is written, with each module and each layout once.
impl Serialize for Bundle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let share = |it: &Share| (it.set, it.members.iter().map(|&at| at as u32).collect());
        let contents = Contents {
            shares: self.0.shares.iter().map(|(it, _)| share(it)).collect(),
            allowed_structs: self.0.allowed_structs.clone(),
            ..Contents::of(self.programs())
        };
        Stored { format: BUNDLE_FORMAT, contents: contents.sealed() }.serialize(serializer)
    }
}

/// Refuses a newer format, and damage to any part.
impl<'de> Deserialize<'de> for Bundle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let loaded =
            deserializer.deserialize_struct("Stored", FIELDS, ByFormat::<BUNDLE_FORMAT>)?;
        let bundle = match loaded {
            Loaded::Newest(contents) => contents.load(),
            Loaded::Earlier(_) => Err(damaged("it is a program")),
        };
        bundle.map_err(|it| D::Error::custom(format!("the stored bundle is damaged: {it}")))
    }
}
