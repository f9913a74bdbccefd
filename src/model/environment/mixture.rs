//! The Bayes mixture of environments.

use std::sync::Arc;

use crate::math::{Cell, Number, Relation};
use crate::model::core::{
    Context, Environment, NoPrediction, Observability, Outcomes, PolicyDependent, Prediction,
    Start, Stop, Value,
};

/// One environment of a prior.
#[derive(Clone)]
pub struct Member {
    /// Its name in proofs and diagrams.
    pub name: String,
    /// The environment.
    pub environment: Arc<dyn Environment>,
    /// Its weight, positive throughout the cell.
    pub weight: Number,
}

/// An environment that samples one member at the start, and hides its index.
///
/// Its state is the member's index, followed by the member's variables.
pub struct Mixture {
    members: Vec<Member>,
    observability: Observability,
}

impl Mixture {
    /// The mixture of `members`, whose weights must sum to 1.
    pub fn new(members: Vec<Member>) -> Result<Mixture, Stop> {
        let Some(first) = members.first() else { return Err(Stop::invalid("the prior is empty")) };
        let is_mdp = |member: &Member| member.environment.observability() != Observability::Partial;
        for other in &members {
            let (first_name, other_name) = (&first.name, &other.name);
            if first.environment.actions() != other.environment.actions() {
                return Err(Stop::invalid(format!(
                    "{first_name} and {other_name} have different actions"
                )));
            }
            if is_mdp(first) != is_mdp(other) {
                let message =
                    format!("{first_name} and {other_name} cannot be mixed: only one is an mdp");
                return Err(Stop::invalid(message));
            }
        }
        let observability = match &members[..] {
            [only] => only.environment.observability(),
            _ if is_mdp(first) => Observability::Mixed,
            _ => Observability::Partial,
        };
        Ok(Mixture { members, observability })
    }

    /// The state of the mixture in which the member at `index` has the variables `state`.
    pub fn join_state(index: usize, state: &[Value]) -> Vec<Value> {
        std::iter::once(Value::from(index)).chain(state.iter().cloned()).collect()
    }

    /// Splits a `state` of the mixture into the member's index and the member's state.
    pub fn split_state(state: &[Value]) -> (usize, &[Value]) {
        let index = state[0].as_number().ok().and_then(Number::to_i64).unwrap_or_default();
        (index as usize, &state[1..])
    }
}

/// A mixture in which some members are policy-dependent.
pub struct PolicyDependentMixture(Vec<(String, Value, Number)>);

impl PolicyDependentMixture {
    /// The mixture of `members`: each a name, an ordinary or policy-dependent environment, and a
    /// weight.
    pub fn new(members: Vec<(String, Value, Number)>) -> Result<PolicyDependentMixture, Stop> {
        let mixture = PolicyDependentMixture(members);
        mixture.build_mixture(&(Arc::new(NoPrediction) as Arc<dyn Prediction>))?;
        Ok(mixture)
    }

    fn build_mixture(&self, prediction: &Arc<dyn Prediction>) -> Result<Mixture, Stop> {
        let member = |(name, value, weight): &(String, Value, Number)| {
            let fixed = value
                .payload::<Arc<dyn PolicyDependent>>()
                .map(|mu| mu.fix_prediction(prediction.clone()));
            let environment = fixed.or_else(|| value.payload().cloned());
            let environment = environment.ok_or_else(|| value.make_type_error("an environment"))?;
            Ok(Member { name: name.clone(), environment, weight: weight.clone() })
        };
        Mixture::new(self.0.iter().map(member).collect::<Result<_, Stop>>()?)
    }
}

impl PolicyDependent for PolicyDependentMixture {
    fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment> {
        Arc::new(
            self.build_mixture(&prediction)
                .expect("the members were found to mix, whatever is predicted"),
        )
    }
}

/// The least interval that contains both given intervals.
pub fn extend_payoff_range(
    (minimum, maximum): (Number, Number),
    (low, high): (Number, Number),
    cell: &Cell,
) -> Result<(Number, Number), Stop> {
    Ok((
        if cell.compare(&low, Relation::Less, &minimum)? { low } else { minimum },
        if cell.compare(&high, Relation::Greater, &maximum)? { high } else { maximum },
    ))
}

impl Environment for Mixture {
    fn actions(&self) -> &[Value] {
        self.members[0].environment.actions()
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let mut starts = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            for Start { chance: probability, state, opening: initial_observation } in
                member.environment.checked_start(context)?
            {
                let (probability, state) =
                    (probability * &member.weight, Mixture::join_state(index, &state));
                starts.push(Start { chance: probability, state, opening: initial_observation });
            }
        }
        Ok(starts)
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (index, state) = Mixture::split_state(state);
        let (environment, mut inner_outcomes) =
            (&self.members[index].environment, Outcomes::default());
        let step_result = environment.checked_step(state, action, &mut inner_outcomes, context);
        step_result.map_err(|error| error.with_span(environment.span()))?;
        for (outcome, next) in inner_outcomes.iter() {
            let (probability, payoff) = (outcome.probability.clone(), outcome.payoff.clone());
            outcomes.push(
                probability,
                payoff,
                outcome.observation.clone(),
                &Mixture::join_state(index, next),
                outcome.is_terminal,
            );
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        self.observability
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        let (index, state) = Mixture::split_state(state);
        self.members[index].environment.observable_state(state)
    }

    fn describe_state(&self, state: &[Value]) -> String {
        let (index, state) = Mixture::split_state(state);
        let Member { name, environment, .. } = &self.members[index];
        match state {
            [] => name.clone(),
            _ => format!("{name} at {}", environment.describe_state(state)),
        }
    }

    fn resolve_state(&self, name: &Value, context: &Context<'_>) -> Result<Vec<Value>, Stop> {
        Ok(Mixture::join_state(0, &self.members[0].environment.resolve_state(name, context)?))
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        let mut range: Option<(Number, Number)> = None;
        for member in &self.members {
            let Some(member_range) = member.environment.payoff_range(context)? else {
                return Ok(None);
            };
            let previous = range.unwrap_or_else(|| member_range.clone());
            range = Some(extend_payoff_range(previous, member_range, context.cell)?);
        }
        Ok(range)
    }

    fn declares_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        for member in &self.members {
            if member.environment.declares_observation(observation, context)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_action_guards(&self) -> bool {
        self.members.iter().any(|member| member.environment.has_action_guards())
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        self.members.iter().flat_map(|member| member.environment.assumptions()).collect()
    }
}
