// Small tools for numbers and times.

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * The index of the first of some rising values that is `value` or more.
 * @param {number[]} values
 * @param {number} value
 */
export function bisect(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The item with the lowest cost, if that is under `limit`.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} cost
 */
export function least(items, cost, limit = Infinity) {
  let [best, lowest] = [/** @type {Item | undefined} */ (undefined), limit];
  for (const item of items) {
    const own = cost(item);
    if (own < lowest) [best, lowest] = [item, own];
  }
  return best;
}

/**
 * Linear between the points `(xs[i], ys[i])`, and level beyond them.
 * @param {number} x
 * @param {number[]} xs rising
 * @param {number[]} ys
 */
export function interpolate(x, xs, ys) {
  const after = clamp(bisect(xs, x), 1, xs.length - 1);
  const share = clamp((x - xs[after - 1]) / (xs[after] - xs[after - 1]) || 0, 0, 1);
  return ys[after - 1] + share * (ys[after] - ys[after - 1]);
}

/** @param {number} seconds */
export function clock(seconds, digits = 0) {
  const rounded = Number(Math.max(seconds, 0).toFixed(digits));
  const rest = (rounded % 60).toFixed(digits);
  return `${Math.floor(rounded / 60)}:${rounded % 60 < 10 ? "0" : ""}${rest}`;
}
