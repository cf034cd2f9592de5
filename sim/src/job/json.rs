//! Reads JSON as users save it, and refuses a key that comes twice, of which a map would keep only the last.

use super::{JobError, invalid};
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use std::collections::BTreeSet;
use std::fmt;

/// Whether a text starts with the byte-order mark of UTF-16, or with two ASCII characters in that encoding.
pub fn is_utf16(text: &[u8]) -> bool {
    matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [(1..), 0, (1..), 0, ..] | [0, (1..), 0, (1..), ..])
}

pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, JobError> {
    if is_utf16(json) {
        return Err(invalid!("the text is UTF-16; save it as UTF-8"));
    }
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    serde_json::from_slice::<UniqueKeys>(json)?;
    Ok(serde_json::from_slice(json)?)
}

/// Any value in which no object repeats a key.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($ty:ty)?))*) => {
        $(fn $method<E>(self $(, _: $ty)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    accept! { visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str) }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        while list.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some(key) = map.next_key::<String>()? {
            if let Some(key) = keys.replace(key) {
                return Err(A::Error::custom(format_args!("{key:?} is given twice")));
            }
            map.next_value::<Self>()?;
        }
        Ok(self)
    }
}
