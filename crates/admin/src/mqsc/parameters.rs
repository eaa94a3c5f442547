//! The parameters that follow a command's verb and object, which may come in any order.

use std::collections::BTreeSet;

use objects::{Access, Attribute, Shape};

use super::{lexer::Parameter, value, vocabulary};
use crate::{Failure, Settings, spelling};

/// The parameters that the parser has not used yet.
pub(super) struct Parameters<'a>(Vec<Parameter<'a>>);

impl<'a> Parameters<'a> {
    /// Refuses a parameter that is repeated, or given together with its `NO` form.
    pub(super) fn new(parameters: impl Iterator<Item = Parameter<'a>>) -> Result<Self, Failure> {
        let parameters: Vec<_> = parameters.collect();
        let mut seen = BTreeSet::new();
        for parameter in &parameters {
            let keyword = vocabulary::full_attribute(&parameter.keyword);
            let keyword = keyword.strip_prefix("NO").unwrap_or(keyword);
            if !seen.insert(keyword) {
                return Err(parameter.error(format!("{keyword} may be given only once.")));
            }
        }
        Ok(Self(parameters))
    }

    pub(super) fn take(&mut self, keyword: &str) -> Option<Parameter<'a>> {
        let index = self.0.iter().position(|parameter| parameter.keyword == keyword)?;
        Some(self.0.remove(index))
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|parameter| parameter.keyword == keyword)
    }

    /// Adds the parameter that came before these.
    pub(super) fn restore(&mut self, first: Parameter<'a>) -> Result<(), Failure> {
        Self::new([first].into_iter().chain(self.0.drain(..))).map(|all| *self = all)
    }

    /// Takes all the rest, each of which must be one of `allowed`. `known` are those of `owner` that can
    /// at least be displayed.
    pub(super) fn settings(
        self,
        owner: &str,
        allowed: impl Iterator<Item = &'static Attribute> + Clone,
        known: impl Iterator<Item = &'static Attribute> + Clone,
    ) -> Result<Settings, Failure> {
        let mut values = Vec::new();
        for parameter in &self.0 {
            let keyword = &parameter.keyword;
            match allowed.clone().find(|attribute| is_named(attribute, keyword)) {
                Some(attribute) => values.push((attribute, value::read(attribute, parameter)?)),
                None if known.clone().any(|attribute| is_named(attribute, keyword)) => {
                    return Err(
                        parameter.error(format!("{keyword} can be displayed, but not set."))
                    );
                }
                None => return Err(unknown_attribute(parameter, owner, allowed)),
            }
        }
        // Limits come second, so that a command with faults of both sorts counts as a syntax error.
        let mut settings = Settings::default();
        for (attribute, value) in values {
            settings.insert(attribute, value)?;
        }
        Ok(settings)
    }

    /// Whether a keyword that takes no value is there.
    pub(super) fn flag(&mut self, keyword: &str) -> Result<bool, Failure> {
        self.take(keyword).map_or(Ok(false), |parameter| parameter.expect_bare().map(|()| true))
    }

    /// Whether a keyword is there, rather than its `NO` form or neither.
    pub(super) fn switch(&mut self, keyword: &str) -> Result<bool, Failure> {
        self.flag(&format!("NO{keyword}"))?;
        self.flag(keyword)
    }

    /// Whether `KEYWORD(YES)` is there, rather than `KEYWORD(NO)` or neither.
    pub(super) fn yes(&mut self, keyword: &str) -> Result<bool, Failure> {
        Ok(self.choice(keyword, &[("YES", true), ("NO", false)])?.unwrap_or(false))
    }

    /// What the word in `KEYWORD(word)` stands for, if the keyword is there.
    pub(super) fn choice<T: Copy>(
        &mut self,
        keyword: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Failure> {
        let Some(parameter) = self.take(keyword) else { return Ok(None) };
        let given = &parameter.item()?.text;
        let chosen = choices.iter().find(|(word, _)| word == given).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
            parameter.error(format!("{keyword} must be {}.", words.join(" or ")))
        })?;
        Ok(Some(chosen.1))
    }

    pub(super) fn rest(self) -> Vec<Parameter<'a>> {
        self.0
    }

    /// Checks that every parameter has been used.
    pub(super) fn finish(self) -> Result<(), Failure> {
        self.0.first().map_or(Ok(()), |parameter| {
            Err(parameter.error(format!("This command does not take {}.", parameter.keyword)))
        })
    }
}

/// Whether `keyword` is how MQSC names `attribute`.
pub(super) fn is_named(attribute: &Attribute, keyword: &str) -> bool {
    attribute.keyword == vocabulary::full_attribute(keyword)
        || (attribute.shape == Shape::Flag && attribute.number(keyword).is_some())
}

/// A syntax error that suggests the nearest keyword, or else lists all that there are.
pub(super) fn unknown_attribute(
    parameter: &Parameter,
    owner: &str,
    attributes: impl Iterator<Item = &'static Attribute>,
) -> Failure {
    let parameters = attributes.filter(|attribute| attribute.access != Access::Name);
    let mut keywords: Vec<_> = parameters.map(|attribute| attribute.keyword).collect();
    keywords.sort_unstable();
    keywords.dedup();
    let mut advice = spelling::suggestion(&parameter.keyword, keywords.iter().copied());
    if advice.is_empty() && !keywords.is_empty() {
        let rows: Vec<_> = keywords.chunks(8).map(|row| row.join(" ")).collect();
        advice = format!(" It takes:\n   {}", rows.join("\n   "));
    }
    parameter.error(format!("AMQ8427I: {owner} does not take {}.{advice}", parameter.keyword))
}
