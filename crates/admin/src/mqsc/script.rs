//! Splits a script into commands: comments, continuation lines and the limits on both.

use std::io::{self, BufRead, Bytes};

use super::{COMMAND_BYTES_MAX, passwords};
use crate::Failure;

const LINE_CHARACTERS_MAX: usize = 2048;
/// Enough to see that a line is too long, however wide its characters are.
const LINE_BYTES_KEPT: usize = (LINE_CHARACTERS_MAX + 2) * char::MAX.len_utf8();
/// Comments inside a command do not count towards its length, so its echo has a limit of its own.
const ECHO_LINES_MAX: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads a script one entry at a time, never reading ahead, so that it can be typed at a terminal.
pub struct Script<R> {
    input: Bytes<R>,
    line_number: usize,
    after_carriage_return: bool,
}

/// A part of a script.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// A comment or a blank line between commands.
    Comment(String),
    /// A command.
    Command(Statement),
    /// `END`, `EXIT` or `QUIT`, as it was typed. What follows is not to be run.
    End(String),
}

/// One command of a script.
#[derive(Debug, PartialEq, Eq)]
pub struct Statement {
    /// The number of its first line, from 1.
    pub line: usize,
    /// Its lines as they were typed, with passwords hidden.
    pub echo: Vec<String>,
    /// Its lines joined, unless one of them could not be read.
    pub text: Result<String, Failure>,
}

struct Line {
    text: String,
    /// Known even for a line that cannot be read, so that the rest of its command is not taken
    /// for a new one.
    last_non_blank: Option<u8>,
    problem: Option<String>,
}

impl Line {
    fn is_comment(&self) -> bool {
        self.last_non_blank.is_none() || self.text.starts_with('*')
    }
}

impl<R: BufRead> Script<R> {
    /// A script that is read from `input` as it is needed.
    pub fn new(input: R) -> Self {
        Self { input: input.bytes(), line_number: 0, after_carriage_return: false }
    }

    fn read_entry(&mut self) -> io::Result<Option<Entry>> {
        let Some(first) = self.read_line()? else { return Ok(None) };
        if first.is_comment() || first.text.trim() == ";" {
            return Ok(Some(Entry::Comment(passwords::hide(&first.text))));
        }
        let word = first.text.trim().trim_end_matches(';').trim_end();
        if ["END", "EXIT", "QUIT"].iter().any(|end| word.eq_ignore_ascii_case(end)) {
            return Ok(Some(Entry::End(first.text)));
        }
        self.read_statement(first).map(|statement| Some(Entry::Command(statement)))
    }

    fn read_statement(&mut self, mut line: Line) -> io::Result<Statement> {
        let first_line = self.line_number;
        let (mut echo, mut text, mut failure) = (Vec::new(), String::new(), None);
        let mut sign = None;
        loop {
            if echo.len() < ECHO_LINES_MAX {
                echo.push(passwords::hide(&line.text));
            }
            if !line.is_comment() {
                let part =
                    if sign == Some(b'+') { line.text.trim_ascii_start() } else { &line.text };
                let part = part.trim_ascii_end();
                sign = line.last_non_blank.filter(|last| b"+-".contains(last));
                if text.len() <= COMMAND_BYTES_MAX {
                    text.push_str(part.strip_suffix(['+', '-']).unwrap_or(part));
                }
                let problem = line.problem.or_else(|| {
                    (text.len() > COMMAND_BYTES_MAX)
                        .then(|| format!("the command is longer than {COMMAND_BYTES_MAX} bytes"))
                });
                failure = failure.or(problem.map(|problem| self.failure(problem)));
                if sign.is_none() {
                    break;
                }
            }
            let Some(next) = self.read_line()? else {
                // The script may have been cut short, and half a definition can do harm.
                let problem = "the script ends here, but its last command ends in + or -";
                failure = failure.or(Some(self.failure(problem.to_owned())));
                break;
            };
            line = next;
        }
        // A password can be split between lines, where only the joined text shows it for one.
        let hidden = passwords::hide(&text);
        if hidden != text {
            echo = vec![hidden];
        }
        Ok(Statement { line: first_line, echo, text: failure.map_or(Ok(text), Err) })
    }

    fn failure(&self, problem: String) -> Failure {
        Failure::Script { line: self.line_number, problem }
    }

    /// Reads up to LF, CR or CRLF.
    fn read_line(&mut self) -> io::Result<Option<Line>> {
        let (mut bytes, mut last_non_blank) = (Vec::new(), None);
        let mut ended = false;
        for byte in &mut self.input {
            let byte = byte?;
            let completes_pair = self.after_carriage_return && byte == b'\n';
            self.after_carriage_return = byte == b'\r';
            if completes_pair {
                continue;
            }
            if matches!(byte, b'\r' | b'\n') {
                ended = true;
                break;
            }
            if !byte.is_ascii_whitespace() {
                last_non_blank = Some(byte);
            }
            if bytes.len() < LINE_BYTES_KEPT {
                bytes.push(byte);
            }
            if bytes == BYTE_ORDER_MARK {
                (bytes, last_non_blank) = (Vec::new(), None);
            }
        }
        if !ended && bytes.is_empty() {
            return Ok(None);
        }
        self.line_number += 1;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let problem = if text.chars().count() > LINE_CHARACTERS_MAX {
            Some(format!("it has more than {LINE_CHARACTERS_MAX} characters; continue it with +"))
        } else if str::from_utf8(&bytes).is_err() || bytes.contains(&0) {
            Some("it is not UTF-8 text; save the script as UTF-8".to_owned())
        } else {
            None
        };
        Ok(Some(Line { text, last_non_blank, problem }))
    }
}

impl<R: BufRead> Iterator for Script<R> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_entry().transpose()
    }
}
