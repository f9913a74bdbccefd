/-! ## Arithmetic and logic over the values -/

inductive Term
  | constant (value : Rat)
  | parameter
  | polynomial (p : Polynomial)
  | add (a b : Term)
  | subtract (a b : Term)
  | multiply (a b : Term)
  | divide (a b : Term)
  | max (a b : Term)
  | min (a b : Term)
  | power (a : Term) (exponent : Nat)

def evalTerm (x : Rat) : Term → Rat
  | .constant value => value
  | .parameter => x
  | .polynomial p => eval x p
  | .add a b => evalTerm x a + evalTerm x b
  | .subtract a b => evalTerm x a - evalTerm x b
  | .multiply a b => evalTerm x a * evalTerm x b
  | .divide a b => evalTerm x a / evalTerm x b
  | .max a b => max (evalTerm x a) (evalTerm x b)
  | .min a b => min (evalTerm x a) (evalTerm x b)
  | .power a exponent => evalTerm x a ^ exponent

/-- A numerator and a denominator. -/
abbrev Fraction := Polynomial × Polynomial

def Represents (x : Rat) (f : Fraction) (v : Rat) : Prop :=
  0 < eval x f.2 ∧ eval x f.1 = v * eval x f.2

/-- A polynomial with the sign of `f - g`. -/
def getDifference (f g : Fraction) : Polynomial := subtract (multiply f.1 g.2) (multiply g.1 f.2)

def raise (p : Polynomial) : Nat → Polynomial
  | 0 => [1]
  | n + 1 => multiply (raise p n) p

/-- `ifAtMost` if `f ≤ g` on the cell, and `ifAtLeast` if `g ≤ f`. -/
def select (cell : Cell) (f g ifAtMost ifAtLeast : Fraction) : Option Fraction :=
  if cell.isNonnegative (getDifference g f) then some ifAtMost
  else if cell.isNonnegative (getDifference f g) then some ifAtLeast else none

def toFraction (cell : Cell) : Term → Option Fraction
  | .constant value => some ([value], [1])
  | .parameter => some ([0, 1], [1])
  | .polynomial p => some (p, [1])
  | .add a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    some (add (multiply f.1 g.2) (multiply g.1 f.2), multiply f.2 g.2)
  | .subtract a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    some (getDifference f g, multiply f.2 g.2)
  | .multiply a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    some (multiply f.1 g.1, multiply f.2 g.2)
  | .divide a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    if cell.isPositive g.1 then some (multiply f.1 g.2, multiply f.2 g.1)
    else if cell.isPositive (negate g.1) then
      some (negate (multiply f.1 g.2), multiply f.2 (negate g.1))
    else none
  | .max a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    select cell f g g f
  | .min a b => (toFraction cell a).bind fun f => (toFraction cell b).bind fun g =>
    select cell f g f g
  | .power a n => (toFraction cell a).bind fun f => some (raise f.1 n, raise f.2 n)

section
variable {cell : Cell} {x u v : Rat} {f g : Fraction}

theorem eval_difference (hf : Represents x f u) (hg : Represents x g v) :
    ∃ scale, 0 < scale ∧ eval x (getDifference g f) = scale * v - scale * u :=
  ⟨_, Rat.mul_pos hf.1 hg.1, by
    simp only [getDifference, eval_subtract, eval_multiply, hf.2, hg.2]; grind⟩

theorem le_sound (hx : cell.Contains x) (hf : Represents x f u) (hg : Represents x g v)
    (h : cell.isNonnegative (getDifference g f)) : u ≤ v := by
  obtain ⟨scale, positive, equal⟩ := eval_difference hf hg
  have := nonnegative_sound hx h
  exact Rat.le_of_mul_le_mul_left (by grind) positive

theorem lt_sound (hx : cell.Contains x) (hf : Represents x f u) (hg : Represents x g v)
    (h : cell.isPositive (getDifference g f)) : u < v := by
  obtain ⟨scale, positive, equal⟩ := eval_difference hf hg
  have := positive_sound hx h
  exact (Rat.mul_lt_mul_left positive).mp (by grind)

theorem toFraction_sound (hx : cell.Contains x) (term : Term) :
    ∀ f, toFraction cell term = some f → Represents x f (evalTerm x term) := by
  induction term <;> intro result h <;>
    simp only [toFraction, Option.bind_eq_some_iff, Option.some.injEq, evalTerm] at h ⊢
  case constant | parameter | polynomial => subst h; simp only [Represents, eval]; grind
  case add iha ihb | subtract iha ihb | multiply iha ihb =>
    obtain ⟨f, hf, g, hg, rfl⟩ := h
    simp only [Represents, getDifference, eval_add, eval_subtract, eval_multiply, (iha f hf).2,
      (ihb g hg).2]
    exact ⟨Rat.mul_pos (iha f hf).1 (ihb g hg).1, by clear iha ihb; grind⟩
  case divide a b iha ihb =>
    obtain ⟨f, hf, g, hg, h⟩ := h
    have hf := iha f hf
    have hg := ihb g hg
    split at h <;> try split at h
    all_goals cases h
    all_goals
      have positive := positive_sound hx ‹cell.isPositive _ = true›
      refine ⟨by rw [eval_multiply]; exact Rat.mul_pos hf.1 positive, ?_⟩
      have : evalTerm x b ≠ 0 := fun zero => by simp [hg.2, zero] at positive
      simp only [eval_multiply, eval_negate, hf.2, hg.2]
      grind
  case max iha ihb | min iha ihb =>
    obtain ⟨f, hf, g, hg, h⟩ := h
    have hf := iha f hf
    have hg := ihb g hg
    have below := le_sound hx hf hg
    have above := le_sound hx hg hf
    unfold select at h
    clear iha ihb
    grind
  case power a n ih =>
    obtain ⟨f, hf, rfl⟩ := h
    obtain ⟨positive, equal⟩ := ih f hf
    induction n with
    | zero => simp [Represents, raise]; decide
    | succ n previous =>
      simp only [Represents, raise, eval_multiply, Rat.pow_succ] at previous ⊢
      exact ⟨Rat.mul_pos previous.1 positive, by
        rw [previous.2, equal]; generalize evalTerm x a ^ n = power; grind⟩
end

inductive Formula
  | equal (a b : Term)
  | atMost (a b : Term)
  | less (a b : Term)
  | not (p : Formula)
  | and (p q : Formula)
  | or (p q : Formula)
  | iff (p q : Formula)

def Formula.Holds (x : Rat) : Formula → Prop
  | .equal a b => evalTerm x a = evalTerm x b
  | .atMost a b => evalTerm x a ≤ evalTerm x b
  | .less a b => evalTerm x a < evalTerm x b
  | .not p => ¬p.Holds x
  | .and p q => p.Holds x ∧ q.Holds x
  | .or p q => p.Holds x ∨ q.Holds x
  | .iff p q => p.Holds x ↔ q.Holds x

def checkOrder (cell : Cell) (isStrict : Bool) (a b : Term) : Bool :=
  (toFraction cell a).any fun f => (toFraction cell b).any fun g =>
    if isStrict then cell.isPositive (getDifference g f) else cell.isNonnegative (getDifference g f)

/-- The formula has the truth value `expected` throughout the cell. -/
def checkFormula (cell : Cell) : Formula → (expected : Bool) → Bool
  | .equal a b, true => checkOrder cell false a b && checkOrder cell false b a
  | .equal a b, false => checkOrder cell true a b || checkOrder cell true b a
  | .atMost a b, true => checkOrder cell false a b
  | .atMost a b, false => checkOrder cell true b a
  | .less a b, true => checkOrder cell true a b
  | .less a b, false => checkOrder cell false b a
  | .not p, expected => checkFormula cell p !expected
  | .and p q, true => checkFormula cell p true && checkFormula cell q true
  | .and p q, false => checkFormula cell p false || checkFormula cell q false
  | .or p q, true => checkFormula cell p true || checkFormula cell q true
  | .or p q, false => checkFormula cell p false && checkFormula cell q false
  | .iff p q, expected => checkFormula cell p true && checkFormula cell q expected ||
      checkFormula cell p false && checkFormula cell q !expected

theorem checkFormula_sound {cell : Cell} {x : Rat} (hx : cell.Contains x) (formula : Formula) :
    (checkFormula cell formula true → formula.Holds x) ∧
      (checkFormula cell formula false → ¬formula.Holds x) := by
  have order (a b : Term) : (checkOrder cell false a b → evalTerm x a ≤ evalTerm x b) ∧
      (checkOrder cell true a b → evalTerm x a < evalTerm x b) := by
    simp only [checkOrder, Option.any_eq_true]
    exact ⟨fun ⟨f, hf, g, hg, h⟩ =>
        le_sound hx (toFraction_sound hx a f hf) (toFraction_sound hx b g hg) h,
      fun ⟨f, hf, g, hg, h⟩ =>
        lt_sound hx (toFraction_sound hx a f hf) (toFraction_sound hx b g hg) h⟩
  induction formula <;> simp only [checkFormula, Formula.Holds, Bool.not_true, Bool.not_false]
  case equal a b | atMost a b | less a b => have := order a b; have := order b a; grind
  all_goals grind

theorem formula_sound (cell : Cell) (formula : Formula) (h : checkFormula cell formula true) :
    HoldsOn cell formula.Holds := fun _ hx => (checkFormula_sound hx formula).1 h
