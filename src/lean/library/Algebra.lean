/-! ## Sums, polynomials and limits -/

section Sums
variable {α β : Type} {items : List α} {f g : α → Rat}

theorem sum_congr (h : ∀ i ∈ items, f i = g i) : sum items f = sum items g := by
  induction items <;> simp_all [sum]

theorem sum_le (h : ∀ i ∈ items, f i ≤ g i) : sum items f ≤ sum items g := by
  induction items <;> simp_all [sum] <;> grind

theorem sum_add : sum items (fun i => f i + g i) = sum items f + sum items g := by
  induction items <;> simp only [sum] <;> grind

theorem sum_scale (c : Rat) : sum items (fun i => c * f i) = c * sum items f := by
  induction items <;> simp only [sum] <;> grind

theorem sum_zero : sum items (fun _ => 0) = 0 := by
  induction items <;> simp only [sum] <;> grind

theorem sum_append (others : List α) : sum (items ++ others) f = sum items f + sum others f := by
  induction items <;> simp only [sum, List.nil_append, List.cons_append] <;> grind

theorem sum_map (k : α → β) (f : β → Rat) : sum (items.map k) f = sum items fun i => f (k i) := by
  induction items <;> simp_all [sum]

theorem sum_flatMap (k : α → List β) (f : β → Rat) :
    sum (items.flatMap k) f = sum items fun i => sum (k i) f := by
  induction items <;> simp_all [sum, sum_append]

theorem sum_swap (others : List β) (u : α → Rat) (w : β → Rat) (k : α → β → Rat) :
    sum items (fun i => u i * sum others fun j => w j * k i j) =
      sum others fun j => w j * sum items fun i => u i * k i j := by
  induction items with
  | nil => simp [sum, sum_zero]
  | cons i rest ih =>
    simp only [sum, ih]
    rw [← sum_scale, ← sum_add]
    exact sum_congr fun _ _ => by grind

/-- An affine bound on each item holds for their mean. -/
theorem mean_le {w : α → Rat} {a b c : Rat} (total : sum items w = 1)
    (h : ∀ i ∈ items, 0 ≤ w i ∧ a * f i ≤ b * g i + c) :
    a * sum items (fun i => w i * f i) ≤ b * sum items (fun i => w i * g i) + c := by
  have : sum items (fun i => a * (w i * f i)) ≤ sum items fun i => b * (w i * g i) + c * w i :=
    sum_le fun i hi => by have := Rat.mul_le_mul_of_nonneg_left (h i hi).2 (h i hi).1; grind
  rw [sum_add, sum_scale, sum_scale, sum_scale, total] at this
  grind

theorem exists_bound (items : List α) (f : α → Rat) : ∃ B, 0 ≤ B ∧ ∀ i ∈ items, 0 ≤ f i + B := by
  induction items with
  | nil => exact ⟨0, by simp⟩
  | cons i rest ih =>
    obtain ⟨B, _, _⟩ := ih
    exact ⟨max B (-f i), by grind⟩
end Sums

def negate (p : Polynomial) : Polynomial := p.map (-·)
def subtract (p q : Polynomial) : Polynomial := add p (negate q)

def sumPolynomials {α : Type} : List α → (α → Polynomial) → Polynomial
  | [], _ => []
  | item :: rest, f => add (f item) (sumPolynomials rest f)

@[simp] theorem eval_nil (x : Rat) : eval x [] = 0 := rfl
@[simp] theorem eval_constant (x c : Rat) : eval x [c] = c := by grind [eval]

@[simp] theorem eval_add (x : Rat) (p q : Polynomial) : eval x (add p q) = eval x p + eval x q := by
  fun_induction add p q <;> grind [eval]

theorem eval_scale (x a : Rat) (p : Polynomial) : eval x (p.map (a * ·)) = a * eval x p := by
  induction p <;> simp only [List.map, eval] <;> grind

@[simp] theorem eval_multiply (x : Rat) (p q : Polynomial) :
    eval x (multiply p q) = eval x p * eval x q := by
  fun_induction multiply p q <;> simp only [eval_add, eval_scale, eval] <;> grind

@[simp] theorem eval_negate (x : Rat) (p : Polynomial) : eval x (negate p) = -eval x p := by
  unfold negate
  induction p <;> simp only [List.map, eval] <;> grind

@[simp] theorem eval_subtract (x : Rat) (p q : Polynomial) :
    eval x (subtract p q) = eval x p - eval x q := by
  simp [subtract, Rat.sub_eq_add_neg]

@[simp] theorem eval_sum {α : Type} (x : Rat) (items : List α) (f : α → Polynomial) :
    eval x (sumPolynomials items f) = sum items fun i => eval x (f i) := by
  induction items <;> simp_all [sumPolynomials, sum]

theorem Eventually.and {P Q : Nat → Prop} : Eventually P → Eventually Q →
    Eventually fun n => P n ∧ Q n
  | ⟨M, p⟩, ⟨N, q⟩ => ⟨M + N, fun n _ => ⟨p n (by omega), q n (by omega)⟩⟩

theorem Eventually.mono {P Q : Nat → Prop} : Eventually P → (∀ n, P n → Q n) → Eventually Q
  | ⟨N, p⟩, h => ⟨N, fun n hn => h n (p n hn)⟩

theorem Eventually.exists {P : Nat → Prop} : Eventually P → ∃ n, P n
  | ⟨N, p⟩ => ⟨N, p N (Nat.le_refl N)⟩

theorem power_vanishes {γ ε : Rat} (B : Rat) (low : 0 ≤ γ) (high : γ < 1) (hε : 0 < ε) :
    Eventually fun n => γ ^ n * B ≤ ε := by
  have bernoulli (n : Nat) : γ ^ n ≤ 1 ∧ γ ^ n * (n * (1 - γ)) ≤ 1 - γ ^ n := by
    induction n with
    | zero => simp; grind
    | succ n ih =>
      have := Rat.mul_le_mul_of_nonneg_left ih.1 low
      have := Rat.mul_le_mul_of_nonneg_left ih.2 low
      have := Rat.mul_nonneg (a := 1 - γ) (b := 1 - γ * γ ^ n) (by grind) (by grind)
      rw [Rat.pow_succ, Rat.natCast_add]
      generalize γ ^ n = p at *
      grind
  have gap : 0 < (1 - γ) * ε := Rat.mul_pos (by grind) hε
  refine ⟨(B / ((1 - γ) * ε)).ceil.toNat, fun n hn => ?_⟩
  have large : B / ((1 - γ) * ε) ≤ ((n : Int) : Rat) := Rat.ceil_le_iff.mp (by omega)
  have large := Rat.mul_le_mul_of_nonneg_right large (Rat.le_of_lt gap)
  rw [Rat.div_mul_cancel (by grind), Rat.intCast_natCast] at large
  have power : 0 ≤ γ ^ n := Rat.pow_nonneg low
  have := Rat.mul_le_mul_of_nonneg_left large power
  have := Rat.mul_le_mul_of_nonneg_left (b := 1) (a := γ ^ n * (n * (1 - γ)))
    (by have := (bernoulli n).2; grind) (Rat.le_of_lt hε)
  show γ ^ n * B ≤ ε
  generalize γ ^ n = p at *
  grind
