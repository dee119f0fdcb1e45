use crate::{base64, Code, Error, Map, Result, Value};

/// Marks an object that stands for a value that JSON lacks.
pub(crate) const TAG: &str = "$troupe";

/// Values nest 500 deep, and a tagged mapping takes three levels of JSON.
const MAX_DEPTH: usize = 1600;

impl Value {
    /// Reads JSON in the ABI's encoding.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        let json = json.as_ref();
        let mut decoder = Decoder { json, at: 0 };
        let value = decoder.value(0).filter(|_| decoder.peek().is_none());
        value.ok_or_else(|| {
            let message = format!("invalid JSON at byte {}", decoder.at);
            Error::new(Code::Invalid, message)
        })
    }
}

struct Decoder<'a> {
    json: &'a [u8],
    at: usize,
}

impl Decoder<'_> {
    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> &[u8] {
        let rest = &self.json[self.at..];
        let count = rest.iter().take_while(|&&b| wanted(b)).count();
        self.at += count;
        &rest[..count]
    }

    fn peek(&mut self) -> Option<u8> {
        self.skip(|b| matches!(b, b' ' | b'\t' | b'\r' | b'\n'));
        self.json.get(self.at).copied()
    }

    fn take(&mut self, word: &str) -> bool {
        let found = self.json[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.peek()? {
            _ if depth > MAX_DEPTH => None,
            b'"' => self.text(),
            b'[' => self.items(b']', |d| d.value(depth + 1)).map(Value::List),
            b'{' => untag(Map(self.items(b'}', |d| {
                let key = d.text()?;
                d.expect(b':')?;
                Some((key, d.value(depth + 1)?))
            })?)),
            b'-' | b'0'..=b'9' => self.number(),
            _ if self.take("true") => Some(Value::Bool(true)),
            _ if self.take("false") => Some(Value::Bool(false)),
            _ => self.take("null").then_some(Value::Null),
        }
    }

    fn items<T>(&mut self, closing: u8, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        self.at += 1;
        while self.expect(closing).is_none() {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn digits(&mut self) -> Option<()> {
        self.skip(|b| b.is_ascii_digit()).first().map(|_| ())
    }

    fn number(&mut self) -> Option<Value> {
        let start = self.at;
        self.take("-");
        if !self.take("0") {
            self.digits()?;
        }
        let whole = self.at;
        if self.take(".") {
            self.digits()?;
        }
        if self.take("e") || self.take("E") {
            let _ = self.take("+") || self.take("-");
            self.digits()?;
        }
        let text = std::str::from_utf8(&self.json[start..self.at]).ok()?;
        if self.at > whole {
            return text.parse().ok().map(Value::Float);
        }
        let big = |_| Value::BigInt(text.into());
        Some(text.parse().map_or_else(big, Value::Int))
    }

    fn text(&mut self) -> Option<Value> {
        self.expect(b'"')?;
        let mut out = Vec::new();
        loop {
            out.extend_from_slice(self.skip(|b| b >= b' ' && b != b'"' && b != b'\\'));
            match *self.json.get(self.at..)? {
                [b'"', ..] => break self.at += 1,
                [b'\\', b'u', ..] => self.unicode(&mut out)?,
                [b'\\', letter, ..] => {
                    let index = b"n\"\\/rtbf".iter().position(|&b| b == letter)?;
                    out.push(b"\n\"\\/\r\t\x08\x0c"[index]);
                    self.at += 2;
                }
                _ => return None,
            }
        }
        Some(Value::text(out))
    }

    fn code_unit(&self) -> Option<u32> {
        let hex = self.json[self.at..].strip_prefix(b"\\u")?.get(..4)?;
        hex.iter()
            .try_fold(0, |unit, &b| Some(unit << 4 | char::from(b).to_digit(16)?))
    }

    fn unicode(&mut self, out: &mut Vec<u8>) -> Option<()> {
        let mut point = self.code_unit()?;
        self.at += 6;
        if let (0xd800..=0xdbff, Some(low @ 0xdc00..=0xdfff)) = (point, self.code_unit()) {
            point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
            self.at += 6;
        }
        if let 0xdc80..=0xdcff = point {
            out.push(point as u8);
        } else {
            let character = char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Some(())
    }
}

fn untag(mut map: Map) -> Option<Value> {
    let text = || map["value"].as_str();
    Some(match map[TAG].as_str() {
        Some("date") => Value::Date(text()?.into()),
        Some("datetime") => Value::DateTime(text()?.into()),
        Some("undefined") => Value::Undefined(text().unwrap_or_default().into()),
        Some("bytes") => Value::Bytes(base64::decode(text()?)?),
        Some("float") => Value::Float(text()?.parse().ok()?),
        Some("map") => {
            let pairs: Vec<Vec<Value>> = map.remove("value")?.to().ok()?;
            let entry = |pair| <[Value; 2]>::try_from(pair).ok().map(Into::into);
            Value::Map(Map(pairs.into_iter().map(entry).collect::<Option<_>>()?))
        }
        _ => Value::Map(map),
    })
}
