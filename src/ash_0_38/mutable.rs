//! The type lists of mutable descriptors, for set layouts and pools.

use std::ffi::c_void;

use ash::vk;

use crate::vulkan::DescriptorType;

/// Owns a `VkMutableDescriptorTypeCreateInfoEXT`.
pub(super) struct TypeLists {
    /// `info` points into `_lists`, and those point into `_types`.
    _types: Vec<Vec<vk::DescriptorType>>,
    _lists: Vec<vk::MutableDescriptorTypeListEXT<'static>>,
    /// One element. Unlike a `Box`, a `Vec` may be moved while pointers into it exist.
    info: Vec<vk::MutableDescriptorTypeCreateInfoEXT<'static>>,
}

impl TypeLists {
    /// Takes a list for each binding or pool size; `None` if all are empty.
    pub(super) fn new(
        lists: impl Iterator<Item = impl Iterator<Item = DescriptorType>>,
    ) -> Option<Self> {
        let types: Vec<Vec<vk::DescriptorType>> =
            lists.map(|list| list.map(Into::into).collect()).collect();
        if types.iter().all(Vec::is_empty) {
            return None;
        }
        let lists = Vec::from_iter(types.iter().map(|list| vk::MutableDescriptorTypeListEXT {
            descriptor_type_count: list.len() as u32,
            p_descriptor_types: list.as_ptr(),
            ..Default::default()
        }));
        let info = vk::MutableDescriptorTypeCreateInfoEXT {
            mutable_descriptor_type_list_count: lists.len() as u32,
            p_mutable_descriptor_type_lists: lists.as_ptr(),
            ..Default::default()
        };
        Some(Self { _types: types, _lists: lists, info: vec![info] })
    }

    /// The pointer that ends a `pNext` chain: to the lists, or null without any.
    pub(super) fn chain(lists: Option<&Self>) -> *const c_void {
        lists.map_or(std::ptr::null(), |lists| lists.info.as_ptr().cast())
    }
}
