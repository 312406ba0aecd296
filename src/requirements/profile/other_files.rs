//! Finds an inherited profile among the files that were not asked for.

use super::file::{File, Source};
use crate::error::{Error, ErrorKind, Result, bail, listed, quoted};

/// How many unreadable files the error for a missing parent names.
const MOST_FAULTS_SHOWN: usize = 4;

/// Only the names of their profiles are kept, since a folder may have many large files.
pub(super) struct OtherFiles<'a> {
    readable: Vec<Readable<'a>>,
    /// For each file that is not one of profiles, its name and what is wrong with it.
    faults: Vec<String>,
}

struct Readable<'a> {
    source: Source<'a>,
    profiles: Vec<String>,
}

impl<'a> OtherFiles<'a> {
    pub(super) fn new(sources: Vec<Source<'a>>) -> Self {
        let mut files = Self { readable: Vec::new(), faults: Vec::new() };
        for source in sources {
            match source.read() {
                Ok(file) => {
                    let profiles = file.profiles.into_keys().collect();
                    files.readable.push(Readable { source, profiles });
                }
                Err(error) => files.faults.push(format!("{} [{error}]", source.describe())),
            }
        }
        files
    }

    /// The file that defines `parent`. Several may do so only if they are copies of one another.
    pub(super) fn find(&self, parent: &str, child: &str) -> Result<File> {
        let inherits = format!("{} inherits from {}", quoted(child), quoted(parent));
        let mut defining =
            self.readable.iter().filter(|file| file.profiles.iter().any(|name| name == parent));
        let Some(first) = defining.next() else { return Err(self.missing(&inherits)) };
        let file = first.source.read()?;
        for other in defining {
            if other.source.read()? != file {
                bail!(
                    Ambiguous,
                    "{inherits}, which {} and {} both define: remove one",
                    first.source.describe(),
                    other.source.describe()
                );
            }
        }
        Ok(file)
    }

    /// The parent may be in a file that could not be read, so the error names those.
    fn missing(&self, inherits: &str) -> Error {
        let mut message = format!("{inherits}, which is missing: put its file beside this one");
        if !self.faults.is_empty() {
            message += "; passed over: ";
            message += &listed(self.faults.iter().take(MOST_FAULTS_SHOWN).cloned());
        }
        Error::new(ErrorKind::NotFound, message)
    }
}
