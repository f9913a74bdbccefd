//! Writes models, policies and objectives as Lean definitions.

use super::document::{
    DeclarationKind, Document, format_comment, format_list, format_polynomial, format_weighted,
};
use super::model::{Controller, ControllerRow, Model, ModelPrior, Outcome, Table};
use super::table::Observations;
use crate::model::{Objective, Sense, Stop, Value};

pub struct ModelWriter<'a> {
    pub document: &'a mut Document,
    pub observations: &'a Observations,
}

fn format_outcome(outcome: &Outcome) -> Result<String, Stop> {
    let Outcome { probability, payoff, observation, next } = outcome;
    let (probability, payoff) = (format_polynomial(probability)?, format_polynomial(payoff)?);
    Ok(format!("⟨{probability}, {payoff}, {observation}, {next}⟩"))
}

/// A value of the Lean type `Controller`'s items.
pub fn format_controller_row(row: &ControllerRow) -> Result<String, Stop> {
    let successors = row.successors.iter();
    let successors = successors
        .map(|((action, observation), next)| format!("(({action}, {observation}), {next})"));
    Ok(format!("({}, {})", format_weighted(&row.choices)?, format_list(successors)))
}

impl ModelWriter<'_> {
    /// A Lean expression for `model`.
    pub fn declare_model(&mut self, model: &Model) -> Result<String, Stop> {
        Ok(match model {
            Model::Table(table, start) => {
                let name = self.declare_table(table)?;
                if *start == table.start {
                    return Ok(name);
                }
                let states = start.iter().map(|outcome| &*table.state_names[outcome.next]);
                let description =
                    format!("{} from {}", table.name, states.collect::<Vec<_>>().join(" or "));
                let start = self.format_outcomes(table, start, "")?;
                let body = format!(": Environment := {{ {name} with start := [\n{start}  ] }}");
                self.declare("model", &description, body)
            }
            Model::Mixture(prior) => format!("(mixture {})", self.declare_prior(prior)?),
            Model::Forced(action, model) => {
                format!("(forceFirstAction {action} {})", self.declare_model(model)?)
            }
        })
    }

    pub fn declare_prior(&mut self, prior: &ModelPrior) -> Result<String, Stop> {
        let mut members = Vec::new();
        for (member, weight) in &prior.members {
            members.push(format!(
                "({}, {})",
                format_polynomial(weight)?,
                self.declare_model(member)?
            ));
        }
        Ok(self.declare("prior", &prior.name, format!(": Prior := {}", format_list(members))))
    }

    pub fn declare_objective(&mut self, objective: &Objective) -> Result<String, Stop> {
        let body = format!(
            ": Objective :=\n  {{ isLoss := {}, discount := {}, horizon := {}, isNormalized := {} }}",
            objective.sense == Sense::Loss,
            format_polynomial(&objective.discount)?,
            objective.horizon.map_or("none".to_owned(), |horizon| format!("some {horizon}")),
            objective.is_normalized,
        );
        Ok(self.document.declare(DeclarationKind::Model, "objective", &objective.to_string(), body))
    }

    pub fn declare_policy(
        &mut self,
        controller: &Controller,
        actions: &[Value],
    ) -> Result<String, Stop> {
        let mut body = ": Controller := [\n".to_owned();
        for (memory, row) in controller.rows.iter().enumerate() {
            let names = row.choices.iter().map(|(action, _)| actions[*action].to_short_string());
            let names = names.collect::<Vec<_>>().join(" or ");
            let comment = format_comment(&format!("{memory}, {}: takes {names}", row.description));
            body += &format!("  {comment}\n  {},\n", format_controller_row(row)?);
        }
        Ok(self.declare("policy", &controller.name, body + "]"))
    }

    fn declare(&mut self, prefix: &str, name: &str, body: String) -> String {
        self.document.declare(DeclarationKind::Model, &format!("{prefix} {name}"), name, body)
    }

    fn declare_table(&mut self, table: &Table) -> Result<String, Stop> {
        let mut body = format!(
            ": Environment where\n  actionCount := {}\n  start := [\n{}  ]\n  step := readTable [\n",
            table.actions.len(),
            self.format_outcomes(table, &table.start, "")?,
        );
        for (state, (row, name)) in table.rows.iter().zip(&table.state_names).enumerate() {
            body += &format!("    [ {}\n", format_comment(&format!("state {state}: {name}")));
            for (action, outcomes) in row {
                let comment = format_comment(&table.actions[*action].to_short_string());
                let outcomes = self.format_outcomes(table, outcomes, "    ")?;
                body += &format!("      ({action}, [ {comment}\n{outcomes}      ]),\n");
            }
            body += "    ],\n";
        }
        let name = match table.depth {
            Some(depth) => format!("{} for {depth} steps", table.name),
            None => table.name.clone(),
        };
        Ok(self.declare("model", &name, body + "  ]"))
    }

    /// One line for each outcome, with the names of its observation and its next state.
    fn format_outcomes(
        &self,
        table: &Table,
        outcomes: &[Outcome],
        indent: &str,
    ) -> Result<String, Stop> {
        let format_line = |outcome: &Outcome| {
            let observation = self.observations.describe_observation(outcome.observation);
            let next = &table.state_names[outcome.next];
            let comment = format_comment(&format!("observes {observation}, enters {next}"));
            Ok(format!("    {indent}{}, {comment}\n", format_outcome(outcome)?))
        };
        outcomes.iter().map(format_line).collect()
    }
}
