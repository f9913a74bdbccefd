/-! ## Signs of polynomials on a cell -/

/-- A set of parameter values: one point, or an open interval. -/
inductive Cell
  | point (value : Rat)
  | interval (low high : Rat)
  deriving DecidableEq

def Cell.Contains : Cell → Rat → Prop
  | .point value, x => x = value
  | .interval low high, x => low < x ∧ x < high

/-- `p((low + high * t) / (1 + t))` as a numerator and a denominator in `t`. The numerator has the
Bernstein coefficients of `p` on the interval, up to positive factors. -/
def toBernstein (low high : Rat) : Polynomial → Polynomial × Polynomial
  | [] => ([], [1])
  | c :: p =>
    let (numerator, denominator) := toBernstein low high p
    (add (multiply [c] denominator) (multiply [low, high] numerator), multiply [1, 1] denominator)

def Cell.getCoefficients : Cell → Polynomial → List Rat
  | _, [c] => [c]
  | .point value, p => [eval value p]
  | .interval low high, p => (toBernstein low high p).1

def Cell.isNonnegative (cell : Cell) (p : Polynomial) : Bool := (cell.getCoefficients p).all (0 ≤ ·)
def Cell.isPositive (cell : Cell) (p : Polynomial) : Bool :=
  cell.isNonnegative p && (cell.getCoefficients p).any (0 < ·)
def Cell.isZero (cell : Cell) (p : Polynomial) : Bool :=
  p.all (· = 0) || (cell.getCoefficients p).all (· = 0)

theorem eval_toBernstein {low high x t : Rat} (ht : 0 < t) (hx : x * (1 + t) = low + high * t)
    (p : Polynomial) : 0 < eval t (toBernstein low high p).2 ∧
      eval t (toBernstein low high p).1 * (1 + t) = eval t (toBernstein low high p).2 * eval x p := by
  induction p with
  | nil => simp [toBernstein]; grind
  | cons c p ih =>
    have := Rat.mul_pos ht ih.1
    simp only [toBernstein, eval_add, eval_multiply, eval]
    constructor <;> grind

theorem Cell.exists_scaling {cell : Cell} {x : Rat} (hx : cell.Contains x) (p : Polynomial) :
    ∃ t scale : Rat, 0 < t ∧ 0 < scale ∧ eval x p = scale * eval t (cell.getCoefficients p) := by
  fun_cases Cell.getCoefficients cell p
  · exact ⟨1, 1, by decide, by decide, by simp⟩
  · exact ⟨1, 1, by decide, by decide, by simp_all [Cell.Contains]⟩
  · rename_i low high _
    obtain ⟨_, _⟩ := hx
    have ht : 0 < (x - low) * (high - x)⁻¹ := Rat.mul_pos (by grind) (Rat.inv_pos.mpr (by grind))
    have inverse := Rat.mul_inv_cancel (high - x) (by grind)
    obtain ⟨positive, equal⟩ := eval_toBernstein (low := low) (high := high) (x := x) ht (by grind) p
    generalize (x - low) * (high - x)⁻¹ = t at *
    have := Rat.mul_inv_cancel (eval t (toBernstein low high p).2) (by grind)
    exact ⟨t, (1 + t) * (eval t (toBernstein low high p).2)⁻¹, ht,
      Rat.mul_pos (by grind) (Rat.inv_pos.mpr positive), by grind⟩

theorem eval_signs {t : Rat} (ht : 0 < t) (p : Polynomial) (h : ∀ c ∈ p, 0 ≤ c) :
    0 ≤ eval t p ∧ ((∃ c ∈ p, 0 < c) → 0 < eval t p) := by
  induction p with
  | nil => simp
  | cons c p ih =>
    have ih := ih fun d hd => h d (by simp [hd])
    have := h c (by simp)
    have := Rat.mul_nonneg (Rat.le_of_lt ht) ih.1
    have := fun h => Rat.mul_pos ht (ih.2 h)
    simp only [eval]; grind

theorem eval_zero (t : Rat) (p : Polynomial) (h : ∀ c ∈ p, c = 0) : eval t p = 0 := by
  induction p <;> simp_all [eval] <;> grind

section
variable {cell : Cell} {x : Rat} {p : Polynomial} (hx : cell.Contains x)
include hx

theorem nonnegative_sound (h : cell.isNonnegative p) : 0 ≤ eval x p := by
  obtain ⟨t, scale, ht, hs, equal⟩ := Cell.exists_scaling hx p
  simp [Cell.isNonnegative] at h
  exact equal ▸ Rat.mul_nonneg (Rat.le_of_lt hs) (eval_signs ht _ h).1

theorem positive_sound (h : cell.isPositive p) : 0 < eval x p := by
  obtain ⟨t, scale, ht, hs, equal⟩ := Cell.exists_scaling hx p
  simp [Cell.isPositive, Cell.isNonnegative] at h
  exact equal ▸ Rat.mul_pos hs ((eval_signs ht _ h.1).2 h.2)

theorem zero_sound (h : cell.isZero p) : eval x p = 0 := by
  obtain ⟨t, scale, _, _, equal⟩ := Cell.exists_scaling hx p
  simp [Cell.isZero] at h
  cases h with
  | inl h => exact eval_zero x p h
  | inr h => rw [equal, eval_zero t _ h, Rat.mul_zero]

theorem equal_sound {q : Polynomial} (h : cell.isZero (subtract p q)) : eval x p = eval x q := by
  have := zero_sound hx h
  rw [eval_subtract] at this
  grind
end

/-! ## From cells to an interval -/

abbrev HoldsOn (cell : Cell) (P : Rat → Prop) : Prop := ∀ x, cell.Contains x → P x

theorem join_cells {P : Rat → Prop} {low middle high : Rat} (left : HoldsOn (.interval low middle) P)
    (point : HoldsOn (.point middle) P) (right : HoldsOn (.interval middle high) P) :
    HoldsOn (.interval low high) P := by
  simp only [HoldsOn, Cell.Contains] at *
  intro x _
  have := left x; have := point x; have := right x
  grind

theorem cover_open {P : Rat → Prop} {low high : Rat} (h : HoldsOn (.interval low high) P) :
    ∀ x, low < x → x < high → P x := fun x above below => h x ⟨above, below⟩

theorem cover_high {P : Rat → Prop} {low high : Rat} (point : HoldsOn (.point high) P)
    (h : ∀ x, low < x → x < high → P x) : ∀ x, low < x → x ≤ high → P x := fun x above _ =>
  if equal : x = high then point x equal else h x above (by grind)

theorem cover_low {P Q : Rat → Prop} {low : Rat} (point : HoldsOn (.point low) P)
    (h : ∀ x, low < x → Q x → P x) : ∀ x, low ≤ x → Q x → P x := fun x _ below =>
  if equal : x = low then point x equal else h x (by grind) below
