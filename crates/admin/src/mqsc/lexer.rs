//! Splits a command into parameters: keywords, each with or without values in parentheses.

use super::passwords;
use crate::Failure;

/// How much of a faulty command is shown, so that the mark below it lines up on a terminal.
const SEGMENT_CHARACTERS_MAX: usize = 76;
const KEYWORD_BYTES_MAX: usize = 48;

/// `KEYWORD` or `KEYWORD(item, ...)`.
#[derive(Debug)]
pub(super) struct Parameter<'a> {
    /// In upper case.
    pub(super) keyword: String,
    pub(super) items: Option<Vec<Item>>,
    /// The command, up to the end of this parameter.
    pub(super) segment: &'a str,
    /// This parameter, as it was written.
    pub(super) own: &'a str,
}

/// One value between parentheses.
#[derive(Debug)]
pub(super) struct Item {
    /// Without its quotes, or in upper case if it had none.
    pub(super) text: String,
    pub(super) quoted: bool,
}

impl Parameter<'_> {
    /// A syntax error at this parameter.
    pub(super) fn error(&self, advice: impl Into<String>) -> Failure {
        syntax_error(self.segment, self.own, advice)
    }

    /// The one value of a parameter that takes one.
    pub(super) fn item(&self) -> Result<&Item, Failure> {
        match self.list()? {
            [item] => Ok(item),
            _ => Err(self.error(format!(
                "{} takes one value. Put single quotes round a value with blanks or commas.",
                self.keyword
            ))),
        }
    }

    /// The values of a parameter that takes one or more.
    pub(super) fn list(&self) -> Result<&[Item], Failure> {
        let keyword = &self.keyword;
        match self.items.as_deref() {
            None => Err(self.error(format!("{keyword} needs a value in parentheses."))),
            Some([]) => Err(self.error(format!("{keyword} needs a value. A blank one is ' '."))),
            Some(items) => Ok(items),
        }
    }

    /// Checks that a parameter that takes no value has none.
    pub(super) fn expect_bare(&self) -> Result<(), Failure> {
        match self.items {
            None => Ok(()),
            Some(_) => Err(self.error(format!("{} takes no value here.", self.keyword))),
        }
    }
}

/// A syntax error in `culprit`, with which `segment` ends.
pub(super) fn syntax_error(segment: &str, culprit: &str, advice: impl Into<String>) -> Failure {
    let hidden = passwords::hide(segment.trim()).replace(char::is_control, " ");
    let segment = match hidden.char_indices().nth_back(SEGMENT_CHARACTERS_MAX) {
        Some((start, _)) => format!("...{}", &hidden[start..]),
        None => hidden,
    };
    let width = passwords::hide(culprit.trim()).chars().count().max(1);
    Failure::Syntax { segment, width, advice: advice.into() }
}

/// All the parameters of a command, the verb among them.
pub(super) fn split(text: &str) -> Result<Vec<Parameter<'_>>, Failure> {
    let mut lexer = Lexer { text, position: 0 };
    let mut parameters = Vec::new();
    loop {
        lexer.take_while(is_separator);
        if lexer.eat(';') {
            lexer.take_while(|character| character.is_ascii_whitespace() || character == ';');
            if lexer.peek().is_some() {
                return Err(lexer.error("Nothing may follow a ; on its line."));
            }
        }
        if lexer.peek().is_none() {
            return Ok(parameters);
        }
        parameters.push(lexer.parameter()?);
    }
}

struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    fn parameter(&mut self) -> Result<Parameter<'a>, Failure> {
        let start = self.position;
        let keyword = self.take_while(|character| character.is_ascii_alphanumeric());
        if keyword.is_empty() {
            return Err(self.unexpected());
        }
        if keyword.len() > KEYWORD_BYTES_MAX {
            return Err(self.error("No keyword is this long."));
        }
        self.take_while(is_separator);
        let items = if self.eat('(') { Some(self.items()?) } else { None };
        let segment = self.text[..self.position].trim_end_matches(is_separator);
        Ok(Parameter {
            keyword: keyword.to_ascii_uppercase(),
            items,
            segment,
            own: &segment[start..],
        })
    }

    fn items(&mut self) -> Result<Vec<Item>, Failure> {
        let mut items = Vec::new();
        loop {
            self.take_while(is_separator);
            if self.eat(')') {
                return Ok(items);
            }
            items.push(if self.eat('\'') { self.quoted()? } else { self.bare()? });
        }
    }

    fn quoted(&mut self) -> Result<Item, Failure> {
        let mut text = String::new();
        loop {
            text += self.take_while(|c| c != '\'' && (c == '\t' || !c.is_control()));
            if self.peek().is_none() {
                return Err(self.error("A closing quote is missing. A quote inside text is ''."));
            }
            if !self.eat('\'') {
                return Err(self.unexpected());
            }
            if !self.eat('\'') {
                return Ok(Item { text, quoted: true });
            }
            text.push('\'');
        }
    }

    fn bare(&mut self) -> Result<Item, Failure> {
        let text = self.take_while(|c| c.is_ascii_graphic() && !"(),'\";".contains(c));
        if text.is_empty() {
            return Err(self.unexpected());
        }
        Ok(Item { text: text.to_ascii_uppercase(), quoted: false })
    }

    /// An error for the next character, which cannot stand where it does.
    fn unexpected(&mut self) -> Failure {
        let Some(character) = self.peek() else {
            return self.error("A closing parenthesis is missing.");
        };
        self.position += character.len_utf8();
        self.error(match character {
            '"' | '“' | '”' | '‘' | '’' => {
                "MQSC takes plain single quotes, as in 'text'.".into()
            }
            '*' | '#' => "A comment is a line of its own, with * in column 1.".into(),
            '+' | '-' => format!("{character} continues a command only at the end of a line."),
            '(' => "Either a ) is missing before this, or the value needs single quotes.".into(),
            _ if character.is_ascii_graphic() => format!("A keyword cannot hold {character}"),
            _ if character.is_alphanumeric() => {
                format!("{character} needs single quotes round it.")
            }
            '\u{a0}' => "This is a non-breaking space. Type an ordinary one.".into(),
            _ => format!("The character U+{:04X} is not allowed here.", u32::from(character)),
        })
    }

    fn error(&self, advice: impl Into<String>) -> Failure {
        syntax_error(&self.text[..self.position], "", advice)
    }

    fn peek(&self) -> Option<char> {
        self.text[self.position..].chars().next()
    }

    fn eat(&mut self, expected: char) -> bool {
        let found = self.peek() == Some(expected);
        if found {
            self.position += expected.len_utf8();
        }
        found
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.position..];
        let length = rest.find(|character| !wanted(character)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }
}

fn is_separator(character: char) -> bool {
    character == ',' || character.is_ascii_whitespace()
}
