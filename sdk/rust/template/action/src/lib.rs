use troupe::{Code, Outcome, Request, Result, Value, Writing};

troupe::plugins! { action "@NAME@" => run }

fn run(request: &Request) -> Result<Outcome> {
    let path: String = request.arg("path")?;
    let text: String = request.arg("text")?;
    let target = request.target();
    let old = match target.read(&path) {
        Ok(old) if old == text.as_bytes() => return Ok(Outcome::changed(false)),
        Err(error) if error.code == Code::NotFound => Vec::new(),
        other => other?,
    };
    if !request.check_mode {
        target.write(&path, text.as_bytes(), Writing::default())?;
    }
    let mut outcome = Outcome::changed(true);
    if request.diff {
        outcome = outcome.with_diff(&path, Value::text(old), text);
    }
    Ok(outcome)
}

#[test]
fn writes_except_in_check_mode() {
    for (check_mode, wanted) in [(false, b"new"), (true, b"old")] {
        let file = std::rc::Rc::new(std::cell::RefCell::new(b"old".to_vec()));
        let on_target = file.clone();
        let mut request = Request::default()
            .with_arg("path", "/etc/motd")
            .with_arg("text", "new")
            .with_host(move |op, _, data| {
                if op == "target.write" {
                    on_target.replace(data.to_vec());
                }
                Ok(troupe::Response::new(
                    Value::Null,
                    on_target.borrow().clone(),
                ))
            });
        request.check_mode = check_mode;
        assert_eq!(run(&request), Ok(Outcome::changed(true)));
        assert_eq!(*file.borrow(), wanted);
    }
}
