//! An event: a body of bytes, and headers that travel with it.

use bytes::Bytes;

/// Marks an event that no sink should treat as ordinary. Its value says why.
pub const REJECTED: &str = "ingestlab.rejected";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    /// In the order they were set.
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Event {
    pub fn new(body: Bytes) -> Self {
        Self {
            headers: Vec::new(),
            body,
        }
    }

    #[inline]
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn set(&mut self, name: &str, value: String) {
        match self.headers.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) => *old = value,
            None => self.headers.push((name.to_string(), value)),
        }
    }

    /// The headers as Java's `HashMap` iterates them: by bucket, then by age.
    pub fn headers_in_java_order(&self) -> Vec<&(String, String)> {
        let buckets = (self.headers.len() * 4)
            .div_ceil(3)
            .next_power_of_two()
            .max(16) as u32;
        let hash = |key: &str| {
            key.encode_utf16().fold(0u32, |hash, unit| {
                hash.wrapping_mul(31).wrapping_add(unit.into())
            })
        };
        let mut headers: Vec<_> = self.headers.iter().collect();
        headers.sort_by_key(|(key, _)| (hash(key) ^ hash(key) >> 16) % buckets);
        headers
    }

    /// `{k=v, k2=v2}`.
    pub fn headers_text(&self) -> String {
        format!(
            "{{{}}}",
            crate::base::words::join(
                self.headers_in_java_order()
                    .iter()
                    .map(|(key, value)| format!("{key}={value}")),
                ", "
            )
        )
    }
}
