//! Parses the declarations of a PRISM model file.

use super::parser::{ParseResult, Parser};
use super::token::Kind;
use super::tree::{
    Command, Constant, Declarations, Definition, Expr, ExprKind, ModelFile, ModelType, Module,
    ModuleBody, RewardItem, RewardStructure, Type, Update, Variable,
};
use crate::syntax::tree::Name;

const UNSUPPORTED_MODEL_TYPES: &str =
    "ctmc stochastic ctmdp ma pta popta smg csg tptg lts idtmc imdp ipomdp";

impl Parser<'_> {
    pub fn parse_model_file(&mut self) -> ParseResult<ModelFile> {
        let mut file = ModelFile::default();
        while self.peek_kind(0) != Kind::End {
            if !self.parse_declaration(&mut file.declarations)? {
                self.parse_model_item(&mut file)?;
            }
        }
        if file.modules.is_empty() {
            return Err(self.make_expected_error("a `module`"));
        }
        Ok(file)
    }

    /// Parses a constant, a formula or a label into `declarations`. Returns whether there is one.
    pub fn parse_declaration(&mut self, declarations: &mut Declarations) -> ParseResult<bool> {
        let is_legacy_constant =
            matches!(self.peek_text(0), "prob" | "rate") && self.peek_kind(1) == Kind::Name;
        if is_legacy_constant || self.accept_keyword("const") {
            declarations.constants.push(self.parse_constant()?);
        } else if self.accept_keyword("formula") {
            let name = self.parse_identifier("the name of the formula")?;
            declarations.formulas.push(self.parse_definition(name)?);
        } else if self.accept_keyword("label") {
            let name = self.parse_quoted_name()?;
            declarations.labels.push(self.parse_definition(name)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn parse_model_item(&mut self, file: &mut ModelFile) -> ParseResult<()> {
        let keyword = self.peek_text(0);
        let model_type = match keyword {
            "dtmc" | "probabilistic" => Some(ModelType::Dtmc),
            "mdp" | "nondeterministic" => Some(ModelType::Mdp),
            "pomdp" => Some(ModelType::Pomdp),
            _ => None,
        };
        if model_type.is_some() && file.model_type.is_some() {
            return Err(self.make_error("the model type is declared twice"));
        } else if model_type.is_some() {
            file.model_type = model_type;
            self.take_token();
        } else if UNSUPPORTED_MODEL_TYPES.split(' ').any(|unsupported| unsupported == keyword) {
            return Err(self
                .make_unsupported_error(&format!("the model type `{keyword}`"))
                .with_help("the supported types are `dtmc`, `mdp` and `pomdp`"));
        } else if matches!(keyword, "system" | "player") {
            return Err(self.make_unsupported_error(&format!("`{keyword} ... end{keyword}`")));
        } else if keyword == "init" && file.initial_condition.is_some() {
            return Err(self.make_error("the `init` block is declared twice"));
        } else if self.accept_keyword("init") {
            file.initial_condition = Some(self.parse_expression()?);
            self.expect_keyword("endinit")?;
        } else if self.accept_keyword("global") {
            file.globals.push(self.parse_variable("the name of the variable")?);
        } else if self.accept_keyword("module") {
            file.modules.push(self.parse_module()?);
        } else if self.accept_keyword("rewards") {
            file.reward_structures.push(self.parse_reward_structure()?);
        } else if self.accept_keyword("observable") {
            let name = self.parse_quoted_name()?;
            let Definition { name, value } = self.parse_definition(name)?;
            file.observables.push((Some(name), value));
        } else if self.accept_keyword("observables") {
            let parse_name = |parser: &mut Self| parser.parse_identifier("a variable");
            for Name { text, span } in self.parse_separated(Kind::Comma, parse_name)? {
                file.observables.push((None, Expr { kind: ExprKind::Name(text), span }));
            }
            self.expect_keyword("endobservables")?;
        } else {
            return Err(self.make_expected_error("a declaration, such as `module` or `const`"));
        }
        Ok(())
    }

    fn parse_constant(&mut self) -> ParseResult<Constant> {
        let declared_type = match self.peek_text(0) {
            "int" => Some(Type::Int),
            "bool" => Some(Type::Bool),
            "double" => Some(Type::Double),
            "prob" | "rate" if self.peek_kind(1) == Kind::Name => Some(Type::Double),
            _ => None,
        };
        if declared_type.is_some() {
            self.take_token();
        }
        let name = self.parse_identifier("the name of the constant")?;
        let value = self.accept_token(Kind::Equal).then(|| self.parse_expression()).transpose()?;
        self.expect_token(Kind::Semicolon, "`;`")?;
        Ok(Constant { name, value_type: declared_type.unwrap_or(Type::Int), value })
    }

    fn parse_definition(&mut self, name: Name) -> ParseResult<Definition> {
        self.expect_token(Kind::Equal, "`=`")?;
        let value = self.parse_expression()?;
        self.expect_token(Kind::Semicolon, "`;`")?;
        Ok(Definition { name, value })
    }

    /// Parses a variable declaration. `expected` describes its first token in an error message.
    fn parse_variable(&mut self, expected: &str) -> ParseResult<Variable> {
        let name = self.parse_identifier(expected)?;
        self.expect_token(Kind::Colon, "the `:` of a variable declaration")?;
        let (value_type, range) = if self.accept_keyword("bool") {
            (Type::Bool, None)
        } else if self.accept_keyword("int") {
            (Type::Int, None)
        } else if self.peek_text(0) == "clock" {
            return Err(self.make_unsupported_error("a `clock` variable"));
        } else {
            self.expect_token(Kind::OpenSquare, "`[low..high]`, `bool` or `int`")?;
            let low = self.parse_expression()?;
            self.expect_token(Kind::Range, "`..`")?;
            let high = self.parse_expression()?;
            self.expect_token(Kind::CloseSquare, "`]`")?;
            (Type::Int, Some((low, high)))
        };
        let initial_value =
            self.accept_keyword("init").then(|| self.parse_expression()).transpose()?;
        self.expect_token(Kind::Semicolon, "`;`")?;
        Ok(Variable { name, value_type, range, initial_value })
    }

    fn parse_module(&mut self) -> ParseResult<Module> {
        let name = self.parse_identifier("the name of the module")?;
        if self.accept_token(Kind::Equal) {
            return Ok(Module { name, body: self.parse_renaming()? });
        }
        let (mut variables, mut commands) = (Vec::new(), Vec::new());
        while !self.accept_keyword("endmodule") {
            if self.peek_kind(0) == Kind::OpenSquare {
                commands.push(self.parse_command()?);
            } else if self.peek_text(0) == "invariant" {
                return Err(self.make_unsupported_error("`invariant ... endinvariant`"));
            } else {
                variables.push(self.parse_variable("a variable, a command or `endmodule`")?);
            }
        }
        Ok(Module { name, body: ModuleBody::Explicit(variables, commands) })
    }

    fn parse_renaming(&mut self) -> ParseResult<ModuleBody> {
        let base = self.parse_identifier("the name of the base module")?;
        self.expect_token(Kind::OpenSquare, "`[`")?;
        let pairs = self.parse_separated(Kind::Comma, |parser| {
            let old_name = parser.parse_identifier("a name to replace")?;
            parser.expect_token(Kind::Equal, "`=`")?;
            Ok((old_name, parser.parse_identifier("the new name")?))
        })?;
        self.expect_token(Kind::CloseSquare, "`,` or `]`")?;
        self.expect_keyword("endmodule")?;
        Ok(ModuleBody::Renamed(base, pairs))
    }

    /// Parses `[action]` or `[]`.
    fn parse_action_label(&mut self) -> ParseResult<Option<Name>> {
        self.expect_token(Kind::OpenSquare, "`[`")?;
        let action = (self.peek_kind(0) == Kind::Name).then(|| self.take_token());
        self.expect_token(Kind::CloseSquare, "`]`")?;
        Ok(action)
    }

    fn parse_command(&mut self) -> ParseResult<Command> {
        let start = self.peek_token(0).span;
        let (action, guard) = (self.parse_action_label()?, self.parse_expression()?);
        self.expect_token(Kind::Arrow, "`->`")?;
        let omits_probability = self.peek_text(0) == "true" && self.peek_kind(1) == Kind::Semicolon
            || (self.peek_kind(0), self.peek_kind(2)) == (Kind::OpenRound, Kind::Prime);
        let updates = match omits_probability {
            true => vec![Update { probability: None, assignments: self.parse_assignments()? }],
            false => self.parse_separated(Kind::Plus, Self::parse_update)?,
        };
        self.expect_token(Kind::Semicolon, "`;`")?;
        Ok(Command { action, guard, updates, span: self.extend_span(start) })
    }

    fn parse_update(&mut self) -> ParseResult<Update> {
        if self.peek_kind(0) == Kind::OpenSquare {
            return Err(self.make_unsupported_error("an interval of probabilities"));
        }
        let probability = Some(self.parse_expression()?);
        self.expect_token(Kind::Colon, "`:` after the probability")?;
        Ok(Update { probability, assignments: self.parse_assignments()? })
    }

    fn parse_assignments(&mut self) -> ParseResult<Vec<(Name, Expr)>> {
        if self.accept_keyword("true") {
            return Ok(Vec::new());
        }
        self.parse_separated(Kind::And, |parser| {
            parser.expect_token(Kind::OpenRound, "an assignment `(x'=e)`")?;
            let variable = parser.parse_identifier("a variable")?;
            parser.expect_token(Kind::Prime, "`'`")?;
            parser.expect_token(Kind::Equal, "`=`")?;
            let value = parser.parse_expression()?;
            parser.expect_token(Kind::CloseRound, "`)`")?;
            Ok((variable, value))
        })
    }

    fn parse_reward_structure(&mut self) -> ParseResult<RewardStructure> {
        let has_name = self.peek_kind(0) == Kind::QuotedName;
        let name = has_name.then(|| self.parse_quoted_name()).transpose()?;
        let mut items = Vec::new();
        while !self.accept_keyword("endrewards") {
            if self.peek_kind(0) == Kind::End {
                return Err(self.make_expected_error("`endrewards`"));
            }
            let has_action = self.peek_kind(0) == Kind::OpenSquare;
            let action = has_action.then(|| self.parse_action_label()).transpose()?;
            let guard = self.parse_expression()?;
            self.expect_token(Kind::Colon, "`:` before the reward")?;
            items.push(RewardItem { action, guard, value: self.parse_expression()? });
            self.expect_token(Kind::Semicolon, "`;`")?;
        }
        Ok(RewardStructure { name, items })
    }
}
