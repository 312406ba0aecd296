//! Pipeline layouts: merging what the stages use, overrides, and Vulkan's rules.

mod builder;
mod claims;
mod overrides;
mod push;
pub(crate) mod set;
#[cfg(feature = "serde")]
mod stored;

pub use self::builder::Builder;
pub(crate) use self::builder::{FixedSet, LinkOptions};
pub use self::overrides::Override;
pub use self::push::PushRange;
pub use self::set::{PoolSize, SetLayout, Slot};
use crate::error::{Result, bail};
use crate::limits;
use crate::sort::Sort;

/// What to do about a program that has more than a shared set.
pub(crate) const MAKE_AGAIN: &str = "make the set again, with this program among the others";

/// The contents of a [`VkPipelineLayout`](https://docs.vulkan.org/refpages/latest/refpages/source/VkPipelineLayoutCreateInfo.html):
/// sorted, without names, and fit to be a cache key.
///
/// ```
/// use spirv_lens::{Module, PipelineLayout, Stages};
///
/// let vert = std::fs::read("fixtures/forward.vert.spv")?;
/// let frag = std::fs::read("fixtures/forward.frag.spv")?;
/// let (vert, frag) = (Module::from_bytes(&vert)?, Module::from_bytes(&frag)?);
/// let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
///
/// let layout = PipelineLayout::builder(stages).runtime_array_count(4096).build()?;
/// assert_eq!(layout.sets()[0].bindings()[0].stages(), Stages::VERTEX | Stages::FRAGMENT);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VkPipelineLayout")]
pub struct PipelineLayout {
    sets: Vec<SetLayout>,
    push_ranges: Vec<PushRange>,
}

impl PipelineLayout {
    /// Checks the rules that concern a whole layout, and sorts the push ranges.
    pub(crate) fn from_parts(
        sets: Vec<SetLayout>,
        mut push_ranges: Vec<PushRange>,
    ) -> Result<Self> {
        check_set_count(sets.len() as u64)?;
        let mut pushed = (0..).zip(&sets).filter(|(_, set)| set.is_push());
        if let (Some((one, _)), Some((other, _))) = (pushed.next(), pushed.next()) {
            bail!(
                InvalidLayout,
                "sets {one} and {other} both have push descriptors, but only one set may (00293)"
            );
        }
        push::check_ranges(&push_ranges)?;
        push_ranges.order_by_key(|range| (range.offset(), range.size(), range.stages()));
        Ok(Self { sets, push_ranges })
    }

    /// The sets, each at the position of its number. A set that no shader uses is empty.
    ///
    /// ```
    #[doc = given!(layout)]
    /// // `camera` and `lighting` are in set 0, `albedo` in set 1, and `decals` in set 2.
    /// let slots: Vec<_> = layout.sets().iter().map(|set| set.bindings().len()).collect();
    /// assert_eq!(slots, [2, 1, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sets(&self) -> &[SetLayout] {
        &self.sets
    }

    /// The ranges to create the layout with, by offset. Each stage is in one at most. To update
    /// them, use [`push_segments`](Self::push_segments).
    ///
    /// ```
    /// # use spirv_lens::{Stages, pipeline::PushRange};
    #[doc = given!(layout)]
    /// let model = PushRange::new(Stages::VERTEX, 0, 64);
    /// let material = PushRange::new(Stages::FRAGMENT, 64, 20);
    /// assert_eq!(layout.push_ranges(), [model, material]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn push_ranges(&self) -> &[PushRange] {
        &self.push_ranges
    }

    /// The disjoint pieces of the push ranges, by offset: one `vkCmdPushConstants` for each. A
    /// call must name exactly the stages whose ranges hold its bytes, so ranges that overlap cannot
    /// be pushed as they are.
    ///
    /// ```
    /// # use spirv_lens::Stages;
    #[doc = given!(layout)]
    /// let data = [0_u8; 84];
    /// let calls: Vec<_> = layout.push_segments().iter().map(|it| (it.stages(), &data[it.bytes()])).collect();
    /// assert_eq!(calls, [(Stages::VERTEX, &data[..64]), (Stages::FRAGMENT, &data[64..])]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn push_segments(&self) -> Vec<PushRange> {
        push::segments(&self.push_ranges)
    }

    /// What a pool needs to hold `copies` of each of the sets, by descriptor type. A set of push
    /// descriptors needs nothing.
    ///
    /// ```
    /// # use spirv_lens::DescriptorType;
    #[doc = given!(layout)]
    /// // Two uniform buffers and 1 + 16 textures, for each of three frames.
    /// let sizes: Vec<_> = layout.pool_sizes(3)?.iter().map(|it| (it.descriptor_type(), it.count())).collect();
    /// assert_eq!(sizes, [(DescriptorType::CombinedImageSampler, 51), (DescriptorType::UniformBuffer, 6)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a total overflows 32 bits.
    pub fn pool_sizes(&self, copies: u32) -> Result<Vec<PoolSize>> {
        set::sizes(self.sets(), copies)
    }

    /// The dynamic descriptors, in the order in which `vkCmdBindDescriptorSets` takes their
    /// offsets: by set, binding and element. Leave out the sets that a call does not bind.
    #[doc(alias = "pDynamicOffsets")]
    pub fn dynamic_offsets(&self) -> impl Iterator<Item = DynamicOffset> + Clone {
        (0..).zip(&self.sets).flat_map(|(set, layout)| {
            let dynamic = layout.bindings().iter().filter(|slot| slot.descriptor_type.is_dynamic());
            dynamic.flat_map(move |&Slot { binding, count, .. }| {
                (0..count).map(move |element| DynamicOffset { set, binding, element })
            })
        })
    }

    /// The number of leading sets that stay bound when a pipeline with one layout follows a
    /// pipeline with the other. It is 0 if their push ranges differ.
    ///
    /// A set above that number must be bound again, and allocated again only if its [`SetLayout`]
    /// differs. This compares layouts alone: in a set that stays bound, a shader may still expect
    /// another kind of image view, or other contents in a buffer.
    /// [`Program::changes`](crate::Program::changes) sees those.
    pub fn compatible_sets(&self, other: &Self) -> usize {
        if self.push_ranges != other.push_ranges {
            return 0;
        }
        self.sets.iter().zip(&other.sets).take_while(|(own, other)| own == other).count()
    }

    /// The bytes of a buffer for all push constants, from offset 0.
    pub fn push_size(&self) -> usize {
        self.push_ranges.iter().map(|range| range.bytes().end).max().unwrap_or(0)
    }
}

fn check_set_count(count: u64) -> Result<()> {
    if count > limits::DESCRIPTOR_SETS.into() {
        let limit = format!("{} sets", limits::DESCRIPTOR_SETS);
        return Err(limits::exceeded(&format!("set {}", count - 1), limit));
    }
    Ok(())
}

/// The descriptor that one of the dynamic offsets of `vkCmdBindDescriptorSets` moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DynamicOffset {
    set: u32,
    binding: u32,
    element: u32,
}

impl DynamicOffset {
    /// The descriptor's set.
    pub const fn set(self) -> u32 {
        self.set
    }

    /// The descriptor's binding within the set.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The descriptor's place in the binding's array; 0 without an array.
    pub const fn element(self) -> u32 {
        self.element
    }
}
