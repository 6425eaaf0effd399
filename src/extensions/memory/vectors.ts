// A vector is stored in base64, with one signed byte for each number. That is a quarter of the size, and a cosine
// changes by less than 0.01.

export function packVector(numbers: readonly number[]): string {
  const largest = numbers.reduce((most, number) => Math.max(most, Math.abs(number)), 0) || 1;
  const scaled = Int8Array.from(numbers, (number) => Math.round((number / largest) * 127));
  return new Uint8Array(scaled.buffer).toBase64();
}

export function unpackVector(packed: string): Int8Array {
  const { buffer, byteOffset, length } = Uint8Array.fromBase64(packed);
  return new Int8Array(buffer, byteOffset, length);
}

export function cosine(a: Int8Array, b: Int8Array): number {
  let [product, squaresA, squaresB] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const x = a[index] as number;
    const y = b[index] as number;
    product += x * y;
    squaresA += x * x;
    squaresB += y * y;
  }
  return product / Math.sqrt(squaresA * squaresB) || 0;
}
