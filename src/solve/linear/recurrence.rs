//! Berlekamp and Massey's algorithm, modulo a prime.

use super::Arithmetic;
use super::field::Field;

/// The shortest recurrence of the terms so far.
pub struct Recurrence {
    field: Field,
    pub terms: Vec<u64>,
    /// The connection polynomial. Its product with the series of `terms` has no term of degree
    /// `length` or more.
    pub polynomial: Vec<u64>,
    pub length: usize,
    /// The polynomial before `length` last increased, divided by its discrepancy at that time.
    /// `distance` counts the terms since then.
    previous_polynomial: Vec<u64>,
    distance: usize,
}

impl Recurrence {
    pub fn new(field: Field) -> Recurrence {
        let one = vec![field.encode(1)];
        Recurrence {
            field,
            terms: Vec::new(),
            polynomial: one.clone(),
            length: 0,
            previous_polynomial: one,
            distance: 0,
        }
    }

    pub fn push(&mut self, term: u64) {
        let field = self.field;
        self.terms.push(term);
        self.distance += 1;
        let pairs = self.polynomial.iter().copied().zip(self.terms.iter().rev().copied());
        let discrepancy = field.sum_products(pairs);
        if discrepancy == 0 {
            return;
        }
        let old_polynomial = (2 * self.length < self.terms.len()).then(|| self.polynomial.clone());
        self.polynomial
            .resize(self.polynomial.len().max(self.distance + self.previous_polynomial.len()), 0);
        for (target, &c) in
            self.polynomial[self.distance..].iter_mut().zip(&self.previous_polynomial)
        {
            *target = field.add(*target, field.multiply(c, field.negate(discrepancy)));
        }
        if let Some(old_polynomial) = old_polynomial {
            let inverse = field.reciprocal(discrepancy).unwrap_or(0);
            self.previous_polynomial =
                old_polynomial.into_iter().map(|c| field.multiply(c, inverse)).collect();
            (self.length, self.distance) = (self.terms.len() - self.length, 0);
        }
    }
}
