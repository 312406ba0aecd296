//! Direct3D's register classes.

use std::fmt;

/// The kind of register that Direct3D binds a resource to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterClass {
    /// A sampler: `s`.
    Sampler,
    /// A constant buffer view: `b`.
    Cbv,
    /// A shader resource view: `t`.
    Srv,
    /// An unordered access view: `u`.
    Uav,
}

/// In capitals: `SAMPLER`, `CBV`, `SRV`, `UAV`.
impl fmt::Display for RegisterClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}
