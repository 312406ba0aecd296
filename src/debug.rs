//! `Debug` for the types whose fields would say too much or too little.

/// Shows what some accessors give. Those must not lead back to the value, because types may form cycles.
macro_rules! debug_by_accessors {
    ($name:ident $(<$lifetime:lifetime>)?: $($accessor:ident)*) => {
        impl std::fmt::Debug for $name $(<$lifetime>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($accessor), &self.$accessor()))*
                    .finish_non_exhaustive()
            }
        }
    };
}

/// Shows what `Display` does.
macro_rules! debug_by_display {
    ($name:ty) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
