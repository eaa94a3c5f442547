//! dmpmqmsg's flags.

use anyhow::{Result, bail};
use mqi::{OpenOptions, PutOptions, consts::MQENC_NATIVE};

use super::{
    files::{Existing, file_name},
    selection::Selection,
};
use crate::messages::queue_name;

#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    after_help = "Unload: dmpmqmsg -m QM1 -i Q -f FILE     Load: dmpmqmsg -m QM1 -o Q -f FILE"
)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_managers: Vec<String>,
    /// Copy from this queue
    #[arg(short = 'i', value_name = "QUEUE", value_parser = queue_name)]
    copy_from: Vec<String>,
    /// Move from this queue
    #[arg(short = 'I', value_name = "QUEUE", value_parser = queue_name)]
    move_from: Vec<String>,
    /// Put on this queue. May be repeated
    #[arg(short = 'o', value_name = "QUEUE", value_parser = queue_name)]
    pub(super) outputs: Vec<String>,
    /// The file to read or write, or stdin or stdout. With %n, one file for each message
    #[arg(short = 'f', value_name = "FILE", value_parser = file_name)]
    files: Vec<String>,
    /// The same, but replace the file if it exists
    #[arg(short = 'F', value_name = "FILE", value_parser = file_name)]
    forced_files: Vec<String>,
    /// a adds to the file. b has no effect
    #[arg(short = 'a', value_parser = ["a", "b", "ab", "ba"])]
    mode: Vec<String>,
    #[command(flatten)]
    pub(super) access: crate::access::Access,
    /// The context to keep: A or a all, I or i identity, d default, n none
    #[arg(short = 'C', default_value = "A", value_parser = ["A", "a", "I", "i", "d", "n"])]
    context: String,
    /// a characters beside hex, A text as text, c application data as text, H no heading,
    /// i indexes, N no descriptors, s a summary, wN N bytes to a line
    #[arg(short = 'd', value_name = "LETTERS")]
    pub(super) display: Vec<String>,
    /// Pause after each message
    #[arg(short = 'D', value_name = "MILLISECONDS")]
    pub(super) delay: Option<u64>,
    /// Remove dead-letter headers
    #[arg(short = 'h')]
    pub(super) strip: bool,
    /// Remove what is copied, as -I does
    #[arg(short = 'p')]
    purge: bool,
    /// Convert the messages: CCSID[:ENCODING], with the encoding in hex
    #[arg(short = 'P', value_name = "CCSID", value_parser = conversion)]
    pub(super) conversion: Option<(i32, i32)>,
    /// Print no totals
    #[arg(short = 'q')]
    pub(super) quiet: bool,
    /// The messages in a unit of work. -1 puts all in one
    #[arg(short = 't', value_name = "COUNT", default_value_t = 100, allow_negative_numbers = true)]
    batch: i64,
    /// Wait this long for more messages
    #[arg(short = 'w', value_name = "SECONDS", default_value_t = 0)]
    pub(super) wait: u64,
    #[command(flatten)]
    pub(super) selection: Selection,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

/// Where messages come from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Queue { name: &'a str, removes: bool },
    File(&'a str),
}

/// The file that messages go to.
pub(super) type Target<'a> = (&'a str, Existing);

fn conversion(text: &str) -> Result<(i32, i32), &'static str> {
    let (ccsid, encoding) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
    let encoding = encoding.map_or(Ok(MQENC_NATIVE), |digits| {
        i32::from_str_radix(digits.trim_matches(['X', 'x', '\'']), 16)
    });
    ccsid.parse().ok().zip(encoding.ok()).ok_or("it must be like 1208 or 500:X'311'")
}

impl Arguments {
    pub(super) fn queue_manager(&self) -> Result<Option<&str>> {
        match &self.queue_managers[..] {
            [_, _, ..] => bail!("give -m once; between two queue managers, go through a file"),
            names => Ok(names.first().map(String::as_str)),
        }
    }

    /// With no queue to read, the first file is read.
    pub(super) fn ends(&self) -> Result<(Origin<'_>, Option<Target<'_>>)> {
        let appends = self.mode.iter().any(|mode| mode.contains('a'));
        let existing = |usual| if appends { Existing::Append } else { usual };
        let plain = self.files.iter().map(|name| (name.as_str(), existing(Existing::Refuse)));
        let forced = self.forced_files.iter().map(|name| (&**name, existing(Existing::Replace)));
        let mut files = plain.chain(forced);
        let origin = match (&self.copy_from[..], &self.move_from[..]) {
            ([name], []) => Origin::Queue { name, removes: self.purge },
            ([], [name]) => Origin::Queue { name, removes: true },
            ([], []) if let Some((name, _)) = files.next() => Origin::File(name),
            _ => bail!("name one source: a queue with -i or -I, or a file with -f"),
        };
        match (files.next(), files.next()) {
            (_, Some(_)) => bail!("only one file can be written"),
            (None, _) if self.outputs.is_empty() => {
                bail!("name a destination: a queue with -o, or a file with -f")
            }
            (target, None) => Ok((origin, target)),
        }
    }

    pub(super) fn context(&self) -> (OpenOptions, PutOptions) {
        match self.context.as_str() {
            "A" | "a" => (OpenOptions::SET_ALL_CONTEXT, PutOptions::SET_ALL_CONTEXT),
            "I" | "i" => (OpenOptions::SET_IDENTITY_CONTEXT, PutOptions::SET_IDENTITY_CONTEXT),
            "d" => (OpenOptions::empty(), PutOptions::DEFAULT_CONTEXT),
            _ => (OpenOptions::empty(), PutOptions::NO_CONTEXT),
        }
    }

    pub(super) fn batch_messages(&self) -> u64 {
        u64::try_from(self.batch).map_or(u64::MAX, |count| count.max(1))
    }
}
