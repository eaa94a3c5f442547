//! Where the two ends stand when they meet, and what to do if they cannot go on.

use std::fmt;

use engine::Mark;

/// Two ends whose histories do not fit. Nothing is sent until an administrator has settled it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disagreement {
    /// The channel.
    pub channel: String,
    /// The sending queue manager, and the last batch that it knows to be committed.
    pub sender: (String, Mark),
    /// The receiving one, and the last batch that it committed.
    pub receiver: (String, Mark),
    /// A batch that the sender has in doubt, and that the receiver cannot account for.
    pub doubt: Option<Mark>,
    /// The highest sequence number.
    pub wrap: u32,
}

impl Disagreement {
    /// The commands that settle it with no loss, to be run on the sending queue manager.
    pub fn safe_commands(&self) -> Vec<String> {
        let channel = &self.channel;
        let resolve = self.doubt.map(|_| format!("RESOLVE CHANNEL('{channel}') ACTION(BACKOUT)"));
        let next = self.receiver.1.sequence % self.wrap.max(1) + 1;
        let rest = [
            format!("RESET CHANNEL('{channel}') SEQNUM({next})"),
            format!("START CHANNEL('{channel}')"),
        ];
        resolve.into_iter().chain(rest).collect()
    }

    /// What the numbers mean. After a wrap, the nearer reading is taken.
    fn diagnosis(&self) -> String {
        let ((sender, sent), (receiver, received)) = (&self.sender, &self.receiver);
        let wrap = u64::from(self.wrap.max(1));
        let distance = |from: u32, to: u32| (u64::from(to) + wrap - u64::from(from) % wrap) % wrap;
        let ahead = distance(sent.sequence, received.sequence);
        let behind = distance(received.sequence, sent.sequence);
        let is_ahead = received.sequence != 0 && (sent.sequence == 0 || ahead < behind);
        match (is_ahead, ahead) {
            (_, 0) => format!("{receiver}'s last batch is not one that {sender} remembers"),
            (true, _) => format!(
                "{receiver} is ahead by {ahead}: {sender} or its channel was restored or made \
                 again, or a batch that had arrived was backed out. So up to {ahead} of the \
                 messages that {sender} holds may have arrived already"
            ),
            (false, _) => format!(
                "{receiver} is behind by {behind}: it or its channel was restored or made again, \
                 or a batch that had not arrived was committed. If it lost messages, their \
                 applications must send them again"
            ),
        }
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark =
            |Mark { sequence, luwid }: &Mark| format!("number {sequence} (batch {luwid:016X})");
        let ((sender, sent), (receiver, received)) = (&self.sender, &self.receiver);
        write!(formatter, "{sender} has sent up to {}", mark(sent))?;
        if let Some(doubt) = &self.doubt {
            write!(formatter, " and is in doubt up to {}", mark(doubt))?;
        }
        write!(
            formatter,
            ", but {receiver} has received up to {}. {}. ",
            mark(received),
            self.diagnosis()
        )?;
        if self.doubt.is_some() {
            write!(
                formatter,
                "Backing the batch out loses nothing, but repeats it if it did arrive. Use \
                 ACTION(COMMIT) only if you know that it did. "
            )?;
        }
        write!(formatter, "To go on, run on {sender}: {}", self.safe_commands().join("; "))
    }
}
