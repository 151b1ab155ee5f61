// Numbers as a reader sees them. NaN stands for a missing one.

const MISSING = "—";

function withDecimals(value, decimals) {
  if (Number.isNaN(value)) {
    return MISSING;
  }
  return value.toLocaleString("en", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    signDisplay: "negative", // no sign before a number that rounds to 0
  });
}

function wholeNumber(value) {
  return withDecimals(value, 0);
}

/** A number that may be money: two decimals, or three digits if it is small. */
function amount(value) {
  return Math.abs(value) >= 1 ? withDecimals(value, 2) : roundNumber(value);
}

function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${wholeNumber(count)} ${noun}s`;
}

/** A share, with the digits that keep it from reading as none or all: 67%, 2.5%, 99.8%. */
function percent(share) {
  if (!Number.isFinite(share)) {
    return MISSING;
  }
  const value = 100 * share;
  let decimals = value > 0 && value < 10 ? 1 : 0;
  while (value > 0 && value < 100 && [0, 100].includes(Number(value.toFixed(decimals)))) {
    decimals += 1;
  }
  return `${value.toFixed(decimals)}%`;
}

/** Three digits, or all those before the point. */
function roundNumber(value) {
  if (Number.isNaN(value)) {
    return MISSING;
  }
  const size = Math.abs(value);
  if (size >= 100) {
    return wholeNumber(value);
  }
  if (size > 0 && size < 1e-4) {
    return value.toExponential(1);
  }
  return value === 0 ? "0" : value.toPrecision(3);
}

/** A ratio, as in 4.6×. */
function timesAsOften(ratio) {
  if (Number.isNaN(ratio)) {
    return MISSING;
  }
  return `${ratio >= 10 ? wholeNumber(ratio) : ratio.toPrecision(2)}×`;
}
