//! [`StructGenerator`], and all its public methods.

use std::alloc::Layout;

use super::derives::Derives;
use super::generated::Generated;
use super::model::Model;
use super::plan::Plan;
use super::plan::type_map::TypeMap;
use super::write::Extras;
use super::{collect, write};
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
        let extras =
            Extras { has_checks: self.has_checks, derives: Derives::parse(&self.derives)? };
        let modules = self.modules_by_name()?;

        let mut model = Model::default();
        model.maps_matrices = self.types.has_matrices();
        for (name, module) in &modules {
            collect::add_module(&mut model, name, module);
        }
        let plan = Plan::new(&model, &self.types);
        let code = write::file(&model, &plan, &extras);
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
