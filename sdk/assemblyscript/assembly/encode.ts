import { appendBase64 } from "./base64";
import { BACKSLASH, MAX_DEPTH, QUOTE, TAG } from "./decode";
import { Buffer, isSurrogate, textOf } from "./text";
import { Kind, Value } from "./value";

/** Writes JSON in the ABI's encoding. */
export function toJSON(value: Value): string {
  return textOf(encode(value).finish());
}

export function encode(value: Value, out: Buffer = new Buffer(), depth: i32 = 0): Buffer {
  if (depth > MAX_DEPTH) throw new Error("a value is nested too deeply, or holds itself");
  const kind = value.kind;
  if (kind == Kind.Null) out.ascii("null");
  else if (kind == Kind.Bool) out.ascii(value.bool ? "true" : "false");
  else if (kind == Kind.Int) out.ascii(value.int.toString());
  else if (kind == Kind.BigInt) out.ascii(value.text);
  else if (kind == Kind.Float) number(out, value.float);
  else if (kind == Kind.String) quoted(out, value.text);
  else if (kind == Kind.Date) tagged(out, "date", value.text);
  else if (kind == Kind.DateTime) tagged(out, "datetime", value.text);
  else if (kind == Kind.Undefined) tagged(out, "undefined", value.text);
  else if (kind == Kind.Bytes) {
    out.ascii(`{"${TAG}":"bytes","value":"`);
    appendBase64(out, value.bytes);
    out.ascii('"}');
  } else container(out, value, depth);
  return out;
}

function container(out: Buffer, value: Value, depth: i32): void {
  const isMap = value.kind == Kind.Map;
  const pairs = isMap && value.keys.some((key) => key.kind != Kind.String || key.text == TAG);
  out.ascii(pairs ? `{"${TAG}":"map","value":[` : isMap ? "{" : "[");
  for (let i = 0; i < value.items.length; i++) {
    if (i > 0) out.ascii(",");
    if (pairs) out.ascii("[");
    if (isMap) encode(value.keys[i], out, depth + 1).ascii(pairs ? "," : ":");
    encode(value.items[i], out, depth + 1);
    if (pairs) out.ascii("]");
  }
  out.ascii(pairs ? "]}" : isMap ? "}" : "]");
}

function number(out: Buffer, x: f64): void {
  if (!isFinite(x)) return tagged(out, "float", isNaN(x) ? "nan" : x > 0 ? "inf" : "-inf");
  if (NativeMath.signbit(x)) out.ascii("-");
  out.ascii(abs(x).toString());
}

function tagged(out: Buffer, tag: string, text: string): void {
  out.ascii(`{"${TAG}":"${tag}","value":`);
  quoted(out, text);
  out.ascii("}");
}

function quoted(out: Buffer, text: string): void {
  out.byte(QUOTE);
  for (let i = 0; i < text.length; i++) {
    const point = text.codePointAt(i);
    if (point > 0xffff) i++;
    if (point == QUOTE || point == BACKSLASH || point == 10) {
      out.byte(BACKSLASH);
      out.byte(point == 10 ? 0x6e : point);
    } else if (point < 32 || isSurrogate(point)) {
      out.ascii("\\u");
      for (let shift = 12; shift >= 0; shift -= 4) out.byte("0123456789abcdef".charCodeAt((point >> shift) & 15));
    } else out.point(point);
  }
  out.byte(QUOTE);
}
