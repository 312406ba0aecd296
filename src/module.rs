//! Ties the passes together.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::binary;
use crate::error::Result;
use crate::hash::FastMap;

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
