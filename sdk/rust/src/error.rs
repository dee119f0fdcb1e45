use std::fmt;

/// The result of a plugin or a host call.
pub type Result<T> = std::result::Result<T, Error>;

/// The failure of a plugin or a host call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What kind of failure it is.
    pub code: Code,
    /// What the user reads.
    pub message: String,
}

impl Error {
    /// An error with a code. `"text".into()` gives one with [`Code::Failed`].
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }

    /// Puts what the error is about before its message.
    pub fn context(self, about: impl fmt::Display) -> Self {
        Self::new(self.code, format!("{about}: {}", self.message))
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(Code::Failed, message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(Code::Failed, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of an [`Error`].
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
            /// Any other code. Treat it like [`Code::Failed`].
            Other(String),
        }

        impl Code {
            /// The name in the ABI.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }
        }

        impl From<&str> for Code {
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other(name.into()),
                }
            }
        }
    };
}

codes! {
    /// Anything else.
    Failed = "failed",
    /// A field is missing or has the wrong type.
    Invalid = "invalid",
    /// The host has no such call.
    Unsupported = "unsupported",
    /// A capability is missing, or the call writes in check mode.
    Denied = "denied",
    /// A file, program, variable or action does not exist.
    NotFound = "not_found",
    /// An exclusive write found a file.
    Exists = "exists",
    /// The user may not do this.
    Permission = "permission",
    /// A file was expected.
    IsDirectory = "is_directory",
    /// A command's folder, or that of a file to write, is not there.
    NoFolder = "no_folder",
    /// From a lookup, test or filter, it makes the value undefined.
    Undefined = "undefined",
    /// The target does not answer.
    Unreachable = "unreachable",
    /// From an action, it fails the task without consulting `failed_when` or `until`.
    TaskFailed = "task_failed",
    /// From an action, it is reported as the action's failure and not the module's.
    ActionFailed = "action_failed",
}
