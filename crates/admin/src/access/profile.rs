//! Profiles: names with wildcards, by which one record covers many objects.

/// Whether `text` fits a pattern in which `*` is any characters and `?` any one.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    matches(pattern.as_bytes(), text.as_bytes(), &b'*', |wanted, byte| {
        *wanted == b'?' || wanted == byte
    })
}

/// Whether an authority's profile covers a name. Its `*` and `?` stay within one qualifier, and a
/// qualifier `**` is any number of them.
pub(super) fn covers(profile: &str, name: &str) -> bool {
    let (profile, name): (Vec<_>, Vec<_>) =
        (profile.split('.').collect(), name.split('.').collect());
    matches(&profile, &name, &"**", |wanted, qualifier| fits(wanted, qualifier))
}

pub(super) fn is_generic(profile: &str) -> bool {
    profile.contains(['*', '?'])
}

/// `reached[n]` says whether the parts so far can account for the first `n` items.
fn matches<T: PartialEq>(parts: &[T], items: &[T], many: &T, one: impl Fn(&T, &T) -> bool) -> bool {
    let mut reached: Vec<_> = (0..=items.len()).map(|count| count == 0).collect();
    for part in parts {
        if part == many {
            (1..reached.len()).for_each(|count| reached[count] |= reached[count - 1]);
        } else {
            reached = [false]
                .into_iter()
                .chain(reached.iter().zip(items).map(|(&before, item)| before && one(part, item)))
                .collect();
        }
    }
    reached[items.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_stays_in_its_qualifier_and_two_do_not() {
        for (profile, name, expected) in [
            ("APP.*", "APP.IN", true),
            ("APP.*", "APP.IN.X", false),
            ("APP.**", "APP.IN.X", true),
            ("APP.**", "APP", true),
            ("**.OUT", "A.B.OUT", true),
            ("A?P.I*", "APP.IN", true),
            ("A?P", "AP", false),
        ] {
            assert_eq!(covers(profile, name), expected, "{profile} and {name}");
        }
    }
}
