//! The `requires` command: what a device needs, and whether profiles have it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use spirv_lens::error::escaped;
use spirv_lens::requirements::{ApiVersion, ConditionKind, Enabled, Need, Profile, Unmet};
use spirv_lens::{EntryPoint, Requirements};

use crate::{LayoutOptions, Run, complain, json};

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

pub struct Report {
    pub needs: Requirements,
    pub enabled: Enabled,
    /// Why the entry points have no common layout.
    pub layout_error: Option<String>,
    pub verdicts: Vec<Verdict>,
    /// Each file with its own needs, if there are several.
    files: Vec<(String, Requirements)>,
}

pub struct Verdict {
    pub file: String,
    pub profile: Profile,
    pub unmet: Vec<Unmet>,
}

impl Report {
    /// `None` for a single file, and for a need of the layout or of a pair of stages.
    pub fn file_of(&self, need: &Need) -> Option<&str> {
        let has_it = |needs: &Requirements| {
            needs.needs().any(|own| own.alternatives() == need.alternatives() && own == need)
        };
        self.files.iter().find(|file| has_it(&file.1)).map(|file| file.0.as_str())
    }
}

impl<W: Write> Run<W> {
    pub fn requires(
        &mut self,
        arguments: &[PathBuf],
        choices: &LayoutOptions,
        device: &DeviceOptions,
    ) -> io::Result<()> {
        let modules = self.load(arguments);
        let by_file = self.select(&modules);
        // The needs of only some stages would be a wrong answer.
        let is_complete = !self.has_failed;
        let profiles: Vec<_> =
            device.profile.iter().filter_map(|it| self.open_profile(it)).collect();
        if !is_complete {
            return Ok(());
        }
        let names: Vec<String> = modules.iter().map(|(stages, _)| stages.name()).collect();
        let subject = names.join(", ");
        let (mut needs, layout_error) = with_layout(&by_file.concat(), choices);
        for ((_, module), _) in modules.iter().zip(&by_file).filter(|it| it.1.is_empty()) {
            needs.join(&module.requirements());
        }
        if let Some(error) = &layout_error {
            complain(
                &subject,
                format_args!(
                    "note: the limits on descriptors are only those of each entry point alone, since {error}"
                ),
            );
        }
        let mut known = needs.clone();
        known.retain(|need| !need.alternatives().is_empty());
        let enabled = known.enable(device.vulkan.unwrap_or(needs.least_version()));
        let Some(enabled) = self.report(&subject, enabled) else { return Ok(()) };

        let verdict = |(file, profile): (String, Profile)| {
            let profile = device.vulkan.into_iter().fold(profile, Profile::limited_to);
            Verdict { file, unmet: profile.unmet(&needs).collect(), profile }
        };
        let verdicts: Vec<_> = profiles.into_iter().map(verdict).collect();
        self.has_failed |= verdicts.iter().any(|verdict| !verdict.unmet.is_empty());
        let own =
            by_file.iter().map(|entries| Requirements::of_pipeline(entries.iter().copied(), None));
        let files = if names.len() > 1 { names.into_iter().zip(own).collect() } else { Vec::new() };
        let report = Report { needs, enabled, layout_error, verdicts, files };
        match (self.options.json, device.profile.is_empty()) {
            (true, _) => json::requirements(&mut self.out, &report)?,
            (false, true) => write_needs(&mut self.out, &report)?,
            (false, false) => write_verdicts(&mut self.out, &report)?,
        }
        self.out.flush()
    }

    /// A colon may be part of the file's name, so the file that exists decides.
    fn open_profile(&mut self, argument: &Path) -> Option<(String, Profile)> {
        let text = argument.to_str().filter(|_| !argument.exists()).unwrap_or_default();
        let mut splits =
            text.match_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
        let (path, name) = splits.find(|(path, _)| path.is_file()).unwrap_or((argument, None));
        let file = path.to_string_lossy().into_owned();
        let profile = self.report(&file, Profile::open(path, name))?;
        Some((file, profile))
    }
}

/// Without a common layout, each entry point still needs room for its own descriptors.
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

fn in_file(report: &Report, need: &Need) -> String {
    report.file_of(need).map(|file| format!(" [{}]", escaped(file))).unwrap_or_default()
}

fn write_needs(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let enabled = &report.enabled;
    let mut lines: Vec<String> =
        enabled.instance_extensions().map(|it| format!("{it} (on the instance)")).collect();
    lines.extend(enabled.extensions().map(str::to_owned));
    lines.extend(enabled.features().map(|(structure, name)| format!("{structure}::{name}")));
    let nothing = if lines.is_empty() { " nothing" } else { "" };
    writeln!(out, "Under Vulkan {}, enable{nothing}", enabled.version())?;
    lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;

    let heading = |need: &Need| match need.alternatives().first().map(|it| it.kind()) {
        None => 0,
        Some(ConditionKind::Property) => 2,
        Some(ConditionKind::Limit) => 3,
        Some(_) => 1,
    };
    for (at, title) in
        ["Not known, so no device is said to have it", "Needs", "Properties", "Limits"]
            .into_iter()
            .enumerate()
    {
        let mut needs = report.needs.needs().filter(|need| heading(need) == at).peekable();
        if needs.peek().is_some() {
            writeln!(out, "\n{title}")?;
        }
        needs.try_for_each(|need| writeln!(out, "  {need}{}", in_file(report, need)))?;
    }
    Ok(())
}

fn write_verdicts(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for Verdict { profile, unmet, .. } in &report.verdicts {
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
