//! Checking a physical device, and creating a device with what shaders need.

#[rustfmt::skip]
mod generated;
mod info;
mod structures;
mod support;

pub use info::DeviceInfo;
pub use support::DeviceSupport;
