//! Resolves `assert(condition, "message", value)`.

use super::call::check_arguments;
use super::resolver::Resolver;
use crate::compile::ir::{IrNode, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::normalize_unicode;
use crate::syntax::tree::{Call, ExprKind};

impl Resolver<'_> {
    /// The node of an `assert` call. Each `{name}` in its message becomes one more operand.
    pub(super) fn resolve_assertion(
        &mut self,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        check_arguments(call, &["condition", "\"message\"", "value"], &[], span)?;
        let message = &call.arguments[1];
        let ExprKind::String(template) = &message.kind else {
            return Err(Diagnostic::new(
                "the second argument of `assert` must be a string literal",
            )
            .with_span(message.span));
        };
        let mut operands = self.resolve_expressions([&call.arguments[0], &call.arguments[2]])?;
        let mut parts = template.split('{');
        let mut fragments = vec![parts.next().unwrap_or_default().to_owned()];
        for part in parts {
            match part.split_once('}').filter(|(name, _)| is_identifier(name)) {
                Some((name, suffix)) => {
                    operands.push(self.resolve_name(&normalize_unicode(name), message.span)?);
                    fragments.push(suffix.to_owned());
                }
                None => {
                    fragments.last_mut().expect("there is a first fragment").extend(["{", part])
                }
            }
        }
        Ok(IrNode::new(Op::Assert(fragments.into()), operands, span))
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}
