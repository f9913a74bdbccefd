//! Paths relative to the repository root, which GitHub annotations require.

use std::path::{Component, Path, PathBuf};

/// Returns the path of the source `name` relative to the repository root, without `.` or `..`
/// components. A path outside the repository is returned as an absolute path.
pub(super) fn resolve_path(name: &str) -> String {
    let Ok(working_directory) = Path::new(".").canonicalize() else { return name.to_owned() };
    let path = working_directory.join(name);
    let path = path.canonicalize().unwrap_or_else(|_| normalize_lexically(&path));
    let relative = path.strip_prefix(find_root(&working_directory)).unwrap_or(&path);
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The nearest ancestor that has `.git` or is `GITHUB_WORKSPACE`, else `working_directory` itself.
fn find_root(working_directory: &Path) -> &Path {
    let workspace = std::env::var_os("GITHUB_WORKSPACE");
    let workspace = workspace.and_then(|path| Path::new(&path).canonicalize().ok());
    let is_root = |path: &&Path| path.join(".git").exists() || workspace.as_deref() == Some(path);
    working_directory.ancestors().find(is_root).unwrap_or(working_directory)
}

/// Removes `..` components from an absolute path that does not exist, such as one of `--stdin-as`.
fn normalize_lexically(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normalized.pop(),
            other => normalized.push(other),
        }
    }
    normalized
}
