//! Detects mistyped entries and foreign syntax in a list of names, which has no terminator.

use crate::diagnostic::Diagnostic;
use crate::formats::text::{Text, quote_excerpt};

/// The keywords of the preamble, which a line may begin with when its colon is missing.
const PREAMBLE_KEYWORDS: [&str; 6] =
    ["discount", "values", "states", "actions", "observations", "start"];
/// The arguments of `values:`.
const SENSE_KEYWORDS: [&str; 4] = ["reward", "rewards", "cost", "costs"];
/// The keywords that stand for a row or a matrix.
const MATRIX_KEYWORDS: [&str; 3] = ["uniform", "identity", "reset"];
/// Text that starts a comment in other languages.
const COMMENT_MARKERS: [&str; 7] = ["//", "/*", "%", ";", "--", "<!--", "!"];

/// Checks that `names`, the consecutive tokens of a declaration, are all intended as names.
pub fn check_names(text: Text<'_>, names: &[&str]) -> Result<(), Diagnostic> {
    let continuation_lines = split_lines(text, names).skip(1);
    let mistyped_line = continuation_lines.filter(|line| resembles_entry(line)).map(|line| line[0]);
    let mistyped_pair = names.windows(2).filter(|pair| is_entry_without_colon(pair[0], pair[1]));
    if let Some(keyword) = mistyped_line.chain(mistyped_pair.map(|pair| pair[0])).next() {
        let message =
            format!("{} appears to begin an entry, but has no colon", quote_excerpt(keyword));
        return Err(text
            .make_error(keyword, message)
            .with_help("add the colon; if this is a name, rename it"));
    }
    for name in names {
        if let Some(help) = diagnose_punctuation(name) {
            return Err(text
                .make_error(name, format!("{} cannot be a name", quote_excerpt(name)))
                .with_help(help));
        }
    }
    Ok(())
}

/// Checks the `names` declared by `keyword` for text that is not intended as a name. A name that
/// satisfies `is_referenced` is intended, and so is the rest of its line.
pub fn check_referenced(
    text: Text<'_>,
    keyword: &str,
    names: &[&str],
    is_referenced: impl Fn(&str) -> bool,
) -> Result<(), Diagnostic> {
    let is_decoration =
        |name: &&&str| !name.contains(char::is_alphanumeric) && !is_referenced(name);
    if let Some(name) = names.iter().find(is_decoration) {
        let message =
            format!("{} has no letter or digit, and no entry refers to it", quote_excerpt(name));
        return Err(text.make_error(name, message).with_help("a comment starts with `#`"));
    }
    let lines: Vec<_> = split_lines(text, names).collect();
    let keyword_indentation = get_indentation(text, keyword);
    let is_indented = |line: &[&str]| get_indentation(text, line[0]) > keyword_indentation;
    // One name per line, on at least two unindented lines below the keyword.
    let is_column = lines.len() == names.len()
        && names
            .iter()
            .filter(|name| has_line_break_between(text, keyword, name) && !is_indented(&[name]))
            .count()
            > 1;
    let is_stray = |line: &&&[&str]| {
        !line.iter().any(|name| is_referenced(name))
            && (resembles_setting(line[0]) || !(is_column || is_indented(line)))
    };
    let Some(line) = lines.iter().skip(1).find(is_stray) else { return Ok(()) };
    let help = match resembles_setting(line[0]) {
        true => "write `discount:` or `values:` with a colon; if this is a name, rename it",
        false => "start a comment with `#`, or indent the line if these are names",
    };
    let message = "this line continues a list of names, but no entry refers to any of them";
    Err(text.make_error(line[0], message).with_help(help))
}

/// Whether `token` begins like a mistyped `discount:` or `values:` entry.
fn resembles_setting(token: &str) -> bool {
    ["discount", "gamma=", "values"].iter().any(|prefix| token.to_lowercase().starts_with(prefix))
}

/// Returns the length of the leading whitespace on the line of `token`.
fn get_indentation(text: Text<'_>, token: &str) -> usize {
    let before = &text.source[..text.span(token).start as usize];
    let prefix = before.rsplit(['\n', '\r']).next().unwrap_or(before);
    prefix.len() - prefix.trim_start().len()
}

fn has_line_break_between(text: Text<'_>, left: &str, right: &str) -> bool {
    let gap = text.span(left).end as usize..text.span(right).start as usize;
    text.source[gap].contains(['\n', '\r'])
}

/// Groups consecutive `tokens` of `text` by line.
fn split_lines<'a>(text: Text<'a>, tokens: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    tokens.chunk_by(move |left, right| !has_line_break_between(text, left, right))
}

/// Whether a `line` that continues a list of names has the form of an entry.
fn resembles_entry(line: &[&str]) -> bool {
    match *line {
        [] | [_] => false,
        [_, argument] if is_among(argument, &SENSE_KEYWORDS) => true,
        [first, .., last] if is_among(first, &["T", "O", "R"]) => is_among(last, &MATRIX_KEYWORDS),
        [first, ..] => PREAMBLE_KEYWORDS.iter().any(|keyword| resembles_keyword(first, keyword)),
    }
}

/// Whether two consecutive tokens begin an entry, wherever the line breaks are.
fn is_entry_without_colon(first: &str, second: &str) -> bool {
    ["states", "actions", "observations"].contains(&first)
        || (resembles_keyword(first, "values") && is_among(second, &SENSE_KEYWORDS))
        || (first == "start" && is_among(second, &["uniform", "include", "exclude"]))
}

/// Whether `token` is within one edit of `keyword`, and is not a name such as `state1` or `startA`.
fn resembles_keyword(token: &str, keyword: &str) -> bool {
    let suffix =
        token.to_lowercase().strip_prefix(keyword.trim_end_matches('s')).map(str::to_owned);
    match suffix {
        Some(suffix) => suffix.chars().all(|c| c == 's' || c.is_ascii_punctuation()),
        None => {
            token.len() <= keyword.len() + 1
                && token.chars().all(char::is_alphabetic)
                && strsim::osa_distance(&token.to_lowercase(), keyword) <= 1
        }
    }
}

fn is_among(token: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| token.eq_ignore_ascii_case(keyword))
}

/// Returns the fix for a `name` whose punctuation belongs to another syntax.
fn diagnose_punctuation(name: &str) -> Option<&'static str> {
    let count = |characters: &[char]| name.matches(characters).count();
    let (opening_count, closing_count) = (count(&['(', '[', '{']), count(&[')', ']', '}']));
    if COMMENT_MARKERS.iter().any(|marker| name.starts_with(marker)) || name.contains("//") {
        Some("a comment starts with `#`")
    } else if name.starts_with('=') || name.contains('：') || is_assignment(name) {
        Some("an entry has a colon after its keyword")
    } else if name.contains("..") || name.contains('…') {
        Some("list every name, or give their count")
    } else if name.ends_with([',', ';'])
        || (name.contains([',', ';']) && opening_count == 0)
        || opening_count != closing_count
        || count(&['"']) % 2 == 1
    {
        Some("separate names with spaces only; a comment starts with `#`")
    } else {
        None
    }
}

/// Whether `name` has the form `keyword=argument`.
fn is_assignment(name: &str) -> bool {
    name.split_once('=').is_some_and(|(left, _)| is_among(left, &PREAMBLE_KEYWORDS))
}
