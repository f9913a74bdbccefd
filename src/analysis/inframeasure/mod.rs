//! Inframeasures and infradistributions on a finite set.
//!
//! An sa-measure is a pair `(m, b)`. An inframeasure is stored as the sorted vertices of its upper
//! completion, so two are equal exactly when their recipes are.

mod function;
mod measure;
mod membership;
mod operations;
#[cfg(test)]
mod tests;

use num_traits::{One, Zero};

use super::context::AnalysisContext;
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Relation};
use crate::model::{Context, Object, ObjectKind, Recipe, Sense, Stop, Value, sort_and_deduplicate};
pub use function::OutcomeFunction;
pub use measure::Measure;
pub use membership::{MembershipResult, are_equal, contains_point};
pub use operations::{
    compute_raw_update, compute_worst_expectation, mix_inframeasures, renormalize_inframeasure,
};

/// What the analyses of inframeasures establish.
pub enum Evidence<'a> {
    /// A point lies in the set that some others generate.
    Member(MembershipResult<'a>),
    /// A point lies outside an inframeasure.
    NonMember(MembershipResult<'a>),
    /// Two inframeasures have the same vertices.
    IdenticalVertices,
    /// The inframeasure `source` has a vertex outside the inframeasure `other`.
    Distinguished { source: &'a Value, other: &'a Value, result: MembershipResult<'a> },
    /// The expectation of a function at each vertex. The one at `worst_index` is least.
    Expectations { vertices: &'a [Measure], expectations: &'a [Number], worst_index: usize },
    /// An inframeasure with these worst expectations of the constants 0 and 1 is renormalised.
    Renormalization { at_zero: &'a Number, at_one: &'a Number },
    /// A raw update maps each point of `before` to the point of `after` with the same index.
    Update { before: &'a [Measure], after: &'a [Measure] },
}

/// The closed, convex, upper-complete set that some a-measures generate.
pub struct Inframeasure {
    /// Its minimal points, which are at least one.
    vertices: Vec<Measure>,
}

/// Whether `value` is an inframeasure, normalised or not.
pub fn is_inframeasure(value: &Value) -> bool {
    value.payload::<Inframeasure>().is_some()
}

/// The inframeasure that the sa-measures `points` generate, which must be at least one. It is an
/// error if a minimal point has a negative mass.
pub fn create_inframeasure(
    analysis: &AnalysisContext<'_>,
    points: &[Measure],
) -> Result<Value, Stop> {
    let cell = analysis.cell();
    let values = sort_and_deduplicate(points.iter().map(Measure::to_value).collect(), cell)?;
    let points = values.iter().map(|point| Measure::from_value(point, cell));
    let vertices = membership::find_vertices(analysis, &points.collect::<Result<Vec<_>, _>>()?)?;
    for vertex in &vertices {
        if vertex.has_negative_mass(cell)? {
            let message = format!(
                "the minimal point {} has a negative mass",
                vertex.to_value().to_short_string()
            );
            let help = "a signed point must lie above a mixture of the others";
            return Err(Diagnostic::new(message).with_help(help).into());
        }
    }
    let inframeasure = Inframeasure { vertices };
    let recipe = Recipe::built_in("inframeasure", &[inframeasure.list_vertices()]);
    Ok(Object::new(ObjectKind::Inframeasure, recipe, inframeasure).into())
}

/// [`create_inframeasure`], where the worst expectations of the constants 0 and 1 must be 0 and 1.
pub fn create_infradistribution(
    analysis: &AnalysisContext<'_>,
    points: &[Measure],
) -> Result<Value, Stop> {
    let (value, cell) = (create_inframeasure(analysis, points)?, analysis.cell());
    let (at_zero, at_one) =
        Inframeasure::from_value(&value)?.compute_range(&analysis.evaluation)?;
    if cell.is_zero(&at_zero)? && cell.compare(&at_one, Relation::Equal, &Number::one())? {
        return Ok(value);
    }
    Err(Diagnostic::new("these points are not normalised")
        .with_note(format!("the worst-case expectations of 0 and 1 are {at_zero} and {at_one}"))
        .with_help("use `inframeasure`, or apply `renormalize` to its result")
        .into())
}

impl Inframeasure {
    pub fn from_value(value: &Value) -> Result<&Inframeasure, Stop> {
        value.payload().ok_or_else(|| value.make_type_error("an inframeasure"))
    }

    /// The minimal points, as a list of pairs `(m, b)`.
    pub fn list_vertices(&self) -> Value {
        Value::list(self.vertices.iter().map(Measure::to_value))
    }

    /// The expectation of `function` at each vertex.
    fn compute_expectations(
        &self,
        function: impl Fn(&Value) -> Result<Number, Stop>,
        context: &Context<'_>,
    ) -> Result<Vec<Number>, Stop> {
        self.vertices.iter().map(|vertex| vertex.compute_expectation(&function, context)).collect()
    }

    /// The index of the first vertex with the least expectation of `function`, and that expectation.
    fn find_worst_vertex(
        &self,
        function: impl Fn(&Value) -> Result<Number, Stop>,
        context: &Context<'_>,
    ) -> Result<(usize, Number), Stop> {
        let expectations = self.compute_expectations(function, context)?.into_iter().enumerate();
        Ok(Sense::Loss
            .find_first_best(expectations, |(_, mean)| mean, context.cell)?
            .unwrap_or_default())
    }

    /// The worst expectations of the constants 0 and 1.
    fn compute_range(&self, context: &Context<'_>) -> Result<(Number, Number), Stop> {
        let (_, at_zero) = self.find_worst_vertex(|_| Ok(Number::zero()), context)?;
        let (_, at_one) = self.find_worst_vertex(|_| Ok(Number::one()), context)?;
        Ok((at_zero, at_one))
    }
}
