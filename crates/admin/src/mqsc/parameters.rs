//! The parameters that follow a command's verb and object, which may come in any order.

use std::collections::BTreeSet;

use super::{lexer::Parameter, vocabulary};
use crate::Failure;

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
