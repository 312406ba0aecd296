//! [`Module`], and all its public methods.

use std::borrow::Cow;
use std::sync::OnceLock;

use std::fmt;

use spirv::{AddressingModel, Capability, MemoryModel};

use crate::binary::{self, HEADER_WORDS, Id, Instruction, TypeId, instructions, text};
use crate::edit::Editor;
use crate::error::{Error, ErrorKind, Result, listed, not_found};
use crate::grammar::{Enumerant, Generator};
use crate::hash::FastMap;
use crate::op::{self, TypedOp};
use crate::reflect::decoration::Decorations;
use crate::reflect::{
    Binding, BindingKey, Decoration, DescriptorSet, EntryPoint, PushConstants, Source,
    SpecConstant, SpecKey, Specialization, SpecializationInfo, Type, Variable, Version,
};
use crate::types::{Length, Shape, TypeIndex, Types};

use crate::resource::{Declarations, check_whole};
use crate::types::{Footprint, Scalar, std430_footprints};
use crate::usage::{self, CallGraph, Findings, Resolution};

/// A reflected SPIR-V module.
///
/// It borrows its words where it can. [`into_owned`](Self::into_owned) gives a `Module<'static>`
/// to keep in a struct or send to another thread. All that can be wrong with the input is found
/// here, so the accessors cannot fail.
///
/// ```
/// use spirv_lens::Module;
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let main = module.entry_point("main")?;
/// for binding in main.bindings() {
///     println!("{}.{} {:?}", binding.set(), binding.binding(), main.access(binding));
/// }
/// assert_eq!(module.binding("albedo")?.set(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Module<'a> {
    words: Cow<'a, [u32]>,
    pub(crate) tables: Box<Tables>,
}

/// Everything that reflection found, as offsets and rows: nothing here borrows the words.
#[derive(Clone)]
pub(crate) struct Tables {
    pub(crate) declarations: Declarations,
    graph: CallGraph,
    /// What each entry point does with whole resources.
    pub(crate) resource_usage: Findings,
    // What few callers need is worked out on first request.
    path_usage: OnceLock<Findings>,
    footprints: OnceLock<Vec<Option<Footprint>>>,
    pub(crate) counters_by_name: OnceLock<FastMap<u32, u32>>,
}

impl<'a> Module<'a> {
    /// Reflects a module from the bytes of a `.spv` file, in either byte order.
    ///
    /// The bytes are borrowed if they are aligned and in native order, and copied otherwise.
    ///
    /// # Errors
    ///
    /// If they are not one complete module. The error names the cause and its place.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::read(binary::from_bytes(bytes)?, Vec::new())
    }

    /// Reflects a module from its words, which are borrowed unless their bytes need swapping.
    ///
    /// # Errors
    ///
    /// As [`from_bytes`](Self::from_bytes).
    pub fn from_words(words: &'a [u32]) -> Result<Self> {
        Self::read(Cow::Borrowed(words), Vec::new())
    }

    /// Reflects a module that owns its words.
    ///
    /// # Errors
    ///
    /// As [`from_bytes`](Self::from_bytes).
    pub fn from_vec(words: Vec<u32>) -> Result<Self> {
        Self::read(Cow::Owned(words), Vec::new())
    }

    /// Copies the words if they are borrowed. Nothing is reflected again.
    pub fn into_owned(self) -> Module<'static> {
        Module { words: Cow::Owned(self.words.into_owned()), tables: self.tables }
    }

    /// The words for `vkCreateShaderModule`: in native byte order, without trailing padding.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The same words, reflected with other values for the specialization constants.
    pub(crate) fn reread(&self, overrides: Vec<(u32, Scalar)>) -> Result<Self> {
        Self::read(self.words.clone(), overrides)
    }

    fn read(words: Cow<'a, [u32]>, overrides: Vec<(u32, Scalar)>) -> Result<Self> {
        let mut words = binary::normalize(words)?;
        let mut tables = Box::new(Tables {
            declarations: Declarations::new(&words, overrides),
            graph: CallGraph::default(),
            resource_usage: Findings::default(),
            path_usage: OnceLock::new(),
            footprints: OnceLock::new(),
            counters_by_name: OnceLock::new(),
        });
        let Tables { declarations, graph, resource_usage, .. } = &mut *tables;
        declarations.read(&words)?;
        let code = usage::scan(&words, declarations)?;
        match &mut words {
            Cow::Borrowed(words) => *words = &words[..code.end],
            Cow::Owned(words) => words.truncate(code.end),
        }
        *graph = code.graph;
        graph.link(&words, declarations)?;
        check_whole(&words, declarations)?;
        *resource_usage =
            usage::analyze(&words, declarations, graph, Resolution::Resources(&code.selected));
        Ok(Self { words, tables })
    }

    #[inline]
    pub(crate) fn declarations(&self) -> &Declarations {
        &self.tables.declarations
    }

    /// What each entry point does with each part of each variable.
    pub(crate) fn path_usage(&self) -> &Findings {
        let Tables { declarations, graph, path_usage, .. } = &*self.tables;
        path_usage
            .get_or_init(|| usage::analyze(&self.words, declarations, graph, Resolution::Paths))
    }

    /// By type row.
    pub(crate) fn footprints(&self) -> &[Option<Footprint>] {
        self.tables.footprints.get_or_init(|| std430_footprints(&self.declarations().types))
    }
}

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

    /// Its addressing model.
    pub fn addressing_model(&self) -> Enumerant<AddressingModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(AddressingModel::Logical.into(), |declared| declared.addressing)
    }

    /// Its memory model.
    pub fn memory_model(&self) -> Enumerant<MemoryModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(MemoryModel::Simple.into(), |declared| declared.memory)
    }

    /// The instructions before the first function.
    pub(super) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words()[..self.declarations().end], HEADER_WORDS as u32)
    }

    fn declared<'m, T: TypedOp<'m>>(&'m self) -> impl Iterator<Item = T> + Clone {
        self.preamble().filter_map(Instruction::decode)
    }

    /// Its sources: the main file first, and with debug information the included ones too.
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
    /// # Errors
    ///
    /// If there is none, with the names that exist. Also if entry points of several stages share
    /// the name; pick one from [`entry_points`](Self::entry_points) then.
    pub fn entry_point(&self, name: &str) -> Result<EntryPoint<'_>> {
        let named =
            self.entry_points().filter(|entry| entry.c_name().to_bytes() == name.as_bytes());
        let mut found = named.clone();
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => {
                Err(not_found("entry point", name, self.entry_points().map(EntryPoint::name)))
            }
            _ => {
                let all = listed(named.map(EntryPoint::describe));
                let message =
                    format!("several entry points share a name, so pick one by its stage: {all}");
                Err(Error::new(ErrorKind::Ambiguous, message))
            }
        }
    }

    /// All declared bindings, used or not, by set and number.
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = Binding<'_>> + Clone {
        self.declarations().bindings.iter().map(|&row| self.binding_at(row))
    }

    /// The binding with a name, or at a `(set, binding)`.
    ///
    /// # Errors
    ///
    /// If there is none, or there are several; [`descriptor_set`](Self::descriptor_set) lists aliases.
    pub fn binding(&self, key: impl Into<BindingKey>) -> Result<Binding<'_>> {
        let key = key.into();
        match key.select(self.bindings())?[..] {
            [only] => Ok(only),
            ref several => {
                let all = listed(several.iter().map(|binding| binding.variable.describe()));
                Err(Error::new(
                    ErrorKind::Ambiguous,
                    format!("{key} stands for several variables: {all}"),
                ))
            }
        }
    }

    /// The sets that have bindings, by number.
    pub fn descriptor_sets(&self) -> impl Iterator<Item = DescriptorSet<'_>> + Clone {
        let set_of = |row: u32| self.binding_at(row).set();
        let sets = self.declarations().bindings.chunk_by(move |&a, &b| set_of(a) == set_of(b));
        let sets: Vec<_> =
            sets.map(|rows| DescriptorSet { module: self, set: set_of(rows[0]), rows }).collect();
        sets.into_iter()
    }

    /// The set with this number, if it has bindings.
    pub fn descriptor_set(&self, set: u32) -> Option<DescriptorSet<'_>> {
        self.descriptor_sets().find(|found| found.set == set)
    }

    #[inline]
    pub(crate) fn binding_at(&self, row: u32) -> Binding<'_> {
        Binding { variable: self.variable_at(row) }
    }

    /// All declared push-constant blocks. An entry point uses
    /// [one at most](crate::EntryPoint::push_constants).
    pub fn push_constants(&self) -> impl Iterator<Item = PushConstants<'_>> + Clone {
        self.variables().filter_map(PushConstants::of)
    }

    /// Every global variable, in the order of declaration.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Variable<'_>> + Clone {
        (0..self.declarations().variables.len() as u32).map(|index| self.variable_at(index))
    }

    #[inline]
    pub(crate) fn variable_at(&self, index: u32) -> Variable<'_> {
        Variable { module: self, index }
    }
}

/// # Specialization and editing
impl Module<'_> {
    /// The specialization constants, one for each `SpecId`, in its order.
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant<'_>> + Clone {
        let mut rest = &self.declarations().constants.specs[..];
        std::iter::from_fn(move || {
            let spec_id = rest.first()?.spec_id;
            let rows;
            (rows, rest) = rest.split_at(rest.partition_point(|row| row.spec_id == spec_id));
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
        let mut meant = self.spec_constants().filter(|constant| match &key {
            SpecKey::Name(name) => constant.names().any(|own| own == name),
            SpecKey::Id(spec_id) => constant.spec_id() == *spec_id,
        });
        match (meant.next(), meant.next(), &key) {
            (Some(only), None, _) => Ok(only),
            (Some(_), ..) => Err(Error::new(
                ErrorKind::Ambiguous,
                format!("several specialization constants are named {key}: use an id"),
            )),
            (None, _, SpecKey::Name(name)) => Err(not_found(
                "specialization constant",
                name,
                self.spec_constants().filter_map(SpecConstant::name),
            )),
            (None, ..) => Err(Error::new(
                ErrorKind::NotFound,
                format!("no specialization constant has the id {key}"),
            )),
        }
    }

    /// The module as it is with these values: array lengths, block sizes, descriptor counts and
    /// workgroup sizes follow them. Values from an earlier call stay unless they are set again.
    ///
    /// The words do not change, so pass [`specialization_info`](Self::specialization_info) to Vulkan.
    ///
    /// # Errors
    ///
    /// For an unknown name, a value of the wrong type, or one that leaves an array without
    /// elements. An unknown id is ignored, as in Vulkan.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Self> {
        let mut overrides = self.declarations().constants.overrides.clone();
        for (key, value) in &specialization.values {
            match self.spec_constant(key.clone()) {
                Ok(constant) => overrides.push((constant.spec_id(), constant.accept(*value)?)),
                Err(_) if matches!(key, SpecKey::Id(_)) => {}
                Err(error) => return Err(error),
            }
        }
        overrides.reverse();
        overrides.sort_by_key(|&(spec_id, _)| spec_id);
        overrides.dedup_by_key(|&mut (spec_id, _)| spec_id);
        let specialized = self.reread(overrides)?;
        self.check_lengths_survive(&specialized)?;
        Ok(specialized)
    }

    /// The map entries and data for the values that [`specialize`](Self::specialize) was given.
    pub fn specialization_info(&self) -> SpecializationInfo {
        SpecializationInfo::of(&self.declarations().constants.overrides)
    }
    /// Refuses new values that take an array's length away.
    pub(crate) fn check_lengths_survive(&self, changed: &Module<'_>) -> Result<()> {
        let length = |ty: &Type<'_>| match ty.row().shape {
            Shape::Array { length, .. } => Some(length),
            _ => None,
        };
        let mut pairs = self.types().zip(changed.types());
        let Some((array, _)) = pairs
            .find(|(old, new)| length(new) == Some(Length::Unknown) && length(old) != length(new))
        else {
            return Ok(());
        };
        let changes = self
            .spec_constants()
            .zip(changed.spec_constants())
            .filter(|(old, new)| old.value() != new.value());
        let values = listed(
            changes.map(|(_, new)| format!("{} = {}", changed.describe(new.id()), new.value())),
        );
        let message = format!("the array `{array}` has no positive length with {values}");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// Starts a set of edits, which yields new words for `vkCreateShaderModule`.
    pub fn edit(&self) -> Editor<'_> {
        Editor::new(self)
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

    pub(crate) fn type_at(&self, index: TypeIndex) -> Type<'_> {
        Type { module: self, index }
    }

    /// Every instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(self.words(), HEADER_WORDS as u32).map(|found| self.with_context(found))
    }

    /// The instruction that defines an id.
    pub fn definition(&self, id: impl Into<Id>) -> Option<Instruction<'_>> {
        Some(self.with_context(self.declarations().index.any_definition(self.words(), id.into())?))
    }

    /// The debug name of an id, unless it is empty or not UTF-8.
    pub fn name(&self, id: impl Into<Id>) -> Option<&str> {
        self.declarations().index.name(self.words(), id)
    }

    /// The name and id, for a message.
    pub(crate) fn describe(&self, id: impl Into<Id>) -> String {
        self.declarations().index.describe(self.words(), id)
    }

    /// What tells this module's views from another's.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self.declarations()).addr()
    }

    /// Whether rows of one are rows of the other, as for a clone or a specialization.
    #[inline]
    pub(crate) fn has_same_words(&self, other: &Module<'_>) -> bool {
        std::ptr::eq(self.words(), other.words()) || self.words() == other.words()
    }

    fn with_context<'m>(&'m self, instruction: Instruction<'m>) -> Instruction<'m> {
        self.declarations().index.with_context(self.words(), instruction)
    }

    /// The decorations of an id, in the module's order. A member has
    /// [its own](crate::reflect::Member::decorations).
    pub fn decorations(&self, id: impl Into<Id>) -> impl Iterator<Item = Decoration<'_>> + Clone {
        self.decorations_of(id.into()).iter()
    }

    pub(crate) fn decorations_of(&self, id: Id) -> Decorations<'_> {
        Decorations::new(self, self.declarations().index.annotations_of(id))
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
