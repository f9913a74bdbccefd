//! Reduces the queries of a formula to values of explicit models.

use std::collections::BTreeSet;

use super::controller::build_controller;
use super::formula::{Formula, Query, QueryKind, Subject, Term};
use super::model::{Controller, Model, ModelPrior};
use super::table::Tabulator;
use crate::math::Variable;
use crate::model::{Objective, Stop, Value};

/// Values that share a certificate: those of one policy, or the optimal ones, in models that differ
/// only in their starts.
#[derive(PartialEq)]
pub struct Group {
    policy: Option<Value>,
    /// The table of the policy, or `None` for optimal values.
    pub controller: Option<Controller>,
    pub objective: Objective,
    pub models: Vec<Model>,
    /// The mixture whose histories the controller must cover, if not only those of `models`.
    mixture: Option<Model>,
}

/// The value in one model of one group.
#[derive(Clone, Copy, PartialEq)]
pub struct ValueIndex {
    pub group: usize,
    pub model: usize,
}

/// A query in terms of values, as `library/Definitions.lean` defines it.
#[derive(PartialEq)]
pub enum Quantity {
    Value(ValueIndex),
    Regret {
        best: ValueIndex,
        value: ValueIndex,
    },
    /// The prior mean of one quantity for each member.
    Mean(ModelPrior, Vec<Quantity>),
    LeastBayesRegret {
        mean: Box<Quantity>,
        best: ValueIndex,
    },
}

/// A formula with all the tables that it refers to.
#[derive(PartialEq)]
pub struct Plan {
    pub formula: Formula,
    pub queries: Vec<(Query, Quantity)>,
    pub groups: Vec<Group>,
}

impl Plan {
    pub fn build(formula: Formula, tabulator: Tabulator<'_>) -> Result<Plan, Stop> {
        let mut plan = Plan { formula: formula.clone(), queries: Vec::new(), groups: Vec::new() };
        for leaf in formula.list_leaves() {
            if let Term::Query(query) = leaf
                && plan.queries.iter().all(|(known, _)| *known != **query)
            {
                let quantity = plan.add_query(query, tabulator)?;
                plan.queries.push((Query::clone(query), quantity));
            }
        }
        for Group { policy, controller, objective, models, mixture } in &mut plan.groups {
            if let Some(policy) = policy {
                let models = mixture.as_ref().map_or(&models[..], std::slice::from_ref);
                *controller = Some(build_controller(tabulator, policy, models, objective.horizon)?);
            }
        }
        Ok(plan)
    }

    /// The index in `queries` of `query`, which occurs in the formula.
    pub fn find_query_index(&self, query: &Query) -> usize {
        let index = self.queries.iter().position(|(known, _)| known == query);
        index.expect("the plan lists every query of its formula")
    }

    /// The prior of the last mixture.
    pub fn find_prior(&self) -> Option<&ModelPrior> {
        self.groups.iter().rev().find_map(|group| match &group.models[0] {
            Model::Mixture(prior) => Some(prior),
            _ => None,
        })
    }

    /// The parameters that the formula and the tables depend on.
    pub fn collect_variables(&self) -> BTreeSet<Variable> {
        let mut numbers = Vec::new();
        for leaf in self.formula.list_leaves() {
            match leaf {
                Term::Parameter(variable) => numbers.push(variable.clone()),
                Term::Query(query) => {
                    if let QueryKind::BayesRegret(prior) = &query.kind {
                        numbers.extend(prior.members.iter().map(|(_, weight)| weight.clone()));
                    }
                }
                _ => {}
            }
        }
        for group in &self.groups {
            numbers.push(group.objective.discount.clone());
            numbers.extend(group.models.iter().flat_map(Model::list_numbers));
            let rows = group.controller.iter().flat_map(|controller| &controller.rows);
            numbers.extend(rows.flat_map(|row| &row.choices).map(|(_, weight)| weight.clone()));
        }
        numbers.iter().flat_map(|number| number.variables()).collect()
    }

    fn add_query(&mut self, query: &Query, tabulator: Tabulator<'_>) -> Result<Quantity, Stop> {
        let horizon = query.objective.horizon;
        let build_model = |subject: &Subject| tabulator.build_model(subject, horizon);
        Ok(match &query.kind {
            QueryKind::Value(subject) | QueryKind::OptimalValue(subject) => {
                Quantity::Value(self.add_value(&query.policy, query, build_model(subject)?, None))
            }
            QueryKind::Regret(subject) => self.add_regret(query, build_model(subject)?, None),
            QueryKind::BayesRegret(prior) => {
                let prior = tabulator.build_prior(prior, horizon)?;
                let members = prior.members.iter();
                let regrets = members
                    .map(|(model, _)| {
                        self.add_regret(query, model.clone(), Some(Model::Mixture(prior.clone())))
                    })
                    .collect();
                Quantity::Mean(prior, regrets)
            }
            QueryKind::LeastBayesRegret(prior) => {
                let prior = tabulator.build_prior(prior, horizon)?;
                let mut add_optimum =
                    |model: &Model| self.add_value(&None, query, model.clone(), None);
                let members = prior.members.iter();
                let optima =
                    members.map(|(model, _)| Quantity::Value(add_optimum(model))).collect();
                let best = add_optimum(&Model::Mixture(prior.clone()));
                Quantity::LeastBayesRegret { mean: Box::new(Quantity::Mean(prior, optima)), best }
            }
        })
    }

    fn add_regret(&mut self, query: &Query, model: Model, mixture: Option<Model>) -> Quantity {
        let best = self.add_value(&None, query, model.clone(), None);
        Quantity::Regret { best, value: self.add_value(&query.policy, query, model, mixture) }
    }

    fn add_value(
        &mut self,
        policy: &Option<Value>,
        query: &Query,
        model: Model,
        mixture: Option<Model>,
    ) -> ValueIndex {
        let is_shared = |group: &Group| {
            (&group.policy, &group.objective, &group.mixture)
                == (policy, &query.objective, &mixture)
                && group.models[0].has_same_transitions(&model)
        };
        let group = self.groups.iter().position(is_shared).unwrap_or_else(|| {
            let (policy, objective) = (policy.clone(), query.objective.clone());
            self.groups.push(Group {
                policy,
                controller: None,
                objective,
                models: Vec::new(),
                mixture,
            });
            self.groups.len() - 1
        });
        let models = &mut self.groups[group].models;
        let model = models.iter().position(|known| *known == model).unwrap_or_else(|| {
            models.push(model);
            models.len() - 1
        });
        ValueIndex { group, model }
    }
}
