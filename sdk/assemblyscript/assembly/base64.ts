import { Buffer } from "./text";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const PADDING = 61;

export function appendBase64(out: Buffer, data: Uint8Array): void {
  for (let at = 0; at < data.length; at += 3) {
    const left = data.length - at;
    let bits = 0;
    for (let i = 0; i < 3; i++) bits = (bits << 8) | (i < left ? <i32>data[at + i] : 0);
    for (let i = 0; i < 4; i++) out.byte(i <= left ? DIGITS.charCodeAt((bits >> (18 - 6 * i)) & 63) : PADDING);
  }
}

export function fromBase64(text: string): Uint8Array | null {
  const sixes = new StaticArray<i32>(128).fill(-1);
  for (let i = 0; i < 64; i++) sixes[DIGITS.charCodeAt(i)] = i;
  let end = text.length;
  while (text.charCodeAt(end - 1) == PADDING) end--;
  const data = new Uint8Array((end * 3) / 4);
  for (let i = 0, bits = 0, count = 0, size = 0; i < end; i++) {
    const six = sixes[min(text.charCodeAt(i), 127)];
    if (six < 0) return null;
    bits = (bits << 6) | six;
    if ((count += 6) >= 8) data[size++] = <u8>(bits >> (count -= 8));
  }
  return data;
}
