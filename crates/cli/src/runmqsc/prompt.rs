//! runmqsc at a terminal: line editing, history, completion and help.

use std::{
    cell::RefCell,
    collections::VecDeque,
    env,
    io::{self, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use admin::{
    Query, Subject,
    mqsc::{self, Completion},
};
use anyhow::{Context, Result};
use objects::Namespace;
use rustyline::{
    CompletionType, Config, Editor, Helper, completion::Completer, error::ReadlineError,
    highlight::Highlighter, hint::Hinter, history::FileHistory, validate::Validator,
};

use crate::{command_client::CommandClient, terminal::say};

const HISTORY_FILE: &str = "runmqsc.history";
const HISTORY_COMMANDS: usize = 1000;

/// What is typed, as a script to read. Its clones share one editor.
#[derive(Clone)]
pub(super) struct Prompt(Rc<RefCell<Session>>);

struct Session {
    editor: Editor<Completions, FileHistory>,
    prompt: String,
    history: PathBuf,
    unread: VecDeque<u8>,
    /// Whether the last line ended in + or -.
    is_continued: bool,
}

struct Completions(Rc<RefCell<CommandClient>>);

impl Prompt {
    pub(super) fn open(history_folder: &Path, client: &Rc<RefCell<CommandClient>>) -> Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List);
        let editor = config
            .max_history_size(HISTORY_COMMANDS)
            .and_then(|config| Editor::with_config(config.build()));
        let mut editor = editor.context("cannot use the terminal")?;
        editor.set_helper(Some(Completions(Rc::clone(client))));
        let history = history_folder.join(HISTORY_FILE);
        // There is none the first time.
        _ = editor.load_history(&history);
        let prompt = env::var("MQPROMPT").unwrap_or_else(|_| "+QMNAME+> ".into());
        let prompt = prompt.replace("+QMNAME+", &client.borrow().queue_manager);
        let session =
            Session { editor, prompt, history, unread: VecDeque::new(), is_continued: false };
        Ok(Self(Rc::new(RefCell::new(session))))
    }

    /// Adds a command to the history. `echo` is its lines, in which passwords are hidden.
    pub(super) fn remember(&self, echo: &[String]) {
        let session = &mut *self.0.borrow_mut();
        // The commands matter more than their history, which a full disk may refuse.
        _ = session.editor.add_history_entry(echo.join("\n"));
        _ = session.editor.append_history(&session.history);
    }
}

impl Read for Prompt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let session = &mut *self.0.borrow_mut();
        while session.unread.is_empty() {
            let prompt = if session.is_continued { "...> " } else { &session.prompt };
            match session.editor.readline(prompt) {
                Ok(ref line)
                    if let Some(topic) = help_topic(line).filter(|_| !session.is_continued) =>
                {
                    say(format_args!("{}", mqsc::help(topic)));
                }
                Ok(line) => {
                    if !line.trim().is_empty() && !line.starts_with('*') {
                        session.is_continued = line.trim_end().ends_with(['+', '-']);
                    }
                    session.unread.extend(line.bytes().chain(*b"\n"));
                }
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => break,
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        session.unread.read(buffer)
    }
}

/// What `HELP DEFINE`, `? DEFINE` or `DEFINE ?` asks about.
fn help_topic(line: &str) -> Option<&str> {
    let line = line.trim();
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if first == "?" || first.eq_ignore_ascii_case("HELP") {
        Some(rest)
    } else {
        line.strip_suffix(" ?")
    }
}

impl Completions {
    /// A name with small letters needs its quotes.
    fn names(&self, namespace: Namespace, typed: &str) -> Result<Vec<String>> {
        let subject = Subject::objects(namespace);
        let stem =
            typed.strip_prefix('\'').map_or_else(|| typed.to_ascii_uppercase(), str::to_owned);
        let rows = self.0.borrow_mut().rows(&Query::new(subject, &format!("{stem}*"))?.only([]))?;
        let names = rows.iter().map(|row| row.text(subject.name_attribute().id));
        let written = names.filter(|name| !name.contains(char::is_control)).map(|name| {
            let is_plain =
                objects::is_valid_name(name, usize::MAX) && name == name.to_ascii_uppercase();
            match is_plain && !typed.starts_with('\'') {
                true => format!("{name})"),
                false => format!("'{}')", name.replace('\'', "''")),
            }
        });
        Ok(written.collect())
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(match mqsc::complete(&line[..cursor]) {
            (start, Completion::Words(words)) => (start, words),
            // If the queue manager has gone, the next command will say so.
            (start, Completion::Name(namespace)) => {
                (start, self.names(namespace, &line[start..cursor]).unwrap_or_default())
            }
        })
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}
