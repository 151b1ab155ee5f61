"""Read a page without a browser."""

import base64
import gzip
import html
import json
import re

import numpy as np


def words(path):
    """The text of a page, hidden parts included."""
    body = re.sub(r"(?s)<(style|script)\b.*?</\1>|</?(bdi|b)>", "", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def leads(path):
    """The heading of each rule that is put in words."""
    headings = re.findall(r"(?s)<li>\s*<h3>(.*?)</h3>", path.read_text(encoding="utf-8"))
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", "", each)).split()) for each in headings]


def graph_labels(path):
    """The label of each box of the graphs, by its whole name."""
    boxes = re.findall(
        r"<title>(.*)</title>\s*<rect.*\s*<text[^>]*>(.*)</text>", path.read_text(encoding="utf-8")
    )
    return {html.unescape(name): html.unescape(label) for name, label in boxes}


def held_rules(path):
    """The segment, antecedent and consequent of each rule in a page's data, in order."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"))[1])
    arrays = {
        name: np.frombuffer(gzip.decompress(base64.b64decode(packed["bytes"])), packed["type"]).tolist()
        for name, packed in data["arrays"].items()
    }
    columns = [[data["segments"]["values"][code] for code in arrays["segment"]]]
    for side in ("antecedent", "consequent"):
        names = (data["names"][code] for code in arrays[f"{side}s"])
        columns.append([tuple(next(names) for _ in range(length)) for length in arrays[f"{side}Lengths"]])
    return list(zip(*columns, strict=True))
