//! Calls the whole public API on a module, `Debug` and `Display` included, and asserts what must
//! hold for any input. The property tests and the fuzz targets share it.

use std::fmt::{Debug, Display, Write};

use spirv_lens::instruction::{Operand, op};
use spirv_lens::pipeline::{Override, VertexLayout, VertexStream};
use spirv_lens::reflect::{Scalar, Type, TypeKind, Variable};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{Access, EntryPoint, Field, Module, PipelineLayout, Specialization, Stages};

/// Walking every pair of many things would be the walker's own quadratic work.
pub const SOME: usize = 12;

struct Sink;

impl Write for Sink {
    fn write_str(&mut self, _: &str) -> std::fmt::Result {
        Ok(())
    }
}

pub fn debug(value: impl Debug) {
    write!(Sink, "{value:?}").unwrap();
}

pub fn display(value: impl Display + Debug) {
    write!(Sink, "{value}{value:?}").unwrap();
}

pub fn all<T: Debug>(items: impl IntoIterator<Item = T>) {
    items.into_iter().for_each(debug);
}

pub fn everything(module: &Module<'_>, choices: &[u32]) {
    facts(module);
    specialize(module, choices);
    merge(&[module], choices);
    #[cfg(feature = "requirements")]
    requirements(module, choices);
    #[cfg(feature = "edit")]
    edit(module, choices);
    #[cfg(feature = "program")]
    super::walk_program::link(&[module], choices).iter().for_each(super::walk_program::program);
}

pub fn facts(module: &Module<'_>) {
    debug((module, module.addressing_model(), module.memory_model()));
    display(module.version());
    display(module.generator());
    module.capabilities().for_each(display);
    all(module.extensions());
    all(module.sources().map(|source| (source, source.text())));
    for instruction in module.instructions() {
        display(instruction);
        assert_eq!(
            instruction.operands().map(Operand::word_count).sum::<usize>() + 1,
            instruction.words().len()
        );
        debug((
            instruction.decode::<op::Load>(),
            instruction.decode::<op::EntryPoint>(),
            instruction.result_type(),
        ));
        if let Some(id) = instruction.result_id() {
            assert!(module.definition(id).is_some());
            debug(module.name(id));
            all(module.decorations(id).map(|it| (it, it.strings().count())));
        }
    }
    module.types().for_each(ty);
    module.variables().for_each(|it| debug((it, it.location(), it.qualifiers(), it.block())));
    for it in module.bindings() {
        debug((
            it,
            it.input_attachment_index(),
            it.image(),
            it.counter(),
            it.user_type(),
            it.register_class(),
        ));
    }
    for it in module.bindings().take(SOME) {
        debug((
            module.binding(it),
            it.name().map(|name| module.binding(name)),
            module.descriptor_set(it.set()),
            it.block(),
        ));
    }
    all(module.descriptor_sets().map(|set| (set, set.bindings().len())));
    all(module.push_constants().map(|it| (it, it.block().check_type::<[f32; 2]>())));
    all(module
        .spec_constants()
        .map(|it| (it, it.id(), it.ty(), it.default_value(), it.parse("1"), it.parse("0xffff"))));
    module.entry_points().take(SOME).for_each(entry_point);
}

fn ty(ty: Type<'_>) {
    display(ty);
    debug((ty.kind(), ty.size(), ty.std430_size(), ty.without_arrays()));
    all(ty.members().map(|it| (it, it.matrix_stride(), it.qualifiers(), it.decorations().count())));
    if let TypeKind::Image(it) = ty.kind() {
        debug((it.to_string(), it.is_depth(), it.sampled_type(), it.format(), it.view_type()));
    }
    if let Some(block) = ty.block() {
        debug((
            block.runtime_array(),
            block.size_with(u64::MAX),
            block.size_with(3),
            block.field("[1]"),
            block.field("a.b[2]"),
        ));
        debug(block.check_type::<[[f32; 4]; 4]>());
        block.fields().take(SOME).flat_map(parts).for_each(|it| {
            debug((
                it,
                it.padded_size(),
                it.bytes(),
                it.member(),
                it.array_stride(),
                it.field("[0][1]"),
            ));
            debug(it.check_type::<u32>());
        });
    }
}

/// A field, and one path down from it.
fn parts(field: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let below = |it: &Field<'_>| it.element(u64::MAX).is_some();
    std::iter::successors(Some(field), move |it| {
        it.fields().last().or(it.element(if below(it) { u64::MAX } else { 1 }))
    })
    .take(4)
}

fn entry_point(entry: EntryPoint<'_>) {
    debug((
        entry,
        entry.c_name(),
        entry.function(),
        entry.stage(),
        entry.workgroup_size(),
        entry.workgroup_memory_size(),
    ));
    debug((
        entry.module().entry_point(entry.name()),
        entry.push_constants(),
        entry.is_usage_exact(),
    ));
    all(entry.execution_modes().map(|it| (it, it.value(0), it.value(2))));
    for it in entry.inputs().chain(entry.outputs()) {
        debug((
            it,
            it.locations(),
            it.index(),
            it.semantic(),
            it.format(),
            it.vertex_type(),
            it.interpolation().to_string(),
        ));
        all(it
            .members()
            .take(SOME)
            .map(|it| (it, it.component(), it.semantic(), it.format(), it.interpolation())));
    }
    debug((
        entry.input_by_semantic("TEXCOORD0"),
        entry.output_by_semantic(""),
        entry.shader_record(),
        entry.task_payload(),
    ));
    all(entry.ray_payloads().chain(entry.callable_data()).chain(entry.hit_attributes()));
    debug((
        entry.sampler_pairs(),
        entry.heap_accesses(),
        entry.device_address_access(),
        entry.feedback_buffers(),
    ));
    debug((
        entry.used_built_ins(),
        entry.used_spec_constants(),
        entry.vertex_input(),
        entry.color_outputs(),
    ));
    all(entry.module().entry_points().take(2).map(|next| entry.check_feeds(next)));
    if let Ok(inputs) = entry.shader_inputs() {
        let stream =
            VertexStream::per_vertex(inputs.iter().take(64).filter_map(|input| input.name()));
        debug(VertexLayout::new(&inputs, &[stream]));
    }
    entry.bindings().map(Variable::from).chain(entry.variables()).for_each(|it| usage(entry, it));
}

fn usage(entry: EntryPoint<'_>, variable: Variable<'_>) {
    let it = entry.usage(variable);
    assert!(it.is_named() || it.access().is_empty(), "{variable:?} is accessed without being used");
    debug((
        it,
        it.member_indices().count(),
        it.byte_ranges(Access::all()),
        it.indexing(),
        it.byte_address_offsets(),
        it.is_depth_compared(),
    ));
    display(it.access_at(&[0, 1]));
    all(variable
        .block()
        .into_iter()
        .flat_map(|block| block.fields().take(2).flat_map(parts))
        .map(|field| it.field_access(field)));
}

/// Choices that go round, and are 0 if there are none.
fn chooser(choices: &[u32]) -> impl FnMut() -> u32 {
    let mut choices = choices.iter().copied().cycle();
    move || choices.next().unwrap_or(0)
}

pub fn specialize(module: &Module<'_>, choices: &[u32]) {
    let mut next = chooser(choices);
    let values = module.spec_constants().take(SOME).fold(Specialization::new(), |values, it| {
        values.set(
            it.spec_id(),
            Scalar::from_bits(it.value().ty(), u64::from(next()) << 32 | u64::from(next())),
        )
    });
    if let Ok(specialized) = module.specialize(&values) {
        let info = specialized.specialization_info();
        assert!(
            info.entries().iter().all(|it| it.offset() as usize + it.size() <= info.data().len())
        );
        facts(&specialized);
    }
}

pub fn merge(modules: &[&Module<'_>], choices: &[u32]) {
    let mut next = chooser(choices);
    let entries = || modules.iter().flat_map(|module| module.entry_points().take(SOME));
    all(entries().zip(entries().skip(1)).map(|(one, other)| one.check_feeds(other)));
    let mut builder = PipelineLayout::builder(entries()).runtime_array_count(next());
    for _ in 0..next() % 3 {
        let key = (next() % 3, next() % 4);
        builder = match next() % 12 {
            0 => builder.all_declared(),
            1 => builder.single_push_range(),
            2 => builder.widen_stages(Stages::from_bits_retain(next())),
            3 => builder.binding(key, Override::new().dynamic()),
            4 => builder.binding(key, Override::new().inline_uniform_block()),
            5 => builder.binding(
                key,
                Override::new().count(next()).flags(BindingFlags::from_bits_retain(next() % 17)),
            ),
            6 => builder.mutable_descriptors(),
            7 => builder.push_descriptor_set(key.0),
            8 => builder.require_names(),
            9 => builder.binding(key, Override::new().mutable(&[]).optional()),
            10 => builder.binding(key, Override::new().immutable_samplers(next().into())),
            _ => builder.fixed_set(key.0, Default::default()),
        };
    }
    match builder.build() {
        Ok(merged) => {
            for binding in entries().flat_map(EntryPoint::bindings) {
                assert!(merged.sets()[binding.set() as usize].binding(binding.binding()).is_some());
            }
            layout(&merged);
        }
        Err(error) => display(error),
    }
}

pub fn layout(layout: &PipelineLayout) {
    debug((layout.pool_sizes(3), layout.pool_sizes(u32::MAX)));
    all(layout.dynamic_offsets().take(SOME));
    all(layout.sets().iter().map(|set| set.allocation_count(Some(4))));
    assert_eq!(layout.compatible_sets(layout), layout.sets().len());
    assert!(layout.sets().iter().flat_map(|set| set.bindings()).all(|slot| slot.count() > 0));
    assert!(
        layout.push_segments().windows(2).all(|pair| pair[0].bytes().end <= pair[1].bytes().start)
    );
}

#[cfg(feature = "edit")]
pub fn edit(module: &Module<'_>, choices: &[u32]) {
    let mut next = chooser(choices);
    let mut editor = module.edit();
    let moved = module.bindings().nth(next() as usize % 4).map(|it| (it, next() % 8, next()));
    if let Some((binding, set, number)) = moved {
        editor = editor.move_binding(binding, set, number);
    }
    if next() % 4 == 0 {
        editor = editor.move_set(next() % 3, next());
    }
    if next() % 4 == 0 {
        debug(editor.clone().compact_bindings([]).apply().map(drop));
    }
    let mut interface =
        module.entry_points().take(2).flat_map(|entry| entry.inputs().chain(entry.outputs()));
    if let Some(variable) = interface.nth(next() as usize % 6) {
        editor = match variable.members().nth(next() as usize % 4) {
            Some(member) => editor.move_member_location(member, next()),
            None => editor.move_location(variable, next()),
        };
    }
    if let Some(it) = module.spec_constants().nth(next() as usize % 3) {
        editor =
            editor.set_default(it.spec_id(), Scalar::from_bits(it.value().ty(), next().into()));
    }
    let Ok(words) = editor.apply() else { return };
    let edited = Module::from_vec(words).expect("edited words reflect");
    if let Some((binding, set, number)) = moved {
        let found = edited
            .bindings()
            .find(|it| it.id() == binding.id())
            .expect("the binding is still there");
        assert_eq!((found.set(), found.binding()), (set, number));
    }
}

#[cfg(feature = "requirements")]
pub fn requirements(module: &Module<'_>, choices: &[u32]) {
    let entries = || module.entry_points().take(SOME);
    let layout = PipelineLayout::builder(entries()).runtime_array_count(chooser(choices)()).build();
    let mut needs = spirv_lens::Requirements::of_pipeline(entries(), layout.ok().as_ref());
    needs.join(&module.requirements());
    needs.needs().for_each(display);
    let is_known =
        needs.needs().all(|need| !need.alternatives().is_empty() || need.rule().is_some());
    let enabled = needs.enable(needs.least_version());
    let is_refused = enabled.as_ref().is_err_and(|it| it.kind() != spirv_lens::ErrorKind::Conflict);
    assert_eq!(is_refused, !is_known, "{enabled:?}");
    debug(enabled);
}
