//! Other products' definitions of endpoints, read as they are, and written back as policies.
//!
//! Each is translated into the table that the user could have written, with its own file and lines.

mod datapower;
mod policy;

use std::{fmt::Write, io, path::Path};

pub(crate) use policy::escape_xml;

use crate::{
    Problem, Severity,
    file::{
        Reader, read_text,
        tree::{Entries, Node, Place, Value, is_same_key},
    },
};

/// The endpoints of one file, and what could not be carried over.
struct Imported {
    start: Place,
    endpoints: Vec<(String, Place, Entries)>,
    problems: Vec<Problem>,
}

/// The endpoints of a `.policyxml` or a DataPower `.cfg`, as the text of a flows file.
pub fn convert(path: &Path) -> io::Result<(String, Vec<Problem>)> {
    let Imported { endpoints, problems, .. } = Imported::read(&path.display().to_string(), path)?;
    let mut text = String::new();
    for (name, _, table) in endpoints {
        _ = writeln!(text, "[endpoints.{}]", toml_edit::Key::new(name));
        table.entries.iter().for_each(|(key, node)| _ = writeln!(text, "{key} = {}", node.value));
        text.push('\n');
    }
    Ok((text, problems))
}

/// Adds the endpoints of the files under `import`. A table of the same name amends one.
pub(crate) fn merge(reader: &Reader, root: &mut Node) {
    let mut imported: Vec<(String, Place, Entries)> = Vec::new();
    for item in
        reader.item("", root).table().map(|file| file.get("import").list()).unwrap_or_default()
    {
        let Some((name, path)) = item.text().zip(item.path()) else { continue };
        match Imported::read(name, &path) {
            Ok(Imported { endpoints, problems, .. }) => {
                problems.into_iter().for_each(|problem| reader.note(problem));
                for endpoint in endpoints {
                    if imported.iter().any(|(name, ..)| *name == endpoint.0) {
                        let text =
                            format_args!("{} is imported twice. Remove or rename one", endpoint.0);
                        reader.note(endpoint.1.problem(Severity::Error, text));
                    }
                    imported.push(endpoint);
                }
            }
            Err(error) => item.error(format_args!("cannot read {}: {error}", path.display())),
        }
    }
    let Value::Table(file) = &mut root.value else { return };
    if file.find("endpoints").is_none() {
        file.set("endpoints", &root.place, Value::Table(Entries::default()));
    }
    let section = file.entries.iter_mut().find(|(key, _)| is_same_key(key, "endpoints"));
    let Some((_, Node { value: Value::Table(endpoints), .. })) = section else { return };
    for (name, place, table) in imported {
        match endpoints.entries.iter_mut().find(|(own, _)| *own == name) {
            Some((_, Node { value: Value::Table(own), .. })) => amend(table, own),
            Some(_) => {}
            None => endpoints.entries.push((name, Node { place, value: Value::Table(table) })),
        }
    }
}

fn amend(imported: Entries, own: &mut Entries) {
    // Giving one key of such a set replaces the whole of it.
    let rivals: [&[&str]; 3] = [
        &["host", "local", "ccdt"],
        &["user", "security_identity"],
        &["password_alias", "security_identity"],
    ];
    let kept = imported.entries.into_iter().filter(|(key, _)| {
        let sets = rivals.iter().filter(|set| set.contains(&key.as_str()));
        sets.copied().flatten().copied().chain([key.as_str()]).all(|key| own.find(key).is_none())
    });
    let kept: Vec<_> = kept.collect();
    own.entries.extend(kept);
}

impl Imported {
    fn read(name: &str, path: &Path) -> io::Result<Self> {
        let text = read_text(path)?;
        let start = Place { file: name.into(), line: 1, is_imported: true };
        let mut imported = Self { start, endpoints: Vec::new(), problems: Vec::new() };
        match text.trim_start().starts_with('<') {
            true => policy::read(&text, &mut imported),
            false => datapower::read(&text, &mut imported),
        }
        if imported.endpoints.is_empty()
            && imported.problems.iter().all(|it| it.severity == Severity::Warning)
        {
            imported.note(
                1,
                Severity::Error,
                "there is no MQEndpoint policy, mq-qm or idg-mq-qm object here",
            );
        }
        Ok(imported)
    }

    fn note(&mut self, line: usize, severity: Severity, text: impl std::fmt::Display) {
        self.problems.push(self.start.at_line(line).problem(severity, text));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Source;

    const SAMPLES: [&str; 4] = [
        "import = ['old']\n[endpoints.a]\nheartbeat = 5\n",
        include_str!("../../../../examples/flows/route.toml"),
        "mq-qm \"a\"\n hostname h(1)\n no convert\n local-address (1,900)\n ssl-key k\nexit\n",
        "<policies><policy policyType='MQEndpoint' policyName='a'><connection>CLIENT</connection>\
         <queueManagerHostname>h</queueManagerHostname><useSSL>true</useSSL></policy></policies>",
    ];

    /// The sample, with a few stretches replaced.
    fn damaged(sample: &'static str) -> impl Strategy<Value = String> {
        let edit = (0..sample.len(), 0..4_usize, "[\\[\\]{}<>='\"().,:0-9aé \n-]{0,3}");
        prop::collection::vec(edit, 0..3).prop_map(move |edits| {
            let mut text: Vec<_> = sample.chars().collect();
            for (start, length, new) in edits {
                text.splice(start.min(text.len())..text.len().min(start + length), new.chars());
            }
            text.into_iter().collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(11),
            failure_persistence: None,
            cases: 1000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_damaged_file_is_either_whole_or_refused_with_an_error(
            text in prop_oneof![Just(SAMPLES[0].to_owned()), damaged(SAMPLES[0]), damaged(SAMPLES[1])],
            old in prop_oneof![damaged(SAMPLES[2]), damaged(SAMPLES[3])],
        ) {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("old"), old).unwrap();
            let flows = text.lines().filter(|line| *line == "[flows.orders]").count();
            match (Source { name: "f".into(), path: folder.path().join("f"), text }).check() {
                (Some(definitions), _) => prop_assert!(definitions.jobs.len() >= flows),
                (None, problems) => {
                    prop_assert!(problems.iter().any(|it| it.severity == crate::Severity::Error));
                }
            }
        }
    }
}
