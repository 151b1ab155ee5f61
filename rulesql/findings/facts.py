"""What the result says of a finding."""

from math import log
from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import count_bits
from rulesql.findings.customers import count_customers
from rulesql.findings.evidence import evidence
from rulesql.findings.expected import Scratch, count_in_scope, load_rule
from rulesql.findings.layout import Layout
from rulesql.findings.shortlist import Finding
from rulesql.findings.worth import mean_value


class Facts(NamedTuple):
    """One row of the result, over the study's codes. Without customers or values, their figures are 0."""

    segment: int
    antecedent: list[int]
    consequent: int
    family: list[int]
    n: int
    n_a: int
    n_b: int
    n_ab: int
    expected: float
    log10_p: float
    n_customers: int
    mean_value: float


def facts_of(findings: list[Finding], layout: Layout, index: int) -> list[Facts]:
    """The facts of the findings of the segment at `index`."""
    segment, codes = layout.segment, layout.codes
    scratch = Scratch.of(segment)
    rows = []
    for rule, _, family in findings:
        load_rule(segment, rule, scratch)
        holders, examples, expected = count_in_scope(segment, rule[0], scratch)
        n, hits = count_bits(scratch.known), count_bits(scratch.hits)
        commonest_first = family[np.argsort(-segment.items.counts[family], kind="stable")]
        facts = Facts(
            segment=index,
            antecedent=codes[rule[1:]].tolist(),
            consequent=int(codes[rule[0]]),
            family=codes[commonest_first].tolist(),
            n=n,
            n_a=holders,
            n_b=n - hits if segment.is_apart else hits,
            n_ab=holders - examples if segment.is_apart else examples,
            expected=holders - expected if segment.is_apart else expected,
            log10_p=-evidence(holders, examples, expected) / log(10),
            n_customers=count_customers(segment, scratch) if len(segment.customers) else 0,
            mean_value=mean_value(segment, rule[0], scratch) if len(segment.rows.values) else 0.0,
        )
        rows.append(facts)
    return rows
