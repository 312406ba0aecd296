//! All that a [`Module`] can be asked.

mod lookup;
mod views;

use std::fmt;

use spirv::{AddressingModel, Capability, MemoryModel};

use super::{
    Binding, BindingKey, Decoration, DescriptorSet, EntryPoint, PushConstants, Source,
    SpecConstant, SpecKey, Specialization, SpecializationInfo, Type, Variable, Version,
    specialization,
};
use crate::binary::{HEADER_WORDS, Id, Instruction, TypeId, instructions, text};
use crate::error::{Result, bail, listed};
use crate::grammar::{Enumerant, Generator};
use crate::module::Module;
use crate::op;
use crate::types::{TypeIndex, Types};

/// # The header and the opening section
impl Module<'_> {
    /// The version of SPIR-V.
    pub fn version(&self) -> Version {
        let [_, major, minor, _] = self.words()[1].to_be_bytes();
        Version::new(major, minor)
    }

    /// The tool that wrote the module.
    pub fn generator(&self) -> Generator {
        Generator::from_raw(self.words()[2])
    }

    /// The capabilities that it declares, in its order.
    pub fn capabilities(&self) -> impl Iterator<Item = Enumerant<Capability>> + Clone {
        self.declared::<op::Capability>().map(|declared| declared.capability)
    }

    /// The extensions that it declares, in its order.
    pub fn extensions(&self) -> impl Iterator<Item = &str> + Clone {
        self.declared::<op::Extension<'_>>().filter_map(|declared| text(declared.name))
    }

    /// The module's addressing model.
    pub fn addressing_model(&self) -> Enumerant<AddressingModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(AddressingModel::Logical.into(), |declared| declared.addressing)
    }

    /// The module's memory model.
    pub fn memory_model(&self) -> Enumerant<MemoryModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(MemoryModel::Simple.into(), |declared| declared.memory)
    }

    /// The module's sources: the main file first, and with debug information the included ones too.
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> + Clone {
        self.preamble().filter_map(|instruction| Source::of(self, instruction))
    }
}

/// # Entry points and variables
impl Module<'_> {
    /// The entry points, in the module's order.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        (0..self.declarations().entries.len() as u32)
            .map(|index| EntryPoint { module: self, index })
    }

    /// The entry point with this name.
    ///
    /// ```
    /// # use spirv_lens::{ErrorKind, Stage};
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// assert_eq!(frag.entry_point("main")?.stage(), Some(Stage::Fragment));
    /// assert_eq!(frag.entry_point("shade").unwrap_err().kind(), ErrorKind::NotFound);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is none, with the names that exist. Also if entry points of several stages share
    /// the name; pick one from [`entry_points`](Self::entry_points) then.
    pub fn entry_point(&self, name: &str) -> Result<EntryPoint<'_>> {
        self.find_entry_point(name)
    }

    /// All declared bindings, used or not, by set and number.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// let places: Vec<_> = frag.bindings().map(|it| (it.set(), it.binding())).collect();
    /// assert_eq!(places, [(0, 0), (0, 1), (1, 0), (2, 0)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("spvReflectEnumerateDescriptorBindings", "enumerate_descriptor_bindings"))]
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = Binding<'_>> + Clone {
        self.declarations().bindings.iter().map(|&row| self.binding_at(row))
    }

    /// The binding with a name, or at a `(set, binding)`.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// // layout(set = 1, binding = 0) uniform sampler2D albedo;
    /// assert_eq!(frag.binding("albedo")?.set(), 1);
    /// assert_eq!(frag.binding((1, 0))?.name(), Some("albedo"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is none, or there are several; [`descriptor_set`](Self::descriptor_set) lists aliases.
    pub fn binding(&self, key: impl Into<BindingKey>) -> Result<Binding<'_>> {
        let key = key.into();
        match self.find_bindings(&key)?[..] {
            [only] => Ok(only),
            ref several => {
                let all = listed(several.iter().map(|binding| binding.variable.describe()));
                bail!(Ambiguous, "{key} stands for several variables: {all}")
            }
        }
    }

    /// The sets that have bindings, by number.
    #[doc(alias(
        "spvReflectEnumerateDescriptorSets",
        "enumerate_descriptor_sets",
        "get_descriptor_sets"
    ))]
    pub fn descriptor_sets(&self) -> impl Iterator<Item = DescriptorSet<'_>> + Clone {
        let set_of = |row: u32| self.binding_at(row).set();
        let sets = self.declarations().bindings.chunk_by(move |&a, &b| set_of(a) == set_of(b));
        // The iterator of `chunk_by` is not `Clone` in the oldest Rust that this crate supports.
        let sets: Vec<_> =
            sets.map(|rows| DescriptorSet { module: self, set: set_of(rows[0]), rows }).collect();
        sets.into_iter()
    }

    /// The set with this number, if it has bindings.
    pub fn descriptor_set(&self, set: u32) -> Option<DescriptorSet<'_>> {
        let rows = self.binding_rows(set, |it| it.set());
        (!rows.is_empty()).then_some(DescriptorSet { module: self, set, rows })
    }

    /// All declared push-constant blocks. Each entry point uses
    /// [some of them](crate::EntryPoint::push_constant_blocks), usually one at most.
    #[doc(alias(
        "spvReflectEnumeratePushConstantBlocks",
        "enumerate_push_constant_blocks",
        "get_push_constant_range"
    ))]
    pub fn push_constants(&self) -> impl Iterator<Item = PushConstants<'_>> + Clone {
        self.variables().filter_map(PushConstants::of)
    }

    /// Every global variable, in the order of declaration.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Variable<'_>> + Clone {
        (0..self.declarations().variables.len() as u32).map(|index| self.variable_at(index))
    }
}

/// # Specialization
impl Module<'_> {
    /// The specialization constants, one for each `SpecId`, in its order.
    #[doc(alias = "spvReflectEnumerateSpecializationConstants")]
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant<'_>> + Clone {
        let mut rest = &self.declarations().specs[..];
        std::iter::from_fn(move || {
            let spec_id = rest.first()?.spec_id;
            let (rows, later) = rest.split_at(rest.partition_point(|row| row.spec_id == spec_id));
            rest = later;
            Some(SpecConstant { module: self, rows })
        })
    }

    /// The specialization constant with a name or an id.
    ///
    /// # Errors
    ///
    /// If there is none, with the names that exist, or if several have the name.
    pub fn spec_constant(&self, key: impl Into<SpecKey>) -> Result<SpecConstant<'_>> {
        let key = key.into();
        self.find_spec_constant(&key)?.ok_or_else(|| key.missing(self.spec_constants()))
    }

    /// The module as it is with these values: array lengths, block sizes, descriptor counts and
    /// workgroup sizes follow them. Values from an earlier call stay unless they are set again.
    ///
    /// The words do not change, so pass [`specialization_info`](Self::specialization_info) to Vulkan.
    ///
    /// ```
    /// # use spirv_lens::Specialization;
    /// # let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    /// # let module = spirv_lens::Module::from_bytes(&bytes)?;
    /// // layout(local_size_x = 64, local_size_x_id = 0) in;
    /// let wide = module.specialize(&Specialization::new().set(0, 256_u32))?;
    /// assert_eq!(wide.entry_point("main")?.workgroup_size(), Some([256, 1, 1]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For an unknown name, a value of the wrong type, or one that leaves an array without
    /// elements. An unknown id is ignored, as in Vulkan.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Self> {
        specialization::specialize(self, specialization)
    }

    /// The map entries and data for the values that [`specialize`](Self::specialize) was given.
    pub fn specialization_info(&self) -> SpecializationInfo {
        SpecializationInfo::of(&self.constants().overrides)
    }
}

/// # Types, instructions and ids
impl Module<'_> {
    /// Every type, in the order of declaration.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Type<'_>> + Clone {
        (0..self.declarations().types.rows.len() as u32).map(|row| self.type_at(TypeIndex(row)))
    }

    /// The type with this id.
    pub fn ty(&self, id: TypeId) -> Option<Type<'_>> {
        Types::find(&self.declarations().index, id).map(|index| self.type_at(index))
    }

    /// Every instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(self.words(), HEADER_WORDS as u32).map(|found| self.with_context(found))
    }

    /// The instruction that defines an id.
    pub fn definition(&self, id: impl Into<Id>) -> Option<Instruction<'_>> {
        let definition = self.declarations().index.any_definition(self.words(), id.into())?;
        Some(self.with_context(definition))
    }

    /// The debug name of an id, unless it is empty or not UTF-8.
    pub fn name(&self, id: impl Into<Id>) -> Option<&str> {
        self.debug_names().of_id(self.words(), id.into())
    }

    /// The decorations of an id, in the module's order. A member has
    /// [its own](crate::reflect::Member::decorations).
    pub fn decorations(&self, id: impl Into<Id>) -> impl Iterator<Item = Decoration<'_>> + Clone {
        self.decorations_of(id.into()).iter()
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("version", &format_args!("{}", self.version()))
            .field("words", &self.words().len())
            .field("entry_points", &self.entry_points().collect::<Vec<_>>())
            .field("bindings", &self.bindings().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
