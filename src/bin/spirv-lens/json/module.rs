//! The report of one module.

use serde::Serialize;
use serde_json::Value;
use spirv_lens::reflect::{DescriptorCount, Scalar, SpecConstant};
use spirv_lens::{Binding, Module};

use super::FORMAT;
use super::entry_point::EntryPointRow;
use super::types::{TypeRow, referenced_types};
use super::values::{Identity, Rows, descriptor_name, enumerant, flag_names, id, rows};

#[derive(Serialize)]
pub struct ModuleReport<'m> {
    format: u32,
    file: &'m str,
    version: String,
    generator: GeneratorRow,
    capabilities: Rows<'m, Value>,
    extensions: Rows<'m, &'m str>,
    source: Option<SourceRow<'m>>,
    entry_points: Rows<'m, EntryPointRow<'m>>,
    bindings: Rows<'m, BindingRow<'m>>,
    push_constants: Rows<'m, PushConstantsRow<'m>>,
    spec_constants: Rows<'m, SpecConstantRow<'m>>,
    variables: Rows<'m, VariableRow<'m>>,
    types: Rows<'m, TypeRow<'m>>,
}

impl<'m> ModuleReport<'m> {
    pub fn new(file: &'m str, module: &'m Module<'m>) -> Self {
        let generator = module.generator();
        Self {
            format: FORMAT,
            file,
            version: module.version().to_string(),
            generator: GeneratorRow {
                tool: generator.tool(),
                name: generator.name(),
                version: generator.version(),
            },
            capabilities: rows(module.capabilities().map(enumerant)),
            extensions: rows(module.extensions()),
            source: module.sources().next().map(|source| SourceRow {
                language: enumerant(source.language()),
                version: source.version(),
                file: source.file(),
            }),
            entry_points: rows(module.entry_points().map(EntryPointRow::new)),
            bindings: rows(module.bindings().map(BindingRow::new)),
            push_constants: rows(module.push_constants().map(|block| PushConstantsRow {
                identity: Identity::new(block),
                offset: block.offset(),
                size: block.size(),
            })),
            spec_constants: rows(module.spec_constants().map(SpecConstantRow::new)),
            variables: rows(module.variables().map(|variable| VariableRow {
                identity: Identity::new(variable),
                storage_class: enumerant(variable.storage_class()),
                location: variable.location(),
            })),
            types: rows(referenced_types(module).map(TypeRow::new)),
        }
    }
}

#[derive(Serialize)]
struct GeneratorRow {
    tool: u16,
    name: Option<&'static str>,
    version: u16,
}

#[derive(Serialize)]
struct SourceRow<'m> {
    language: Value,
    version: u32,
    file: Option<&'m str>,
}

#[derive(Serialize)]
struct BindingRow<'m> {
    #[serde(flatten)]
    identity: Identity<'m>,
    set: u32,
    binding: u32,
    descriptor_type: Option<&'static str>,
    descriptor_type_raw: Option<i32>,
    count: Option<u32>,
    runtime_array: bool,
    input_attachment_index: Option<u32>,
    qualifiers: Vec<String>,
    counter: Option<u32>,
    user_type: Option<&'m str>,
    register_class: Option<String>,
}

impl<'m> BindingRow<'m> {
    fn new(binding: Binding<'m>) -> Self {
        Self {
            identity: Identity::new(binding),
            set: binding.set(),
            binding: binding.binding(),
            descriptor_type: binding.descriptor_type().map(descriptor_name),
            descriptor_type_raw: binding.descriptor_type().map(|it| it.as_raw()),
            count: binding.count().fixed(),
            runtime_array: binding.count() == DescriptorCount::Runtime,
            input_attachment_index: binding.input_attachment_index(),
            qualifiers: flag_names(binding.qualifiers()),
            counter: binding.counter().map(id),
            user_type: binding.user_type(),
            register_class: binding.register_class().map(|class| class.to_string()),
        }
    }
}

#[derive(Serialize)]
struct PushConstantsRow<'m> {
    #[serde(flatten)]
    identity: Identity<'m>,
    offset: Option<u64>,
    size: Option<u64>,
}

#[derive(Serialize)]
struct SpecConstantRow<'m> {
    spec_id: u32,
    name: Option<&'m str>,
    r#type: u32,
    default_bits: Option<u64>,
    value_bits: Option<u64>,
    value: Option<Value>,
}

impl<'m> SpecConstantRow<'m> {
    fn new(constant: SpecConstant<'m>) -> Self {
        Self {
            spec_id: constant.spec_id(),
            name: constant.name(),
            r#type: constant.ty().id().as_raw(),
            default_bits: constant.default_bits(),
            value_bits: constant.default_bits().is_some().then(|| constant.value().to_bits()),
            value: constant.scalar_type().is_some().then(|| scalar(constant.value())),
        }
    }
}

fn scalar(value: Scalar) -> Value {
    match (value.as_bool(), value.as_integer()) {
        (Some(truth), _) => truth.into(),
        (_, Some(negative @ ..0)) => (negative as i64).into(),
        (_, Some(_)) => value.to_bits().into(),
        _ => value.as_float().into(),
    }
}

#[derive(Serialize)]
struct VariableRow<'m> {
    #[serde(flatten)]
    identity: Identity<'m>,
    storage_class: Value,
    location: Option<u32>,
}
