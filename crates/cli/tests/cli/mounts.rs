//! Small file systems, and networks, that only one test sees.

use std::{env, fs, process::Command, thread};

use crate::sandbox::Sandbox;

/// Set for the copy of a test that runs with mounts of its own.
const INSIDE: &str = "QUAYMASTER_TEST_HAS_OWN_MOUNTS";
const NEEDS: &str =
    "this test needs `unshare --user --map-root-user --mount` or root, for a namespace";

/// Runs the calling test again, in a mount namespace in which it may do as it likes.
pub(crate) fn with_own_mounts(test: impl FnOnce()) {
    in_namespace("--mount", test);
}

/// The same in any kind of namespace, given by the flag of `unshare`.
pub(crate) fn in_namespace(kind: &str, test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut unshare = Command::new("unshare");
    if !rustix::process::geteuid().is_root() {
        unshare.args(["--user", "--map-root-user"]);
    }
    unshare.arg(kind).arg(env::current_exe().unwrap()).env(INSIDE, "1");
    let output =
        unshare.args(["--exact", thread::current().name().unwrap()]).output().expect(NEEDS);
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(stdout.contains("running 1 test"), "{NEEDS}: {stderr}");
    assert!(output.status.success(), "{stdout}{stderr}");
}

/// Makes `folder` a file system of 16 MB.
pub(crate) fn mount_disk(sandbox: &Sandbox, folder: &str) {
    fs::create_dir(sandbox.path(folder)).unwrap();
    let mut mount = sandbox.program("mount");
    let output = mount.args(["-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]).output();
    assert!(output.as_ref().is_ok_and(|it| it.status.success()), "{NEEDS}: {output:?}");
}
