//! One file's preprocessed text for one architecture.

use super::files::{FileOrigin, FileTracker, Include, Marker, marker_before};
use super::items::{self, Item, KernelDefinition};
use super::lexer::{Directives, lex};
use super::name_graph::NameGraph;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The text after this line is compiled by the signature probe only.
pub(crate) const PROBE_ONLY: &str = "#pragma cuda_build_probe_only";

pub(crate) struct Source {
    pub text: Vec<u8>,
    pub items: Vec<Item>,
    /// How many of the items come before [`PROBE_ONLY`].
    pub compiled_items: usize,
    pub(super) markers: Vec<Marker>,
    pub(super) graph: NameGraph,
    /// The files that the preprocessor read.
    pub files: BTreeMap<String, FileOrigin>,
    pub includes: BTreeSet<Include>,
}

impl Source {
    /// Reads the output of the preprocessor, run with `-dI`. Headers in `own_dirs` are the user's, even
    /// as system headers.
    pub fn new(mut text: Vec<u8>, own_dirs: &[String]) -> Self {
        let lexed = lex(&text, Directives::Whole);
        let mut markers = Vec::new();
        let mut includes = BTreeSet::new();
        let mut files = FileTracker::new(own_dirs);
        let mut blanks = Vec::new();
        for directive in lexed.directives {
            // `#include`, `#include_next` or `#import`.
            if text[directive.span()].starts_with(b"#i") {
                includes.extend(Include::parse(&text[directive.span()], files.stack.last()));
                blanks.push(directive.span());
            } else {
                markers.extend(files.marker(&text, directive));
            }
        }
        if let Some(placed) = super::asserts::placed(&text, &lexed.tokens, &markers) {
            return Self::new(placed, own_dirs);
        }
        blanks.into_iter().for_each(|span| text[span].fill(b' '));
        let is_library = |at| marker_before(&markers, at).is_some_and(|marker| marker.is_library);
        let items = items::read(&text, &lexed.tokens, is_library);
        let is_boundary = |item: &Item| text[item.span.clone()].starts_with(PROBE_ONLY.as_bytes());
        let compiled_items = items.iter().rposition(is_boundary).unwrap_or(items.len());
        let graph = NameGraph::new(&items);
        Self { text, items, compiled_items, markers, graph, files: files.origins, includes }
    }

    /// Whether the build script has added anything for the probe.
    pub fn has_probe_only_text(&self) -> bool {
        self.compiled_items + 1 < self.items.len()
    }

    /// The text as plain nvcc compiles it.
    pub fn uncut(&self) -> &[u8] {
        &self.text
            [..self.items.get(self.compiled_items).map_or(self.text.len(), |item| item.span.start)]
    }

    /// The text of each of the user's items.
    pub fn users_items(&self) -> Vec<&[u8]> {
        let own = self.items.iter().filter(|item| !item.is_library);
        own.map(|item| &self.text[item.span.clone()]).collect()
    }

    /// Whether a pragma in `span` can change the code after it.
    pub fn has_lasting_pragma(&self, span: &Range<usize>) -> bool {
        let text = &self.text[span.clone()];
        super::find(text, b"#pragma").is_some()
            && items::has_lasting_pragma(text, &lex(text, Directives::Whole).tokens, false)
    }

    pub fn kernels(&self) -> impl Iterator<Item = (usize, &KernelDefinition)> {
        self.items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, item.kernel.as_ref()?)))
    }

    /// The unqualified names of its kernels and kernel templates.
    pub fn kernel_names(&self) -> BTreeSet<&str> {
        self.kernels().map(|(_, kernel)| kernel.name.as_str()).collect()
    }
}
