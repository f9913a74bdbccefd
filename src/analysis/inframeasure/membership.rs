//! Membership in an inframeasure, and from it the vertices and the equality of inframeasures.

use super::{Evidence, Inframeasure, Measure};
use crate::analysis::context::AnalysisContext;
use crate::kernel::Fact;
use crate::kernel::games::hull::{self, Goal, Membership, Point};
use crate::model::{Stop, SymbolicMap, Value};

/// A measure, with its dense form for the kernel.
pub struct DenseMeasure<'a> {
    pub measure: &'a Measure,
    pub point: Point,
}

/// Whether `candidate` lies in the inframeasure that `generators` generate.
pub struct MembershipResult<'a> {
    /// The outcomes by which the dense forms are indexed.
    pub outcomes: &'a SymbolicMap<()>,
    pub candidate: &'a DenseMeasure<'a>,
    pub generators: Vec<&'a DenseMeasure<'a>>,
    pub membership: Fact<Membership>,
}

impl MembershipResult<'_> {
    fn is_member(&self) -> bool {
        matches!(*self.membership, Membership::Inside(_))
    }
}

/// Measures in dense form, over the union of their supports.
struct MeasureSpace<'a> {
    outcomes: SymbolicMap<()>,
    measures: Vec<DenseMeasure<'a>>,
}

impl<'a> MeasureSpace<'a> {
    fn new(
        analysis: &AnalysisContext<'_>,
        measures: impl IntoIterator<Item = &'a Measure>,
    ) -> Result<Self, Stop> {
        let (measures, mut outcomes) = (Vec::from_iter(measures), SymbolicMap::default());
        for (outcome, _) in measures.iter().flat_map(|measure| measure.masses.iter()) {
            outcomes.find_or_insert_with(outcome.clone(), analysis.cell(), || ())?;
        }
        analysis
            .evaluation
            .budget
            .charge_work(60 * (measures.len() * (1 + outcomes.len())) as u64)?;
        let to_dense = |measure: &'a Measure| {
            Ok(DenseMeasure { measure, point: measure.to_point(&outcomes, analysis.cell())? })
        };
        let measures = measures.into_iter().map(to_dense).collect::<Result<_, Stop>>()?;
        Ok(MeasureSpace { outcomes, measures })
    }

    /// Decides whether the measures at `generator_indices` generate the one at `index`.
    fn decide_membership(
        &self,
        analysis: &AnalysisContext<'_>,
        index: usize,
        generator_indices: impl IntoIterator<Item = usize>,
    ) -> Result<MembershipResult<'_>, Stop> {
        let candidate = &self.measures[index];
        let generators: Vec<_> =
            generator_indices.into_iter().map(|index| &self.measures[index]).collect();
        let points: Vec<&Point> = generators.iter().map(|generator| &generator.point).collect();
        let goal = Goal { point: &candidate.point, generators: &points };
        let membership = hull::prove_membership(&goal, analysis.prover, &analysis.evaluation)?;
        Ok(MembershipResult { outcomes: &self.outcomes, candidate, generators, membership })
    }
}

/// The minimal points among `points`, in their order.
///
/// **Theorem.** Removing a point that the others generate does not change the generated set. The
/// points that remain when none can be removed are its vertices, whatever the order of removal.
pub(super) fn find_vertices(
    analysis: &AnalysisContext<'_>,
    points: &[Measure],
) -> Result<Vec<Measure>, Stop> {
    let space = MeasureSpace::new(analysis, points)?;
    let mut remaining: Vec<usize> = (0..points.len()).collect();
    for index in 0..points.len() {
        let others: Vec<usize> =
            remaining.iter().copied().filter(|&other| other != index).collect();
        if others.is_empty() {
            continue;
        }
        let result = space.decide_membership(analysis, index, others.iter().copied())?;
        if result.is_member() {
            analysis.record(Evidence::Member(result));
            remaining = others;
        }
    }
    Ok(remaining.into_iter().map(|index| points[index].clone()).collect())
}

/// Whether `set` contains the sa-measure `point`: whether `point` is a convex combination of the
/// vertices plus an sa-measure.
pub fn contains_point(
    analysis: &AnalysisContext<'_>,
    set: &Inframeasure,
    point: &Measure,
) -> Result<bool, Stop> {
    test_membership(analysis, set, point, |result| match result.is_member() {
        true => analysis.record(Evidence::Member(result)),
        false => analysis.record(Evidence::NonMember(result)),
    })
}

/// Whether the inframeasures `left` and `right` are the same set.
///
/// **Theorem.** An inframeasure is convex and upper-complete, so it contains another if and only
/// if it contains the other's vertices.
pub fn are_equal(
    analysis: &AnalysisContext<'_>,
    left: &Value,
    right: &Value,
) -> Result<bool, Stop> {
    if left.is_identical(right, analysis.cell())? {
        analysis.record(Evidence::IdenticalVertices);
        return Ok(true);
    }
    for (source, other) in [(left, right), (right, left)] {
        for vertex in &Inframeasure::from_value(source)?.vertices {
            let is_member =
                test_membership(analysis, Inframeasure::from_value(other)?, vertex, |result| {
                    if !result.is_member() {
                        analysis.record(Evidence::Distinguished { source, other, result });
                    }
                })?;
            if !is_member {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether `set` contains `point`. The kernel's result is passed to `record_result`.
fn test_membership(
    analysis: &AnalysisContext<'_>,
    set: &Inframeasure,
    point: &Measure,
    record_result: impl FnOnce(MembershipResult<'_>),
) -> Result<bool, Stop> {
    let space = MeasureSpace::new(analysis, [point].into_iter().chain(&set.vertices))?;
    let result = space.decide_membership(analysis, 0, 1..=set.vertices.len())?;
    let is_member = result.is_member();
    record_result(result);
    Ok(is_member)
}
