//! Where a controller that is proved optimal takes the first declared optimal action.

use num_traits::Zero;

use super::{Bounds, Goal, Node, Point, Pomdp, Weights, add_product};
use crate::kernel::Fact;
use crate::math::Rational;
use crate::model::{Context, Stop};

/// Equal bounds with no error term: each value in the controller is a lower bound on the optimal
/// value, and each value in the cover is an upper bound.
pub struct ExactBounds<'a> {
    pomdp: &'a Pomdp,
    points: &'a [Point],
    context: &'a Context<'a>,
}

impl<'a> ExactBounds<'a> {
    /// Returns `None` unless the `bounds` for `goal` are equal and both error terms are 0.
    pub fn new(
        goal: &Goal<'a>,
        bounds: &'a Fact<Bounds>,
        context: &'a Context<'a>,
    ) -> Result<Option<ExactBounds<'a>>, Stop> {
        let (controller, cover) = (&bounds.certificate.controller, &bounds.certificate.belief_grid);
        let exact = ExactBounds { pomdp: goal.pomdp, points: &cover.points, context };
        let (mut low, mut high) = (Rational::zero(), Rational::zero());
        for ((root, &entry), shares) in goal.roots.iter().zip(&controller.entries).zip(&cover.roots)
        {
            low += exact.compute_lower_bound(&controller.nodes[entry as usize], root)?;
            high += exact.interpolate_vertices(root)?;
            for (index, share) in shares {
                let offset = exact.compute_offset(&cover.points[*index as usize])?;
                add_product(&mut high, share, &offset, context)?;
            }
        }
        Ok((low == bounds.low && high == bounds.high && low == high).then_some(exact))
    }

    /// Whether every action that is declared before that of `node` is strictly worse at `belief`.
    ///
    /// The controller is optimal, so with a positive discount its action is optimal at every belief
    /// that it reaches. At such a belief, this shows that it is the first optimal action.
    pub fn is_first_optimal(&self, node: &Node, belief: &Weights) -> Result<bool, Stop> {
        let lower_bound = self.compute_lower_bound(node, belief)?;
        for action in 0..node.action {
            let Some(step) = self.pomdp.update_belief(belief, action, self.context)? else {
                continue;
            };
            let mut upper_bound = step.reward;
            for successor in step.successors.values() {
                let value = self.compute_upper_bound(successor)?;
                add_product(&mut upper_bound, self.pomdp.discount(), &value, self.context)?;
            }
            if upper_bound >= lower_bound {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn compute_lower_bound(&self, node: &Node, belief: &Weights) -> Result<Rational, Stop> {
        let mut sum = Rational::zero();
        for (state, weight) in belief {
            let value = node.values.get(state).unwrap_or(self.pomdp.min_return());
            add_product(&mut sum, weight, value, self.context)?;
        }
        Ok(sum)
    }

    /// The sawtooth bound: the least value of a mixture of one point and the corners.
    fn compute_upper_bound(&self, belief: &Weights) -> Result<Rational, Stop> {
        let compute_share = |(state, weight): &(u32, Rational)| {
            let index = belief.binary_search_by_key(state, |(state, _)| *state);
            index.map_or_else(|_| Rational::zero(), |index| &belief[index].1 / weight)
        };
        let mut least_offset = Rational::zero();
        for point in &self.points[self.pomdp.state_count()..] {
            let share = point.belief.iter().map(compute_share).min().unwrap_or_default();
            least_offset = least_offset.min(share * self.compute_offset(point)?);
        }
        Ok(self.interpolate_vertices(belief)? + least_offset)
    }

    /// The value of `point` minus the value of its belief as a mixture of the corners.
    fn compute_offset(&self, point: &Point) -> Result<Rational, Stop> {
        Ok(&point.value - self.interpolate_vertices(&point.belief)?)
    }

    fn interpolate_vertices(&self, belief: &Weights) -> Result<Rational, Stop> {
        let mut sum = Rational::zero();
        for (state, weight) in belief {
            add_product(&mut sum, weight, &self.points[*state as usize].value, self.context)?;
        }
        Ok(sum)
    }
}
