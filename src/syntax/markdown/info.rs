//! Classifies a fenced block by its info string, the text after the opening delimiter.

/// The names of the problem language in an info string, in any letter case.
const LANGUAGE_NAMES: [&str; 2] = ["rlp", "rlproof"];
/// MyST directives whose argument is the language of their body.
const CODE_DIRECTIVES: [&str; 4] = ["code", "code-block", "code-cell", "sourcecode"];
/// Directives and chunk engines whose body is not Markdown. Any other `{name}` may contain blocks.
const LITERAL_DIRECTIVES: [&str; 14] = [
    "bash",
    "cat",
    "julia",
    "literalinclude",
    "markdown",
    "math",
    "md",
    "mermaid",
    "python",
    "r",
    "raw",
    "sh",
    "text",
    "verbatim",
];
/// Prefixes of an attribute that names the block's language.
const LANGUAGE_PREFIXES: [&str; 7] =
    [".language-", "language-", "lang-", "language=", "lang=", "engine=", "."];
/// The options that name the block's language on a line of its body, and the shebang of MkDocs.
const LANGUAGE_OPTIONS: [&str; 4] = ["language:", "lexer:", "engine:", "!"];
/// Keywords that begin a statement, and are not options of a fence.
const STATEMENT_KEYWORDS: [&str; 5] = ["claim", "refute", "show", "let", "import"];

/// How the body of a fenced block is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// Source code of the problem.
    Rlp,
    /// The language resembles `rlp`, as `model.rlp` does, or `rlp` is another word of the info.
    Ambiguous,
    /// A MyST code directive with no argument, whose options decide.
    UnlabelledCode,
    /// Text in another language.
    Literal,
    /// Markdown, such as the body of an admonition.
    Container,
}

/// A word of an info string, in lower case and without its quotes.
#[derive(Default)]
struct Word {
    text: String,
    is_in_braces: bool,
}

/// Classifies the block opened by a run of `delimiter` followed by `info`.
pub fn classify_block(delimiter: char, info: &str) -> BlockKind {
    let words = split_words(info);
    let get_word = |index: usize| words.get(index).map_or("", |word| word.text.as_str());
    let name = get_word(0);
    let is_directive = info.starts_with('{') && name.starts_with(char::is_alphabetic);
    let is_code_directive = is_directive && CODE_DIRECTIVES.contains(&name);
    let language = if is_code_directive { get_word(1) } else { name };
    let is_container = (is_directive && !is_code_directive && !LITERAL_DIRECTIVES.contains(&name))
        || name.starts_with("ad-");
    // The title of a tab or an admonition may mention the language.
    let has_title =
        is_container && !name.contains("code") && (name.contains("tab") || words.len() > 2);
    let mut options = words.iter().filter(|word| word.is_in_braces || !has_title);
    let mut attributes = words.iter().filter(|word| word.is_in_braces);
    if is_rlp(language)
        || is_rlp_attribute(name)
        || attributes.any(|word| is_rlp_attribute(&word.text))
    {
        BlockKind::Rlp
    } else if delimiter == ':' && !is_directive {
        BlockKind::Container
    } else if options.any(|word| is_rlp_option(&word.text))
        || (!language.starts_with('#') && language.split(|c: char| !c.is_alphabetic()).any(is_rlp))
    {
        BlockKind::Ambiguous
    } else if is_code_directive && language.is_empty() {
        BlockKind::UnlabelledCode
    } else if is_container {
        BlockKind::Container
    } else {
        BlockKind::Literal
    }
}

/// Whether `info` has the keyword of a statement outside its braces and quotes.
pub fn contains_statement(info: &str) -> bool {
    let words = split_words(info);
    let options = words.iter().filter(|word| !word.is_in_braces);
    options
        .flat_map(|word| word.text.split([';', '(', '[']))
        .any(|it| STATEMENT_KEYWORDS.contains(&it))
}

/// Whether a trimmed `line` sets the language to `rlp`, as `:lexer: rlp` and `#| engine: rlp` do.
pub fn is_rlp_option_line(line: &str) -> bool {
    let option = line.trim_start_matches([':', '#', '|', ' ']);
    LANGUAGE_OPTIONS.iter().filter_map(|key| option.strip_prefix(key)).any(is_rlp)
}

fn is_rlp_attribute(word: &str) -> bool {
    LANGUAGE_PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix)).any(is_rlp)
}

/// Whether `word` is the name of the problem language, an attribute with it, or a class list with it.
fn is_rlp_option(word: &str) -> bool {
    let names = word.strip_prefix("class=").map_or(vec![word], |list| list.split(' ').collect());
    names.iter().any(|name| LANGUAGE_NAMES.contains(name) || is_rlp_attribute(name))
}

/// Whether `word` names the problem language, with any suffix such as `=10`, `!` or `:title`.
pub fn is_rlp(word: &str) -> bool {
    let mut parts = word.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    let name = parts.find(|part| !part.is_empty()).filter(|_| !word.starts_with('#'));
    name.is_some_and(|name| LANGUAGE_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// Splits `info` at braces, commas and whitespace, except inside quotes and around `=`.
fn split_words(info: &str) -> Vec<Word> {
    let info = info.to_lowercase().split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let (mut words, mut word) = (Vec::new(), Word::default());
    let (mut characters, mut open_quote, mut depth) = (info.chars(), None, 0);
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (None, '"' | '\'') if !word.text.ends_with(char::is_alphanumeric) => {
                open_quote = Some(character);
            }
            (Some(_), '\\') => word.text.extend(characters.next()),
            (Some(quote), _) if quote == character => open_quote = None,
            (None, _) if character.is_whitespace() || "{},".contains(character) => {
                depth += i32::from(character == '{') - i32::from(character == '}');
                words.push(std::mem::take(&mut word));
                word.is_in_braces = depth > 0;
            }
            _ => word.text.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.text.is_empty());
    words
}
