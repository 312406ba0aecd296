//! Which bindings count for an entry point, the kind of each, and the rules that it can break by itself.
//!
//! An unused binding keeps its slot if it lies in one of the stage's sets. But where another entry
//! point of the module has that set too, the binding may be that one's alone.

use std::collections::BTreeSet;
use std::fmt;

use spirv::Dim;

use super::Breaches;
use crate::error::SdlFault;
use crate::hash::FastSet;
use crate::reflect::{Access, Binding, EntryPoint, Image, Qualifiers};
use crate::usage::Flags;
use crate::vulkan::{DescriptorType, Stage};

/// The range with which SDL binds every uniform buffer.
const UNIFORM_BYTES: u64 = 4096;

/// A variable that takes a binding in one of the stage's sets, or that should.
#[derive(Clone, Copy)]
pub(super) struct Classified<'m> {
    pub(super) binding: Binding<'m>,
    /// `None` if SDL has no slot for it where it is. That breach is reported already.
    pub(super) kind: Option<SdlKind>,
}

/// The bindings that count for an entry point, by set and number.
pub(super) fn bindings<'m>(
    entry: EntryPoint<'m>,
    sets: Sets,
    neighbours: Siblings,
    breaches: &mut Breaches,
) -> Vec<Classified<'m>> {
    let counted = counted_bindings(entry, sets, neighbours);
    let last_sampler = counted
        .iter()
        .map(|&(binding, _)| binding)
        .filter(|&binding| binding.set() == sets.read_only && needs_sampler_slot(entry, binding))
        .map(|binding| binding.binding())
        .max();
    let classifier = Classifier { entry, sets, last_sampler };

    let mut classified = Vec::new();
    for (binding, claim) in counted {
        let kind = match classifier.kind_of(binding) {
            Ok(kind) => Some(kind),
            // It belongs to a stage that uses this set for something else.
            Err(_) if claim == Reason::FillsGap => continue,
            Err(Misfit { fault, predicate }) => {
                breaches.add_binding(fault, binding, &predicate);
                None
            }
        };
        // SDL makes each binding with one descriptor (07991).
        if binding.count().fixed() != Some(1) {
            let predicate = "is an array of descriptors, which SDL does not have: give each element a binding of its own, or use an array texture";
            breaches.add_binding(SdlFault::Unsupported, binding, predicate);
        }
        if claim == Reason::Used {
            classifier.check_use(binding, kind, breaches);
        }
        classified.push(Classified { binding, kind });
    }
    classified
}

/// A sampled texture needs one even without a sampler of its own, because SDL creates no sRGB,
/// compressed or depth texture for a storage slot.
fn needs_sampler_slot(entry: EntryPoint<'_>, binding: Binding<'_>) -> bool {
    match binding.descriptor_type() {
        Some(DescriptorType::Sampler | DescriptorType::CombinedImageSampler) => true,
        Some(DescriptorType::SampledImage) => entry.usage(binding).flags().contains(Flags::SAMPLED),
        _ => false,
    }
}

/// Why SDL has no texture that fits an image in a slot of this kind (07752).
fn image_fault(image: Image<'_>, kind: SdlKind) -> Option<&'static str> {
    let is_integer = image.sampled_type().is_some_and(|scalar| scalar.is_integer());
    let has_layers = image.is_arrayed() || image.dim() == Dim::DimCube;
    Some(match kind {
        _ if image.dim() == Dim::Dim1D => {
            "is 1D, which no texture of SDL is: use a 2D texture of height 1"
        }
        _ if image.is_multisampled() && image.is_arrayed() => {
            "is a multisampled array, which SDL does not have: use a texture for each layer"
        }
        SdlKind::Sampler if is_integer => {
            "holds integers, which SDL does not bind to a sampler slot: make it a storage texture after those slots, and fetch from it"
        }
        SdlKind::Sampler if image.is_multisampled() => {
            "is multisampled, which SDL does not bind to a sampler slot: make it a storage texture after those slots"
        }
        SdlKind::ReadWriteTexture if has_layers => {
            "has layers, but SDL binds a read-write texture as one layer: declare it as 2D"
        }
        SdlKind::ReadWriteTexture if image.is_multisampled() => {
            "is multisampled, which SDL does not let a shader write: draw to it"
        }
        _ => return None,
    })
}

/// Why a variable has no kind.
struct Misfit {
    fault: SdlFault,
    /// What is wrong and how to mend it, to follow the variable's name.
    predicate: String,
}

impl Misfit {
    fn wrong_set(what: &str, sets: &str) -> Self {
        let predicate =
            format!("is {what}, which SDL binds in {sets} of this stage: move it there");
        Self { fault: SdlFault::WrongSet, predicate }
    }

    fn unsupported(predicate: String) -> Self {
        Self { fault: SdlFault::Unsupported, predicate }
    }
}

struct Classifier<'m> {
    entry: EntryPoint<'m>,
    sets: Sets,
    /// The highest binding that needs a sampler slot. The sampler slots run up to there.
    last_sampler: Option<u32>,
}

impl<'m> Classifier<'m> {
    /// The set decides whether a resource is read-write, and not its qualifier.
    fn kind_of(&self, binding: Binding<'m>) -> Result<SdlKind, Misfit> {
        use DescriptorType as Type;
        let Sets { read_only, read_write, uniforms } = self.sets;
        let set = binding.set();
        match binding.descriptor_type() {
            Some(Type::Sampler | Type::CombinedImageSampler | Type::SampledImage) => {
                if set != read_only {
                    let own_set = format!("set {read_only}");
                    return Err(Misfit::wrong_set("a texture or a sampler", &own_set));
                }
                // A texture that is alone among the sampler slots takes a whole one.
                let is_among_samplers =
                    self.last_sampler.is_some_and(|last| binding.binding() <= last);
                Ok(if is_among_samplers { SdlKind::Sampler } else { SdlKind::StorageTexture })
            }
            Some(Type::StorageImage) if Some(set) == read_write => Ok(SdlKind::ReadWriteTexture),
            Some(Type::StorageImage) => Err(self.misplaced_storage_image()),
            Some(Type::StorageBuffer) if set == read_only => Ok(SdlKind::StorageBuffer),
            Some(Type::StorageBuffer) if Some(set) == read_write => Ok(SdlKind::ReadWriteBuffer),
            Some(Type::StorageBuffer) => {
                let own_sets = match read_write {
                    Some(read_write) => {
                        format!("set {read_only}, or for writing in set {read_write},")
                    }
                    None => format!("set {read_only}"),
                };
                Err(Misfit::wrong_set("a storage buffer", &own_sets))
            }
            Some(Type::UniformBuffer) if set == uniforms => Ok(SdlKind::UniformBuffer),
            Some(Type::UniformBuffer) => {
                Err(Misfit::wrong_set("a uniform buffer", &format!("set {uniforms}")))
            }
            other => {
                let ty = other.map_or("unknown", Type::name);
                Err(Misfit::unsupported(format!(
                    "has the descriptor type {ty}, which SDL does not have: use a texture or a storage buffer"
                )))
            }
        }
    }

    fn misplaced_storage_image(&self) -> Misfit {
        let mut predicate = format!(
            "is a storage image, but SDL binds a read-only storage texture as a sampled image (07990): declare it as a `texture2D` or `Texture2D` in set {}",
            self.sets.read_only
        );
        if let Some(read_write) = self.sets.read_write {
            predicate += &format!(", or move it to set {read_write}");
        }
        Misfit::unsupported(predicate)
    }

    /// The rules that hold only for what the entry point uses.
    fn check_use(&self, binding: Binding<'m>, kind: Option<SdlKind>, breaches: &mut Breaches) {
        let fault = binding.image().zip(kind).and_then(|(image, kind)| image_fault(image, kind));
        if let Some(predicate) = fault {
            breaches.add_binding(SdlFault::Unsupported, binding, predicate);
        }
        // A misplaced buffer of a compute shader may yet be moved to the read-write set.
        let is_for_reading = kind == Some(SdlKind::StorageBuffer) || self.sets.read_write.is_none();
        match binding.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => check_uniform_size(binding, breaches),
            Some(DescriptorType::StorageBuffer) if is_for_reading => {
                self.check_only_read(binding, breaches)
            }
            _ => {}
        }
    }

    /// SDL synchronizes the read-only set for reading, and enables no stores in graphics stages.
    fn check_only_read(&self, buffer: Binding<'m>, breaches: &mut Breaches) {
        let is_written = self.entry.access(buffer).contains(Access::WRITE);
        let is_declared_read_only = buffer.qualifiers().contains(Qualifiers::READ_ONLY);
        let predicate = match self.sets.read_write {
            Some(read_write) if is_written => {
                format!("is written, but SDL only lets that set be read: move it to set {read_write}")
            }
            None if is_written => {
                "is written, but SDL lets only compute shaders write: write it in a compute pass".to_owned()
            }
            None if !is_declared_read_only => {
                "could be written, which a graphics stage may not (06340, 06341): declare it `readonly`, or as a `StructuredBuffer`".to_owned()
            }
            _ => return,
        };
        breaches.add_binding(SdlFault::Writable, buffer, &predicate);
    }
}

fn check_uniform_size(buffer: Binding<'_>, breaches: &mut Breaches) {
    let Ok(block) = buffer.block() else { return };
    let amount = match block.size() {
        Some(size) if size > UNIFORM_BYTES => format!("{size} bytes"),
        Some(_) if block.runtime_array().is_none() => return,
        _ => "no fixed size".to_owned(),
    };
    let predicate = format!(
        "has {amount}, but SDL binds {UNIFORM_BYTES} bytes of a uniform buffer: make it a storage buffer"
    );
    breaches.add_binding(SdlFault::TooLarge, buffer, &predicate);
}

/// What becomes of the unused bindings in a set that another entry point has too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Siblings {
    Ignored,
    /// They count where they lie in a gap below a used binding.
    FillGaps,
}

/// Why a binding counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Used,
    /// It is unused, in a set that no other entry point has.
    Declared,
    FillsGap,
}

/// By set and number.
fn counted_bindings(
    entry: EntryPoint<'_>,
    sets: Sets,
    neighbours: Siblings,
) -> Vec<(Binding<'_>, Reason)> {
    let used = FastSet::from_iter(entry.bindings().map(|binding| binding.id()));
    let used_numbers = BTreeSet::from_iter(entry.bindings().map(|it| (it.set(), it.binding())));
    let is_in_gap = |binding: Binding<'_>| {
        let next_used = used_numbers.range((binding.set(), binding.binding())..).next();
        next_used.is_some_and(|&(set, number)| set == binding.set() && number != binding.binding())
    };
    let others = entry.module().entry_points().filter(|&other| other != entry);
    let sets_of_others: FastSet<u32> =
        others.filter_map(|other| Sets::of(other.stage()?)).flat_map(Sets::all).collect();

    let mut counted = Vec::new();
    for binding in entry.module().bindings() {
        let is_in_own_set = sets.all().any(|own| own == binding.set());
        if used.contains(&binding.id()) {
            counted.push((binding, Reason::Used));
        } else if is_in_own_set && !sets_of_others.contains(&binding.set()) {
            counted.push((binding, Reason::Declared));
        } else if is_in_own_set && neighbours == Siblings::FillGaps && is_in_gap(binding) {
            counted.push((binding, Reason::FillsGap));
        }
    }
    counted
}

/// What SDL counts and binds together. Within a set, the kinds follow one another in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SdlKind {
    /// A texture with its sampler: `num_samplers`.
    Sampler,
    /// A texture that is read without a sampler: `num_storage_textures`, or for compute
    /// `num_readonly_storage_textures`.
    StorageTexture,
    /// A storage buffer that is only read: `num_storage_buffers`, or for compute
    /// `num_readonly_storage_buffers`.
    StorageBuffer,
    /// A storage image of a compute shader: `num_readwrite_storage_textures`.
    ReadWriteTexture,
    /// A storage buffer that a compute shader may write: `num_readwrite_storage_buffers`.
    ReadWriteBuffer,
    /// A uniform buffer: `num_uniform_buffers`.
    UniformBuffer,
}

impl SdlKind {
    /// The most slots of this kind that a stage may have.
    pub(super) fn limit(self) -> u32 {
        match self {
            Self::Sampler => 16,
            Self::UniformBuffer => 4,
            _ => 8,
        }
    }

    /// The kind that comes first in the same set.
    pub(super) fn first_of_its_set(self) -> Self {
        match self {
            Self::Sampler | Self::StorageTexture | Self::StorageBuffer => Self::Sampler,
            Self::ReadWriteTexture | Self::ReadWriteBuffer => Self::ReadWriteTexture,
            Self::UniformBuffer => Self::UniformBuffer,
        }
    }
}

/// In words, such as `storage texture`.
impl fmt::Display for SdlKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sampler => "sampler",
            Self::StorageTexture => "storage texture",
            Self::StorageBuffer => "storage buffer",
            Self::ReadWriteTexture => "read-write storage texture",
            Self::ReadWriteBuffer => "read-write storage buffer",
            Self::UniformBuffer => "uniform buffer",
        })
    }
}

/// The numbers of the sets that SDL gives a stage.
#[derive(Clone, Copy)]
pub(super) struct Sets {
    /// Samplers, storage textures and storage buffers.
    read_only: u32,
    /// Read-write textures and buffers, which only compute has.
    read_write: Option<u32>,
    uniforms: u32,
}

impl Sets {
    /// `None` for a stage that SDL does not have.
    pub(super) fn of(stage: Stage) -> Option<Self> {
        match stage {
            Stage::Vertex => Some(Self { read_only: 0, read_write: None, uniforms: 1 }),
            Stage::Fragment => Some(Self { read_only: 2, read_write: None, uniforms: 3 }),
            Stage::Compute => Some(Self { read_only: 0, read_write: Some(1), uniforms: 2 }),
            _ => None,
        }
    }

    /// In order.
    pub(super) fn all(self) -> impl Iterator<Item = u32> {
        [Some(self.read_only), self.read_write, Some(self.uniforms)].into_iter().flatten()
    }
}
