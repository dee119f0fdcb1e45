// In a string, a byte that is not UTF-8 is the lone surrogate U+DC80 to U+DCFF, as it is in the ABI.

/** Bytes that grow. */
export class Buffer {
  private store: Uint8Array = new Uint8Array(64);
  private size: i32 = 0;

  @inline
  byte(byte: i32): void {
    if (this.size == this.store.length) this.grow(1);
    unchecked((this.store[this.size++] = <u8>byte));
  }

  bytes(data: Uint8Array): void {
    if (this.size + data.length > this.store.length) this.grow(data.length);
    this.store.set(data, this.size);
    this.size += data.length;
  }

  ascii(text: string): void {
    for (let i = 0; i < text.length; i++) this.byte(text.charCodeAt(i));
  }

  /** Appends a code point as UTF-8. */
  point(point: i32): void {
    if (point < 0x80) return this.byte(point);
    const more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    this.byte((0xff80 >> more) | (point >> (6 * more)));
    for (let i = more - 1; i >= 0; i--) this.byte(0x80 | ((point >> (6 * i)) & 63));
  }

  finish(): Uint8Array {
    return this.store.subarray(0, this.size);
  }

  private grow(extra: i32): void {
    const larger = new Uint8Array(this.size * 2 + extra);
    larger.set(this.store);
    this.store = larger;
  }
}

export function isSurrogate(point: i32): bool {
  return point >= 0xd800 && point <= 0xdfff;
}

/** The string of the first count code units. */
export function stringOf(units: StaticArray<u16>, count: i32): string {
  return String.UTF16.decodeUnsafe(changetype<usize>(units), count * 2);
}

/** A string's UTF-8, with the bytes that textOf could not read restored. */
export function bytesOf(text: string): Uint8Array {
  const out = new Buffer();
  for (let i = 0; i < text.length; i++) {
    const point = text.codePointAt(i);
    if (point > 0xffff) i++;
    if (point >= 0xdc80 && point <= 0xdcff) out.byte(point);
    else out.point(isSurrogate(point) ? 0xfffd : point);
  }
  return out.finish();
}

/** Reads UTF-8. No byte is lost where it is invalid. */
export function textOf(data: Uint8Array): string {
  const units = new StaticArray<u16>(data.length);
  let count = 0;
  for (let at = 0; at < data.length; at++) {
    let point = <i32>data[at];
    if (point >= 0x80) {
      point = character(data, at);
      if (point < 0) point = 0xdc00 | data[at];
      else at += point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    }
    if (point > 0xffff) {
      units[count++] = <u16>(0xd7c0 + (point >> 10));
      point = 0xdc00 | (point & 0x3ff);
    }
    units[count++] = <u16>point;
  }
  return stringOf(units, count);
}

/** The code point of several bytes that starts at a position, or -1. */
function character(data: Uint8Array, at: i32): i32 {
  const lead = <i32>data[at];
  const more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  if (lead < 0xc2 || lead > 0xf4 || at + more >= data.length) return -1;
  let point = lead & (0x3f >> more);
  for (let i = 1; i <= more; i++) {
    if ((data[at + i] & 0xc0) != 0x80) return -1;
    point = (point << 6) | (data[at + i] & 63);
  }
  const least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
  return point < least || point > 0x10ffff || isSurrogate(point) ? -1 : point;
}
