//! Links all the renderer's shaders, and makes the two sets that they share.

use spirv_lens::pipeline::Builder;
use spirv_lens::program::SharedSet;
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{Module, Program, Requirements};

use crate::Result;

const PLACE: &[u8] = include_bytes!("shaders/place.comp.spv");
const CUBE: &[u8] = include_bytes!("shaders/cube.vert.spv");

/// What materials call the variants of the fragment stage, in the order of the next two lists.
pub const VARIANTS: [&str; 2] = ["plain", "textured"];
pub const FIRST: [&[u8]; 2] =
    [include_bytes!("shaders/plain.frag.spv"), include_bytes!("shaders/textured.frag.spv")];
pub const EDITED: [&[u8]; 2] = [
    include_bytes!("shaders/plain-edited.frag.spv"),
    include_bytes!("shaders/textured-edited.frag.spv"),
];

/// A program, with the code of each of its modules. No `Module` is kept.
pub struct Shader {
    pub program: Program,
    pub code: Vec<Vec<u32>>,
}

pub struct Shaders {
    pub place: Shader,
    pub variants: Vec<Shader>,
    /// Set 0, which all pipelines have.
    pub frame: SharedSet,
    /// Set 1, which all variants have.
    pub material: SharedSet,
}

impl Shaders {
    pub fn link(fragment_stages: [&[u8]; 2]) -> Result<Self> {
        let place = Module::from_bytes(PLACE)?;
        let cube = Module::from_bytes(CUBE)?;
        let fragments = fragment_stages.map(Module::from_bytes);
        let fragments = fragments.into_iter().collect::<spirv_lens::Result<Vec<_>>>()?;
        let family = || fragments.iter().map(Module::entry_points);

        // First on their own, to learn what the frame's set must have, and then with that set.
        let mut alone = builder(&cube).link_variants(family())?;
        alone.push(builder(&place).link()?);
        let frame = SharedSet::new(0, &alone)?;
        let programs = builder(&cube).shared_set(&frame).link_variants(family())?;
        let material = SharedSet::new(1, &programs)?;

        let place = Shader::new(builder(&place).shared_set(&frame).link()?, &[&place]);
        let variants = programs.into_iter().zip(&fragments);
        let variants = variants.map(|(program, own)| Shader::new(program, &[&cube, own])).collect();
        Ok(Self { place, variants, frame, material })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.variants.iter().chain([&self.place]).map(|shader| &shader.program)
    }

    pub fn requirements(&self) -> Requirements {
        let mut all = Requirements::default();
        self.programs().for_each(|program| all.join(program.requirements()));
        all
    }
}

impl Shader {
    fn new(program: Program, modules: &[&Module<'_>]) -> Self {
        Self { program, code: modules.iter().map(|module| module.words().to_vec()).collect() }
    }
}

/// With what SPIR-V cannot say: how many textures there may be, and that not all need be there.
fn builder<'m>(module: &'m Module<'_>) -> Builder<'m> {
    Program::builder(module.entry_points())
        .runtime_array_count(16)
        .runtime_array_flags(BindingFlags::PARTIALLY_BOUND)
}
