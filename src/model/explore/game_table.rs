//! The transition table of a supra-MDP: the adversary's choices for each state and action.
//!
//! The outcomes of a step are linear in each selected distribution, and no path makes the same
//! selection twice. So any convex combination of the listed distributions is equivalent to a
//! randomisation over them.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use num_traits::Zero;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::adversary_enumerator::{EnumeratingAdversary, InitialChoice, list_initial_choices};
use super::{RootNode, list_initial_supports, list_successor_supports};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number};
use crate::model::core::{
    Context, Environment, Game, Observability, Outcomes, Stop, Value, Weighted,
    estimate_value_bytes,
};
use crate::model::environment::{
    Member, Mixture, StateInterner, attach_step_note, make_hidden_availability_error,
};
use crate::model::mdp::{MdpBuilder, NodeId};

/// A non-terminal outcome.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GameSuccessor {
    /// The probability, positive throughout the cell.
    pub probability: Number,
    /// The observation.
    pub observation: Value,
    /// The index of the successor state.
    pub next: u32,
}

/// The result of one joint selection of distributions by the adversary in a step.
#[derive(Clone, Debug)]
pub struct AdversaryChoice {
    /// The selected distributions.
    pub distributions: Vec<Value>,
    /// The expected payoff.
    pub payoff: Number,
    /// Whether some outcome has a payoff that is not the constant 0.
    pub has_payoff: bool,
    /// Whether the episode may terminate.
    pub may_terminate: bool,
    /// The non-terminal outcomes.
    pub successors: Vec<GameSuccessor>,
    /// The payoff of each of `successors`.
    pub successor_payoffs: Vec<Number>,
}

impl AdversaryChoice {
    /// Adds this choice to the open choice of `builder`. `targets` are the nodes of its successors.
    pub fn add_to(&self, builder: &mut MdpBuilder, targets: Weighted<NodeId>) {
        let is_terminal = self.may_terminate || targets.is_empty();
        builder.add_outcomes(&self.payoff, targets, is_terminal);
        if self.has_payoff {
            builder.mark_payoff();
        }
    }
}

/// The lazily computed transition table of a game.
pub struct GameTable {
    environment: Arc<dyn Environment>,
    adversary: Arc<EnumeratingAdversary>,
    states: StateInterner,
    initial_choices: Vec<RootChoice>,
    choices: FxHashMap<(u32, usize), Rc<[AdversaryChoice]>>,
    /// Whether the history must determine the state.
    requires_observable_state: bool,
}

/// An initial distribution that the adversary may choose.
#[derive(Clone)]
pub struct RootChoice {
    /// The selected distributions.
    pub distributions: Vec<Value>,
    /// The initial states, with their observations and probabilities.
    pub roots: Weighted<RootNode>,
}

impl GameTable {
    /// [`GameTable::with_observable_state`], for a method that also needs one initial distribution.
    pub fn new(game: &dyn Game, context: &Context<'_>) -> Result<GameTable, Stop> {
        let table = GameTable::with_observable_state(game, context)?;
        if table.initial_choices.len() > 1 {
            let message =
                "this query needs one initial distribution, but the adversary chooses in `start`";
            return Err(Stop::from_hidden_state(message.to_owned()));
        }
        Ok(table)
    }

    /// [`GameTable::with_hidden_state`], for a method that needs a state that the history
    /// determines. It and [`GameTable::get_choices`] are undecided otherwise.
    pub fn with_observable_state(
        game: &dyn Game,
        context: &Context<'_>,
    ) -> Result<GameTable, Stop> {
        let table = GameTable::with_hidden_state(game, context)?;
        if table.environment.observability() == Observability::Mixed {
            return Err(make_hidden_state_error("the mdp has a hidden variable"));
        }
        let supports = list_initial_supports(&table.initial_choices, context.cell)?;
        if supports.iter().any(|(_, states)| states.len() > 1) {
            return Err(make_hidden_state_error("the initial state is hidden"));
        }
        Ok(GameTable { requires_observable_state: true, ..table })
    }

    /// A table that holds only the initial states of `game`, which have the lowest indices.
    pub fn with_hidden_state(game: &dyn Game, context: &Context<'_>) -> Result<GameTable, Stop> {
        let adversary = Arc::new(EnumeratingAdversary::default());
        let mut table = GameTable::create_empty(game.fix_adversary(adversary.clone()), adversary);
        let choices = list_initial_choices(game, context)?.into_iter();
        table.initial_choices = choices.map(|choice| table.intern_initial_choice(choice)).collect();
        Ok(table)
    }

    /// A table of the disjoint union of the named `games`, whose state is hidden, and the
    /// adversary's choices in the `start` of each. The table itself has no initial distribution.
    pub fn from_union(
        games: &[(String, Arc<dyn Game>)],
        context: &Context<'_>,
    ) -> Result<(GameTable, Vec<Vec<RootChoice>>), Stop> {
        let (adversary, weight) =
            (Arc::new(EnumeratingAdversary::default()), Number::from(games.len()).reciprocal());
        let members = games.iter().map(|(name, game)| Member {
            name: name.clone(),
            environment: game.fix_adversary(adversary.clone()),
            weight: weight.clone(),
        });
        let union = Arc::new(Mixture::new(members.collect())?);
        let (mut table, mut choices_by_game) =
            (GameTable::create_empty(union, adversary), Vec::new());
        for (index, (_, game)) in games.iter().enumerate() {
            let mut choices = Vec::new();
            for mut choice in list_initial_choices(&**game, context)? {
                for start in &mut choice.starts {
                    start.state = Mixture::join_state(index, &start.state);
                }
                choices.push(table.intern_initial_choice(choice));
            }
            choices_by_game.push(choices);
        }
        Ok((table, choices_by_game))
    }

    fn create_empty(
        environment: Arc<dyn Environment>,
        adversary: Arc<EnumeratingAdversary>,
    ) -> GameTable {
        let (states, initial_choices, choices, requires_observable_state) = Default::default();
        GameTable {
            environment,
            adversary,
            states,
            initial_choices,
            choices,
            requires_observable_state,
        }
    }

    fn intern_initial_choice(&mut self, choice: InitialChoice) -> RootChoice {
        let roots = choice.starts.into_iter().map(|start| {
            let observation = self.environment.get_initial_observation(&start);
            (RootNode { node: self.states.intern(&start.state).into(), observation }, start.chance)
        });
        RootChoice { roots: roots.collect(), distributions: choice.distributions }
    }

    /// The game under some fixed adversary, for its actions and state descriptions.
    pub fn environment(&self) -> &dyn Environment {
        &*self.environment
    }

    /// [`GameTable::environment`], for a caller that outlives the table.
    pub fn clone_environment(&self) -> Arc<dyn Environment> {
        self.environment.clone()
    }

    /// The initial distribution of a table from [`GameTable::new`].
    pub fn roots(&self) -> &Weighted<RootNode> {
        &self.initial_choices[0].roots
    }

    /// The adversary's distinct choices in `start`.
    pub fn initial_choices(&self) -> &[RootChoice] {
        &self.initial_choices
    }

    /// The observable part of `state`.
    pub fn observable_state(&self, state: u32) -> Value {
        self.environment.observable_state(&self.get_variables(state))
    }

    /// A description of `state`, for proofs and messages.
    pub fn describe_state(&self, state: u32) -> String {
        self.environment.describe_state(&self.get_variables(state))
    }

    /// The adversary's distinct choices for `action` in `state`; empty if it is not available.
    pub fn get_choices(
        &mut self,
        state: u32,
        action: usize,
        context: &Context<'_>,
    ) -> Result<Rc<[AdversaryChoice]>, Stop> {
        if let Some(cached) = self.choices.get(&(state, action)) {
            return Ok(cached.clone());
        }
        let variables = self.get_variables(state);
        let choices = self.enumerate_choices(&variables, action, context);
        let choices: Rc<[AdversaryChoice]> = choices
            .map_err(|error| attach_step_note(error, &*self.environment, &variables, action))?
            .into();
        self.choices.insert((state, action), choices.clone());
        Ok(choices)
    }

    /// [`GameTable::get_choices`] for each state of `support`, the states that one history leaves
    /// possible; empty if `action` is not available. It is an error if that differs between them.
    pub fn get_support_choices(
        &mut self,
        support: &[u32],
        action: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Rc<[AdversaryChoice]>>, Stop> {
        context.budget.charge_work(20 * support.len() as u64)?;
        let choices = support.iter().map(|&state| self.get_choices(state, action, context));
        let choices: Vec<_> = choices.collect::<Result<_, _>>()?;
        match [false, true].map(|is_empty| choices.iter().position(|it| it.is_empty() == is_empty))
        {
            [Some(enabled), Some(disabled)] => {
                let states = [enabled, disabled].map(|index| self.get_variables(support[index]));
                Err(make_hidden_availability_error(&*self.environment, action, states))
            }
            [Some(_), None] => Ok(choices),
            [None, _] => Ok(Vec::new()),
        }
    }

    fn get_variables(&self, state: u32) -> Vec<Value> {
        self.states.get_variables(state).collect()
    }

    fn enumerate_choices(
        &mut self,
        state: &[Value],
        action: usize,
        context: &Context<'_>,
    ) -> Result<Vec<AdversaryChoice>, Stop> {
        let (mut choices, mut outcomes, mut is_disabled) = (Vec::new(), Outcomes::default(), false);
        let mut effects = IndexSet::<_, FxBuildHasher>::default();
        self.adversary.clone().for_each_selection(context.cell, || {
            self.environment.checked_step(state, action, &mut outcomes, context)?;
            is_disabled |= outcomes.is_empty();
            let choice = self.build_choice(&outcomes);
            let selection_count = (1 + choice.distributions.len()) as u64;
            context
                .budget
                .charge_work(200 * selection_count * (1 + outcomes.iter().len() as u64))?;
            let effect = (choice.payoff.clone(), choice.has_payoff, choice.successors.clone());
            if !outcomes.is_empty() && effects.insert(effect) {
                let successors = choice
                    .successors
                    .iter()
                    .map(|successor| 128 + estimate_value_bytes(&successor.observation));
                let distributions = choice.distributions.iter().map(estimate_value_bytes);
                context.budget.charge_memory(256 + successors.chain(distributions).sum::<u64>())?;
                choices.push(choice);
            }
            Ok(())
        })?;
        if is_disabled && !choices.is_empty() {
            return Err(Diagnostic::new(
                "availability of the action depends on the adversary's choice",
            )
            .with_help("the history must determine every `require` condition")
            .into());
        }
        if self.requires_observable_state
            && let Some(cause) = self.find_ambiguous_successor(&choices, context.cell)?
        {
            return Err(make_hidden_state_error(&cause));
        }
        Ok(choices)
    }

    fn build_choice(&mut self, outcomes: &Outcomes) -> AdversaryChoice {
        let mut choice = AdversaryChoice {
            distributions: self.adversary.list_distributions(),
            payoff: Number::zero(),
            has_payoff: false,
            may_terminate: false,
            successors: Vec::new(),
            successor_payoffs: Vec::new(),
        };
        for (outcome, next) in outcomes.iter() {
            choice.payoff += &outcome.probability * &outcome.payoff;
            choice.has_payoff |= !outcome.payoff.is_zero();
            choice.may_terminate |= outcome.is_terminal;
            if !outcome.is_terminal {
                let observation = self.environment.get_observation(outcome, next);
                let (probability, next) = (outcome.probability.clone(), self.states.intern(next));
                choice.successors.push(GameSuccessor { probability, observation, next });
                choice.successor_payoffs.push(outcome.payoff.clone());
            }
        }
        choice
    }

    /// A description of an observation that leaves several successor states possible, across all
    /// `choices` of one action in one state.
    pub fn find_ambiguous_successor(
        &self,
        choices: &[AdversaryChoice],
        cell: &Cell,
    ) -> Result<Option<String>, Stop> {
        if self.environment.observability() == Observability::Full {
            return Ok(None);
        }
        let supports = list_successor_supports(choices, cell)?;
        Ok(supports.iter().find(|(_, states)| states.len() > 1).map(|(observation, states)| {
            let [first, second] = [0, 1].map(|index| self.describe_state(states[index]));
            format!("after {observation} the state may be {first} or {second}")
        }))
    }
}

fn make_hidden_state_error(cause: &str) -> Stop {
    Stop::from_hidden_state(format!(
        "this query needs a state that the history determines, but {cause}"
    ))
}
