//! Streams JSON with its keys in order, so that a large report is never held in memory.

use std::io::{self, Write};

use serde_json::Value;

pub struct Object<'w> {
    out: &'w mut dyn Write,
    is_empty: bool,
}

/// Writes one object, whose keys `fill` adds.
pub fn object(
    out: &mut dyn Write,
    fill: impl FnOnce(&mut Object<'_>) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"{")?;
    fill(&mut Object { out, is_empty: true })?;
    out.write_all(b"}")
}

impl Object<'_> {
    fn key(&mut self, key: &str) -> io::Result<()> {
        let start: &[u8] = if std::mem::take(&mut self.is_empty) { b"\"" } else { b",\"" };
        [start, key.as_bytes(), b"\":"].iter().try_for_each(|part| self.out.write_all(part))
    }

    pub fn put(&mut self, key: &str, value: impl Into<Value>) -> io::Result<()> {
        self.key(key)?;
        Ok(serde_json::to_writer(&mut *self.out, &value.into())?)
    }

    /// An object, or `null`.
    pub fn nested<T>(
        &mut self,
        key: &str,
        item: Option<T>,
        fill: impl FnOnce(&mut Object<'_>, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.key(key)?;
        match item {
            Some(item) => object(self.out, |row| fill(row, item)),
            None => self.out.write_all(b"null"),
        }
    }

    /// An array with one object for each item.
    pub fn rows<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut Object<'_>, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.key(key)?;
        self.out.write_all(b"[")?;
        for (position, item) in items.into_iter().enumerate() {
            self.out.write_all(if position == 0 { b"" } else { b"," })?;
            object(self.out, |row| fill(row, item))?;
        }
        self.out.write_all(b"]")
    }
}
