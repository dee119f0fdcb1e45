import { bytesOf } from "./text";

export enum Kind {
  Null,
  Bool,
  Int,
  /** An integer that does not fit 64 bits. Its text is the digits. */
  BigInt,
  Float,
  String,
  /** YAML's !!binary. */
  Bytes,
  /** Its text is in ISO 8601, as is a DateTime's. */
  Date,
  DateTime,
  /** Its text is the reason. Only a plugin with accepts_undefined sees one. */
  Undefined,
  List,
  /** It keeps its order, and its keys may be any value. */
  Map,
}

/** Anything that a playbook can hold. Read as another type, it is false, zero or empty. */
export class Value {
  private bits: i64 = 0;
  private data: Uint8Array | null = null;
  private keyArray: Value[] | null = null;
  private itemArray: Value[] | null = null;

  /** Without arguments it is null. The kinds that are text are made here: new Value(Kind.Date, "2024-02-29"). */
  constructor(
    readonly kind: Kind = Kind.Null,
    readonly text: string = "",
  ) {
    if (kind == Kind.Map) this.keyArray = [];
    if (kind >= Kind.List) this.itemArray = [];
  }

  /** Converts a boolean, a number, a string, a Uint8Array, a Value or an array of those. */
  static of<T>(from: T): Value {
    if (isBoolean<T>()) return Value.scalar(Kind.Bool, <i64>from);
    else if (isFloat<T>()) return Value.scalar(Kind.Float, reinterpret<i64>(<f64>from));
    else if (isInteger<T>()) {
      if (!isSigned<T>() && <i64>from < 0) return new Value(Kind.BigInt, (<u64>from).toString());
      return Value.scalar(Kind.Int, <i64>from);
    } else if (changetype<usize>(from) == 0) return new Value();
    else if (isString<T>()) return new Value(Kind.String, changetype<string>(from));
    else if (isArray<T>()) {
      const result = list();
      for (let i = 0; i < from.length; i++) result.push(from[i]);
      return result;
    } else if (idof<T>() == idof<Uint8Array>()) {
      const result = new Value(Kind.Bytes);
      result.data = changetype<Uint8Array>(from);
      return result;
    } else if (idof<T>() == idof<Value>()) return changetype<Value>(from);
    else ERROR("a Value is made from a boolean, number, string, Uint8Array, Value or array");
  }

  private static scalar(kind: Kind, bits: i64): Value {
    const value = new Value(kind);
    value.bits = bits;
    return value;
  }

  get isNull(): bool {
    return this.kind == Kind.Null;
  }

  get bool(): bool {
    return this.kind == Kind.Bool && this.bits != 0;
  }

  get int(): i64 {
    return this.kind == Kind.Int ? this.bits : 0;
  }

  /** An integer is converted. */
  get float(): f64 {
    if (this.kind == Kind.BigInt) return parseFloat(this.text);
    return this.kind == Kind.Float ? reinterpret<f64>(this.bits) : <f64>this.int;
  }

  /** Binary data, or the UTF-8 of text. */
  get bytes(): Uint8Array {
    const data = this.data;
    return data ? data : bytesOf(this.text);
  }

  /** A list's items, or a mapping's values. */
  get items(): Value[] {
    const items = this.itemArray;
    return items ? items : [];
  }

  get keys(): Value[] {
    const keys = this.keyArray;
    return keys ? keys : [];
  }

  /** A list's item, or null. */
  at(index: i32): Value {
    return this.kind == Kind.List && index >= 0 && index < this.items.length ? this.items[index] : new Value();
  }

  /** A mapping's value, or null. */
  get(key: string): Value {
    const index = this.indexOf(key);
    return index < 0 ? new Value() : this.items[index];
  }

  has(key: string): bool {
    return this.indexOf(key) >= 0;
  }

  /** Sets a key of a mapping. One that is there already keeps its place. */
  set<T>(key: string, value: T): Value {
    const index = this.indexOf(key);
    if (index < 0) return this.add(key, value);
    this.items[index] = Value.of(value);
    return this;
  }

  /** Adds a key of any type to a mapping. It must be new. */
  add<K, T>(key: K, value: T): Value {
    assert(this.kind == Kind.Map, "the value is not a mapping");
    this.keys.push(Value.of(key));
    this.items.push(Value.of(value));
    return this;
  }

  push<T>(item: T): Value {
    assert(this.kind == Kind.List, "the value is not a list");
    this.items.push(Value.of(item));
    return this;
  }

  private indexOf(key: string): i32 {
    const keys = this.keyArray;
    for (let i = 0; keys && i < keys.length; i++) {
      if (keys[i].kind == Kind.String && keys[i].text == key) return i;
    }
    return -1;
  }
}

export function list(): Value {
  return new Value(Kind.List);
}

export function mapping(): Value {
  return new Value(Kind.Map);
}

/** An action's result, to which set adds keys. */
export function outcome(changed: bool): Value {
  return mapping().set("changed", changed);
}

/** What --diff shows about a subject, such as a path. It goes under a result's key "diff". */
export function diff(subject: string, before: string, after: string): Value {
  return mapping().set("before", before).set("after", after).set("before_header", subject).set("after_header", subject);
}
