//! The modules of this crate are floors, and each may use only those before it. docs/architecture.md has the map.

use std::fs;
use std::path::{Path, PathBuf};

const FLOORS: [&str; 6] = ["profile", "analysis", "interface", "emit", "patterns", "passes"];

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The paths in `code` by which it leaves the floors up to `floor`. `depth` modules lie between it and the crate's root.
fn trespasses(code: &str, floor: usize, depth: usize) -> Vec<&str> {
    let to_root = "super::".repeat(depth);
    // A name at the root is another floor's re-export, and a brace could hide any.
    let is_allowed = |rest: &&str| FLOORS[..=floor].iter().any(|name| rest.starts_with(&format!("{name}::")));
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let leaves = |line: &&str| {
        ["crate::", &to_root].iter().any(|root| !line.split(root).skip(1).all(|rest| is_allowed(&rest)))
    };
    lines.filter(leaves).collect()
}

#[test]
fn no_floor_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut checked = 1;
    for (floor, name) in FLOORS.into_iter().enumerate() {
        for file in files(&source.join(name)) {
            let depth = file.strip_prefix(&source).unwrap().components().count()
                - usize::from(file.ends_with("mod.rs"));
            let code = fs::read_to_string(&file).unwrap();
            assert_eq!(trespasses(&code, floor, depth), [""; 0], "in {}", file.display());
            checked += 1;
        }
    }
    assert_eq!(checked, files(&source).len(), "only lib.rs stands outside the floors");
}

#[test]
fn every_way_to_a_later_floor_is_seen() {
    for line in
        ["use crate::emit::Num;", "use crate::Num;", "use crate::{emit::Num};", "super::super::passes::all()"]
    {
        assert_eq!(trespasses(line, 1, 2), [line]);
    }
    assert_eq!(trespasses("use crate::profile::Element;\nuse super::Layout;", 1, 2), [""; 0]);
}
