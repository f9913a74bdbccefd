//! A piecewise function of one parameter whose pieces depend on the other parameters.

mod region;
mod roots;

use std::cmp::Ordering;
use std::collections::BTreeSet;

use num_traits::{One, Zero};

use super::{Cell, Endpoint, Interval, Number, Real, Relation, Side, SignError, Variable};
pub use region::ParametricRegion;
use roots::{approach_endpoint, find_roots};

/// The index of the variable that is ranged over. The temporary variables of a substitution follow
/// it. No cell has that many variables.
const BOUND_VARIABLE_INDEX: usize = usize::MAX / 2;

/// One point, or an open interval. Its finite endpoints are rational functions.
#[derive(Clone)]
struct Slice([Endpoint; 2]);

impl Slice {
    fn new(low: &Real, high: &Real, is_closed: bool) -> Self {
        Self([low, high].map(|value| Endpoint { value: value.clone(), is_closed }))
    }

    fn get_bounds(&self) -> [&Real; 2] {
        [&self.0[0].value, &self.0[1].value]
    }

    fn is_point(&self) -> bool {
        self.0[0].is_closed
    }

    fn find_sample(&self) -> Number {
        match self.get_bounds().map(Real::as_number) {
            [Some(low), Some(high)] => (low + high) * Number::ratio(1, 2),
            [Some(low), None] => low + Number::one(),
            [None, Some(high)] => high - Number::one(),
            [None, None] => Number::zero(),
        }
    }

    /// The ascending partition of this open interval at its interior `points`, which may repeat.
    fn split_at_points(&self, points: Vec<Number>, cell: &Cell) -> Result<Vec<Self>, SignError> {
        let mut sorted: Vec<Number> = Vec::new();
        for point in points {
            let orders = sorted.iter().map(|other| cell.sign(&(other - &point)));
            let orders = orders.collect::<Result<Vec<_>, _>>()?;
            if !orders.contains(&Ordering::Equal) {
                sorted.insert(orders.partition_point(|order| order.is_lt()), point);
            }
        }
        let (mut slices, mut low) = (Vec::new(), self.0[0].value.clone());
        for point in sorted.into_iter().map(Real::from) {
            slices.extend([Self::new(&low, &point, false), Self::new(&point, &point, true)]);
            low = point;
        }
        slices.push(Self::new(&low, &self.0[1].value, false));
        Ok(slices)
    }
}

/// A partition of one parameter's interval into slices, for all values of the others in an outer
/// cell. Each slice lies within one part of a partition of the whole parameter space.
pub struct ParametricFunction<'a> {
    outer: &'a Cell,
    variable: Variable,
    /// The value in `outer` of each parameter, except that `variable` replaces the bound one.
    coordinates: Vec<Number>,
    /// In ascending order, each with the index of its part.
    slices: Vec<(Slice, usize)>,
}

impl<'a> ParametricFunction<'a> {
    /// Slices the interval of `param` in `parts`, which must cover that interval for all values that
    /// the other parameters have in `outer`.
    ///
    /// Between consecutive roots of the parts' boundary polynomials no point enters or leaves a part,
    /// so one sample locates a slice.
    pub fn new(param: usize, parts: &[&Cell], outer: &'a Cell) -> Result<Self, SignError> {
        let params = parts[0].params();
        let variable = Variable::new(BOUND_VARIABLE_INDEX, &params[param].name);
        let mut coordinates: Vec<_> = (0..params.len()).map(|index| outer.param(index)).collect();
        coordinates[param] = Number::from_variable(&variable);
        let declared = Interval::from_param(&params[param]);
        let [low, high] = [declared.low(), declared.high()];
        let (interior, mut points) = (Slice::new(&low.value, &high.value, false), Vec::new());
        let polynomials = parts.iter().flat_map(|part| part.list_boundary_polynomials(param));
        for polynomial in
            polynomials.map(|polynomial| polynomial.to_parts().0).collect::<BTreeSet<_>>()
        {
            let polynomial = Number::from_polynomial(polynomial).substitute_params(&coordinates)?;
            points.extend(
                find_roots(&polynomial, &variable, interior.get_bounds(), outer)?
                    .unwrap_or_default(),
            );
        }
        let slice_endpoint =
            |end: &Endpoint| end.is_closed.then(|| Slice::new(&end.value, &end.value, true));
        let mut ranges = Vec::from_iter(slice_endpoint(&low));
        if low.value != high.value {
            ranges.extend(
                interior.split_at_points(points, outer)?.into_iter().chain(slice_endpoint(&high)),
            );
        }
        let (mut slices, mut sample) = (Vec::new(), coordinates.clone());
        for slice in ranges {
            sample[param] = slice.find_sample();
            slices.push((slice, find_containing_part(parts, &sample, outer)?));
        }
        Ok(Self { outer, variable, coordinates, slices })
    }

    /// Each slice as a region, with the index of its part.
    pub fn list_slices(&self) -> Vec<(ParametricRegion, usize)> {
        self.slices.iter().map(|(slice, part)| (join_slices([slice]), *part)).collect()
    }

    /// `number`, the value on some part, as a function of the bound parameter in the outer cell.
    pub fn specialize_number(&self, number: &Number) -> Result<Number, SignError> {
        number.substitute_params(&self.coordinates)
    }

    /// The union of the slices for which `is_included`, which has an item for each, is true; and the
    /// values at which membership changes.
    pub fn compute_region(&self, is_included: &[bool]) -> (ParametricRegion, Vec<Real>) {
        let slices = self.slices.iter().map(|(slice, _)| slice).zip(is_included);
        let changes =
            slices.clone().zip(&is_included[1..]).filter(|((_, this), next)| this != next);
        let mut boundaries: Vec<_> =
            changes.map(|((slice, _), _)| slice.0[1].value.clone()).collect();
        boundaries.dedup();
        (
            join_slices(slices.filter(|(_, is_included)| **is_included).map(|(slice, _)| slice)),
            boundaries,
        )
    }

    /// The supremum or the infimum, according to `direction`, of the function that equals
    /// `functions[i]` on slice i; and the set on which it is attained. Each of `functions` is a
    /// rational function or infinite.
    ///
    /// Between the roots of its derivative a rational function is monotone or constant. So the
    /// extremum is a value at a point, a constant value, or a limit at the end of a slice.
    pub fn find_extremum(
        &self,
        functions: &[Real],
        direction: Ordering,
    ) -> Result<(Real, ParametricRegion), SignError> {
        let mut candidates = Vec::new();
        for ((slice, _), function) in self.slices.iter().zip(functions) {
            match function.as_number() {
                Some(function) => candidates.extend(self.list_candidates(slice, function)?),
                None => candidates.push((function.clone(), Some(slice.clone()))),
            }
        }
        let select = if direction.is_gt() { Real::max } else { Real::min };
        let mut values = candidates.iter().map(|(value, _)| value);
        let best = values.try_fold(Real::Infinite(direction.reverse()), |best, value| {
            select(&best, value, self.outer)
        })?;
        let mut attained_on = Vec::new();
        for (value, slice) in &candidates {
            if let Some(slice) = slice
                && value.compare(Relation::Equal, &best, self.outer)?
            {
                attained_on.push(slice);
            }
        }
        Ok((best, join_slices(attained_on)))
    }

    /// The possible extrema of `function` on `slice`, each with where it is attained unless it is a
    /// limit.
    fn list_candidates(
        &self,
        slice: &Slice,
        function: &Number,
    ) -> Result<Vec<(Real, Option<Slice>)>, SignError> {
        let evaluate_at = |point: &Number| {
            function
                .substitute_variable(&self.variable, point)
                .ok_or_else(SignError::division_by_zero)
        };
        let attain_on = |slice: Slice| {
            Ok::<_, SignError>((evaluate_at(&slice.find_sample())?.into(), Some(slice)))
        };
        let critical_points = match slice.is_point() {
            true => None,
            false => find_roots(
                &function.differentiate(&self.variable),
                &self.variable,
                slice.get_bounds(),
                self.outer,
            )?,
        };
        let Some(critical_points) = critical_points else {
            return Ok(vec![attain_on(slice.clone())?]);
        };
        let points =
            slice.split_at_points(critical_points, self.outer)?.into_iter().filter(Slice::is_point);
        let mut candidates = points.map(attain_on).collect::<Result<Vec<_>, _>>()?;
        for (endpoint, side) in slice.get_bounds().into_iter().zip([Side::Above, Side::Below]) {
            let (cell, point) = approach_endpoint(endpoint, side, self.outer);
            candidates.push((cell.compute_limit(&evaluate_at(&point)?)?, None));
        }
        Ok(candidates)
    }
}

fn find_containing_part(
    parts: &[&Cell],
    point: &[Number],
    outer: &Cell,
) -> Result<usize, SignError> {
    for (index, part) in parts.iter().enumerate() {
        if part.contains_point(point, outer)? {
            return Ok(index);
        }
    }
    Err(SignError::Unknown("the region may contain no parameter values".into()))
}

/// The union of ascending `slices`.
fn join_slices<'s>(slices: impl IntoIterator<Item = &'s Slice>) -> ParametricRegion {
    let mut region = ParametricRegion::default();
    slices.into_iter().for_each(|slice| region.push_piece(slice.0.clone()));
    region
}

impl Number {
    /// `self` with `values[i]` substituted for the parameter of index i, all at once.
    pub(super) fn substitute_params(&self, values: &[Number]) -> Result<Number, SignError> {
        let (mut renamings, mut substitutions) = (Vec::new(), Vec::new());
        for variable in self.variables() {
            let value = values
                .get(variable.index())
                .ok_or_else(|| SignError::Unknown(format!("{variable} is not a parameter here")))?;
            if *value != Number::from_variable(&variable) {
                let temporary = Variable::new(BOUND_VARIABLE_INDEX + 1 + variable.index(), "");
                renamings.push((variable, Number::from_variable(&temporary)));
                substitutions.push((temporary, value.clone()));
            }
        }
        renamings.iter().chain(&substitutions).try_fold(
            self.clone(),
            |number, (variable, value)| {
                number.substitute_variable(variable, value).ok_or_else(SignError::division_by_zero)
            },
        )
    }
}
