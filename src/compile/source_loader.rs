//! Where the text of imported files comes from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// Opens the files that a problem imports.
///
/// Each `path` is the directory of the importing file joined with the text of the `import`. The
/// caller decodes the bytes and limits their number. `import "std"` opens no file.
pub trait SourceLoader {
    /// Opens the file at `path` for reading.
    fn open_file(&self, path: &Path) -> io::Result<Box<dyn Read + '_>>;

    /// Returns a key that is equal for two paths to the same file, by which repeated and cyclic
    /// imports are detected. The default resolves `.` and `..` lexically.
    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        let mut canonical = PathBuf::from(".");
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if canonical.file_name().is_some() => _ = canonical.pop(),
                _ => canonical.push(component),
            }
        }
        canonical
    }
}

/// Reads regular files from the file system. This is the default loader.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileSystemLoader;

impl SourceLoader for FileSystemLoader {
    fn open_file(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        // Opening a FIFO or reading a device could block forever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        Ok(Box::new(File::open(path)?))
    }

    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}

/// Serves files from memory, and never accesses the file system.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl MemoryLoader {
    /// Adds the file at `path`, or replaces its `contents`.
    pub fn insert_file(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.files.insert(self.canonicalize_path(path.as_ref()), contents.into());
    }
}

impl SourceLoader for MemoryLoader {
    fn open_file(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        match self.files.get(&self.canonicalize_path(path)) {
            Some(contents) => Ok(Box::new(contents.as_slice())),
            None => Err(io::Error::new(io::ErrorKind::NotFound, "the loader has no such file")),
        }
    }
}
