//! The README and the manual: their Rust compiles, and their links lead somewhere.
//!
//! The build script makes a macro of each Rust block, named for its page and its place there. If one
//! is reported as unused, a page has a new block: call its macro in `contexts.rs`.

#![forbid(unused_macros)]

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));

mod contexts;
#[path = "../../pages.rs"]
mod pages;

use pages::Page;
use std::path::Path;

/// Whether a link on `page` names a file that exists, and a heading that the file has.
fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    if anchor.is_empty() {
        return path.exists();
    }
    let Ok(text) = std::fs::read_to_string(&path) else { return false };
    let target = Page::parse(&path, &text).unwrap();
    target.prose.lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "") == anchor
    })
}

fn broken_links(page: &Page) -> Vec<&str> {
    let links = page.prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    links.filter(|link| !link.contains("://") && !resolves(page, link)).collect()
}

#[test]
fn every_relative_link_resolves() {
    for page in pages::all().unwrap() {
        assert_eq!(broken_links(&page), [""; 0], "in {}", page.path.display());
    }
}

#[test]
fn a_missing_file_or_heading_is_a_broken_link() {
    let text = "[a](ptx.md#at-run-time) [b](ptx.md#absent) [c](absent.md) [d](../README.md)";
    let page = Page::parse(Path::new("../../docs/new.md"), text).unwrap();
    assert_eq!(broken_links(&page), ["ptx.md#absent", "absent.md"]);
}

#[test]
fn no_label_hides_a_block() {
    let parse = |text: &str| Page::parse(Path::new("new.md"), text);
    for text in
        ["```rust,ignore\n```", "```rs\n```", "```\n```", "```rust\n", "```sh\n```rust\n```"]
    {
        assert!(parse(text).is_err(), "{text}");
    }
    let block = &parse("- Item\n  ```rust\n  f();\n  ```").unwrap().blocks[0];
    assert_eq!((&*block.language, block.line, &*block.code), ("rust", 2, "  f();\n"));
}
