/-! ## Checkers for values and optimal values -/

def getScale (objective : Objective) : Polynomial :=
  if objective.isNormalized then subtract [1] objective.discount else [1]

/-- `roots` decomposes `start` into nodes, and gives the value `numerator / denominator`. -/
def checkStart (s : Setting) (c : Certificate) (start : List Outcome) (roots : List Edge)
    (numerator denominator : Polynomial) : Bool :=
  checkEdges s.cell c (s.objective.horizon.getD 0)
    (start.map fun o => (o.probability, o.observation, o.next)) roots &&
  s.cell.isNonnegative s.objective.discount && s.cell.isNonnegative (getScale s.objective) &&
  (s.objective.horizon.getD 1 != 0) &&
  (s.objective.horizon.isSome || s.cell.isPositive (subtract [1] s.objective.discount)) &&
  s.cell.isPositive c.denominator && s.cell.isPositive denominator &&
  s.cell.isZero (subtract (multiply numerator c.denominator)
    (multiply denominator (multiply (getScale s.objective) (getEdgeValue c roots))))

theorem limit_bound {x σ : Rat} {s c π Reaches start roots numerator denominator}
    (hx : s.cell.Contains x) (bounded : IsBounded x σ s c π Reaches)
    (checked : checkStart s c start roots numerator denominator)
    (reaches : ∀ e ∈ roots, Reaches (c.getNode e.target) [(0, e.observation)]) {ε : Rat}
    (hε : 0 < ε) : Eventually fun n =>
      σ * expectedReturn x s.objective π ⟨s.actionCount, start, s.step⟩ n ≤
        σ * (eval x numerator / eval x denominator) + ε := by
  simp only [checkStart, Bool.and_eq_true, Bool.or_eq_true] at checked
  obtain ⟨⟨⟨⟨⟨⟨⟨edges, hγ⟩, hscale⟩, nonzero⟩, below⟩, hD⟩, hd⟩, equal⟩ := checked
  have hγ := nonnegative_sound hx hγ
  have hD := positive_sound hx hD
  have hd := positive_sound hx hd
  have equal := equal_sound hx equal
  have factor := Rat.mul_nonneg (nonnegative_sound hx hscale) (Rat.le_of_lt (Rat.inv_pos.mpr hD))
  obtain ⟨B, hB, base, small⟩ : ∃ B, 0 ≤ B ∧
      (s.objective.horizon.isSome ∨ ∀ i < c.nodeCount, 0 ≤ σ * eval x (c.getNode i).value + B) ∧
      Eventually fun n => eval x s.objective.discount ^ s.objective.horizon.getD n *
        (eval x (getScale s.objective) * (eval x c.denominator)⁻¹ * B) ≤ ε := by
    cases horizon : s.objective.horizon with
    | some _ => exact ⟨0, Rat.le_refl, .inl rfl, 0, fun _ _ => by simpa using Rat.le_of_lt hε⟩
    | none =>
      obtain ⟨B, hB, base⟩ :=
        exists_bound (List.range c.nodeCount) fun i => σ * eval x (c.getNode i).value
      have := positive_sound hx (below.resolve_left (by simp [horizon]))
      simp only [eval_subtract, eval_constant] at this
      exact ⟨B, hB, .inr (by simpa using base),
        power_vanishes _ hγ ((Rat.lt_iff_sub_pos _ _).mpr this) hε⟩
  refine small.mono fun n small => ?_
  have bound := checkEdges_sound hx edges (fun observation => returnFrom x
      (eval x s.objective.discount) s.step π (s.objective.horizon.getD n) [(0, observation)])
    fun e he target steps => bellman_bound hx bounded hγ hB base _ _ target _ (reaches e he) (by
      revert steps nonzero
      cases s.objective.horizon <;> simp +contextual)
  have bound := Rat.mul_le_mul_of_nonneg_left bound factor
  have scale : (if s.objective.isNormalized then 1 - eval x s.objective.discount else 1) =
      eval x (getScale s.objective) := by unfold getScale; split <;> simp
  simp only [evalCombination, sum_map, eval_multiply] at bound equal
  simp only [expectedReturn, scale]
  have rearrange (k D d p W J power : Rat) (hD : 0 < D) (hd : 0 < d) (equal : p * D = d * (k * W))
      (small : power * (k * D⁻¹ * B) ≤ ε)
      (bound : k * D⁻¹ * (σ * D * J) ≤ k * D⁻¹ * (σ * W + power * B)) :
      σ * (k * J) ≤ σ * (p / d) + ε := by
    have left : k * D⁻¹ * (σ * D * J) = σ * (k * J) := by clear small bound equal; grind
    have right : p / d = k * D⁻¹ * W := by clear small bound left; grind
    rw [left] at bound
    rw [right]
    clear left right equal
    generalize D⁻¹ = inverse at *
    grind
  exact rearrange _ _ _ _ _ _ _ hD hd equal small bound

/-- No action improves on any node's value. -/
def checkUpperBound (s : Setting) (c : Certificate) : Bool :=
  (List.range c.nodeCount).all fun i => (List.range s.actionCount).all fun action =>
    checkAction s c (c.getNode i) action && s.cell.isNonnegative (multiply [s.objective.sign]
      (subtract (c.getNode i).value (getActionValue s c (c.getNode i) action)))

def checkChoices (s : Setting) (choices : List (Polynomial × Nat)) : Bool :=
  (choices.all fun choice => s.cell.isNonnegative choice.1 && choice.2 < s.actionCount) &&
    s.cell.isZero (subtract (sumPolynomials choices (·.1)) [1])

def checkMemories (controller : Controller) (c : Certificate) (memory action : Nat)
    (edges : List Edge) : Bool :=
  edges.all fun e => (c.getNode e.target).memory =
    ((getRow controller memory).2.lookup (action, e.observation)).getD 0

/-- The controller is a policy, and the nodes' values solve its Bellman equations. -/
def checkEvaluation (s : Setting) (controller : Controller) (c : Certificate) : Bool :=
  checkChoices s [([1], 0)] && (controller.all fun row => checkChoices s row.1) &&
  (List.range c.nodeCount).all fun i =>
    let node := c.getNode i
    let choices := (getRow controller node.memory).1
    (choices.all fun choice => checkAction s c node choice.2 &&
      checkMemories controller c node.memory choice.2 (node.getEdges choice.2)) &&
    s.cell.isZero (subtract node.value
      (sumPolynomials choices fun choice => multiply choice.1 (getActionValue s c node choice.2)))

theorem value_sound {s controller c} (evaluation : checkEvaluation s controller c)
    (start : List Outcome) (roots : List Edge) (numerator denominator : Polynomial)
    (checked : (checkStart s c start roots numerator denominator &&
      checkMemories controller c 0 0 roots) = true) :
    HoldsOn s.cell fun x => IsValue x s.objective (toPolicy x controller)
      ⟨s.actionCount, start, s.step⟩ (eval x numerator / eval x denominator) := by
  intro x hx
  simp only [checkEvaluation, checkMemories, Bool.and_eq_true, List.all_eq_true, List.mem_range,
    decide_eq_true_eq] at evaluation checked
  obtain ⟨⟨default, rows⟩, nodes⟩ := evaluation
  have policy : IsPolicy ⟨s.actionCount, start, s.step⟩ (toPolicy x controller) := fun h => by
    have row : checkChoices s (getRow controller (getMemory controller h)).1 := by
      rw [getRow, List.getD_eq_getElem?_getD]
      cases found : controller[getMemory controller h]? with
      | none => exact default
      | some row => exact rows row (List.mem_of_getElem? found)
    simp only [checkChoices, Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq] at row
    simp only [toPolicy, List.forall_mem_map, sum_map]
    exact ⟨fun choice hc => ⟨nonnegative_sound hx (row.1 choice hc).1, (row.1 choice hc).2⟩,
      by simpa using equal_sound hx row.2⟩
  have bounded σ : IsBounded x σ s c (toPolicy x controller)
      fun node h => node.memory = getMemory controller h := fun i hi h memory => by
    obtain ⟨choices, equation⟩ := nodes i hi
    rw [memory] at choices equation
    refine ⟨(policy h).2, fun choice hc => ⟨((policy h).1 choice hc).1, ?_⟩, ?_⟩
    · obtain ⟨entry, he, rfl⟩ := List.mem_map.mp hc
      exact choices entry he
    · simp [equal_sound hx equation, toPolicy, sum_map]
  refine ⟨policy, fun ε hε => ?_⟩
  refine ((limit_bound hx (bounded 1) checked.1 checked.2 hε).and
    (limit_bound hx (bounded (-1)) checked.1 checked.2 hε)).mono fun n h => ?_
  generalize eval x numerator / eval x denominator = v at *
  grind

theorem optimal_value_sound {s c start numerator denominator} {π : Rat → Policy}
    (upper : checkUpperBound s c)
    (attained : HoldsOn s.cell fun x => IsValue x s.objective (π x) ⟨s.actionCount, start, s.step⟩
      (eval x numerator / eval x denominator))
    (roots : List Edge) (checked : checkStart s c start roots numerator denominator) :
    HoldsOn s.cell fun x => IsOptimalValue x s.objective ⟨s.actionCount, start, s.step⟩
      (eval x numerator / eval x denominator) := by
  refine fun x hx => ⟨⟨_, attained x hx⟩, fun rival policy ε hε => ?_⟩
  refine limit_bound (Reaches := fun _ _ => True) hx (fun i hi h _ => ?_) checked (by simp) hε
  simp only [checkUpperBound, Bool.and_eq_true, List.all_eq_true, List.mem_range] at upper
  obtain ⟨choices, total⟩ := policy h
  refine ⟨total, fun choice hc =>
    ⟨(choices choice hc).1, (upper i hi _ (choices choice hc).2).1, by simp⟩, ?_⟩
  have := mean_le (a := s.objective.sign) (b := 0) (g := fun _ => 0)
    (f := fun choice => eval x (getActionValue s c (c.getNode i) choice.2))
    (c := s.objective.sign * eval x (c.getNode i).value) total fun choice hc =>
    ⟨(choices choice hc).1, by
      have := nonnegative_sound hx (upper i hi _ (choices choice hc).2).2
      simp only [eval_multiply, eval_constant, eval_subtract] at this
      grind⟩
  simpa [Rat.zero_add] using this

/-! ## The definitions are not vacuous -/

theorem exists_policy (μ : Environment) (h : 0 < μ.actionCount) : ∃ π, IsPolicy μ π :=
  ⟨fun _ => [(1, 0)], fun _ => by simp [sum, h]; grind⟩

theorem le_of_forall_slack {a b : Rat} (h : ∀ ε : Rat, 0 < ε → a ≤ b + 2 * ε) : a ≤ b := by
  have := h ((a - b) / 4)
  grind

theorem value_unique {x objective π μ v w} (hv : IsValue x objective π μ v)
    (hw : IsValue x objective π μ w) : v = w := by
  apply Rat.le_antisymm <;> refine le_of_forall_slack fun ε hε => ?_ <;>
    obtain ⟨n, _⟩ := ((hv.2 ε hε).and (hw.2 ε hε)).exists <;> grind

theorem sign_cases (objective : Objective) : objective.sign = 1 ∨ objective.sign = -1 := by
  unfold Objective.sign; split <;> simp

theorem value_le_optimal {x objective π μ v best} (hv : IsValue x objective π μ v)
    (optimal : IsOptimalValue x objective μ best) : objective.sign * v ≤ objective.sign * best := by
  refine le_of_forall_slack fun ε hε => ?_
  obtain ⟨n, h⟩ := ((hv.2 ε hε).and (optimal.2 π hv.1 ε hε)).exists
  rcases sign_cases objective with sign | sign <;> rw [sign] at h ⊢ <;> grind

theorem optimal_value_unique {x objective μ v w} (hv : IsOptimalValue x objective μ v)
    (hw : IsOptimalValue x objective μ w) : v = w := by
  have left := hv.1.elim fun _ h => value_le_optimal h hw
  have right := hw.1.elim fun _ h => value_le_optimal h hv
  rcases sign_cases objective with sign | sign <;> rw [sign] at left right <;> grind
