use crate::{map, Map, Value};

/// An action's result.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Outcome(pub Map);

impl Outcome {
    /// A success that did or did not change something.
    pub fn changed(changed: bool) -> Self {
        Self(map! { "changed" => changed })
    }

    /// A failure that, unlike an error, can carry further keys.
    pub fn failed(message: impl Into<String>) -> Self {
        Self(map! { "failed" => true, "msg" => message.into() })
    }

    /// The action did not apply.
    pub fn skipped(message: impl Into<String>) -> Self {
        Self(map! { "skipped" => true, "msg" => message.into() })
    }

    /// Sets any key.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key, value);
        self
    }

    /// Sets what `--diff` shows about `subject`, such as a path.
    pub fn with_diff(
        self,
        subject: &str,
        before: impl Into<Value>,
        after: impl Into<Value>,
    ) -> Self {
        let diff = map! {
            "before" => before, "after" => after,
            "before_header" => subject, "after_header" => subject,
        };
        self.with("diff", diff)
    }
}

impl From<Outcome> for Value {
    fn from(outcome: Outcome) -> Self {
        Self::Map(outcome.0)
    }
}

impl std::ops::Index<&str> for Outcome {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.0[key]
    }
}
