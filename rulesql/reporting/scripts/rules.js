// The rules that rules/packing.py put in the page. A rule is known by its row: row 0 is the best.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

async function unpackArray({ type, bytes }) {
  const characters = atob(bytes);
  const compressed = new Uint8Array(characters.length);
  for (let position = 0; position < characters.length; position++) {
    compressed[position] = characters.charCodeAt(position);
  }
  const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("gzip"));
  return new ARRAY_TYPES[type](await new Response(stream).arrayBuffer());
}

/** One side of every rule. The codes of row r are from `starts[r]` up to `starts[r + 1]`. */
class Side {
  constructor(lengths, codes) {
    this.codes = codes;
    this.starts = new Uint32Array(lengths.length + 1);
    lengths.forEach((length, row) => {
      this.starts[row + 1] = this.starts[row] + length;
    });
  }

  of(row) {
    return Array.from(this.codes.subarray(this.starts[row], this.starts[row + 1]));
  }

  /** Whether a rule has any of a set of codes on this side. */
  holdsAny(row, codes) {
    for (let entry = this.starts[row]; entry < this.starts[row + 1]; entry++) {
      if (codes.has(this.codes[entry])) {
        return true;
      }
    }
    return false;
  }
}

class Rules {
  static async unpack(data) {
    const arrays = {};
    for (const [name, packed] of Object.entries(data.arrays)) {
      arrays[name] = await unpackArray(packed);
    }
    for (const field of data.fields.filter((each) => each.values)) {
      field.values = await unpackArray(field.values);
    }
    return new Rules(data, arrays);
  }

  constructor(data, arrays) {
    const negated = new Set(data.negated);
    this.items = data.names.map((name, code) => ({
      code,
      name,
      id: data.ids[code] ?? name,
      isNegated: negated.has(code),
    }));
    this.segments = data.segments;
    this.fields = data.fields;
    this.size = arrays.segment.length;
    this.noun = data.noun;
    this.segment = arrays.segment;
    this.mayBeChance = arrays.mayBeChance;
    this.antecedent = new Side(arrays.antecedentLengths, arrays.antecedents);
    this.consequent = new Side(arrays.consequentLengths, arrays.consequents);

    const { n, n_a, n_b, n_ab, expected } = arrays;
    const share = new Float64Array(this.size);
    const usual = new Float64Array(this.size);
    const times = new Float64Array(this.size);
    for (let row = 0; row < this.size; row++) {
      share[row] = n_ab[row] / n_a[row];
      usual[row] = expected ? expected[row] / n_a[row] : n_b[row] / n[row];
      times[row] = share[row] / usual[row];
    }
    this.numbers = { n, n_a, n_b, n_ab, share, usual, times };
  }

  get isSplit() {
    return this.segments.values.length > 1;
  }

  /** The items of a rule's "antecedent" or "consequent". */
  itemsOf(side, row) {
    return this[side].of(row).map((code) => this.items[code]);
  }

  segmentOf(row) {
    return this.segments.values[this.segment[row]];
  }

  /** The baskets that bear a rule out, as in "46 of 109". */
  examples(row) {
    return `${wholeNumber(this.numbers.n_ab[row])} of ${wholeNumber(this.numbers.n_a[row])}`;
  }

  /** A rule as plain text, such as "gin + lime → tonic". */
  text(row) {
    const names = (side) => this.itemsOf(side, row).map((item) => isolatedText(item.name));
    return `${names("antecedent").join(" + ")} → ${names("consequent").join(" + ")}`;
  }

  /** A text that is the same for a rule in every segment. */
  key(row) {
    return `${this.antecedent.of(row)} ${this.consequent.of(row)}`;
  }

  /** The rows that hold this rule, one for each segment that has it. */
  inEverySegment(row) {
    const wanted = this.key(row);
    const antecedent = new Set(this.antecedent.of(row));
    const rows = [];
    for (let other = 0; other < this.size; other++) {
      if (this.antecedent.holdsAny(other, antecedent) && this.key(other) === wanted) {
        rows.push(other);
      }
    }
    return rows;
  }
}
