//! Cuts one entry of a rules table into its `KEYWORD(value)` pairs.

use anyhow::{Context, Result, bail, ensure};

/// The pairs that have not been taken yet.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// Keywords, and values that are not in quotes, become upper case. Trailing blanks go.
    pub(super) fn parse(entry: &str) -> Result<Self> {
        let is_separator = |character: char| character.is_whitespace() || character == ',';
        let mut pairs = Vec::<(String, String)>::new();
        let mut rest = entry.trim_end().trim_end_matches(';').trim_start_matches(is_separator);
        while !rest.is_empty() {
            let end = rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len());
            let keyword = rest[..end].to_ascii_uppercase();
            let Some(inside) = rest[end..].trim_start().strip_prefix('(').filter(|_| end > 0)
            else {
                let word = rest.split(is_separator).next().unwrap_or(rest);
                bail!("`{word}` is not of the form KEYWORD(value)");
            };
            let (value, after) = value(inside.trim_start()).with_context(|| keyword.clone())?;
            ensure!(pairs.iter().all(|(other, _)| *other != keyword), "{keyword} is given twice");
            pairs.push((keyword, value));
            rest = after.trim_start_matches(is_separator);
        }
        Ok(Self(pairs))
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|(found, _)| found == keyword)
    }

    /// Removes a pair and reads its value. `read` returns `None` unless the value is `expected`.
    pub(super) fn take<T>(
        &mut self,
        keyword: &str,
        expected: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(index) = self.0.iter().position(|(found, _)| found == keyword) else {
            return Ok(None);
        };
        let (_, value) = self.0.remove(index);
        read(&value).map(Some).with_context(|| format!("{keyword}({value}) must be {expected}"))
    }

    pub(super) fn expect_no_more(&self, within: &str) -> Result<()> {
        self.0.first().map_or(Ok(()), |(keyword, _)| bail!("{keyword} is not allowed in {within}"))
    }
}

/// Reads a value and its closing parenthesis, and returns what follows too.
fn value(text: &str) -> Result<(String, &str)> {
    let Some(mut rest) = text.strip_prefix('\'') else {
        let (value, after) = text.split_once(')').context("its ) is missing")?;
        let value = value.trim_end();
        let is_plain = |c: char| c.is_ascii_graphic() && !"(,'\"".contains(c);
        ensure!(
            !value.is_empty() && value.chars().all(is_plain),
            "its value must be one word, or be in single quotes"
        );
        return Ok((value.to_ascii_uppercase(), after));
    };
    let mut value = String::new();
    loop {
        let (part, after) = rest.split_once('\'').context("its closing quote is missing")?;
        value.push_str(part);
        let Some(after) = after.strip_prefix('\'') else {
            let after = after.trim_start().strip_prefix(')').context("its ) is missing")?;
            return Ok((value.trim_end_matches(' ').to_owned(), after));
        };
        value.push('\'');
        rest = after;
    }
}
