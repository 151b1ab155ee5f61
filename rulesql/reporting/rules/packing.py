"""The rules of a page as the JSON that scripts/rules.js reads. Each column is a gzipped array in base64."""

import base64
import gzip
import json

import numpy as np
import pyarrow as pa
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from rulesql.measures import COUNTS
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT
from rulesql.reporting.rules.fields import Field
from rulesql.reporting.rules.items import NamedItem
from rulesql.reporting.rules.ranked import EXPECTED, Ranked
from rulesql.ruletable.items import side_text
from rulesql.runtime import arrow

_SCORE_BITS = 16  # a score is shown to three digits, and the zeros after these bits compress well


def pack(rules: Ranked, rows: np.ndarray, items: list[NamedItem], fields: list[Field]) -> Markup:
    """The rules at `rows`, in that order, as text that is safe inside a script element."""
    coded = rules.coded.take(rows)
    used, codes = np.unique(np.concatenate([coded.antecedents, coded.consequents]), return_inverse=True)
    antecedents, consequents = np.split(codes, [len(coded.antecedents)])
    used_items = [items[code] for code in used.tolist()]
    arrays = {
        "antecedentLengths": np.diff(coded.offsets[ANTECEDENT]),
        "antecedents": antecedents,
        "consequentLengths": np.diff(coded.offsets[CONSEQUENT]),
        "consequents": consequents,
        "segment": rules.segments.codes[rows],
        "mayBeChance": rules.may_be_chance[rows],
    }
    for name, counts in zip(COUNTS, rules.counts, strict=True):
        arrays[name] = counts[rows]
    if rules.expected is not None:
        arrays[EXPECTED] = rules.expected[rows]
    data = {
        "noun": rules.noun,
        "names": [item.name for item in used_items],
        "ids": {code: item.text for code, item in enumerate(used_items) if item.text != item.name},
        "negated": [code for code, item in enumerate(used_items) if not item.is_present],
        "segments": {
            "heading": rules.segments.heading,
            "values": rules.segments.values,
            "isSequence": rules.segments.is_sequence,
        },
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "fields": [_packed_field(field, rows) for field in fields],
    }
    return htmlsafe_json_dumps(data, json.dumps, ensure_ascii=False, separators=(",", ":"))


def _packed_field(field: Field, rows: np.ndarray) -> dict[str, object]:
    packed: dict[str, object] = {
        "heading": field.heading,
        "name": field.name,
        "kind": field.kind,
        "meaning": field.meaning,
        "key": field.key,
        "isTechnical": field.is_technical,
    }
    if isinstance(field.values, pa.ChunkedArray):
        code_of: dict[str, int] = {}
        texts = map(_text, arrow.take(field.values, rows).to_pylist())
        packed["values"] = _packed(np.array([code_of.setdefault(text, len(code_of)) for text in texts]))
        packed["texts"] = list(code_of)
    elif field.values is not None:
        values = field.values[rows]
        packed["values"] = _packed(_rounded(values) if field.kind in ("score", "evidence") else values)
    return packed


def _text(value: object) -> str:
    if value is None:
        return ""
    return side_text(value) if isinstance(value, list) else str(value)


def _rounded(scores: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(scores)
    return np.ldexp(np.round(np.ldexp(fractions, _SCORE_BITS)), exponents - _SCORE_BITS)


def _packed(values: np.ndarray) -> dict[str, str]:
    """Numbers in the smallest of the script's array types that holds them exactly."""
    for name in ("uint8", "uint16", "uint32", "float32", "float64"):
        with np.errstate(invalid="ignore", over="ignore"):
            stored = values.astype(np.dtype(name).newbyteorder("<"))
        if np.array_equal(stored, values, equal_nan=True):
            break
    compressed = gzip.compress(stored.tobytes(), compresslevel=1, mtime=0)
    return {"type": name, "bytes": base64.b64encode(compressed).decode()}
