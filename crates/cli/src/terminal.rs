//! Printing that neither panics on a closed pipe nor lets other people's text drive a terminal.

use std::{
    fmt::{self, Write as _},
    io::{self, Write},
};

/// Prints a line of progress on standard output.
///
/// The work goes on if nobody is reading: the exit code still tells how it ended.
pub(crate) fn say(line: fmt::Arguments) {
    _ = writeln!(io::stdout(), "{line}");
}

/// Prints a line of results on standard output, which may hold other people's text.
pub(crate) fn print_line(line: fmt::Arguments) -> io::Result<()> {
    writeln!(io::stdout(), "{}", Printable(line.to_string().as_bytes()))
}

/// Prints a line on standard error.
pub(crate) fn report(line: fmt::Arguments) {
    _ = writeln!(io::stderr(), "{}", Printable(line.to_string().as_bytes()));
}

/// Displays bytes as text, with escapes for control characters and for whatever is not UTF-8.
/// Tabs and line breaks are kept.
pub(crate) struct Printable<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            let mut characters = chunk.valid().chars().peekable();
            while let Some(character) = characters.next() {
                let ends_line = character == '\r' && characters.peek() == Some(&'\n');
                if character.is_control() && !matches!(character, '\n' | '\t') && !ends_line {
                    write!(formatter, "\\x{:02x}", u32::from(character))?;
                } else {
                    formatter.write_char(character)?;
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(formatter, "\\x{byte:02x}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_left_as_it_is() {
        let shown = Printable(b"caf\xc3\xa9\t1\r\n\x1b[2J\rx\xc2\x9b\xff\0").to_string();
        assert_eq!(shown, "café\t1\r\n\\x1b[2J\\x0dx\\x9b\\xff\\x00");
    }
}
