//! Runs shaders that have sets and bindings on
//! [descriptor heaps](https://docs.vulkan.org/spec/latest/chapters/descriptorheaps.html) (`VK_EXT_descriptor_heap`).
//!
//! Each set becomes a [`Table`] of descriptors in each heap that it needs, and each binding a
//! [`Mapping`] into those. It is all plain data with Vulkan's numbers, for any binding of Vulkan.
//!
//! ```
//! use spirv_lens::heap::{Heap, HeapLayout, HeapProperties};
//! use spirv_lens::{DescriptorType, Module, Program};
//!
//! let bytes = std::fs::read("fixtures/particles.comp.spv")?;
//! let module = Module::from_bytes(&bytes)?;
//! let program = Program::builder(module.entry_points()).link()?;
//! let heaps = HeapLayout::builder(&program, HeapProperties::PORTABLE).build()?;
//!
//! // Write the descriptor at this place in the table.
//! let place = heaps.place(&program.resource("swarm")?, Heap::Resource)?;
//! assert_eq!((place.bytes(), place.descriptor_type()), (0..128, DescriptorType::StorageBuffer));
//!
//! // Say in the push data where in the heap the table is.
//! let table = heaps.table(0, Heap::Resource).ok_or("no resources in set 0")?;
//! let mut push = vec![0; heaps.push_size() as usize];
//! table.write_index(&mut push, 4096)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [The guide](crate::guide::heaps) says how to give these to Vulkan.

mod layout;
mod mapping;
mod properties;
mod table;

pub use self::layout::{HeapLayout, HeapLayoutBuilder, HeapSource};
pub use self::mapping::{Mapping, MappingSource};
pub use self::properties::{DescriptorSize, Heap, HeapProperties, ResourceMask};
pub use self::table::{Table, TableEntry};
