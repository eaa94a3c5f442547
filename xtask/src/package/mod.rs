//! Builds the packages. All three hold the same tree, whose links are relative, so it works
//! wherever it is put.

mod trial;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{libmqm, process, rust};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PREFIX: &str = "opt/quaymaster";
const SUMMARY: &str = "An open queue manager for IBM MQ clients";

/// Each shell, and where it looks for completions under `share`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/quaymaster"),
    ("zsh", "zsh/vendor-completions/_quaymaster"),
    ("fish", "fish/vendor_completions.d/quaymaster.fish"),
];

struct Packages {
    tarball: PathBuf,
    deb: PathBuf,
    rpm: PathBuf,
}

pub(crate) fn run(is_optimised: bool) -> Result<()> {
    for (tool, package) in [("dpkg-deb", "dpkg"), ("rpmbuild", "rpm"), ("curl", "curl")] {
        process::read(process::command(tool).arg("--version"))
            .with_context(|| format!("install the package {package}"))?;
    }
    let binary = if is_optimised { rust::build_release()? } else { rust::build_binary()? };
    let (work, out) = (tempfile::tempdir()?, rust::target_folder()?.join("packages"));
    let root = work.path().join("root");
    lay_out(&binary, &root.join(PREFIX), is_optimised)?;
    fs::create_dir_all(&out)?;
    // The .deb adds to the root, so it is last.
    let packages =
        Packages { tarball: tarball(&root, &out)?, rpm: rpm(&root, &out)?, deb: deb(&root, &out)? };
    trial::run(&packages)?;
    for package in [packages.tarball, packages.deb, packages.rpm] {
        println!("{}", package.display());
    }
    Ok(())
}

fn lay_out(binary: &Path, tree: &Path, is_optimised: bool) -> Result<()> {
    let (bin, share) = (tree.join("bin"), tree.join("share"));
    let program = bin.join("quaymaster");
    fs::create_dir_all(&bin)?;
    process::run(process::command("strip").arg(binary).arg("-o").arg(&program))?;
    process::run(process::command(&program).arg("links").arg(&bin))?;
    for link in
        fs::read_dir(&bin)?.map(|entry| entry.map(|it| it.path())).collect::<Result<Vec<_>, _>>()?
    {
        if link.is_symlink() {
            fs::remove_file(&link)?;
            symlink("quaymaster", link)?;
        }
    }
    process::run(process::command(&program).arg("manuals").arg(share.join("man/man1")))?;
    for (shell, path) in COMPLETIONS {
        write(
            &share.join(path),
            &process::read(process::command(&program).args(["completions", shell]))?,
        )?;
    }
    let manual = share.join("doc/quaymaster");
    fs::create_dir_all(&manual)?;
    let pages = [
        "ARCHITECTURE.md",
        "CHANGELOG.md",
        "LICENSE",
        "README.md",
        "SECURITY.md",
        "docs",
        "packaging",
    ];
    process::run(process::command("cp").arg("--recursive").args(pages).arg(manual))?;
    libmqm::install(tree, is_optimised)?;
    process::run(process::command("chmod").args(["--recursive", "u=rwX,go=rX"]).arg(tree))
}

fn tarball(root: &Path, out: &Path) -> Result<PathBuf> {
    let name = format!("quaymaster-{VERSION}");
    let file = out.join(format!("{name}-linux-{}.tar.gz", std::env::consts::ARCH));
    let mut tar = process::command("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--file"]).arg(&file);
    tar.arg(format!("--transform=s,^quaymaster,{name},S")).arg("--directory").arg(root.join("opt"));
    process::run(tar.arg("quaymaster")).map(|()| file)
}

/// It has nothing outside its prefix, so that two versions can be installed under two.
fn rpm(root: &Path, out: &Path) -> Result<PathBuf> {
    let (top, name) = (
        root.with_file_name("rpm"),
        format!("quaymaster-{VERSION}-1.{}.rpm", std::env::consts::ARCH),
    );
    let spec = format!(
        "%global __os_install_post %{{nil}}\n%global _build_id_links none\n%global debug_package %{{nil}}\n\
         %global __provides_exclude .*\n%global __requires_exclude ^libmqm\n\
         Name: quaymaster\nVersion: {VERSION}\nRelease: 1\nSummary: {SUMMARY}\nLicense: Apache-2.0\n\
         Prefix: /{PREFIX}\n\n%description\n{SUMMARY}.\n\n\
         %install\ncp -a '{}/.' %{{buildroot}}\n\n%files\n/{PREFIX}\n",
        root.display()
    );
    write(&top.join("quaymaster.spec"), &spec)?;
    let mut build = process::command("rpmbuild");
    build.args(["--quiet", "-bb", "--define", &format!("_topdir {}", top.display())]);
    build.args([
        "--define",
        &format!("_rpmdir {}", out.display()),
        "--define",
        &format!("_rpmfilename {name}"),
    ]);
    process::run(build.arg(top.join("quaymaster.spec"))).map(|()| out.join(name))
}

/// Only `quaymaster` itself goes on the path, since IBM's commands may be there.
fn deb(root: &Path, out: &Path) -> Result<PathBuf> {
    let shared = COMPLETIONS
        .iter()
        .map(|(_, path)| *path)
        .chain(["man/man1/quaymaster.1", "doc/quaymaster"]);
    for path in shared.map(|path| format!("share/{path}")).chain(["bin/quaymaster".into()]) {
        let link = root.join("usr").join(&path);
        fs::create_dir_all(link.parent().context("a link is in a folder")?)?;
        symlink(format!("/{PREFIX}/{path}"), link)?;
    }
    let unit = fs::read_to_string(process::root().join("packaging/systemd/quaymaster@.service"))?;
    write(&root.join("usr/lib/systemd/system/quaymaster@.service"), &unit)?;

    let architecture = process::read(process::command("dpkg").arg("--print-architecture"))?;
    let library = process::read(process::command("getconf").arg("GNU_LIBC_VERSION"))?;
    let (architecture, library) =
        (architecture.trim(), library.trim().trim_start_matches("glibc "));
    let control = format!(
        "Package: quaymaster\nVersion: {VERSION}\nArchitecture: {architecture}\n\
         Maintainer: The Quaymaster project\nSection: net\nPriority: optional\n\
         Depends: libc6 (>= {library}), libgcc-s1, zlib1g\nDescription: {SUMMARY}\n"
    );
    write(&root.join("DEBIAN/control"), &control)?;
    let file = out.join(format!("quaymaster_{VERSION}_{architecture}.deb"));
    process::run(process::command("chmod").args(["--recursive", "go=rX"]).arg(root))?;
    let mut build = process::command("dpkg-deb");
    process::read(build.args(["--root-owner-group", "-Zgzip", "--build"]).arg(root).arg(&file))
        .map(|_| file)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file is in a folder")?)?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
