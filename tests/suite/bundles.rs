//! A whole engine in one call. The answers are in the first lines of fixtures/bundle and fixtures/sets.

use spirv_lens::pipeline::{Override, PushRange};
use spirv_lens::program::{Bundle, BundleBuilder, ChangeKind, Descriptor, Warning};
use spirv_lens::{ErrorKind, Module, Program, Stages};

use crate::support::program::link;
use crate::support::{assert_error, fixture};

fn kernels<'m>(modules: &'m [Module<'static>]) -> BundleBuilder<'m> {
    let named = ["first", "second"].into_iter().zip(modules);
    named.fold(Bundle::builder(), |all, (name, it)| {
        all.pipeline(name, Program::builder(it.entry_points()))
    })
}

/// A shadow pass, and two materials with these fragment stages.
fn engine(fragments: [&str; 2]) -> spirv_lens::Result<Bundle> {
    let [scene, plain, bumpy] =
        ["scene.vert", fragments[0], fragments[1]].map(|it| fixture(&format!("sets/{it}")));
    let with =
        |fragment| Program::builder(scene.entry_points().chain(Module::entry_points(fragment)));
    Bundle::builder()
        .pipeline("shadow", Program::builder(scene.entry_points()))
        .pipeline("plain", with(&plain))
        .pipeline("bumpy", with(&bumpy))
        .share(0)
        .share_among(1, ["plain", "bumpy"])
        .link()
}

#[test]
fn shared_sets_stay_bound() {
    let bundle = engine(["plain.frag", "bumpy.frag"]).unwrap();
    let [shadow, plain, bumpy] =
        ["shadow", "plain", "bumpy"].map(|it| bundle.program(it).unwrap().layout());
    assert_eq!((shadow.compatible_sets(plain), plain.compatible_sets(bumpy)), (1, 2));
    let material = bundle.shared_set("plain", 1).unwrap();
    assert_eq!(
        Vec::from_iter(material.resources().map(|it| it.path().to_owned())),
        ["material", "albedo", "normals"]
    );
    assert_error(bundle.shared_set("shadow", 1), ErrorKind::NotFound, &["`shadow`", "set 1"]);
    assert_error(bundle.program("plane"), ErrorKind::NotFound, &["`plain`"]);
    assert_eq!(bundle.warnings().len(), 0);
    let mut joined = bundle.requirements().clone();
    bundle.programs().for_each(|(_, program)| joined.join(program.requirements()));
    assert_eq!(&joined, bundle.requirements());

    let modules = ["bundle/disturbed-a.comp", "bundle/disturbed-b.comp"].map(fixture);
    let both = kernels(&modules).share(0).link().unwrap();
    let second = both.program("second").unwrap().layout();
    assert_eq!(second.push_ranges(), [PushRange::new(Stages::COMPUTE, 0, 4)]);
    assert_eq!(both.program("first").unwrap().layout().compatible_sets(second), 1);
    assert_eq!(
        kernels(&modules).link().unwrap().program("second").unwrap().layout().push_ranges(),
        []
    );
}

#[test]
fn an_error_names_its_pipelines() {
    let stale = engine(["plain.frag", "stale.frag"]);
    assert_error(stale, ErrorKind::InterfaceMismatch, &["`plain`", "`bumpy`", "`frame.tint`"]);
    let modules = ["bundle/disturbed-a.comp", "bundle/disturbed-b.comp"].map(fixture);
    let own = || Program::builder(modules[1].entry_points());
    let misspelled = own().binding("some", Override::new());
    let narrow = own().fixed_push_range(PushRange::new(Stages::COMPUTE, 4, 4));
    for (builder, kind, cause) in [
        (kernels(&modules).pipeline("third", misspelled), ErrorKind::NotFound, "`third`"),
        (kernels(&modules).pipeline("first", own()), ErrorKind::InvalidArgument, "`first`"),
        (kernels(&modules).share_among(0, ["fist"]), ErrorKind::NotFound, "`fist`"),
        (
            kernels(&modules).share(0).share_among(0, ["second"]),
            ErrorKind::InvalidArgument,
            "twice",
        ),
        (
            kernels(&modules).pipeline("third", narrow).share(0),
            ErrorKind::Conflict,
            "fixed push range",
        ),
    ] {
        assert_error(builder.link(), kind, &[cause]);
    }
}

#[test]
fn what_disturbs_a_set_or_misreads_a_table_gets_a_warning() {
    let modules = ["bundle/disturbed-a.comp", "bundle/stored.comp"].map(fixture);
    let disturbed = kernels(&modules).share(1).link().unwrap();
    let found = Vec::from_iter(disturbed.warnings().map(|it| it.warning()));
    assert!(matches!(found[..], [Warning::DisturbedSet { set: 1, lower_set: 0, .. }]));

    let modules = ["bundle/instance-cull.slang", "bundle/instance-draw.slang"].map(fixture);
    let bundle = kernels(&modules).link().unwrap();
    let [warning] = Vec::from_iter(bundle.warnings())[..] else { panic!() };
    assert!(matches!(warning.warning(), Warning::StructLayouts { name, .. } if name == "Instance"));
    assert_eq!(warning.pipelines(), ["first", "second"]);
    assert_eq!(
        kernels(&modules).allow_struct_layouts("Instance").link().unwrap().warnings().len(),
        0
    );
    assert_eq!(
        kernels(&[modules[0].clone(), modules[0].clone()]).link().unwrap().warnings().len(),
        0
    );
}

#[test]
fn a_change_has_its_pipeline_or_its_set() {
    let old = engine(["plain.frag", "bumpy.frag"]).unwrap();
    assert_eq!(old.changes(&engine(["plain.frag", "bumpy.frag"]).unwrap()).len(), 0);
    let new = engine(["plain.frag", "plain.frag"]).unwrap();
    let gone = old
        .changes(&new)
        .filter(|it| it.kind() == ChangeKind::ResourceRemoved && it.path() == Some("normals"));
    let owners = Vec::from_iter(gone.map(|it| (it.pipeline().to_owned(), it.shared_set())));
    assert_eq!(owners, [("plain".to_owned(), Some(1)), ("bumpy".to_owned(), None)]);
    let empty = Bundle::builder().link().unwrap();
    assert!(old.changes(&empty).map(|it| it.kind()).eq([ChangeKind::PipelineRemoved; 3]));
}

#[test]
fn each_stage_has_its_code_and_its_record() {
    let module = fixture("bundle/records.slang");
    let rays = link(std::slice::from_ref(&module)).unwrap();
    let offset =
        |stage, name| rays.record(stage).unwrap().parameter(name).unwrap().as_field().offset();
    assert_eq!((offset(0, "index"), offset(1, "gloss")), (Some(0), Some(12)));
    assert!(rays.record(0).unwrap().parameter("gloss").is_err() && rays.record(2).is_none());
    assert_eq!(rays.stages()[2].code(), Some(module.words()));
}

#[test]
fn descriptors_move_by_name() {
    let pair = |name| {
        ["before", "after"].map(|it| link(&[fixture(&str::replace(name, "*", it))]).unwrap())
    };
    let image = |view| Descriptor::Image { view, sampler: Some(1), layout: None };
    let [old, new] = pair("reload/reload-swap-textures-*.frag");
    let mut before = old.descriptor_writes();
    for resource in old.resources() {
        before.write(resource.path(), image(resource.binding().into())).unwrap();
    }
    let mut after = new.descriptor_writes();
    assert_eq!(after.carry_over(&before), [""; 0]);
    let views =
        after.in_set(0).map(|it| matches!(it.descriptor(), Descriptor::Image { view: 1, .. }));
    assert!(views.eq([true, false]));

    // `sky` was a sampler2D, and is a samplerCube.
    let [old, new] = pair("compiler-habits/reload-*.comp");
    let mut before = old.descriptor_writes();
    before.write("sky", image(1)).unwrap();
    assert_eq!(new.descriptor_writes().carry_over(&before), ["sky"]);
    assert_eq!(
        new.descriptor_writes().write("sky", image(2)).unwrap().carry_over(&before),
        [""; 0]
    );
}

#[cfg(feature = "serde")]
mod stored {
    use super::*;
    use crate::support::fixture_path;
    use crate::support::program::{assert_survives_storing, listing};

    fn file(name: &str) -> Vec<u8> {
        std::fs::read(fixture_path(&format!("stored/{name}"))).unwrap()
    }

    #[test]
    fn the_newest_formats_open_whole() {
        let bundle = engine(["plain.frag", "bumpy.frag"]).unwrap();
        let program = bundle.program("bumpy").unwrap();
        let by_json: Bundle = serde_json::from_slice(&file("bundle-format-1.json")).unwrap();
        for loaded in [by_json, postcard::from_bytes(&file("bundle-format-1.postcard")).unwrap()] {
            assert_eq!((&loaded, loaded.requirements()), (&bundle, bundle.requirements()));
            assert_eq!(loaded.shared_set("bumpy", 1).unwrap().resources().count(), 3);
        }
        let by_json: Program = serde_json::from_slice(&file("program-format-3.json")).unwrap();
        for loaded in [by_json, postcard::from_bytes(&file("program-format-3.postcard")).unwrap()] {
            assert_eq!((&loaded, listing(&loaded)), (program, listing(program)));
        }
    }

    #[test]
    fn an_earlier_format_is_stored_as_it_came() {
        for name in ["program-format-1.postcard", "program-format-2.postcard"] {
            let program: Program = postcard::from_bytes(&file(name)).unwrap();
            assert_eq!(program.stages()[0].code(), None);
            let again: Program =
                postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
            assert_eq!((&again, listing(&again)), (&program, listing(&program)));
        }
    }

    #[test]
    fn no_flipped_bit_loads_as_anything_else() {
        fn check<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq>(value: &T) {
            let whole = postcard::to_allocvec(value).unwrap();
            for bit in 0..8 * whole.len() {
                let mut damaged = whole.clone();
                damaged[bit / 8] ^= 1 << (bit % 8);
                assert!(
                    postcard::from_bytes::<T>(&damaged).ok().is_none_or(|it| it == *value),
                    "bit {bit}"
                );
            }
            assert!(
                (0..whole.len()).all(|length| postcard::from_bytes::<T>(&whole[..length]).is_err())
            );
        }
        check(&link(&[fixture("bundle/stored.comp")]).unwrap());
        check(
            &kernels(&["bundle/disturbed-a.comp", "bundle/disturbed-b.comp"].map(fixture))
                .share(0)
                .link()
                .unwrap(),
        );
    }

    #[test]
    fn the_stored_code_has_no_source_text() {
        for name in ["bundle/stored.comp.debug", "bundle/instance-cull.slang.debug"] {
            let program = link(&[fixture(name)]).unwrap();
            assert_survives_storing(&program, name);
            let loaded: Program =
                postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
            let has_text = |it: &Program| {
                let bytes: &[u8] = bytemuck::cast_slice(it.stages()[0].code().unwrap());
                bytes.windows(9).any(|it| it == b"void main" || it == b"NonSemant")
            };
            assert_eq!((has_text(&program), has_text(&loaded)), (true, false));
        }
        let [one, other] = ["mistakes/nameless-before.frag", "mistakes/nameless-after.frag"]
            .map(|it| link(&[fixture(it)]));
        assert_ne!(one, other);
    }

    #[test]
    fn each_module_is_stored_once() {
        let module = fixture("forward.frag");
        let pipeline = Program::builder(module.entry_points()).runtime_array_count(4);
        let many = (0..200)
            .fold(Bundle::builder(), |all, at| all.pipeline(at.to_string(), pipeline.clone()));
        let size = postcard::to_allocvec(&many.share(0).link().unwrap()).unwrap().len();
        assert!(size < 4 * module.words().len() + 200 * 32, "{size}");
    }
}
