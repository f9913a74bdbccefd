/-! # Part 1. Definitions

States, actions and observations are natural numbers. A model may depend on one rational parameter
`x`, so its numbers are polynomials in `x`. -/

/-- The coefficients, from the constant term up: `[2/5]` is 2/5, and `[1, -1]` is 1 - x. -/
abbrev Polynomial := List Rat

def eval (x : Rat) : Polynomial → Rat
  | [] => 0
  | coefficient :: rest => coefficient + x * eval x rest

def add : Polynomial → Polynomial → Polynomial
  | [], q => q
  | p, [] => p
  | a :: p, b :: q => (a + b) :: add p q

def multiply : Polynomial → Polynomial → Polynomial
  | [], _ => []
  | [a], q => q.map (a * ·)
  | a :: p, q => add (q.map (a * ·)) (0 :: multiply p q)

def sum {α : Type} : List α → (α → Rat) → Rat
  | [], _ => 0
  | item :: rest, f => f item + sum rest f

structure Outcome where
  probability : Polynomial
  payoff : Polynomial
  observation : Nat
  next : Nat

/-- The agent sees the observations, and not the states or the payoffs. `start` gives the initial
state and observation, and its payoffs are ignored. `step` takes a state and an action. -/
structure Environment where
  actionCount : Nat
  start : List Outcome
  step : Nat → Nat → List Outcome

/-- Row `s` of `table` lists the actions available in state `s`, each with its outcomes. Any other
action has the effect of the first one listed. -/
def readTable (table : List (List (Nat × List Outcome))) (state action : Nat) : List Outcome :=
  let row := table.getD state []
  (row.lookup action).getD (row.headD (0, [])).2

/-- Environments with their probabilities. -/
abbrev Prior := List (Polynomial × Environment)

/-- The Bayes mixture draws a member of the prior once, and hides it. With `k` members, state `s` of
member `i` is state `s * k + i` of the mixture. -/
def mixture (prior : Prior) : Environment :=
  let k := prior.length
  let member (i : Nat) := prior.getD i ([], ⟨0, [], fun _ _ => []⟩)
  { actionCount := (member 0).2.actionCount
    start := (List.range k).flatMap fun i => (member i).2.start.map fun o =>
      { o with probability := multiply (member i).1 o.probability, next := o.next * k + i }
    step := fun state action => ((member (state % k)).2.step (state / k) action).map fun o =>
      { o with next := o.next * k + state % k } }

/-- `μ`, except that the first step takes `first` whatever the agent chooses: its values are the
action values (Q-values) of `μ`. State `s` is `2 * s + 1` before that step, and `2 * s` after it. -/
def forceFirstAction (first : Nat) (μ : Environment) : Environment :=
  { actionCount := μ.actionCount
    start := μ.start.map fun o => { o with next := 2 * o.next + 1 }
    step := fun state action => (μ.step (state / 2) (if state % 2 = 1 then first else action)).map
      fun o => { o with next := 2 * o.next } }

/-- The (action, observation) pairs so far, latest first. The initial observation has action 0. -/
abbrev History := List (Nat × Nat)

/-- For each history, a list of (probability, action). -/
abbrev Policy := History → List (Rat × Nat)

def IsPolicy (μ : Environment) (π : Policy) : Prop :=
  ∀ h, (∀ choice ∈ π h, 0 ≤ choice.1 ∧ choice.2 < μ.actionCount) ∧ sum (π h) (·.1) = 1

/-- A finite-memory policy. Row `m` has the (probability, action) pairs of memory `m`, and the next
memory for each (action, observation). The initial memory is 0, as is any that is not listed. -/
abbrev Controller := List (List (Polynomial × Nat) × List ((Nat × Nat) × Nat))

def getRow (controller : Controller) (memory : Nat) := controller.getD memory ([([1], 0)], [])

def getMemory (controller : Controller) : History → Nat
  | [] => 0
  | latest :: h => ((getRow controller (getMemory controller h)).2.lookup latest).getD 0

def toPolicy (x : Rat) (controller : Controller) : Policy := fun h =>
  (getRow controller (getMemory controller h)).1.map fun choice => (eval x choice.1, choice.2)

/-- A `horizon` of `none` is infinite. A normalized return is multiplied by 1 - discount. -/
structure Objective where
  isLoss : Bool
  discount : Polynomial
  horizon : Option Nat
  isNormalized : Bool

/-- Returns multiplied by this are maximised. -/
def Objective.sign (objective : Objective) : Rat := if objective.isLoss then -1 else 1

/-- The expected discounted payoff of `n` steps, after history `h` and from `state`. -/
def returnFrom (x γ : Rat) (step : Nat → Nat → List Outcome) (π : Policy) :
    Nat → History → Nat → Rat
  | 0, _, _ => 0
  | n + 1, h, state =>
    sum (π h) fun choice => choice.1 * sum (step state choice.2) fun o => eval x o.probability *
      (eval x o.payoff + γ * returnFrom x γ step π n ((choice.2, o.observation) :: h) o.next)

/-- The expected return of the first `n` steps or, if the horizon is finite, of all its steps. -/
def expectedReturn (x : Rat) (objective : Objective) (π : Policy) (μ : Environment) (n : Nat) :=
  let γ := eval x objective.discount
  (if objective.isNormalized then 1 - γ else 1) * sum μ.start fun o => eval x o.probability *
    returnFrom x γ μ.step π (objective.horizon.getD n) [(0, o.observation)] o.next

def Eventually (P : Nat → Prop) : Prop := ∃ N, ∀ n, N ≤ n → P n

/-- `π` is a policy, and its expected return tends to `v`. -/
def IsValue (x : Rat) (objective : Objective) (π : Policy) (μ : Environment) (v : Rat) : Prop :=
  IsPolicy μ π ∧ ∀ ε : Rat, 0 < ε → Eventually fun n =>
    v - ε ≤ expectedReturn x objective π μ n ∧ expectedReturn x objective π μ n ≤ v + ε

/-- Some policy has the value `v`, and no history-dependent, randomised policy is better. -/
def IsOptimalValue (x : Rat) (objective : Objective) (μ : Environment) (v : Rat) : Prop :=
  (∃ π, IsValue x objective π μ v) ∧ ∀ π, IsPolicy μ π → ∀ ε : Rat, 0 < ε → Eventually fun n =>
    objective.sign * expectedReturn x objective π μ n ≤ objective.sign * v + ε

def IsRegret (x : Rat) (objective : Objective) (π : Policy) (μ : Environment) (r : Rat) : Prop :=
  ∃ best v, IsOptimalValue x objective μ best ∧ IsValue x objective π μ v ∧
    r = objective.sign * (best - v)

def IsOptimal (x : Rat) (objective : Objective) (π : Policy) (μ : Environment) : Prop :=
  ∃ r, IsRegret x objective π μ r ∧ r = 0

/-- `mean` is the prior mean of the quantity that `P` assigns to each environment. -/
def IsMean (x : Rat) (P : Environment → Rat → Prop) : Prior → Rat → Prop
  | [], mean => mean = 0
  | member :: rest, mean => ∃ v others, P member.2 v ∧ IsMean x P rest others ∧
      mean = eval x member.1 * v + others

def IsBayesRegret (x : Rat) (objective : Objective) (π : Policy) (prior : Prior) (r : Rat) : Prop :=
  IsMean x (IsRegret x objective π) prior r

/-- The gap between the mean of the members' optimal values and the mixture's optimal value. -/
def IsLeastBayesRegret (x : Rat) (objective : Objective) (prior : Prior) (r : Rat) : Prop :=
  ∃ mean best, IsMean x (IsOptimalValue x objective) prior mean ∧
    IsOptimalValue x objective (mixture prior) best ∧ r = objective.sign * (mean - best)

/-- Some family of policies, one for each discount γ, has normalized regret that tends to 0 in every
member as γ tends to 1. Here the parameter is the discount. -/
def Learnable (isLoss : Bool) (members : List Environment) : Prop :=
  let objective : Objective := ⟨isLoss, [0, 1], none, true⟩
  ∃ family : Rat → Policy, ∀ μ ∈ members, (∀ γ, IsPolicy μ (family γ)) ∧
    ∀ ε : Rat, 0 < ε → ∃ threshold : Rat, threshold < 1 ∧ ∀ γ, threshold < γ → γ < 1 →
      ∀ rival, IsPolicy μ rival → Eventually fun n =>
        objective.sign * expectedReturn γ objective rival μ n ≤
          objective.sign * expectedReturn γ objective (family γ) μ n + ε
