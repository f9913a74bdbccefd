//! Repeated episodes before each of which the adversary chooses.

use std::sync::Arc;

use super::RepeatedEnvironment;
use crate::diagnostic::Span;
use crate::model::core::{Adversary, Context, Environment, Game, Start, Stop, Value};
use crate::model::environment::{Member, Mixture};

/// What the adversary chooses before an episode.
#[derive(Clone)]
pub(super) enum EpisodeChoice {
    /// The distributions in the `start` of this game.
    Start(Arc<dyn Game>),
    /// One member of `mixture`, whose weights are unused. `labels` has one value for each.
    Member { mixture: Arc<Mixture>, members: Arc<[Member]>, labels: Arc<[Value]> },
}

/// The game that repeats an episode. The adversary's choice before an episode may depend on the
/// whole history, which includes the last step of the previous episode.
pub struct RepeatedGame(EpisodeChoice);

impl RepeatedGame {
    /// Repetitions of `game`.
    pub fn from_game(game: Arc<dyn Game>) -> RepeatedGame {
        RepeatedGame(EpisodeChoice::Start(game))
    }

    /// Each episode is one of `members`, which the adversary chooses and the agent does not see.
    /// `labels` has a distinct value for each, which proofs print.
    pub fn from_members(members: Vec<Member>, labels: Vec<Value>) -> Result<RepeatedGame, Stop> {
        let mixture = Arc::new(Mixture::new(members.clone())?);
        Ok(RepeatedGame(EpisodeChoice::Member {
            mixture,
            members: members.into(),
            labels: labels.into(),
        }))
    }
}

impl Game for RepeatedGame {
    fn fix_adversary(&self, adversary: Arc<dyn Adversary>) -> Arc<dyn Environment> {
        let episode = match &self.0 {
            EpisodeChoice::Start(game) => game.fix_adversary(adversary.clone()),
            EpisodeChoice::Member { mixture, .. } => mixture.clone(),
        };
        Arc::new(RepeatedEnvironment { episode, choice: Some((self.0.clone(), adversary)) })
    }
}

impl EpisodeChoice {
    /// The initial distribution that `adversary` chooses after the ending at `ending_index`.
    pub fn list_starts(
        &self,
        adversary: &Arc<dyn Adversary>,
        ending_index: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Start>, Stop> {
        let adversary = RestartAdversary { inner: adversary.clone(), ending_index };
        match self {
            EpisodeChoice::Start(game) => {
                game.fix_adversary(Arc::new(adversary)).checked_start(context)
            }
            EpisodeChoice::Member { members, labels, .. } => {
                context.budget.charge_work(100 * labels.len() as u64)?;
                let index = adversary.choose_distribution(Span::default(), 0, labels)?;
                let mut starts = members[index].environment.checked_start(context)?;
                for start in &mut starts {
                    start.state = Mixture::join_state(index, &start.state);
                }
                Ok(starts)
            }
        }
    }
}

/// Makes the selections after each ending distinct from those after any other.
struct RestartAdversary {
    inner: Arc<dyn Adversary>,
    ending_index: usize,
}

impl Adversary for RestartAdversary {
    fn choose_distribution(
        &self,
        span: Span,
        occurrence: usize,
        options: &[Value],
    ) -> Result<usize, Stop> {
        // Cantor's pairing function is injective.
        let sum = occurrence + self.ending_index;
        self.inner.choose_distribution(span, sum * (sum + 1) / 2 + occurrence, options)
    }
}
