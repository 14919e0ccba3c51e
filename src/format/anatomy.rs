//! The map of a file that `inspect` prints: which of its bytes hold what.

use serde::Serialize;

/// Where a file's bytes go.
#[derive(Default, Serialize)]
pub struct Anatomy {
    pub rows: u64,
    pub codec: String,
    pub writer: Option<String>,
    /// Other things that the header says, by name.
    pub header: Vec<(String, String)>,
    pub regions: Vec<Region>,
}

#[derive(Serialize)]
pub struct Region {
    /// 0 for the parts that tile the file; more for the parts of a part.
    pub depth: usize,
    pub name: String,
    pub offset: u64,
    pub bytes: u64,
    pub detail: String,
}

impl Anatomy {
    pub(super) fn add(
        &mut self,
        depth: usize,
        name: impl Into<String>,
        range: std::ops::Range<u64>,
        detail: impl Into<String>,
    ) {
        let bytes = range.end.saturating_sub(range.start);
        self.regions.push(Region {
            depth,
            name: name.into(),
            offset: range.start,
            bytes,
            detail: detail.into(),
        });
    }
}
