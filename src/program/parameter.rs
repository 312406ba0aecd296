//! [`Parameter`]: a value in a buffer or in push constants, which is written and read by name.

use std::cell::Cell;
#[cfg(feature = "serde")]
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::blocks::Shapes;
use super::pointers::PointerUse;
use super::{Program, Resource, names, reload};
use crate::error::{Error, Result, bail};
use crate::pipeline::PushRange;
#[cfg(feature = "serde")]
use crate::reflect::block::data;
use crate::reflect::{
    DeclaredField, Field, Lattice, Merged, OwnedValue, Position, Refusal, Site, Value, path,
};

/// The memory that a [`Parameter`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// The buffer behind a descriptor.
    #[non_exhaustive]
    Buffer {
        /// The descriptor's set.
        set: u32,
        /// The descriptor's number within the set.
        binding: u32,
        /// The descriptor's element in an array; 0 outside one.
        element: u32,
    },
    /// The push constants. Offsets count from the start of all of them, whatever the ranges are.
    PushConstants,
    /// A record in the shader binding table. Offsets count from the end of the group's handle.
    ShaderRecord,
    /// Memory behind a device address. Offsets count from that address.
    Pointee,
}

/// A value in a [`Program`]'s buffers or push constants, with its place. It borrows nothing, so
/// look it up once and keep it. Writing through it allocates nothing.
///
/// ```
#[doc = given!(program of "particles.comp")]
/// let seconds = program.parameter("tick.seconds")?; // once, at load time
/// assert_eq!(seconds.as_field().offset(), Some(12));
///
/// let mut push = [0; 16];
/// seconds.write(&mut push, 0.5_f32)?; // in each frame
/// assert_eq!(push[12..], 0.5_f32.to_le_bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("uniform", "ShaderCursor"))]
pub struct Parameter {
    pub(super) program: Program,
    /// For people. It decides nothing.
    path: Box<str>,
    /// In the binding's array of descriptors.
    element: u32,
    declared: Declarations,
    /// The addresses that it lies behind, from the one in a block.
    way: Option<Arc<[Declarations]>>,
    /// Made on the first write or read, since most listed parameters never get one.
    lattice: OnceLock<Result<Lattice, Refusal>>,
}

/// A [`Merged`] value without its borrows. Its owners are a program's declarations.
#[derive(Clone)]
pub(super) struct Declarations {
    largest: (usize, Position),
    /// The same struct or pointer as other stages declare it. They may have members that it lacks.
    others: Option<Arc<Others>>,
}

struct Others {
    all: Vec<(usize, Position)>,
    /// For each key of a struct, one declaration for each way in which they have that member.
    #[cfg(feature = "serde")]
    by_key: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Declarations {
    #[inline]
    pub(super) fn of(value: &Merged<'_>) -> Self {
        let owned = |it: &DeclaredField<'_>| (it.owner, it.field.at);
        let others = (!value.others.is_empty()).then(|| {
            Arc::new(Others {
                all: value.others.iter().map(owned).collect(),
                #[cfg(feature = "serde")]
                by_key: OnceLock::new(),
            })
        });
        Self { largest: owned(&value.largest), others }
    }

    /// From the largest.
    fn all(&self) -> impl Iterator<Item = (usize, Position)> {
        std::iter::once(self.largest)
            .chain(self.others.iter().flat_map(|it| it.all.iter().copied()))
    }
}

impl Parameter {
    #[inline]
    pub(super) fn new(
        program: &Program,
        path: Box<str>,
        element: u32,
        declared: Declarations,
    ) -> Self {
        let program = program.clone();
        Self { program, path, element, declared, way: None, lattice: OnceLock::new() }
    }

    /// The path that leads to it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Which memory it is in.
    ///
    /// ```
    #[doc = given!(program of "particles.comp")]
    /// use spirv_lens::program::Place;
    ///
    /// assert_eq!(program.parameter("tick.force")?.place(), Place::PushConstants);
    /// let place = program.parameter("swarm.count")?.place();
    /// assert!(matches!(place, Place::Buffer { set: 0, binding: 0, .. }));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn place(&self) -> Place {
        match self.site() {
            _ if self.as_field().at.is_behind_pointer => Place::Pointee,
            Site::Binding(set, binding) => Place::Buffer { set, binding, element: self.element },
            Site::Push => Place::PushConstants,
            Site::Record => Place::ShaderRecord,
        }
    }

    /// The buffer that it is in, if that is bound through a descriptor.
    pub fn resource(&self) -> Option<Resource> {
        if self.as_field().at.is_behind_pointer {
            return None;
        }
        names::descriptor(&self.program, self.declared.largest.0, self.element)
    }

    /// The [segments](crate::PipelineLayout::push_segments) that must be pushed for a new value to
    /// reach the stages: one, unless it lies across the edge of a range. None outside push constants.
    pub fn push_segments(&self) -> impl Iterator<Item = PushRange> + Clone + use<> {
        let is_pushed = self.place() == Place::PushConstants;
        let own = if is_pushed { self.as_field().extent().unwrap_or_default() } else { 0..0 };
        let overlaps = move |segment: &PushRange| {
            own.start < segment.bytes().end as u64 && u64::from(segment.offset()) < own.end
        };
        self.program.layout().push_segments().into_iter().filter(overlaps)
    }

    /// The [kind](Field::kind), [offset](Field::offset), [bytes](Field::bytes) and strides.
    pub fn as_field(&self) -> Field<'_> {
        self.borrowed(self.declared.largest).field
    }

    /// The parameter at a path that starts here, such as `rough` or `[2].color`. It goes on behind device
    /// addresses. Where stages declare different parts of a struct, it finds the members of all.
    ///
    /// ```
    #[doc = given!(program of "particles.comp")]
    /// let particles = program.parameter("swarm.particles")?;
    /// let third = particles.parameter("[2]")?;
    /// let mass = third.parameter("mass")?;
    /// assert_eq!(mass.path(), "swarm.particles[2].mass");
    /// assert_eq!(mass.as_field().offset(), Some(16 + 2 * 32 + 12));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Field::field`].
    pub fn parameter(&self, path: &str) -> Result<Self> {
        let separator = if path.starts_with('[') { "" } else { "." };
        let found = self.follow(&path::parse(path)?).map_err(|error| path::within(path, error))?;
        Ok(found.with_path(&format!("{}{separator}{path}", self.path)))
    }

    /// Takes a path from one address to the next. The result has this parameter's own path.
    pub(super) fn follow(&self, mut segments: &[path::Segment<'_>]) -> Result<Self> {
        let mut way = self.way().to_vec();
        let mut value = self.value();
        while !segments.is_empty() {
            if value.field().pointee().is_some() {
                value = self.followed(&way, value);
                way.push(Declarations::of(&value));
            }
            let left = Cell::new(0);
            let step = |DeclaredField { owner, field }| {
                let is_whole_block =
                    self.program.variable(owner).block().is_some_and(|it| it.contents() == field);
                let followed = match field.pointee() {
                    Some(_) => path::behind(field, segments),
                    None if is_whole_block => path::in_contents(field, segments),
                    None => path::follow(field, segments),
                };
                match followed {
                    Err(miss) if miss.is_at_address() && miss.left < segments.len() => {
                        left.set(miss.left);
                        Ok(miss.field)
                    }
                    other => other,
                }
            };
            value = value.map(step).map_err(|unresolved| unresolved.explain())?;
            segments = &segments[segments.len() - left.get()..];
        }
        Ok(self.with_value(&value, way))
    }

    /// For a device address, what the source reads as `pointer[index]`. Its offsets count from the
    /// address, so write it into the bytes of the buffer that the address leads to.
    ///
    /// # Errors
    ///
    /// If it is not a typed device address, or the index is above 0 and the shader has no stride for it.
    pub fn pointee(&self, index: u64) -> Result<Self> {
        let address = self.followed(self.way(), self.value());
        match address.map(|address| path::row(address.field, index)) {
            Ok(found) => {
                let way = [self.way(), &[Declarations::of(&address)]].concat();
                Ok(self.with_value(&found, way).with_path(&format!("{}[{index}]", self.path)))
            }
            Err(unresolved) if unresolved.is_absent() => {
                let field = self.as_field();
                let cause = match field.pointee() {
                    Some(_) => "has no such element: the shader does not index it",
                    None => "is not a device address with a known type",
                };
                bail!(InvalidArgument, "{} {cause}", field.describe())
            }
            Err(unresolved) => Err(unresolved.explain()),
        }
    }

    /// Writes a [`Value`] into the bytes of the whole [place](Self::place), and leaves all padding as it is.
    ///
    /// ```
    #[doc = given!(program of "particles.comp")]
    /// let force = program.parameter("tick.force")?; // a `vec3`
    /// let mut push = [0; 16];
    /// force.write(&mut push, [0.0_f32, -9.8, 0.0])?;
    /// assert_eq!(push[4..8], (-9.8_f32).to_le_bytes());
    /// assert!(force.write(&mut push, [0_u32; 3]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Field::write`], and for a device address that breaks the [alignment](super::Pointer::alignment)
    /// which the code assumes. Nothing is written then.
    #[inline]
    pub fn write(&self, buffer: &mut [u8], value: impl Value) -> Result<()> {
        let lattice = self.lattice().as_ref().map_err(|&refusal| self.explain(refusal))?;
        lattice.write(buffer, &value).map_err(|refusal| self.explain(refusal))
    }

    /// Reads an [`OwnedValue`] from the bytes of the whole [place](Self::place).
    ///
    /// ```
    #[doc = given!(program of "particles.comp")]
    /// let mapped = [7, 0, 0, 0];
    /// let count: u32 = program.parameter("swarm.count")?.read(&mapped)?;
    /// assert_eq!(count, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Field::read`].
    pub fn read<T: OwnedValue>(&self, buffer: &[u8]) -> Result<T> {
        self.lattice().and_then(|it| it.read(buffer)).map_err(|refusal| self.explain(refusal))
    }

    /// Writes a whole struct, array or value from any data that serde knows: a material file, an
    /// editor's state, or a struct of your own. `buffer` has the bytes of the whole [place](Self::place).
    ///
    /// Members and elements that are absent or `None` keep their bytes. A number converts if it fits.
    /// A vector or a matrix takes its exact length. A file name or an object under a texture's name is
    /// skipped, so that a material can have its textures beside its values.
    ///
    /// ```
    /// # use spirv_lens::{Module, Program};
    #[doc = given!(module = "forward.frag")]
    /// # let program = Program::builder(module.entry_points()).runtime_array_count(8).link()?;
    /// use serde_json::{Value, json};
    ///
    /// let lighting = program.parameter("lighting")?;
    /// let mut buffer = [0; 144];
    /// lighting.write_serde(&mut buffer, &json!({"lights": [{}, {"color": [1, 0.5, 0]}]}))?;
    /// assert_eq!(lighting.read_serde::<Value>(&buffer)?["lights"][1]["color"][1], 0.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For an unknown key or a buffer's, numbers under a texture's, a value that does not fit, a short
    /// buffer, and data that is nested more than 64 deep. The error has the path, and nothing is written.
    #[cfg(feature = "serde")]
    pub fn write_serde(
        &self,
        buffer: &mut [u8],
        value: &(impl serde::Serialize + ?Sized),
    ) -> Result<()> {
        let surroundings = data::Surroundings {
            declarations: &|key| key.map_or_else(|| self.value(), |key| self.value_with(key)),
            alignment_of: &|address| self.reach_of(address).alignment,
            names: &self.program.name_index().variables,
            block_of: &|declared| Some(self.program.variable(declared.owner)),
        };
        data::write(self.borrowed(self.declared.largest), &self.path, surroundings, buffer, value)
    }

    /// Reads a whole struct, array or value as any data that serde knows. A struct is a map with its
    /// members in the source's order, and a device address is its number. A runtime array has the
    /// elements that the buffer holds. [Writing](Self::write_serde) what was read changes nothing.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, `T` does not take what is there, or that is nested more than 64 deep.
    #[cfg(feature = "serde")]
    pub fn read_serde<T: serde::de::DeserializeOwned>(&self, buffer: &[u8]) -> Result<T> {
        data::read(self.value(), &self.path, buffer)
    }

    /// After a reload, copies the values of the `old` parameter to this one by name, at every depth.
    /// Both are usually a whole block. Arrays and vectors keep the elements that both have.
    ///
    /// Returns the paths that got no value, because they are new or have another type: a member, or
    /// an element such as `layers[3]`. Their bytes stay as they are. So do the elements of a runtime
    /// array beyond the old buffer, which are not listed. Past 65,536 paths, `[]` stands for every
    /// element, and `[8..]` for all from that one.
    ///
    /// A device address gets no value if what it points to has changed. Move that with
    /// [`Pointer::carry_over`](super::Pointer::carry_over), and write the new address.
    ///
    /// Members without names, as in a stripped module, get values only if their struct is laid out
    /// as before. Otherwise nothing says which is which, and all of them are returned.
    ///
    /// # Errors
    ///
    /// If a buffer is too short, also for the old elements of a runtime array, or a field has no safe
    /// place. Nothing is written then.
    pub fn carry_over(
        &self,
        buffer: &mut [u8],
        old: &Self,
        old_buffer: &[u8],
    ) -> Result<Vec<String>> {
        reload::carry_over(&self.path, [&old.value(), &self.value()], None, buffer, old_buffer)
    }

    fn borrowed(&self, (owner, at): (usize, Position)) -> DeclaredField<'_> {
        DeclaredField { owner, field: Field { module: self.program.variable(owner).module, at } }
    }

    /// As all stages declare it.
    pub(super) fn value(&self) -> Merged<'_> {
        let others = self.declared.all().skip(1).map(|it| self.borrowed(it)).collect();
        Merged { largest: self.borrowed(self.declared.largest), others }
    }

    pub(super) fn site(&self) -> Site {
        self.program.declaration(self.declared.largest.0).site
    }

    fn way(&self) -> &[Declarations] {
        self.way.as_deref().unwrap_or_default()
    }

    /// The addresses on a way and one more, as the declaration of that last one has them.
    fn addresses<'s>(&'s self, way: &[Declarations], last: DeclaredField<'s>) -> Vec<Field<'s>> {
        let own = way.iter().filter_map(|it| it.all().find(|&(owner, _)| owner == last.owner));
        own.map(|it| self.borrowed(it).field).chain([last.field]).collect()
    }

    /// An address without the declarations whose stages never follow it, as they may give it any type.
    fn followed<'s>(&'s self, way: &[Declarations], address: Merged<'s>) -> Merged<'s> {
        let mut shapes = Shapes::default();
        if address.others.iter().all(|it| shapes.are_alike(address.field(), it.field)) {
            return address;
        }
        let mut followed = Vec::from_iter(address.declared());
        followed.retain(|&it| self.program.follows(it.owner, &self.addresses(way, it)));
        if followed.is_empty() {
            return Merged { others: Vec::new(), ..address };
        }
        Merged { largest: followed.remove(0), others: followed }
    }

    pub(super) fn as_followed(&self) -> Self {
        self.with_value(&self.followed(self.way(), self.value()), self.way().to_vec())
    }

    /// For an address, what the stages do through it.
    pub(super) fn reach(&self) -> PointerUse {
        self.reach_of(self.borrowed(self.declared.largest))
    }

    /// For an address that is this parameter, or lies within it.
    fn reach_of<'s>(&'s self, address: DeclaredField<'s>) -> PointerUse {
        let program = &self.program;
        // Each group has a shader record of its own, so there only the declarations of this path count.
        let is_record = program.declaration(address.owner).site == Site::Record;
        let first = self.way().first().unwrap_or(&self.declared);
        let counts = |it| {
            !is_record
                || first.all().any(|(owner, _)| program.root_of(owner) == program.root_of(it))
        };
        let addresses = self.addresses(self.way(), address);
        program.reach(address.owner, &addresses, &counts)
    }

    pub(super) fn with_path(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    /// The same, with only the declarations that matter for one key. So writing a material takes no
    /// longer in a set of a thousand variants than in a set of ten.
    #[cfg(feature = "serde")]
    fn value_with(&self, key: &str) -> Merged<'_> {
        let is_name = matches!(path::Segment::of_word(key), path::Segment::Name(_));
        let others = self.declared.others.as_ref();
        let Some(others) = others.filter(|it| is_name && it.all.len() >= names::MANY_DECLARATIONS)
        else {
            return self.value();
        };
        let by_key = others.by_key.get_or_init(|| {
            let mut shapes = Shapes::default();
            let mut seen = HashSet::new();
            let mut by_key = HashMap::<String, Vec<usize>>::new();
            for (at, &declared) in others.all.iter().enumerate() {
                for member in path::members_by_name(self.borrowed(declared).field) {
                    let name = member.name().unwrap_or_default();
                    if seen.insert((name, shapes.by_value(member))) {
                        by_key.entry(name.to_owned()).or_default().push(at);
                    }
                }
            }
            by_key
        });
        let others = by_key.get(key).into_iter().flatten().map(|&at| self.borrowed(others.all[at]));
        Merged { largest: self.borrowed(self.declared.largest), others: others.collect() }
    }

    /// Another value in the same buffer, or behind one of its addresses.
    fn with_value(&self, value: &Merged<'_>, way: Vec<Declarations>) -> Self {
        let found =
            Self::new(&self.program, self.path.clone(), self.element, Declarations::of(value));
        Self { way: (!way.is_empty()).then(|| way.into()), ..found }
    }

    #[inline]
    fn lattice(&self) -> &Result<Lattice, Refusal> {
        self.lattice.get_or_init(|| {
            let mut lattice = Lattice::of(self.as_field())?;
            let field = self.as_field().without_arrays();
            if field.pointee().is_some() {
                let owner = self.declared.largest.0;
                lattice.alignment = self.reach_of(DeclaredField { owner, field }).alignment;
            }
            Ok(lattice)
        })
    }

    #[cold]
    fn explain(&self, refusal: Refusal) -> Error {
        refusal.explain(self.as_field(), Some(&self.path))
    }
}

debug_by_accessors!(Parameter: path place as_field);
