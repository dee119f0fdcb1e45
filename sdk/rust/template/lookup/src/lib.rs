use troupe::{Request, Result};

troupe::plugins! { lookup "@NAME@" => run }

fn run(request: &Request) -> Result<Vec<String>> {
    let greeting: String = request.arg("greeting")?;
    (0..request.terms.len())
        .map(|i| Ok(format!("{greeting}, {}!", request.term::<String>(i)?)))
        .collect()
}

#[test]
fn greets_each_term() {
    let request = Request::default().with_arg("greeting", "Hi");
    let greetings = run(&request.with_term("Ann").with_term("Bo"));
    assert_eq!(greetings.unwrap(), ["Hi, Ann!", "Hi, Bo!"]);
}
