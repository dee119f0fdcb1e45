use troupe::{Request, Result};

troupe::plugins! { filter "@NAME@" => run }

fn run(request: &Request) -> Result<String> {
    let suffix: String = request.arg("suffix")?;
    Ok(request.input::<String>()? + &suffix)
}

#[test]
fn adds_the_suffix_to_a_string_only() {
    let request = || Request::default().with_arg("suffix", "?");
    assert_eq!(run(&request().with_input("hello")), Ok("hello?".into()));
    assert!(run(&request().with_input(1)).is_err());
}
