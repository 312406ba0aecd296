//! [`Module`]: its words and tables, and how it is read. What it can be asked is in `reflect/module`.

pub(crate) mod names;
mod parsed;
mod specialized;
mod tables;

use std::borrow::Cow;
use std::sync::Arc;

use self::parsed::Parsed;
use self::specialized::Specialized;
use crate::binary;
use crate::error::Result;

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
    #[inline]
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
}
