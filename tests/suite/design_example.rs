//! The first example of the design, word for word. Its names are fixed.

use crate::support::{bytes_of, fixture};

#[test]
#[rustfmt::skip]
#[allow(unused_variables)]
fn the_first_example_compiles_and_runs() -> spirv_lens::Result<()> {
    let vert_bytes = bytes_of(fixture("forward.vert").words());
    let frag_words = fixture("forward.frag").words().to_vec();

    use spirv_lens::{Module, PipelineLayout, Specialization};

    let vert = Module::from_bytes(&vert_bytes)?;            // any alignment, either byte order
    let frag = Module::from_words(&frag_words)?;            // borrowed, not copied
    let frag = frag.specialize(&Specialization::new().set("LIGHTS", 8u32).set(2, true))?;
    let (vs, fs) = (vert.entry_point("main")?, frag.entry_point("main")?);
    vs.check_feeds(fs)?;                                    // names the location that does not match

    let layout = PipelineLayout::builder([vs, fs]).runtime_array_count(4096).build()?;
    for set in layout.sets() {
        for slot in set.bindings() { /* a VkDescriptorSetLayoutBinding */ }
    }

    for binding in frag.bindings() { /* all declared, by set and binding */ }
    for entry in frag.entry_points() {
        for binding in entry.bindings() {                   // those it statically uses
            println!("{}.{} {:?}", binding.set(), binding.binding(), entry.access(binding));
        }
    }

    assert_eq!(layout.sets()[2].bindings()[0].count(), 4096);
    assert!(std::ptr::eq(frag.words(), &frag_words[..]));
    Ok(())
}

#[test]
fn owned_modules_cross_threads() {
    fn is_shareable<T: Send + Sync + Clone + 'static>(value: T) -> T {
        value
    }
    let words = fixture("forward.frag").words().to_vec();
    let module = is_shareable(spirv_lens::Module::from_words(&words).unwrap().into_owned());
    drop(words);
    assert_eq!(std::thread::spawn(move || module.bindings().len()).join().unwrap(), 4);
}
