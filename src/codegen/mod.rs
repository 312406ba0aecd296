//! Generates Rust structs from the blocks of shaders, for a build script.
//!
//! ```
//! use spirv_lens::{Module, codegen::StructGenerator};
//!
//! let bytes = std::fs::read("fixtures/forward.frag.spv")?;
//! let module = Module::from_bytes(&bytes)?;
//! let generated = StructGenerator::new().module("forward.frag", &module).generate()?;
//! for omission in generated.omissions() {
//!     println!("cargo::warning={omission}");
//! }
//! assert!(generated.code().contains("pub lights: [Light; 4],"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The code needs `bytemuck`, with its features `derive` and `min_const_generics`.
//! [The guide](crate::guide::structs) shows a whole build script, and what the code looks like.

// In the order of the data: `collect` reads modules into a `model`, `plan` chooses Rust types for
// that, and `write` turns them into text.
mod collect;
mod model;
mod names;
mod omission;
mod plan;
mod write;

use std::alloc::Layout;

use self::model::Model;
pub use self::omission::{Omission, OmissionCause};
use self::plan::Plan;
use self::plan::storage::TypeMap;
use crate::error::{Result, bail, quoted};
use crate::module::Module;

/// Turns the blocks of several modules into one file of Rust code.
///
/// The [module's page](super) has an example.
#[derive(Clone, Debug, Default)]
#[must_use]
#[doc(alias("bindgen", "shader_structs"))]
pub struct StructGenerator<'m> {
    modules: Vec<(String, &'m Module<'m>)>,
    types: TypeMap,
    has_checks: bool,
    derives: Vec<String>,
}

impl<'m> StructGenerator<'m> {
    /// A generator without modules so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module. The name, such as `forward.frag`, names the Rust module with its constants.
    ///
    /// Array lengths follow the module's [specialization](Module::specialize). The order of the
    /// modules does not matter.
    pub fn module(mut self, name: impl Into<String>, module: &'m Module<'m>) -> Self {
        self.modules.push((name.into(), module));
        self
    }

    /// Uses a type of your own for a scalar, vector or matrix, wherever its size and alignment fit.
    ///
    /// `shader_type` is written as a [`FieldKind`](crate::reflect::FieldKind) prints: `f16`,
    /// `vec3<f32>`, `mat4x4<f32>`. `rust_type` goes into the code as it is, and must be `Pod` and
    /// `Debug`. Of several for one shader type, the first that fits is taken. A matrix is named by
    /// the vectors that it stores, so HLSL's default `float3x4` is a `mat4x3<f32>`. GLSL's `row_major`
    /// matrices are never mapped, since the type would hold them transposed.
    ///
    /// ```
    /// # use std::alloc::Layout;
    /// # use spirv_lens::codegen::StructGenerator;
    /// StructGenerator::new().map_type("vec4<f32>", "glam::Vec4", Layout::from_size_align(16, 16)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map_type(mut self, shader_type: &str, rust_type: &str, layout: Layout) -> Self {
        self.types.add(shader_type, rust_type, layout);
        self
    }

    /// Whether the structs implement [`HostType`](crate::reflect::HostType), for
    /// [`Block::check_type`](crate::Block::check_type). The code then needs this crate too, so it is
    /// off by default.
    pub fn run_time_checks(mut self, is_wanted: bool) -> Self {
        self.has_checks = is_wanted;
        self
    }

    /// Gives the structs a further trait, by its path.
    ///
    /// | Path | What the structs get |
    /// |---|---|
    /// | `PartialEq` | A comparison that ignores the padding |
    /// | `Eq`, `Hash` | The same, for each struct that has no float in it |
    /// | `serde::Serialize`, `serde::Deserialize` | The fields without the padding, with arrays of any length. The code then needs serde, with its feature `derive` |
    /// | Any other | `#[derive(PATH)]`, which sees the padding as fields |
    ///
    /// [Your own types](Self::map_type) must have these traits too.
    ///
    /// ```
    /// # use spirv_lens::codegen::StructGenerator;
    /// StructGenerator::new().derive("PartialEq").derive("serde::Serialize").generate()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn derive(mut self, path: &str) -> Self {
        self.derives.push(path.to_owned());
        self
    }

    /// Writes the code. A block that cannot be a Rust struct is an [omission](Generated::omissions),
    /// not an error.
    ///
    /// # Errors
    ///
    /// If two modules have one name, or a mapped shader type is not a scalar, vector or matrix. Also
    /// for a derive that is no path, and for `PartialOrd` and `Ord`, which would compare the padding.
    pub fn generate(&self) -> Result<Generated> {
        self.types.validate()?;
        let derives = Derives::parse(&self.derives)?;
        let modules = self.modules_by_name()?;

        let mut model = Model::default();
        model.maps_matrices = self.types.has_matrices();
        for (name, module) in &modules {
            collect::add_module(&mut model, name, module);
        }
        let plan = Plan::new(&model, &self.types);
        let code = write::file(&model, &plan, self.has_checks, &derives);
        Ok(Generated { code, omissions: model.omissions })
    }

    /// Sorted, so that the code does not depend on the order in which the modules were added.
    fn modules_by_name(&self) -> Result<Vec<(String, &'m Module<'m>)>> {
        let mut modules = self.modules.clone();
        modules.sort_by(|(one, _), (other, _)| one.cmp(other));
        for pair in modules.windows(2) {
            let name = &pair[0].0;
            if *name == pair[1].0 {
                bail!(InvalidArgument, "two modules are named {}: rename one", quoted(name));
            }
        }
        Ok(modules)
    }
}

/// The code from a [`StructGenerator`], and what it had to leave out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generated {
    code: String,
    omissions: Vec<Omission>,
}

impl Generated {
    /// The Rust code, to `include!` or to save as a module.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The blocks that have no struct. A comment in the code names each of them too.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }
}

/// A derived trait would see the padding, so those that look at values are written without it.
#[derive(Default)]
struct Derives {
    partial_eq: bool,
    /// Only for the structs without floats, as is `hash`.
    eq: bool,
    hash: bool,
    serialize: bool,
    deserialize: bool,
    /// Paths that go into `#[derive]` as they are. Sorted, and without repeats.
    others: Vec<String>,
}

impl Derives {
    fn parse(paths: &[String]) -> Result<Self> {
        let mut derives = Self::default();
        for path in paths {
            let name = quoted(path);
            if !is_path(path) {
                bail!(
                    InvalidArgument,
                    "{name} cannot be derived: write the path of one trait, such as `PartialEq` or `serde::Serialize`"
                );
            }
            match well_known_name(path) {
                // Every struct has these anyway.
                Some("Clone" | "Copy" | "Debug" | "Default" | "Pod" | "Zeroable") => {}
                Some("PartialEq") => derives.partial_eq = true,
                Some("Eq") => derives.eq = true,
                Some("Hash") => derives.hash = true,
                Some("Serialize") => derives.serialize = true,
                Some("Deserialize") => derives.deserialize = true,
                Some("PartialOrd" | "Ord") => {
                    bail!(
                        InvalidArgument,
                        "{name} cannot be derived: it would compare the padding too"
                    );
                }
                _ => derives.others.push(path.clone()),
            }
        }
        derives.partial_eq |= derives.eq;
        derives.others.sort();
        derives.others.dedup();
        Ok(derives)
    }

    fn has_serde(&self) -> bool {
        self.serialize || self.deserialize
    }
}

/// The last part of a path, if it is a bare name or leads into a crate whose traits are known here.
fn well_known_name(path: &str) -> Option<&str> {
    let path = path.trim_start_matches("::");
    let Some((first, _)) = path.split_once("::") else { return Some(path) };
    let is_known_crate = ["bytemuck", "core", "serde", "std"].contains(&first);
    if is_known_crate { path.rsplit("::").next() } else { None }
}

fn is_path(text: &str) -> bool {
    text.strip_prefix("::").unwrap_or(text).split("::").all(is_identifier)
}

fn is_identifier(text: &str) -> bool {
    let starts_well = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    starts_well && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}
