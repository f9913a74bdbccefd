//! Converts names to distinct ASCII identifiers.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The length at which a name is truncated, before any prefix or suffix is added.
const MAX_NAME_LENGTH: usize = 60;

/// Returns a distinct identifier for each of `names`, none of which is in the space-separated
/// `keywords`. A name that is already such an identifier is unchanged. `prefix` is prepended to a
/// keyword, and to a name that does not begin with a letter.
pub fn assign_identifiers(names: &[String], prefix: &str, keywords: &str) -> Vec<String> {
    let keywords: FxHashSet<&str> = keywords.split_whitespace().collect();
    let convert_name = |name: &String| {
        let stem = transliterate_name(name);
        let is_valid = stem.starts_with(|first: char| first.is_ascii_alphabetic());
        if is_valid && !keywords.contains(&*stem) { stem } else { format!("{prefix}_{stem}") }
    };
    let mut identifiers: Vec<String> = names.iter().map(convert_name).collect();
    let mut indices = Vec::from_iter(0..names.len());
    indices.sort_by_key(|&index| identifiers[index] != names[index]);
    let (mut used, mut last_suffixes) = (FxHashSet::default(), FxHashMap::default());
    for index in indices {
        let stem = identifiers[index].clone();
        while !used.insert(identifiers[index].clone()) {
            let suffix = last_suffixes.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            identifiers[index] = format!("{stem}_{suffix}");
        }
    }
    identifiers
}

/// Removes accents, writes a minus sign as `m` and a non-ASCII letter as its code point, and joins
/// the words of `name` with underscores.
fn transliterate_name(name: &str) -> String {
    let mut text = String::new();
    let mut characters = name.nfkd().filter(|&it| !is_combining_mark(it)).peekable();
    while let Some(character) = characters.next() {
        let is_word_start = text.is_empty() || text.ends_with(' ');
        match character {
            '_' | '0'..='9' | 'a'..='z' | 'A'..='Z' => text.push(character),
            '-' if is_word_start && characters.peek().is_some_and(char::is_ascii_digit) => {
                text.push('m');
            }
            _ if character.is_alphanumeric() => text += &format!("u{:04x}", character as u32),
            _ => text.push(' '),
        }
    }
    let mut identifier = Vec::from_iter(text.split_whitespace()).join("_");
    identifier.truncate(MAX_NAME_LENGTH);
    identifier
}
