//! From a profile's name to all that it and its ancestors promise.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::file::{File, Listed, Source, invalid};
use super::{Profile, guarantees, stated};
use crate::error::{Error, ErrorKind, Result, listed, not_found, quoted};
use crate::limits::{INHERITED_PROFILES, PROFILE_CAPABILITIES, exceeded};
use crate::requirements::ApiVersion;
use crate::requirements::support::Support;
use crate::requirements::table::Member;

/// `others` is called only if a parent is not in the same file as its child.
pub(super) fn profile<'a>(
    source: &Source<'_>,
    name: Option<&str>,
    others: &dyn Fn() -> Vec<Source<'a>>,
) -> Result<Profile> {
    let file = Rc::new(source.read()?);
    let names = || file.profiles.keys().map(String::as_str);
    let name = match (name, file.profiles.len()) {
        (Some(name), _) if file.profiles.contains_key(name) => name,
        (Some(name), _) => return Err(not_found("profile", name, names())),
        (None, 0 | 1) => names().next().ok_or_else(|| invalid("the file has no profile"))?,
        (None, _) => {
            let message = format!(
                "the file has several profiles, so name one: {}",
                listed(names().map(quoted))
            );
            return Err(Error::new(ErrorKind::Ambiguous, message));
        }
    };
    let mut family = Family {
        first: Rc::clone(&file),
        others,
        shelf: None,
        path: Vec::new(),
        done: Vec::new(),
        promises: Vec::new(),
        capabilities: 0,
        version: ApiVersion::V1_0,
    };
    family.visit(&file, name)?;
    Ok(family.finish(name))
}

struct Family<'o, 'a> {
    first: Rc<File>,
    others: &'o dyn Fn() -> Vec<Source<'a>>,
    shelf: Option<Shelf<'a>>,
    /// From the profile that was asked for to the one being read.
    path: Vec<String>,
    done: Vec<String>,
    /// A device has at least one of each list. Each has the version of the profile that lists it.
    promises: Vec<Vec<Support>>,
    capabilities: usize,
    version: ApiVersion,
}

impl Family<'_, '_> {
    fn visit(&mut self, file: &Rc<File>, name: &str) -> Result<()> {
        if self.path.len() + self.done.len() > INHERITED_PROFILES {
            return Err(exceeded("the number of inherited profiles", INHERITED_PROFILES));
        }
        let Some(declared) = file.profiles.get(name) else {
            return Err(invalid(format!(
                "the file of the profile {} changed while it was read",
                quoted(name)
            )));
        };
        let version = parse_version(&declared.version).ok_or_else(|| {
            let found = quoted(&declared.version);
            invalid(format!(
                "the api-version of {} must be like `1.3.204`, and is {found}",
                quoted(name)
            ))
        })?;
        self.version = self.version.max(version);
        self.add_capabilities(file, name, &declared.capabilities, version)?;

        self.path.push(name.to_owned());
        for parent in &declared.parents {
            if let Some(start) = self.path.iter().position(|it| it == parent) {
                let cycle: Vec<_> =
                    self.path[start..].iter().chain([parent]).map(|it| quoted(it)).collect();
                return Err(invalid(format!(
                    "profiles inherit in a cycle: {}",
                    cycle.join(" from ")
                )));
            }
            if !self.done.contains(parent) {
                let near =
                    [file, &self.first].into_iter().find(|it| it.profiles.contains_key(parent));
                let home = match near {
                    Some(home) => Rc::clone(home),
                    None => self
                        .shelf
                        .get_or_insert_with(|| Shelf::new((self.others)()))
                        .find(parent, name)?,
                };
                self.visit(&home, parent)?;
            }
        }
        self.done.extend(self.path.pop());
        Ok(())
    }

    fn add_capabilities(
        &mut self,
        file: &File,
        profile: &str,
        all: &[Listed],
        version: ApiVersion,
    ) -> Result<()> {
        let mut read = BTreeMap::<&str, Support>::new();
        for item in all {
            let names = match item {
                Listed::One(name) => std::slice::from_ref(name),
                Listed::AnyOf(names) => names,
            };
            self.capabilities += names.len();
            if self.capabilities > PROFILE_CAPABILITIES {
                return Err(exceeded(
                    "the number of a profile's capabilities",
                    PROFILE_CAPABILITIES,
                ));
            }
            let fault =
                |cause: String| invalid(format!("in the profile {}, {cause}", quoted(profile)));
            if names.is_empty() {
                return Err(fault("a list of alternative capabilities is empty".to_owned()));
            }
            let mut options = Vec::new();
            for name in names {
                if !read.contains_key(name.as_str()) {
                    let capability = (file.capabilities.get(name)).ok_or_else(|| {
                        fault(format!("the capability {} is not defined", quoted(name)))
                    })?;
                    let mut support = stated::read(capability)
                        .map_err(|error| fault(format!("capability {}: {error}", quoted(name))))?;
                    support.version = version;
                    read.insert(name, support);
                }
                options.extend(read.get(name.as_str()).cloned());
            }
            self.promises.push(options);
        }
        Ok(())
    }

    fn finish(self, name: &str) -> Profile {
        let (single, several): (Vec<_>, Vec<_>) =
            self.promises.into_iter().partition(|it| it.len() == 1);
        let certain = single.iter().flatten().fold(Support::new(self.version), merged);
        let option = |option: &Support| guarantees::filled(merged(certain.clone(), option));
        let choices = several.iter().map(|options| options.iter().map(option).collect()).collect();
        Profile { name: name.to_owned(), certain: guarantees::filled(certain), choices }
    }
}

fn merged(mut whole: Support, part: &Support) -> Support {
    part.extensions().iter().for_each(|&extension| whole.add_extension(extension));
    // What an ancestor says for an older version must not undercut what a newer one guarantees.
    let floors = (part.version < whole.version)
        .then(|| [part.version, whole.version].map(|it| guarantees::filled(Support::new(it))));
    for member in Member::all() {
        let Some(value) = part.value(member) else { continue };
        stated::raise(&mut whole, member, value);
        if let Some([old, new]) = &floors {
            let raised = new.value(member).filter(|&it| Some(it) != old.value(member));
            raised.into_iter().for_each(|floor| stated::raise(&mut whole, member, floor));
        }
    }
    whole
}

fn parse_version(text: &str) -> Option<ApiVersion> {
    let numbers = text.split('.').map(|it| it.parse::<u16>().ok()).collect::<Option<Vec<_>>>()?;
    match numbers[..] {
        [1, minor] | [1, minor, _] => Some(ApiVersion::of_minor(minor.try_into().ok()?)),
        _ => None,
    }
}

/// The other files. Only their profiles' names are kept, since a folder may be large.
struct Shelf<'a> {
    files: Vec<(Source<'a>, Result<Vec<String>>)>,
}

impl<'a> Shelf<'a> {
    fn new(sources: Vec<Source<'a>>) -> Self {
        let names = |source: &Source<'_>| Ok(source.read()?.profiles.into_keys().collect());
        Self {
            files: sources
                .into_iter()
                .map(|it| (names(&it), it))
                .map(|(names, it)| (it, names))
                .collect(),
        }
    }

    fn find(&self, parent: &str, child: &str) -> Result<Rc<File>> {
        let inherits = format!("{} inherits from {}", quoted(child), quoted(parent));
        let has_it = |names: &Vec<String>| names.iter().any(|name| name == parent);
        let mut homes =
            self.files.iter().filter(|it| it.1.as_ref().is_ok_and(has_it)).map(|it| &it.0);
        let Some(home) = homes.next() else {
            let faults = self.files.iter().filter_map(|(source, names)| {
                Some(format!("{} [{}]", source.describe(), names.as_ref().err()?))
            });
            let faults: Vec<_> = faults.take(4).collect();
            let note = if faults.is_empty() {
                String::new()
            } else {
                format!("; passed over: {}", listed(faults))
            };
            let message =
                format!("{inherits}, which is missing: put its file beside this one{note}");
            return Err(Error::new(ErrorKind::NotFound, message));
        };
        let file = home.read()?;
        for other in homes {
            if other.read()? != file {
                let message = format!(
                    "{inherits}, which {} and {} both define: remove one",
                    home.describe(),
                    other.describe()
                );
                return Err(Error::new(ErrorKind::Ambiguous, message));
            }
        }
        Ok(Rc::new(file))
    }
}
