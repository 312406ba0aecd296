//! Descriptor pools, and the allocation of sets from them.

use ash::vk;

use super::mutable::TypeLists;
use super::{converted, opaque_debug};
use crate::error::{Result, bail};
use crate::pipeline::layout::pool;
use crate::pipeline::{PoolSize, SetLayout};
use crate::vulkan::DescriptorType;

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
            sizes: pool::sizes(sets, copies)?,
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

opaque_debug!(PoolInfo AllocateInfo);
