use crate::{map, File, Output, Request, Result, Value};

/// The calls that act on the machine that runs troupe.
#[derive(Clone, Copy)]
pub struct Controller<'a>(pub(crate) &'a Request);

impl Controller<'_> {
    /// Searches as Ansible does, in a subfolder such as `files`. It needs `controller.read`.
    pub fn find(self, subfolder: &str, name: &str) -> Result<String> {
        let message = map! { "name" => name, "subfolder" => subfolder };
        self.0.call("controller.find", message)
    }

    /// Describes a file, if there is one. It needs `controller.read`.
    pub fn stat(self, path: &str, follow: bool) -> Result<Option<File>> {
        let message = map! { "path" => path, "follow" => follow };
        self.0.call("controller.stat", message)
    }

    /// A file's content, decrypted if it is a vault. It needs `controller.read`.
    pub fn read(self, path: &str) -> Result<Vec<u8>> {
        let message = map! { "path" => path };
        Ok(self.0.call_data("controller.read", message, &[])?.data)
    }

    /// Writes a file, which gets `mode` if it is new. It needs `controller.write`.
    pub fn write(self, path: &str, data: &[u8], mode: u32) -> Result<()> {
        let message = map! { "path" => path, "mode" => mode };
        self.0
            .call_data("controller.write", message, data)
            .map(drop)
    }

    /// Runs a program, whose stderr becomes a warning. It needs `controller.exec`.
    pub fn exec(self, argv: &[&str]) -> Result<Output> {
        let message = map! { "argv" => Value::from_iter(argv) };
        let response = self.0.call_data("controller.exec", message, &[])?;
        Ok(Output {
            status: response.value.field("status")?,
            stdout: response.data,
            stderr: Vec::new(),
        })
    }

    /// An environment variable, if it is set. It needs `controller.environment`.
    pub fn environment(self, name: &str) -> Result<Option<String>> {
        let message = map! { "name" => name };
        self.0.call("controller.environment", message)
    }
}
