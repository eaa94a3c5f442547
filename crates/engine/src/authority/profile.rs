//! Profiles: names with wildcards, by which one record covers many objects.

use smallvec::SmallVec;

use crate::pubsub::wildcard_match;

/// The profile of the queue manager itself.
pub const SELF: &str = "self";
/// The profile that holds the right to create objects of a type.
pub const CLASS: &str = "@class";

/// Whether `text` fits a pattern in which `*` is any characters and `?` any one.
pub fn fits(pattern: &str, text: &str) -> bool {
    wildcard_match(pattern.as_bytes(), text.as_bytes(), |wanted, byte| match wanted {
        b'*' => None,
        _ => Some(*wanted == b'?' || wanted == byte),
    })
}

/// Whether an authority's profile covers a name. Its `*` and `?` stay within one qualifier, and a
/// qualifier `**` is any number of them.
pub fn covers(profile: &str, name: &str) -> bool {
    let [profile, name] =
        [profile, name].map(|text| SmallVec::<[_; 8]>::from_iter(text.split('.')));
    wildcard_match(&profile, &name, |wanted, qualifier| {
        (*wanted != "**").then(|| fits(wanted, qualifier))
    })
}

/// Whether it has a wildcard.
pub fn is_generic(profile: &str) -> bool {
    profile.contains(['*', '?'])
}

/// Sorts the more specific of two profiles first. From the left, a character beats `?`, which beats
/// `*`, which beats `**`. One that goes on beats one that has ended.
pub fn vagueness(profile: &str) -> Vec<u8> {
    let rank = |byte| match byte {
        b'?' => 1,
        b'*' => 2,
        0 => 4,
        _ => 0,
    };
    profile.replace("**", "\0").bytes().map(rank).chain([3]).collect()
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

    #[test]
    fn the_leftmost_difference_decides_which_is_more_specific() {
        let profiles = ["APP.I?", "APP.I*", "APP.*", "APP.**.IN", "APP.**", "A*.IN", "*.IN", "**"];
        assert!(profiles.map(vagueness).is_sorted_by(|left, right| left < right));
    }
}
