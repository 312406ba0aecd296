//! Lists what each entry point of a shader does with its bindings.
//!
//! `cargo run --example summary -- fixtures/forward.frag.spv`

use std::io::{BufWriter, Write};

use spirv_lens::Module;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: summary FILE.spv")?)?;
    let module = Module::from_bytes(&bytes)?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    for entry in module.entry_points() {
        writeln!(out, "{:?}", entry.name())?;
        for binding in entry.bindings() {
            write!(out, "  {}.{} {}", binding.set(), binding.binding(), entry.access(binding))?;
            match binding.block().ok().and_then(|block| block.size()) {
                Some(size) => writeln!(
                    out,
                    " {size} bytes, members {:?}",
                    entry.usage(binding).member_indices().collect::<Vec<_>>()
                )?,
                None => writeln!(out, " {}", binding.ty())?,
            }
        }
    }
    Ok(out.flush()?)
}
