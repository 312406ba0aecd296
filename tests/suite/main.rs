//! The tests that need nothing but Rust. Expected values come from the fixtures' sources.

mod bad_input;
#[cfg(feature = "program")]
mod block_model;
#[cfg(feature = "program")]
mod blocks;
#[cfg(feature = "program")]
mod bundles;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(all(feature = "codegen", feature = "serde"))]
mod codegen_names;
mod constants;
#[cfg(all(feature = "program", feature = "serde"))]
mod data;
mod descriptors;
mod design_example;
#[cfg(feature = "edit")]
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
mod layers;
mod layouts;
mod limits;
#[cfg(feature = "cli")]
mod link_command;
#[cfg(feature = "program")]
mod linking;
mod manual;
#[cfg(feature = "program")]
mod mistakes;
mod mutations;
#[cfg(feature = "program")]
mod names;
#[cfg(feature = "program")]
mod odd_types;
mod paths;
#[cfg(feature = "program")]
mod pointers;
#[cfg(feature = "profiles")]
mod profiles;
#[cfg(feature = "program")]
mod program;
mod reflection;
#[cfg(feature = "program")]
mod reload;
#[cfg(feature = "program")]
mod reload_changes;
#[cfg(feature = "program")]
mod reload_edits;
#[cfg(feature = "requirements")]
mod requirements;
#[cfg(feature = "cli")]
mod requires;
#[cfg(feature = "sdl")]
mod sdl;
#[cfg(feature = "program")]
mod shared_bytes;
#[cfg(feature = "program")]
mod shared_sets;
#[cfg(feature = "program")]
mod stage_rules;
mod stages;
#[cfg(feature = "serde")]
mod stored;
#[cfg(feature = "program")]
mod vulkan_rules;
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
#[cfg(feature = "program")]
mod warnings;
#[cfg(feature = "program")]
mod writes;
