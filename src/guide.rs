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

/// A module for each page. Every page is always shown, but its snippets run only where its condition holds.
macro_rules! pages {
    ($($name:ident: $file:literal if $runs:meta;)+) => {$(
        #[doc = links!()]
        #[cfg_attr(any(not(doctest), $runs), doc = include_str!($file))]
        pub mod $name {}
    )+};
}

pages! {
    cli: "../docs/cli.md" if doctest;
    compilers: "../docs/compilers.md" if doctest;
    drawing: "../docs/drawing.md" if feature = "program";
    facts: "../docs/facts.md" if doctest;
    heaps: "../docs/heaps.md" if feature = "heaps";
    json: "../docs/json.md" if doctest;
    limits: "../docs/limits.md" if doctest;
    linking: "../docs/linking.md" if feature = "program";
    performance: "../docs/performance.md" if doctest;
    pipeline_layouts: "../docs/pipeline-layouts.md" if feature = "edit";
    pointers: "../docs/pointers.md" if feature = "program";
    programs: "../docs/programs.md" if feature = "program";
    reloading: "../docs/reloading.md" if feature = "program";
    requirements: "../docs/requirements.md" if all(feature = "ash-0-38", feature = "profiles");
    sdl: "../docs/sdl.md" if feature = "sdl";
    sharing: "../docs/sharing.md" if feature = "program";
    structs: "../docs/structs.md" if feature = "codegen";
    tutorial: "../docs/tutorial.md" if all(feature = "ash-0-38", feature = "program");
    // These snippets need other crates, so `benches/peers` runs them.
    migrating: "../docs/migrating.md" if not(doctest);
}
