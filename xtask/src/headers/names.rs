//! A function for each group of constants, such as `MQRC_STR`, that names a value.

use std::collections::BTreeMap;

use super::constants::{Constant, Value};

/// Names that mark a range, a mask or a structure's shape. Another name for the same value wins.
const MARKERS: [&str; 6] = ["_FIRST", "_LAST", "_MASK", "_VERSION", "_LENGTH_", "_CURRENT_"];

pub(super) fn functions(constants: &[Constant]) -> String {
    let is_marker = |name: &str| MARKERS.iter().any(|marker| name.contains(marker));
    let mut groups = BTreeMap::<&str, BTreeMap<i32, &str>>::new();
    for Constant { name, value, group } in constants {
        if let Value::Number(number) = value {
            let chosen = groups.entry(group).or_default().entry(*number).or_insert(name);
            if is_marker(chosen) && !is_marker(name) {
                *chosen = name;
            }
        }
    }
    let mut text =
        String::from("/* Each returns an empty string for a value that has no name. */\n");
    for (group, names) in groups {
        text +=
            &format!("\nstatic inline char *{group}_STR(MQLONG value) {{\n  switch (value) {{\n");
        for (number, name) in names {
            text += &format!("  case {number}: return (char *)\"{name}\";\n");
        }
        text += "  default: return (char *)\"\";\n  }\n}\n";
    }
    text
}
