//! Distinguished names and lists of servers, as administrators and applications write them.

/// The parts of a DN, without the case and the blanks that make no difference.
fn parts(name: &str) -> Vec<String> {
    let mut is_escaped = false;
    let is_separator = move |character| {
        let separates = character == ',' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        separates
    };
    let plain = |part: &str| match part.split_once('=') {
        Some((attribute, value)) => format!("{}={}", attribute.trim(), value.trim()).to_lowercase(),
        None => part.trim().to_lowercase(),
    };
    name.split(is_separator).map(plain).filter(|part| !part.is_empty()).collect()
}

/// Whether a DN is `base` or below it.
pub(super) fn is_within(name: &str, base: &str) -> bool {
    parts(name).ends_with(&parts(base))
}

/// The value in a name such as `uid=ann`, if that is one part with this attribute and no escapes.
pub(super) fn value_of<'a>(name: &'a str, attribute: &str) -> Option<&'a str> {
    let (found, value) = name.split_once('=')?;
    let is_plain = found.trim().eq_ignore_ascii_case(attribute) && !value.contains([',', '\\']);
    is_plain.then(|| value.trim())
}

/// The hosts and ports of a CONNAME such as `a(389),b`, or `None` if it is not one.
pub(super) fn servers(list: &str, usual_port: u16) -> Option<Vec<(&str, u16)>> {
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    let servers = items.map(|item| match item.split_once('(') {
        Some((host, port)) => Some((host.trim(), port.strip_suffix(')')?.trim().parse().ok()?)),
        None => Some((item, usual_port)),
    });
    servers.collect::<Option<Vec<_>>>().filter(|servers| !servers.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_parts_put_a_name_below_a_base() {
        let base = "ou=People, dc=example";
        assert!(is_within("uid=a,OU = people,dc=Example", base));
        assert!(is_within(r"cn=a\\,ou=people,dc=example", base));
        assert!(is_within("uid=a", ""));
        assert!(!is_within(r"cn=a\,ou=people,dc=example", base));
        assert!(!is_within("uid=a,xou=people,dc=example", base));
    }

    #[test]
    fn a_list_of_servers_has_the_usual_port_where_it_gives_none() {
        assert_eq!(servers("a(1), ::1 ,b (2)", 389).unwrap(), [("a", 1), ("::1", 389), ("b", 2)]);
        for list in ["", " , ", "a(", "a(70000)"] {
            assert_eq!(servers(list, 389), None, "{list}");
        }
    }
}
