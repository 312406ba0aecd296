//! The create-infos of set layouts, pipeline layouts and descriptor pools, and the allocation of sets.

use std::ffi::c_void;

use ash::vk;

use super::converted;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::pipeline::layout::set;
use crate::pipeline::{PipelineLayout, PoolSize, SetLayout};
use crate::vulkan::DescriptorType;

/// Owns a `VkDescriptorSetLayoutCreateInfo`, with its binding flags, mutable types and immutable
/// samplers.
#[doc(alias = "VkDescriptorSetLayoutCreateInfo")]
pub struct SetLayoutInfo {
    set: SetLayout,
    bindings: Vec<vk::DescriptorSetLayoutBinding<'static>>,
    /// For each binding, the immutable samplers that it points to.
    samplers: Vec<Vec<vk::Sampler>>,
    binding_flags: Vec<vk::DescriptorBindingFlags>,
    flags_info: vk::DescriptorSetLayoutBindingFlagsCreateInfo<'static>,
    mutable_types: Option<TypeLists>,
}

impl SetLayoutInfo {
    /// For one set of a layout.
    pub fn new(set: &SetLayout) -> Self {
        let binding_flags: Vec<_> = set.bindings().iter().map(|slot| slot.flags().into()).collect();
        let mutable_types = TypeLists::new(set.bindings().iter().map(|slot| slot.mutable_types()));
        let flags_info = vk::DescriptorSetLayoutBindingFlagsCreateInfo {
            p_next: TypeLists::chain(mutable_types.as_ref()),
            binding_count: binding_flags.len() as u32,
            p_binding_flags: binding_flags.as_ptr(),
            ..Default::default()
        };
        Self {
            set: set.clone(),
            bindings: converted(set.bindings()),
            samplers: vec![Vec::new(); binding_flags.len()],
            binding_flags,
            flags_info,
            mutable_types,
        }
    }

    /// Attaches immutable samplers to a binding, one for each of its descriptors. Do so for each
    /// slot that has a [key](crate::pipeline::Slot::immutable_samplers), and give a key to each
    /// that you attach samplers to, or equal [`SetLayout`]s are not interchangeable.
    ///
    /// # Errors
    ///
    /// If the set lacks the binding, its type takes no samplers, or the number is wrong.
    pub fn immutable_samplers(mut self, binding: u32, samplers: &[vk::Sampler]) -> Result<Self> {
        let refuse = |kind, cause: &str| {
            Error::new(kind, format!("immutable samplers for binding {binding}: {cause}"))
        };
        let slots = self.set.bindings();
        let Ok(index) = slots.binary_search_by_key(&binding, |slot| slot.binding()) else {
            return Err(refuse(ErrorKind::NotFound, "the set has no such binding"));
        };
        let slot = slots[index];
        if !slot.descriptor_type().serves(DescriptorType::Sampler) {
            let cause = format!("a {} takes none", slot.descriptor_type());
            return Err(refuse(ErrorKind::InvalidLayout, &cause));
        }
        if samplers.len() != slot.count() as usize {
            let cause = format!("{} are given and {} needed", samplers.len(), slot.count());
            return Err(refuse(ErrorKind::InvalidLayout, &cause));
        }
        self.samplers[index] = samplers.to_vec();
        self.bindings[index].p_immutable_samplers = self.samplers[index].as_ptr();
        Ok(self)
    }

    /// For `create_descriptor_set_layout`. It has the flags that the set needs.
    pub fn create_info(&self) -> vk::DescriptorSetLayoutCreateInfo<'_> {
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&self.bindings);
        if self.set.updates_after_bind() {
            info.flags = vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        if self.set.is_push() {
            info.flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        // The flags lead on to the mutable types. They are left out if none is set, because a device
        // without descriptor indexing does not know their struct.
        info.p_next = if self.binding_flags.iter().any(|flags| !flags.is_empty()) {
            std::ptr::from_ref(&self.flags_info).cast()
        } else {
            TypeLists::chain(self.mutable_types.as_ref())
        };
        info
    }
}

/// Owns a `VkPipelineLayoutCreateInfo`.
#[derive(Clone)]
#[doc(alias = "VkPipelineLayoutCreateInfo")]
pub struct PipelineLayoutInfo {
    set_layouts: Vec<vk::DescriptorSetLayout>,
    push_ranges: Vec<vk::PushConstantRange>,
}

impl PipelineLayoutInfo {
    /// `set_layouts` are those created from the layout's sets, in order, the empty ones too.
    ///
    /// # Errors
    ///
    /// If their number is not the layout's.
    pub fn new(layout: &PipelineLayout, set_layouts: &[vk::DescriptorSetLayout]) -> Result<Self> {
        let needed = layout.sets().len();
        let given = set_layouts.len();
        if needed != given {
            bail!(
                InvalidArgument,
                "the layout has {needed} sets, empty ones included, and {given} set layouts are given"
            );
        }
        Ok(Self { set_layouts: set_layouts.to_vec(), push_ranges: converted(layout.push_ranges()) })
    }

    /// For `create_pipeline_layout`.
    pub fn create_info(&self) -> vk::PipelineLayoutCreateInfo<'_> {
        vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&self.set_layouts)
            .push_constant_ranges(&self.push_ranges)
    }
}

/// Owns a `VkDescriptorPoolCreateInfo`.
#[doc(alias = "VkDescriptorPoolCreateInfo")]
pub struct PoolInfo {
    plan: PoolPlan,
    sizes: Vec<vk::DescriptorPoolSize>,
    inline_blocks: vk::DescriptorPoolInlineUniformBlockCreateInfo<'static>,
    mutable_types: Option<TypeLists>,
}

/// What a [`PoolInfo`] is made from. It has no pointers, so a clone is made from it anew.
#[derive(Clone)]
struct PoolPlan {
    sizes: Vec<PoolSize>,
    max_sets: u32,
    inline_blocks: u32,
    updates_after_bind: bool,
}

impl PoolInfo {
    /// A pool with room for `copies` of each of these sets, except a set of push descriptors, which is
    /// never allocated.
    ///
    /// # Errors
    ///
    /// If a total overflows 32 bits.
    pub fn new(sets: &[SetLayout], copies: u32) -> Result<Self> {
        let times_copies =
            |count: usize| u32::try_from(count).unwrap_or(u32::MAX).saturating_mul(copies);
        let slots = sets.iter().flat_map(SetLayout::bindings);
        let inline = slots.filter(|it| it.descriptor_type() == DescriptorType::InlineUniformBlock);
        let allocated = sets.iter().filter(|set| !set.is_push());
        Ok(Self::of(PoolPlan {
            sizes: set::sizes(sets, copies)?,
            // Vulkan does not allow a pool for no sets.
            max_sets: times_copies(allocated.count()).max(1),
            inline_blocks: times_copies(inline.count()),
            updates_after_bind: sets.iter().any(SetLayout::updates_after_bind),
        }))
    }

    fn of(plan: PoolPlan) -> Self {
        let mutable_types = TypeLists::new(plan.sizes.iter().map(|size| size.mutable_types()));
        let inline_blocks = vk::DescriptorPoolInlineUniformBlockCreateInfo {
            p_next: TypeLists::chain(mutable_types.as_ref()),
            max_inline_uniform_block_bindings: plan.inline_blocks,
            ..Default::default()
        };
        Self { sizes: converted(&plan.sizes), plan, inline_blocks, mutable_types }
    }

    /// For `create_descriptor_pool`.
    pub fn create_info(&self) -> vk::DescriptorPoolCreateInfo<'_> {
        let mut info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(self.plan.max_sets)
            .pool_sizes(&self.sizes);
        if self.plan.updates_after_bind {
            info.flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        // The count of inline blocks leads on to the mutable types. It is left out if it is 0, because
        // a device without inline blocks does not know its struct.
        info.p_next = if self.plan.inline_blocks > 0 {
            std::ptr::from_ref(&self.inline_blocks).cast()
        } else {
            TypeLists::chain(self.mutable_types.as_ref())
        };
        info
    }
}

impl Clone for PoolInfo {
    fn clone(&self) -> Self {
        Self::of(self.plan.clone())
    }
}

/// Owns a `VkDescriptorSetAllocateInfo`, with the counts of variable bindings.
#[doc(alias = "VkDescriptorSetAllocateInfo")]
pub struct AllocateInfo {
    pool: vk::DescriptorPool,
    set_layouts: Vec<vk::DescriptorSetLayout>,
    counts: Vec<u32>,
    counts_info: vk::DescriptorSetVariableDescriptorCountAllocateInfo<'static>,
}

impl AllocateInfo {
    /// One set for each of `sets`, whose Vulkan objects are `set_layouts`. A variable binding gets
    /// its full count.
    ///
    /// # Errors
    ///
    /// If the slices are empty or differ in length, or a set has push descriptors.
    pub fn new(
        pool: vk::DescriptorPool,
        sets: &[SetLayout],
        set_layouts: &[vk::DescriptorSetLayout],
    ) -> Result<Self> {
        Self::with_counts(pool, sets, set_layouts, &vec![None; sets.len()])
    }

    /// The same, with a count of your choice for the variable binding of each set that has `Some`.
    ///
    /// # Errors
    ///
    /// If the slices are empty or differ in length, or as for [`SetLayout::allocation_count`].
    pub fn with_counts(
        pool: vk::DescriptorPool,
        sets: &[SetLayout],
        set_layouts: &[vk::DescriptorSetLayout],
        counts: &[Option<u32>],
    ) -> Result<Self> {
        if sets.is_empty() {
            bail!(
                InvalidArgument,
                "there are no sets, and Vulkan refuses to allocate none: skip the call"
            );
        }
        for (given, what) in [(set_layouts.len(), "set layouts"), (counts.len(), "counts")] {
            if given != sets.len() {
                bail!(InvalidArgument, "there are {} sets, but {given} {what}", sets.len());
            }
        }
        let counts = sets.iter().zip(counts).map(|(set, &wanted)| set.allocation_count(wanted));
        let counts = counts.collect::<Result<Vec<u32>>>()?;
        let counts_info = vk::DescriptorSetVariableDescriptorCountAllocateInfo {
            descriptor_set_count: counts.len() as u32,
            p_descriptor_counts: counts.as_ptr(),
            ..Default::default()
        };
        Ok(Self { pool, set_layouts: set_layouts.to_vec(), counts, counts_info })
    }

    /// For `allocate_descriptor_sets`.
    pub fn allocate_info(&self) -> vk::DescriptorSetAllocateInfo<'_> {
        let mut info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pool)
            .set_layouts(&self.set_layouts);
        // A device without descriptor indexing does not know the struct.
        if self.counts.iter().any(|&count| count > 0) {
            info.p_next = std::ptr::from_ref(&self.counts_info).cast();
        }
        info
    }
}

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
