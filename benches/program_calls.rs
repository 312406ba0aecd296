//! Makes one call about the modules of a shape of `scale_programs.py`. It prints a number that sums
//! up the answers, and for some calls a figure that only they can measure.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use spirv_lens::program::{Bundle, Descriptor, SharedSet};
use spirv_lens::{Access, ErrorKind, Module, Program};

use crate::{Result, link};

const BUFFER: Descriptor = Descriptor::Buffer { buffer: 1, offset: 0, range: 1 << 20 };

pub fn run(call: &str, folder: &Path) -> Result<()> {
    let mut modules = Vec::new();
    for number in 0..folder.read_dir()?.count() {
        let bytes = std::fs::read(folder.join(format!("{number}.spv")))?;
        modules.push(Module::from_bytes(&bytes)?.into_owned());
    }
    let all = Vec::from_iter(&modules);
    match call {
        "link" => println!("{}", link(&all)?.resources().count()),
        "parameters" => println!("{}", link(&all)?.parameters()?.count()),
        "typo" => {
            let kind = link(&all)?.parameter("typo").err().map(|error| error.kind());
            println!("{}", usize::from(kind == Some(ErrorKind::NotFound)));
        }
        "write" => {
            let mut writes = link(&all)?.descriptor_writes();
            let seconds = least_seconds(2000, || Ok(writes.write("scene", BUFFER).map(drop)?))?;
            println!("{} {seconds}", writes.in_set(0).count());
        }
        "write_foreign" => {
            let resource = link(&all)?.resource("b0")?;
            let mut writes = link(&all)?.descriptor_writes();
            let write = || Ok(writes.write_elements(&resource, 0, [BUFFER]).map(drop)?);
            let seconds = least_seconds(2000, write)?;
            println!("{} {seconds}", writes.in_set(0).count());
        }
        "changes" => println!("{}", link(&all[..1])?.changes(&link(&all[1..])?).len()),
        "carry_over" => carry_over(&link(&all[..1])?, &link(&all[1..])?)?,
        "link_variants" => {
            let family = modules.iter().map(Module::entry_points);
            let material = SharedSet::new(0, &Program::builder([]).link_variants(family)?)?;
            let own = material.parameter("material")?;
            let last = own.parameter(&format!("own{}", modules.len() - 1))?;
            println!("{}", last.as_field().bytes()?.start / 4 - 16);
        }
        "materials" => {
            let family = modules.iter().map(Module::entry_points);
            let set = SharedSet::new(0, &Program::builder([]).link_variants(family)?)?;
            let mut bytes = vec![0; 1 << 20];
            let mut unwritten = 0;
            for variant in 0..modules.len() {
                let file =
                    serde_json::json!({"m0": 1, format!("own{variant}"): 2, "albedo": "a.png"});
                set.parameter("material")?.write_serde(&mut bytes, &file)?;
                unwritten += set.descriptor_writes().write("material", BUFFER)?.unwritten().count();
            }
            println!("{unwritten}");
        }
        "bundle" => {
            let pipelines = modules
                .iter()
                .enumerate()
                .map(|(at, it)| (at.to_string(), Program::builder(it.entry_points())));
            let all = pipelines
                .fold(Bundle::builder(), |all, (name, builder)| all.pipeline(name, builder));
            let bundle = all.share(0).link()?;
            let stored = postcard::to_allocvec(&bundle)?;
            let code: usize = modules.iter().map(|it| size_of_val(it.words())).sum();
            let loaded: Bundle = postcard::from_bytes(&stored)?;
            assert!(
                stored.len() < code * 12 / 10 + 2048 * modules.len()
                    && loaded.warnings().len() == 0
            );
            println!("{}", loaded.programs().len());
        }
        "pointer" => {
            let program = link(&all)?;
            let last = program.pointers().last().ok_or("no pointer")?;
            let written = program.pointer(last.path())?.access() == Access::WRITE;
            println!("{}", usize::from(written));
        }
        _ => return Err(format!("unknown call {call}").into()),
    }
    Ok(())
}

/// Prints the number of particles whose floats came out in reverse, and how many plain copies that took.
fn carry_over(old: &Program, new: &Program) -> Result<()> {
    let from = old.parameter("swarm")?;
    let to = new.parameter("swarm")?;
    let floats = from.as_field().bytes()?.end / 4;
    let old_values = Vec::from_iter((0..floats).map(|at| (at % 8) as u32));
    let mut values = vec![0_u32; floats];
    let copying = least_seconds(1, || {
        black_box(&mut values).copy_from_slice(&old_values);
        Ok(())
    })?;
    let carrying = least_seconds(1, || {
        let bytes = bytemuck::cast_slice_mut(&mut values);
        Ok(to.carry_over(bytes, &from, bytemuck::cast_slice(&old_values)).map(drop)?)
    })?;
    let reversed = values.chunks(8).filter(|particle| *particle == [7, 6, 5, 4, 3, 2, 1, 0]);
    println!("{} {}", reversed.count(), carrying / copying);
    Ok(())
}

/// The least time of three rounds, each of this many calls.
fn least_seconds(calls: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut least = f64::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}
