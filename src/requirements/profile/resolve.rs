//! From a profile's name to all that it and its ancestors promise.
//!
//! The profile and its ancestors are visited depth first, each once. Every entry in their lists of
//! capabilities becomes one promise, and [`merge`] then makes one [`Profile`] of the promises.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::file::{Declared, File, Source, invalid};
use super::merge::{self, Promise};
use super::other_files::OtherFiles;
use super::{Profile, stated};
use crate::error::{Error, Result, bail, listed, not_found, quoted};
use crate::limits::{INHERITED_PROFILES, PROFILE_CAPABILITIES, exceeded};
use crate::requirements::support::Support;
use crate::requirements::version::ApiVersion;

/// `list_others` gives the files in which a parent may be. It is called only if a parent is neither
/// in `source` nor in the same file as its child.
pub(super) fn profile<'a>(
    source: &Source<'_>,
    name: Option<&str>,
    list_others: &dyn Fn() -> Vec<Source<'a>>,
) -> Result<Profile> {
    let file = Rc::new(source.read()?);
    let name = chosen_name(&file, name)?;
    let mut family = Family {
        first_file: Rc::clone(&file),
        list_others,
        other_files: None,
        descendants: Vec::new(),
        finished: Vec::new(),
        promises: Vec::new(),
        capability_count: 0,
        version: ApiVersion::V1_0,
    };
    family.visit(&file, name)?;
    Ok(merge::profile(name, family.version, &family.promises))
}

/// The name that the caller asks for, or else that of the file's only profile.
fn chosen_name<'f>(file: &'f File, asked: Option<&'f str>) -> Result<&'f str> {
    let mut names = file.profiles.keys().map(String::as_str);
    match asked {
        Some(name) if file.profiles.contains_key(name) => Ok(name),
        Some(name) => Err(not_found("profile", name, names)),
        None if names.len() > 1 => {
            let names = listed(names.map(quoted));
            bail!(Ambiguous, "the file has several profiles, so name one: {names}")
        }
        None => names.next().ok_or_else(|| invalid("the file has no profile")),
    }
}

/// The state of the walk over a profile and its ancestors.
struct Family<'o, 'a> {
    /// The file of the profile that was asked for.
    first_file: Rc<File>,
    list_others: &'o dyn Fn() -> Vec<Source<'a>>,
    /// Read when first needed.
    other_files: Option<OtherFiles<'a>>,
    /// The profiles whose parents are being visited, from the one that was asked for.
    descendants: Vec<String>,
    /// The profiles that have been visited with all their ancestors.
    finished: Vec<String>,
    promises: Vec<Promise>,
    /// How many capabilities all the visited profiles list, to hold against the limit.
    capability_count: usize,
    /// The highest version among the visited profiles.
    version: ApiVersion,
}

impl Family<'_, '_> {
    /// Adds the promises of a profile and of its ancestors. The limit on their number also bounds the
    /// depth of the recursion.
    fn visit(&mut self, file: &Rc<File>, name: &str) -> Result<()> {
        if self.descendants.len() + self.finished.len() > INHERITED_PROFILES {
            return Err(exceeded("the number of inherited profiles", INHERITED_PROFILES));
        }
        // `OtherFiles` reads a file once for its names and again for its contents.
        let Some(declared) = file.profiles.get(name) else {
            let name = quoted(name);
            return Err(invalid(format!(
                "the file of the profile {name} changed while it was read"
            )));
        };
        self.add_promises(file, name, declared)?;

        self.descendants.push(name.to_owned());
        for parent in &declared.parents {
            self.refuse_cycle(parent)?;
            if !self.finished.contains(parent) {
                let parents_file = self.file_of(parent, name, file)?;
                self.visit(&parents_file, parent)?;
            }
        }
        self.descendants.pop();
        self.finished.push(name.to_owned());
        Ok(())
    }

    fn refuse_cycle(&self, parent: &str) -> Result<()> {
        let Some(start) = self.descendants.iter().position(|it| it == parent) else {
            return Ok(());
        };
        let mut cycle: Vec<String> =
            self.descendants[start..].iter().map(|it| quoted(it)).collect();
        cycle.push(quoted(parent));
        Err(invalid(format!("profiles inherit in a cycle: {}", cycle.join(" from "))))
    }

    /// The file that defines a parent: its child's, or else the first file, or else one of the others.
    fn file_of(&mut self, parent: &str, child: &str, childs_file: &Rc<File>) -> Result<Rc<File>> {
        for file in [childs_file, &self.first_file] {
            if file.profiles.contains_key(parent) {
                return Ok(Rc::clone(file));
            }
        }
        let others = self.other_files.get_or_insert_with(|| OtherFiles::new((self.list_others)()));
        others.find(parent, child).map(Rc::new)
    }

    /// Adds one promise for each entry in a profile's own list of capabilities.
    fn add_promises(&mut self, file: &File, profile: &str, declared: &Declared) -> Result<()> {
        let Some(version) = parse_version(&declared.version) else {
            return Err(invalid(format!(
                "the api-version of {} must be like `1.3.204`, and is {}",
                quoted(profile),
                quoted(&declared.version)
            )));
        };
        self.version = self.version.max(version);

        // A large capability may be listed many times, so each is read only once.
        let mut already_read = BTreeMap::<&str, Support>::new();
        for entry in &declared.capabilities {
            let names = entry.names();
            self.capability_count += names.len();
            if self.capability_count > PROFILE_CAPABILITIES {
                let what = "the number of a profile's capabilities";
                return Err(exceeded(what, PROFILE_CAPABILITIES));
            }
            if names.is_empty() {
                return Err(fault_in(profile, "a list of alternative capabilities is empty"));
            }
            let mut options = Vec::new();
            for name in names {
                if !already_read.contains_key(name.as_str()) {
                    already_read.insert(name, read_capability(file, profile, name, version)?);
                }
                options.push(already_read[name.as_str()].clone());
            }
            self.promises.push(Promise { options });
        }
        Ok(())
    }
}

fn read_capability(file: &File, profile: &str, name: &str, version: ApiVersion) -> Result<Support> {
    let Some(capability) = file.capabilities.get(name) else {
        return Err(fault_in(profile, &format!("the capability {} is not defined", quoted(name))));
    };
    stated::read(capability, version)
        .map_err(|error| fault_in(profile, &format!("capability {}: {error}", quoted(name))))
}

fn fault_in(profile: &str, cause: &str) -> Error {
    invalid(format!("in the profile {}, {cause}", quoted(profile)))
}

/// Takes `1.3` and `1.3.204`.
fn parse_version(text: &str) -> Option<ApiVersion> {
    let numbers = text.split('.').map(|it| it.parse::<u16>().ok()).collect::<Option<Vec<_>>>()?;
    match numbers[..] {
        [1, minor] | [1, minor, _] => Some(ApiVersion::of_minor(minor.try_into().ok()?)),
        _ => None,
    }
}
