//! Data parallelism, which is sequential without the feature `parallel`.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// Applies `function` to each of `items`, and returns the results in order.
pub fn map_in_parallel<T: Sync, U: Send>(
    items: &[T],
    function: impl Fn(&T) -> U + Send + Sync,
) -> Vec<U> {
    #[cfg(feature = "parallel")]
    let items = items.par_iter();
    #[cfg(not(feature = "parallel"))]
    let items = items.iter();
    items.map(function).collect()
}
