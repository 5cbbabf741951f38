/** Accepts a decimal point or comma. Other text is returned unchanged, for Python to reject. */
export function parseNumber(text: string): number | string {
  return /^\s*-?\d+([.,]\d+)?\s*$/.test(text) ? Number(text.replace(",", ".")) : text;
}
