//! What HLSL adds: counters, semantics, user types, register classes, byte addresses.

use std::collections::HashMap;
use std::fmt;

use spirv::Decoration;

use super::binding::Binding;
use super::decoration::Qualifiers;
use super::entry_point::EntryPoint;
use super::interface::InterfaceVariable;
use crate::binary::Id;
use crate::hash::FastMap;
use crate::index::Key;
use crate::module::Module;
use crate::resource::Role;
use crate::usage::Flags;
use crate::vulkan::DescriptorType;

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

impl<'m> Binding<'m> {
    /// The counter of an append, consume or read-write structured buffer: linked by the
    /// `CounterBuffer` decoration, or by the name `NAME@count`.
    pub fn counter(self) -> Option<Self> {
        let module = self.variable.module;
        let row = match self.variable.decorated().value(Decoration::CounterBuffer) {
            Some(id) => module.declarations().index.variable_row(Id(id))?,
            None => *module
                .tables
                .counters_by_name
                .get_or_init(|| counters_by_name(module))
                .get(&self.variable.index)?,
        };
        Some(module.binding_at(row)).filter(|counter| counter.variable.row().role == Role::Binding)
    }

    /// Its HLSL type as DXC records it with `-fspv-reflect`, such as `rwstructuredbuffer:<float>`.
    pub fn user_type(self) -> Option<&'m str> {
        self.variable.decorated().text(Key::of(Decoration::UserTypeGOOGLE))
    }

    /// Its register class. A storage buffer that is declared read-only is a shader resource view.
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
}

/// From the row of each buffer to the row of the one that is named as its counter.
fn counters_by_name(module: &Module<'_>) -> FastMap<u32, u32> {
    let named =
        || module.bindings().filter_map(|binding| Some((binding.name()?, binding.variable.index)));
    let counters: HashMap<&str, u32> =
        named().filter_map(|(name, row)| Some((name.strip_suffix("@count")?, row))).collect();
    named().filter_map(|(name, row)| Some((row, *counters.get(name)?))).collect()
}

impl<'m> EntryPoint<'m> {
    /// The input with an HLSL semantic. Case does not matter, and `TEXCOORD` is `TEXCOORD0`.
    pub fn input_by_semantic(self, semantic: &str) -> Option<InterfaceVariable<'m>> {
        self.inputs().find(|input| has_semantic(*input, semantic))
    }

    /// The output with an HLSL semantic, matched as in [`input_by_semantic`](Self::input_by_semantic).
    pub fn output_by_semantic(self, semantic: &str) -> Option<InterfaceVariable<'m>> {
        self.outputs().find(|output| has_semantic(*output, semantic))
    }
}

fn has_semantic(variable: InterfaceVariable<'_>, wanted: &str) -> bool {
    fn split(semantic: &str) -> (String, &str) {
        let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
        (name.to_ascii_uppercase(), semantic[name.len()..].trim_start_matches('0'))
    }
    // Without `-fspv-reflect`, DXC leaves the semantic only in the name.
    let in_name = || {
        variable
            .name()
            .and_then(|name| name.strip_prefix("in.var.").or(name.strip_prefix("out.var.")))
    };
    variable.semantic().or_else(in_name).is_some_and(|own| split(own) == split(wanted))
}

impl super::usage::Usage<'_> {
    /// The sorted byte offsets of the words that are read at constant addresses from a
    /// byte-address buffer, which is a block of nothing but a runtime array of 32-bit words.
    pub fn byte_address_offsets(self) -> Vec<u64> {
        let words = self.variable.and_then(|variable| variable.block()?.root.only_field());
        if words.is_none_or(|words| words.array_stride() != Some(4)) {
            return Vec::new();
        }
        let reads = self.coverage().filter(|part| part.flags.contains(Flags::READ));
        let mut offsets: Vec<u64> = reads
            .filter(|part| matches!(part.path[..], [_, Some(_), ..]))
            .map(|part| part.bytes().start)
            .collect();
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }
}
