//! Compiles and runs the manual's page on migrating, against the real peers.

#![cfg(doctest)]
#![doc = include_str!("../../../docs/migrating.md")]
