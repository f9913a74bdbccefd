/-! ## Certificates, and the Bellman bound -/

/-- With probability `weight`, the agent sees `observation` and continues at node `target`. Several
edges with one observation express its posterior as a convex combination of the nodes' beliefs. -/
structure Edge where
  weight : Polynomial
  observation : Nat
  target : Nat

/-- An information state. `steps` counts the remaining steps of a finite horizon, `value` is the
numerator of its value, and `edges` is indexed by action. -/
structure Node where
  memory : Nat
  steps : Nat
  belief : List (Polynomial × Nat)
  value : Polynomial
  edges : List (List Edge)

/-- Nodes are stored in chunks of 16, so that a lookup is short. -/
structure Certificate where
  denominator : Polynomial
  nodeCount : Nat
  chunks : List (List Node)

def Certificate.getNode (c : Certificate) (i : Nat) : Node :=
  (c.chunks.getD (i / 16) []).getD (i % 16) ⟨0, 0, [], [], []⟩

def Node.getEdges (node : Node) (action : Nat) : List Edge := node.edges.getD action []

/-- A formal linear combination of (observation, state) pairs. -/
abbrev Combination := List (Polynomial × Nat × Nat)

def evalCombination (x : Rat) (g : Nat → Nat → Rat) (terms : Combination) : Rat :=
  sum terms fun term => eval x term.1 * g term.2.1 term.2.2

def insertTerm (term : Polynomial × Nat × Nat) : Combination → Combination
  | [] => [term]
  | other :: rest =>
    if term.2.1 = other.2.1 ∧ term.2.2 = other.2.2 then (add term.1 other.1, other.2) :: rest
    else other :: insertTerm term rest

theorem eval_insertTerms (x : Rat) (g : Nat → Nat → Rat) (terms : Combination) :
    evalCombination x g (terms.foldr insertTerm []) = evalCombination x g terms := by
  have insert term rest : evalCombination x g (insertTerm term rest) =
      eval x term.1 * g term.2.1 term.2.2 + evalCombination x g rest := by
    unfold evalCombination
    fun_induction insertTerm term rest <;> simp only [sum, eval_add] <;> grind
  induction terms with
  | nil => rfl
  | cons term rest ih => rw [List.foldr_cons, insert, ih]; rfl

/-- The edges form a distribution over nodes with `steps` steps left, and their beliefs add up to
`terms`. -/
def checkEdges (cell : Cell) (c : Certificate) (steps : Nat) (terms : Combination)
    (edges : List Edge) : Bool :=
  let claimed : Combination := edges.flatMap fun e => (c.getNode e.target).belief.map fun b =>
    (negate (multiply e.weight b.1), e.observation, b.2)
  (edges.all fun e => cell.isNonnegative e.weight && e.target < c.nodeCount &&
    (c.getNode e.target).steps = steps) &&
  cell.isZero (subtract (sumPolynomials edges (·.weight)) [1]) &&
  ((terms ++ claimed).foldr insertTerm []).all fun term => cell.isZero term.1

def getEdgeValue (c : Certificate) (edges : List Edge) : Polynomial :=
  sumPolynomials edges fun e => multiply e.weight (c.getNode e.target).value

def expect (x : Rat) (node : Node) (f : Nat → Rat) : Rat :=
  sum node.belief fun b => eval x b.1 * f b.2

theorem checkEdges_sound {cell c steps terms edges x} (hx : Cell.Contains cell x)
    (h : checkEdges cell c steps terms edges) (g : Nat → Nat → Rat) {a σ error : Rat}
    (bound : ∀ e ∈ edges, e.target < c.nodeCount → (c.getNode e.target).steps = steps →
      a * expect x (c.getNode e.target) (g e.observation) ≤
        σ * eval x (c.getNode e.target).value + error) :
    a * evalCombination x g terms ≤ σ * eval x (getEdgeValue c edges) + error := by
  simp only [checkEdges, Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq] at h
  obtain ⟨⟨valid, total⟩, cancels⟩ := h
  have total := equal_sound hx total
  have zero := (sum_congr (g := fun _ => 0)
    (f := fun term : Polynomial × Nat × Nat => eval x term.1 * g term.2.1 term.2.2)
    fun term ht => by rw [zero_sound hx (cancels term ht), Rat.zero_mul]).trans sum_zero
  rw [← evalCombination, eval_insertTerms, evalCombination, sum_append, sum_flatMap,
    sum_congr (items := edges) (g := fun e =>
      -1 * (eval x e.weight * expect x (c.getNode e.target) (g e.observation))) (fun e _ => by
        rw [sum_map, expect, ← sum_scale, ← sum_scale]
        exact sum_congr fun _ _ => by simp only [eval_negate, eval_multiply]; grind),
    sum_scale] at zero
  simp only [eval_sum, eval_constant] at total
  have := mean_le total fun e he =>
    ⟨nonnegative_sound hx (valid e he).1.1, bound e he (valid e he).1.2 (valid e he).2⟩
  simp only [getEdgeValue, eval_sum, eval_multiply, evalCombination]
  grind

/-- The inputs of a check that do not depend on the initial state. -/
structure Setting where
  cell : Cell
  objective : Objective
  actionCount : Nat
  step : Nat → Nat → List Outcome

def listSuccessors (s : Setting) (node : Node) (action : Nat) : Combination :=
  node.belief.flatMap fun b => (s.step b.2 action).map fun o =>
    (multiply b.1 o.probability, o.observation, o.next)

def getPayoff (s : Setting) (node : Node) (action : Nat) : Polynomial :=
  sumPolynomials node.belief fun b =>
    multiply b.1 (sumPolynomials (s.step b.2 action) fun o => multiply o.probability o.payoff)

/-- The numerator of the Q-value. -/
def getActionValue (s : Setting) (c : Certificate) (node : Node) (action : Nat) : Polynomial :=
  add (multiply c.denominator (getPayoff s node action))
    (multiply s.objective.discount (getEdgeValue c (node.getEdges action)))

/-- The last step of a finite horizon has no edges. -/
def checkAction (s : Setting) (c : Certificate) (node : Node) (action : Nat) : Bool :=
  if s.objective.horizon.isSome ∧ node.steps = 1 then
    (node.getEdges action).isEmpty &&
      s.cell.isZero (subtract (sumPolynomials (listSuccessors s node action) (·.1)) [1])
  else checkEdges s.cell c (node.steps - 1) (listSuccessors s node action) (node.getEdges action)

theorem expect_step (x γ : Rat) (s : Setting) (node : Node) (action : Nat) (g : Nat → Nat → Rat) :
    expect x node (fun state => sum (s.step state action) fun o =>
      eval x o.probability * (eval x o.payoff + γ * g o.observation o.next)) =
    eval x (getPayoff s node action) + γ * evalCombination x g (listSuccessors s node action) := by
  simp only [expect, getPayoff, evalCombination, listSuccessors, eval_sum, eval_multiply,
    sum_flatMap, sum_map, ← sum_scale, ← sum_add]
  exact sum_congr fun _ _ => sum_congr fun _ _ => by grind

/-- At the histories that `Reaches` assigns to a node, `π` does no better than the node's value in
one step, in the direction `σ`. -/
def IsBounded (x σ : Rat) (s : Setting) (c : Certificate) (π : Policy)
    (Reaches : Node → History → Prop) : Prop :=
  ∀ i < c.nodeCount, ∀ h, Reaches (c.getNode i) h → sum (π h) (·.1) = 1 ∧
    (∀ choice ∈ π h, 0 ≤ choice.1 ∧ checkAction s c (c.getNode i) choice.2 ∧
      ∀ e ∈ (c.getNode i).getEdges choice.2,
        Reaches (c.getNode e.target) ((choice.2, e.observation) :: h)) ∧
    σ * sum (π h) (fun choice => choice.1 * eval x (getActionValue s c (c.getNode i) choice.2)) ≤
      σ * eval x (c.getNode i).value

/-- The one-step bound extends to `n` steps, up to a geometric error. -/
theorem bellman_bound {x σ B : Rat} {s c π Reaches} (hx : s.cell.Contains x)
    (bounded : IsBounded x σ s c π Reaches) (hγ : 0 ≤ eval x s.objective.discount) (hB : 0 ≤ B)
    (base : s.objective.horizon.isSome ∨ ∀ i < c.nodeCount, 0 ≤ σ * eval x (c.getNode i).value + B) :
    ∀ n, ∀ i < c.nodeCount, ∀ h, Reaches (c.getNode i) h →
      (s.objective.horizon.isSome → (c.getNode i).steps = n ∧ n ≠ 0) →
      σ * eval x c.denominator *
          expect x (c.getNode i) (returnFrom x (eval x s.objective.discount) s.step π n h) ≤
        σ * eval x (c.getNode i).value + eval x s.objective.discount ^ n * B := by
  generalize discount : eval x s.objective.discount = γ at *
  intro n
  induction n with
  | zero =>
    intro i hi h _ steps
    have := base.resolve_left (fun finite => (steps finite).2 rfl) i hi
    simpa [expect, returnFrom, sum_zero] using this
  | succ n ih =>
    intro i hi h reaches steps
    obtain ⟨total, choices, improves⟩ := bounded i hi h reaches
    refine Rat.le_trans ?_ (Rat.add_le_add_right.mpr improves)
    simp only [expect, returnFrom]
    rw [sum_swap]
    refine mean_le total fun choice hc => ⟨(choices choice hc).1, ?_⟩
    obtain ⟨_, checked, successors⟩ := choices choice hc
    let g := fun observation => returnFrom x γ s.step π n ((choice.2, observation) :: h)
    have future : σ * eval x c.denominator *
        evalCombination x g (listSuccessors s (c.getNode i) choice.2) ≤
        σ * eval x (getEdgeValue c ((c.getNode i).getEdges choice.2)) + γ ^ n * B := by
      unfold checkAction at checked
      split at checked
      next last =>
        have : n = 0 := by have := (steps last.1).1; omega
        simp only [Bool.and_eq_true, List.isEmpty_iff] at checked
        simpa [g, this, checked.1, evalCombination, returnFrom, sum_zero, getEdgeValue, sum,
          Rat.zero_add] using hB
      next notLast =>
        exact checkEdges_sound hx checked g fun e he target remaining =>
          ih e.target target _ (successors e he) fun finite => by
            have := (steps finite).1
            have : (c.getNode i).steps ≠ 1 := fun one => notLast ⟨finite, one⟩
            omega
    have future := Rat.mul_le_mul_of_nonneg_left future hγ
    have split := expect_step x γ s (c.getNode i) choice.2 g
    simp only [expect] at split
    rw [split]
    simp only [getActionValue, eval_add, eval_multiply, discount, Rat.pow_succ]
    generalize γ ^ n = power at future ⊢
    clear ih base bounded improves choices successors checked steps split total
    grind
