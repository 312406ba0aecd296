//! The `requires` command: what a device needs, and whether profiles have it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use spirv_lens::error::escaped;
use spirv_lens::requirements::{ApiVersion, ConditionKind, Enabled, Need, Profile, Unmet};
use spirv_lens::{EntryPoint, Requirements};

use crate::input::Argument;
use crate::{Inputs, LayoutOptions, Run, complain, json};

#[derive(Args)]
pub struct DeviceOptions {
    /// The version that the application asks for [default: the lowest that takes the modules]
    #[arg(long, value_name = "1.N", value_parser = parse_version)]
    vulkan: Option<ApiVersion>,
    /// Fail unless this Vulkan profile meets every need; may be repeated
    #[arg(long, value_name = "FILE[:NAME]")]
    profile: Vec<PathBuf>,
}

fn parse_version(text: &str) -> Result<ApiVersion, &'static str> {
    let known =
        [ApiVersion::V1_0, ApiVersion::V1_1, ApiVersion::V1_2, ApiVersion::V1_3, ApiVersion::V1_4];
    let found = known.into_iter().find(|version| version.to_string() == text);
    found.ok_or("write one of 1.0, 1.1, 1.2, 1.3 and 1.4")
}

/// All that the command prints, as text or as JSON.
pub struct Report {
    pub needs: Requirements,
    pub enabled: Enabled,
    /// Why the entry points have no common layout.
    pub layout_error: Option<String>,
    pub verdicts: Vec<Outcome>,
    /// Each file with its own needs, if there are several.
    files: Vec<(String, Requirements)>,
}

/// How one profile fares.
pub struct Outcome {
    pub file: String,
    pub profile: Profile,
    pub unmet: Vec<Unmet>,
}

impl Report {
    /// The first file that causes a need. `None` for a single file, and for a need of the layout or of
    /// a pair of stages.
    pub fn file_of(&self, need: &Need) -> Option<&str> {
        let (name, _) =
            self.files.iter().find(|(_, needs)| needs.needs().any(|own| own == need))?;
        Some(name)
    }
}

impl<W: Write> Run<W> {
    pub fn requires(&mut self, pipeline: &Inputs, device: &DeviceOptions) -> io::Result<()> {
        let Inputs { options, choices, files } = pipeline;
        let modules = self.load(files, Argument::parse, &options.spec);
        let by_file = self.select(&modules);
        let has_all_stages = !self.has_failed;
        let profiles: Vec<_> =
            device.profile.iter().filter_map(|it| self.open_profile(it)).collect();
        // The needs of only some stages would be a wrong answer. The profiles have been opened all the
        // same, so that one run reports the faults of every input.
        if !has_all_stages {
            return Ok(());
        }
        let names: Vec<String> = modules.iter().map(|(argument, _)| argument.name()).collect();
        let subject = names.join(", ");
        let (mut needs, layout_error) = with_layout(&by_file.concat(), choices);
        // A module from which no entry point is chosen must still be created.
        for ((_, module), entries) in modules.iter().zip(&by_file) {
            if entries.is_empty() {
                needs.join(&module.requirements());
            }
        }
        if let Some(error) = &layout_error {
            // A check that could not be made does not pass.
            if !profiles.is_empty() {
                let unjudged = format!("the needs of the layout, since {error}");
                needs.join(&Requirements::unknown(&unjudged));
            }
            let note = "the limits on descriptors are only those of each entry point alone";
            complain(&subject, format_args!("note: {note}, since {error}"));
        }
        // `enable` would fail for an unknown need, and the report lists those on their own.
        let mut known = needs.clone();
        known.retain(|need| !need.alternatives().is_empty());
        let enabled = known.enable(device.vulkan.unwrap_or(needs.least_version()));
        let Some(enabled) = self.report(&subject, enabled) else { return Ok(()) };

        let mut verdicts = Vec::new();
        for (file, mut profile) in profiles {
            if let Some(version) = device.vulkan {
                profile = profile.limited_to(version);
            }
            verdicts.push(Outcome { file, unmet: profile.unmet(&needs).collect(), profile });
        }
        self.has_failed |= verdicts.iter().any(|verdict| !verdict.unmet.is_empty());
        let mut files = Vec::new();
        if names.len() > 1 {
            for (name, entries) in names.into_iter().zip(by_file) {
                files.push((name, Requirements::of_pipeline(entries, None)));
            }
        }
        let report = Report { needs, enabled, layout_error, verdicts, files };
        if options.json {
            json::requirements(&report).write_line(&mut self.out)?;
        } else if device.profile.is_empty() {
            write_enabled(&mut self.out, &report.enabled)?;
            write_needs(&mut self.out, &report)?;
        } else {
            write_verdicts(&mut self.out, &report)?;
        }
        self.out.flush()
    }

    /// The profile with the name of its file; `None` after an error has been reported.
    fn open_profile(&mut self, argument: &Path) -> Option<(String, Profile)> {
        let argument = Argument::parse(argument);
        let file = argument.name();
        let profile =
            self.report(&file, Profile::open(argument.file, argument.choice.as_deref()))?;
        Some((file, profile))
    }
}

/// The needs of the entry points and their layout, and the error if they have no common layout. Then
/// each entry point still needs room for its own descriptors.
fn with_layout(
    entry_points: &[EntryPoint<'_>],
    choices: &LayoutOptions,
) -> (Requirements, Option<String>) {
    let layout = choices.build(entry_points);
    let mut needs = Requirements::of_pipeline(entry_points.iter().copied(), layout.as_ref().ok());
    if layout.is_err() {
        let least = LayoutOptions {
            runtime_array_count: choices.runtime_array_count.or(Some(1)),
            ..*choices
        };
        for own in entry_points.iter().filter_map(|&entry| least.build(&[entry]).ok()) {
            needs.join(&own.requirements());
        }
    }
    (needs, layout.err())
}

/// What follows a need to say which file causes it, if anything.
fn in_file(report: &Report, need: &Need) -> String {
    report.file_of(need).map(|file| format!(" [{}]", escaped(file))).unwrap_or_default()
}

fn write_enabled(out: &mut dyn Write, enabled: &Enabled) -> io::Result<()> {
    let mut lines: Vec<String> =
        enabled.instance_extensions().map(|it| format!("{it} (on the instance)")).collect();
    lines.extend(enabled.extensions().map(str::to_owned));
    lines.extend(enabled.features().map(|(structure, name)| format!("{structure}::{name}")));
    let nothing = if lines.is_empty() { " nothing" } else { "" };
    writeln!(out, "Under Vulkan {}, enable{nothing}", enabled.version())?;
    lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
}

const UNKNOWN: &str = "Not known, so no device is said to have it";
const NEEDS: &str = "Needs";
const PROPERTIES: &str = "Properties";
const LIMITS: &str = "Limits";

fn heading_of(need: &Need) -> &'static str {
    match need.alternatives().first().map(|it| it.kind()) {
        None => UNKNOWN,
        Some(ConditionKind::Property) => PROPERTIES,
        Some(ConditionKind::Limit) => LIMITS,
        Some(_) => NEEDS,
    }
}

fn write_needs(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for heading in [UNKNOWN, NEEDS, PROPERTIES, LIMITS] {
        let needs: Vec<_> = report.needs.needs().filter(|it| heading_of(it) == heading).collect();
        if !needs.is_empty() {
            writeln!(out, "\n{heading}")?;
        }
        for need in needs {
            writeln!(out, "  {need}{}", in_file(report, need))?;
        }
    }
    Ok(())
}

fn write_verdicts(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for Outcome { profile, unmet, .. } in &report.verdicts {
        let outcome = match unmet.len() {
            0 => "meets every need".to_owned(),
            1 => "fails 1 need".to_owned(),
            count => format!("fails {count} needs"),
        };
        writeln!(out, "{} (Vulkan {}) {outcome}", escaped(profile.name()), profile.version())?;
        unmet.iter().try_for_each(|it| writeln!(out, "  {it}{}", in_file(report, it.need())))?;
    }
    Ok(())
}
