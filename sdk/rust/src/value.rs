/// Anything that a playbook can hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// The decimal digits of an integer that does not fit [`Value::Int`].
    BigInt(String),
    /// A float, which stays one even if it is whole.
    Float(f64),
    /// Text.
    String(String),
    /// Text that is not UTF-8, such as a program's output may be.
    RawString(Vec<u8>),
    /// YAML's `!!binary`.
    Bytes(Vec<u8>),
    /// A date in ISO 8601.
    Date(String),
    /// A timestamp in ISO 8601.
    DateTime(String),
    /// An undefined value and the reason, for a plugin with `accepts_undefined`.
    Undefined(String),
    /// A list.
    List(Vec<Value>),
    /// A mapping.
    Map(Map),
}

impl Value {
    /// Text from bytes that may not be UTF-8. None is lost.
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        String::from_utf8(bytes.into())
            .map_or_else(|e| Self::RawString(e.into_bytes()), Self::String)
    }

    /// The text, if this is a [`Value::String`].
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The bytes of any text or of binary data.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::String(text) => Some(text.as_bytes()),
            Self::RawString(bytes) | Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The type as a playbook's author knows it, such as `string` or `mapping`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Int(_) | Self::BigInt(_) => "integer",
            Self::Float(_) => "float",
            Self::String(_) | Self::RawString(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Date(_) => "date",
            Self::DateTime(_) => "datetime",
            Self::Undefined(_) => "undefined",
            Self::List(_) => "list",
            Self::Map(_) => "mapping",
        }
    }
}

/// `value["key"]` is null unless the value is a mapping with that key.
impl std::ops::Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        match self {
            Self::Map(map) => &map[key],
            _ => &Self::Null,
        }
    }
}

/// A mapping that keeps its order. Its keys may be any value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(pub(crate) Vec<(Value, Value)>);

impl Map {
    /// The value under a text key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.iter()
            .find_map(|(k, v)| (k.as_str() == Some(key)).then_some(v))
    }

    /// Sets a key. One that is there already keeps its place.
    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) {
        let key = key.into();
        match self.0.iter_mut().find(|(k, _)| *k == key) {
            Some(entry) => entry.1 = value.into(),
            None => self.0.push((key, value.into())),
        }
    }

    /// Takes a text key out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let at = self.iter().position(|(k, _)| k.as_str() == Some(key))?;
        Some(self.0.remove(at).1)
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.0.iter().map(|(k, v)| (k, v))
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `map["key"]` is null if the key is missing.
impl std::ops::Index<&str> for Map {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }
}

impl IntoIterator for Map {
    type Item = (Value, Value);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut map = Self::default();
        pairs.into_iter().for_each(|(k, v)| map.insert(k, v));
        map
    }
}

/// Builds a [`Map`]: `map! { "path" => "/etc/motd", "follow" => true }`.
#[macro_export]
macro_rules! map {
    () => { $crate::Map::default() };
    ($($key:expr => $value:expr),+ $(,)?) => {{
        let mut map = $crate::Map::default();
        $(map.insert($key, $value);)+
        map
    }};
}
