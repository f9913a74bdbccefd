/-! ## A class is not learnable if its least Bayes regret stays above a positive constant -/

theorem sum_range_getD {α : Type} (items : List α) (default : α) (f : α → Rat) :
    sum (List.range items.length) (fun i => f (items.getD i default)) = sum items f := by
  induction items with
  | nil => rfl
  | cons item rest ih =>
    simp only [List.length_cons, List.range_succ_eq_map, sum, sum_map, List.getD_cons_zero,
      List.getD_cons_succ, ih]

theorem returnFrom_mixture (x γ : Rat) (prior : Prior) (π : Policy) {i : Nat}
    (hi : i < prior.length) (n : Nat) : ∀ h state,
    returnFrom x γ (mixture prior).step π n h (state * prior.length + i) =
      returnFrom x γ (prior.getD i ([], ⟨0, [], fun _ _ => []⟩)).2.step π n h state := by
  induction n with
  | zero => intros; rfl
  | succ n ih =>
    intro h state
    have remainder : (state * prior.length + i) % prior.length = i := by
      rw [Nat.mul_add_mod', Nat.mod_eq_of_lt hi]
    have quotient : (state * prior.length + i) / prior.length = state := by
      rw [Nat.mul_comm, Nat.mul_add_div (by omega), Nat.div_eq_of_lt hi]; rfl
    simp only [returnFrom, ← ih]
    simp only [mixture, remainder, quotient, sum_map]

/-- The return in the mixture is the prior mean of the returns in the members. -/
theorem expectedReturn_mixture (x : Rat) (objective : Objective) (π : Policy) (prior : Prior)
    (n : Nat) : expectedReturn x objective π (mixture prior) n =
      sum prior fun member => eval x member.1 * expectedReturn x objective π member.2 n := by
  rw [← sum_range_getD prior ([], ⟨0, [], fun _ _ => []⟩)]
  simp only [expectedReturn]
  rw [show (mixture prior).start = List.flatMap _ _ from rfl, sum_flatMap, ← sum_scale]
  refine sum_congr fun i hi => ?_
  simp only [sum_map, returnFrom_mixture x _ prior π (List.mem_range.mp hi), eval_multiply,
    ← sum_scale]
  exact sum_congr fun _ _ => by grind

theorem not_learnable {isLoss : Bool} {low floor weight : Rat} (members : List Environment)
    (checked : (!members.isEmpty && low < 1 && 0 < floor && 0 < weight && weight ≤ 1) = true)
    (regret : ∀ γ, low < γ → γ < 1 → ∃ r, IsLeastBayesRegret γ ⟨isLoss, [0, 1], none, true⟩
      (members.map fun μ => ([weight], μ)) r ∧ floor ≤ r) : ¬Learnable isLoss members := by
  simp only [Bool.and_eq_true, decide_eq_true_eq] at checked
  obtain ⟨⟨⟨⟨nonempty, hlow⟩, hfloor⟩, hweight⟩, atMostOne⟩ := checked
  unfold Learnable
  generalize (⟨isLoss, [0, 1], none, true⟩ : Objective) = objective at *
  intro ⟨family, learns⟩
  have near (subset : List Environment) : (∀ μ ∈ subset, μ ∈ members) → ∀ ε : Rat, 0 < ε →
      ∃ threshold : Rat, threshold < 1 ∧ ∀ γ, threshold < γ → γ < 1 → ∀ mean,
        IsMean γ (IsOptimalValue γ objective) (subset.map fun μ => ([weight], μ)) mean →
        Eventually fun n => objective.sign * mean ≤ objective.sign *
          sum subset (fun μ => weight * expectedReturn γ objective (family γ) μ n) + ε := by
    induction subset with
    | nil =>
      refine fun _ ε hε => ⟨0, by decide, fun _ _ _ mean (zero : mean = 0) => ⟨0, fun _ _ => ?_⟩⟩
      simpa [zero, sum, Rat.zero_add] using Rat.le_of_lt hε
    | cons μ rest ih =>
      intro included ε hε
      have third : 0 < ε / 3 := by grind
      obtain ⟨t, ht, others⟩ := ih (fun ν hν => included ν (by simp [hν])) _ third
      obtain ⟨u, hu, first⟩ := (learns μ (included μ (by simp))).2 _ third
      refine ⟨max t u, by grind, ?_⟩
      intro γ above below mean ⟨v, m, ⟨⟨rival, value⟩, _⟩, hm, equal⟩
      have above : t < γ ∧ u < γ := by grind
      refine ((others γ above.1 below m hm).and
        ((first γ above.2 below rival value.1).and (value.2 _ third))).mono fun n h => ?_
      have gap : objective.sign * v ≤
          objective.sign * expectedReturn γ objective (family γ) μ n + 2 * (ε / 3) := by
        have h := h.2
        rcases sign_cases objective with sign | sign <;> rw [sign] at h ⊢ <;> grind
      have gap := Rat.mul_le_mul_of_nonneg_left gap (Rat.le_of_lt hweight)
      have slack := Rat.mul_le_mul_of_nonneg_left atMostOne (Rat.le_of_lt third)
      have h := h.1
      simp only [equal, sum, eval_constant]
      grind
  have third : 0 < floor / 3 := by grind
  obtain ⟨t, ht, near⟩ := near members (fun _ h => h) _ third
  obtain ⟨γ, aboveLow, above, below⟩ : ∃ γ, low < γ ∧ t < γ ∧ γ < 1 :=
    ⟨(max low t + 1) / 2, by grind⟩
  obtain ⟨r, ⟨mean, best, hmean, optimal, equal⟩, large⟩ := regret γ aboveLow below
  have policy : IsPolicy (mixture (members.map fun μ => ([weight], μ))) (family γ) := by
    cases members with
    | nil => simp at nonempty
    | cons μ _ => exact (learns μ (by simp)).1 γ
  obtain ⟨n, h⟩ := ((near γ above below mean hmean).and (optimal.2 _ policy _ third)).exists
  simp only [expectedReturn_mixture, sum_map, eval_constant] at h
  grind
