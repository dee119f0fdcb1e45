use troupe::{map, Command, Job, Outcome, Request, Result, Value, Writing};

troupe::plugins! { action "calls" => calls }

fn calls(r: &Request) -> Result<Outcome> {
    assert!(r.args.get("crash").is_none(), "on purpose");
    let (target, controller) = (r.target(), r.controller());
    if r.is_async {
        target.start_job(Job { command: Command::shell("sleep 60"), ..Job::default() })?;
        return Ok(Outcome::default());
    }
    if let Some(id) = r.args["job"].as_str() {
        let seen = vec![
            target.job_status(id)?.is_some(),
            target.stop_job(id)?,
            target.remove_job(id)?,
            target.job_status(id)?.is_some(),
        ];
        return Ok(Outcome::changed(false).with("seen", seen));
    }
    let dir: String = r.arg("dir")?;
    let (one, two) = (format!("{dir}/one"), format!("{dir}/two"));
    target.write(&one, b"one", Writing { mode: Some("0640"), parents: true, ..Writing::default() })?;
    assert_eq!(target.list(&dir, 1)?[0].path, "one");
    let file = target.stat(&one, false)?.unwrap();
    let command = Command::shell("printf \"$V \"; cat; printf err >&2; exit 3");
    let ran = target.exec(command.dir(&dir).env("V", "v").stdin("in"))?;
    controller.write(&two, b"two", 0o600)?;
    r.set_variables(map! { "chosen" => 7 })?;
    r.log(3, "logged")?;
    r.warn("warned")?;
    assert!(r.now()? > 1e9 && r.parse_yaml("yes")? == true.into() && r.evaluate::<i32>("1 + 1", map! {})? == 2);
    let seen: Vec<Value> = vec![
        file.kind.into(),
        file.mode.into(),
        file.size.into(),
        target.stat("/no/such/file", false)?.is_some().into(),
        Value::text(target.read(&one)?),
        ran.status.into(),
        Value::text(ran.stdout),
        Value::text(ran.stderr),
        Value::text(target.script("printf %s \"$1\"", &["a b"])?.stdout),
        r.variable("answer")?,
        r.render("{{ answer + more }}", map! { "more" => 1 })?,
        r.run_action("ping", map! {})?["ping"].clone(),
        controller.stat(&two, false)?.unwrap().size.into(),
        Value::text(controller.read(&two)?),
        Value::text(controller.exec(&["printf", "out"])?.stdout),
        controller.environment("NO_SUCH_VARIABLE")?.into(),
        (controller.find("files", "made/two")? == two).into(),
        r.hash("sha1", b"abc")?.into(),
        r.random(5)?.len().into(),
    ];
    Ok(Outcome::changed(false).with("seen", seen))
}
