//! Reads a class or a prior, and solves its members.

use std::rc::Rc;

use crate::analysis::average_reward::solve_belief_mdp;
use crate::analysis::context::{AnalysisContext, Memoized, cache_key};
use crate::analysis::rooted_environment::{ModelClass, RootedEnvironment};
use crate::diagnostic::Diagnostic;
use crate::kernel::learning::class::{self, Class, KnowledgeStates, SolvedMember};
use crate::math::Number;
use crate::model::{Context, Member, Mixture, NodeId, Sense, Stop, Value};

/// The distinct members of a class, or those to which a prior gives a positive weight.
pub struct EnvironmentClass {
    pub members: Vec<RootedEnvironment>,
    /// The weight of each member, if they came from a prior.
    pub prior: Option<Vec<Number>>,
}

impl EnvironmentClass {
    /// Reads the models of `class` as environments.
    pub fn from_models(
        analysis: &AnalysisContext<'_>,
        class: ModelClass,
    ) -> Result<EnvironmentClass, Stop> {
        let members =
            class.models.iter().map(|value| RootedEnvironment::from_value(analysis, value));
        EnvironmentClass::new(members.collect::<Result<_, _>>()?, class.prior)
    }

    /// The class of `members`. It is an error if one policy cannot act in all of them.
    pub fn new(
        members: Vec<RootedEnvironment>,
        prior: Option<Vec<Number>>,
    ) -> Result<EnvironmentClass, Stop> {
        let to_mixture_member = |rooted: &RootedEnvironment| Member {
            name: rooted.name.clone(),
            environment: rooted.environment.clone(),
            weight: Number::from(members.len()).reciprocal(),
        };
        // One policy can act in all members exactly if they can be mixed.
        Mixture::new(members.iter().map(to_mixture_member).collect())?;
        Ok(EnvironmentClass { members, prior })
    }
}

/// A class whose members have finite belief MDPs, with their optimal gains and their names.
pub struct SolvedClass {
    pub class: Class,
    names: Vec<String>,
}

cache_key! {
    pub struct ClassKey { members: Vec<RootedEnvironment>, sense: Sense } => SolvedClass
}

pub type MemoizedClass = Memoized<ClassKey, SolvedClass>;

/// Solves each of `members`, and checks that they agree on the available actions.
pub fn solve_class(
    analysis: &AnalysisContext<'_>,
    members: &[RootedEnvironment],
    sense: Sense,
) -> Result<MemoizedClass, Stop> {
    analysis.memoize(ClassKey { members: members.to_vec(), sense }, |key, analysis| {
        let context = &analysis.evaluation;
        let solutions =
            key.members.iter().map(|rooted| solve_belief_mdp(analysis, rooted, key.sense));
        let class = Class::new(solutions.collect::<Result<_, _>>()?, key.sense, context)?;
        let names = key.members.iter().map(|rooted| rooted.name.clone()).collect();
        let solved = SolvedClass { class, names };
        solved.check_availability(context)?;
        Ok(solved)
    })
}

impl SolvedClass {
    /// The name of the member with index `member`.
    pub fn get_name(&self, member: u32) -> &str {
        &self.names[member as usize]
    }

    /// The action with index `action`; `None` for the step that starts an episode or follows its end.
    pub fn get_action(&self, action: u32) -> Option<&Value> {
        self.class.member(0).belief_mdp().environment().actions().get(action as usize)
    }

    /// Returns an error if two members allow different actions after a history that both can produce.
    fn check_availability(&self, context: &Context<'_>) -> Result<(), Stop> {
        let allows_all_actions = |member: &Rc<SolvedMember>| {
            let action_count = member.belief_mdp().environment().actions().len();
            let mut nodes = member.belief_mdp().belief_nodes();
            nodes.all(|node| member.graph().choices(node).len() == action_count)
        };
        if self.class.members().iter().all(allows_all_actions) {
            return Ok(());
        }
        let initial = self.class.initial_state();
        for (index, &first) in initial.iter().enumerate() {
            for &second in &initial[index + 1..] {
                context
                    .budget
                    .with_temporary_memory(|| self.check_pair([first, second], context))?;
            }
        }
        Ok(())
    }

    /// [`SolvedClass::check_availability`] for the two members of `initial`, each with its node.
    fn check_pair(&self, initial: [(u32, NodeId); 2], context: &Context<'_>) -> Result<(), Stop> {
        let mut visited = KnowledgeStates::from_iter([initial.to_vec()]);
        while let Some(pair) = visited.pop() {
            for (enabled_in, disabled_in) in [(pair[0], pair[1]), (pair[1], pair[0])] {
                let graph = self.class.member(enabled_in.0).graph();
                let mut actions =
                    graph.choices(enabled_in.1).map(|choice| graph.choice(choice).action);
                let disabled =
                    actions.find(|&action| self.class.get_action(&[disabled_in], action).is_none());
                if let Some(action) = disabled.and_then(|action| self.get_action(action)) {
                    return Err(self.make_availability_error(action, enabled_in, disabled_in));
                }
            }
            for knowledge_action in self.class.list_actions(&pair) {
                let successors = knowledge_action.list_successors(context)?.into_iter();
                for successor in successors.filter(|successor| successor.len() == 2) {
                    class::intern_state(&mut visited, successor, context)?;
                }
            }
        }
        Ok(())
    }

    fn make_availability_error(
        &self,
        action: &Value,
        enabled_in: (u32, NodeId),
        disabled_in: (u32, NodeId),
    ) -> Stop {
        let [enabled_in, disabled_in] = [enabled_in, disabled_in].map(|(member, node)| {
            let belief = self.class.member(member).belief_mdp().describe_node(node);
            format!("{} at {belief}", self.get_name(member))
        });
        Diagnostic::new(format!("availability of action `{action}` depends on the hidden state"))
            .with_note(format!("it is available in {enabled_in}, but not in {disabled_in}"))
            .with_help("make `require` depend only on the observed history")
            .into()
    }
}
