//! [`Module`]: its words and tables, and how it is read. What it can be asked is in `reflect/module.rs`.

pub(crate) mod names;
mod parsed;

use std::borrow::Cow;
use std::sync::Arc;

use self::names::DebugNames;
use self::parsed::{Derived, Parsed, Specialized};
use crate::binary::{self, HEADER_WORDS, Id, Instruction, ValueId, instructions};
use crate::error::Result;
use crate::index::name_and_id;
use crate::op::TypedOp;
use crate::resource::Declarations;
use crate::types::{Constants, Footprint, Packing, Scalar, Scope, Types, footprints};
use crate::usage::{Dependence, Findings, Resolution, Subject, fold_code};

/// A reflected SPIR-V module.
///
/// See [the layout of a module](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#_logical_layout_of_a_module).
///
/// It borrows its words where it can. [`into_owned`](Self::into_owned) gives a `Module<'static>`
/// to keep in a struct or send to another thread. Damaged input is refused here, before any view
/// exists. Cloning is cheap: clones and specializations share the words and what was read from them.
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
#[doc(alias("SpvReflectShaderModule", "ShaderModule", "Reflection", "ReflectConfig"))]
pub struct Module<'a> {
    words: Words<'a>,
    pub(crate) parsed: Arc<Parsed>,
    /// `None` while every specialization constant has its default.
    specialized: Option<Arc<Specialized>>,
}

#[derive(Clone)]
enum Words<'a> {
    Borrowed(&'a [u32]),
    Shared(Arc<Vec<u32>>),
}

impl<'a> Module<'a> {
    /// Reflects a module from the bytes of a `.spv` file, in either byte order.
    ///
    /// The bytes are borrowed if they are aligned and in native order, and copied otherwise.
    ///
    /// ```
    /// use spirv_lens::{ErrorKind, Module};
    ///
    /// let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    /// assert_eq!(Module::from_bytes(&bytes)?.entry_points().len(), 1);
    ///
    /// let source = std::fs::read("fixtures/particles.comp")?;
    /// assert_eq!(Module::from_bytes(&source).unwrap_err().kind(), ErrorKind::NotSpirv);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If they are not one complete module. The error names the cause and its place.
    #[doc(alias("spvReflectCreateShaderModule", "load_u8_data", "new_from_spirv"))]
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::read(binary::from_bytes(bytes)?)
    }

    /// Reflects a module from its words, which are borrowed unless their bytes need swapping.
    ///
    /// # Errors
    ///
    /// As [`from_bytes`](Self::from_bytes).
    #[doc(alias = "load_u32_data")]
    pub fn from_words(words: &'a [u32]) -> Result<Self> {
        Self::read(Cow::Borrowed(words))
    }

    /// Reflects a module that owns its words.
    ///
    /// # Errors
    ///
    /// As [`from_bytes`](Self::from_bytes).
    pub fn from_vec(words: Vec<u32>) -> Result<Self> {
        Self::read(Cow::Owned(words))
    }

    /// Copies the words if they are borrowed. Nothing is reflected again.
    ///
    /// ```
    /// # use spirv_lens::Module;
    /// let module: Module<'static> = {
    ///     let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    ///     Module::from_bytes(&bytes)?.into_owned()
    /// };
    /// assert_eq!(module.words()[0], 0x0723_0203); // SPIR-V's magic number
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn into_owned(self) -> Module<'static> {
        let words = match self.words {
            Words::Borrowed(words) => Arc::new(words.to_vec()),
            Words::Shared(words) => words,
        };
        Module { words: Words::Shared(words), parsed: self.parsed, specialized: self.specialized }
    }

    /// The words for `vkCreateShaderModule`: in native byte order, without trailing padding.
    #[doc(alias("spvReflectGetCode", "pCode"))]
    pub fn words(&self) -> &[u32] {
        match &self.words {
            Words::Borrowed(words) => words,
            Words::Shared(words) => words,
        }
    }

    fn read(words: Cow<'a, [u32]>) -> Result<Self> {
        let words = binary::normalize(words)?;
        let parsed = Arc::new(Parsed::read(&words)?);
        let words = match words {
            Cow::Borrowed(words) => Words::Borrowed(&words[..parsed.code.end]),
            Cow::Owned(mut words) => {
                words.truncate(parsed.code.end);
                Words::Shared(Arc::new(words))
            }
        };
        Ok(Self { words, parsed, specialized: None })
    }

    /// For sizes and values, ask [`Self::type_table`] and [`Self::constants`] instead.
    pub(crate) fn declarations(&self) -> &Declarations {
        &self.parsed.declarations
    }

    pub(crate) fn type_table(&self) -> &Types {
        self.specialized.as_ref().map_or(&self.declarations().types, |it| &it.types)
    }

    pub(crate) fn constants(&self) -> &Constants {
        self.specialized.as_ref().map_or(&self.declarations().constants, |it| &it.constants)
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { words: self.words(), index: &self.declarations().index, types: self.type_table() }
    }

    pub(crate) fn derived(&self) -> &Derived {
        match &self.specialized {
            Some(specialized) => &specialized.derived,
            None => &self.parsed.on_request().defaults,
        }
    }

    /// The same words with these values, sorted by `SpecId`, in place of any earlier ones.
    pub(crate) fn with_values(&self, overrides: Vec<(u32, Scalar)>) -> Result<Self> {
        let specialized = if overrides.is_empty() {
            None
        } else {
            Some(Arc::new(Specialized::new(self.words(), self.declarations(), overrides)?))
        };
        Ok(Self { specialized, ..self.clone() })
    }

    pub(crate) fn subject(&self) -> Subject<'_> {
        Subject { words: self.words(), declarations: self.declarations(), code: &self.parsed.code }
    }

    /// What each entry point does with each part of each resource.
    pub(crate) fn path_usage(&self) -> &Findings {
        let findings = &self.parsed.on_request().path_usage;
        findings.get_or_init(|| Box::new(Findings::new(self.subject(), Resolution::Paths)))
    }

    /// What each entry point does with each part of every variable, and with all else.
    pub(crate) fn all_usage(&self) -> &Findings {
        self.parsed.on_request().all_usage.get_or_init(|| {
            Box::new(Findings::new(self.subject(), Resolution::Everything(self.dependence())))
        })
    }

    /// `None` without specialization constants.
    pub(crate) fn dependence(&self) -> Option<&Dependence> {
        if self.declarations().specs.is_empty() {
            return None;
        }
        let find = || Box::new(Dependence::new(self.words(), self.declarations()));
        Some(self.parsed.on_request().dependence.get_or_init(find))
    }

    /// The value of an index that is computed from constants alone.
    pub(crate) fn computed_index(&self, id: ValueId) -> Option<u32> {
        let value = match self.constants().scalar(self.scope(), id) {
            Some(declared) => declared,
            None => {
                let code_start = self.declarations().end;
                let folded = &self.derived().folded;
                let folded =
                    folded.get_or_init(|| fold_code(self.scope(), self.constants(), code_start));
                *folded.get(&id.0)?
            }
        };
        value.as_integer()?.try_into().ok()
    }

    /// By type row.
    pub(crate) fn footprints(&self, packing: Packing) -> &[Option<Footprint>] {
        self.derived().footprints[packing as usize]
            .get_or_init(|| footprints(self.type_table(), packing))
    }

    /// What tells this module's views from another's. Clones have the same.
    pub(crate) fn address(&self) -> usize {
        match &self.specialized {
            Some(specialized) => Arc::as_ptr(specialized).addr(),
            None => Arc::as_ptr(&self.parsed).addr(),
        }
    }

    /// Whether rows of one are rows of the other, as for a clone or a specialization.
    pub(crate) fn has_same_words(&self, other: &Module<'_>) -> bool {
        if Arc::ptr_eq(&self.parsed, &other.parsed) {
            return true;
        }
        self.words().len() == other.words().len()
            && self.parsed.fingerprint(self.words()) == other.parsed.fingerprint(other.words())
    }

    /// The instructions before the first function.
    pub(crate) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words()[..self.declarations().end], HEADER_WORDS as u32)
    }

    /// The instructions of one kind before the first function.
    pub(crate) fn declared<'s, T: TypedOp<'s>>(&'s self) -> impl Iterator<Item = T> + Clone {
        self.preamble().filter_map(Instruction::decode)
    }

    /// The name and id, for a message.
    pub(crate) fn describe(&self, id: impl Into<Id>) -> String {
        let id = id.into();
        name_and_id(self.debug_names().of_id(self.words(), id), id)
    }

    pub(crate) fn debug_names(&self) -> &DebugNames {
        let names = &self.parsed.on_request().debug_names;
        names.get_or_init(|| DebugNames::new(self.words(), self.declarations()))
    }

    /// The debug name of a row in the table of members.
    pub(crate) fn member_name(&self, row: usize) -> Option<&str> {
        self.debug_names().of_member(self.words(), row)
    }

    /// An upper bound on the length of that name, which is had without reading it.
    pub(crate) fn member_name_room(&self, row: usize) -> usize {
        self.debug_names().room_of_member(self.words(), row)
    }

    pub(crate) fn with_context<'s>(&'s self, instruction: Instruction<'s>) -> Instruction<'s> {
        self.declarations().index.with_context(self.words(), instruction)
    }

    /// False for a stripped module.
    pub(crate) fn has_names(&self) -> bool {
        self.declarations().index.has_names()
    }
}
