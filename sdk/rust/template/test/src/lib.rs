use troupe::{Request, Result, Value};

troupe::plugins! { test "@NAME@" => run }

fn run(request: &Request) -> Result<bool> {
    Ok(request.input != Value::Null && request.input.as_str() != Some(""))
}

#[test]
fn holds_unless_null_or_empty() {
    assert_eq!(run(&Request::default().with_input("text")), Ok(true));
    assert_eq!(run(&Request::default().with_input(0)), Ok(true));
    assert_eq!(run(&Request::default().with_input("")), Ok(false));
    assert_eq!(run(&Request::default()), Ok(false));
}
