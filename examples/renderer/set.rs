//! One descriptor set of a `SharedSet`, with the buffer for its values. This works for any shaders.

use ash::vk;
use spirv_lens::ash_0_38::{AllocateInfo, PoolInfo, WriteInfo};
use spirv_lens::program::{DescriptorWrites, Invalidated, SharedSet};

use crate::Result;
use crate::gpu::{Buffer, Gpu};
use crate::pass::set_layout;

pub struct Set<'g> {
    gpu: &'g Gpu,
    pub shared: SharedSet,
    pub handle: vk::DescriptorSet,
    /// The name of the block that holds its values.
    block: &'static str,
    values: Buffer<'g>,
}

impl<'g> Set<'g> {
    pub fn new(gpu: &'g Gpu, shared: &SharedSet, block: &'static str) -> Result<Self> {
        let layouts = std::slice::from_ref(shared.layout());
        let info = PoolInfo::new(layouts, 1)?;
        let pool = unsafe { gpu.device.create_descriptor_pool(&info.create_info(), None)? };
        let pool = gpu.own(pool, ash::Device::destroy_descriptor_pool);
        let info = AllocateInfo::new(pool, layouts, &[set_layout(gpu, shared.layout())?])?;
        let handle = unsafe { gpu.device.allocate_descriptor_sets(&info.allocate_info())?[0] };
        let values = buffer_for(gpu, shared, block)?;
        let set = Self { gpu, shared: shared.clone(), handle, block, values };
        set.update(&set.writes()?);
        Ok(set)
    }

    /// Starts a list of descriptors, which already has the buffer of values.
    pub fn writes(&self) -> Result<DescriptorWrites> {
        let mut writes = self.shared.descriptor_writes();
        writes.write(self.block, self.values.whole())?;
        Ok(writes)
    }

    pub fn update(&self, writes: &DescriptorWrites) {
        let info = WriteInfo::new(writes, self.shared.set(), self.handle)?;
        unsafe { self.gpu.device.update_descriptor_sets(info.writes(), &[]) };
    }

    /// Changes the values that the data has, and keeps the rest.
    pub fn set_values(&mut self, data: &serde_json::Value) -> Result<()> {
        Ok(self.shared.parameter(self.block)?.write_serde(self.values.bytes, data)?)
    }

    /// Moves the values to where edited shaders have them. Only their buffer can be made again.
    pub fn reload(&mut self, edited: &SharedSet) -> Result<()> {
        let own_binding = edited.resource(self.block)?.binding();
        let mut is_stale = false;
        for change in self.shared.changes(edited) {
            println!("{change}");
            if change.invalidates().intersects(Invalidated::CONTENTS | Invalidated::DESCRIPTORS) {
                if change.binding() != Some(own_binding) {
                    return Err(format!("this edit needs a restart: {change}").into());
                }
                is_stale = true;
            }
        }
        let old = self.shared.parameter(self.block)?;
        self.shared = edited.clone();
        if is_stale {
            let values = buffer_for(self.gpu, edited, self.block)?;
            edited.parameter(self.block)?.carry_over(values.bytes, &old, self.values.bytes)?;
            self.values = values;
            self.update(&self.writes()?);
        }
        Ok(())
    }
}

fn buffer_for<'g>(gpu: &'g Gpu, shared: &SharedSet, block: &str) -> Result<Buffer<'g>> {
    gpu.buffer(shared.resource(block)?.buffer_size().ok_or("not a buffer")?)
}
