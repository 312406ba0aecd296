//! One random edit at a time: each is reported, and a renderer that obeys the flags loses no value.

use std::collections::BTreeMap;

use fastrand::Rng;
use spirv_lens::program::{ChangeKind, Invalidated, Place};
use spirv_lens::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirv_lens::{Module, Program, Stages};

use crate::support::assembler::{Assembler, instruction};

#[derive(Clone, PartialEq)]
enum Value {
    Float,
    Uint,
    Floats(u32),
    /// The one struct of the shader, which may stand in several places.
    Lamp,
    Lamps(u32),
}

type Members = Vec<(String, Value)>;

#[derive(Clone, PartialEq)]
struct Buffer {
    name: String,
    binding: u32,
    members: Members,
    is_storage: bool,
    is_used: bool,
    is_written: bool,
    /// Whether all members stand in one further struct.
    is_wrapped: bool,
}

#[derive(Clone, PartialEq)]
struct Image {
    binding: u32,
    is_cube: bool,
    is_integer: bool,
    format: u32,
    count: u32,
}

/// A task, a mesh and a fragment stage, or a vertex and a fragment stage. Only the fragment stage
/// has resources, but for a `params` of each stage.
#[derive(Clone, PartialEq)]
struct Shader {
    buffers: Vec<Buffer>,
    lamp: Members,
    image: Image,
    attachment_index: u32,
    /// The location of each, and whether it has integers.
    outputs: Vec<(u32, bool)>,
    input_location: u32,
    constant_id: u32,
    constant_default: u32,
    alignment: u32,
    push_size: u32,
    params_bindings: [u32; 2],
    entry_name: &'static str,
    has_mesh: bool,
    has_task: bool,
    workgroup_size: u32,
    indexes_heap: bool,
}

fn members(random: &mut Rng, prefix: &str, with_lamps: bool) -> Members {
    let kinds = [Value::Float, Value::Uint, Value::Floats(3), Value::Lamp, Value::Lamps(2)];
    let kinds = &kinds[..if with_lamps { 5 } else { 3 }];
    (0..random.u32(2..5))
        .map(|at| (format!("{prefix}{at}"), random.choice(kinds).unwrap().clone()))
        .collect()
}

impl Shader {
    fn new(random: &mut Rng) -> Self {
        let mut buffers = Vec::new();
        for binding in 0..2 {
            let mut members = members(random, "m", true);
            members.push(("lamp".to_owned(), Value::Lamp));
            buffers.push(Buffer {
                name: format!("buffer{binding}"),
                binding,
                members,
                is_storage: true,
                is_used: random.bool(),
                is_written: false,
                is_wrapped: random.bool(),
            });
        }
        Self {
            buffers,
            lamp: members(random, "part", false),
            image: Image { binding: 2, is_cube: false, is_integer: false, format: 1, count: 2 },
            attachment_index: 0,
            outputs: vec![(0, false)],
            input_location: 0,
            constant_id: 0,
            constant_default: 4,
            alignment: 4,
            push_size: 8,
            params_bindings: [4, 5],
            entry_name: "main",
            has_mesh: random.bool(),
            has_task: random.bool(),
            workgroup_size: 1,
            indexes_heap: false,
        }
    }

    /// A struct, and its size.
    fn structure(&self, code: &mut Assembler, members: &Members, lamp: (u32, u32)) -> (u32, u32) {
        let (mut placed, mut size) = (Vec::new(), 0);
        for (_, value) in members {
            let (ty, bytes) = match *value {
                Value::Float => (code.float, 4),
                Value::Uint => (code.uint, 4),
                Value::Floats(count) => (code.array(code.float, count, Some(4)), 4 * count),
                Value::Lamp => lamp,
                Value::Lamps(count) => (code.array(lamp.0, count, Some(lamp.1)), lamp.1 * count),
            };
            placed.push((ty, size));
            size += bytes;
        }
        let id = code.structure(&placed);
        (0..).zip(members).for_each(|(index, (name, _))| code.name_member(id, index, name));
        (id, size)
    }

    fn params(&self, code: &mut Assembler, stage: usize) -> u32 {
        let (block, _) = self.structure(code, &vec![(format!("of{stage}"), Value::Float)], (0, 0));
        let variable = code.bound(StorageClass::Uniform, block, 0, self.params_bindings[stage]);
        code.name(variable, b"params");
        variable
    }

    fn first_stage(&self, model: ExecutionModel) -> Vec<u32> {
        let mut code = Assembler::new();
        let mut variables = Vec::new();
        if model != ExecutionModel::TaskEXT {
            variables.push(self.params(&mut code, 0));
        }
        if model == ExecutionModel::Vertex {
            variables.push(code.variable(StorageClass::Input, code.float));
            code.decorate(variables[1], Decoration::Location, &[self.input_location]);
        }
        let main = code.function(|code| variables.iter().for_each(|&it| code.mention(it)));
        code.entry(model, "main", main, &variables);
        if model != ExecutionModel::Vertex {
            let size = [main, ExecutionMode::LocalSize as u32, self.workgroup_size, 1, 1];
            code.entries.extend(instruction(Op::ExecutionMode as u32, &size));
        }
        code.words()
    }

    fn fragment_stage(&self) -> Vec<u32> {
        let mut code = Assembler::new();
        let mut mentioned = vec![self.params(&mut code, 1)];
        let lamp = self.structure(&mut code, &self.lamp, (0, 0));
        let mut accessed = Vec::new();
        for buffer in &self.buffers {
            let (mut block, _) = self.structure(&mut code, &buffer.members, lamp);
            if buffer.is_wrapped {
                block = code.structure(&[(block, 0)]);
                code.name_member(block, 0, "all");
            }
            let class =
                if buffer.is_storage { StorageClass::StorageBuffer } else { StorageClass::Uniform };
            let variable = code.bound(class, block, 0, buffer.binding);
            code.name(variable, buffer.name.as_bytes());
            accessed.extend(buffer.is_used.then_some((block, variable, buffer.is_written)));
        }

        let Image { binding, is_cube, is_integer, format, count } = self.image;
        let numbers = if is_integer { code.uint } else { code.float };
        let image =
            code.ty(Op::TypeImage, &[numbers, if is_cube { 3 } else { 1 }, 0, 0, 0, 2, format]);
        let images = code.array(image, count, None);
        let images = code.bound(StorageClass::UniformConstant, images, 0, binding);
        code.name(images, b"images");
        let attachment = code.ty(Op::TypeImage, &[code.float, 6, 0, 0, 0, 2, 0]);
        let attachment = code.bound(StorageClass::UniformConstant, attachment, 0, 3);
        code.name(attachment, b"attachment");
        code.decorate(attachment, Decoration::InputAttachmentIndex, &[self.attachment_index]);
        mentioned.extend([images, attachment]);
        for &(location, is_integer) in &self.outputs {
            let output = code
                .variable(StorageClass::Output, if is_integer { code.uint } else { code.float });
            code.decorate(output, Decoration::Location, &[location]);
            mentioned.push(output);
        }
        if self.indexes_heap {
            let pointer =
                code.ty(Op::TypeUntypedPointerKHR, &[StorageClass::UniformConstant as u32]);
            let heap = code.global(
                Op::UntypedVariableKHR,
                pointer,
                &[StorageClass::UniformConstant as u32],
            );
            code.decorate(heap, Decoration::BuiltIn, &[BuiltIn::ResourceHeapEXT as u32]);
            mentioned.push(heap);
        }
        let constant = code.global(Op::SpecConstant, code.uint, &[self.constant_default]);
        code.decorate(constant, Decoration::SpecId, &[self.constant_id]);
        code.name(constant, b"ROUNDS");

        let address = code.pointer(StorageClass::PhysicalStorageBuffer, code.float);
        let push = code.structure(&[(address, 0), (code.float, self.push_size)]);
        let push = code.variable(StorageClass::PushConstant, push);
        let to_address = code.pointer(StorageClass::PushConstant, address);
        let zero = code.constant(0);
        let main = code.function(|code| {
            mentioned.iter().for_each(|&it| code.mention(it));
            for (block, variable, is_written) in accessed {
                let value = code.value(Op::Load, block, &[variable]);
                if is_written {
                    code.statement(Op::Store, &[variable, value]);
                }
            }
            let member = code.value(Op::AccessChain, to_address, &[push, zero]);
            let pointer = code.value(Op::Load, address, &[member]);
            code.value(Op::Load, code.float, &[pointer, 2, self.alignment]);
        });
        code.entry(ExecutionModel::Fragment, self.entry_name, main, &mentioned);
        let mut words = code.words();
        // The addressing model, in the instruction after the header and the one capability.
        words[8] = 5348;
        words
    }

    fn link(&self) -> Program {
        let mut stages = Vec::new();
        if self.has_mesh && self.has_task {
            stages.push(self.first_stage(ExecutionModel::TaskEXT));
        }
        stages.push(self.first_stage(if self.has_mesh {
            ExecutionModel::MeshEXT
        } else {
            ExecutionModel::Vertex
        }));
        stages.push(self.fragment_stage());
        let modules = Vec::from_iter(stages.into_iter().map(|it| Module::from_vec(it).unwrap()));
        let builder = Program::builder(modules.iter().flat_map(Module::entry_points));
        builder.all_declared().widen_stages(Stages::ALL).link().unwrap()
    }
}

const EDITS: u32 = 31;

/// Makes an edit, and gives what must be reported of it. `None` if the edit does not suit the shader.
fn edit(
    shader: &mut Shader,
    number: u32,
    random: &mut Rng,
) -> Option<(Option<ChangeKind>, Invalidated)> {
    use ChangeKind as Kind;
    use Invalidated as Stale;
    let chosen = random.usize(..shader.buffers.len());
    let buffer = &mut shader.buffers[chosen];
    let members = if random.bool() { &mut buffer.members } else { &mut shader.lamp };
    let at = random.usize(..members.len());
    let fresh = format!("fresh{}", random.u32(..));
    let (kind, stale) = match number {
        0 => {
            members.insert(at, (fresh, Value::Float));
            (Kind::ParameterAdded, Stale::CONTENTS)
        }
        1 if members.len() > 2 && members[at].0 != "lamp" => {
            members.remove(at);
            (Kind::ParameterRemoved, Stale::CONTENTS)
        }
        2 if at > 0 => {
            members.swap(0, at);
            (Kind::ParameterMoved, Stale::CONTENTS)
        }
        3 if members[at].0 != "lamp" => {
            members[at].0 = fresh;
            (Kind::ParameterRemoved, Stale::CONTENTS)
        }
        4 | 5 => {
            members[at].1 = match members[at].1 {
                Value::Float => Value::Uint,
                Value::Uint => Value::Float,
                Value::Floats(count) => {
                    Value::Floats(if number == 4 { count + 1 } else { 1 + count % 2 })
                }
                Value::Lamps(count) => {
                    Value::Lamps(if number == 4 { count + 1 } else { 1 + count % 2 })
                }
                Value::Lamp => return None,
            };
            (Kind::ParameterType, Stale::CONTENTS)
        }
        6 => {
            buffer.is_wrapped ^= true;
            return Some((None, Stale::empty()));
        }
        7 => {
            buffer.is_used ^= true;
            (Kind::Access, Stale::BARRIERS)
        }
        8 if buffer.is_used && buffer.is_storage => {
            buffer.is_written ^= true;
            (Kind::Access, Stale::BARRIERS)
        }
        9 => {
            buffer.is_storage ^= true;
            buffer.is_written = false;
            (Kind::ResourceMoved, Stale::DESCRIPTORS | Stale::LAYOUT)
        }
        10 => {
            let [one, other, ..] = &mut shader.buffers[..] else { return None };
            std::mem::swap(&mut one.binding, &mut other.binding);
            (Kind::ResourceMoved, Stale::DESCRIPTORS)
        }
        11 => {
            let added = Buffer { name: fresh, binding: random.u32(10..1 << 20), ..buffer.clone() };
            shader.buffers.push(added);
            (Kind::ResourceAdded, Stale::LAYOUT | Stale::DESCRIPTORS | Stale::CONTENTS)
        }
        12 if shader.buffers.len() > 1 => {
            shader.buffers.remove(chosen);
            (Kind::ResourceRemoved, Stale::LAYOUT)
        }
        13 => {
            shader.image.is_cube ^= true;
            (Kind::Image, Stale::DESCRIPTORS)
        }
        14 => {
            shader.image.is_integer ^= true;
            (Kind::Image, Stale::DESCRIPTORS)
        }
        15 => {
            shader.image.format ^= 3;
            (Kind::Image, Stale::DESCRIPTORS)
        }
        16 => {
            shader.image.count += 1;
            (Kind::ResourceMoved, Stale::LAYOUT | Stale::DESCRIPTORS)
        }
        17 => {
            shader.attachment_index ^= 1;
            (Kind::InputAttachment, Stale::ATTACHMENTS)
        }
        18 => {
            shader.outputs[0].0 ^= 1;
            (Kind::ColorOutputs, Stale::ATTACHMENTS)
        }
        19 => {
            shader.outputs[0].1 ^= true;
            (Kind::ColorOutputs, Stale::ATTACHMENTS)
        }
        20 => {
            shader.outputs.push((shader.outputs.len() as u32 + 1, false));
            (Kind::ColorOutputs, Stale::ATTACHMENTS)
        }
        21 if !shader.has_mesh => {
            shader.input_location ^= 1;
            (Kind::VertexInputs, Stale::VERTEX_INPUT)
        }
        22 => {
            shader.constant_id ^= 3;
            (Kind::SpecConstant, Stale::SPECIALIZATION)
        }
        23 => {
            shader.constant_default += 1;
            (Kind::SpecConstant, Stale::SPECIALIZATION)
        }
        24 => {
            shader.alignment ^= 4 | 64;
            (Kind::AddressAlignment, Stale::CONTENTS)
        }
        25 => {
            shader.push_size ^= 4;
            (Kind::PushRanges, Stale::LAYOUT | Stale::CONTENTS)
        }
        26 => {
            shader.params_bindings.reverse();
            (Kind::ResourceMoved, Stale::DESCRIPTORS)
        }
        27 => {
            shader.entry_name = if shader.entry_name == "main" { "shade" } else { "main" };
            (Kind::Stage, Stale::STAGES)
        }
        28 if shader.has_mesh => {
            shader.has_task ^= true;
            let kind = if shader.has_task { Kind::StageAdded } else { Kind::StageRemoved };
            (kind, Stale::STAGES | Stale::DISPATCH)
        }
        29 if shader.has_mesh => {
            shader.workgroup_size += 1;
            (Kind::WorkgroupSize, Stale::DISPATCH)
        }
        30 => {
            shader.indexes_heap ^= true;
            (Kind::Heaps, Stale::DESCRIPTORS)
        }
        _ => return None,
    };
    Some((Some(kind), stale))
}

/// The path and type of every number in a buffer, without the struct that may stand around all.
fn numbers(shader: &Shader, path: &str, members: &Members) -> Vec<(String, bool)> {
    let mut all = Vec::new();
    for (name, value) in members {
        let path = format!("{path}.{name}");
        match *value {
            Value::Float | Value::Uint => all.push((path, *value == Value::Uint)),
            Value::Floats(count) => {
                all.extend((0..count).map(|at| (format!("{path}[{at}]"), false)))
            }
            Value::Lamp => all.extend(numbers(shader, &path, &shader.lamp)),
            Value::Lamps(count) => (0..count)
                .for_each(|at| all.extend(numbers(shader, &format!("{path}[{at}]"), &shader.lamp))),
        }
    }
    all
}

/// Keeps a buffer for each block, and touches one only when it is told to.
#[derive(Default)]
struct Renderer {
    buffers: BTreeMap<String, Vec<u8>>,
    /// The bits that each number was given.
    given: BTreeMap<(String, bool), u32>,
}

impl Renderer {
    fn reload(&mut self, old: &Program, new: &Program) {
        let stale = old.changes(new).filter(|it| it.invalidates().contains(Invalidated::CONTENTS));
        let mut bindings = Vec::from_iter(stale.filter_map(|it| it.binding()));
        bindings.sort_unstable();
        bindings.dedup();
        for resource in new.resources().filter(|it| bindings.contains(&it.binding())) {
            let name = resource.path();
            let mut bytes = vec![0; resource.buffer_size().unwrap() as usize];
            if let Some(old_bytes) = self.buffers.get(name) {
                let [from, to] = [old, new].map(|it| it.parameter(name).unwrap());
                for unset in to.carry_over(&mut bytes, &from, old_bytes).unwrap() {
                    assert!(matches!(new.parameter(&unset).unwrap().place(), Place::Buffer { .. }));
                }
            }
            self.buffers.insert(name.to_owned(), bytes);
        }
    }

    /// Checks each number that still has its name and type, and gives the others a value.
    fn check_and_fill(&mut self, shader: &Shader, program: &Program, random: &mut Rng) {
        let earlier = std::mem::take(&mut self.given);
        for buffer in &shader.buffers {
            let size = program.resource(&buffer.name).unwrap().buffer_size().unwrap() as usize;
            let bytes = self.buffers.entry(buffer.name.clone()).or_insert(vec![0; size]);
            for number in numbers(shader, &buffer.name, &buffer.members) {
                let place = program.parameter(&number.0).unwrap().as_field().bytes().unwrap();
                let bits = earlier.get(&number).copied().unwrap_or_else(|| {
                    let bits = random.u32(1..);
                    bytes[place.clone()].copy_from_slice(&bits.to_le_bytes());
                    bits
                });
                assert_eq!(bytes[place], bits.to_le_bytes(), "{}", number.0);
                self.given.insert(number, bits);
            }
        }
    }
}

#[test]
fn every_edit_is_reported_and_no_value_is_lost() {
    let mut made = [0; EDITS as usize];
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let mut shader = Shader::new(&mut random);
        let mut program = shader.link();
        let mut renderer = Renderer::default();
        renderer.check_and_fill(&shader, &program, &mut random);
        for _ in 0..30 {
            let number = random.u32(..EDITS);
            let Some((kind, stale)) = edit(&mut shader, number, &mut random) else { continue };
            made[number as usize] += 1;
            let next = shader.link();
            assert_eq!(Vec::from_iter(next.changes(&shader.link())), []);

            let changes = Vec::from_iter(program.changes(&next));
            let context = format!("seed {seed}, edit {number}: {changes:#?}");
            match kind {
                Some(kind) => assert!(changes.iter().any(|it| it.kind() == kind), "{context}"),
                None => assert!(changes.is_empty(), "{context}"),
            }
            let reported: Invalidated = changes.iter().map(|it| it.invalidates()).collect();
            assert!(reported.contains(stale), "{context}");

            renderer.reload(&program, &next);
            renderer.check_and_fill(&shader, &next, &mut random);
            program = next;
        }
    }
    assert!(made.iter().all(|&count| count >= 5), "{made:?}");
}
