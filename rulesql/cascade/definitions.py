"""Write an estimator's class and parameters the same way in every process."""

import inspect
from collections.abc import Mapping

import joblib


def describe(value: object, size_parameter: str | None = None) -> str:
    """Unlike `repr`, leave nothing out and show no address. `size_parameter` is shown as set to k.

    >>> from sklearn.cluster import KMeans
    >>> describe(KMeans(11, n_init=3), "n_clusters")
    'sklearn.KMeans(n_clusters=k, n_init=3)'
    """
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, Mapping):
        entries = sorted(f"{describe(key)}: {describe(item)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if inspect.isfunction(value) and value.__name__ == "<lambda>":  # all lambdas have one name
        code = value.__code__
        constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
        return f"<lambda>#{joblib.hash((code.co_code, code.co_names, constants))}"
    if hasattr(value, "__name__"):
        return str(value.__name__)
    if not hasattr(value, "get_params"):
        return f"{type(value).__name__}#{joblib.hash(value)}"

    # Defaults are left out, so that a parameter added by a later scikit-learn does not end a run.
    defaults = {key: each.default for key, each in inspect.signature(type(value)).parameters.items()}
    changed = []
    for key, given in sorted(value.get_params(deep=False).items()):
        if key == size_parameter:
            changed.append(f"{key}=k")
        elif key == "steps" and size_parameter:
            changed.append(f"steps={_describe_steps(given, size_parameter)}")
        elif describe(given) != describe(defaults.get(key)):
            changed.append(f"{key}={describe(given)}")
    package = type(value).__module__.partition(".")[0]
    return f"{package}.{type(value).__name__}({', '.join(changed)})"


def _describe_steps(steps: list[tuple[str, object]], size_parameter: str) -> str:
    """The steps of a pipeline, the last of which has the size parameter."""
    name, last = steps[-1]
    texts = [describe(step) for step in steps[:-1]]
    texts.append(f"[{name!r}, {describe(last, size_parameter.removeprefix(f'{name}__'))}]")
    return f"[{', '.join(texts)}]"
