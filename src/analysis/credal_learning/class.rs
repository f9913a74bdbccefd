//! Reads credal sets, and classes of them, as lists of environments.

use indexmap::IndexSet;

use crate::analysis::context::AnalysisContext;
use crate::analysis::credal::list_member_environments;
use crate::analysis::learnability::EnvironmentClass;
use crate::analysis::rooted_environment::{ModelClass, RootedEnvironment};
use crate::math::Number;
use crate::model::{Stop, Value};

/// The convex hull of finitely many environments.
pub struct CredalSet {
    pub name: String,
    /// The distinct members, of which there is at least one.
    pub members: Vec<RootedEnvironment>,
}

impl CredalSet {
    /// Reads the hypothesis or environment `value`.
    pub fn from_value(analysis: &AnalysisContext<'_>, value: &Value) -> Result<CredalSet, Stop> {
        let members = IndexSet::<_>::from_iter(list_member_environments(analysis, value)?);
        let members = EnvironmentClass::new(members.into_iter().collect(), None)?.members;
        Ok(CredalSet { name: analysis.get_name(value), members })
    }
}

/// A class of credal sets, or the support of a prior over them.
pub struct CredalClass {
    pub sets: Vec<CredalSet>,
    /// The weight of each set, if they came from a prior.
    pub prior: Option<Vec<Number>>,
}

impl CredalClass {
    /// Reads the models of `class`. It is an error if one policy cannot act in all their members.
    pub fn from_models(
        analysis: &AnalysisContext<'_>,
        class: &ModelClass,
    ) -> Result<CredalClass, Stop> {
        let sets = class.models.iter().map(|model| CredalSet::from_value(analysis, model));
        let class =
            CredalClass { sets: sets.collect::<Result<_, _>>()?, prior: class.prior.clone() };
        EnvironmentClass::new(class.collect_members().into_iter().collect(), None)?;
        Ok(class)
    }

    /// The class with a set for each member of `class`.
    pub fn from_environments(class: &EnvironmentClass) -> CredalClass {
        let to_set = |member: &RootedEnvironment| CredalSet {
            name: member.name.clone(),
            members: vec![member.clone()],
        };
        CredalClass { sets: class.members.iter().map(to_set).collect(), prior: class.prior.clone() }
    }

    /// The equivalent class of environments, if every set has one member.
    pub fn to_environments(&self) -> Option<EnvironmentClass> {
        let get_only_member = |set: &CredalSet| match &set.members[..] {
            [member] => Some(member.clone()),
            _ => None,
        };
        let members = self.sets.iter().map(get_only_member).collect::<Option<_>>()?;
        Some(EnvironmentClass { members, prior: self.prior.clone() })
    }

    /// The distinct members of all sets.
    pub fn collect_members(&self) -> IndexSet<RootedEnvironment> {
        self.sets.iter().flat_map(|set| set.members.iter().cloned()).collect()
    }
}
