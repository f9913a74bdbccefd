//! Breadth-first search.

/// A breadth-first search that numbers items in order of discovery.
pub struct Bfs {
    pub order: Vec<usize>,
    indices: Vec<Option<u32>>,
    dequeued_count: usize,
}

impl Bfs {
    pub fn new(count: usize) -> Bfs {
        Bfs { order: Vec::new(), indices: vec![None; count], dequeued_count: 0 }
    }

    pub fn enqueue_all(&mut self, coefficients: impl Iterator<Item = (u32, f64)>) {
        coefficients.for_each(|(item, _)| _ = self.enqueue(item));
    }

    /// The discovery index of `item`, which is enqueued if it is new.
    pub fn enqueue(&mut self, item: u32) -> u32 {
        *self.indices[item as usize].get_or_insert_with(|| {
            self.order.push(item as usize);
            self.order.len() as u32 - 1
        })
    }

    pub fn is_discovered(&self, item: usize) -> bool {
        self.indices[item].is_some()
    }

    /// The next item to visit.
    pub fn dequeue(&mut self) -> Option<usize> {
        let item = *self.order.get(self.dequeued_count)?;
        self.dequeued_count += 1;
        Some(item)
    }
}
