//! The identifiers by which Rust code refers to queries and to their options.

/// A query that Rust code calls, or whose name or result it recognises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueryId {
    /// `in`
    In,
    /// `==`
    Equal,
    /// The value of a PRISM property, which the language cannot name.
    PrismProperty,
    /// `states`
    States,
    /// `mixture`
    Mixture,
    /// `value`
    Value,
    /// `action_value`
    ActionValue,
    /// `optimal_action_value`
    OptimalActionValue,
    /// `optimal_action_values`
    OptimalActionValues,
    /// `nirvana`
    Nirvana,
    /// `repeated`
    Repeated,
    /// `optimal_value`
    OptimalValue,
    /// `optimal_actions`
    OptimalActions,
    /// `optimal_policy`
    OptimalPolicy,
    /// `worst_case`
    WorstCase,
    /// `least_bayes_regret`
    LeastBayesRegret,
    /// `learns`
    Learns,
    /// `maximin_value`
    MaximinValue,
    /// `maximin_policy`
    MaximinPolicy,
    /// `raw_update`
    RawUpdate,
    /// `infra_update`
    InfraUpdate,
    /// `condition`
    Condition,
}

impl QueryId {
    /// The name in the language.
    pub const fn name(self) -> &'static str {
        match self {
            QueryId::In => "in",
            QueryId::Equal => "==",
            QueryId::PrismProperty => "PRISM property",
            QueryId::States => "states",
            QueryId::Mixture => "mixture",
            QueryId::Value => "value",
            QueryId::ActionValue => "action_value",
            QueryId::OptimalActionValue => "optimal_action_value",
            QueryId::OptimalActionValues => "optimal_action_values",
            QueryId::Nirvana => "nirvana",
            QueryId::Repeated => "repeated",
            QueryId::OptimalValue => "optimal_value",
            QueryId::OptimalActions => "optimal_actions",
            QueryId::OptimalPolicy => "optimal_policy",
            QueryId::WorstCase => "worst_case",
            QueryId::LeastBayesRegret => "least_bayes_regret",
            QueryId::Learns => "learns",
            QueryId::MaximinValue => "maximin_value",
            QueryId::MaximinPolicy => "maximin_policy",
            QueryId::RawUpdate => "raw_update",
            QueryId::InfraUpdate => "infra_update",
            QueryId::Condition => "condition",
        }
    }
}

/// A named argument of a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueryOption {
    /// `discount:`
    Discount,
    /// `horizon:`
    Horizon,
    /// `normalized:`
    Normalized,
    /// `deterministic:`
    Deterministic,
    /// `average:`
    Average,
    /// `target:`
    Target,
    /// `stationary:`
    Stationary,
    /// `reward:`
    Reward,
    /// `loss:`
    Loss,
    /// `from:`
    From,
    /// `after:`
    After,
    /// `within:`
    Within,
    /// `at:`
    At,
    /// `terminal:`
    Terminal,
}

impl QueryOption {
    /// The name in the language.
    pub const fn name(self) -> &'static str {
        match self {
            QueryOption::Discount => "discount",
            QueryOption::Horizon => "horizon",
            QueryOption::Normalized => "normalized",
            QueryOption::Deterministic => "deterministic",
            QueryOption::Average => "average",
            QueryOption::Target => "target",
            QueryOption::Stationary => "stationary",
            QueryOption::Reward => "reward",
            QueryOption::Loss => "loss",
            QueryOption::From => "from",
            QueryOption::After => "after",
            QueryOption::Within => "within",
            QueryOption::At => "at",
            QueryOption::Terminal => "terminal",
        }
    }
}
