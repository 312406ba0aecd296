//! The checksum of a stored program, where a wrong number may well be a valid offset or size.
//!
//! It leaves out the layout and the requirements, whose own formats may be migrated.

use super::Stored;

fn text(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.iter().map(|&byte| byte.into())
}

pub(super) fn of(stored: &Stored) -> u32 {
    let mut words = Vec::new();
    for module in &stored.modules {
        words.extend(&module.declarations);
        for (spec_id, value) in &module.specialization {
            words.extend([*spec_id].into_iter().chain(text(value)));
        }
        words.extend(module.booleans.iter().flat_map(|&(ty, member)| [ty, member]));
    }
    for stage in &stored.stages {
        words.extend([stage.module, stage.stage, stage.device_address_access]);
        words.extend(text(&stage.name).chain(stage.workgroup_size.into_iter().flatten()));
        for input in &stage.inputs {
            words.extend([input.continues.into(), input.location, input.format as u32]);
            let names = input.name.iter().chain(&input.semantic);
            words.extend(names.flat_map(|name| text(name.as_bytes())));
        }
        let sizes = [stage.ray_payload_size, stage.hit_attribute_size, stage.shader_record_size];
        words.extend(sizes.iter().flatten().flat_map(|&size| [size as u32, (size >> 32) as u32]));
    }
    for it in &stored.variables {
        words.extend([it.module, it.id, it.used, it.read, it.written, it.atomic]);
        words.push(it.depth_compared.into());
    }
    crate::hash::checksum(&words)
}
