use crate::{Code, Error, Map, Result, Value};

/// A Rust type that an argument or a response can be read as.
pub trait FromValue: Sized {
    /// Converts, or says with [`Code::Invalid`] what was expected.
    fn from_value(value: Value) -> Result<Self>;
}

fn expected<T>(wanted: &str, found: &Value) -> Result<T> {
    let message = format!("expected {wanted}, found {}", found.type_name());
    Err(Error::new(Code::Invalid, message))
}

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

/// Null, or a missing argument, is `None`.
impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::from_value(value).map(Some),
        }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::List(items) => items.into_iter().map(T::from_value).collect(),
            other => expected("a list", &other),
        }
    }
}

macro_rules! variants {
    ($($type:ty, $variant:ident, $wanted:literal $(, $also:pat => $result:expr)?;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::$variant(value) => Ok(value),
                    $($also => $result,)?
                    other => expected($wanted, &other),
                }
            }
        }
    )*};
}

variants! {
    bool, Bool, "a boolean";
    f64, Float, "a number", Value::Int(n) => Ok(n as f64);
    Map, Map, "a mapping";
    String, String, "a string",
        Value::RawString(_) => Err(Error::new(Code::Invalid, "the string is not UTF-8"));
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl From<$type> for Value {
            fn from(n: $type) -> Self {
                i64::try_from(n).map_or_else(|_| Self::BigInt(n.to_string()), Self::Int)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::Int(n) => Self::try_from(n).ok(),
                    Value::BigInt(digits) => digits.parse().ok(),
                    other => return expected("an integer", &other),
                }
                .ok_or_else(|| Error::new(Code::Invalid, "the integer is out of range"))
            }
        }
    )*};
}

// Not u8, so that a Vec<u8> is never taken for a list of numbers.
integers!(i16 u16 i32 u32 i64 u64 i128 u128 isize usize);

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl<T: Clone + Into<Value>> From<&T> for Value {
    fn from(value: &T) -> Self {
        value.clone().into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl Value {
    /// Converts to a Rust type.
    pub fn to<T: FromValue>(self) -> Result<T> {
        T::from_value(self)
    }

    /// Converts a key of a mapping. As in the ABI, one that is absent is false, zero or empty.
    pub fn field<T: FromValue + Default>(&self, key: &str) -> Result<T> {
        let value: Option<T> = self[key].clone().to().map_err(|e| e.context(key))?;
        Ok(value.unwrap_or_default())
    }
}
