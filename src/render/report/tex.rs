//! Escapes arbitrary text for pdflatex.

use std::collections::BTreeSet;

use crate::render::terminal::escape_control_characters;

/// The number of consecutive non-space characters after which a line break is allowed.
const MAX_WORD_LENGTH: usize = 30;

/// Characters that pdflatex supports only as math-mode commands.
#[rustfmt::skip]
const SYMBOLS: &[(char, &str)] = &[
    ('α', "alpha"), ('β', "beta"), ('γ', "gamma"), ('δ', "delta"), ('ε', "varepsilon"),
    ('ζ', "zeta"), ('η', "eta"), ('θ', "theta"), ('ι', "iota"), ('κ', "kappa"), ('λ', "lambda"),
    ('μ', "mu"), ('ν', "nu"), ('ξ', "xi"), ('π', "pi"), ('ρ', "rho"), ('σ', "sigma"), ('τ', "tau"),
    ('υ', "upsilon"), ('φ', "varphi"), ('χ', "chi"), ('ψ', "psi"), ('ω', "omega"), ('Γ', "Gamma"),
    ('Δ', "Delta"), ('Θ', "Theta"), ('Λ', "Lambda"), ('Ξ', "Xi"), ('Π', "Pi"), ('Σ', "Sigma"),
    ('Φ', "Phi"), ('Ψ', "Psi"), ('Ω', "Omega"), ('→', "to"), ('←', "leftarrow"), ('↑', "uparrow"),
    ('↓', "downarrow"), ('↦', "mapsto"), ('⇒', "Rightarrow"), ('≤', "leq"), ('≥', "geq"),
    ('≠', "neq"), ('≈', "approx"), ('∞', "infty"), ('√', "surd"), ('∈', "in"), ('∉', "notin"),
    ('∪', "cup"), ('∩', "cap"), ('⊆', "subseteq"), ('∅', "emptyset"), ('∑', "sum"), ('·', "cdot"),
    ('×', "times"), ('±', "pm"), ('✓', "checkmark"), ('✗', "times"), ('∎', "blacksquare"),
    ('⌈', "lceil"), ('⌉', "rceil"), ('⌊', "lfloor"), ('⌋', "rfloor"), ('∀', "forall"), ('∃', "exists"),
];

/// Escapes `text` for text mode.
pub(super) fn escape_text(text: &str) -> String {
    let (mut escaped, mut word_length) = (String::new(), 0);
    for character in escape_control_characters(text).chars() {
        word_length = if character == ' ' { 0 } else { word_length + 1 };
        if word_length % MAX_WORD_LENGTH == 0 && word_length > 0 {
            escaped += "\\allowbreak%\n{}";
        }
        match character {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            '\\' => escaped += r"\textbackslash{}",
            '^' => escaped += r"\textasciicircum{}",
            '~' => escaped += r"\textasciitilde{}",
            '"' => escaped += r"\textquotedbl{}",
            '`' => escaped += r"\textasciigrave{}",
            // Braces keep these from forming a ligature or an optional argument.
            '<' | '>' | '[' | ']' | '*' => escaped.extend(['{', character, '}']),
            '-' | ',' | '\'' if escaped.ends_with(character) => {
                escaped.extend(['{', '}', character])
            }
            '−' => escaped += r"\ensuremath{-}",
            _ => match find_symbol_command(character) {
                Some(name) => escaped += &format!(r"\ensuremath{{\{name}}}"),
                None => escaped.push(character),
            },
        }
    }
    escaped
}

/// Replaces the ASCII operators and Greek letter names in `condition` with mathematical symbols.
pub(super) fn substitute_math_symbols(condition: &str) -> String {
    let substitute_word = |word: &str| {
        let name =
            word.trim_matches(|character: char| !character.is_alphanumeric() && character != '_');
        let is_named = |(character, candidate): &&(char, &str)| {
            character.is_alphabetic() && candidate.trim_start_matches("var") == name
        };
        match (word, SYMBOLS.iter().find(is_named)) {
            ("<=", _) => "≤".to_owned(),
            (">=", _) => "≥".to_owned(),
            ("!=", _) => "≠".to_owned(),
            ("*", _) => "·".to_owned(),
            (_, Some((character, _))) => word.replace(name, &character.to_string()),
            (_, None) => word.to_owned(),
        }
    };
    condition.split(' ').map(substitute_word).collect::<Vec<_>>().join(" ")
}

/// Wraps `latex` in math mode, and escapes the non-ASCII characters of its variable names.
pub(super) fn format_formula(latex: &str) -> String {
    let escape_character = |character: char| match find_symbol_command(character) {
        Some(name) => format!(r"{{\{name}}}"),
        None if character.is_ascii() => character.to_string(),
        None => format!(r"\text{{{character}}}"),
    };
    format!("${}$", latex.chars().map(escape_character).collect::<String>())
}

/// Returns declarations that make pdflatex typeset each unsupported character of `body` as its code
/// point. XeLaTeX and LuaLaTeX skip them.
pub(super) fn declare_unicode_characters(body: &str) -> String {
    let unsupported: BTreeSet<char> =
        body.chars().filter(|&character| !has_glyph(character)).collect();
    if unsupported.is_empty() {
        return String::new();
    }
    let declare_character = |character: char| {
        format!("\\DeclareUnicodeCharacter{{{0:04X}}}{{{{[U+{0:04X}]}}}}\n", u32::from(character))
    };
    let declarations: String = unsupported.into_iter().map(declare_character).collect();
    format!("\\ifdefined\\DeclareUnicodeCharacter\n{declarations}\\fi\n")
}

fn find_symbol_command(character: char) -> Option<&'static str> {
    SYMBOLS.iter().find(|(candidate, _)| *candidate == character).map(|(_, name)| *name)
}

fn has_glyph(character: char) -> bool {
    (character <= 'ž' && !"ĦħĸĿŀŉŦŧ".contains(character)) || "–—‘’“”…".contains(character)
}
