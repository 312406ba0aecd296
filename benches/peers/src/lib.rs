//! Compiles and runs the manual's page on migrating, against the real peers. The snippet for
//! `spirv-reflect` is only compiled, since that crate aborts in debug builds.

#![cfg(doctest)]
#![doc = include_str!("../../../docs/migrating.md")]
