// Seeded properties of the JSON codec. TROUPE_SEED chooses other cases.
import { Kind, Value, bytesOf, fromJSON, list, mapping, textOf, toJSON } from "../index";

@external("test", "seed")
declare function chosenSeed(): i32;

let state = <u64>chosenSeed();

function next(): u64 {
  state += 0x9e3779b97f4a7c15;
  const mixed = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  return mixed ^ (mixed >> 31);
}

function below(limit: i32): i32 {
  return <i32>(next() % <u64>limit);
}

function randomBytes(): Uint8Array {
  const pieces = ['"', "\\", "\n", "\0", "é", "😀", "$troupe", "\udced\udcb2\udc80", "\udcc0\udc80"];
  let text = "";
  for (let n = below(5); n > 0; n--) text += below(3) ? pieces[below(9)] : String.fromCharCode(0xdc80 + below(128));
  return bytesOf(text);
}

function randomValue(depth: i32): Value {
  const kind = below(depth > 0 ? 20 : Kind.List);
  if (kind == Kind.Null) return new Value();
  if (kind == Kind.Bool) return Value.of(below(2) == 0);
  if (kind == Kind.Int) return Value.of((<i64>next()) >> below(64));
  if (kind == Kind.BigInt) return Value.of(next() | ((<u64>1) << 63));
  if (kind == Kind.Float) return Value.of(below(2) ? reinterpret<f64>(next() >> below(16)) : -(<f64>below(100)));
  if (kind == Kind.Bytes) return Value.of(randomBytes());
  if (kind < Kind.List) return new Value(kind, textOf(randomBytes()));
  const container = kind % 2 ? mapping() : list();
  for (let n = below(4); n > 0; n--) {
    if (kind % 2) container.add(below(8) ? Value.of(textOf(randomBytes())) : randomValue(0), randomValue(depth - 1));
    else container.push(randomValue(depth - 1));
  }
  return container;
}

function sameItems(a: Value[], b: Value[]): bool {
  for (let i = 0; i < min(a.length, b.length); i++) if (!same(a[i], b[i])) return false;
  return a.length == b.length;
}

function same(a: Value, b: Value): bool {
  const scalars = a.bool == b.bool && a.int == b.int && Object.is(a.float, b.float) && a.text == b.text;
  return a.kind == b.kind && scalars && a.bytes.join() == b.bytes.join() && sameItems(a.keys, b.keys) && sameItems(a.items, b.items);
}

function survives(value: Value): void {
  assert(same(value, fromJSON(toJSON(value)).value), toJSON(value));
}

function encodes(value: Value, json: string): void {
  assert(toJSON(value) == json, toJSON(value));
  survives(value);
}

for (let i = 0; i < 2000; i++) {
  survives(randomValue(3));
  const data = randomBytes();
  assert(bytesOf(textOf(data)).join() == data.join());

  // Damaged text is refused, or read stably.
  const json = toJSON(list().push(randomValue(2)));
  const at = below(json.length);
  assert(fromJSON(json.substring(0, at)).failed, json);
  const damaged = fromJSON(json.substring(0, at) + '"\\{}[],:u0-e.'.charAt(below(13)) + json.substring(at + 1));
  if (!damaged.failed) survives(damaged.value);
}

encodes(Value.of(1.0), "1.0");
encodes(Value.of(i64.MIN_VALUE), "-9223372036854775808");
encodes(Value.of(u64.MAX_VALUE), "18446744073709551615");
encodes(Value.of("a\udcffé"), '"a\\udcffé"');
encodes(mapping().set("b", 1).set("a", true), '{"b":1,"a":true}');
encodes(mapping().add(1, 2), '{"$troupe":"map","value":[[1,2]]}');
encodes(Value.of(bytesOf("\udcfb\udcff")), '{"$troupe":"bytes","value":"+/8="}');
encodes(Value.of<f64>(-Infinity), '{"$troupe":"float","value":"-inf"}');
assert(bytesOf(fromJSON('"\\ud83d\\uDC80"').value.text).join() == "240,159,146,128");

assert(fromJSON("9007199254740993.0").value.float == 9007199254740992.0);
assert(fromJSON("9007199254740993.0000000000000000001").value.float == 9007199254740994.0);
assert(fromJSON("2.4703282292062328e-324").value.float == f64.MIN_VALUE);
assert(fromJSON("2.4703282292062327e-324").value.float == 0);
assert(fromJSON("1.7976931348623159e308").value.float == Infinity);

["", "01", "1.", "-", "[1,]", "{1:2}", '"\n"', '"\\u+123"', '"\\', "1 2", "[".repeat(1 << 16)].forEach((json) => {
  assert(fromJSON(json).failed, json);
});
