//! The arguments that a definition gives a program.

/// Splits at blanks that are outside single and double quotes. `None` if a quote is left open.
pub fn split_arguments(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let (mut word, mut quote) = (None::<String>, None);
    for character in text.chars() {
        match (quote, character) {
            (None, ' ' | '\t') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_blanks_and_quotes_mean_anything() {
        let split = split_arguments(r#" "/my apps/run"  -x='a "b' '' $HOME;>\ "#).unwrap();
        assert_eq!(split, ["/my apps/run", "-x=a \"b", "", "$HOME;>\\"]);
        assert_eq!(split_arguments("it's"), None);
    }
}
