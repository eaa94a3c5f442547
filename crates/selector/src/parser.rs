//! Builds an expression from tokens, and refuses the type errors that show without a message.
//!
//! There is one method for each level of precedence, from the loosest to the tightest.

use mqi::properties::Value;

use crate::{
    DEPTH_MAX,
    error::{Error, Fault},
    expression::{Expression, Type},
    lexer::{self, Token},
    name::{Identity, Name},
    operator::{Arithmetic, Comparison},
    pattern::Pattern,
};

pub(crate) struct Parsed {
    pub(crate) condition: Expression,
    pub(crate) mentions: Mentions,
}

/// What the names in a selector refer to.
#[derive(Default)]
pub(crate) struct Mentions {
    pub(crate) anything: bool,
    pub(crate) message_id: bool,
    pub(crate) correl_id: bool,
}

pub(crate) fn parse(text: &str) -> Result<Parsed, Error> {
    let tokens = lexer::tokens(text)?;
    let mut parser = Parser { text, tokens, position: 0, depth: 0, mentions: Mentions::default() };
    let condition = parser.disjunction()?;
    if *parser.peek() != Token::End {
        return Err(parser.error(Fault::Expected("an operator")));
    }
    Ok(Parsed { condition: parser.typed(0, condition, Type::Boolean)?, mentions: parser.mentions })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(usize, Token<'a>)>,
    /// The index of the next token. It never moves past [`Token::End`].
    position: usize,
    depth: usize,
    mentions: Mentions,
}

type Rule<'a> = fn(&mut Parser<'a>) -> Result<Expression, Error>;

impl<'a> Parser<'a> {
    fn disjunction(&mut self) -> Result<Expression, Error> {
        self.conditions("OR", Self::conjunction, Expression::Any)
    }

    fn conjunction(&mut self) -> Result<Expression, Error> {
        self.conditions("AND", Self::negation, Expression::All)
    }

    fn negation(&mut self) -> Result<Expression, Error> {
        if !self.accept("NOT") {
            return self.predicate();
        }
        let condition = self.nested(|parser| parser.operand(Self::negation, Type::Boolean))?;
        Ok(Expression::Not(condition.into()))
    }

    fn predicate(&mut self) -> Result<Expression, Error> {
        let start = self.position;
        let left = self.sum()?;
        if let Some(comparison) = self.accept_any(&Comparison::ALL) {
            return self.comparison(start, left, comparison);
        }
        if self.accept("IS") {
            let negated = self.accept("NOT");
            self.expect("NULL")?;
            return Ok(Expression::IsNull { name: self.subject(start, left)?, negated });
        }
        let negated = self.accept("NOT");
        if self.accept("BETWEEN") {
            self.between(self.typed(start, left, Type::Number)?, negated)
        } else if self.accept("IN") {
            self.list(self.subject(start, left)?, negated)
        } else if self.accept("LIKE") {
            self.like(self.subject(start, left)?, negated)
        } else if negated {
            Err(self.error(Fault::Expected("BETWEEN, IN or LIKE")))
        } else {
            Ok(left)
        }
    }

    fn comparison(
        &mut self,
        start: usize,
        left: Expression,
        comparison: Comparison,
    ) -> Result<Expression, Error> {
        if !comparison.is_equality() {
            let left = self.typed(start, left, Type::Number)?;
            return Ok(Expression::compare(
                left,
                comparison,
                self.operand(Self::sum, Type::Number)?,
            ));
        }
        let right = self.sum()?;
        match left.known_type().zip(right.known_type()) {
            Some((left, right)) if left != right => Err(self.error_at(start, Fault::UnlikeTypes)),
            _ => Ok(Expression::compare(left, comparison, right)),
        }
    }

    fn between(&mut self, value: Expression, negated: bool) -> Result<Expression, Error> {
        let low = self.operand(Self::sum, Type::Number)?;
        self.expect("AND")?;
        let high = self.operand(Self::sum, Type::Number)?;
        Ok(Expression::Between { operands: [value, low, high].into(), negated })
    }

    fn list(&mut self, name: Name, negated: bool) -> Result<Expression, Error> {
        self.expect("(")?;
        let mut texts = vec![self.string()?];
        while self.accept(",") {
            texts.push(self.string()?);
        }
        self.expect(")")?;
        Ok(Expression::list(name, texts, negated))
    }

    fn like(&mut self, name: Name, negated: bool) -> Result<Expression, Error> {
        let start = self.position;
        let text = self.string()?;
        let escape = if self.accept("ESCAPE") { Some(self.character()?) } else { None };
        let pattern = Pattern::new(&text, escape);
        let pattern = pattern.ok_or_else(|| self.error_at(start, Fault::OpenEscape))?;
        Ok(Expression::Like { name, pattern, negated })
    }

    fn sum(&mut self) -> Result<Expression, Error> {
        self.terms(&[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<Expression, Error> {
        self.terms(&[("*", Arithmetic::Multiply), ("/", Arithmetic::Divide)], Self::signed)
    }

    fn signed(&mut self) -> Result<Expression, Error> {
        let Some(sign) = self.accept_any(&[("+", 1), ("-", -1)]) else { return self.primary() };
        if sign < 0 && *self.peek() == Token::Overflow {
            self.position += 1;
            return Ok(Expression::Literal(Value::Integer(i64::MIN)));
        }
        let number = self.nested(|parser| parser.operand(Self::signed, Type::Number))?;
        let by_sign = (Arithmetic::Multiply, Expression::Literal(Value::Integer(sign)));
        Ok(Expression::Arithmetic(number.into(), vec![by_sign]))
    }

    fn primary(&mut self) -> Result<Expression, Error> {
        if self.accept("(") {
            let inner = self.nested(Self::disjunction)?;
            return self.expect(")").map(|()| inner);
        }
        let expression = match self.peek() {
            Token::Literal(value) => Expression::Literal(value.clone()),
            Token::Name(text) => Expression::Name(self.name(text)?),
            Token::Overflow => return Err(self.error(Fault::Number)),
            Token::Symbol(_) | Token::End => return Err(self.error(Fault::Expected("a value"))),
        };
        self.position += 1;
        Ok(expression)
    }

    fn name(&mut self, text: &str) -> Result<Name, Error> {
        let name = Name::new(text).ok_or_else(|| self.error(Fault::Field))?;
        self.mentions.anything = true;
        self.mentions.message_id |= name.identity() == Some(Identity::Message);
        self.mentions.correl_id |= name.identity() == Some(Identity::Correlation);
        Ok(name)
    }

    /// Conditions with `keyword` between them. They stay a flat list, however many they are.
    fn conditions(
        &mut self,
        keyword: &'static str,
        rule: Rule<'a>,
        join: fn(Vec<Expression>) -> Expression,
    ) -> Result<Expression, Error> {
        let start = self.position;
        let first = rule(self)?;
        if *self.peek() != Token::Symbol(keyword) {
            return Ok(first);
        }
        let mut conditions = vec![self.typed(start, first, Type::Boolean)?];
        while self.accept(keyword) {
            conditions.push(self.operand(rule, Type::Boolean)?);
        }
        Ok(join(conditions))
    }

    /// Numbers with `operators` between them, also as a flat list.
    fn terms(
        &mut self,
        operators: &[(&'static str, Arithmetic)],
        rule: Rule<'a>,
    ) -> Result<Expression, Error> {
        let start = self.position;
        let first = rule(self)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.accept_any(operators) {
            rest.push((operator, self.operand(rule, Type::Number)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expression::Arithmetic(self.typed(start, first, Type::Number)?.into(), rest))
    }

    fn nested(&mut self, rule: Rule<'a>) -> Result<Expression, Error> {
        if self.depth == DEPTH_MAX {
            return Err(self.error(Fault::TooDeep));
        }
        self.depth += 1;
        let inner = rule(self);
        self.depth -= 1;
        inner
    }

    fn operand(&mut self, rule: Rule<'a>, wanted: Type) -> Result<Expression, Error> {
        let start = self.position;
        let operand = rule(self)?;
        self.typed(start, operand, wanted)
    }

    /// Refuses the expression that began at token `start` if it cannot be of the `wanted` type.
    fn typed(&self, start: usize, found: Expression, wanted: Type) -> Result<Expression, Error> {
        if found.known_type().is_none_or(|known| known == wanted) {
            return Ok(found);
        }
        let wanted = if wanted == Type::Number { "a number" } else { "a condition" };
        Err(self.error_at(start, Fault::Expected(wanted)))
    }

    /// `IS`, `IN` and `LIKE` apply only to names.
    fn subject(&self, start: usize, found: Expression) -> Result<Name, Error> {
        match found {
            Expression::Name(name) => Ok(name),
            _ => Err(self.error_at(start, Fault::Expected("a name"))),
        }
    }

    fn string(&mut self) -> Result<String, Error> {
        let Token::Literal(Value::Text(text)) = self.peek() else {
            return Err(self.error(Fault::Expected("a string")));
        };
        let text = text.to_string();
        self.position += 1;
        Ok(text)
    }

    fn character(&mut self) -> Result<char, Error> {
        let start = self.position;
        self.string()?.parse().map_err(|_| self.error_at(start, Fault::Expected("one character")))
    }

    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.position].1
    }

    fn accept(&mut self, symbol: &'static str) -> bool {
        let is_next = *self.peek() == Token::Symbol(symbol);
        self.position += usize::from(is_next);
        is_next
    }

    fn accept_any<T: Copy>(&mut self, choices: &[(&'static str, T)]) -> Option<T> {
        choices.iter().find(|(symbol, _)| self.accept(symbol)).map(|&(_, meaning)| meaning)
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), Error> {
        if self.accept(symbol) { Ok(()) } else { Err(self.error(Fault::Expected(symbol))) }
    }

    fn error(&self, fault: Fault) -> Error {
        self.error_at(self.position, fault)
    }

    fn error_at(&self, position: usize, fault: Fault) -> Error {
        Error::at(self.text, self.tokens[position].0, fault)
    }
}
