//! Environments, policies and other opaque objects, as values.

use std::any::Any;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::relations::{ValueRelation, match_slices};
use super::value::ItemList;
use super::{Environment, ObjectKind, Policy, QueryId, Stop, Value};
use crate::diagnostic::Span;
use crate::math::Cell;

/// The identity of an object. The crate's own objects are equal when their recipes are, and results
/// are cached by them, so such a recipe must determine its object. A model passed to
/// [`Object::environment`] or [`Object::policy`] is only named by its recipe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// The name of the declaration or built-in that constructed the object.
    pub name: Arc<str>,
    /// The query that constructed the object, if it has an identifier.
    pub constructor: Option<QueryId>,
    /// The span of the declaration; `None` for a built-in.
    pub declaration: Option<Span>,
    /// The arguments, which are printed with the name.
    pub arguments: Vec<Value>,
    /// The other values that the object depends on, such as the parameters that its body reads.
    pub captures: Vec<Value>,
    /// For a policy that a query returned, the inputs of that query that `arguments` omits. The
    /// language's `==` ignores them, and identity does not.
    pub provenance: Option<Value>,
}

impl Recipe {
    /// The recipe of the built-in `name` applied to `arguments`.
    pub fn built_in(name: &str, arguments: &[Value]) -> Recipe {
        Recipe { name: name.into(), arguments: arguments.to_vec(), ..Recipe::default() }
    }

    /// The recipe of the query `id` applied to `arguments`.
    pub(crate) fn from_query(id: QueryId, arguments: &[Value]) -> Recipe {
        Recipe { constructor: Some(id), ..Recipe::built_in(id.name(), arguments) }
    }

    /// The prior, if the query `mixture` constructed the object.
    pub(crate) fn get_mixture_prior(&self) -> Option<&Value> {
        self.arguments.first().filter(|_| self.constructor == Some(QueryId::Mixture))
    }

    /// Every value that the object depends on.
    pub fn list_inputs(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().chain(&self.captures).chain(&self.provenance)
    }
}

/// A value that is identified by its [`Recipe`], and carries a Rust payload.
pub struct Object {
    kind: ObjectKind,
    recipe: Recipe,
    payload: Box<dyn Any + Send + Sync>,
    /// The address of a host program's model. `payload` keeps it allocated, so it is unique.
    host_address: Option<usize>,
    is_constant: bool,
    /// Whether an argument or a capture contains a policy that a query returned.
    has_returned_policy_input: bool,
    hash: u64,
}

impl Object {
    /// An object that `recipe` determines.
    pub(crate) fn new(kind: ObjectKind, recipe: Recipe, payload: impl Any + Send + Sync) -> Object {
        let constant = recipe.list_inputs().all(Value::is_constant);
        let hash = FxBuildHasher.hash_one((
            &recipe.name,
            recipe.declaration,
            &recipe.arguments,
            &recipe.captures,
        ));
        let has_returned_policy_input =
            recipe.arguments.iter().chain(&recipe.captures).any(Value::contains_returned_policy);
        Object {
            kind,
            recipe,
            payload: Box::new(payload),
            host_address: None,
            is_constant: constant,
            has_returned_policy_input,
            hash,
        }
    }

    /// An environment written in Rust. It equals only objects with the same `Arc` and `recipe`.
    pub fn environment(recipe: Recipe, environment: Arc<dyn Environment>) -> Object {
        let address = Arc::as_ptr(&environment).addr();
        Object::environment_from_recipe(recipe, environment).with_host_address(address)
    }

    /// A policy written in Rust. It equals only objects with the same `Arc` and `recipe`.
    pub fn policy(recipe: Recipe, policy: Arc<dyn Policy>) -> Object {
        let address = Arc::as_ptr(&policy).addr();
        Object::policy_from_recipe(recipe, policy).with_host_address(address)
    }

    /// Identifies the object by `address`, and trusts nothing that its recipe implies: the model is
    /// not the built-in of the same name, and it may depend on any parameter.
    fn with_host_address(mut self, address: usize) -> Object {
        self.recipe.declaration.get_or_insert_default();
        self.recipe.constructor = None;
        let hash = FxBuildHasher.hash_one((self.hash, address));
        Object { host_address: Some(address), is_constant: false, hash, ..self }
    }

    /// Marks a model that is known to depend on no parameter, so that cells share its answers.
    pub(crate) fn assume_constant(self) -> Object {
        Object { is_constant: true, ..self }
    }

    /// An environment that `recipe` determines. The payload is the `Arc<dyn Environment>`.
    pub(crate) fn environment_from_recipe(
        recipe: Recipe,
        environment: Arc<dyn Environment>,
    ) -> Object {
        Object::new(ObjectKind::Environment, recipe, environment)
    }

    /// A policy that `recipe` determines. The payload is the `Arc<dyn Policy>`.
    pub(crate) fn policy_from_recipe(recipe: Recipe, policy: Arc<dyn Policy>) -> Object {
        Object::new(ObjectKind::Policy, recipe, policy)
    }

    /// The kind of the object.
    pub fn kind(&self) -> ObjectKind {
        self.kind
    }

    /// The identity of the object.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The payload, if its type is `T`.
    pub fn payload<T: 'static>(&self) -> Option<&T> {
        self.payload.downcast_ref()
    }

    pub(super) fn is_constant(&self) -> bool {
        self.is_constant
    }

    pub(super) fn is_policy(&self) -> bool {
        self.kind == ObjectKind::Policy
    }

    /// Whether the object is a policy that a query returned, which no declaration identifies.
    fn is_returned_policy(&self) -> bool {
        self.is_policy()
            && self.recipe.declaration.is_none()
            && (self.recipe.provenance.is_some() || !self.recipe.captures.is_empty())
    }

    /// [`Value::contains_returned_policy`].
    pub(super) fn contains_returned_policy(&self) -> bool {
        self.has_returned_policy_input || self.is_returned_policy()
    }

    /// [`Value::is_identical`]: the recipes agree in every input, the provenance included.
    pub(super) fn is_identical(&self, other: &Object, cell: &Cell) -> Result<bool, Stop> {
        if self.is_constant && other.is_constant {
            return Ok(self == other);
        }
        let [left, right] = [self, other].map(|object| object.recipe.provenance.as_slice());
        Ok(self.match_recipe(other, Value::is_identical, cell)?
            && match_slices(left, right, Value::is_identical, cell)?)
    }

    /// [`Value::equals`]: the recipes are equal or, if either object is a policy that a query
    /// returned, the state tables are.
    pub(super) fn equals(&self, other: &Object, cell: &Cell) -> Result<bool, Stop> {
        if self.is_constant && other.is_constant {
            if self == other {
                return Ok(true);
            }
            let is_hash_decisive =
                !self.contains_returned_policy() && !other.contains_returned_policy();
            if is_hash_decisive && self.hash != other.hash {
                return Ok(false);
            }
        }
        if self.match_recipe(other, Value::equals, cell)? {
            return Ok(true);
        }
        match (self.payload::<Arc<dyn Policy>>(), other.payload::<Arc<dyn Policy>>()) {
            (Some(left), Some(right))
                if self.is_returned_policy() || other.is_returned_policy() =>
            {
                left.compare_state_tables(&**right, cell)?.ok_or_else(|| {
                    Stop::undecided(
                        "a computed policy may be equivalent to another policy with a different \
                         representation; test the other with `optimal`",
                    )
                })
            }
            _ => Ok(false),
        }
    }

    /// Whether the declarations are the same, and the arguments and captures satisfy `equivalence`.
    fn match_recipe(
        &self,
        other: &Object,
        equivalence: ValueRelation,
        cell: &Cell,
    ) -> Result<bool, Stop> {
        let (left, right) = (&self.recipe, &other.recipe);
        Ok(self.host_address == other.host_address
            && (&left.name, left.declaration) == (&right.name, right.declaration)
            && match_slices(&left.arguments, &right.arguments, equivalence, cell)?
            && match_slices(&left.captures, &right.captures, equivalence, cell)?)
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Object) -> bool {
        std::ptr::eq(self, other)
            || (self.hash == other.hash
                && self.host_address == other.host_address
                && self.recipe == other.recipe)
    }
}

impl Eq for Object {}

impl Hash for Object {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.recipe.name)?;
        if self.recipe.arguments.is_empty() {
            return Ok(());
        }
        let arguments = ItemList(&self.recipe.arguments);
        // A printed policy must parse back.
        if self.is_policy() || f.alternate() {
            write!(f, "({arguments:#})")
        } else {
            write!(f, "({arguments})")
        }
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
