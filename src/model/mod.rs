//! Environments, policies and objectives, and the explicit models that are built from them.

mod core;
mod environment;
mod explore;
#[doc(hidden)]
pub mod hypothesis;
mod mdp;
mod policy;
pub mod tree;

pub use self::core::{
    Allowance, Budget, CancellationToken, Context, Decision, Environment, History, Object,
    ObjectKind, Objective, Observability, Outcome, Outcomes, Policy, QueryId, QueryOption, Recipe,
    Sense, Start, Stop, Symbol, Table, UndecidedReason, Value, View, Weighted,
};
pub use self::policy::{Controller, ControllerNode};

// The rest is internal. It is `pub` because the signatures of the kernel and the tests name it.
#[doc(hidden)]
pub use self::core::{
    Adversary, ChoiceVisitor, ComparedEntry, Comparison, DeferredCall, DeferredExpression,
    EvaluationMode, Game, InitialChoiceGame, OperandKind, PolicyDependent, Prediction, QueryBinder,
    QueryCall, QueryHandler, QuerySignature, SymbolTable, SymbolicMap, check_probability_sum,
    estimate_value_bytes, get_chain_action, is_positive_probability, normalize, read_distribution,
    sort_and_deduplicate,
};
pub(crate) use self::core::{
    check_kind_among, check_kinds, estimate_arithmetic_work, estimate_number_bytes,
    estimate_reduction_work, find_kind_mismatch,
};
#[doc(hidden)]
pub use self::environment::{
    Belief, BeliefBranch, CachedTransition, ForwardWeights, HistoryMdp, Member, Mixture,
    PolicyDependentMixture, RestartEnvironment, StateInterner, TransitionCache,
};
#[doc(hidden)]
pub use self::explore::{
    AdversaryChoice, BeliefGenerator, BeliefMdp, ExplorationLimit, Explorer, GameSuccessor,
    GameTable, InducedChain, InitialChoice, LabeledEdge, NextStateGenerator, ObservedTransition,
    PolicyProduct, ProductState, ProductTransition, RootChoice, RootNode, StateGenerator, Worklist,
    list_initial_choices, list_initial_supports, list_successor_supports, probe_long_paths,
    trace_equivalence,
};
#[doc(hidden)]
pub use self::explore::{Pick, PickOutcome, SupraAction, SupraMdp};
#[doc(hidden)]
pub use self::mdp::{Choice, ChoiceId, ChoiceRange, Edge, MdpBuilder, NodeId, SparseMdp};
#[doc(hidden)]
pub use self::policy::{
    BuiltInPolicy, CanonicalPolicy, LikelihoodRatioPolicy, MarkovPolicy, MemoryDistribution,
    MixedPolicy, PartialController, PartialMarkovPolicy, PolicyResolver, extend_schedule,
};
