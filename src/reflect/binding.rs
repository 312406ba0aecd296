//! Descriptor bindings and sets, and push-constant blocks.

use std::fmt;
use std::ops::Range;

use spirv::Decoration;

use super::compilers::{counters_by_name, glslang};
use super::variable::variable_view;
use super::{Block, Image, Qualifiers, TypeKind, Variable, view_traits};
use crate::binary::Id;
use crate::error::{Result, error_of};
use crate::index::Key;
use crate::module::Module;
use crate::resource::{DescriptorCount, Role};
use crate::vulkan::DescriptorType;

/// A variable that is bound through a descriptor set. Several may share one set and number.
///
/// See [the descriptor set interface](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-resources-descset).
///
/// ```
/// use spirv_lens::{DescriptorType, Module};
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let lighting = module.binding("lighting")?;
/// assert_eq!((lighting.set(), lighting.binding()), (0, 1));
/// assert_eq!(lighting.descriptor_type(), Some(DescriptorType::UniformBuffer));
/// assert_eq!(lighting.block()?.field("lights[2].color")?.offset(), Some(96));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("SpvReflectDescriptorBinding", "ReflectDescriptorBinding", "DescriptorInfo"))]
pub struct Binding<'m> {
    pub(crate) variable: Variable<'m>,
}

variable_view!(Binding, debug: set binding descriptor_type count);

impl<'m> Binding<'m> {
    pub(crate) fn of(variable: Variable<'m>) -> Option<Self> {
        (variable.row().role == Role::Binding).then_some(Self { variable })
    }

    /// The binding's descriptor set; 0 if the shader gives none.
    pub fn set(self) -> u32 {
        self.variable.row().set
    }

    /// The binding's number within the set.
    pub fn binding(self) -> u32 {
        self.variable.row().binding
    }

    /// The binding's descriptor type; `None` if Vulkan has none for it that this crate knows.
    pub fn descriptor_type(self) -> Option<DescriptorType> {
        self.variable.row().descriptor_type
    }

    /// How many descriptors it declares.
    pub fn count(self) -> DescriptorCount {
        // A count that overflows was refused when the module was read or specialized.
        DescriptorCount::of(self.variable.module.type_table(), self.variable.row().ty)
            .unwrap_or(DescriptorCount::Unknown)
    }

    /// For an input attachment, its index in the subpass.
    pub fn input_attachment_index(self) -> Option<u32> {
        self.variable.decorated().value(Decoration::InputAttachmentIndex)
    }

    /// The qualifiers of the variable, and those that all members of its block share.
    pub fn qualifiers(self) -> Qualifiers {
        self.variable.qualifiers()
    }

    /// The layout of a uniform or storage buffer.
    ///
    /// # Errors
    ///
    /// If the binding is not a buffer.
    pub fn block(self) -> Result<Block<'m>> {
        self.variable.block().ok_or_else(|| {
            let name = self.variable.describe();
            error_of!(InvalidArgument, "{name} is a {}, not a block", self.ty())
        })
    }

    /// The image's type, for any kind of image or texel buffer.
    pub fn image(self) -> Option<Image<'m>> {
        match self.ty().without_arrays().kind() {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// The counter of an append, consume or read-write structured buffer: linked by the
    /// `CounterBuffer` decoration, or by the name that glslang, DXC or Slang gives it.
    #[doc(alias = "uav_counter_binding")]
    pub fn counter(self) -> Option<Self> {
        let module = self.variable.module;
        let row = match self.variable.decorated().value(Decoration::CounterBuffer) {
            Some(id) => module.declarations().index.variable_row(Id(id))?,
            None => {
                let by_name = &module.parsed.on_request().counters_by_name;
                *by_name.get_or_init(|| counters_by_name(module)).get(&self.variable.index)?
            }
        };
        Self::of(module.variable_at(row))
    }

    /// The binding's HLSL type as DXC records it with `-fspv-reflect`, such as `rwstructuredbuffer:<float>`.
    pub fn user_type(self) -> Option<&'m str> {
        self.variable.decorated().text(Key::of(Decoration::UserTypeGOOGLE))
    }

    /// The binding's register class. A storage buffer that is declared read-only is a shader resource view.
    pub fn register_class(self) -> Option<RegisterClass> {
        use DescriptorType as Type;
        Some(match self.descriptor_type()? {
            Type::Sampler => RegisterClass::Sampler,
            Type::UniformBuffer => RegisterClass::Cbv,
            Type::StorageBuffer | Type::Tensor
                if self.qualifiers().contains(Qualifiers::READ_ONLY) =>
            {
                RegisterClass::Srv
            }
            Type::StorageBuffer | Type::Tensor | Type::StorageImage | Type::StorageTexelBuffer => {
                RegisterClass::Uav
            }
            _ => RegisterClass::Srv,
        })
    }

    /// A name that look-ups know the binding by: the variable's, or for an anonymous block its
    /// type's. A stripped module has neither.
    pub fn lookup_name(self) -> Option<&'m str> {
        self.name().or_else(|| glslang::block_name(self.variable))
    }
}

/// The bindings that a module declares in one set.
#[derive(Clone, Copy)]
#[doc(alias("SpvReflectDescriptorSet", "ReflectDescriptorSet"))]
pub struct DescriptorSet<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) set: u32,
    pub(crate) rows: &'m [u32],
}

view_traits!(DescriptorSet, identity: |this| (this.module.address(), this.set), debug: set);

impl<'m> DescriptorSet<'m> {
    /// The set's number.
    pub fn set(self) -> u32 {
        self.set
    }

    /// The set's bindings by number, aliases included.
    pub fn bindings(self) -> impl ExactSizeIterator<Item = Binding<'m>> + Clone + use<'m> {
        self.rows.iter().map(move |&row| self.module.binding_at(row))
    }
}

/// The kind of register that Direct3D binds a resource to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterClass {
    /// A sampler: `s`.
    Sampler,
    /// A constant buffer view: `b`.
    Cbv,
    /// A shader resource view: `t`.
    Srv,
    /// An unordered access view: `u`.
    Uav,
}

/// In capitals: `SAMPLER`, `CBV`, `SRV`, `UAV`.
impl fmt::Display for RegisterClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

/// A block of push constants.
///
/// See [the push constant interface](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-resources-pushconst).
#[derive(Clone, Copy)]
#[doc(alias("push_constant", "PushConstantInfo"))]
pub struct PushConstants<'m> {
    pub(crate) variable: Variable<'m>,
}

variable_view!(PushConstants, debug: offset size);

impl<'m> PushConstants<'m> {
    pub(crate) fn of(variable: Variable<'m>) -> Option<Self> {
        (variable.row().role == Role::PushConstants).then_some(Self { variable })
    }

    /// The block's layout. Its offsets count from the start of all push constants.
    pub fn block(self) -> Block<'m> {
        self.variable.block_of(self.ty())
    }

    /// The lowest offset of a member, with any `MemberOffsetNV`; `None` if the device decides.
    pub fn offset(self) -> Option<u64> {
        Some(u64::from(self.variable.base_offset()) + self.lowest_member_offset()?)
    }

    /// The bytes from [`offset`](Self::offset) to the block's end, not rounded.
    pub fn size(self) -> Option<u64> {
        self.ty().size()?.checked_sub(self.lowest_member_offset()?)
    }

    /// From [`Self::offset`] to the block's end.
    pub(crate) fn bytes(self) -> Option<Range<u64>> {
        let offset = self.offset()?;
        Some(offset..offset.checked_add(self.size()?)?)
    }

    fn lowest_member_offset(self) -> Option<u64> {
        // `None` is less than any offset, so one unknown offset makes the result unknown.
        self.ty().members().map(|member| member.offset()).min().unwrap_or(Some(0))
    }
}
