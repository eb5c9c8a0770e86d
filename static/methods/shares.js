/** Chances as whole hundredths, so that their sum is exact. */

export const STEPS = 100;

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * Whole numbers that add up to `total`, in proportion to `weights`, by largest remainders.
 * Weights that are all zero count as equal.
 * @param {number} total
 * @param {number[]} weights Whole numbers.
 */
export function apportion(total, weights) {
  const used = sum(weights) ? weights : weights.map(() => 1);
  const whole = sum(used);
  const parts = used.map((weight) => Math.floor((weight * total) / whole));
  /** @param {number} at */
  const remainder = (at) => (used[at] * total) % whole;
  const byRemainder = [...used.keys()].sort((a, b) => remainder(b) - remainder(a));
  for (const at of byRemainder.slice(0, total - sum(parts))) parts[at] += 1;
  return parts;
}

export class Shares {
  /** @type {Set<number>} */
  #locked = new Set();
  /**
   * The values from before one state began to move. Rescaling from them keeps rounding from piling up.
   * @type {{state: number, values: number[]} | null}
   */
  #basis = null;

  /** @param {number[]} probabilities */
  constructor(probabilities) {
    this.values = apportion(
      STEPS,
      probabilities.map((p) => Math.round(p * 1e6)),
    );
  }

  get probabilities() {
    return this.values.map((value) => value / STEPS);
  }

  /** @param {number[]} values Earlier `values`, to go back to. */
  restore(values) {
    this.values = values;
    this.#basis = null;
  }

  /** @param {number} state */
  isLocked(state) {
    return this.#locked.has(state);
  }

  /**
   * @param {number} state
   * @param {boolean} locked
   */
  lock(state, locked) {
    if (locked) this.#locked.add(state);
    else this.#locked.delete(state);
    this.#basis = null;
  }

  /**
   * Bring a state as near to `value` as the locks allow, and rescale the other unlocked states in proportion.
   * @param {number} state
   * @param {number} value
   * @returns {boolean} False if the locks hold the state still.
   */
  move(state, value) {
    const others = [...this.values.keys()].filter((other) => other !== state && !this.isLocked(other));
    if (this.isLocked(state) || !others.length) return false;
    if (this.#basis?.state !== state) this.#basis = { state, values: [...this.values] };
    const room = sum([state, ...others].map((each) => this.values[each]));
    this.values[state] = Math.max(0, Math.min(room, Math.round(value)));
    const weights = others.map((other) => this.#basis.values[other]);
    apportion(room - this.values[state], weights).forEach((part, at) => {
      this.values[others[at]] = part;
    });
    return true;
  }
}
