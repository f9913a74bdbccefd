//! Expresses an objective with PRISM's rewards, which are undiscounted and non-negative.

use num_traits::{One, Zero};

use super::number::{ParamNames, format_number};
use crate::math::{Cell, Number, Relation};
use crate::model::{Sense, Stop};
use crate::render::export::explicit_model::ExplicitModel;

/// The map from payoffs to non-negative rewards: a negation, or the addition of `offset`.
#[derive(Default)]
pub struct RewardEncoding {
    is_negated: bool,
    /// It is also the reward of a step in a terminal state, so every policy gains equally.
    pub offset: Number,
}

impl RewardEncoding {
    pub fn select(model: &ExplicitModel, cell: &Cell) -> Result<RewardEncoding, Stop> {
        let (mut minimum, payoffs) = (Number::zero(), model.payoff_bounds.keys());
        for payoff in payoffs {
            if cell.holds(payoff, Relation::Less)?
                && cell.compare(payoff, Relation::Less, &minimum)?
            {
                minimum = payoff.clone();
            }
        }
        if minimum.is_zero() {
            return Ok(RewardEncoding::default());
        }
        let mut has_positive_payoff = false;
        for payoff in payoffs {
            has_positive_payoff = has_positive_payoff || cell.holds(payoff, Relation::Greater)?;
        }
        let objective = &model.objective;
        if !has_positive_payoff {
            return Ok(RewardEncoding { is_negated: true, offset: Number::zero() });
        } else if objective.discount.is_one()
            && objective.horizon.is_none()
            && !objective.is_average
        {
            return Err(model.make_refusal(
                "it has payoffs of both signs with no discount or horizon, and PRISM's rewards must be non-negative",
                "give `--discount` or `--horizon`, or use `--format cassandra`",
            ));
        }
        Ok(RewardEncoding { is_negated: false, offset: -minimum })
    }

    pub fn encode_payoff(&self, payoff: &Number) -> Number {
        if self.is_negated { -payoff.clone() } else { payoff + &self.offset }
    }

    /// The comment lines that give the property to check, and the model's value in terms of its
    /// result. `extra_step_count` steps precede the model's first.
    pub fn format_query(
        &self,
        model: &ExplicitModel,
        extra_step_count: usize,
        names: &ParamNames,
        cell: &Cell,
    ) -> Result<Vec<String>, Stop> {
        let objective = &model.objective;
        let operator = match (objective.sense == Sense::Reward) != self.is_negated {
            _ if model.is_markov_chain => "R",
            true => "Rmax",
            false => "Rmin",
        };
        let path = match objective.horizon {
            _ if objective.is_average => "S".to_owned(),
            Some(horizon) => format!("C<={}", horizon + extra_step_count),
            None if !objective.discount.is_one() => "F \"stopped\"".to_owned(),
            None if always_terminates(model) => "F \"terminated\"".to_owned(),
            None => "C".to_owned(),
        };
        let mut lines = vec![format!("Property: {operator}=? [ {path} ]")];
        if self.is_negated {
            lines.push("Value: -result".to_owned());
            lines.push("Rewards must be non-negative, so each payoff is negated.".to_owned());
        } else if !self.offset.is_zero() {
            let offset = format_number(&self.offset, names);
            lines
                .push(format!("Value: result - {}", self.format_total_offset(model, names, cell)?));
            lines.push(format!(
                "Rewards must be non-negative, so {offset} is added at each step, also after termination."
            ));
        }
        Ok(lines)
    }

    /// The contribution of `offset` to the result of the property.
    fn format_total_offset(
        &self,
        model: &ExplicitModel,
        names: &ParamNames,
        cell: &Cell,
    ) -> Result<String, Stop> {
        let objective = &model.objective;
        let stop_probability = Number::one() - &objective.discount;
        let total = match objective.horizon {
            _ if objective.is_average => self.offset.clone(),
            None => &self.offset / &stop_probability,
            Some(horizon) if cell.is_zero(&stop_probability)? => {
                &self.offset * &Number::from(horizon)
            }
            Some(horizon) => {
                let limit = format_number(&(&self.offset / &stop_probability), names);
                return Ok(format!("{limit} * (1 - pow(discount, {horizon}))"));
            }
        };
        Ok(format_number(&total, names))
    }
}

/// Whether every policy terminates with probability 1. That is the case if and only if no nonempty
/// set of states has, in each of them, a choice that stays in the set.
fn always_terminates(model: &ExplicitModel) -> bool {
    let mut incoming_choices = vec![Vec::new(); model.states.len()];
    let mut choice_sources = Vec::new();
    for (source, choice) in model.iter_choices() {
        for transition in &choice.transitions {
            incoming_choices[transition.target].push(choice_sources.len());
        }
        choice_sources.push(Some(source));
    }
    let mut choice_counts = Vec::from_iter(model.states.iter().map(|state| state.choices.len()));
    let mut removed_states =
        Vec::from_iter((0..model.states.len()).filter(|&it| choice_counts[it] == 0));
    while let Some(state) = removed_states.pop() {
        for source in incoming_choices[state].iter().filter_map(|&it| choice_sources[it].take()) {
            choice_counts[source] -= 1;
            if choice_counts[source] == 0 {
                removed_states.push(source);
            }
        }
    }
    choice_counts.iter().all(|&count| count == 0)
}
