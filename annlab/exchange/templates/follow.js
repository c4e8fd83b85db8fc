// Evaluates the steps of annlab/constraints/plan.py, for one row. The parts of a mixture at
// `pins.places` stay as they are; unless `pins.firm`, they give way once the others cannot.
function follow(steps, before, place, value, pins = { places: [] }) {
  const after = before.slice();
  after[place] = value;
  for (const step of steps) STEPS[step.kind](step, before, after, pins);
  return after;
}

const sum = (items, term) => items.reduce((total, item, k) => total + term(item, k), 0);

// These follow annlab/constraints/constraint.py. A step names a constraint by its place among the
// page's CONSTRAINTS.
function side(constraint, name, row) {
  const value = constraint[name](row);
  if (Number.isFinite(value)) return value;
  return constraint.sign === "=" ? 0 : Math.sign(value) * 1e100 || 0;
}

const computed = (constraint, row) => side(constraint, "right", row);

const misfit = (constraint, row) =>
  (constraint.sign === ">=" ? -1 : 1) * (side(constraint, "left", row) - computed(constraint, row));

function holds(constraint, row) {
  const { typical, limits } = constraint;
  const unit = typical ? Math.abs(computed(constraint, row)) + typical : 1;
  return misfit(constraint, row) / unit >= limits[0] && misfit(constraint, row) / unit <= limits[1];
}

function slope(constraint, row, place) {
  const span = constraint.spans[place],
    moved = row.slice();
  moved[place] += 1e-7 * Math.min(Math.max(Math.abs(row[place]), 1e-3 * span), span);
  return (misfit(constraint, moved) - misfit(constraint, row)) / (moved[place] - row[place]);
}

const STEPS = {
  Shift({ sources, targets, rates }, before, after) {
    targets.forEach((target, j) => {
      after[target] += sum(sources, (source, k) => (after[source] - before[source]) * rates[k][j]);
    });
  },
  Interpolate({ source, targets, x, y }, _, after) {
    const left = Math.max(x.filter((knot) => knot <= after[source]).length - 1, 0);
    const right = after[source] > x[left] ? Math.min(left + 1, x.length - 1) : left;
    const share = right > left ? (after[source] - x[left]) / (x[right] - x[left]) : 0;
    targets.forEach((target, j) => (after[target] = y[j][left] + share * (y[j][right] - y[j][left])));
  },
  Fill({ parts, fixed, usual, total }, before, after, pins) {
    const pinned = parts.map((part, k) => !fixed[k] && pins.places.includes(part));
    const free = parts.map((_, k) => !fixed[k] && !pinned[k]);
    const rest = Math.max(total - sum(parts, (part, k) => after[part] * fixed[k]), 0);
    const held = sum(parts, (part, k) => before[part] * pinned[k]);
    const share = (chosen, amount) => {
      const shares = parts.map((part, k) => (Math.max(before[part], 0) + 1e-12 * usual[k]) * chosen[k]);
      const scale = amount / sum(shares, (each) => each);
      parts.forEach((part, k) => chosen[k] && (after[part] = scale * shares[k]));
    };
    share(free, rest - held > 1e-12 * total ? rest - held : 0);
    if (!pins.firm && (held > rest || !free.includes(true))) share(pinned, rest);
  },
  Compute(step, before, after) {
    const formula = CONSTRAINTS[step.formula];
    after[formula.subject] = computed(formula, after) + misfit(formula, before);
  },
  Solve({ formula: number, part, ends: [low, high], steps }, before, after, pins) {
    const formula = CONSTRAINTS[number];
    const gap = misfit(formula, before);
    if (Math.abs(misfit(formula, after) - gap) <= 1e-12 * formula.typical) return;
    const moved = (share) => follow(steps, after, part, low + share * (high - low), { places: pins.places });
    const rising = Math.sign(computed(formula, moved(2 / 3)) - computed(formula, moved(1 / 3)));
    let share = 0.5;
    for (let halving = 2; halving < 52; halving++)
      share += (rising * Math.sign(misfit(formula, moved(share)) - gap)) / 2 ** halving;
    after.set(moved(share));
  },
  // Without a row `before`, the misfits become zero.
  Restore({ constraints, movable, limits }, before, after) {
    const low = after.map((value, k) => Math.min(value, limits[0][k]));
    const high = after.map((value, k) => Math.max(value, limits[1][k]));
    for (let sweep = 0; sweep < 100; sweep++) {
      const start = after.slice();
      for (const constraint of constraints.map((number) => CONSTRAINTS[number])) {
        const { places, spans, sign } = constraint;
        const gap = misfit(constraint, after) - (before ? misfit(constraint, before) : 0);
        const excess = sign === "=" ? gap : Math.max(gap, 0) * (1 + 1e-9);
        const slopes = places.map((k) => slope(constraint, after, k));
        const way = places.map((k, j) => {
          const room = excess * slopes[j] > 0 ? after[k] > low[k] : after[k] < high[k];
          return slopes[j] * spans[k] ** 2 * movable[k] * room;
        });
        const length = sum(way, (each, j) => each * slopes[j]) || Infinity;
        places.forEach((k, j) => {
          after[k] = Math.min(Math.max(after[k] - (excess * way[j]) / length, low[k]), high[k]);
        });
      }
      if (after.every((value, k) => Math.abs(value - start[k]) <= 1e-13 * (high[k] - low[k]))) return;
    }
  },
};
