import { fromBase64 } from "./base64";
import { nearestFloat } from "./decimal";
import { Result, fail, ok } from "./result";
import { stringOf } from "./text";
import { Kind, Value, list, mapping } from "./value";

/** Marks an object that stands for a value that JSON lacks. */
export const TAG = "$troupe";
/** Values nest 500 deep, and a tagged mapping takes three levels of JSON. */
export const MAX_DEPTH = 1600;
export const QUOTE = 34;
export const BACKSLASH = 92;

/** Reads JSON in the ABI's encoding. */
export function fromJSON(json: string): Result<Value> {
  const decoder = new Decoder(json);
  const value = decoder.value(0);
  decoder.skipSpace();
  if (value && decoder.at == json.length) return ok<Value>(value);
  return fail<Value>(`invalid JSON at character ${decoder.at}`, "invalid");
}

class Decoder {
  at: i32 = 0;

  constructor(private json: string) {}

  skipSpace(): void {
    for (let c = this.next(); c == 32 || c == 10 || c == 9 || c == 13; c = this.next()) this.at++;
  }

  value(depth: i32): Value | null {
    if (depth > MAX_DEPTH) return null;
    if (this.expect('"')) return this.quoted();
    if (this.take("[")) return this.container(list(), "]", depth);
    if (this.take("{")) return this.container(mapping(), "}", depth);
    if (this.take("true")) return Value.of(true);
    if (this.take("false")) return Value.of(false);
    return this.take("null") ? new Value() : this.number();
  }

  /** The next code unit, or -1 at the end. */
  @inline
  private next(): i32 {
    return this.json.charCodeAt(this.at);
  }

  private take(word: string): bool {
    if (this.next() != word.charCodeAt(0) || !this.json.startsWith(word, this.at)) return false;
    this.at += word.length;
    return true;
  }

  private expect(word: string): bool {
    this.skipSpace();
    return this.take(word);
  }

  private container(into: Value, closing: string, depth: i32): Value | null {
    while (!this.expect(closing)) {
      if (into.items.length > 0 && !this.expect(",")) return null;
      if (into.kind == Kind.Map) {
        const key = this.expect('"') ? this.quoted() : null;
        if (!key || !this.expect(":")) return null;
        into.keys.push(key);
      }
      const item = this.value(depth + 1);
      if (!item) return null;
      into.items.push(item);
    }
    return into.has(TAG) ? untag(into) : into;
  }

  private digits(): string {
    const start = this.at;
    while (this.next() >= 48 && this.next() <= 57) this.at++;
    return this.json.substring(start, this.at);
  }

  private number(): Value | null {
    const start = this.at;
    const negative = this.take("-");
    const whole = this.take("0") ? "0" : this.digits();
    if (whole == "") return null;
    const wholeEnd = this.at;
    let fraction = "";
    let exponent = 0;
    if (this.take(".") && (fraction = this.digits()) == "") return null;
    if (this.take("e") || this.take("E")) {
      const sign = !this.take("+") && this.take("-") ? -1 : 1;
      const digits = this.digits();
      if (digits == "") return null;
      exponent = sign * <i32>min(parseInt(digits), 1e9);
    }
    if (this.at > wholeEnd) {
      const size = nearestFloat(whole + fraction, exponent - fraction.length);
      return Value.of(negative ? -size : size);
    }
    const text = this.json.substring(start, this.at);
    const limit = negative ? "9223372036854775808" : "9223372036854775807";
    const fits = whole.length < limit.length || (whole.length == limit.length && whole <= limit);
    return fits ? Value.of(i64.parse(text, 10)) : new Value(Kind.BigInt, text);
  }

  /** Reads a string, after its opening quote. */
  private quoted(): Value | null {
    const start = this.at;
    let escaped = false;
    for (let c = this.next(); c != QUOTE; c = this.next()) {
      if (c < 32) return null;
      if (c == BACKSLASH) escaped = true;
      this.at += c == BACKSLASH ? 2 : 1;
    }
    const raw = this.json.substring(start, this.at++);
    return escaped ? unescape(raw) : Value.of(raw);
  }
}

function unescape(raw: string): Value | null {
  const units = new StaticArray<u16>(raw.length);
  let count = 0;
  for (let at = 0; at < raw.length; at++) {
    let unit = raw.charCodeAt(at);
    if (unit == BACKSLASH) {
      const letter = raw.charCodeAt(++at);
      unit = letter == 0x75 ? codeUnit(raw, (at += 4) - 3) : '\n"\\/\r\t\b\f'.charCodeAt(indexIn('n"\\/rtbf', letter));
      if (unit < 0) return null;
    }
    units[count++] = <u16>unit;
  }
  return Value.of(stringOf(units, count));
}

function indexIn(set: string, unit: i32): i32 {
  let index = set.length - 1;
  while (index >= 0 && set.charCodeAt(index) != unit) index--;
  return index;
}

/** The value of four hex digits, or -1. */
function codeUnit(raw: string, at: i32): i32 {
  let unit = 0;
  for (let i = 0; i < 4; i++) {
    const digit = indexIn("0123456789abcdefABCDEF", raw.charCodeAt(at + i));
    if (digit < 0) return -1;
    unit = (unit << 4) | (digit > 15 ? digit - 6 : digit);
  }
  return unit;
}

function untag(object: Value): Value | null {
  const tag = object.get(TAG).text;
  const value = object.get("value");
  const text = value.text;
  if (tag == "date") return new Value(Kind.Date, text);
  if (tag == "datetime") return new Value(Kind.DateTime, text);
  if (tag == "undefined") return new Value(Kind.Undefined, text);
  if (tag == "float") return Value.of<f64>(text == "inf" ? Infinity : text == "-inf" ? -Infinity : NaN);
  if (tag == "bytes") {
    const data = fromBase64(text);
    return data ? Value.of<Uint8Array>(data) : null;
  }
  if (tag != "map") return object;
  const pairs = mapping();
  for (let i = 0; i < value.items.length; i++) {
    const pair = value.items[i];
    if (pair.kind != Kind.List || pair.items.length != 2) return null;
    pairs.add(pair.at(0), pair.at(1));
  }
  return pairs;
}
