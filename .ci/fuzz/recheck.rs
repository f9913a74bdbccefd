//! No certificate file causes a panic, or changes a verdict to anything but undecided.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use rlproof::claims::{CertificateFile, Options, Problem, Report, Status};
use rlproof::solve::Solvers;
use serde_json::{Value, json};

/// Each problem of `certified/`, with its original report and certificates.
static ORIGINALS: LazyLock<Vec<(Problem, Report, Value)>> = LazyLock::new(|| {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("certified");
    let mut paths: Vec<_> =
        directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| record_certificates(path)).collect()
});

fn record_certificates(path: &Path) -> (Problem, Report, Value) {
    let problem = Problem::load(path, &[]).unwrap();
    let report = problem
        .check(&Solvers, &Options { record_certificates: true, ..Options::default() })
        .unwrap();
    let file = serde_json::to_value(CertificateFile::from_report(&report)).unwrap();
    (problem, report, file)
}

/// Returns `pointer`, the JSON pointer to `value`, and the pointers to all its descendants.
fn list_pointers(value: &Value, pointer: String) -> Vec<String> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let descendants =
        parts.into_iter().flat_map(|(key, part)| list_pointers(part, format!("{pointer}/{key}")));
    [pointer.clone()].into_iter().chain(descendants).collect()
}

/// Returns the JSON pointer that `index` selects among the certificates of `file`.
fn select_pointer(file: &Value, index: u16) -> String {
    let mut pointers = list_pointers(&file["statements"], "/statements".to_owned());
    pointers.swap_remove(usize::from(index) % pointers.len())
}

/// Applies the edit that `line` encodes: two bytes for the pointer index, one for the kind, and an
/// argument.
fn apply_edit(file: &mut Value, line: &[u8]) -> Option<()> {
    let [low, high, kind, ref argument @ ..] = *line else { return None };
    let [x, y, z] = [0, 1, 2].map(|index| argument.get(index).copied().unwrap_or(0));
    let target = file.pointer_mut(&select_pointer(file, u16::from_le_bytes([low, high])))?;
    match (kind % 8, target) {
        (0, target) => *target = serde_json::from_slice(argument).ok()?,
        (1, target) => {
            let (_, _, source_file) = &ORIGINALS[usize::from(x) % ORIGINALS.len()];
            *target = source_file
                .pointer(&select_pointer(source_file, u16::from_le_bytes([y, z])))?
                .clone();
        }
        (2, Value::String(text)) => *text = String::from_utf8_lossy(argument).into_owned(),
        (_, Value::String(text)) => *text = format!("{}/{}", x as i8 % 8, 1 + y % 8),
        (2, target @ Value::Number(_)) => *target = json!(u32::MAX - u32::from(x)),
        (_, target @ Value::Number(_)) => *target = json!(x % 8),
        (2 | 3, Value::Array(items)) => items.push(items.get(usize::from(x % 8))?.clone()),
        (_, Value::Array(items)) if !items.is_empty() => {
            items.remove(usize::from(x) % items.len());
        }
        (_, target) => *target = Value::Null,
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&selector, edits)) = bytes.split_first() else { return };
    let (problem, original, file) = &ORIGINALS[usize::from(selector) % ORIGINALS.len()];
    let mut forged = file.clone();
    // Without fingerprints, the replay also runs its trial checks on the edited entries.
    if selector >= 128 {
        forged["fingerprints"] = json!([]);
    }
    for line in edits.split(|&byte| byte == b'\n') {
        apply_edit(&mut forged, line);
    }
    let Ok(file) = CertificateFile::parse(&forged.to_string()) else { return };
    let report = problem.recheck(&file, &Options::default()).unwrap();
    for (original, verdict) in original.verdicts.iter().zip(&report.verdicts) {
        let allowed = [original.status(), Status::Undecided];
        assert!(allowed.contains(&verdict.status()), "{}\n{forged}", verdict.statement);
    }
});
