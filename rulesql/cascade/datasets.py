"""A labelled table as a run uses it: which rows and columns count, and which rows share a half."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rulesql.baskets import words
from rulesql.baskets.columns import as_answers
from rulesql.cascade.outside import GivenByFold, in_every_fold
from rulesql.cascade.screening import check_class_count, identifier_columns, lone_classes, refuse_measurement
from rulesql.cascade.ties import EqualRows, tie_rows
from rulesql.errors import InputError, counted, warn
from rulesql.estimators.features import Columns, Features, encode
from rulesql.sources.columns import listed

_MOST_SET_ASIDE = 0.2  # as a share of the rows


class Roles(NamedTuple):
    """What the columns of one table are for, as the table spells them."""

    target: str
    id: str | None
    groups: str | None
    features: list[str]
    categorical: list[str]
    keep: list[str]
    held_back: list[str]  # those that hold labels from outside


@dataclass(frozen=True)
class Dataset:
    """The rows of a table that have a class which can be learnt."""

    name: str
    roles: Roles
    features: Features
    classes: np.ndarray  # positions in `class_names`
    class_names: tuple[str, ...]
    row_ids: np.ndarray  # positions in the source
    ids: list[str] | None
    group_names: list[str] | None
    ties: np.ndarray | None  # rows with the same number share a half; None if all are free
    given: dict[str, GivenByFold] = field(default_factory=dict)  # labels from outside, by clusterer

    @property
    def n_groups(self) -> int:
        return len(self.classes) if self.ties is None else int(self.ties.max()) + 1

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the contents, whatever the columns are called and however the file was saved."""
        texts: list[object] = [self.features.columns.categories, self.class_names, self.ids]
        if self.group_names is not None:
            texts.append(self.group_names)
        digest = hashlib.sha256(json.dumps(texts).encode())
        values = self.features.values
        for array in (np.where(np.isnan(values), np.inf, values + 0.0), self.classes, self.row_ids):
            digest.update(np.ascontiguousarray(array, "<f8").data)
        return digest.hexdigest()


def build_dataset(
    name: str, frame: pd.DataFrame, roles: Roles, labels: Mapping[str, pd.Series], equal_rows: EqualRows
) -> Dataset:
    """Make a data set of a frame of numbers and text. `labels` holds those from outside, by clusterer."""
    row_ids = _rows_with_class(name, frame[roles.target])
    if len(row_ids) < len(frame):
        warn(
            f"{name}: left out {len(frame) - len(row_ids):,} of {len(frame):,} rows "
            f"that have no {roles.target}"
        )
        frame = frame.iloc[row_ids]
    _check_keys(name, frame, roles)
    features, classes, class_names = _encoded(name, frame, roles)
    if roles.target not in roles.categorical:
        refuse_measurement(name, roles.target, class_names, classes)

    identifiers = identifier_columns(features)
    telling = [column for column in roles.features if column not in identifiers] or roles.features
    groups = frame[roles.groups] if roles.groups else None
    roles = roles._replace(features=_without_identifiers(name, roles, identifiers))
    ties = tie_rows(name, _narrowed(features, telling).values, groups, equal_rows)
    features = _narrowed(features, roles.features)

    is_lone = lone_classes(classes, ties)
    if is_lone.any():
        _set_classes_aside(name, roles.target, np.array(class_names)[is_lone].tolist(), is_lone[classes])
        kept = np.flatnonzero(~is_lone[classes])
        frame, row_ids, ties = frame.iloc[kept], row_ids[kept], pd.factorize(ties[kept])[0]
        features, classes, class_names = _encoded(name, frame, roles)
    return Dataset(
        name=name,
        roles=roles,
        features=features,
        classes=classes,
        class_names=class_names,
        row_ids=row_ids,
        ids=frame[roles.id].tolist() if roles.id else None,
        group_names=frame[roles.groups].tolist() if roles.groups else None,
        ties=ties if ties.max() + 1 < len(ties) else None,
        given={clusterer: in_every_fold(texts.iloc[row_ids]) for clusterer, texts in labels.items()},
    )


def _rows_with_class(name: str, target: pd.Series) -> np.ndarray:
    """The rows whose class is no blank, such as `?`. Among names `NA` may be a class, so it stays."""
    if pd.api.types.is_numeric_dtype(target):
        return np.flatnonzero(target.notna())
    classes = as_answers(str(target.name), pa.array(target, pa.string()))
    for value in classes.values:
        if words.folded(value) in words.PLACEHOLDERS:
            warn(f"{name}: {value!r} counts as a class of {target.name}; if it means none, empty those cells")
    return classes.rows.astype(np.int64)


def _check_keys(name: str, frame: pd.DataFrame, roles: Roles) -> None:
    if roles.id and (frame[roles.id].isna().any() or frame[roles.id].duplicated().any()):
        raise InputError(
            f"id of {name}: {roles.id!r} has repeated or missing values; name a key, or use groups or exclude"
        )
    if roles.groups and (n_missing := int(frame[roles.groups].isna().sum())):
        raise InputError(
            f"groups of {name}: {roles.groups!r} is missing in {counted(n_missing, 'row')}; "
            "give each row a group, or leave those out"
        )


def _encoded(name: str, frame: pd.DataFrame, roles: Roles) -> tuple[Features, np.ndarray, tuple[str, ...]]:
    """The features, each row's class, and the names of the classes."""
    columns = [*roles.features, roles.target]
    coded = [column for column in columns if column == roles.target or column in roles.categorical]
    try:
        table = encode(frame if columns == list(frame.columns) else frame[columns], coded)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    class_names = table.columns.categories[-1] or ()
    check_class_count(name, roles.target, len(table), len(class_names))
    return _narrowed(table, roles.features), table.values[:, -1].astype(np.int64), class_names


def _narrowed(features: Features, names: list[str]) -> Features:
    if tuple(names) == features.columns.names:
        return features
    position = {name: j for j, name in enumerate(features.columns.names)}
    chosen = [position[name] for name in names]
    categories = tuple(features.columns.categories[j] for j in chosen)
    return Features(np.ascontiguousarray(features.values[:, chosen]), Columns(tuple(names), categories))


def _without_identifiers(name: str, roles: Roles, reasons: Mapping[str, str]) -> list[str]:
    asked_for = {*roles.keep, *roles.categorical}
    unwanted = [column for column in reasons if column not in asked_for]
    if len(unwanted) == len(roles.features):
        raise InputError(
            f"{name} has no column to learn from, as {unwanted[0]!r} {reasons[unwanted[0]]}; "
            "name it in keep if it is a feature"
        )
    for column in unwanted:
        warn(f"{name}: left out {column!r}, which {reasons[column]}; name it in id, groups, exclude or keep")
    return [column for column in roles.features if column not in unwanted]


def _set_classes_aside(name: str, target: str, class_names: list[str], is_aside: np.ndarray) -> None:
    """Warn of the classes that cannot be in both halves, or refuse if they are much of the table."""
    shown = listed([repr(each) for each in class_names])
    rows = counted(int(is_aside.sum()), "row")
    if is_aside.mean() > _MOST_SET_ASIDE:
        raise InputError(
            f"{name}: {rows} of {len(is_aside):,} have a {target} that cannot be in both halves, "
            f"being in one row, one group or equal rows alone ({shown}); check target, groups and equal_rows"
        )
    warn(f"{name}: left out {rows} whose {target} cannot be in both halves: {shown}")
