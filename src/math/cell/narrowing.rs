//! Runs many sign queries and splits the cell once.
//!
//! A certificate is computed for a cell's sample point. Splitting at every root of every inequality
//! would mostly split where the certificate is already invalid. Only the extent of its validity
//! around the point is needed.

use super::{Cell, SignError, Split};
use crate::math::Interval;

/// A cell that shrinks around its sample point until each query has a constant result on it.
pub struct Narrowing<'a> {
    parent: &'a Cell,
    part: Cell,
    /// The one parameter whose interval has shrunk.
    param: Option<usize>,
}

impl<'a> Narrowing<'a> {
    /// Starts with all of `parent`.
    pub fn new(parent: &'a Cell) -> Self {
        Self { parent, part: parent.clone(), param: None }
    }

    /// The result of `query` around the sample point. It holds throughout the parent only if
    /// [`Self::finish`] succeeds.
    pub fn run_query<T>(
        &mut self,
        query: impl Fn(&Cell) -> Result<T, SignError>,
    ) -> Result<T, SignError> {
        loop {
            match query(&self.part) {
                Err(SignError::Split(split)) if self.descend_into_part(&split).is_some() => {}
                // A split of a subset is not a partition of the parent.
                Err(error) => return self.finish().and(Err(error)),
                result => return result,
            }
        }
    }

    /// Selects the part that contains the sample point, if the split divides only the same
    /// parameter as earlier splits.
    fn descend_into_part(&mut self, Split(parts): &Split) -> Option<()> {
        let first = parts.first().filter(|first| first.constraints().conditions.is_empty())?;
        let is_split = |&param: &usize| first.interval(param) != self.part.interval(param);
        let param = (0..self.parent.params().len()).find(is_split)?;
        let point = Interval::from_point(self.parent.interval(param).find_sample()?);
        let is_next = |part: &&Cell| part.interval(param).contains(&point);
        let next = parts.iter().find(is_next).filter(|_| self.param.is_none_or(|p| p == param))?;
        self.part =
            Cell { data: next.data.clone(), infinitesimals: self.parent.infinitesimals.clone() };
        self.param = Some(param);
        Some(())
    }

    /// Splits the parent at the endpoints of the part on which the results hold, if that part is
    /// smaller.
    pub fn finish(&self) -> Result<(), SignError> {
        let Some(param) = self.param else { return Ok(()) };
        let (parent, part) = (self.parent.interval(param), self.part.interval(param));
        let cuts = [&parent.start, &part.start, &part.end, &parent.end];
        let parts =
            cuts.windows(2).filter(|endpoints| endpoints[0] < endpoints[1]).map(|endpoints| {
                let interval = Interval { start: endpoints[0].clone(), end: endpoints[1].clone() };
                self.parent.with_interval(&self.parent.variable(param), interval)
            });
        Err(SignError::Split(Split(parts.collect())))
    }
}
