//! OpenSSH's server, as `.ci/sshd` unpacks it, with an account that only it can see.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::Child,
};

use rustix::process::{Pid, Signal, getgid, getuid, kill_process};

use crate::{
    fixture::{eventually, free_address},
    sandbox::{Ran, Sandbox},
};

pub(super) const PASSWORD: &str = "open sesame";
pub(super) const PASSPHRASE: &str = "a long passphrase";
const NEEDS: &str = "the tests of SFTP need sshd. Run .ci/sshd";

/// The user `partner` logs in with `ssh/key`, `ssh/locked` or a password, and starts in `remote`.
pub(super) struct Sshd<'a> {
    pub(super) address: SocketAddr,
    sandbox: &'a Sandbox,
    child: Option<Child>,
}

impl<'a> Sshd<'a> {
    /// It is not started. Its host keys are `ssh/host` and `ssh/other_host`, and `ssh/known_hosts`
    /// has the second. `options` are those of `sftp-server`.
    pub(super) fn new(sandbox: &'a Sandbox, options: &str) -> Self {
        let (address, ssh) = (free_address(), sandbox.path("ssh"));
        let (home, folder) = (sandbox.path("remote"), ssh.display());
        for path in [&home, &ssh] {
            fs::create_dir_all(path).unwrap();
        }
        let keys = [
            ("host", "ed25519", ""),
            ("other_host", "ecdsa", ""),
            ("key", "ed25519", ""),
            ("locked", "ecdsa", PASSPHRASE),
        ];
        for (name, kind, passphrase) in keys {
            let mut keygen = sandbox.program("ssh-keygen");
            Ran::of(
                keygen.args(["-a", "1", "-t", kind, "-N", passphrase, "-f"]).arg(ssh.join(name)),
            )
            .expect(0, "");
        }
        sandbox
            .write("ssh/admitted", sandbox.read("ssh/key.pub") + &sandbox.read("ssh/locked.pub"));
        let known =
            format!("[127.0.0.1]:{} {}", address.port(), sandbox.read("ssh/other_host.pub"));
        sandbox.write("ssh/known_hosts", known);

        let hash = Ran::of(sandbox.program("openssl").args(["passwd", "-6", PASSWORD])).stdout;
        let (user, group) = (getuid().as_raw(), getgid().as_raw());
        let partner = format!("partner:{}:{user}:{group}::{}:/bin/sh", hash.trim(), home.display());
        sandbox
            .write("ssh/passwd", format!("{partner}\nsshd:*:65534:65534::/run/sshd:/bin/false\n"));
        sandbox.write("ssh/group", format!("partner:x:{group}:\n"));
        sandbox.write(
            "ssh/config",
            format!(
                "ListenAddress {address}\nHostKey {folder}/host\nHostKey {folder}/other_host\n\
                 AuthorizedKeysFile {folder}/admitted\nStrictModes no\nUsePAM no\nPidFile none\n\
                 PermitRootLogin yes\nForceCommand internal-sftp {options}\n\
                 Subsystem sftp internal-sftp\nDisableForwarding yes\n"
            ),
        );
        Self { address, sandbox, child: None }
    }

    pub(super) fn started(sandbox: &'a Sandbox) -> Self {
        let mut sshd = Self::new(sandbox, "");
        sshd.start();
        sshd
    }

    pub(super) fn start(&mut self) {
        let unpacked = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/sshd");
        let unpacked: PathBuf = unpacked.canonicalize().expect(NEEDS);
        let mut command = self.sandbox.program(unpacked.join("usr/sbin/sshd"));
        command.args(["-D", "-e", "-f"]).arg(self.sandbox.path("ssh/config"));
        command.env("LD_PRELOAD", unpacked.join("libraries/libnss_wrapper.so"));
        command.env("NSS_WRAPPER_PASSWD", self.sandbox.path("ssh/passwd"));
        command.env("NSS_WRAPPER_GROUP", self.sandbox.path("ssh/group"));
        let log = File::options().create(true).append(true).open(self.sandbox.path("ssh/log"));
        let child = self.child.insert(command.stderr(log.unwrap()).spawn().expect(NEEDS));
        eventually(|| {
            assert!(child.try_wait().unwrap().is_none(), "{}", self.sandbox.read("ssh/log"));
            TcpStream::connect(self.address).is_ok()
        });
    }

    /// Kills it, and the sessions that it has started.
    pub(super) fn kill(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        let path = |process: Pid| format!("/proc/{0}/task/{0}/children", process.as_raw_nonzero());
        // A session's own process is not killed: OpenSSH renames in two steps, and a server that
        // dies between them leaves a file under both names.
        let sessions = fs::read_to_string(path(Pid::from_child(&child))).unwrap_or_default();
        for session in sessions.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?))
        {
            _ = kill_process(session, Signal::KILL);
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }

    /// An end of a transfer, with a key and `ssh/known_hosts`.
    pub(super) fn end(&self, directory: &str) -> String {
        self.end_with(directory, "private_key = 'ssh/key', known_hosts = 'ssh/known_hosts'")
    }

    pub(super) fn end_with(&self, directory: &str, keys: &str) -> String {
        format!(
            "{{ sftp = '{}', user = 'partner', directory = '{directory}', {keys} }}",
            self.address
        )
    }

    pub(super) fn fingerprint(&self, key: &str) -> String {
        let printed = Ran::of(self.sandbox.program("ssh-keygen").args(["-l", "-f", key])).stdout;
        printed.split(' ').nth(1).unwrap().to_owned()
    }
}

impl Drop for Sshd<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
