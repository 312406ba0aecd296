//! [`SharedSet`], and all its public methods.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Party, Who, check, unite_slots};
use crate::error::Result;
use crate::hash::FastMap;
use crate::pipeline::{PipelineLayout, SetLayout};
use crate::program::link::{Modules, joined};
use crate::program::linked::Linked;
use crate::program::roots::{Claim, Declaration, Sharing};
use crate::program::{
    Change, DescriptorWrites, LinkedStage, Parameter, Pointer, Program, Resource,
};
use crate::sort::Sort;

/// One descriptor set of several programs, under the names of them all.
///
/// A renderer binds a frame's set once for all its pipelines, and a material's set for all its
/// variants. A [`Bundle`](crate::program::Bundle) makes such sets, and a pipeline that is linked later joins
/// one with [`shared_set`](crate::pipeline::Builder::shared_set). It owns all that it needs, and a clone
/// is cheap.
///
/// ```
/// use spirv_lens::program::SharedSet;
/// use spirv_lens::{Module, Program};
///
/// # let load = |name| -> Result<_, Box<dyn std::error::Error>> {
/// #     Ok(Module::from_bytes(&std::fs::read(format!("fixtures/sets/{name}.spv"))?)?.into_owned())
/// # };
/// let [scene, plain] = [load("scene.vert")?, load("plain.frag")?];
/// let forward = Program::builder([scene.entry_point("main")?, plain.entry_point("main")?]);
/// let shadow = Program::builder([scene.entry_point("main")?]);
///
/// let frame = SharedSet::new(0, [&forward.link()?, &shadow.link()?])?;
/// let shadow = shadow.shared_set(&frame).link()?;
/// assert_eq!(&shadow.layout().sets()[0], frame.layout());
///
/// let mut bytes = [0; 84];
/// frame.parameter("frame.time")?.write(&mut bytes, 1.5_f32)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SharedSet {
    set: u32,
    /// A program without stages, which has this set alone.
    program: Program,
    /// Its roots, as later programs are compared with them.
    claims: Arc<[(usize, Sharing)]>,
}

impl SharedSet {
    /// Unites what the programs have in one set: each slot gets all their stages and the largest
    /// count. A program may have only some of the bindings, or a part of a block, or no such set.
    ///
    /// Programs that were loaded will do. What
    /// [linking](crate::pipeline::Builder::link) allows as deliberate aliasing stays allowed. It does
    /// not mind two names for one binding, since stages often call one buffer differently.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::SharedSet};
    /// # let bytes = std::fs::read("fixtures/sets/plain.frag.spv")?;
    /// # let plain = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/sets/bumpy.frag.spv")?;
    /// # let bumpy = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let plain = Program::builder(plain.entry_points()).link()?;
    /// # let bumpy = Program::builder(bumpy.entry_points()).link()?;
    /// // Only `plain` has `albedo`, and only `bumpy` has `normals`.
    /// let material = SharedSet::new(1, [&plain, &bumpy])?;
    /// let paths: Vec<_> = material.resources().map(|it| it.path().to_owned()).collect();
    /// assert_eq!(paths, ["material", "albedo", "normals"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the programs have different types or flags at a binding, need different views of an image,
    /// or have one name at two bindings. If a member has two offsets, types or strides, also behind
    /// pointers, or two members share a byte. Each [detail](crate::error::Detail::SetMismatch) says
    /// which programs disagree, by their positions.
    pub fn new<'p>(set: u32, programs: impl IntoIterator<Item = &'p Program>) -> Result<Self> {
        let numbered = programs.into_iter().enumerate();
        let parties =
            Vec::from_iter(numbered.map(|(at, it)| Party::new(Who::Program(at), it, set)));
        let layout = unite_slots(
            set,
            &Vec::from_iter(parties.iter().map(|it| (it.who, it.program.layout()))),
        )?;
        check(set, &parties)?;
        Self::of_checked(set, layout, &parties)
    }

    pub(in crate::program) fn of_checked(
        set: u32,
        layout: SetLayout,
        parties: &[Party<'_>],
    ) -> Result<Self> {
        let layout = PipelineLayout::builder([]).fixed_set(set, layout).build()?;
        let mut modules = Modules::default();
        let mut declarations = Vec::new();
        let mut sharing_stages = Vec::new();
        let mut known_stages = HashSet::new();
        let mut sharings = FastMap::<_, Vec<_>>::default();
        for Party { program, claims, .. } in parties {
            // All are kept, since what a resource is called may depend on another stage's module.
            let numbers = Vec::from_iter(program.0.modules.iter().map(|it| modules.index_of(it)));
            for stage in program.users() {
                let module_index = numbers[stage.module_index()];
                if known_stages.insert((module_index, stage.stage, stage.name.clone())) {
                    let module = modules.owned[module_index as usize].clone();
                    sharing_stages.push(LinkedStage { module, module_index, ..stage.clone() });
                }
            }
            for at_site in claims.chunk_by(|a, b| a.site() == b.site()) {
                for index in program.declared_at(at_site[0].site()) {
                    let own = program.declaration(index);
                    let Ok(at) =
                        at_site.binary_search_by_key(&program.root_of(index), |it| it.root)
                    else {
                        continue;
                    };
                    let module = numbers[own.module as usize];
                    declarations.push(Declaration { module, ..*own });
                    sharings.entry((module, own.variable)).or_default().push(at_site[at].sharing);
                }
            }
        }
        let program = Program::new(Linked {
            layout: Arc::new(layout),
            modules: modules.owned,
            declarations: joined(declarations),
            sharing_stages,
            ..Linked::default()
        });

        let mut claims = Vec::new();
        for (index, declaration) in program.0.declarations.iter().enumerate() {
            let own =
                sharings.get(&(declaration.module, declaration.variable)).into_iter().flatten();
            claims.extend(own.map(|&sharing| (program.root_of(index), sharing)));
        }
        claims.order();
        claims.dedup();
        Ok(Self { set, program, claims: claims.into() })
    }

    /// The number of the set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The layout to allocate the set with.
    pub fn layout(&self) -> &SetLayout {
        &self.program.layout().sets()[self.set as usize]
    }

    /// As [`Program::resource`]. Its stages and access are those of all the programs.
    ///
    /// # Errors
    ///
    /// If nothing in this set has that path, or several things do.
    pub fn resource(&self, path: &str) -> Result<Resource> {
        self.program.resource(path)
    }

    /// As [`Program::resources`], for this set.
    pub fn resources(&self) -> impl Iterator<Item = Resource> + Clone {
        self.program.resources()
    }

    /// As [`Program::parameter`]. A struct has the members that any of the programs declares.
    ///
    /// # Errors
    ///
    /// If nothing in this set has that path, or several things do.
    pub fn parameter(&self, path: &str) -> Result<Parameter> {
        self.program.parameter(path)
    }

    /// As [`Program::parameters`], for this set.
    ///
    /// # Errors
    ///
    /// If structs are nested so that the list would exceed its limit.
    pub fn parameters(&self) -> Result<impl Iterator<Item = Parameter> + Clone> {
        self.program.parameters()
    }

    /// As [`Program::pointer`]. Its stages and access are those of all the programs.
    ///
    /// # Errors
    ///
    /// If no one device address in this set has that path.
    pub fn pointer(&self, path: &str) -> Result<Pointer> {
        self.program.pointer(path)
    }

    /// As [`Program::pointers`], for this set.
    pub fn pointers(&self) -> impl Iterator<Item = Pointer> + Clone {
        self.program.pointers()
    }

    /// Starts a list of descriptors for this set. What it calls
    /// [unwritten](DescriptorWrites::unwritten) is of this set alone.
    pub fn descriptor_writes(&self) -> DescriptorWrites {
        self.program.descriptor_writes()
    }

    /// As [`Program::changes`], for the layout, resources and blocks of this set.
    pub fn changes(
        &self,
        reloaded: &Self,
    ) -> impl ExactSizeIterator<Item = Change> + Clone + use<> {
        self.program.changes(&reloaded.program)
    }

    #[cfg(feature = "heaps")]
    pub(crate) fn as_program(&self) -> &Program {
        &self.program
    }

    /// What a program that is linked with it is compared with.
    pub(in crate::program) fn as_party(&self) -> Party<'_> {
        let program = &self.program;
        let claim = |&(root, sharing): &_| Claim { program, root, sharing, owner: 0 };
        Party { who: Who::Set, program, claims: self.claims.iter().map(claim).collect() }
    }
}

impl fmt::Debug for SharedSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedSet")
            .field("set", &self.set)
            .field("layout", self.layout())
            .finish_non_exhaustive()
    }
}
