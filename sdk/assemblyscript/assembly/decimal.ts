// The standard library's parseFloat can be wrong in the last digit, so this divides exactly.

/** An integer of any size, in limbs of 32 bits with the lowest first and no zero at the top. */
class Natural {
  private limbs: u32[] = [];

  get bitLength(): i32 {
    const count = this.limbs.length;
    return count ? count * 32 - <i32>clz(this.limbs[count - 1]) : 0;
  }

  multiplyAdd(factor: u32, addend: u32 = 0): void {
    let carry = <u64>addend;
    for (let i = 0; i < this.limbs.length; i++, carry >>= 32) {
      carry += <u64>this.limbs[i] * factor;
      this.limbs[i] = <u32>carry;
    }
    if (carry) this.limbs.push(<u32>carry);
  }

  shiftLeft(count: i32): void {
    for (; count > 0; count -= 31) this.multiplyAdd((<u32>1) << min(count, 31));
  }

  less(other: Natural): bool {
    let i = this.limbs.length;
    if (i != other.limbs.length) return i < other.limbs.length;
    while (--i >= 0) if (this.limbs[i] != other.limbs[i]) return this.limbs[i] < other.limbs[i];
    return false;
  }

  subtract(other: Natural): void {
    const limbs = this.limbs;
    let borrow: i64 = 0;
    for (let i = 0; i < limbs.length; i++, borrow >>= 32) {
      borrow += <i64>limbs[i] - <i64>(i < other.limbs.length ? other.limbs[i] : 0);
      limbs[i] = <u32>borrow;
    }
    while (limbs.length && limbs[limbs.length - 1] == 0) limbs.pop();
  }
}

/** The float that is nearest to digits times 10 to the exponent. */
export function nearestFloat(digits: string, exponent: i32): f64 {
  const top = new Natural();
  const bottom = new Natural();
  for (let i = 0; i < digits.length; i++) top.multiplyAdd(10, digits.charCodeAt(i) - 48);
  if (top.bitLength == 0 || exponent + digits.length < -330) return 0;
  if (exponent > 310) return Infinity;
  bottom.multiplyAdd(1, 1);
  for (let i = abs(exponent); i > 0; i--) (exponent > 0 ? top : bottom).multiplyAdd(10);

  // Bring the quotient between 1 and 2, then divide bit by bit, with one more for rounding.
  let power = top.bitLength - bottom.bitLength;
  (power > 0 ? bottom : top).shiftLeft(abs(power));
  if (top.less(bottom)) {
    top.shiftLeft(1);
    power--;
  }
  const precision = min(53, power + 1075);
  let bits: u64 = 0;
  for (let i = 0; i <= precision; i++, top.shiftLeft(1)) {
    bits <<= 1;
    if (top.less(bottom)) continue;
    top.subtract(bottom);
    bits |= 1;
  }
  const roundUp = (bits & 1) != 0 && ((bits & 2) != 0 || top.bitLength > 0);
  return NativeMath.scalbn(<f64>((bits >> 1) + <u64>roundUp), power - precision + 1);
}
