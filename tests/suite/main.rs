//! The tests that need nothing but Rust. Expected values come from the fixtures' sources.

mod bad_input;
mod cases;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(all(feature = "codegen", feature = "serde"))]
mod codegen_names;
mod constants;
#[cfg(feature = "serde")]
mod data;
mod descriptors;
mod design_example;
mod edit;
mod errors;
mod fields;
mod generated;
#[cfg(feature = "cli")]
mod golden;
#[cfg(feature = "heaps")]
mod heaps;
mod host_types;
mod instructions;
mod interfaces;
mod layouts;
mod limits;
#[cfg(feature = "cli")]
mod link_command;
mod linking;
mod manual;
mod mutations;
mod names;
mod odd_types;
mod paths;
#[cfg(feature = "profiles")]
mod profiles;
mod program;
mod reload;
mod reload_edits;
mod reload_findings;
mod requirements;
#[cfg(feature = "cli")]
mod requires;
#[cfg(feature = "sdl")]
mod sdl;
mod shared_bytes;
mod shared_sets;
mod stage_rules;
mod stages;
#[cfg(feature = "serde")]
mod stored;
#[rustfmt::skip]
#[path = "../structs/generated.rs"]
mod structs;
#[path = "../support/mod.rs"]
mod support;
mod tolerance;
mod usage;
mod usage_traps;
mod values;
mod vertex_streams;
mod warnings;
mod writes;
