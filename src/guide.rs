//! The manual: one page for each job. Start with [the tutorial](tutorial), and go on to [Programs](programs).
//!
//! These modules hold no code. The shaders that the snippets read are in the crate's `fixtures`
//! folder, each beside its source.

/// Where the pages' links lead in rustdoc.
///
/// A page defines its link labels at its end, as paths in the repository. Markdown takes the first
/// definition of a label, so these go before each page. `tests/suite/manual.rs` compares the two.
macro_rules! links {
    () => {
        "
[cli#link]: crate::guide::cli#link
[cli#requires]: crate::guide::cli#requires
[cli#rust-structs]: crate::guide::cli#rust-structs
[compilers]: crate::guide::compilers
[compilers#habits-that-are-undone-for-you]: crate::guide::compilers#habits-that-are-undone-for-you
[compilers#what-stripping-costs]: crate::guide::compilers#what-stripping-costs
[drawing]: crate::guide::drawing
[drawing#descriptor-writes]: crate::guide::drawing#descriptor-writes
[drawing#barriers]: crate::guide::drawing#barriers
[facts]: crate::guide::facts
[heaps]: crate::guide::heaps
[json]: crate::guide::json
[limits]: crate::guide::limits
[linking]: crate::guide::linking
[linking#allowing-a-finding]: crate::guide::linking#allowing-a-finding
[linking#ray-stages]: crate::guide::linking#ray-stages
[pipeline-layouts]: crate::guide::pipeline_layouts
[pipeline-layouts#mutable-descriptors]: crate::guide::pipeline_layouts#mutable-descriptors
[pipeline-layouts#overrides]: crate::guide::pipeline_layouts#overrides
[pipeline-layouts#vertex-input]: crate::guide::pipeline_layouts#vertex-input
[pointers]: crate::guide::pointers
[programs]: crate::guide::programs
[programs#baking-a-program]: crate::guide::programs#baking-a-program
[programs#paths]: crate::guide::programs#paths
[reloading]: crate::guide::reloading
[requirements]: crate::guide::requirements
[requirements#creating-a-device]: crate::guide::requirements#creating-a-device
[sdl]: crate::guide::sdl
[sdl#in-a-c-or-c-build]: crate::guide::sdl#in-a-c-or-c-build
[sharing]: crate::guide::sharing
[sharing#slangs-parameter-blocks]: crate::guide::sharing#slangs-parameter-blocks
[structs]: crate::guide::structs
[structs#checking-at-run-time]: crate::guide::structs#checking-at-run-time
[structs#further-traits]: crate::guide::structs#further-traits
[tutorial]: crate::guide::tutorial

"
    };
}

// Every page is always shown, but its snippets run only with the features that they need.

#[doc = links!()]
#[doc = include_str!("../docs/cli.md")]
pub mod cli {}

#[doc = links!()]
#[doc = include_str!("../docs/compilers.md")]
pub mod compilers {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/drawing.md"))]
pub mod drawing {}

#[doc = links!()]
#[doc = include_str!("../docs/facts.md")]
pub mod facts {}

#[doc = links!()]
#[doc = include_str!("../docs/json.md")]
pub mod json {}

#[doc = links!()]
#[doc = include_str!("../docs/limits.md")]
pub mod limits {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/linking.md"))]
pub mod linking {}

#[doc = links!()]
#[doc = include_str!("../docs/performance.md")]
pub mod performance {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "edit"), doc = include_str!("../docs/pipeline-layouts.md"))]
pub mod pipeline_layouts {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/programs.md"))]
pub mod programs {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/reloading.md"))]
pub mod reloading {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/sharing.md"))]
pub mod sharing {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "program"), doc = include_str!("../docs/pointers.md"))]
pub mod pointers {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "heaps"), doc = include_str!("../docs/heaps.md"))]
pub mod heaps {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), all(feature = "ash-0-38", feature = "profiles")), doc = include_str!("../docs/requirements.md"))]
pub mod requirements {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "sdl"), doc = include_str!("../docs/sdl.md"))]
pub mod sdl {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), feature = "codegen"), doc = include_str!("../docs/structs.md"))]
pub mod structs {}

#[doc = links!()]
#[cfg_attr(any(not(doctest), all(feature = "ash-0-38", feature = "program")), doc = include_str!("../docs/tutorial.md"))]
pub mod tutorial {}

// These snippets need other crates, so `benches/peers` runs them.
#[doc = links!()]
#[cfg_attr(not(doctest), doc = include_str!("../docs/migrating.md"))]
pub mod migrating {}
