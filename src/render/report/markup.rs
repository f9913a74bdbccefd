//! Renders a line in a format that distinguishes prose, code and math.

use crate::claims::{Formula, FormulaPart, Inline, Line};
use crate::math::Real;
use crate::render::number::{Decimal, format_number_latex, join_with_decimal};

/// The maximum length of a number in an equation that is typeset as one formula.
const MAX_TERM_LENGTH: usize = 120;

/// The rendering function for each kind of inline element.
pub(super) struct Markup {
    pub prose: fn(&str) -> String,
    pub code: fn(&str) -> String,
    pub number: fn(&Real) -> String,
    pub decimal: fn(Decimal) -> String,
    /// Wraps LaTeX in math mode.
    pub math: fn(&str) -> String,
}

impl Markup {
    pub fn render_line(&self, line: &Line) -> String {
        let Markup { prose, code, number, decimal, .. } = self;
        let render_inline = |part: &Inline| match part {
            Inline::Text(text) => prose(text),
            Inline::Code(text) => code(text),
            Inline::PlainNumber(exact) => number(&Real::Exact(exact.clone())),
            Inline::Number(real) => join_with_decimal(real, number(real), decimal),
            Inline::Formula(formula) => self.render_formula(formula),
        };
        line.iter().map(render_inline).collect()
    }

    /// Renders the equation of `sides` as one formula, if every part has a form in math mode.
    pub fn render_equation(&self, sides: &[Line]) -> Option<String> {
        let convert_side = |side: &Line| side.iter().map(convert_to_latex).collect();
        let sides: Vec<String> = sides.iter().map(convert_side).collect::<Option<_>>()?;
        Some((self.math)(&sides.join(" = ").replace(r"= \approx", r"\approx")))
    }

    /// Renders `formula` in math mode, which is interrupted at a name that it cannot hold.
    fn render_formula(&self, formula: &Formula) -> String {
        let render_part = |part: &FormulaPart| match part {
            FormulaPart::Latex(latex) => (self.math)(latex.trim_end()),
            FormulaPart::Name(name) => (self.code)(name),
        };
        match convert_formula(formula) {
            Some(latex) => (self.math)(&latex),
            None => formula.parts.iter().map(render_part).collect(),
        }
    }
}

fn convert_to_latex(part: &Inline) -> Option<String> {
    match part {
        Inline::Text(text) => {
            let is_math = |character: char| "0123456789. +-·()≈".contains(character);
            let convert_symbols = || text.replace('·', r"\cdot").replace('≈', r"\approx");
            text.chars().all(is_math).then(convert_symbols)
        }
        Inline::PlainNumber(number) => (number.to_string().len() <= MAX_TERM_LENGTH)
            .then(|| format_number_latex(&Real::Exact(number.clone()))),
        Inline::Formula(formula) => convert_formula(formula),
        Inline::Code(_) | Inline::Number(_) => None,
    }
}

/// The LaTeX of `formula`, if its names have only characters that no math renderer interprets.
fn convert_formula(formula: &Formula) -> Option<String> {
    let is_numeric = |character: char| "0123456789-/(), ".contains(character);
    let is_plain = |character: char| {
        character.is_ascii_alphabetic() || character == '_' || is_numeric(character)
    };
    let convert_part = |part: &FormulaPart| match part {
        FormulaPart::Latex(latex) => Some(latex.clone()),
        FormulaPart::Name(name) if name.chars().all(is_numeric) => Some(name.clone()),
        FormulaPart::Name(name) => name.chars().all(is_plain).then(|| {
            let words: Vec<String> =
                name.split('_').map(|word| format!(r"\text{{{word}}}")).collect();
            words.join(r"\_")
        }),
    };
    formula.parts.iter().map(convert_part).collect()
}
