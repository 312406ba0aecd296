//! All that a [`Module`] can be asked.

use std::borrow::Cow;
use std::fmt;

use spirv::{AddressingModel, Capability, MemoryModel, SourceLanguage};

use super::compilers::{Holders, debug_info};
use super::decoration::Decorations;
use super::{
    Binding, BindingKey, Decoration, DescriptorSet, EntryPoint, PushConstants, SpecConstant,
    SpecKey, SpecializationInfo, Type, TypeKind, Variable, view_traits,
};
use crate::binary::{HEADER_WORDS, Id, Instruction, TypeId, instructions, text};
use crate::error::{Result, bail, listed, not_found};
use crate::grammar::{Enumerant, Generator, Opcode};
use crate::hash::FastMap;
use crate::module::Module;
use crate::module::names::BindingNames;
use crate::op;
use crate::sort::equal_range;
use crate::types::{TypeIndex, Types};
use crate::usage::{Flags, List};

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
    #[doc = given!(frag = "forward.frag")]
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
        let entry_at = |index: usize| EntryPoint { module: self, index: index as u32 };
        let name_of = |index: usize| entry_at(index).c_name().to_str().ok();
        let by_name = &self.parsed.on_request().names.entry_points;
        let count = self.entry_points().len();
        let found = Vec::from_iter(by_name.find(count, 0..count, name_of, name));
        match found[..] {
            [only] => Ok(entry_at(only)),
            [] => Err(not_found("entry point", name, self.entry_points().map(EntryPoint::name))),
            _ => {
                let all = listed(found.iter().map(|&index| entry_at(index).describe()));
                let remedy = "pick one by its stage";
                bail!(Ambiguous, "several entry points share a name, so {remedy}: {all}")
            }
        }
    }

    /// All declared bindings, used or not, by set and number.
    ///
    /// ```
    #[doc = given!(frag = "forward.frag")]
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
    #[doc = given!(frag = "forward.frag")]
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

impl<'m> Module<'m> {
    /// The rows of the bindings whose `key` is `wanted`. The bindings are sorted by set and number,
    /// so the key must be the set, or both.
    pub(crate) fn binding_rows<K: Ord>(&self, wanted: K, key: impl Fn(Binding<'_>) -> K) -> &[u32] {
        equal_range(&self.declarations().bindings, wanted, |&row| key(self.binding_at(row)))
    }

    /// Its targets are positions among the module's bindings.
    pub(crate) fn binding_names(&self) -> &BindingNames {
        self.parsed.on_request().binding_names.get_or_init(|| {
            BindingNames::new(&mut self.bindings().map(Variable::from), &Holders::of([self]))
        })
    }

    /// All bindings that a key stands for; at least one.
    pub(crate) fn find_bindings(&self, key: &BindingKey) -> Result<Vec<Binding<'_>>> {
        let names = self.binding_names();
        let rows = &self.declarations().bindings;
        Ok(names.select(key)?.into_iter().map(|at| self.binding_at(rows[at])).collect())
    }

    /// `None` if there is none. It fails for a name that constants with different ids have.
    pub(crate) fn find_spec_constant(&self, key: &SpecKey) -> Result<Option<SpecConstant<'_>>> {
        let name = match key {
            SpecKey::Id(spec_id) => return Ok(self.spec_constant_with_id(*spec_id)),
            SpecKey::Name(name) => name.as_str(),
        };
        let rows = &self.declarations().specs;
        let by_name = &self.parsed.on_request().names.spec_constants;
        let mut found = by_name.find(rows.len(), 0..rows.len(), |at| self.name(rows[at].id), name);
        let Some(first) = found.next() else { return Ok(None) };
        let spec_id = rows[first].spec_id;
        if found.any(|other| rows[other].spec_id != spec_id) {
            bail!(Ambiguous, "several specialization constants are named {key}: use an id");
        }
        Ok(self.spec_constant_with_id(spec_id))
    }

    pub(crate) fn spec_constant_with_id(&self, spec_id: u32) -> Option<SpecConstant<'_>> {
        let rows = equal_range(&self.declarations().specs, spec_id, |row| row.spec_id);
        if rows.is_empty() { None } else { Some(SpecConstant { module: self, rows }) }
    }

    /// `row` is the variable's.
    pub(crate) fn binding_at(&self, row: u32) -> Binding<'_> {
        Binding { variable: self.variable_at(row) }
    }

    pub(crate) fn variable_at(&self, index: u32) -> Variable<'_> {
        Variable { module: self, index }
    }

    pub(crate) fn type_at(&self, index: TypeIndex) -> Type<'_> {
        Type { module: self, index }
    }

    pub(crate) fn decorations_of(&self, id: Id) -> Decorations<'_> {
        Decorations::new(self, self.declarations().index.annotations_of(id))
    }

    /// The variables in a list of effects, with the flags that are on each variable itself.
    pub(crate) fn variables_of(
        &'m self,
        list: List<'m>,
    ) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        // The first places are the variables, in the order of their rows.
        let variable_count = self.declarations().variables.len() as u32;
        list.into_effects()
            .filter(move |effect| effect.place.0 < variable_count)
            .map(move |effect| (self.variable_at(effect.place.0), effect.flags))
    }

    /// The stride that all device addresses of a type agree on.
    pub(crate) fn stride_of_pointers_to(&self, pointee: TypeIndex) -> Option<u32> {
        let strides =
            self.parsed.on_request().pointer_strides.get_or_init(|| self.pointer_strides());
        *strides.get(&pointee)?
    }

    /// By pointee; `None` where the pointers have no stride, or different ones.
    fn pointer_strides(&self) -> FastMap<TypeIndex, Option<u32>> {
        let mut strides = FastMap::default();
        for pointer in self.types().filter(|ty| ty.is_address()) {
            if let TypeKind::Pointer { pointee: Some(pointee), stride, .. } = pointer.kind() {
                let agreed = strides.entry(pointee.index).or_insert(stride);
                if *agreed != stride {
                    *agreed = None;
                }
            }
        }
        strides
    }

    /// The sorted `(type row, member index)` of the members that are booleans in the source.
    pub(crate) fn boolean_members(&self) -> &[(u32, u32)] {
        self.parsed.on_request().boolean_members.get_or_init(|| debug_info::boolean_members(self))
    }
}

/// One source file of a module, from an `OpSource`.
///
/// See [`OpSource`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpSource).
#[derive(Clone, Copy)]
#[doc(alias = "OpSource")]
pub struct Source<'m> {
    module: &'m Module<'m>,
    declared: op::Source<'m>,
    end: u32,
}

view_traits!(Source, identity: |source| (source.module.address(), source.end), debug: language version file);

impl<'m> Source<'m> {
    pub(crate) fn of(module: &'m Module<'m>, instruction: Instruction<'m>) -> Option<Self> {
        Some(Self { module, declared: instruction.decode()?, end: instruction.end() as u32 })
    }

    /// The language.
    pub fn language(self) -> Enumerant<SourceLanguage> {
        self.declared.language
    }

    /// The language's version, such as 460 for GLSL or 600 for HLSL.
    pub fn version(self) -> u32 {
        self.declared.version
    }

    /// The file's name.
    pub fn file(self) -> Option<&'m str> {
        text(self.module.definition(self.declared.file?)?.decode::<op::String<'_>>()?.string)
    }

    /// The embedded text, joined with its continuations. Bytes that are not UTF-8 are replaced.
    pub fn text(self) -> Option<Cow<'m, str>> {
        let first = self.declared.text?;
        let following = instructions(self.module.words(), self.end);
        let mut continued =
            following.take_while(|next| next.opcode() == Opcode::SourceContinued).peekable();
        if continued.peek().is_none() {
            return Some(first.to_string_lossy());
        }
        // A compiler may split the text inside a character, so the bytes are joined first.
        let mut bytes = first.to_bytes().to_vec();
        for part in continued.filter_map(|next| next.decode::<op::SourceContinued<'_>>()) {
            bytes.extend(part.text.to_bytes());
        }
        Some(String::from_utf8_lossy(&bytes).into_owned().into())
    }
}

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u8,
    minor: u8,
}

impl Version {
    /// The version `major.minor`, to compare with.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The 1 of 1.6.
    pub const fn major(self) -> u8 {
        self.major
    }

    /// The 6 of 1.6.
    pub const fn minor(self) -> u8 {
        self.minor
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
