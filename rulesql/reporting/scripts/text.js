// Comparing the user's text.

const collator = new Intl.Collator(undefined, { numeric: true });

/** A text without its case and accents, and with comparisons as they are typed: "Age ≥ 40" is "age>=40". */
function folded(text) {
  return text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("≤", "<=")
    .replaceAll("≥", ">=")
    .replace(/ *([<=>]) */g, "$1")
    .toLowerCase();
}

/** A test of whether a folded text holds every word of `query`. */
function holdsWordsOf(query) {
  const words = folded(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

/** Compare two numbers or two texts in a direction. A missing number goes last either way. */
function compareValues(first, second, direction) {
  const sign = direction === "ascending" ? 1 : -1;
  if (typeof first === "string") {
    return sign * collator.compare(first, second);
  }
  if (Number.isNaN(first) || Number.isNaN(second)) {
    return Number(Number.isNaN(first)) - Number(Number.isNaN(second));
  }
  if (first === second) {
    return 0;
  }
  return first > second ? sign : -sign;
}

/** Numbers sort from the highest and text from A. A second click reverses, and a third gives null. */
function nextDirection(direction, isNumeric) {
  const turns = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
  return turns[turns.indexOf(direction) + 1] ?? null;
}
