//! Queries about one history.

use super::query_context::{Query, QueryContext, RETURN_OPTIONS};
use crate::analysis::history::{self, Alphabet};

pub(super) const QUERIES: &[Query] = &[
    Query::new("probability", &["h", "pi", "mu"], &[], |query| {
        let agent = query.read_policy(1)?;
        let rooted = query.read_environment_for(&agent, 2)?;
        Ok(history::compute_probability(query.analysis, &query.arguments[0], &agent, &rooted)?
            .into())
    }),
    Query::new("predict", &["mu", "h", "a"], &[], |query| {
        history::predict_observation(
            query.analysis,
            &query.read_environment(0)?,
            &query.arguments[1],
            &query.arguments[2],
        )
    }),
    Query::new("decide", &["pi", "h"], &[], |query| {
        let (agent, alphabet) = (query.read_policy(0)?, get_alphabet(query));
        let history = alphabet.read_history(&query.arguments[1])?;
        history::compute_action_distribution(&agent, &history, alphabet, &query.analysis.evaluation)
    }),
    Query::new("policy_memory", &["pi", "h"], &[], |query| {
        let (agent, alphabet) = (query.read_policy(0)?, get_alphabet(query));
        let history = alphabet.read_history(&query.arguments[1])?;
        history::compute_policy_memory(query.analysis, &agent, &history, alphabet)
    }),
    Query::new("total", &["h"], RETURN_OPTIONS, |query| {
        let (analysis, alphabet) = (query.analysis, get_alphabet(query));
        let (history, objective) =
            (alphabet.read_history(&query.arguments[0])?, query.read_objective()?);
        let payoffs =
            query.read_declarations(|file| file.evaluate_payoff_table(&analysis.evaluation))?;
        Ok(history::compute_return(analysis, &history, alphabet, payoffs.as_ref(), &objective)?
            .into())
    }),
];

pub(super) fn get_alphabet<'a>(query: &QueryContext<'a>) -> Alphabet<'a> {
    Alphabet { actions: query.program().actions(), observations: query.program().observations() }
}
