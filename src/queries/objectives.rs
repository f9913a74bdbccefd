//! Queries about constrained MDPs and Gittins indices.

use super::query_context::{Query, ROOTED_RETURN_OPTIONS};
use crate::analysis::{constrained, gittins};

pub(super) const QUERIES: &[Query] = &[
    Query::new("constrained_value", &["mu", "constraints"], ROOTED_RETURN_OPTIONS, |query| {
        let (rooted, objective) = (query.read_environment(0)?, query.read_objective()?);
        rooted.require_mdp("`constrained_value`")?;
        let constraints = &query.arguments[1];
        Ok(constrained::compute_constrained_value(
            query.analysis,
            &rooted,
            constraints,
            &objective,
        )?
        .into())
    }),
    Query::new("constrained_policy", &["mu", "constraints"], ROOTED_RETURN_OPTIONS, |query| {
        let (rooted, objective) = (query.read_environment(0)?, query.read_objective()?);
        rooted.require_mdp("`constrained_policy`")?;
        constrained::find_constrained_policy(
            query.analysis,
            &rooted,
            &query.arguments[1],
            &objective,
        )
    }),
    Query::new("gittins_index", &["arm"], ROOTED_RETURN_OPTIONS, |query| {
        let (arm, objective) = (query.read_environment(0)?, query.read_objective()?);
        Ok(gittins::compute_gittins_index(query.analysis, &arm, &objective)?.into())
    }),
];
