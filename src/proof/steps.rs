//! The structure of a proof, independent of the output format.

use std::fmt;

use super::formula::Formula;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::math::{Number, Rational, Real};
use crate::model::{Objective, Value};

/// The level of detail of a proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Only verdicts.
    #[default]
    None,
    /// Proofs, with large models summarised.
    Summary,
    /// Everything.
    Full,
}

impl Detail {
    /// The maximum number of rows of a table or a system of equations.
    pub fn max_rows(self) -> usize {
        if self == Detail::Full { usize::MAX } else { 12 }
    }
}

/// A part of a line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Inline {
    /// Prose. It may hold users' names, so formats must escape it.
    Text(String),
    /// A name, a value or an expression of the language.
    Code(String),
    /// A result, which is shown with a decimal beside it.
    Number(Real),
    /// A number in a formula or a dense table, which is shown without a decimal.
    PlainNumber(Number),
    /// A symbol such as v(s).
    Formula(Formula),
}

/// A sentence, a table cell or one side of an equation.
pub type Line = Vec<Inline>;

/// A premise of a proof.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// The objective under which a query was evaluated.
    Objective {
        /// Its settings, as printed after the word `objective`.
        description: String,
        /// Its discount, which may depend on parameters.
        discount: Number,
    },
    /// Any other premise, as printed.
    Other(String),
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Assumption::Objective { description, .. } => write!(f, "objective {description}"),
            Assumption::Other(text) => f.write_str(text),
        }
    }
}

/// One step of a proof.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A sentence.
    Sentence(Line),
    /// A premise of the proof.
    Assume(Assumption),
    /// A table.
    Table {
        /// The headings of the columns.
        header: Vec<Line>,
        /// The rows, each as long as the header.
        rows: Vec<Vec<Line>>,
    },
    /// Equations, each a chain of sides that are equal.
    Equations(Vec<Vec<Line>>),
}

impl Step {
    /// The sentence, the sides of the equations, or the cells of the table without its header.
    pub(crate) fn list_lines(&self) -> Vec<&Line> {
        match self {
            Step::Sentence(line) => vec![line],
            Step::Assume(_) => Vec::new(),
            Step::Table { rows, .. } | Step::Equations(rows) => rows.iter().flatten().collect(),
        }
    }

    /// The step that assumes `text`, which is not an objective.
    pub fn assume(text: String) -> Step {
        Step::Assume(Assumption::Other(text))
    }

    /// The step that assumes `objective`. The `suffix` follows its description.
    pub(crate) fn assume_objective(objective: &Objective, suffix: &str) -> Step {
        let description = format!("{objective}{suffix}");
        Step::Assume(Assumption::Objective { description, discount: objective.discount.clone() })
    }
}

/// The proof on one region of the parameter space.
#[derive(Clone, Debug)]
pub struct Case {
    /// The region; `None` if it is the whole parameter space.
    pub condition: Option<String>,
    /// The steps.
    pub steps: Vec<Step>,
}

/// Builds a [`Line`] from strings (prose), numbers, values and [`Inline`]s.
macro_rules! line {
    ($($part:expr),* $(,)?) => { vec![$($crate::proof::Inline::from($part)),*] };
}

/// Builds a [`Step::Sentence`] as `line!` builds a line.
macro_rules! sentence {
    ($($part:expr),* $(,)?) => {
        $crate::proof::Step::Sentence(vec![$($crate::proof::Inline::from($part)),*])
    };
}

pub(crate) use {line, sentence};

/// A name, a value or an expression of the language.
pub fn code(text: impl ToString) -> Inline {
    Inline::Code(text.to_string())
}

/// "Under pi in M" or "In M", the prefix of a proof's first sentence.
pub(crate) fn format_setting(rooted: &RootedEnvironment, agent: Option<&NamedPolicy>) -> Line {
    match agent.filter(|_| !rooted.environment.is_markov_chain()) {
        Some(agent) => line!["Under ", code(&agent.name), " in ", code(&rooted.name)],
        None => line!["In ", code(&rooted.name)],
    }
}

/// "1 node" or "2 nodes".
pub(crate) fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `entries` in braces, as the language writes a table or a set.
pub(crate) fn format_braced(entries: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(entries).join(", "))
}

/// `number` without a decimal, for a dense table.
pub(crate) fn write_plain_number(number: &Number) -> Line {
    vec![Inline::PlainNumber(number.clone())]
}

/// A table, truncated to the number of rows that `detail` allows.
pub(crate) fn write_table(
    header: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<Line>>,
    detail: Detail,
) -> Vec<Step> {
    write_table_with_header(header.iter().map(|&heading| line![heading]).collect(), rows, detail)
}

/// [`write_table`], with headings that are not only prose.
pub(crate) fn write_table_with_header(
    header: Vec<Line>,
    rows: impl ExactSizeIterator<Item = Vec<Line>>,
    detail: Detail,
) -> Vec<Step> {
    let omitted_count = rows.len().saturating_sub(detail.max_rows());
    let mut steps = vec![Step::Table { header, rows: rows.take(detail.max_rows()).collect() }];
    steps.extend(
        (omitted_count > 0)
            .then(|| sentence![format!("… and {} more.", format_count(omitted_count, "row"))]),
    );
    steps
}

macro_rules! inline_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Inline {
            fn from(source: $source) -> Inline {
                $convert(source)
            }
        }
    )*};
}

inline_from! {
    &str => |text: &str| Inline::Text(text.to_owned()),
    String => Inline::Text,
    Real => Inline::Number,
    &Real => |real: &Real| Inline::Number(real.clone()),
    Number => |number| Inline::Number(Real::Exact(number)),
    &Number => |number: &Number| Inline::from(number.clone()),
    &Rational => |rational: &Rational| Inline::from(Number::from(rational.clone())),
    &Value => |value: &Value| value.as_real().map_or_else(|_| code(value), Inline::Number),
}
