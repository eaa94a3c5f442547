//! `quaymaster dev --replicas N`: a replicated queue manager, with a `dev` process for each instance.
//!
//! Each instance has a data root of its own, as it would on its own machine.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr},
    path::{self, Path},
    time::Duration,
};

use anyhow::{Context, Result};
use tls::GroupKey;
use zeroize::Zeroizing;

use super::{
    Arguments, NOTES_KEY, STANZA,
    children::{self, Child, Order},
    find_or_create,
};
use crate::{
    control::ha,
    queue_manager::QueueManager,
    root::Root,
    startup::replication::{ADDRESS_KEY, INSTANCE_STANZA, KEY_FILE},
    terminal::say,
};

const FOLDER: &str = "replicas";
/// Long enough to watch the others carry on.
const RESTART_DELAY: Duration = Duration::from_secs(10);

pub(super) fn run(root: &Root, arguments: &Arguments, count: u16) -> Result<()> {
    let folder = path::absolute(root.path().join(FOLDER))?;
    let (addresses, held) = children::addresses(arguments.listen, count)?;
    let (links, _) = children::addresses((Ipv4Addr::LOCALHOST, 0).into(), count)?;
    drop(held);
    let children: Vec<_> = (addresses.into_iter().zip(1..))
        .map(|(address, number)| Child {
            label: format!("instance{number}"),
            queue_manager: arguments.name.clone(),
            root: folder.join(number.to_string()),
            address,
        })
        .collect();
    let (mut instances, mut is_new) = (Vec::new(), true);
    for Child { label, queue_manager, root, .. } in &children {
        let root = Root::locate(Some(root.clone()))?;
        is_new &= root.list()?.iter().all(|listed| listed.name != *queue_manager);
        let instance = find_or_create(&root, queue_manager, Some(label))?;
        instance.expect_ended()?;
        instances.push(instance);
    }
    let notes = folder.join(instances[0].folder_name() + ".ini");
    if is_new {
        _ = fs::remove_file(&notes);
    }
    let key = Zeroizing::new(GroupKey::generate()?);
    for instance in &instances {
        enrol(instance, &children, &links, &notes)?;
        let path = instance.data_dir().join(KEY_FILE);
        _ = fs::remove_file(&path);
        ha::write_key(&path, &key)?;
    }
    let order = Order { needs_all: false, restart_after: Some(RESTART_DELAY) };
    children::supervise(arguments, &children, order, || {
        let names: Vec<_> = children
            .iter()
            .map(|child| format!("{}({})", child.host(), child.address.port()))
            .collect();
        say(format_args!(
            "See the group with: quaymaster --data {} dspmq -o nativeha -x",
            children[0].root.display()
        ));
        say(format_args!(
            "Connect to {} with the connection name list {}",
            arguments.name,
            names.join(",")
        ));
    })
}

/// Configures it as an administrator would.
fn enrol(instance: &QueueManager, all: &[Child], links: &[SocketAddr], notes: &Path) -> Result<()> {
    let mut ini = instance.ini()?;
    ini.remove(INSTANCE_STANZA, |_| true);
    for (child, link) in all.iter().zip(links) {
        let address = format!("{}({})", link.ip(), link.port());
        ini.add(INSTANCE_STANZA).set("Name", &child.label).set(ADDRESS_KEY, address);
    }
    let notes = notes.to_str().filter(|path| !path.contains(char::is_control));
    let notes = notes.context("the data folder's path must be one line of UTF-8 text")?;
    ini.find_or_add(STANZA, |_| true).set(NOTES_KEY, notes);
    Ok(ini.save()?)
}
