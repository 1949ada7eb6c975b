//! The result of a compilation, and its form in the cache.

use std::collections::BTreeMap;

#[derive(Debug, Default, PartialEq)]
pub struct CompiledCode {
    /// The version of NVRTC.
    pub version: String,
    pub warnings: String,
    pub ptx: Vec<u8>,
    /// It is empty if the driver has to compile the PTX.
    pub cubin: Vec<u8>,
    /// The symbol of each kernel that was instantiated, by the user's name for it.
    pub instances: BTreeMap<String, String>,
    /// The parameter list of each `extern "C"` kernel, by its name.
    pub parameter_lists: BTreeMap<String, String>,
}

impl CompiledCode {
    /// Each part after its length, and a checksum at the end.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        // Names reach NVRTC as C strings, so none holds a NUL.
        let table = |table: &BTreeMap<String, String>| {
            String::from_iter(table.iter().map(|(key, value)| format!("{key}\0{value}\0")))
        };
        let [instances, parameter_lists] = [&self.instances, &self.parameter_lists].map(table);
        let texts = [&self.version, &self.warnings, &instances, &parameter_lists];
        let mut bytes = Vec::new();
        for part in texts.map(String::as_bytes).into_iter().chain([&*self.ptx, &*self.cubin]) {
            bytes.extend(part.len().to_le_bytes());
            bytes.extend(part);
        }
        let checksum = blake3::hash(&bytes);
        bytes.extend(checksum.as_bytes());
        bytes
    }

    /// `None` if the bytes are damaged.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (mut rest, checksum) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        if blake3::hash(rest) != *checksum {
            return None;
        }
        let mut next = || {
            let (len, after) = rest.split_first_chunk()?;
            let part;
            (part, rest) = after.split_at_checked(usize::from_le_bytes(*len))?;
            Some(part.to_vec())
        };
        let text = |part| String::from_utf8(part).ok();
        let table = |text: String| {
            let words = Vec::from_iter(text.split('\0'));
            words.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect()
        };
        Some(Self {
            version: text(next()?)?,
            warnings: text(next()?)?,
            instances: table(text(next()?)?),
            parameter_lists: table(text(next()?)?),
            ptx: next()?,
            cubin: next()?,
        })
    }
}
