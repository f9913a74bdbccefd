//! Parses properties files, the operators `P`, `R` and `T`, and filters.

use std::cmp::Ordering;

use super::expression::get_binary_operator;
use super::parser::{ParseResult, Parser};
use super::token::Kind;
use super::tree::{
    BinaryOperator, Expr, ExprKind, Filter, Measure, PathFormula, PathOperator, Property,
    PropertyFile, StepBounds,
};
use crate::math::Relation;
use crate::syntax::tree::Name;

impl Parser<'_> {
    pub fn parse_property_file(&mut self) -> ParseResult<PropertyFile> {
        let mut file = PropertyFile::default();
        while self.peek_kind(0) != Kind::End {
            if !self.parse_declaration(&mut file.declarations)? {
                file.properties.push(self.parse_property()?);
            }
        }
        Ok(file)
    }

    pub fn parse_property(&mut self) -> ParseResult<Property> {
        let has_name = (self.peek_kind(0), self.peek_kind(1)) == (Kind::QuotedName, Kind::Colon);
        let name = has_name.then(|| self.parse_quoted_name()).transpose()?;
        if has_name {
            self.take_token();
        }
        let value = self.parse_or_skip_property()?;
        while self.accept_token(Kind::Semicolon) {}
        Ok(Property { name, value })
    }

    /// Fails if the current token of a property is one of the temporal `operators`.
    pub fn reject_temporal_operator(&self, operators: &[&str]) -> ParseResult<()> {
        if !self.is_property || !operators.contains(&self.peek_text(0)) {
            return Ok(());
        }
        let construct = format!("an LTL formula with a nested `{}`", self.peek_text(0));
        Err(self.make_unsupported_error(&construct).with_help(
            "write exactly one temporal operator directly inside the `[ ]` of `P` or `R`",
        ))
    }

    /// Parses a filter or a path operator, if one starts at the current token.
    pub fn parse_property_operator(&mut self) -> ParseResult<Option<ExprKind>> {
        self.reject_temporal_operator(&["F", "G", "X"])?;
        let keyword = self.peek_text(0);
        let construct = match (keyword, self.peek_kind(1)) {
            ("filter", _) => return self.parse_filter().map(Some),
            ("P" | "Pmin" | "Pmax" | "R" | "Rmin" | "Rmax" | "T" | "Tmin" | "Tmax", _)
                if self.is_at_path_operator() =>
            {
                return self.parse_path_operator().map(Some);
            }
            ("S" | "LRA" | "LRAmin" | "LRAmax", _) if self.is_at_path_operator() => {
                "the steady-state operator"
            }
            ("A" | "E", Kind::OpenSquare) => "the path quantifier",
            ("multi" | "quantile", Kind::OpenRound) => "the operator",
            _ => return Ok(None),
        };
        Err(self.make_unsupported_error(&format!("{construct} `{keyword}`")))
    }

    /// Whether the current name is followed by the rest of an operator's head. Otherwise it is an
    /// identifier, as `T` often is.
    fn is_at_path_operator(&self) -> bool {
        let is_arithmetic = |kind: &Kind| {
            matches!(kind, Kind::Name | Kind::Number | Kind::OpenRound | Kind::CloseRound)
                || matches!(kind, Kind::Comma | Kind::Plus | Kind::Minus | Kind::Times)
                || matches!(kind, Kind::Divide | Kind::Power)
        };
        let find_threshold_end =
            || (2..).map(|offset| self.peek_kind(offset)).find(|kind| !is_arithmetic(kind));
        match self.peek_kind(1) {
            Kind::OpenCurly => self.peek_text(0).starts_with('R'),
            Kind::Name => matches!(self.peek_text(1), "min" | "max"),
            Kind::Equal => self.peek_kind(2) == Kind::Question,
            Kind::Less | Kind::AtMost | Kind::Greater | Kind::AtLeast => {
                find_threshold_end() == Some(Kind::OpenSquare)
            }
            _ => false,
        }
    }

    fn parse_path_operator(&mut self) -> ParseResult<ExprKind> {
        let keyword = self.take_token();
        let (letter, mut suffix) = keyword.text.split_at(1);
        let measure = match letter {
            "P" => Measure::Probability,
            "T" => Measure::Steps,
            _ => Measure::Reward(self.parse_braced_expression()?),
        };
        if suffix.is_empty() {
            suffix =
                ["min", "max"].into_iter().find(|word| self.accept_keyword(word)).unwrap_or("");
        }
        let direction = match suffix {
            "min" => Some(Ordering::Less),
            "max" => Some(Ordering::Greater),
            _ => None,
        };
        let threshold = if self.accept_token(Kind::Equal) {
            self.expect_token(Kind::Question, "`?`").map(|()| None)?
        } else {
            let threshold = self.parse_bound()?;
            Some(threshold.ok_or_else(|| self.make_expected_error("`=?` or a threshold"))?)
        };
        self.expect_token(Kind::OpenSquare, "`[`")?;
        let path = self.parse_path_formula(letter == "R")?;
        self.reject_temporal_operator(&["U", "W", "R"])?;
        let legacy_filter = self.parse_legacy_filter()?;
        self.expect_token(Kind::CloseSquare, "`]`")?;
        let is_threshold = threshold.is_some();
        let kind =
            ExprKind::PathOperator(Box::new(PathOperator { measure, direction, threshold, path }));
        let Some((states, operator)) = legacy_filter else { return Ok(kind) };
        let operator = operator.unwrap_or(if is_threshold { "forall" } else { "state" });
        Ok(ExprKind::Filter(Box::new(Filter {
            operator: Name { text: operator.to_owned(), span: states.span },
            value: Expr { kind, span: self.extend_span(keyword.span) },
            states: Some(states),
        })))
    }

    /// Parses `{expression}`, if the current token is `{`.
    fn parse_braced_expression(&mut self) -> ParseResult<Option<Expr>> {
        if !self.accept_token(Kind::OpenCurly) {
            return Ok(None);
        }
        let expr = self.parse_expression()?;
        self.expect_token(Kind::CloseCurly, "`}`").map(|()| Some(expr))
    }

    /// Parses `{states}`, followed by `{min}`, `{max}`, both or neither.
    fn parse_legacy_filter(&mut self) -> ParseResult<Option<(Expr, Option<&'static str>)>> {
        let Some(states) = self.parse_braced_expression()? else { return Ok(None) };
        let mut operator = None;
        while self.accept_token(Kind::OpenCurly) {
            let word = ["min", "max"].into_iter().find(|word| self.accept_keyword(word));
            let word = word.ok_or_else(|| self.make_expected_error("`min` or `max`"))?;
            operator =
                Some(if operator.is_none_or(|first| first == word) { word } else { "range" });
            self.expect_token(Kind::CloseCurly, "`}`")?;
        }
        Ok(Some((states, operator)))
    }

    /// Parses a relation other than `!=` and its right operand, if there is one.
    fn parse_bound(&mut self) -> ParseResult<Option<(Relation, Expr)>> {
        match get_binary_operator(self.peek_kind(0)) {
            Some((BinaryOperator::Relation(relation), _)) if relation != Relation::Unequal => {
                self.take_token();
                Ok(Some((relation, self.parse_sum()?)))
            }
            _ => Ok(None),
        }
    }

    /// Consumes a temporal operator, and parses its bounds.
    fn parse_step_bounds(&mut self) -> ParseResult<StepBounds> {
        self.take_token();
        if matches!(self.peek_kind(0), Kind::Power | Kind::OpenCurly) {
            return Err(self.make_unsupported_error("a reward bound or a discount on a path"));
        } else if !self.accept_token(Kind::OpenSquare) {
            return Ok(self.parse_bound()?.into_iter().collect());
        }
        let low = self.parse_expression()?;
        self.expect_token(Kind::Comma, "`,`")?;
        let high = self.parse_expression()?;
        self.expect_token(Kind::CloseSquare, "`]`")?;
        Ok(vec![(Relation::AtLeast, low), (Relation::AtMost, high)])
    }

    fn parse_path_formula(&mut self, is_reward: bool) -> ParseResult<PathFormula> {
        match (self.peek_text(0), self.peek_kind(1)) {
            ("F", _) => {
                Ok(PathFormula::Eventually(self.parse_step_bounds()?, self.parse_expression()?))
            }
            ("G", _) => {
                Ok(PathFormula::Globally(self.parse_step_bounds()?, self.parse_expression()?))
            }
            ("X", _) => {
                self.take_token();
                self.parse_expression().map(PathFormula::Next)
            }
            ("C", Kind::AtMost) | ("I", Kind::Equal) if is_reward => {
                let (keyword, _) = (self.take_token(), self.take_token());
                let step_count = self.parse_expression()?;
                Ok(match keyword.text.as_str() {
                    "C" => PathFormula::Cumulative(step_count),
                    _ => PathFormula::Instantaneous(step_count),
                })
            }
            (keyword @ ("C" | "S" | "LRA"), _) if is_reward => Err(self
                .make_unsupported_error(&format!("this form of the reward formula `{keyword}`"))
                .with_help("the supported formulas are `F target`, `C<=k` and `I=k`")),
            _ => {
                let left = self.parse_expression()?;
                let make_formula = match self.peek_text(0) {
                    "U" => PathFormula::Until,
                    "W" => PathFormula::WeakUntil,
                    "R" => PathFormula::Release,
                    _ => return Err(self.make_expected_error("a temporal operator, such as `U`")),
                };
                Ok(make_formula(left, self.parse_step_bounds()?, self.parse_expression()?))
            }
        }
    }

    fn parse_filter(&mut self) -> ParseResult<ExprKind> {
        self.take_token();
        self.expect_token(Kind::OpenRound, "`(`")?;
        let operator = self.take_token();
        self.expect_token(Kind::Comma, "`,` after the filter's operator")?;
        let value = self.parse_expression()?;
        let states = self.accept_token(Kind::Comma).then(|| self.parse_expression()).transpose()?;
        self.expect_token(Kind::CloseRound, "`)`")?;
        Ok(ExprKind::Filter(Box::new(Filter { operator, value, states })))
    }
}
