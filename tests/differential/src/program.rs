//! Writes features into a source file and its headers, and fills in their placeholders.

use crate::feature::{Feature, Use};
use fastrand::Rng;
use std::collections::BTreeSet;

/// The name of the source file.
pub const SOURCE: &str = "case.cu";

/// The folder of the headers that are found through `-isystem`.
pub const SYSTEM_DIR: &str = "system";

const ARITHMETIC_TYPES: [&str; 6] = ["int", "unsigned", "short", "long long", "float", "double"];

/// The most unused offers that one kernel takes. The last kernel takes twice as many.
const OFFERS_PER_KERNEL: usize = 5;

pub struct Program<'a> {
    rng: &'a mut Rng,
    is_cpp20: bool,
    /// Whether it can have features that tie kernels together.
    has_ties: bool,
    includes: BTreeSet<&'static str>,
    text: String,
    headers: Vec<(String, String)>,
    titles: Vec<&'static str>,
    offers: Vec<Offer>,
    /// The pieces whose later part is still to come.
    unfinished: Vec<Piece>,
    /// Whether the next kernel is the last.
    pub is_ending: bool,
}

/// What an earlier piece gives later ones.
struct Offer {
    usage: Use,
    text: String,
    ties_kernels: bool,
    is_used: bool,
}

/// One use of a feature.
struct Piece {
    feature: &'static Feature,
    number: usize,
    scope: Scope,
    arithmetic_type: &'static str,
    earlier_type: String,
}

#[derive(Clone, Copy)]
enum Scope {
    Global,
    Named,
    Inline,
    Anonymous,
    Linkage,
}

impl<'a> Program<'a> {
    pub fn new(rng: &'a mut Rng, is_cpp20: bool, has_ties: bool) -> Self {
        Self {
            rng,
            is_cpp20,
            has_ties,
            includes: BTreeSet::new(),
            text: String::new(),
            headers: Vec::new(),
            titles: Vec::new(),
            offers: Vec::new(),
            unfinished: Vec::new(),
            is_ending: false,
        }
    }

    /// Adds one of `features`, and then perhaps the later part of a piece.
    pub fn add(&mut self, features: &'static [Feature]) {
        let fits = |it: &&Feature| {
            (self.is_cpp20 || !it.needs_cpp20)
                && (self.has_ties || !it.ties_kernels)
                && !(it.is_once && self.titles.contains(&it.title))
        };
        let fitting = Vec::from_iter(features.iter().filter(fits));
        let feature = fitting[self.rng.usize(..fitting.len())];
        let scope = match self.rng.u8(..10) {
            _ if feature.is_global => Scope::Global,
            0..=2 => Scope::Named,
            3 => Scope::Inline,
            4 => Scope::Anonymous,
            5 => Scope::Linkage,
            _ => Scope::Global,
        };
        let piece = Piece {
            feature,
            number: self.titles.len(),
            scope,
            arithmetic_type: self.arithmetic_type(),
            earlier_type: self.earlier_type(),
        };
        self.titles.push(feature.title);
        self.includes.extend(&feature.includes);
        self.write(&piece, &feature.code);
        self.offer(&piece, feature.offers.iter().copied());
        self.unfinished.extend(feature.later.is_some().then_some(piece));
        if !self.unfinished.is_empty() && self.rng.u8(..3) == 0 {
            let index = self.rng.usize(..self.unfinished.len());
            let piece = self.unfinished.remove(index);
            self.finish(&piece);
        }
    }

    /// Writes all the later parts that are still to come.
    pub fn finish_pieces(&mut self) {
        std::mem::take(&mut self.unfinished).iter().for_each(|piece| self.finish(piece));
    }

    /// The path and text of each file.
    pub fn into_files(mut self) -> Vec<(String, String)> {
        self.finish_pieces();
        let includes: String = self.includes.iter().map(|it| format!("#include {it}\n")).collect();
        [vec![(SOURCE.to_owned(), includes + &self.text)], self.headers].concat()
    }

    fn finish(&mut self, piece: &Piece) {
        self.write(piece, piece.feature.later.as_deref().unwrap_or_default());
        self.offer(piece, piece.feature.late_values.iter().map(|&text| (Use::Value, text)));
    }

    /// Writes `code` in the scope of `piece`, into the source or into a header that it includes here.
    fn write(&mut self, piece: &Piece, code: &str) {
        let code = self.expand(piece, code);
        let number = piece.number;
        let code = match piece.scope {
            Scope::Global => code,
            Scope::Named => format!("namespace space{number} {{\n{code}}}\n"),
            Scope::Inline => format!("inline namespace space{number} {{\n{code}}}\n"),
            Scope::Anonymous => format!("namespace {{\n{code}}}\n"),
            Scope::Linkage => format!("extern \"C++\" {{\n{code}}}\n"),
        };
        let name = format!("header{}.cuh", self.headers.len());
        self.text += &format!("\n// {}\n", piece.feature.title);
        match self.rng.u8(..8) {
            0 => {
                self.text += &format!("#include \"{name}\"\n");
                self.headers.push((name, code));
            }
            1 | 2 => {
                self.text += &format!("#include <{name}>\n");
                self.headers.push((format!("{SYSTEM_DIR}/{name}"), code));
            }
            _ => self.text += &code,
        }
    }

    fn offer(&mut self, piece: &Piece, texts: impl Iterator<Item = (Use, &'static str)>) {
        for (usage, text) in texts {
            let text = self.expand(piece, text);
            let ties_kernels = piece.feature.ties_kernels;
            self.offers.push(Offer { usage, text, ties_kernels, is_used: false });
        }
    }

    /// `text` without placeholders, other than the `$x` of a value.
    fn expand(&mut self, piece: &Piece, text: &str) -> String {
        let mut chosen = String::new();
        for (index, part) in text.split(['«', '»']).enumerate() {
            let choices = Vec::from_iter(part.split('¦'));
            chosen += if index % 2 == 0 { part } else { choices[self.rng.usize(..choices.len())] };
        }
        let qualifier = match piece.scope {
            Scope::Named => format!("space{}::", piece.number),
            _ => String::new(),
        };
        let mut text = chosen.replace('@', &format!("_{}", piece.number)).replace("$Q", &qualifier);
        text = text.replace("$T", piece.arithmetic_type).replace("$S", &piece.earlier_type);
        // From the end, so that the argument of a value is filled in before the value.
        let mut end = text.len();
        while let Some(at) = text[..end].rfind('$') {
            let (length, filling) = match &text[at + 1..at + 2] {
                "N" => (2, self.number()),
                "C" => (2, self.constant()),
                "P" => (2, self.parameters()),
                "B" => (2, self.body()),
                "E" => {
                    let (argument, _) = text[at + 3..].split_once('}').expect("`$E{` is closed");
                    (argument.len() + 4, self.value(argument))
                }
                _ => (1, "$".to_owned()),
            };
            text.replace_range(at..at + length, &filling);
            end = at;
        }
        text
    }

    /// The text of a random offer for `usage`. Those that tie kernels are taken less often.
    fn take(&mut self, usage: Use) -> Option<String> {
        let may_tie = self.rng.u8(..6) == 0;
        let fits = |it: &&mut Offer| it.usage == usage && (may_tie || !it.ties_kernels);
        let offer = self.rng.choice(Vec::from_iter(self.offers.iter_mut().filter(fits)))?;
        // A helper that uses it may itself be unused, so a kernel often takes it again.
        offer.is_used |= self.rng.bool();
        Some(offer.text.clone())
    }

    fn number(&mut self) -> String {
        self.rng.u32(2..1000).to_string()
    }

    fn arithmetic_type(&mut self) -> &'static str {
        ARITHMETIC_TYPES[self.rng.usize(..ARITHMETIC_TYPES.len())]
    }

    fn earlier_type(&mut self) -> String {
        self.take(Use::Type).unwrap_or_else(|| self.arithmetic_type().to_owned())
    }

    fn constant(&mut self) -> String {
        self.take(Use::Constant).map_or_else(|| self.number(), |text| format!("(int)({text})"))
    }

    fn value(&mut self, argument: &str) -> String {
        match self.take(Use::Value).filter(|_| self.rng.u8(..4) > 0) {
            // The lambda gives the value an `int` of its own, whatever the argument is.
            Some(text) if text.contains('[') => {
                format!(
                    "[](int arg) {{ return (int)({}); }}({argument})",
                    text.replace("$x", "arg")
                )
            }
            Some(text) => format!("(int)({})", text.replace("$x", &format!("((int)({argument}))"))),
            None => format!("(({argument}) + {})", self.constant()),
        }
    }

    fn parameters(&mut self) -> String {
        let parameter = |number| match (self.earlier_type(), self.rng.u8(..6)) {
            (ty, 0) => format!(", const {ty}* p{number}"),
            (ty, 1) => format!(", {ty}"),
            (ty, _) => format!(", {ty} p{number}"),
        };
        let mut parameters = Vec::from_iter((0..3).map(parameter));
        parameters.truncate(self.rng.usize(1..=3));
        parameters.concat()
    }

    /// The statements of a kernel. They take offers that nothing uses yet, and one that may be in use.
    fn body(&mut self) -> String {
        let mut order =
            Vec::from_iter((0..self.offers.len()).filter(|&it| self.offers[it].usage != Use::Type));
        self.rng.shuffle(&mut order);
        let (unused, used): (Vec<_>, Vec<_>) =
            order.into_iter().partition(|&it| !self.offers[it].is_used);
        let count = if self.is_ending {
            2 * OFFERS_PER_KERNEL
        } else {
            self.rng.usize(1..=OFFERS_PER_KERNEL)
        };
        let mut body = "\n    int x = o[threadIdx.x];\n".to_owned();
        for index in unused.into_iter().take(count).chain(used.into_iter().take(1)) {
            let Offer { usage, text, is_used, .. } = &mut self.offers[index];
            *is_used = true;
            body += &match usage {
                Use::Value => format!("    x = x * 3 + ({});\n", text.replace("$x", "x")),
                Use::Constant => format!("    x = x * 5 + (int)({text});\n"),
                _ => format!("    {text}\n"),
            };
        }
        body + "    o[threadIdx.x] = x;\n"
    }
}
