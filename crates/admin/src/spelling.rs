//! Guesses what a mistyped word was meant to be.

/// Longer words are not compared, since the work grows with the square of the length.
const WORD_BYTES_MAX: usize = 64;

/// The known word that is nearest to `typed`, if one is near enough to be worth suggesting.
pub(crate) fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let slips_max = 1 + typed.len() / 5;
    let slips = |word: &str| match word.len().abs_diff(typed.len()) {
        _ if word.eq_ignore_ascii_case(typed) => Some(0),
        gap if gap <= slips_max && typed.len() <= WORD_BYTES_MAX => {
            Some(strsim::osa_distance(typed, word)).filter(|&slips| slips <= slips_max)
        }
        _ => None,
    };
    let candidates = known.filter(|word| *word != typed);
    candidates.filter_map(|word| Some((slips(word)?, word))).min().map(|(_, word)| word)
}

/// ` Did you mean WORD?`, or nothing.
pub(crate) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(typed, known).map(|word| format!(" Did you mean {word}?")).unwrap_or_default()
}
