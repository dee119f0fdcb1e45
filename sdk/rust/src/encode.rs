use crate::decode::TAG;
use crate::{base64, Map, Value};
use std::fmt::{self, Formatter, Write};

/// Writes JSON in the ABI's encoding.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(b) => write!(f, "{b}"),
            Self::Int(n) => write!(f, "{n}"),
            Self::BigInt(digits) => f.write_str(digits),
            Self::Float(x) if x.is_finite() => write!(f, "{x:?}"),
            Self::Float(x) if x.is_nan() => tagged(f, "float", "nan"),
            Self::Float(x) => tagged(f, "float", if *x > 0.0 { "inf" } else { "-inf" }),
            Self::String(text) => quoted(f, text.as_bytes()),
            Self::RawString(bytes) => quoted(f, bytes),
            Self::Bytes(data) => tagged(f, "bytes", &base64::encode(data)),
            Self::Date(text) => tagged(f, "date", text),
            Self::DateTime(text) => tagged(f, "datetime", text),
            Self::Undefined(reason) => tagged(f, "undefined", reason),
            Self::List(items) => joined(f, ['[', ']'], items, |f, item| item.fmt(f)),
            Self::Map(map) => map.fmt(f),
        }
    }
}

/// Writes JSON in the ABI's encoding.
impl fmt::Display for Map {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let plain = |key: &Value| key.type_name() == "string" && key.as_str() != Some(TAG);
        if self.iter().all(|(key, _)| plain(key)) {
            return joined(f, ['{', '}'], &self.0, |f, (k, v)| write!(f, "{k}:{v}"));
        }
        write!(f, r#"{{"{TAG}":"map","value":"#)?;
        joined(f, ['[', ']'], &self.0, |f, (k, v)| write!(f, "[{k},{v}]"))?;
        f.write_char('}')
    }
}

fn joined<T>(
    f: &mut Formatter,
    [opening, closing]: [char; 2],
    items: &[T],
    write: impl Fn(&mut Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_char(opening)?;
    for (i, item) in items.iter().enumerate() {
        f.write_str(if i > 0 { "," } else { "" })?;
        write(f, item)?;
    }
    f.write_char(closing)
}

fn tagged(f: &mut Formatter, tag: &str, text: &str) -> fmt::Result {
    write!(f, r#"{{"{TAG}":"{tag}","value":"#)?;
    quoted(f, text.as_bytes())?;
    f.write_char('}')
}

/// A byte that is not UTF-8 becomes a lone surrogate, which the host reads back as the byte.
fn quoted(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    f.write_char('"')?;
    for chunk in bytes.utf8_chunks() {
        let special = |b| b < b' ' || b == b'"' || b == b'\\';
        let mut rest = chunk.valid();
        while let Some(at) = rest.bytes().position(special) {
            f.write_str(&rest[..at])?;
            match rest.as_bytes()[at] {
                b'\n' => f.write_str("\\n"),
                b'"' => f.write_str("\\\""),
                b'\\' => f.write_str("\\\\"),
                control => write!(f, "\\u{control:04x}"),
            }?;
            rest = &rest[at + 1..];
        }
        f.write_str(rest)?;
        for byte in chunk.invalid() {
            write!(f, "\\udc{byte:02x}")?;
        }
    }
    f.write_char('"')
}
