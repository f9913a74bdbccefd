//! Evaluates many expressions in one state.

use std::sync::{Arc, LazyLock};

use crate::compile::bytecode::{ExpressionBytecode, RegisterFile};
use crate::compile::interpreter::{Globals, Interpreter};
use crate::compile::ir::{Global, IrNode, ModelDef};
use crate::model::{Context, QuerySignature, Stop, Value};

/// The globals of PRISM expressions, which reference none.
pub struct EmptyGlobals {
    pub is_reference: bool,
}

impl Globals for EmptyGlobals {
    fn get(&self, _: Global, _: &Context<'_>) -> Result<Value, Stop> {
        unreachable!("a PRISM expression reads no global")
    }

    fn instantiate(
        &self,
        _: &Arc<ModelDef>,
        _: Vec<Value>,
        _: &Context<'_>,
    ) -> Result<Value, Stop> {
        unreachable!("a PRISM expression instantiates no model")
    }

    fn is_param_dependent(&self, _: Global) -> bool {
        false
    }

    fn is_reference(&self) -> bool {
        self.is_reference
    }

    fn queries(&self) -> &Arc<[QuerySignature]> {
        static NO_QUERIES: LazyLock<Arc<[QuerySignature]>> = LazyLock::new(Arc::default);
        &NO_QUERIES
    }

    fn get_objective_params(&self) -> Option<&Value> {
        None
    }
}

/// Expressions over the same slots, with their constants substituted.
pub struct ExpressionTable {
    nodes: Vec<IrNode>,
    /// `None` in the reference mode.
    bytecode: Option<ExpressionBytecode>,
}

/// An [`ExpressionTable`] with one state loaded.
pub struct Frame<'a> {
    table: &'a ExpressionTable,
    slots: &'a [Value],
    registers: Option<RegisterFile<'a>>,
    pub context: &'a Context<'a>,
}

impl ExpressionTable {
    pub(super) fn new(
        nodes: Vec<IrNode>,
        slot_count: usize,
        is_reference: bool,
    ) -> ExpressionTable {
        let bytecode = (!is_reference).then(|| ExpressionBytecode::new(&nodes, slot_count));
        ExpressionTable { bytecode: bytecode.flatten(), nodes }
    }

    pub(super) fn load_frame<'a>(
        &'a self,
        slots: &'a [Value],
        context: &'a Context<'a>,
    ) -> Frame<'a> {
        let registers = self.bytecode.as_ref().map(|bytecode| bytecode.load_slots(slots));
        Frame { table: self, slots, registers, context }
    }

    /// The value of the expression at `index` on `slots`.
    pub fn evaluate(
        &self,
        index: usize,
        slots: &[Value],
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        context.budget.charge_work(8 + slots.len() as u64)?;
        self.load_frame(slots, context).evaluate(index)
    }
}

impl Frame<'_> {
    /// The value of the expression at `index`.
    #[inline]
    pub fn evaluate(&mut self, index: usize) -> Result<Value, Stop> {
        let node = &self.table.nodes[index];
        if let Some(value) = node.as_constant() {
            return Ok(value.clone());
        }
        let cell = self.context.cell;
        match self.registers.as_mut().and_then(|registers| registers.execute(index, cell)) {
            Some((value, work)) => self.context.budget.charge_work(work).map(|()| value),
            None => interpret_node(node, self.slots, self.context),
        }
    }
}

/// Evaluates `node` on `slots` with the interpreter.
#[inline(never)]
pub fn interpret_node(
    node: &IrNode,
    slots: &[Value],
    context: &Context<'_>,
) -> Result<Value, Stop> {
    context.budget.charge_work(4 + slots.len() as u64)?;
    Interpreter::new(&EmptyGlobals { is_reference: false }, context, slots, 0).evaluate(node)
}
