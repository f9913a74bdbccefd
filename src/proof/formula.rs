//! The symbols of value functions, which Markdown and LaTeX typeset as mathematics.

use super::steps::Inline;

/// A symbol with a plain form for text output, and a typeset form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// The plain form.
    pub text: String,
    /// The typeset form.
    pub parts: Vec<FormulaPart>,
}

/// A part of the typeset form of a [`Formula`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FormulaPart {
    /// LaTeX in math mode. It never contains a user's text.
    Latex(String),
    /// The name of a state or an action, which formats must escape.
    Name(String),
}

/// The policy that a value function belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ValueFunction {
    OfPolicy,
    Optimal,
}

impl ValueFunction {
    fn get_subscript(self) -> &'static str {
        match self {
            ValueFunction::OfPolicy => r"\pi",
            ValueFunction::Optimal => r"\ast",
        }
    }

    /// The heading of a column of state values.
    pub fn write_value_heading(self) -> Inline {
        let latex = format!("v_{{{}}}(s)", self.get_subscript());
        make_formula("value".to_owned(), vec![FormulaPart::Latex(latex)])
    }

    /// The heading of the column of the Q-values of `action`.
    pub fn write_q_heading(self, action: impl ToString) -> Inline {
        let prefix = format!("q_{{{}}}(s, ", self.get_subscript());
        make_formula(action.to_string(), enclose_name(prefix, action.to_string()))
    }

    /// The value of the state `name`.
    pub fn write_state_value(self, name: &str) -> Inline {
        let prefix = format!("v_{{{}}}(", self.get_subscript());
        make_formula(format!("v({name})"), enclose_name(prefix, name.to_owned()))
    }

    /// The value of the only state.
    pub fn write_sole_value(self) -> Inline {
        let latex = format!("v_{{{}}}", self.get_subscript());
        make_formula("v".to_owned(), vec![FormulaPart::Latex(latex)])
    }
}

/// The value of the state with this `index`.
pub(crate) fn write_indexed_value(index: usize) -> Inline {
    make_formula(format!("v{index}"), vec![FormulaPart::Latex(format!("v_{{{index}}}"))])
}

fn enclose_name(prefix: String, name: String) -> Vec<FormulaPart> {
    vec![FormulaPart::Latex(prefix), FormulaPart::Name(name), FormulaPart::Latex(")".to_owned())]
}

fn make_formula(text: String, parts: Vec<FormulaPart>) -> Inline {
    Inline::Formula(Formula { text, parts })
}
