//! Seeded properties of the JSON codec. TROUPE_SEED chooses other cases.

use troupe::{map, Map, Value};

struct Random(u64);

impl Random {
    fn new() -> Self {
        Self(std::env::var("TROUPE_SEED").map_or(1, |seed| seed.parse().unwrap()))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e3779b97f4a7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    fn bytes(&mut self) -> Vec<u8> {
        let pieces = ["\"", "\\", "\n", "\0", "é", "😀", "$troupe", "a"];
        let piece = |r: &mut Self| match pieces.get(r.below(10)) {
            Some(piece) => piece.as_bytes().to_vec(),
            None => vec![r.next() as u8],
        };
        (0..self.below(5)).flat_map(|_| piece(self)).collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 9 } else { 13 }) {
            0 => Value::Null,
            1 => (self.below(2) == 0).into(),
            2 => (self.next() as i64 >> self.below(64)).into(),
            3 => (i128::from(self.next() as i64) << 40).into(),
            4 => f64::from_bits(self.next()).max(f64::NEG_INFINITY).into(),
            5 => (self.below(100) as f64).into(),
            6 => Value::Bytes(self.bytes()),
            7 | 8 => Value::text(self.bytes()),
            9 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            10 => Map::from_iter([(self.value(0), self.value(depth - 1))]).into(),
            _ => (0..self.below(4))
                .map(|_| (Value::text(self.bytes()), self.value(depth - 1)))
                .collect::<Map>()
                .into(),
        }
    }
}

#[test]
fn values_survive_a_round_trip() {
    let mut random = Random::new();
    for _ in 0..3000 {
        let value = random.value(4);
        assert_eq!(Value::from_json(value.to_string()), Ok(value));
    }
}

#[test]
fn damaged_text_is_refused_or_read_stably() {
    let mut random = Random::new();
    for _ in 0..3000 {
        let mut json = format!("[{}]", random.value(3)).into_bytes();
        let at = random.below(json.len());
        assert!(Value::from_json(&json[..at]).is_err());
        json[at] = b"\"\\{}[],:u0-e.\xff"[random.below(14)];
        if let Ok(value) = Value::from_json(&json) {
            assert_eq!(Value::from_json(value.to_string()), Ok(value));
        }
    }
}

#[test]
fn encodings_are_those_of_the_abi() {
    for (json, value) in [
        ("1.0", Value::Float(1.0)),
        ("18446744073709551615", u64::MAX.into()),
        (r#""a\udcff""#, Value::text(*b"a\xff")),
        (r#"{"b":1,"a":2}"#, map! { "b" => 1, "a" => 2 }.into()),
        (
            r#"{"$troupe":"map","value":[[1,2]]}"#,
            map! { 1 => 2 }.into(),
        ),
        (
            r#"{"$troupe":"bytes","value":"+/8="}"#,
            Value::Bytes(vec![251, 255]),
        ),
        (
            r#"{"$troupe":"date","value":"2020-01-02"}"#,
            Value::Date("2020-01-02".into()),
        ),
        (
            r#"{"$troupe":"float","value":"-inf"}"#,
            f64::NEG_INFINITY.into(),
        ),
    ] {
        assert_eq!(value.to_string(), json);
        assert_eq!(Value::from_json(json), Ok(value));
    }
    assert_eq!(Value::from_json(r#""\ud83d\udc80""#), Ok("💀".into()));
}

#[test]
fn what_is_not_json_is_refused() {
    for json in [
        "",
        "01",
        "1.",
        "-",
        "[1,]",
        "{1:2}",
        "\"\n\"",
        r#""\u+123""#,
        "1 2",
    ] {
        assert!(Value::from_json(json).is_err(), "{json}");
    }
    let deep = std::thread::Builder::new().stack_size(16 << 20);
    let deep = deep.spawn(|| Value::from_json("[".repeat(1 << 20)));
    assert!(deep.unwrap().join().unwrap().is_err());
}
