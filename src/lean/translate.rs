//! Partial evaluation of a statement: the queries that Lean checks and the comparisons of the
//! parameter stay symbolic, and the interpreter evaluates the rest.

use super::formula::Junction;
use super::queries::{check_query_name, translate_query};
use super::symbolic::{Symbolic, apply_built_in, join_all, make_unsupported_error};
use crate::claims::Scope;
use crate::compile::ir::{AssignTarget, ComprehensionKind, Global, IrNode, Op};
use crate::compile::{BuiltIn, Expression, Program};
use crate::math::Cell;
use crate::model::{Stop, Value};
use crate::queries::SIGNATURES;
use crate::syntax::tree::{Connective, Operator};

/// The queries whose results may be arguments of an exported query, or the source of a loop. The
/// theorem then refers to their results as tables.
const ARGUMENT_QUERIES: &[&str] = &["as_mdp", "greedy", "optimal_policy", "policies", "states"];

/// The maximum number of items of a comprehension that has a symbolic item.
const MAX_SYMBOLIC_ITEMS: usize = 500;

type Frame = Vec<Symbolic>;

#[derive(Clone, Copy)]
pub struct Translator<'a> {
    pub program: &'a Program,
    pub scope: &'a Scope<'a>,
    /// Whether the expression is an argument of a query or the source of a loop.
    pub is_argument: bool,
}

fn create_frame(mut values: Frame, frame_size: usize) -> Frame {
    values.resize(frame_size.max(values.len()), false.into());
    values
}

impl Translator<'_> {
    pub fn translate_expression(self, expression: &Expression) -> Result<Symbolic, Stop> {
        self.translate(&expression.node, &mut create_frame(Vec::new(), expression.frame_size))
    }

    /// The operands of the query call `node`, evaluated.
    pub fn evaluate_arguments(self, node: &IrNode, frame: &mut Frame) -> Result<Vec<Value>, Stop> {
        let operands =
            Translator { is_argument: true, ..self }.translate_all(&node.operands, frame)?;
        operands.into_iter().map(|operand| operand.into_known("an argument")).collect()
    }

    fn translate_all(self, nodes: &[IrNode], frame: &mut Frame) -> Result<Vec<Symbolic>, Stop> {
        nodes.iter().map(|node| self.translate(node, frame)).collect()
    }

    fn translate(self, node: &IrNode, frame: &mut Frame) -> Result<Symbolic, Stop> {
        self.scope.context.budget.charge_work(50)?;
        let operands = &node.operands[..];
        match &node.op {
            Op::Constant(value) => Ok(Symbolic::Known(value.clone())),
            Op::Local(slot) => Ok(frame[*slot].clone()),
            Op::Global(Global::Let(index)) if self.find_query(node).is_some() => {
                self.translate_expression(self.program.get_let_expression(*index))
            }
            Op::Call(function) => {
                let arguments = self.translate_all(operands, frame)?;
                self.translate(&function.body, &mut create_frame(arguments, function.frame_size))
            }
            Op::Query(index, options) if !self.is_evaluated(SIGNATURES[*index].name) => {
                check_query_name(SIGNATURES[*index].name)?;
                let mut arguments = self.evaluate_arguments(node, frame)?;
                let values = arguments.split_off(arguments.len() - options.len());
                let options: Vec<_> = options.iter().copied().zip(values).collect();
                translate_query(
                    self.scope,
                    SIGNATURES[*index].name,
                    &arguments,
                    &options,
                    node.span,
                )
            }
            Op::If => {
                let mut branches = operands;
                while let [condition, branch, rest @ ..] = branches {
                    if self.translate_condition(condition, frame)? {
                        return self.translate(branch, frame);
                    }
                    branches = rest;
                }
                self.translate(&branches[0], frame)
            }
            Op::Logic(connective) => self.translate_connective(*connective, operands, frame),
            Op::Comprehension(kind @ (ComprehensionKind::List | ComprehensionKind::Table)) => {
                let mut items = Vec::new();
                self.run_clause(&operands[0], frame, &mut items)?;
                let op = if *kind == ComprehensionKind::List { Op::List } else { Op::Table };
                if items.len() > MAX_SYMBOLIC_ITEMS && !items.iter().all(Symbolic::is_constant) {
                    let description = format!("a loop over more than {MAX_SYMBOLIC_ITEMS} items");
                    return Err(make_unsupported_error(&description));
                }
                self.apply_op(&IrNode::new_leaf(op, node.span), items)
            }
            Op::Tuple
            | Op::List
            | Op::Table
            | Op::Index
            | Op::Negate
            | Op::Not
            | Op::Arithmetic(_)
            | Op::Compare(_)
            | Op::BuiltIn(_) => self.apply_op(node, self.translate_all(operands, frame)?),
            _ => self.interpret_subtree(node, frame),
        }
    }

    fn translate_condition(self, node: &IrNode, frame: &mut Frame) -> Result<bool, Stop> {
        self.translate(node, frame)?.into_known("a branch")?.as_bool()
    }

    fn translate_connective(
        self,
        connective: Connective,
        operands: &[IrNode],
        frame: &mut Frame,
    ) -> Result<Symbolic, Stop> {
        let junction = if connective == Connective::And { Junction::And } else { Junction::Or };
        let mut translated = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let mut operand = self.translate(operand, frame)?;
            if connective == Connective::Implies && index + 1 < operands.len() {
                operand = operand.negate_bool()?;
            }
            if operand.as_known() == Some(&Value::Bool(junction == Junction::Or)) {
                return Ok(operand);
            }
            translated.push(operand);
        }
        join_all(junction, translated)
    }

    /// Appends the items that a comprehension yields from `clause` inwards.
    fn run_clause(self, clause: &IrNode, frame: &mut Frame, items: &mut Frame) -> Result<(), Stop> {
        match (&clause.op, &clause.operands[..]) {
            (Op::ForEach(binding), [source, rest]) => {
                let source = Translator { is_argument: true, ..self }.translate(source, frame)?;
                for item in source.into_items()? {
                    bind_pattern(&binding.target, item, frame)?;
                    self.run_clause(rest, frame, items)?;
                }
            }
            (Op::Filter, [condition, rest]) => {
                if self.translate_condition(condition, frame)? {
                    self.run_clause(rest, frame, items)?;
                }
            }
            (Op::Yield, elements) => items.extend(self.translate_all(elements, frame)?),
            _ => return Err(make_unsupported_error("this clause of a comprehension")),
        }
        Ok(())
    }

    /// Applies the operation of `node`, which evaluates all its operands, to `operands`.
    fn apply_op(self, node: &IrNode, mut operands: Vec<Symbolic>) -> Result<Symbolic, Stop> {
        let compares = matches!(
            node.op,
            Op::Compare(_) | Op::BuiltIn(BuiltIn::Abs | BuiltIn::Max | BuiltIn::Min)
        );
        let make_constant = |operand: &Symbolic| {
            let value = operand.as_known()?;
            let is_symbolic = compares && (!value.is_constant() || is_model(value));
            (!is_symbolic).then(|| IrNode::new_constant(value.clone(), node.span))
        };
        if let Some(constants) = operands.iter().map(make_constant).collect() {
            return self.interpret(&IrNode::new(node.op.clone(), constants, node.span), &[]);
        }
        match &node.op {
            Op::Tuple | Op::List => Ok(Symbolic::List(operands)),
            Op::Table => {
                let read_entry = |entry: &[Symbolic]| {
                    Ok((entry[0].clone().into_known("a key")?, entry[1].clone()))
                };
                operands.chunks(2).map(read_entry).collect::<Result<_, _>>().map(Symbolic::Table)
            }
            Op::Index => {
                let key = operands.remove(1).into_known("an index")?;
                operands.remove(0).get_entry(&key)
            }
            Op::Negate => {
                Symbolic::Known(0.into()).apply_operator(Operator::Subtract, operands.remove(0))
            }
            Op::Not => operands.remove(0).negate_bool(),
            Op::Arithmetic(operators) => {
                let first = operands.remove(0);
                let mut steps = operators.iter().zip(operands);
                steps.try_fold(first, |left, (operator, right)| {
                    left.apply_operator(*operator, right)
                })
            }
            Op::Compare(comparators) => {
                let links = comparators.iter().zip(operands.windows(2));
                let links = links.map(|(comparator, pair)| {
                    pair[0].clone().compare(*comparator, pair[1].clone())
                });
                join_all(Junction::And, links.collect::<Result<_, _>>()?)
            }
            Op::BuiltIn(built_in) => apply_built_in(*built_in, operands),
            _ => Err(make_unsupported_error("this operation on the result of a query")),
        }
    }

    /// Whether the interpreter may evaluate the query `name` here.
    fn is_evaluated(self, name: &str) -> bool {
        name == "mixture" || self.is_argument && ARGUMENT_QUERIES.contains(&name)
    }

    /// The name of a query under `node` that the interpreter must not evaluate.
    fn find_query(self, node: &IrNode) -> Option<&'static str> {
        let name = match &node.op {
            Op::Query(index, _) => {
                Some(SIGNATURES[*index].name).filter(|name| !self.is_evaluated(name))
            }
            Op::Bind(binder) => Some(SIGNATURES[binder.query_index].name),
            Op::Global(Global::Let(index)) => {
                let expression = self.program.get_let_expression(*index);
                expression.has_query().then(|| self.find_query(&expression.node)).flatten()
            }
            Op::Call(function) => self.find_query(&function.body),
            Op::Block(routine) => {
                routine.instructions.iter().find_map(|step| self.find_query(&step.operand))
            }
            _ => None,
        };
        name.or_else(|| node.operands.iter().find_map(|operand| self.find_query(operand)))
    }

    /// Evaluates an operation that has no symbolic form, with its operands.
    fn interpret_subtree(self, node: &IrNode, frame: &Frame) -> Result<Symbolic, Stop> {
        if let Some(name) = self.find_query(node) {
            let context = if matches!(node.op, Op::Bind(_)) { "" } else { " in this position" };
            return Err(make_unsupported_error(&format!("`{name}`{context}")));
        }
        let read_slot = |(slot, value): (usize, &Symbolic)| {
            let is_read = matches!(node.op, Op::Block(_)) || node.reads_slots(&(slot..slot + 1));
            if is_read { value.clone().into_known("a variable") } else { Ok(false.into()) }
        };
        self.interpret(
            node,
            &frame.iter().enumerate().map(read_slot).collect::<Result<Vec<_>, _>>()?,
        )
    }

    /// Evaluates `node`. A value other than an object is an error if the result of a comparison of
    /// a parameter selects it, as the theorem would lose that comparison.
    fn interpret(self, node: &IrNode, frame: &[Value]) -> Result<Symbolic, Stop> {
        let context = self.scope.context;
        let value = self.scope.evaluate_node(node, frame, context)?;
        let is_exempt =
            value.object_kind().is_some() || matches!(node.op, Op::Arithmetic(_) | Op::Query(..));
        if !is_exempt && !self.program.params().is_empty() {
            let full_cell = Cell::from_params(self.program.params().to_vec());
            let result = self.scope.evaluate_node(node, frame, &context.with_cell(&full_cell));
            if matches!(result, Err(Stop::Split(_))) {
                return Err(make_unsupported_error("a piecewise function of a parameter"));
            }
        }
        Ok(Symbolic::Known(value))
    }
}

/// Whether `value` is an object whose comparison may be a query.
fn is_model(value: &Value) -> bool {
    value.object_kind().is_some_and(|kind| kind != crate::model::ObjectKind::DecimalLiteral)
}

fn bind_pattern(pattern: &AssignTarget, value: Symbolic, frame: &mut Frame) -> Result<(), Stop> {
    match pattern {
        AssignTarget::Slot(slot) => frame[*slot] = value,
        AssignTarget::Tuple(patterns) => {
            for (pattern, item) in patterns.iter().zip(value.into_items()?) {
                bind_pattern(pattern, item, frame)?;
            }
        }
        _ => return Err(make_unsupported_error("this pattern")),
    }
    Ok(())
}
